//go:build unix

package openspec_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

var (
	beforeLanding = map[string]string{
		"openspec/changes/x/tasks.md": "old", "edited": "old", "to-file/a": "old", "to-folder": "old",
	}
	afterLanding = map[string]string{
		"openspec/changes/archive/x/tasks.md": "new", "edited": "new", "to-file": "new", "to-folder/a": "new",
	}
)

// landingFixture is a folder as beforeLanding has it, and the transaction that makes it afterLanding.
type landingFixture struct {
	openspec.Journal
	tx      openspec.Transaction
	dir     string
	commits int
}

func newLanding(t *testing.T) *landingFixture {
	t.Helper()
	tree, dir := treeWith(t, beforeLanding)
	checkout, folder, err := disk.Confined(dir)
	must(t, err)
	t.Cleanup(func() { must(t, folder.Close()) })
	old, err := checkout.ReadEntry("edited")
	must(t, err)
	landed := &disk.Entry{Data: []byte("new"), Mode: 0o755}

	f := &landingFixture{dir: dir}
	f.Journal = openspec.Journal{Tree: tree, State: disk.At(t.TempDir()), Checkout: checkout, Commit: func(openspec.Transaction) error {
		f.commits++
		return nil
	}}
	f.tx = openspec.Transaction{
		Change: "x", From: "openspec/changes/x", To: "openspec/changes/archive/x",
		Writes: []openspec.Write{{Path: "openspec/changes/x/tasks.md", Before: []byte("old"), After: []byte("new")}},
		Landing: &openspec.Landing{Writes: []openspec.CodeWrite{
			{Path: "to-file/a", Before: old},
			{Path: "to-folder", Before: old},
			{Path: "edited", Before: old, After: landed},
			{Path: "to-file", After: landed},
			{Path: "to-folder/a", After: landed},
		}},
	}
	return f
}

// want compares all files, and expects no journal to be left.
func (f *landingFixture) want(t *testing.T, files map[string]string, commits int) {
	t.Helper()
	got := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(f.dir, name))
		got[name] = string(data)
		return err
	}))
	if !maps.Equal(got, files) {
		t.Errorf("the folder holds %q, want %q", got, files)
	}
	if pending := openspec.Pending(f.State); f.commits != commits || pending {
		t.Errorf("there are %d commits, want %d; a journal is left: %t", f.commits, commits, pending)
	}
}

func withUsersEdit(files map[string]string, file string) map[string]string {
	files = maps.Clone(files)
	files[file] = "the user's"
	return files
}

func TestCodeLandsWithTheMove(t *testing.T) {
	f := newLanding(t)
	must(t, f.Run(f.tx))
	f.want(t, afterLanding, 1)
}

func TestALandingIsTakenBackAfterAnError(t *testing.T) {
	for _, saved := range []string{"edited", "openspec/changes/x/tasks.md"} {
		t.Run(saved, func(t *testing.T) {
			f := newLanding(t)
			must(t, f.Checkout.Write(saved, []byte("the user's")))
			if err := f.Run(f.tx); !errors.Is(err, disk.ErrChanged) {
				t.Fatalf("got %v", err)
			}
			f.want(t, withUsersEdit(beforeLanding, saved), 0)
		})
	}
}

func TestALandingRecoversAfterAnyOfItsWrites(t *testing.T) {
	for done := range len(newLanding(t).tx.Landing.Writes) + 1 {
		f := newLanding(t)
		for _, w := range f.tx.Landing.Writes[:done] {
			must(t, f.Checkout.SwapEntry(w.Path, w.Before, w.After))
		}
		problems, err := f.Recover(f.tx)
		must(t, err)
		if len(problems) > 0 {
			t.Errorf("after %d writes: %v", done, problems)
		}
		f.want(t, afterLanding, 1)
	}
}

func TestRecoveryKeepsALaterEditOfTheCode(t *testing.T) {
	f := newLanding(t)
	must(t, f.Checkout.Write("edited", []byte("the user's")))
	problems, err := f.Recover(f.tx)
	must(t, err)
	if len(problems) != 1 || problems[0].Code != diag.CannotLand || problems[0].File != "edited" {
		t.Errorf("the problems are %v", problems)
	}
	f.want(t, withUsersEdit(afterLanding, "edited"), 1)
}

func TestALandingWhoseCommitFailedRecoversFromItsJournal(t *testing.T) {
	f := newLanding(t)
	f.tx.To, f.tx.Writes = "", nil
	failing := f.Journal
	failing.Commit = func(openspec.Transaction) error { return fs.ErrPermission }
	if err := failing.Run(f.tx); !errors.Is(err, fs.ErrPermission) {
		t.Fatalf("got %v", err)
	}
	tx, err := openspec.PendingTransaction(f.State)
	must(t, err)
	problems, err := f.Recover(*tx)
	must(t, err)
	if len(problems) > 0 {
		t.Errorf("the problems are %v", problems)
	}
	f.want(t, map[string]string{"openspec/changes/x/tasks.md": "old", "edited": "new", "to-file": "new", "to-folder/a": "new"}, 1)
}

func TestAJournalOfVersion1StillRecovers(t *testing.T) {
	const journal = `{"version":1,"change":"x","from":"openspec/changes/x","to":"openspec/changes/archive/x",
		"writes":[{"path":"openspec/changes/x/tasks.md","before":"b2xk","after":"bmV3"}],"summary":""}`
	f := newLanding(t)
	f.Checkout = disk.Disk{}
	must(t, f.State.Write("journal.json", []byte(journal)))
	tx, err := openspec.PendingTransaction(f.State)
	must(t, err)
	_, err = f.Recover(*tx)
	must(t, err)
	f.want(t, map[string]string{"openspec/changes/archive/x/tasks.md": "new", "edited": "old", "to-file/a": "old", "to-folder": "old"}, 1)
}

func TestADamagedOrNewerJournalIsRefused(t *testing.T) {
	state := disk.At(t.TempDir())
	for _, journal := range []string{`{"version":3}`, `{}`, `{"version":2,`} {
		must(t, state.Write("journal.json", []byte(journal)))
		_, err := openspec.PendingTransaction(state)
		if problem, _ := errors.AsType[diag.Problem](err); problem.Code != diag.BadJournal {
			t.Errorf("%s gave %v", journal, err)
		}
	}
}

func TestRecoveryDeletesNothingThroughALinkThatHasLanded(t *testing.T) {
	f := newLanding(t)
	old, err := f.Checkout.ReadEntry("to-file/a")
	must(t, err)
	must(t, f.Checkout.SwapEntry("shared/a", nil, old))
	f.tx.Landing.Writes = []openspec.CodeWrite{
		{Path: "to-file/a", Before: old},
		{Path: "to-file", After: &disk.Entry{Data: []byte("shared"), IsLink: true}},
	}
	for _, w := range f.tx.Landing.Writes {
		must(t, f.Checkout.SwapEntry(w.Path, w.Before, w.After))
	}
	problems, err := f.Recover(f.tx)
	if err != nil || len(problems) > 0 || !f.Checkout.Exists("shared/a") {
		t.Errorf("got %v and %v, and the other file exists: %t", problems, err, f.Checkout.Exists("shared/a"))
	}
}
