package clone

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"specwatch/gitstore/gitcmd"
)

// Conflict is a file that a merge, a rebase or a cherry-pick has left unmerged. Its path is from the top.
// A version is nil where that side has no such plain file.
type Conflict struct {
	Path               string
	Base, Ours, Theirs []byte
}

// Conflicts lists those of the whole work tree.
func (c *Clone) Conflicts(ctx context.Context) (conflicts []Conflict, err error) {
	records, err := gitcmd.New(ctx, c.top, "ls-files", "-z", "--unmerged").Records()
	for _, record := range records {
		description, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(description)
		if len(conflicts) == 0 || conflicts[len(conflicts)-1].Path != path {
			conflicts = append(conflicts, Conflict{Path: path})
		}
		if !strings.HasPrefix(fields[0], "100") {
			continue // a link or a submodule
		}
		data, err := gitcmd.New(ctx, c.top, "cat-file", "blob", fields[1]).Output()
		if err != nil {
			return nil, err
		}
		last := &conflicts[len(conflicts)-1]
		*map[string]*[]byte{"1": &last.Base, "2": &last.Ours, "3": &last.Theirs}[fields[2]] = append([]byte{}, data...)
	}
	return conflicts, err
}

// Stage marks some files as resolved. Their paths are from the top.
func (c *Clone) Stage(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return gitcmd.New(ctx, c.top, "add", "--force").On(paths).Run()
}

// SetMergeDriver defines one in the clone's own config.
func (c *Clone) SetMergeDriver(ctx context.Context, name, command string) error {
	return gitcmd.New(ctx, c.top, "config", "--local", "--replace-all", "merge."+name+".driver", command).Run()
}

// MergeLines is git's own merge of three texts, with its markers.
func MergeLines(ctx context.Context, base, ours, theirs []byte) (merged []byte, isClean bool, err error) {
	dir, err := os.MkdirTemp("", "specwatch-merge-")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(dir)
	for name, data := range map[string][]byte{"base": base, "ours": ours, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return nil, false, err
		}
	}
	// Its exit status counts the conflicts, and is over 127 for a failure.
	mergeErr := gitcmd.New(ctx, dir, "merge-file", "ours", "base", "theirs").Run()
	if exit, hasExited := errors.AsType[*exec.ExitError](mergeErr); mergeErr != nil && (!hasExited || exit.ExitCode() > 127 || exit.ExitCode() < 0) {
		return nil, false, mergeErr
	}
	merged, err = os.ReadFile(filepath.Join(dir, "ours"))
	return merged, mergeErr == nil, err
}
