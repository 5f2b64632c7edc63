package snapshot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"specwatch/gitstore/snapshot"
)

func TestADiffCountsLinesAndFindsNoRenames(t *testing.T) {
	repo := newRepo(t)
	from := treeOf(t, repo, "binary", "\x001", "edited", "a\nb\n", "old name", "moved\n", "same", "")
	to := treeOf(t, repo, "binary", "\x002", "edited", "a\nc\nd\n", "new name", "moved\n", "same", "")
	differences, err := repo.Diff(t.Context(), from, to)
	check(t, err)
	var got []string
	for _, d := range differences {
		got = append(got, fmt.Sprintf("%s %s>%s +%d -%d", d.Path, d.Before.Mode(), d.After.Mode(), d.Added, d.Removed))
	}
	equal(t, got, []string{"binary 100644>100644 +0 -0", "edited 100644>100644 +2 -1", "new name >100644 +1 -0", "old name 100644> +0 -1"})
}

func TestAPatchHasOnlyTheNamedFiles(t *testing.T) {
	repo := newRepo(t)
	patch, err := repo.Patch(t.Context(), treeOf(t, repo), treeOf(t, repo, "[a]é", "wanted\n", "aé", "other\n"), []string{"[a]é"})
	check(t, err)
	if !strings.Contains(patch, "+++ b/[a]é\n") || strings.Contains(patch, "other") {
		t.Errorf("the patch is\n%s", patch)
	}
}

func TestMerge(t *testing.T) {
	repo := newRepo(t)
	base := treeOf(t, repo, "f", "1\n2\n3\n4\n")
	change := treeOf(t, repo, "f", "one\n2\n3\n4\n")
	for name, c := range map[string]struct {
		checkout  []string
		want      string
		conflicts string
	}{
		"an untouched checkout": {[]string{"f", "1\n2\n3\n4\n"}, "one\n2\n3\n4", ""},
		"another line":          {[]string{"f", "1\n2\n3\nfour\n"}, "one\n2\n3\nfour", ""},
		"the same edit":         {[]string{"f", "one\n2\n3\n4\n"}, "one\n2\n3\n4", ""},
		"a deletion":            {nil, "one\n2\n3\n4", "f"},
	} {
		t.Run(name, func(t *testing.T) {
			merged, conflicts, err := repo.Merge(t.Context(), base, treeOf(t, repo, c.checkout...), change)
			check(t, err)
			equal(t, strings.Join(conflicts, " "), c.conflicts)
			equal(t, textIn(t, repo, merged, "f"), c.want)
		})
	}
}

func TestConflictMarkersNameBothSides(t *testing.T) {
	repo := newRepo(t)
	withText := func(text string) snapshot.Tree { return treeOf(t, repo, "f", text, "sample", "<<<<<<< was here\n") }
	base := withText("base\n")
	merged, conflicts, err := repo.Merge(t.Context(), base, withText("yours\n"), withText("theirs\n"))
	check(t, err)
	equal(t, conflicts, []string{"f"})
	if text := textIn(t, repo, merged, "f"); !strings.Contains(text, "your checkout}\nyours\n") || !strings.Contains(text, "this change") {
		t.Errorf("the file is\n%s", text)
	}
	marked, err := repo.NewMarkers(t.Context(), base, merged)
	check(t, err)
	equal(t, marked, []string{"f"})
	marked, err = repo.NewMarkers(t.Context(), merged, base)
	check(t, err)
	equal(t, marked, nil)
}

func TestWithoutRemovesOnlyThatFolder(t *testing.T) {
	repo := newRepo(t)
	tree := treeOf(t, repo, "a/b/c", "", "a/bc", "", "d/e/f", "", "g", "")
	for dir, want := range map[string]string{
		"a":         "d/e/f g",
		"a/b":       "a/bc d/e/f g",
		"d/e":       "a/b/c a/bc g",
		"missing/x": "a/b/c a/bc d/e/f g",
		"g/x":       "a/b/c a/bc d/e/f g",
	} {
		smaller, err := repo.Without(t.Context(), tree, dir)
		check(t, err)
		var pairs []string
		for file := range strings.FieldsSeq(want) {
			pairs = append(pairs, file, "")
		}
		if smaller != treeOf(t, repo, pairs...) {
			t.Errorf("without %s there is %q, or an empty folder; want %s", dir, namesIn(t, repo, smaller), want)
		}
	}
}

func TestWithFolderOfReplacesOrAddsAFolder(t *testing.T) {
	repo := newRepo(t)
	other := treeOf(t, repo, "app/spec/new", "", "app/code", "not taken")
	want := treeOf(t, repo, "app/spec/new", "", "top", "")
	for _, pairs := range [][]string{{"top", ""}, {"top", "", "app/spec/old", ""}, {"top", "", "app", "a file"}} {
		got, err := repo.WithFolderOf(t.Context(), treeOf(t, repo, pairs...), other, "app/spec")
		check(t, err)
		equal(t, got, want)
	}
	if _, err := repo.WithFolderOf(t.Context(), want, other, "missing"); err == nil {
		t.Error("a folder that the other tree lacks was taken")
	}
}

func TestInCheckoutSeesIgnoredFilesAndFollowsNoLink(t *testing.T) {
	needsUnix(t)
	repo := newRepo(t, ".gitignore", "ignored\n", "edited", "old")
	old := snapshot.Entry("100644 " + git(t, repo.Top, "hash-object", "edited"))
	write(t, repo.Top, "ignored", "new", "edited", "new", "folder/a", "new")
	check(t, os.Symlink("folder", filepath.Join(repo.Top, "link")))
	now := snapshot.Entry("100644 " + git(t, repo.Top, "hash-object", "edited"))

	found, err := repo.InCheckout(t.Context(), snapshot.Entries{"ignored": "", "edited": old, "gone": old, "folder": old, "link/a": old})
	check(t, err)
	equal(t, found, snapshot.Entries{"ignored": now, "edited": now})
}

func TestExportWritesTheUsersLineEndings(t *testing.T) {
	repo := newRepo(t, "dir/a", "line\n")
	entry := snapshot.Entry("100644 " + git(t, repo.Top, "rev-parse", "HEAD:dir/a"))
	git(t, repo.Top, "config", "core.autocrlf", "true")
	dir := t.TempDir()
	check(t, repo.Export(t.Context(), snapshot.Entries{"dir/a": entry, "deleted": ""}, dir))
	equal(t, contents(t, dir), map[string]string{"dir/a": "line\r\n"})
}
