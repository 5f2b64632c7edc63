package history

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"specwatch/gitstore"
)

func TestAbsentHistoryReadsEmptyAndStaysAbsent(t *testing.T) {
	h := newHistory(t)
	head, err := h.Head()
	check(t, err)
	equal(t, head, "")
	equal(t, len(logOf(t, h)), 0)
	equal(t, read(t, h, "", ""), Files{})
	equal(t, read(t, h, Hash(strings.Repeat("a", 40)), "x"), Files{})
	changed, err := h.Changed(Edit{Files: files("a", "1")})
	check(t, err)
	equal(t, changed, []Difference{{"a", Added}})
	equal(t, commit(t, h, Edit{Files: Files{"a": nil}, Folders: map[string]Files{"b": nil}}), "")
	equal(t, exists(filepath.Dir(h.Dir())), false)
}

func TestEdits(t *testing.T) {
	start := files("a/x", "1", "a/y/z", "2", "a.b", "3", "a0", "")
	for name, c := range map[string]struct {
		edit Edit
		want []Difference
	}{
		"same content":    {Edit{Folders: map[string]Files{"a": files("x", "1", "y/z", "2")}}, nil},
		"replaced folder": {Edit{Folders: map[string]Files{"a/": files("x", "9", "n", "")}}, []Difference{{"a/n", Added}, {"a/x", Modified}, {"a/y/z", Deleted}}},
		"moved folder":    {Edit{Folders: map[string]Files{"a/y": {}, "b": files("z", "2")}}, []Difference{{"a/y/z", Deleted}, {"b/z", Added}}},
		"nested folders":  {Edit{Folders: map[string]Files{"a/y": files("z", "2"), "a": nil}}, []Difference{{"a/x", Deleted}}},
		"files come last": {Edit{Folders: map[string]Files{"a": nil}, Files: files("a/x", "1")}, []Difference{{"a/y/z", Deleted}}},
		"file to folder":  {Edit{Files: Files{"a0": nil, "a0/n": {}}}, []Difference{{"a0", Deleted}, {"a0/n", Added}}},
		"folder to file":  {Edit{Files: files("a/y", "")}, []Difference{{"a/y", Added}, {"a/y/z", Deleted}}},
		"the wrong kind":  {Edit{Folders: map[string]Files{"a0": nil}, Files: Files{"a": nil, "a.b/c": nil}}, nil},
		"everything goes": {Edit{Folders: map[string]Files{".": nil}}, []Difference{{"a.b", Deleted}, {"a/x", Deleted}, {"a/y/z", Deleted}, {"a0", Deleted}}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory(t)
			first := commit(t, h, Edit{Files: start})
			changed, err := h.Changed(c.edit)
			check(t, err)
			equal(t, changed, c.want)
			second := commit(t, h, c.edit)
			equal(t, second == "", c.want == nil)
			if second != "" {
				diff, err := h.Diff(first, second)
				check(t, err)
				equal(t, diff, c.want)
				equal(t, commit(t, h, c.edit), "")
				equal(t, read(t, h, commit(t, h, Edit{Folders: map[string]Files{"": start}}), ""), start)
			}
			fsck(t, h)
		})
	}
}

func TestBadPathsAreRefused(t *testing.T) {
	h := newHistory(t)
	for _, bad := range []Files{files("", ""), files("/a", ""), files("a//b", ""), files("../a", ""), files("a\x00", ""), files("a", "", "a/b/c", "")} {
		if _, err := h.Commit(ada, noon, gitstore.Message{}, Edit{Files: bad}); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestAnyNameComesBack(t *testing.T) {
	names := []string{
		".git", ".GIT", ".git ", ".git.", ".git:x", ".git\xff", ".git\uffff", "git~1", "GIT~1 .", ".g\u200cit", "\ufeff.git", `a\.git`, `.git\a`,
		".gitmodules", ".GitModules ", "gitmod~1", "gi7eba~1", "gi7e~123", "~1000000", ".git\u200dmodules", `x\.gitmodules`,
		".gitattributes", "gitatt~2", "gi7d29~9", "%", "%.git", "%25", "50%", "a\nb", "\xff\xfe", " ", "-", "...", "設計", ".gitkeep",
	}
	disliked := "[submodule \"../x\"]\n\turl = -x\n" + strings.Repeat("a", 5000)
	want := Files{}
	for _, name := range names {
		want["files/"+name] = []byte(disliked)
		want["folders/"+name+"/"+name] = []byte(name)
	}
	h := newHistory(t)
	at := commit(t, h, Edit{Files: want})
	fsck(t, h)
	equal(t, read(t, h, at, ""), want)
	listed, err := h.List(at, "files")
	check(t, err)
	equal(t, listed, slices.Sorted(slices.Values(names)))
	diff, err := h.Diff("", at)
	check(t, err)
	for i, path := range slices.Sorted(maps.Keys(want)) {
		equal(t, diff[i], Difference{path, Added})
		content, _, err := h.File(at, path)
		check(t, err)
		equal(t, content, want[path])
	}
	equal(t, runGit(t, h.Dir(), "show", "main:folders/.gitkeep/.gitkeep"), ".gitkeep")
	_, found, err := h.File(at, "files")
	check(t, err)
	equal(t, found, false)
}

func TestCommitWritesOnlyWhatIsNew(t *testing.T) {
	h := newHistory(t)
	change := manyFiles(50)
	commit(t, h, Edit{Folders: map[string]Files{"changes/x": change, "specs": manyFiles(200)}})
	change["report"] = []byte("done")
	commit(t, h, Edit{Folders: map[string]Files{"changes/x": nil, "changes/archive/x": change}})
	// The report, its four folders and the commit.
	equal(t, strings.Fields(runGit(t, h.Dir(), "count-objects"))[0], "6")
	fsck(t, h)
}

func TestResolve(t *testing.T) {
	h := newHistory(t)
	if _, err := h.Resolve("HEAD"); err == nil {
		t.Error("an empty history has a HEAD")
	}
	var c [3]Hash
	for i := range c {
		c[i] = commit(t, h, Edit{Files: files("a", fmt.Sprint(i))})
	}
	for rev, want := range map[string]Hash{
		"HEAD": c[2], "HEAD~0": c[2], "HEAD^": c[1], "HEAD~": c[1], "HEAD~2": c[0], "HEAD^^": c[0], "HEAD~1^": c[0],
		string(c[0]): c[0], string(c[0][:5]): c[0], strings.ToUpper(string(c[2][:4])) + "~1": c[1],
		"HEAD~3": "", "HEAD^2": "", "": "", "main~x": "", string(c[0][:3]): "", "0000": "", runGit(t, h.Dir(), "rev-parse", "main:a"): "",
	} {
		if got, err := h.Resolve(rev); got != want || (err != nil) != (want == "") {
			t.Errorf("Resolve(%q) = %q, %v; want %q", rev, got, err, want)
		}
	}
}

func TestResolveRefusesAnAmbiguousPrefix(t *testing.T) {
	h := newHistory(t)
	commit(t, h, Edit{Files: files("a", "")})
	stream := "reset refs/heads/main\nfrom refs/heads/main^0\n"
	for i := range 1000 {
		stream += fmt.Sprintf("commit refs/heads/main\ncommitter A <a> %d +0000\ndata 0\n", i)
	}
	load := git(h.Dir(), "fast-import", "--quiet")
	load.Stdin = strings.NewReader(stream)
	check(t, load.Run())
	seen := map[Hash]bool{}
	for _, c := range logOf(t, h) {
		if prefix := c.Hash[:4]; seen[prefix] {
			_, err := h.Resolve(string(prefix))
			equal(t, strings.Contains(fmt.Sprint(err), "more digits"), true)
			return
		}
		seen[c.Hash[:4]] = true
	}
	t.Fatal("no two commits share a prefix")
}

func TestDeletedHistoryStartsAgain(t *testing.T) {
	h := newHistory(t)
	commit(t, h, Edit{Files: files("a", "1")})
	check(t, os.RemoveAll(filepath.Dir(h.Dir())))
	equal(t, read(t, h, commit(t, h, Edit{Files: files("b", "2")}), ""), files("b", "2"))
	check(t, os.RemoveAll(h.Dir()))
	check(t, os.Mkdir(h.Dir(), 0o777))
	commit(t, h, Edit{Files: files("c", "3")})
	equal(t, len(logOf(t, h)), 1)
	fsck(t, h)
}

func manyFiles(n int) Files {
	f := Files{}
	for i := range n {
		f[fmt.Sprintf("d%d/f%d.md", i/50, i)] = fmt.Appendf(nil, "%s%d of %d\n", strings.Repeat("The system SHALL work.\n", 80), i, n)
	}
	return f
}

func BenchmarkCommit(b *testing.B) {
	for _, size := range []int{10, 20_000} {
		b.Run(fmt.Sprintf("one file among %d", size), func(b *testing.B) {
			h := newHistory(b)
			commit(b, h, Edit{Folders: map[string]Files{"specs": manyFiles(size)}})
			for i := 0; b.Loop(); i++ {
				commit(b, h, Edit{Files: files("specs/d0/f0.md", fmt.Sprint(i))})
			}
		})
	}
	b.Run("create and commit again", func(b *testing.B) {
		dir := b.TempDir()
		for i := 0; b.Loop(); i++ {
			h := Open(filepath.Join(dir, fmt.Sprint(i), "history.git"))
			commit(b, h, Edit{Folders: map[string]Files{"changes/x": manyFiles(6), "specs": manyFiles(5)}})
			commit(b, h, Edit{Folders: map[string]Files{"changes/x": nil, "changes/archive/x": manyFiles(6)}, Files: files("specs/d0/f0.md", "merged")})
		}
	})
}
