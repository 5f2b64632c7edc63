package workspace_test

import (
	"testing"

	"specwatch/daemon/workspace"
	"specwatch/openspec"
)

// borrow gives a spare with the user's folder as it is now.
func (p project) borrow(name openspec.Name) *workspace.Workspace {
	p.t.Helper()
	code, _, err := p.Snapshot(p.t.Context())
	check(p.t, err)
	w, err := p.Borrow(p.t.Context(), workspace.Loan{Change: name, Code: code, Copy: opening(name).Copy, User: ada})
	check(p.t, err)
	return w
}

func TestASpareServesOneRunAtATimeAndKeepsNothingOfIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a", "old", ".gitignore", "*.log\n")
	first := p.borrow("x")
	second := p.borrow("x")
	defer second.Return()
	equal(t, first.Top() == second.Top(), false)
	write(t, first.Root(), "a", "edited", "new/file", "", "x.log", "")
	first.Return()

	again := p.borrow("y")
	defer again.Return()
	equal(t, again.Top(), first.Top())
	holds(t, again.Root(), "a", "old", "new/file", absent, "x.log", absent)
	holds(t, again.Root(), "openspec/changes/x/tasks.md", absent, "openspec/changes/y/tasks.md", "tasks")
}

func TestTheWorkOfARunThatWasCutOffIsSetAside(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	w := p.borrow("x")
	check(t, w.Admit("claude"))
	write(t, w.Root(), "draft", "half done")
	w.Return()

	p.borrow("y").Return()
	aside := git(t, p.RepoDir(), "for-each-ref", "--format=%(objectname)", "refs/aside/")
	equal(t, git(t, p.RepoDir(), "show", aside+":draft"), "half done")
}

func TestASpareIsSetUpAgainAfterAFailureOrANewManifest(t *testing.T) {
	t.Parallel()
	p := newProject(t, "web/package.json", "1", ".gitignore", "node_modules/\n")
	for _, step := range []struct {
		edit           []string
		succeeds, runs bool
	}{
		{nil, false, true},
		{nil, true, true},
		{[]string{"web/code.js", ""}, true, false},
		{[]string{"web/package.json", "2"}, true, true},
	} {
		write(t, p.Top(), step.edit...)
		w, hasRun := p.borrow("x"), false
		check(t, w.SetUp(t.Context(), "install", func() bool {
			hasRun = true
			holds(t, w.Root(), "web/node_modules/a", absent)
			write(t, w.Root(), "web/node_modules/a", "installed")
			return step.succeeds
		}))
		holds(t, w.Root(), "web/node_modules/a", "installed")
		w.Return()
		equal(t, hasRun, step.runs)
	}
}

func TestASpareKeepsABuildOnlyForTheSameChange(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "build/\n")
	w := p.borrow("x")
	check(t, w.RunCommands(t.Context(), func() { write(t, w.Root(), "build/a", "built") }))
	w.Return()
	p.borrow("x").Return()
	holds(t, w.Root(), "build/a", "built")
	p.borrow("y").Return()
	holds(t, w.Root(), "build/a", absent)
}

func TestASpareIsSetUpAgainAfterAnAgentHasEditedItsDependencies(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".gitignore", "node_modules/\n")
	for _, step := range []struct {
		agentWrites string
		runs        bool
	}{{"node_modules/.cache/a", true}, {"node_modules/a", false}, {"notes.txt", true}} {
		w, hasRun := p.borrow("x"), false
		check(t, w.SetUp(t.Context(), "install", func() bool {
			hasRun = true
			write(t, w.Root(), "node_modules/a", "installed")
			return true
		}))
		equal(t, hasRun, step.runs)
		check(t, w.Admit("robot"))
		write(t, w.Root(), step.agentWrites, "the agent's")
		writes, err := w.Writes(t.Context(), "verify")
		check(t, err)
		_, err = w.Dismiss(writes)
		check(t, err)
		w.Return()
	}
}
