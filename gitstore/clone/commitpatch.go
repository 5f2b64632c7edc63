package clone

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/gitstore"
	"specwatch/gitstore/gitcmd"
)

// ErrIndexBehind means that a patch has been committed, but does not fit what the user has staged.
var ErrIndexBehind = errors.New("the commit is made, but what you have staged in the same files would undo it")

// Patch is a diff against a commit, or against nothing before the first.
type Patch struct {
	Head Commit
	Diff []byte
}

// CommitPatch is CommitPaths with a patch in the same commit. Other edits of the
// patch's files stay out of the commit, so it is built in an index of its own.
func (c *Clone) CommitPatch(ctx context.Context, m gitstore.Message, patch Patch, paths []string, isTemporary func(name string) bool) error {
	if err := c.expectReadyToCommit(ctx); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "specwatch-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ownIndex := "GIT_INDEX_FILE=" + filepath.Join(dir, "index")
	if patch.Head != "" {
		if err := gitcmd.New(ctx, c.top, "read-tree", string(patch.Head)).With(ownIndex).Run(); err != nil {
			return err
		}
	}
	files, err := c.filesToStage(ctx, ownIndex, paths, isTemporary)
	if err != nil {
		return err
	}
	if err := c.stage(ctx, patch.Diff, files, ownIndex); err != nil {
		return err
	}
	// On any other HEAD, this index would take back what has been committed meanwhile.
	if now, err := c.Head(ctx); err != nil || now != patch.Head {
		return errors.Join(err, fmt.Errorf("%w: HEAD has moved", ErrBusy))
	}
	if err := c.commit(ctx, m, func(commit gitcmd.Command) gitcmd.Command { return commit.With(ownIndex) }); err != nil {
		return err
	}
	if err := c.stage(context.WithoutCancel(ctx), patch.Diff, files); err != nil {
		return fmt.Errorf("%w: %w", ErrIndexBehind, err)
	}
	return nil
}

// filesToStage lists the files under paths that an index has, and those that git would offer to add to it.
func (c *Clone) filesToStage(ctx context.Context, index string, paths []string, isTemporary func(name string) bool) ([]string, error) {
	paths, err := c.fromTop(paths...)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	args := slices.Concat([]string{"-z", "--cached", "--others", "--exclude-standard", "--"}, gitcmd.Pathspecs("literal", paths))
	files, err := gitcmd.New(ctx, c.top, "ls-files", args...).With(index).Records()
	isLeftOut := func(file string) bool { return isTemporary(path.Base(file)) || strings.HasSuffix(file, "/") }
	return slices.DeleteFunc(files, isLeftOut), err
}

// stage puts some files into an index as they are in the work tree, and then a patch.
func (c *Clone) stage(ctx context.Context, patch []byte, files []string, environment ...string) error {
	update := gitcmd.New(ctx, c.top, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	if err := update.With(environment...).Reading(files).Run(); err != nil || len(patch) == 0 {
		return err
	}
	apply := gitcmd.New(ctx, c.top, "apply", "--cached", "--whitespace=nowarn").With(environment...)
	apply.Stdin = bytes.NewReader(patch)
	return apply.Run()
}
