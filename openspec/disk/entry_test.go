//go:build unix

package disk_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"specwatch/openspec/disk"
)

func entryAt(t *testing.T, d disk.Disk, name string) *disk.Entry {
	t.Helper()
	entry, err := d.ReadEntry(name)
	check(t, err)
	return entry
}

func TestAnEntryCanBecomeAnyOther(t *testing.T) {
	entries := map[string]*disk.Entry{
		"nothing":   nil,
		"empty":     {Data: []byte{}, Mode: 0o644},
		"a file":    {Data: []byte("../target"), Mode: 0o600},
		"a program": {Data: []byte("../target"), Mode: 0o755},
		"a link":    {Data: []byte("../target"), IsLink: true},
	}
	for from, old := range entries {
		for to, entry := range entries {
			t.Run(from+" to "+to, func(t *testing.T) {
				t.Parallel()
				d, dir := confined(t, "target", "stays")
				check(t, d.SwapEntry("dir/f", nil, old))
				if from != to && !errors.Is(d.SwapEntry("dir/f", entry, nil), disk.ErrChanged) {
					t.Fatal("one entry was taken for the other")
				}
				check(t, d.SwapEntry("dir/f", old, entry))
				if got := entryAt(t, d, "dir/f"); !reflect.DeepEqual(got, entry) {
					t.Errorf("got %+v, want %+v", got, entry)
				}
				check(t, d.SwapEntry("dir/f", entry, nil))
				holds(t, dir, "target", "stays")
			})
		}
	}
}

func TestDeletingAnEntryRemovesTheFoldersThatItLeavesEmpty(t *testing.T) {
	d, dir := confined(t, "a/b/c/file", "gone", "a/other", "stays")
	check(t, d.SwapEntry("a/b/c/file", entryAt(t, d, "a/b/c/file"), nil))
	holds(t, dir, "a/other", "stays")
	if d.Exists("a/b") {
		t.Error("an empty folder is left")
	}
}

func TestAnEntryReplacesOnlyAFolderWithNoFiles(t *testing.T) {
	d, dir := confined(t, "full/inner", "stays")
	check(t, os.MkdirAll(filepath.Join(dir, "empty", "inner"), 0o777))
	entry := &disk.Entry{Data: []byte("new"), Mode: 0o644}
	check(t, d.SwapEntry("empty", nil, entry))
	if d.SwapEntry("full", nil, entry) == nil {
		t.Error("a folder with a file was replaced")
	}
	holds(t, dir, "empty", "new", "full/inner", "stays")
}

func TestAnEntryIsNotWrittenOutsideTheFolder(t *testing.T) {
	d, dir := confined(t)
	check(t, os.Symlink("..", filepath.Join(dir, "up")))
	for _, name := range []string{"../file", "up/file"} {
		if d.SwapEntry(name, nil, &disk.Entry{Data: []byte("new"), Mode: 0o644}) == nil {
			t.Errorf("%s was written", name)
		}
	}
	holds(t, filepath.Dir(dir))
}
