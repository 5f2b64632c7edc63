package snapshot_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"specwatch/gitstore"
	"specwatch/gitstore/gitcmd"
	"specwatch/gitstore/snapshot"
)

var ada = gitstore.Identity{Name: "Ada", Email: "ada@example.com"}

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "snapshot-home-")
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

func needsUnix(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("this needs links, modes or names that Windows lacks")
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

func remove(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		check(t, os.RemoveAll(filepath.Join(dir, name)))
	}
}

// contents reads every file below dir.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

// newRepo is the private repository of a clone that has committed some files, if any are given.
func newRepo(t *testing.T, pairs ...string) *snapshot.Repo {
	t.Helper()
	root := t.TempDir()
	git(t, root, "init", "--template=")
	if len(pairs) > 0 {
		write(t, root, pairs...)
		git(t, root, "add", "--all", "--force")
		git(t, root, "commit", "-m", "First")
	}
	return open(t, root)
}

func open(t *testing.T, root string) *snapshot.Repo {
	t.Helper()
	repo := snapshot.Open(filepath.Join(t.TempDir(), "code.git"), root)
	check(t, repo.Prepare(t.Context()))
	return repo
}

func scan(t *testing.T, repo *snapshot.Repo, rules snapshot.Rules) snapshot.Scan {
	t.Helper()
	folder, discard, err := repo.Checkout()
	check(t, err)
	defer discard()
	scanned, err := repo.Scan(t.Context(), folder, rules)
	check(t, err)
	return scanned
}

// treeOf is a tree of only some files.
func treeOf(t *testing.T, repo *snapshot.Repo, pairs ...string) snapshot.Tree {
	t.Helper()
	folder := newFolder(t)
	write(t, folder.Dir, pairs...)
	scanned, err := repo.Scan(t.Context(), folder, snapshot.Rules{})
	check(t, err)
	return scanned.Tree
}

func newFolder(t *testing.T) snapshot.Folder {
	return snapshot.Folder{Dir: t.TempDir(), Index: filepath.Join(t.TempDir(), "index")}
}

func namesIn(t *testing.T, repo *snapshot.Repo, tree snapshot.Tree) []string {
	t.Helper()
	return gitcmd.Records([]byte(git(t, repo.Dir(), "ls-tree", "-r", "-z", "--name-only", string(tree))))
}

func textIn(t *testing.T, repo *snapshot.Repo, tree snapshot.Tree, file string) string {
	t.Helper()
	return git(t, repo.Dir(), "cat-file", "blob", string(tree)+":"+file)
}
