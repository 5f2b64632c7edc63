package openspec_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"specwatch/openspec"
	"specwatch/openspec/disk"
)

// treeWith makes a real folder from names and contents.
func treeWith(t *testing.T, files map[string]string) (*openspec.Tree, string) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	tree, err := openspec.Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, tree.Close()) })
	return tree, dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhichFilesAreDeltas(t *testing.T) {
	for files, want := range map[string]string{
		"specs/a/spec.md specs/b/c/spec.md":                 "[a b/c] 0",
		"specs/a.md specs/README.md specs/b/delta.md":       "[a b] 0",
		"specs/a/spec.md specs/a/notes.md spec.md":          "[a] 2",
		"specs/a/one.md specs/a/two.md":                     "[a/one a/two] 0",
		"spec.md specs/a/.spec.md.swp specs/a/spec.md~":     "[] 0",
		"specs/a/Spec.md specs/a/diagram.png specs/b/x.txt": "[a] 0",
	} {
		contents := map[string]string{}
		for file := range strings.FieldsSeq(files) {
			contents["openspec/changes/x/"+file] = "text"
		}
		tree, _ := treeWith(t, contents)
		change := tree.Load("x")
		var domains []string
		for _, d := range change.Deltas {
			domains = append(domains, string(d.Domain))
		}
		if got := fmt.Sprint(domains, len(change.Problems)); got != want || len(domains) == 0 {
			t.Errorf("%s: got %s, want %s", files, got, want)
		}
	}
}

func TestAGoPackageIsNotAProject(t *testing.T) {
	_, dir := treeWith(t, map[string]string{"openspec/config.yaml": "", "tool/openspec/tree.go": ""})
	if !openspec.IsRoot(dir) || openspec.IsRoot(filepath.Join(dir, "tool")) {
		t.Error("the wrong folder is taken for the root")
	}
}

func TestAWriteKeepsTheLinkAndTheMode(t *testing.T) {
	tree, dir := treeWith(t, map[string]string{"docs/real.md": "old"})
	must(t, os.Chmod(filepath.Join(dir, "docs/real.md"), 0o640))
	must(t, os.Symlink("docs/real.md", filepath.Join(dir, "link.md")))
	must(t, tree.Swap("link.md", []byte("old"), []byte("new")))
	data, err := os.ReadFile(filepath.Join(dir, "docs/real.md"))
	must(t, err)
	if info, _ := os.Stat(filepath.Join(dir, "link.md")); string(data) != "new" || info.Mode().Perm() != 0o640 {
		t.Errorf("got %q with mode %v", data, info.Mode())
	}
}

// An editor that saves by renaming loses no line to writes that race with it.
func TestSwapYieldsToASaveAtTheSameMoment(t *testing.T) {
	tree, dir := treeWith(t, map[string]string{"f.md": "save 0"})
	done := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
			}
			f, _ := tree.Read("f.md", disk.MaxParsed)
			if err := tree.Swap("f.md", f.Data, append(f.Data, '.')); err != nil && !errors.Is(err, disk.ErrChanged) {
				t.Error(err)
			}
		}
	})
	defer writer.Wait()
	defer close(done)
	for i := 1; i <= 200; i++ {
		want := fmt.Sprint("save ", i, ".")
		must(t, os.WriteFile(filepath.Join(dir, "tmp"), []byte(want[:len(want)-1]), 0o666))
		must(t, os.Rename(filepath.Join(dir, "tmp"), filepath.Join(dir, "f.md")))
		for !t.Failed() {
			data, _ := os.ReadFile(filepath.Join(dir, "f.md"))
			if strings.HasPrefix(string(data), want) {
				break
			}
			if !strings.HasPrefix(string(data), want[:len(want)-1]) && strings.Count(string(data), ".") > 50 {
				t.Fatalf("save %d was overwritten by %q", i, data)
			}
		}
	}
}
