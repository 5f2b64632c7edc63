package clone

import (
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

// ErrBusy means that git is in the middle of a merge, a rebase or the like.
var ErrBusy = errors.New("git is busy")

// CommitPaths commits the files under paths, as they are in the work tree, on
// the current branch, with the user's identity and hooks. Ignored files are left
// out, as are new ones whose name isTemporary. Having nothing to commit is no error.
// Whatever else is staged stays staged, whether or not the commit succeeds.
func (c *Clone) CommitPaths(ctx context.Context, m gitstore.Message, paths []string, isTemporary func(name string) bool) error {
	if err := c.expectReadyToCommit(ctx); err != nil {
		return err
	}
	files, err := c.status(ctx, paths, nil, "--ignored=no")
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(f fileStatus) bool { return f.code == "??" && isTemporary(path.Base(f.path)) })
	p, err := planCommit(files)
	if err != nil || len(p.commit) == 0 {
		return err
	}
	if len(p.announce) == 0 {
		return c.commitOnly(ctx, m, p.commit)
	}

	add := gitcmd.New(ctx, c.top, "add", "--intent-to-add")
	if exists(filepath.Join(c.gitDir, "info", "sparse-checkout")) {
		add.Args = append(add.Args, "--sparse") // not always, as git before 2.34 lacks it
	}
	if err := add.On(p.announce).Run(); err != nil {
		return err
	}
	if err := c.commitOnly(ctx, m, p.commit); err != nil {
		reset := gitcmd.New(context.WithoutCancel(ctx), c.top, "reset", "--quiet")
		return errors.Join(err, reset.On(slices.Concat(p.announce, p.deleted)).Run())
	}
	return nil
}

func (c *Clone) expectReadyToCommit(ctx context.Context) error {
	if op := c.busyWithin(ctx, "."); op != "" {
		return fmt.Errorf("%w: %s in progress", ErrBusy, op)
	}
	branch, err := c.Branch(ctx)
	if err == nil && branch == "" {
		return errors.New("HEAD is detached: switch to a branch to commit on it")
	}
	return err
}

// A commitPlan prepares for git commit --only, which keeps the index locked and
// the rest of it unchanged, but takes only files that git has heard of.
type commitPlan struct {
	commit   []string
	announce []string // in neither HEAD nor the index
	deleted  []string // from the work tree alone; announcing a file can displace these
}

func planCommit(files []fileStatus) (commitPlan, error) {
	var p commitPlan
	known := map[string]bool{}
	// Git lists the untracked files last.
	for _, f := range files {
		switch {
		case strings.Contains(f.code, "U") || f.code == "AA" || f.code == "DD":
			return p, fmt.Errorf("%w: %s has a conflict to resolve", ErrBusy, f.path)
		case strings.HasSuffix(f.path, "/") || known[f.path]:
			continue // a nested repository, or a file that is staged as deleted but still there
		case f.code == "??":
			p.announce = append(p.announce, f.path)
		case f.code == " D":
			p.deleted = append(p.deleted, f.path)
		}
		known[f.path] = true
		p.commit = append(p.commit, f.path)
	}
	// Git refuses the name of a file that became a folder, but drops the file by
	// itself when it adds what is in the folder.
	folders := map[string]bool{}
	for _, f := range files {
		if !strings.Contains(f.code, "D") {
			for dir := path.Dir(f.path); dir != "."; dir = path.Dir(dir) {
				folders[dir] = true
			}
		}
	}
	p.commit = slices.DeleteFunc(p.commit, func(file string) bool { return folders[file] })
	return p, nil
}

func (c *Clone) commitOnly(ctx context.Context, m gitstore.Message, files []string) error {
	// Files that differ from the index may still equal HEAD, and the real commit
	// fails in the same way for that as for a hook's refusal.
	if err := gitcmd.New(ctx, c.top, "commit", "--only", "--dry-run", "--short", "--untracked-files=no").On(files).Run(); gitcmd.SaidNo(err) {
		return nil
	} else if err != nil {
		return err
	}
	return c.commit(ctx, m, func(commit gitcmd.Command) gitcmd.Command {
		commit.Args = append(commit.Args, "--only")
		return commit.On(files)
	})
}

// commit runs git commit, once choose has said what it is to take.
func (c *Clone) commit(ctx context.Context, m gitstore.Message, choose func(gitcmd.Command) gitcmd.Command) error {
	message, err := os.CreateTemp("", "specwatch-message-")
	if err != nil {
		return err
	}
	defer os.Remove(message.Name())
	_, err = message.WriteString(m.String())
	if err := errors.Join(err, message.Close()); err != nil {
		return err
	}
	commit := gitcmd.New(ctx, c.top, "commit", "--quiet", "--cleanup=whitespace", "--file", message.Name())
	return choose(commit).With(committingVariable + "=1").Run()
}

// committingVariable is set for the hooks of a commit that CommitPaths makes.
const committingVariable = "SPECWATCH_COMMITTING"

// IsInsideCommit reports whether this process was started by a hook of such a commit.
func IsInsideCommit() bool { return os.Getenv(committingVariable) != "" }
