package runner

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/daemon/workspace"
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
				w.listener.Warned(name, commitWarning(commit, err))
			}
		}
		return nil
	})
	return done
}

func commitWarning(commit change.CommitOnBranch, err error) diag.Problem {
	if errors.Is(err, clone.ErrIndexBehind) {
		return diag.Warning(diag.BranchCommit, 0, err.Error(), "Stage them again.")
	}
	paths := commit.Paths
	if commit.Merged != "" {
		paths = append([]string{"the code"}, paths...)
	}
	message := "this step was not committed on your branch: " + err.Error()
	return diag.Warning(diag.BranchCommit, 0, message, "Commit "+strings.Join(paths, " and ")+" yourself.")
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
	if commit.Merged != "" {
		return r.commitLanding(ctx, commit)
	}
	// Where the change has been archived since, the archive's commit has this step too.
	hasMovedOn := func() bool { return !state.Exists(filepath.Join(r.engine.Paths().Files, commit.Dir)) }
	if hasMovedOn() {
		return nil
	}
	err := commit.Clone.CommitPaths(ctx, commit.Message, commit.Paths, disk.IsTemporary)
	if hasMovedOn() {
		return nil
	}
	return err
}

// commitLanding commits the change's own patch with the step, and none of the user's other edits.
func (r *Runner) commitLanding(ctx context.Context, commit change.CommitOnBranch) error {
	looker, err := workspace.KeeperAt(r.engine.Paths()).Looker(ctx)
	if err != nil {
		return err
	}
	defer looker.Close()
	patch, err := looker.PatchOnHead(ctx, commit.Onto, commit.Merged)
	if err != nil {
		return err
	}
	return commit.Clone.CommitPatch(ctx, commit.Message, patch, commit.Paths, disk.IsTemporary)
}
