package clone

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"specwatch/gitstore"
	"specwatch/gitstore/gitcmd"
)

var approval = gitstore.Message{Subject: "x: approve", Body: "# kept", Trailers: []gitstore.Trailer{{Key: "Change", Value: "x"}}}

// midWork leaves a change in c/[x] edited in every way, and other work half staged.
func midWork(t *testing.T, root string) *Clone {
	commitAll(t, root, "c/[x]/edited", "1", "c/[x]/gone", "1", "c/[x]/to folder", "1", "c/[x]/to file/a", "1", "c/[x]/unstaged", "1",
		"code", "1", ".gitignore", "*.log\n")
	for _, name := range []string{"gone", "to folder", "to file"} {
		check(t, os.RemoveAll(filepath.Join(root, "c/[x]", name)))
	}
	write(t, root, "code", "staged", "added", "staged", "c/[x]/edited", "staged")
	runGit(t, root, "add", "code", "added", "c/*/edited")
	runGit(t, root, "rm", "--cached", "c/*/unstaged")
	write(t, root, "code", "unstaged", "c/x", "", "c/[x]/edited", "2", "c/[x]/né w", "", "c/[x]/a.log", "", "c/[x]/to folder/a", "", "c/[x]/to file", "")
	return Find(root)
}

func TestCommitPathsTakesOnlyItsPaths(t *testing.T) {
	inEveryLayout(t, func(t *testing.T, root string) {
		c := midWork(t, root)
		for range 2 {
			check(t, c.CommitPaths(t.Context(), approval, []string{"c/[x]", "absent"}, isScratch))
			equal(t, runGit(t, root, "log", "-1", "--format=%B"), strings.TrimSpace(approval.String()))
			equal(t, gitcmd.Records([]byte(runGit(t, root, "diff", "-z", "--relative", "--name-only", "--no-renames", "HEAD^", "HEAD"))), []string{
				"c/[x]/edited", "c/[x]/gone", "c/[x]/né w", "c/[x]/to file", "c/[x]/to file/a", "c/[x]/to folder", "c/[x]/to folder/a",
			})
			equal(t, dirty(t, c, []string{"."}), []string{"added", "c/[x]/a.log", "c/x", "code"})
			equal(t, runGit(t, root, "show", ":./code", ":./added"), "stagedstaged")
		}
	})
}

func TestFailedCommitLeavesTheIndex(t *testing.T) {
	inEveryLayout(t, func(t *testing.T, root string) {
		c := midWork(t, root)
		state := func() string {
			return runGit(t, c.top, "ls-files", "--stage", "-t") + runGit(t, c.top, "status", "--porcelain=2", "--branch")
		}
		before := state()
		write(t, c.CommonDir(), "hooks/pre-commit", "#!/bin/sh\necho not today\nexit 1\n")
		check(t, os.Chmod(filepath.Join(c.CommonDir(), "hooks/pre-commit"), 0o777))
		equal(t, strings.Contains(fmt.Sprint(c.CommitPaths(t.Context(), approval, []string{"c"}, isScratch)), "not today"), true)
		equal(t, state(), before)

		check(t, os.Remove(filepath.Join(c.CommonDir(), "hooks/pre-commit")))
		runGit(t, root, "config", "user.name", "")
		equal(t, c.CommitPaths(t.Context(), approval, []string{"c"}, isScratch) != nil, true)
		equal(t, state(), before)
	})
}

func TestCommitPathsOnUnbornBranch(t *testing.T) {
	top := newRepo(t)
	write(t, top, "c/x", "", "code", "")
	runGit(t, top, "add", "code")
	runGit(t, top, "config", "user.name", "")
	equal(t, Find(top).CommitPaths(t.Context(), approval, []string{"c"}, isScratch) != nil, true)
	equal(t, runGit(t, top, "status", "--porcelain"), "A  code\n?? c/")
	runGit(t, top, "config", "user.name", ada.Name)
	check(t, Find(top).CommitPaths(t.Context(), approval, []string{"c"}, isScratch))
	equal(t, runGit(t, top, "status", "--porcelain"), "A  code")
}

func TestCommitPathsOutsideTheSparseCone(t *testing.T) {
	top := commitAll(t, newRepo(t), "in/x", "", "out/unseen", "")
	runGit(t, top, "sparse-checkout", "set", "in")
	write(t, top, "out/new", "new")
	check(t, Find(top).CommitPaths(t.Context(), approval, []string{"out"}, isScratch))
	equal(t, runGit(t, top, "ls-tree", "-r", "--name-only", "HEAD"), "in/x\nout/new\nout/unseen")
}

func TestCommitPathsWithNothingToDo(t *testing.T) {
	top := commitAll(t, newRepo(t), "f", "1")
	write(t, top, "f", "2")
	runGit(t, top, "add", "f")
	write(t, top, "f", "1", "other", "")
	for _, paths := range [][]string{nil, {"absent"}, {"f"}} {
		check(t, Find(top).CommitPaths(t.Context(), approval, paths, isScratch))
	}
	equal(t, runGit(t, top, "rev-list", "--count", "HEAD"), "1")
}

func TestCommitPathsRefuses(t *testing.T) {
	top := commitAll(t, newRepo(t), "f", "1")
	c := Find(top)
	write(t, top, "f", "2")
	equal(t, c.CommitPaths(t.Context(), approval, []string{"../f"}, isScratch) != nil, true)
	equal(t, c.CommitPaths(t.Context(), approval, []string{""}, isScratch) != nil, true)

	runGit(t, top, "stash")
	commitAll(t, top, "f", "3")
	_ = gitcmd.New(t.Context(), top, "stash", "pop").Run() // it stops at the conflict
	equal(t, errors.Is(c.CommitPaths(t.Context(), approval, []string{"f"}, isScratch), ErrBusy), true)
	runGit(t, top, "reset", "--hard")
	_ = gitcmd.New(t.Context(), top, "merge", "stash").Run()
	equal(t, errors.Is(c.CommitPaths(t.Context(), approval, []string{"other"}, isScratch), ErrBusy), true)

	runGit(t, top, "checkout", "--force", "--detach")
	equal(t, strings.Contains(fmt.Sprint(c.CommitPaths(t.Context(), approval, []string{"f"}, isScratch)), "detached"), true)
}

func isScratch(name string) bool { return name == "scratch" }

func TestCommitPathsLeavesOutTemporaryFiles(t *testing.T) {
	t.Parallel()
	top := commitAll(t, newRepo(t), "f", "base")
	write(t, top, "c/scratch", "half written")
	write(t, top, "c/kept", "whole")
	check(t, Find(top).CommitPaths(t.Context(), approval, []string{"c"}, isScratch))
	equal(t, runGit(t, top, "ls-files", "c"), "c/kept")
}
