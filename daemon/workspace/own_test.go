package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"specwatch/daemon/state"
	"specwatch/phases"
)

func TestAWorkspaceStartsFromTheUsersFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a", "committed", ".gitignore", ".env\n*.log\n", ".worktreeinclude", ".env\n", "openspec/changes/other/tasks.md", "")
	write(t, p.Top(), "a", "edited", "new", "untracked", ".env", "included", "x.log", "ignored")
	w := p.open()
	holds(t, w.Root(), "a", "edited", "new", "untracked", ".env", "included", "x.log", absent)
	holds(t, w.Root(), "openspec/changes/x/tasks.md", "tasks", "openspec/changes/other/tasks.md", absent)
	equal(t, git(t, w.Root(), "status", "--porcelain"), "")
	p.wantFiles("x", "")
}

func TestARunsCodeIsCommittedUnderTheAgentsName(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a", "old")
	w := p.open()
	check(t, w.Admit("claude"))
	write(t, w.Root(), "a", "new", "openspec/changes/x/tasks.md", "ticked")
	writes, err := w.Writes(t.Context(), phases.Apply)
	check(t, err)
	equal(t, writes.Files, []string{"a", "openspec/changes/x/tasks.md"})
	check(t, p.CommitRun(t.Context(), w, writes, true))

	record, err := p.Load("x")
	check(t, err)
	equal(t, record.Paths(), []string{"a"})
	equal(t, git(t, p.RepoDir(), "log", "-1", "--format=%an", string(record.Chain.Head.Commit)), "claude")
	holds(t, p.Top(), "a", "old")
}

func TestALookSeesEditsAndSavesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	write(t, p.open().Root(), "a", "edited")
	before, err := p.Load("x")
	check(t, err)
	seen, err := p.looker().Look(t.Context(), before)
	check(t, err)
	equal(t, seen.Paths(), []string{"a"})
	after, err := p.Load("x")
	check(t, err)
	equal(t, after, before)
}

func TestADeletedWorkspaceIsMadeAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a", "old")
	check(t, os.RemoveAll(p.withCode("b", "new").Top()))
	p.wantFiles("x", "b")
	root, err := p.Visit(t.Context(), opening("x"))
	check(t, err)
	holds(t, root, "a", "old", "b", "new")
}

func TestCatchingUpKeepsTheCode(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a", "old")
	write(t, p.open().Root(), "b", "not recorded yet")
	commitAll(t, p.Top(), "a", "newer")
	catchUp := opening("x")
	catchUp.CatchUp = true
	w, record, err := p.Open(t.Context(), catchUp)
	check(t, err)
	holds(t, w.Root(), "a", "newer", "b", "not recorded yet")
	equal(t, record.Paths(), []string{"b"})
}

func TestASetUpRunsOnceAndLeavesNoCode(t *testing.T) {
	t.Parallel()
	p := newProject(t, "lockfile", "old")
	w, runs := p.open(), 0
	for range 2 {
		check(t, w.SetUp(t.Context(), "install", func() bool {
			runs++
			write(t, w.Root(), "lockfile", "rewritten", "deps/a", "installed")
			return true
		}))
	}
	equal(t, runs, 1)
	holds(t, w.Root(), "lockfile", "old", "deps/a", "installed")
	p.wantFiles("x", "")
}

func TestADroppedChangeComesBackWithItsLastEdits(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	w := p.open()
	write(t, w.Root(), "a", "not recorded yet")
	_, warnings, err := p.Drop(t.Context(), "x", ada)
	check(t, err)
	equal(t, len(warnings), 0)
	equal(t, state.Exists(w.Top()), false)
	equal(t, len(p.All()), 0)

	check(t, p.Restore(t.Context(), "x"))
	holds(t, p.open().Root(), "a", "not recorded yet")
}

func TestRestoreLeavesANewerChangeOfThatName(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.withCode("older", "")
	_, _, err := p.Drop(t.Context(), "x", ada)
	check(t, err)
	p.withCode("newer", "")
	check(t, p.Restore(t.Context(), "x"))
	p.wantFiles("x", "newer")
}

func TestWorkThatNoCommitCanHoldIsKept(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	inner := filepath.Join(p.open().Root(), "inner")
	write(t, inner, "file", "work")
	git(t, inner, "init")
	record, warnings, err := p.Drop(t.Context(), "x", ada)
	check(t, err)
	equal(t, record.Chain.LeftOut, []string{"inner/"})
	equal(t, len(warnings), 1)
	kept, err := os.ReadDir(p.keptDir())
	check(t, err)
	equal(t, len(kept), 1)
	holds(t, filepath.Join(p.keptDir(), kept[0].Name()), "inner/file", "work")
}

func TestASweepRemovesTheWorkspaceAndKeepsLateEdits(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	w := p.open()
	equal(t, p.pins() != "", true)
	check(t, p.Close("x"))
	check(t, p.Close("x"))
	write(t, w.Root(), "a", "late")
	warnings, err := p.Sweep(t.Context(), ada)
	check(t, err)
	equal(t, len(warnings), 1)
	equal(t, state.Exists(w.Top()), false)
	equal(t, p.pins(), "")
	aside := git(t, p.RepoDir(), "for-each-ref", "--format=%(objectname)", "refs/aside/")
	equal(t, git(t, p.RepoDir(), "show", aside+":a"), "late")
}

func TestTheEnvironmentDoesNotLeadBackToTheUsersFolder(t *testing.T) {
	p := newProject(t)
	w := p.open()
	activated, elsewhere := t.TempDir(), p.Top()+"-other"
	list := func(entries ...string) string { return strings.Join(entries, string(os.PathListSeparator)) }
	t.Setenv("VIRTUAL_ENV", activated)
	t.Setenv("PATH", list(filepath.Join(activated, "bin"), filepath.Join(p.Top(), "bin"), elsewhere))
	t.Setenv("PYTHONPATH", list(p.Top(), "relative", elsewhere))
	t.Setenv("GOWORK", filepath.Join(p.Top(), "go.work"))
	t.Setenv("GIT_DIR", filepath.Join(p.Top(), ".git"))
	t.Setenv("UNRELATED", p.Top())

	got := map[string]string{}
	for _, variable := range w.Environment() {
		name, value, _ := strings.Cut(variable, "=")
		got[strings.ToUpper(name)] = value
	}
	for name, want := range map[string]string{
		"VIRTUAL_ENV": "", "GOWORK": "", "GIT_DIR": "", "UNRELATED": p.Top(),
		"PYTHONPATH": list("relative", elsewhere), "PWD": w.Root(), state.CheckoutVariable: p.Top(),
	} {
		if got[name] != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
	programs := filepath.SplitList(got["PATH"])
	equal(t, filepath.Dir(programs[0]), filepath.Join(w.Root(), ".venv"))
	equal(t, programs[1:], []string{elsewhere})
}
