package clone

import "testing"

func headOf(t *testing.T, c *Clone) Commit {
	t.Helper()
	head, err := c.Head(t.Context())
	check(t, err)
	return head
}

func TestHeadAndBranchBeforeACommitAndDetached(t *testing.T) {
	top := newRepo(t)
	c := Find(top)
	equal(t, headOf(t, c), "")
	branch, err := c.Branch(t.Context())
	check(t, err)
	equal(t, branch, "main")

	commitAll(t, top, "a", "")
	runGit(t, top, "checkout", "--detach")
	equal(t, string(headOf(t, c)), runGit(t, top, "rev-parse", "main"))
	branch, err = c.Branch(t.Context())
	check(t, err)
	equal(t, branch, "")
}

func TestTheMergeBaseIsWithTheDefaultBranchIfThereIsOne(t *testing.T) {
	top := commitAll(t, newRepo(t), "a", "")
	c := Find(top)
	fork := headOf(t, c)
	commitAll(t, top, "on main", "")
	runGit(t, top, "checkout", "-b", "feature", string(fork))
	commitAll(t, top, "on feature", "")
	head := headOf(t, c)
	equal(t, c.MergeBase(t.Context(), head), fork)

	runGit(t, top, "branch", "--move", "main", "other")
	equal(t, c.MergeBase(t.Context(), head), head)
	equal(t, c.MergeBase(t.Context(), ""), "")
}

func TestEditedHereLeavesOutWhatGitHasBrought(t *testing.T) {
	for _, verb := range []string{"merge", "rebase"} {
		t.Run(verb, func(t *testing.T) {
			t.Parallel()
			top := commitAll(t, newRepo(t), "a", "")
			runGit(t, top, "checkout", "-b", "upstream")
			commitAll(t, top, "brought", "")
			runGit(t, top, "checkout", "main")
			c := Find(top)
			mark, since := c.Mark(), headOf(t, c)

			commitAll(t, top, "né w", "", "dir/b", "")
			runGit(t, top, verb, "upstream")
			files, err := c.EditedHere(t.Context(), mark, since, headOf(t, c))
			check(t, err)
			equal(t, files, []string{"dir/b", "né w"})
		})
	}
}

func TestAPinKeepsACommitFromGC(t *testing.T) {
	top := commitAll(t, newRepo(t), "a", "")
	c := Find(top)
	loose := runGit(t, top, "commit-tree", "-m", "on no branch", "HEAD^{tree}")
	check(t, c.Pin(t.Context(), "x", Commit(loose)))
	runGit(t, top, "gc", "--prune=now")
	equal(t, runGit(t, top, "cat-file", "-t", loose), "commit")
	for range 2 {
		check(t, c.Pin(t.Context(), "x", ""))
		equal(t, runGit(t, top, "for-each-ref", "refs/specwatch/"), "")
	}
}
