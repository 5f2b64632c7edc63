package clone

import (
	"errors"
	"testing"
)

// patchOf writes the file "code", and gives that edit as a patch. It leaves nothing staged.
func patchOf(t *testing.T, root, text string) Patch {
	t.Helper()
	write(t, root, "code", text)
	runGit(t, root, "add", "code")
	diff := runGit(t, root, "diff", "--cached", "--binary") + "\n"
	runGit(t, root, "reset")
	return Patch{Head: headOf(t, Find(root)), Diff: []byte(diff)}
}

func TestCommitPatchTakesOnlyThePatchAndItsPaths(t *testing.T) {
	inEveryLayout(t, func(t *testing.T, root string) {
		commitAll(t, root, "code", "1\n2\n")
		c := Find(root)
		patch := patchOf(t, root, "one\n2\n")
		write(t, root, "code", "one\nthe user's\n", "staged", "", "c/new", "", "c/scratch", "")
		runGit(t, root, "add", "staged")

		check(t, c.CommitPatch(t.Context(), approval, patch, []string{"c"}, isScratch))
		equal(t, runGit(t, root, "diff", "--relative", "--name-only", "HEAD^", "HEAD"), "c/new\ncode")
		equal(t, runGit(t, root, "show", "HEAD:./code"), "one\n2")
		equal(t, runGit(t, root, "diff", "--relative", "--name-only", "--cached"), "staged")
		equal(t, runGit(t, root, "diff", "--relative", "--name-only"), "code")
	})
}

func TestAPatchCanBeTheFirstCommit(t *testing.T) {
	top := newRepo(t)
	check(t, Find(top).CommitPatch(t.Context(), approval, patchOf(t, top, "1\n"), nil, isScratch))
	equal(t, runGit(t, top, "show", "HEAD:code"), "1")
	equal(t, runGit(t, top, "status", "--porcelain"), "")
}

func TestCommitPatchRefusesOnceHeadHasMoved(t *testing.T) {
	top := commitAll(t, newRepo(t), "code", "1\n")
	c := Find(top)
	patch := patchOf(t, top, "2\n")
	runGit(t, top, "commit", "--allow-empty", "-m", "meanwhile")
	head := headOf(t, c)
	equal(t, errors.Is(c.CommitPatch(t.Context(), approval, patch, nil, isScratch), ErrBusy), true)
	equal(t, headOf(t, c), head)
}

func TestCommitPatchKeepsAStagedEditThatItDoesNotFit(t *testing.T) {
	top := commitAll(t, newRepo(t), "code", "1\n")
	patch := patchOf(t, top, "2\n")
	write(t, top, "code", "staged\n")
	runGit(t, top, "add", "code")
	equal(t, errors.Is(Find(top).CommitPatch(t.Context(), approval, patch, nil, isScratch), ErrIndexBehind), true)
	equal(t, runGit(t, top, "show", "HEAD:code", ":code"), "2\nstaged")
}
