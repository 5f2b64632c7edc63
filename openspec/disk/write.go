package disk

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"
	"syscall"

	"specwatch/openspec/diag"

	"github.com/spf13/afero"
)

// ErrChanged means that someone saved a file between our reading and writing it.
var ErrChanged = errors.New("the file was saved meanwhile")

// Write replaces a file, or makes it and its folders.
func (d Disk) Write(name string, data []byte) error {
	if err := d.MakeDir(path.Dir(name)); err != nil {
		return err
	}
	name = d.resolve(name)
	return d.staged(name, data, keepMode, func(temporary string) error { return d.Move(temporary, name) })
}

// exchanger is a file system that can swap two files in one step.
type exchanger interface{ Exchange(a, b string) error }

// Swap replaces a file only if it still holds old, and else fails with
// ErrChanged. nil stands for no file, on either side.
func (d Disk) Swap(name string, old, data []byte) error {
	name = d.resolve(name)
	if data == nil {
		if err := cmp.Or(d.ReadFailure(), d.Expect(name, old)); err != nil || old == nil {
			return err
		}
		return d.Delete(name)
	}
	return d.staged(name, data, keepMode, func(temporary string) error {
		isOld := func(name string) error { return d.Expect(name, old) }
		isNew := func(name string) error { return d.Expect(name, data) }
		return d.displace(temporary, name, old != nil, isOld, isNew)
	})
}

// displace puts a staged file in the place of one that still passes expectOld.
func (d Disk) displace(temporary, name string, exists bool, expectOld, expectNew func(name string) error) error {
	if err := expectOld(name); err != nil {
		return err
	}
	// An editor may still save between that look and the rename. An
	// exchange keeps what it displaces, so such a save can be put back.
	swapper, can := d.plain().(exchanger)
	if !can || !exists || swapper.Exchange(temporary, name) != nil {
		return d.Move(temporary, name)
	}
	if expectOld(temporary) == nil {
		return d.Delete(temporary) // its sync covers the exchange
	}
	if expectNew(name) == nil {
		return errors.Join(ErrChanged, d.Move(temporary, name))
	}
	return errors.Join(ErrChanged, d.SyncDir(path.Dir(name)))
}

// Expect fails with ErrChanged unless a file holds exactly that. nil stands for no file.
func (d Disk) Expect(name string, data []byte) error {
	now, err := d.Read(name, MaxAttachment)
	if err == nil && (!bytes.Equal(now.Data, data) || (now.Data == nil) != (data == nil)) {
		return ErrChanged
	}
	return err
}

// keepMode stands for the permissions of the file that is replaced, or else the usual ones.
const keepMode fs.FileMode = 0

// staged writes data to a synced file beside name, for place to put where it belongs.
func (d Disk) staged(name string, data []byte, mode fs.FileMode, place func(temporary string) error) error {
	if err := d.ReadFailure(); err != nil {
		return err
	}
	temporary := temporaryBeside(name)
	f, err := d.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return Unwritable(name, err)
	}
	defer func() { _ = d.Remove(temporary) }() // it is gone already, unless something failed or was displaced
	_, err = f.Write(data)
	if mode == keepMode {
		if info, statErr := d.Stat(name); statErr == nil {
			mode = info.Mode().Perm()
		}
	}
	if mode != keepMode && err == nil {
		err = d.Chmod(temporary, mode)
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = place(temporary)
	}
	return Unwritable(name, err)
}

const temporaryPrefix = ".specwatch-"

func temporaryBeside(name string) string {
	return path.Join(path.Dir(name), temporaryPrefix+rand.Text()[:8]+".tmp")
}

// IsTemporary reports whether a file, by its name, is one that a write is under way in.
func IsTemporary(name string) bool { return strings.HasPrefix(name, temporaryPrefix) }

// Sweep removes the temporary files that a killed process left in a folder.
// The caller holds the project's lock, so none of them is in use.
func (d Disk) Sweep(dir string) {
	entries, _ := d.List(dir) // a folder that cannot be read is reported when it is loaded
	for _, e := range entries {
		if IsTemporary(e.Name()) {
			_ = d.Delete(path.Join(dir, e.Name()))
		}
	}
}

// Unwritable describes why a file could not be written, with the remedy where there is one.
func Unwritable(name string, err error) error {
	if _, described := errors.AsType[diag.Problem](err); described || err == nil || errors.Is(err, ErrChanged) {
		return err
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	switch {
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return diag.Error(diag.DiskFull, 0, "cannot write "+name+": "+err.Error(), "Free some space on its disk.")
	case errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission):
		return diag.Error(diag.ReadOnly, 0, "cannot write "+name+": "+err.Error(), "Make its folder writable.")
	}
	return fmt.Errorf("cannot write %s: %w", name, err)
}

// resolve follows links, so that a write changes the file and keeps the link.
func (d Disk) resolve(name string) string {
	links, ok := d.plain().(afero.LinkReader)
	for hops := 0; ok && hops < MaxDepth; hops++ {
		target, err := links.ReadlinkIfPossible(name)
		if err != nil || path.IsAbs(target) {
			break
		}
		name = path.Join(d.resolveFolder(path.Dir(name)), target)
	}
	return name
}

// resolveFolder follows each link on the way to a folder, since ".." in a target starts from the real one.
func (d Disk) resolveFolder(dir string) string {
	if dir == "." {
		return dir
	}
	return d.resolve(path.Join(d.resolveFolder(path.Dir(dir)), path.Base(dir)))
}

// Move renames durably.
func (d Disk) Move(from, to string) error {
	if err := d.Rename(from, to); err != nil {
		return err
	}
	// The loss of the old name must not be made durable before the new name is.
	if err := d.SyncDir(path.Dir(to)); err != nil || path.Dir(from) == path.Dir(to) {
		return err
	}
	return d.SyncDir(path.Dir(from))
}

// Delete removes a file durably.
func (d Disk) Delete(name string) error {
	if err := d.Remove(name); Absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	return d.SyncDir(path.Dir(name))
}

// MakeDir makes a folder and its parents durably.
func (d Disk) MakeDir(dir string) error {
	if dir == "." || d.Exists(dir) {
		return nil
	}
	if err := d.MakeDir(path.Dir(dir)); err != nil {
		return err
	}
	if err := d.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return Unwritable(dir, err)
	}
	return Unwritable(dir, d.SyncDir(path.Dir(dir)))
}

// Prune removes dir, and the folders in it, if they hold no file.
func (d Disk) Prune(dir string) {
	entries, _ := d.List(dir)
	for _, e := range entries {
		if e.IsDir() {
			d.Prune(path.Join(dir, e.Name()))
		}
	}
	if info, err := d.Stat(dir); err == nil && info.IsDir() {
		_ = d.Remove(dir) // fails, as it should, where something is left
	}
}

// SyncDir makes the names in a folder durable.
func (d Disk) SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no way to sync a folder
	}
	f, err := d.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	if err = f.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // nor have some network and shared mounts
	}
	return err
}

// SyncPath makes durable the names in dir and in each folder above it. It is for
// work that is found done: whoever did it may have been cut off before their sync.
func (d Disk) SyncPath(dir string) error {
	if err := d.SyncDir(dir); err != nil && !Absent(err) {
		return Unwritable(dir, err)
	}
	if dir == "." {
		return nil
	}
	return d.SyncPath(path.Dir(dir))
}
