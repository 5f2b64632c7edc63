package workspace_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"specwatch/daemon/state"
	"specwatch/daemon/workspace"
	"specwatch/gitstore"
	"specwatch/gitstore/gitcmd"
	"specwatch/openspec"
)

var ada = gitstore.Identity{Name: "Ada", Email: "ada@example.com"}

// absent is what read gives for no file.
const absent = "(absent)"

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "workspace-home-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{"HOME": home, "XDG_CONFIG_HOME": home, "GIT_CONFIG_NOSYSTEM": "1"} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %#v\nwant %#v", got, want)
	}
}

func git(t *testing.T, dir, verb string, args ...string) string {
	t.Helper()
	out, err := gitcmd.New(t.Context(), dir, verb, args...).Setting("user.name=Ada", "user.email=ada@example.com").Line()
	check(t, err)
	return out
}

// write takes paths and contents in turn.
func write(t *testing.T, dir string, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		name := filepath.Join(dir, pair[0])
		check(t, os.MkdirAll(filepath.Dir(name), 0o777))
		check(t, os.WriteFile(name, []byte(pair[1]), 0o666))
	}
}

func read(t *testing.T, dir, file string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, file))
	if os.IsNotExist(err) {
		return absent
	}
	check(t, err)
	return string(data)
}

// holds takes paths and contents in turn.
func holds(t *testing.T, dir string, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := read(t, dir, pair[0]); got != pair[1] {
			t.Errorf("%s has %q, want %q", pair[0], got, pair[1])
		}
	}
}

func commitAll(t *testing.T, dir string, pairs ...string) {
	t.Helper()
	write(t, dir, pairs...)
	git(t, dir, "add", "--all")
	git(t, dir, "commit", "--allow-empty", "-m", "Work")
}

// project is a clone with a user of its own.
type project struct {
	*workspace.Keeper
	t     *testing.T
	paths state.Paths
}

func newProject(t *testing.T, committed ...string) project {
	t.Helper()
	home, root := t.TempDir(), t.TempDir()
	git(t, root, "init", "--template=", "--initial-branch=main")
	commitAll(t, root, committed...)
	user := state.User{Home: home, Config: filepath.Join(home, "config"), State: filepath.Join(home, "state")}
	found, err := user.ProjectAt(root)
	check(t, err)
	return project{workspace.KeeperAt(found.Paths()), t, found.Paths()}
}

func opening(name openspec.Name) workspace.Opening {
	return workspace.Opening{Change: name, User: ada, Copy: workspace.Copy{name.Path("tasks.md"): []byte("tasks")}}
}

// open gives the workspace of the change x.
func (p project) open() *workspace.Workspace {
	p.t.Helper()
	w, _, err := p.Open(p.t.Context(), opening("x"))
	check(p.t, err)
	return w
}

func (p project) refresh(name openspec.Name) workspace.Record {
	p.t.Helper()
	record, err := p.Refresh(p.t.Context(), name, ada)
	check(p.t, err)
	return record
}

// wantFiles refreshes a change's record, and compares the paths that it lists.
func (p project) wantFiles(name openspec.Name, want string) {
	p.t.Helper()
	equal(p.t, strings.Join(p.refresh(name).Paths(), " "), want)
}

// withCode gives the change x a workspace, and records some files in it.
func (p project) withCode(pairs ...string) *workspace.Workspace {
	p.t.Helper()
	w := p.open()
	write(p.t, w.Root(), pairs...)
	p.refresh("x")
	return w
}

func (p project) looker() *workspace.Looker {
	p.t.Helper()
	looker, err := p.Looker(p.t.Context())
	check(p.t, err)
	p.t.Cleanup(looker.Close)
	return looker
}

// merge merges the change x.
func (p project) merge() workspace.Merged {
	p.t.Helper()
	merged, err := p.Merge(p.t.Context(), opening("x"))
	check(p.t, err)
	return merged
}

func (p project) plan(merged workspace.Merged) (workspace.Plan, error) {
	return p.looker().Plan(p.t.Context(), merged.Onto, merged.Result.Tree)
}

func (p project) pins() string { return git(p.t, p.Top(), "for-each-ref", "refs/specwatch/") }

func (p project) keptDir() string { return filepath.Join(p.paths.WorkspacesDir(), "kept") }
