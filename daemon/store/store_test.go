package store_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"specwatch/daemon/state"
	"specwatch/daemon/store"
	"specwatch/openspec/diag"
)

const (
	configFile = "openspec/config.yaml"
	changeDir  = "openspec/changes/longer-hold"
	proposal   = changeDir + "/proposal.md"
)

// open opens the folder where it is now, as each operation does.
func open(t *testing.T, project state.Project) *store.Folder {
	t.Helper()
	folder, err := store.Open(t.Context(), project.Paths())
	must(t, err)
	t.Cleanup(folder.Close)
	return folder
}

// newProject is an empty folder outside git, with a user of its own.
func newProject(t *testing.T) state.Project {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("TMPDIR", t.TempDir()) // for the store none
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	user := state.User{Home: home, Config: filepath.Join(home, "config"), State: filepath.Join(home, "state")}
	project, err := user.ProjectAt(t.TempDir())
	must(t, err)
	return project
}

func gitInit(t *testing.T, dir string) {
	t.Helper()
	if output, err := exec.Command("git", "init", "-q", dir).CombinedOutput(); err != nil {
		t.Fatalf("git init: %v\n%s", err, output)
	}
}

func write(t *testing.T, dir, file, text string) {
	t.Helper()
	path := filepath.Join(dir, file)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func read(t *testing.T, dir, file string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, file))
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\ngot  %+v\nwant %+v", what, got, want)
	}
}

func codesOf(problems diag.Problems) (codes []diag.Code) {
	for _, problem := range problems {
		codes = append(codes, problem.Code)
	}
	return codes
}
