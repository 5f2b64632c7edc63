package history

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"specwatch/gitstore"
)

var (
	ada  = gitstore.Identity{Name: "Ada", Email: "ada@example.com"}
	noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.FixedZone("", 2*3600))
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(commitLoopVariable); dir != "" {
		commitForever(dir)
	}
	home, err := os.MkdirTemp("", "gitstore-home-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || name == "EMAIL" {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{"HOME": home, "XDG_CONFIG_HOME": home, "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type result interface {
	~string | int | bool | []byte | []string | Files | Difference | []Difference | []gitstore.Trailer | gitstore.Identity | Commit
}

func equal[T result](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %#v\nwant %#v", got, want)
	}
}

func git(dir, verb string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", append([]string{verb}, args...)...)
	cmd.Dir = dir
	return cmd
}

func runGit(t testing.TB, dir, verb string, args ...string) string {
	t.Helper()
	out, err := git(dir, verb, args...).Output()
	check(t, err)
	return strings.TrimRight(string(out), "\n")
}

// fsck fails on warnings too.
func fsck(t testing.TB, h *History) {
	t.Helper()
	out, err := git(h.Dir(), "fsck", "--strict", "--no-dangling").CombinedOutput()
	if err != nil || len(out) > 0 {
		t.Fatalf("fsck: %v\n%s", err, out)
	}
}

// files takes paths and contents in turn.
func files(pairs ...string) Files {
	f := Files{}
	for i := 0; i < len(pairs); i += 2 {
		f[pairs[i]] = []byte(pairs[i+1])
	}
	return f
}

func write(t testing.TB, dir string, pairs ...string) {
	t.Helper()
	for name, content := range files(pairs...) {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, content, 0o666))
	}
}

func newHistory(t testing.TB) *History {
	return Open(filepath.Join(t.TempDir(), "specwatch", "history.git"))
}

func commit(t testing.TB, h *History, e Edit) Hash {
	t.Helper()
	hash, err := h.Commit(ada, noon, gitstore.Message{Subject: "save"}, e)
	check(t, err)
	return hash
}

func read(t testing.TB, h *History, at Hash, dir string) Files {
	t.Helper()
	f, err := h.Read(at, dir)
	check(t, err)
	return f
}

func logOf(t testing.TB, h *History) []Commit {
	t.Helper()
	var commits []Commit
	for c, err := range h.Log() {
		check(t, err)
		commits = append(commits, c)
	}
	return commits
}
