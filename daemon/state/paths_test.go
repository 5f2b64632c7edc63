package state_test

import (
	"path/filepath"
	"strings"
	"testing"

	"specwatch/daemon/state"
)

// lockOnce takes the project's lock and lets it go.
func lockOnce(t *testing.T, project state.Project) state.Paths {
	t.Helper()
	paths, held, err := project.Lock()
	must(t, err)
	held.Release()
	return paths
}

func wantBelow(t *testing.T, path string, dir ...string) {
	t.Helper()
	if parent := filepath.Join(dir...); !strings.HasPrefix(path, parent+string(filepath.Separator)) {
		t.Errorf("%s is not below %s", path, parent)
	}
}

func TestTheHistoryAndTheStateMoveIntoGitAfterGitInit(t *testing.T) {
	project := newProject(t)
	before := lockOnce(t, project)
	wantBelow(t, before.StateDir(), project.User.State)
	write(t, before.HistoryDir(), "refs/heads/main", "a commit")
	write(t, before.StateDir(), changeFile, "a state")

	gitInit(t, project.Root)
	equal(t, "the history, until the lock is taken", project.Paths().HistoryDir(), before.HistoryDir())

	after := lockOnce(t, project)
	wantBelow(t, after.HistoryDir(), project.Root, ".git")
	wantBelow(t, after.StateDir(), project.Root, ".git")
	equal(t, "the history", read(t, after.HistoryDir(), "refs/heads/main"), "a commit")
	equal(t, "the state", read(t, after.StateDir(), changeFile), "a state")
	equal(t, "the old history is left", state.Exists(before.HistoryDir()), false)
	equal(t, "a later look finds the same", project.Paths().Equal(after), true)
}

func TestNothingMovesUnderARunningDaemon(t *testing.T) {
	project := newProject(t)
	claim, err := project.ClaimForDaemon(state.Daemon{})
	must(t, err)
	defer claim.Release()
	gitInit(t, project.Root)
	wantBelow(t, lockOnce(t, project).StateDir(), project.User.State)
	claim.Release()
	wantBelow(t, lockOnce(t, project).StateDir(), project.Root, ".git")
}

func TestStoresOutsideTheProjectKeepNothingInIt(t *testing.T) {
	project, temporary := newProject(t), t.TempDir()
	gitInit(t, project.Root)

	engram := project.PathsFor(state.StoreLocation{Current: state.EngramStore})
	wantBelow(t, engram.FilesElsewhere(), project.User.State)
	wantBelow(t, engram.HistoryDir(), project.User.State)

	none := project.PathsFor(state.StoreLocation{Current: state.NoStore, Temporary: temporary})
	equal(t, "the files", none.FilesElsewhere(), temporary)
	wantBelow(t, none.HistoryDir(), temporary)
	wantBelow(t, none.StateDir(), project.User.State)
}
