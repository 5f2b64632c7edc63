package clone

import (
	"context"
	"strings"

	"specwatch/gitstore/gitcmd"
)

// File is one that git tracks, or would offer to.
type File struct {
	// Entry is its mode and its hash in the index, or "" if it is not tracked.
	Entry string
	// IsClean is set where the work tree is known to have just that.
	IsClean bool
}

// Files lists the whole work tree by paths from the top, apart from the untracked files in one folder.
// A submodule, or any other repository within, is one entry.
func (c *Clone) Files(ctx context.Context, except string) (map[string]File, error) {
	tracked, err := gitcmd.New(ctx, c.top, "ls-files", "-z", "--stage", "-v").Records()
	if err != nil {
		return nil, err
	}
	files := make(map[string]File, len(tracked))
	for _, record := range tracked {
		description, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(description)
		// Any other tag is a file that git has been told not to look at.
		files[name] = File{Entry: fields[1] + " " + fields[2], IsClean: fields[0] == "H" && fields[1] != "160000"}
	}
	args := []string{"-z", "--modified", "--others", "--exclude-standard"}
	if except != "" {
		args = append(args, "--exclude=/"+gitcmd.LiteralPattern(except), "--", gitcmd.Pathspecs("literal,exclude", []string{except})[0])
	}
	others, err := gitcmd.New(ctx, c.top, "ls-files", args...).Records()
	for _, name := range others {
		name = strings.TrimSuffix(name, "/")
		files[name] = File{Entry: files[name].Entry}
	}
	return files, err
}
