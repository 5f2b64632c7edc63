//go:build unix

package disk_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"

	"github.com/spf13/afero"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// confined makes a folder with pairs of names and texts. Its parent is the test's own too.
func confined(t *testing.T, files ...string) (d disk.Disk, dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "project")
	check(t, os.Mkdir(dir, 0o777))
	for pair := range slices.Chunk(files, 2) {
		save(t, dir, pair[0], pair[1])
	}
	d, folder, err := disk.Confined(dir)
	check(t, err)
	t.Cleanup(func() { check(t, folder.Close()) })
	return d, dir
}

func save(t *testing.T, dir, name, text string) {
	t.Helper()
	file := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(file), 0o777))
	check(t, os.WriteFile(file, []byte(text), 0o666))
}

// holds checks that a folder's ordinary files are just these pairs of names and texts.
func holds(t *testing.T, dir string, files ...string) {
	t.Helper()
	got, want := map[string]string{}, map[string]string{}
	for pair := range slices.Chunk(files, 2) {
		want[pair[0]] = pair[1]
	}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		got[name] = string(data)
		return err
	}))
	if !maps.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func codeOf(err error) diag.Code {
	problem, _ := errors.AsType[diag.Problem](err)
	return problem.Code
}

func TestWhatIsRead(t *testing.T) {
	d, dir := confined(t, "full", "1234", "over", "12345", "empty", "", "folder/a", "")
	check(t, os.Symlink("../full", filepath.Join(dir, "folder/link")))
	check(t, os.Symlink("loop", filepath.Join(dir, "loop")))
	check(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o666))
	for _, c := range []struct {
		name string
		data []byte
		code diag.Code
	}{
		{"full", []byte("1234"), ""},
		{"folder/link", []byte("1234"), ""},
		{"empty", []byte{}, ""},
		{"missing", nil, ""},
		{"full/below", nil, ""},
		{"over", nil, diag.TooLarge},
		{"folder", nil, diag.NotAFile},
		{"pipe", nil, diag.NotAFile},
		{"loop", nil, diag.Unreadable},
	} {
		file, err := d.Read(c.name, 4)
		if string(file.Data) != string(c.data) || (file.Data == nil) != (c.data == nil) || codeOf(err) != c.code {
			t.Errorf("%s gives %#v, %v", c.name, file.Data, err)
		}
	}
}

func TestAListIsInOrderOfName(t *testing.T) {
	d, _ := confined(t, "b", "", "d/x", "", "a", "", "c", "")
	for dir, want := range map[string]string{".": "abcd", "d": "x", "missing": "", "a": ""} {
		entries, err := d.List(dir)
		check(t, err)
		var got strings.Builder
		for _, entry := range entries {
			got.WriteString(entry.Name())
		}
		if got.String() != want {
			t.Errorf("%s lists %q, want %q", dir, got.String(), want)
		}
	}
}

func TestNoPathOrLinkLeadsOutOfAConfinedFolder(t *testing.T) {
	d, dir := confined(t)
	outside := filepath.Join(dir, "../outside")
	save(t, outside, "file", "theirs")
	for link, target := range map[string]string{
		"relative": "../outside/file", "absolute": filepath.Join(outside, "file"), "folder": "../outside", "chain": "relative",
	} {
		check(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	for _, name := range []string{"../outside/file", filepath.Join(outside, "file"), "relative", "absolute", "folder/file", "chain"} {
		file, err := d.Read(name, disk.MaxParsed)
		if file.Data != nil || codeOf(err) != diag.LinkOutside {
			t.Errorf("reading %s gives %q, %v", name, file.Data, err)
		}
		if d.Swap(name, []byte("theirs"), []byte("ours")) == nil || d.Swap(name, []byte("theirs"), nil) == nil {
			t.Errorf("%s is swapped", name)
		}
	}
	for _, name := range []string{"../outside/file", "../outside/new/file", "relative", "folder/file", "folder/new/file", "chain"} {
		if d.Write(name, []byte("ours")) == nil {
			t.Errorf("%s is written", name)
		}
	}
	for _, name := range []string{"..", "folder"} {
		if _, err := d.List(name); codeOf(err) != diag.LinkOutside {
			t.Errorf("listing %s gives %v", name, err)
		}
	}
	_ = d.Write("absolute", []byte("ours")) // it may replace the link, but not follow it
	holds(t, outside, "file", "theirs")
}

func TestAWriteMakesFoldersAndKeepsLinksAndPermissions(t *testing.T) {
	d, dir := confined(t, "real", "old")
	check(t, os.Chmod(filepath.Join(dir, "real"), 0o600))
	check(t, d.Write("a/b/new", []byte("made")))
	check(t, os.Symlink("../real", filepath.Join(dir, "a/link")))
	check(t, d.Write("a/link", []byte("written")))
	check(t, d.Swap("a/link", []byte("written"), []byte("swapped")))
	holds(t, dir, "a/b/new", "made", "real", "swapped")
	info, err := d.Stat("real")
	check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestALinkInALinkedFolderIsFollowedFromTheRealOne(t *testing.T) {
	d, dir := confined(t, "real", "unrelated")
	check(t, d.Write("deep/real", []byte("old")))
	check(t, d.MakeDir("deep/inner"))
	check(t, os.Symlink("deep/inner", filepath.Join(dir, "short")))
	check(t, os.Symlink("../real", filepath.Join(dir, "deep/inner/link")))
	check(t, d.Swap("short/link", []byte("old"), []byte("new")))
	holds(t, dir, "deep/real", "new", "real", "unrelated")
}

func TestASwapNeedsTheFileToBeAsItWas(t *testing.T) {
	one, two, empty := []byte("one"), []byte("two"), []byte{}
	hasOne, hasTwo, isEmpty := []string{"f", "one"}, []string{"f", "two"}, []string{"f", ""}
	for _, c := range []struct {
		name      string
		before    []string
		old, data []byte
		want      error
		after     []string
	}{
		{"replace", hasOne, one, two, nil, hasTwo},
		{"make", nil, nil, one, nil, hasOne},
		{"empty", hasOne, one, empty, nil, isEmpty},
		{"delete", hasOne, one, nil, nil, nil},
		{"leave absent", nil, nil, nil, nil, nil},
		{"replace what was saved", hasTwo, one, empty, disk.ErrChanged, hasTwo},
		{"replace what was deleted", nil, one, two, disk.ErrChanged, nil},
		{"make what was made", hasTwo, nil, one, disk.ErrChanged, hasTwo},
		{"delete what was saved", hasTwo, one, nil, disk.ErrChanged, hasTwo},
		{"an empty file is not a missing one", isEmpty, nil, one, disk.ErrChanged, isEmpty},
		{"a missing file is not an empty one", nil, empty, one, disk.ErrChanged, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			d, dir := confined(t, c.before...)
			if err := d.Expect("f", c.old); !errors.Is(err, c.want) {
				t.Errorf("Expect gives %v, want %v", err, c.want)
			}
			if err := d.Swap("f", c.old, c.data); !errors.Is(err, c.want) {
				t.Errorf("Swap gives %v, want %v", err, c.want)
			}
			holds(t, dir, c.after...)
		})
	}
}

type exchanger interface{ Exchange(a, b string) error }

// racedFs lets an editor save just before and just after an exchange.
type racedFs struct {
	afero.Fs
	before, after func()
}

func (r racedFs) Exchange(a, b string) error {
	r.before()
	defer r.after()
	return r.Fs.(exchanger).Exchange(a, b)
}

func TestASaveInTheMiddleOfASwapIsKept(t *testing.T) {
	for _, last := range []string{"first save", "second save"} {
		d, dir := confined(t, "f", "old", "a", "", "b", "")
		if swapper, can := d.Fs.(exchanger); !can || swapper.Exchange("a", "b") != nil {
			t.Skip("this file system cannot exchange files")
		}
		raced := racedFs{Fs: d.Fs, before: func() { save(t, dir, "f", "first save") }, after: func() {}}
		if last == "second save" {
			raced.after = func() { save(t, dir, "f", last) }
		}
		d.Fs = raced
		if err := d.Swap("f", []byte("old"), []byte("ours")); !errors.Is(err, disk.ErrChanged) {
			t.Errorf("after the %s, Swap gives %v", last, err)
		}
		holds(t, dir, "f", last, "a", "", "b", "")
	}
}

// brokenFs fails to open or look at the name "broken".
type brokenFs struct {
	afero.Fs
	err error
}

func (b brokenFs) OpenFile(name string, flag int, mode fs.FileMode) (afero.File, error) {
	if name == "broken" {
		return nil, &fs.PathError{Op: "open", Path: name, Err: b.err}
	}
	return b.Fs.OpenFile(name, flag, mode)
}

func (b brokenFs) Stat(name string) (fs.FileInfo, error) {
	if name == "broken" {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: b.err}
	}
	return b.Fs.Stat(name)
}

func TestNothingIsWrittenAfterAReadHasFailed(t *testing.T) {
	read := func(d disk.Disk) { _, _ = d.Read("broken", 1) }
	for _, c := range []struct {
		name    string
		err     error
		look    func(disk.Disk)
		refuses bool
	}{
		{"a read", syscall.EIO, read, true},
		{"a list", syscall.EMFILE, func(d disk.Disk) { _, _ = d.List("broken") }, true},
		{"a look", syscall.ESTALE, func(d disk.Disk) { d.Exists("broken") }, true},
		{"a missing file is no failure", syscall.ENOENT, read, false},
		{"a forbidden file is no failure", syscall.EACCES, read, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			reader := disk.Disk{Fs: brokenFs{disk.At(t.TempDir()).Fs, c.err}}
			writer, dir := confined(t, "f", "old")
			disk.FailAfterReadError(nil, &reader, &writer)
			c.look(reader)
			swapErr := writer.Swap("f", []byte("old"), []byte("new"))
			for _, err := range []error{swapErr, writer.Write("g", []byte("new")), writer.ReadFailure()} {
				if refused := codeOf(err) == diag.ReadFailed; refused != c.refuses {
					t.Errorf("got %v", err)
				}
			}
			if c.refuses {
				holds(t, dir, "f", "old")
			} else {
				holds(t, dir, "f", "new", "g", "new")
			}
		})
	}
}

func TestAReadThatFailedEarlierCountsToo(t *testing.T) {
	d, dir := confined(t, "kept", "old")
	failure := disk.Unreadable("config.yaml", syscall.EIO)
	disk.FailAfterReadError(diag.Problems{disk.Unreadable("other", syscall.EACCES), failure}, &d)
	if err := d.Write("f", []byte("new")); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	if err := d.Swap("kept", []byte("old"), nil); !errors.Is(err, failure) {
		t.Errorf("deleting gave %v", err)
	}
	holds(t, dir, "kept", "old")
}

func TestAFailedWriteIsGivenItsCode(t *testing.T) {
	for errno, want := range map[syscall.Errno]diag.Code{
		syscall.ENOSPC: diag.DiskFull, syscall.EDQUOT: diag.DiskFull,
		syscall.EROFS: diag.ReadOnly, syscall.EACCES: diag.ReadOnly, syscall.EIO: "",
	} {
		err := disk.Unwritable("f", &fs.PathError{Op: "write", Path: "temporary", Err: errno})
		if codeOf(err) != want || !strings.HasPrefix(err.Error(), "cannot write f: "+errno.Error()) {
			t.Errorf("%v gives %q, with the code %q", errno, err, codeOf(err))
		}
	}
}

func TestTidyingRemovesOnlyLeftovers(t *testing.T) {
	d, dir := confined(t, "a/.specwatch-1.tmp", "", "a/mine.tmp", "kept")
	check(t, d.MakeDir("a/b/c"))
	d.Sweep("a")
	d.Prune("a")
	d.Prune("a/mine.tmp")
	holds(t, dir, "a/mine.tmp", "kept")
	if d.Exists("a/b") {
		t.Error("an empty folder is left")
	}
}

func TestAFileThatHasLongBeenEmptyIsNotWaitedFor(t *testing.T) {
	d, _ := confined(t, "empty", "", "filled", "text")
	longAgo := time.Now().Add(-time.Hour)
	check(t, d.Chtimes("empty", longAgo, longAgo))
	for name, want := range map[string]bool{"empty": false, "filled": true, "deleted": true} {
		if got := d.AwaitFilled(name); got != want {
			t.Errorf("%s gives %v", name, got)
		}
	}
}
