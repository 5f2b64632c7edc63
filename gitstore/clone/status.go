package clone

import (
	"context"
	"slices"
	"strings"

	"specwatch/gitstore/gitcmd"
)

// A fileStatus is a line of git status: two letters, for the index and the work
// tree, and a path from the top of the work tree.
type fileStatus struct{ code, path string }

// Dirty lists each file under paths that differs from HEAD: modified, staged,
// deleted, untracked or ignored. The folders in except are left out. All paths
// are literal and relative to the project root. It writes nothing.
func (c *Clone) Dirty(ctx context.Context, paths []string, except ...string) (map[string]bool, error) {
	files, err := c.status(ctx, paths, except, "--ignored=traditional")
	if err != nil {
		return nil, err
	}
	dirty := make(map[string]bool, len(files))
	for _, f := range files {
		// A nested repository comes as a folder.
		dirty[strings.TrimPrefix(strings.TrimSuffix(f.path, "/"), c.project+"/")] = true
	}
	return dirty, nil
}

func (c *Clone) status(ctx context.Context, paths, except []string, ignored string) ([]fileStatus, error) {
	// Without a path, git would report on the whole work tree.
	paths, err := c.fromTop(paths...)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	if except, err = c.fromTop(except...); err != nil {
		return nil, err
	}
	options := []string{"--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty", ignored, "--"}
	pathspecs := slices.Concat(gitcmd.Pathspecs("literal", paths), gitcmd.Pathspecs("literal,exclude", except))
	out, err := gitcmd.New(ctx, c.top, "status", slices.Concat(options, pathspecs)...).Output()
	var files []fileStatus
	for _, record := range gitcmd.Records(out) {
		if len(record) > len("XY ") {
			files = append(files, fileStatus{record[:2], record[3:]})
		}
	}
	return files, err
}

// Committed returns a file as HEAD has it, or false if HEAD has no such file.
func (c *Clone) Committed(ctx context.Context, path string) ([]byte, bool, error) {
	revision := Version{HeadRevision, path}
	found, err := c.Versions(ctx, []Version{revision})
	content, ok := found[revision]
	return content, ok, err
}
