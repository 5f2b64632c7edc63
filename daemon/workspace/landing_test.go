package workspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"specwatch/daemon/workspace"
	"specwatch/openspec"
)

func TestAPlanHasTheMergedFilesWithDeletionsFirst(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a", "1\n2\n3\n4\n", "z/inner", "old")
	check(t, os.RemoveAll(filepath.Join(p.open().Root(), "z")))
	p.withCode("a", "one\n2\n3\n4\n", "z", "now a file")
	write(t, p.Top(), "a", "1\n2\n3\nfour\n")
	merged := p.merge()
	write(t, p.Top(), "later", "")

	plan, err := p.plan(merged)
	check(t, err)
	var writes []string
	for _, w := range plan.Writes {
		after := absent
		if w.After != nil {
			after = string(w.After.Data)
		}
		writes = append(writes, w.Path, after)
	}
	equal(t, writes, []string{"z/inner", absent, "a", "one\n2\n3\nfour\n", "z", "now a file"})
	equal(t, plan.LaterEdits, []string{"later"})
	equal(t, plan.Uncommitted, []string{"a"})
	holds(t, p.Top(), "a", "1\n2\n3\nfour\n", "z/inner", "old")
}

func TestAConflictGoesIntoTheWorkspace(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a", "base\n")
	w := p.withCode("a", "theirs\n")
	write(t, p.Top(), "a", "yours\n")
	equal(t, p.merge().Conflicts, []string{"a"})
	holds(t, p.Top(), "a", "yours\n")
	equal(t, strings.HasPrefix(read(t, w.Root(), "a"), "<<<<<<< "), true)
	equal(t, p.refresh("x").Chain.Markers, []string{"a"})

	write(t, w.Root(), "a", "both\n")
	equal(t, len(p.refresh("x").Chain.Conflicts), 0)
	equal(t, len(p.merge().Conflicts), 0)
}

func TestAPlanOverwritesNoFileOfTheUsers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		file       string
		isOutdated bool
	}{
		"just saved":               {"dir/new", true},
		"ignored":                  {"dir/new", false},
		"ignored, below the file":  {"dir/new/inner", false},
		"ignored, in place of dir": {"dir", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.withCode("dir/new", "the change's")
			merged := p.merge()
			write(t, p.Top(), c.file, "the user's")
			if !c.isOutdated {
				write(t, p.Top(), ".git/info/exclude", "dir\n")
			}
			_, err := p.plan(merged)
			if err == nil || errors.Is(err, workspace.ErrOutdated) != c.isOutdated {
				t.Fatalf("got %v", err)
			}
			if !c.isOutdated && !strings.Contains(err.Error(), "dir/new") {
				t.Errorf("the error does not name the file: %v", err)
			}
		})
	}
}

func TestAPatchOnHeadLeavesOutUncommittedEdits(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a", "1\n2\n3\n4\n")
	write(t, p.Top(), "a", "1\n2\n3\nuncommitted\n")
	p.withCode("a", "one\n2\n3\nuncommitted\n")
	merged := p.merge()
	patch, err := p.looker().PatchOnHead(t.Context(), merged.Onto, merged.Result.Tree)
	check(t, err)
	if diff := string(patch.Diff); !strings.Contains(diff, "+one\n") || strings.Contains(diff, "uncommitted") {
		t.Errorf("the patch is\n%s", diff)
	}

	p.withCode("a", "1\n2\n3\nbuilt on it\n")
	merged = p.merge()
	if _, err := p.looker().PatchOnHead(t.Context(), merged.Onto, merged.Result.Tree); err == nil {
		t.Error("a patch that builds on an uncommitted edit was accepted")
	}
}

func (p project) markStart(name openspec.Name) {
	p.t.Helper()
	_, err := p.MarkStart(p.t.Context(), name, false)
	check(p.t, err)
}

func TestCodeInPlaceIsWhatWasWrittenHereSinceTheStart(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	git(t, p.Top(), "checkout", "-b", "upstream")
	commitAll(t, p.Top(), "pulled", "")
	git(t, p.Top(), "checkout", "main")
	write(t, p.Top(), "earlier", "")
	p.markStart("x")

	git(t, p.Top(), "merge", "upstream")
	commitAll(t, p.Top(), "committed", "")
	write(t, p.Top(), "saved", "", "openspec/changes/x/tasks.md", "")
	p.markStart("x")
	p.markStart("y")
	p.wantFiles("x", "committed saved")
	equal(t, p.refresh("x").Neighbours, []openspec.Name{"y"})
}

func TestWithNoStartTheCodeIsWhatTheBranchHasAdded(t *testing.T) {
	t.Parallel()
	p := newProject(t, "old", "")
	git(t, p.Top(), "checkout", "-b", "feature")
	commitAll(t, p.Top(), "committed", "")
	write(t, p.Top(), "saved", "")
	record, err := p.looker().Look(t.Context(), workspace.Record{Change: "x"})
	check(t, err)
	equal(t, record.Paths(), []string{"committed", "saved"})
}

func TestALandingIsNoOtherChangesCode(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.markStart("in-place")
	p.withCode("a", "landed")
	merged := p.merge()
	plan, err := p.plan(merged)
	check(t, err)
	write(t, p.Top(), "a", "landed")
	for range 2 {
		check(t, p.NoteLanding("x", merged.Onto, plan.Code.Files))
	}
	equal(t, p.Landings().Count, 1)
	p.wantFiles("x", "a")
	p.wantFiles("in-place", "")
	write(t, p.Top(), "a", "edited since")
	p.wantFiles("in-place", "a")
}
