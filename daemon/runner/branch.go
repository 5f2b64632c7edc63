package runner

import (
	"context"
	"path/filepath"
	"strings"

	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// startCommits commits steps on the user's branch in the background, after all that were asked for
// earlier. Git makes one commit at a time, and its hooks may be slow. The channel is closed when they are over.
func (w *Work) startCommits(ctx context.Context, name openspec.Name, commits []change.CommitOnBranch) <-chan struct{} {
	done := make(chan struct{})
	if len(commits) == 0 {
		close(done)
		return done
	}
	w.mutex.Lock()
	earlier := w.lastCommit
	w.lastCommit = done
	w.mutex.Unlock()
	w.spawn(name, func() error {
		defer close(done)
		ctx, cancel := Linger(ctx, StepGrace)
		defer cancel()
		<-earlier
		for _, commit := range commits {
			// A failure only warns, since the history has the step already.
			if err := w.commit(ctx, commit); err != nil {
				message := "this step was not committed on your branch: " + err.Error()
				fix := "Commit " + strings.Join(commit.Paths, " and ") + " yourself."
				w.listener.Warned(name, diag.Warning(diag.BranchCommit, 0, message, fix))
			}
		}
		return nil
	})
	return done
}

func (r *Runner) commit(ctx context.Context, commit change.CommitOnBranch) error {
	// A git hook may call specwatch, which must not wait for the commit that waits for it.
	if !clone.IsInsideCommit() {
		held, err := r.engine.Paths().BranchLock().Take(ctx)
		if err != nil {
			return err
		}
		defer held.Release()
	}
	// Where the change has been archived since, the archive's commit has this step too.
	hasMovedOn := func() bool { return !state.Exists(filepath.Join(r.engine.Root, commit.Dir)) }
	if hasMovedOn() {
		return nil
	}
	err := commit.Clone.CommitPaths(ctx, commit.Message, commit.Paths, disk.IsTemporary)
	if hasMovedOn() {
		return nil
	}
	return err
}
