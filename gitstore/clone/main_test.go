package clone

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"specwatch/gitstore"
	"specwatch/gitstore/gitcmd"
)

var (
	ada = gitstore.Identity{Name: "Ada", Email: "ada@example.com"}
)

func TestMain(m *testing.M) {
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
	~string | int | bool | []byte | []string | gitstore.Identity | *Clone
}

func equal[T result](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %#v\nwant %#v", got, want)
	}
}

func runGit(t testing.TB, dir, verb string, args ...string) string {
	t.Helper()
	out, err := gitcmd.New(t.Context(), dir, verb, args...).Output()
	check(t, err)
	return strings.TrimRight(string(out), "\n")
}

// write takes paths and contents in turn.
func write(t testing.TB, dir string, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		path := filepath.Join(dir, pair[0])
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, []byte(pair[1]), 0o666))
	}
}
