package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
)

// Entry is a file of code. Unlike a document it may be a program, or a link, which is never followed.
type Entry struct {
	// Data is the content, or a link's target.
	Data   []byte      `json:"data"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	IsLink bool        `json:"link,omitempty"`
}

// linker is a file system that knows links, as a confined one does.
type linker interface {
	Lstat(name string) (fs.FileInfo, error)
	Readlink(name string) (string, error)
	Symlink(target, name string) error
}

func (d Disk) links() linker { return d.plain().(linker) }

// ReadEntry reads a file or link of a confined folder. It gives nil where there is none, or a folder,
// and for a path through a link, which names some other file.
func (d Disk) ReadEntry(name string) (*Entry, error) {
	if d.isBelowLink(name) {
		return nil, nil
	}
	info, err := d.links().Lstat(name)
	switch {
	case Absent(err) || err == nil && info.IsDir():
		return nil, nil
	case err != nil:
		return nil, d.Describe(name, err)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := d.links().Readlink(name)
		return &Entry{Data: []byte(target), IsLink: true}, err
	}
	file, err := d.Read(name, MaxAttachment)
	if file.Data == nil {
		return nil, err
	}
	return &Entry{Data: file.Data, Mode: info.Mode().Perm()}, nil
}

// ExpectEntry fails with ErrChanged unless a file is exactly that.
func (d Disk) ExpectEntry(name string, want *Entry) error {
	now, err := d.ReadEntry(name)
	if err == nil && !now.equal(want) {
		return ErrChanged
	}
	return err
}

func (e *Entry) equal(other *Entry) bool {
	if e == nil || other == nil {
		return e == other
	}
	return bytes.Equal(e.Data, other.Data) && e.IsLink == other.IsLink && e.Mode == other.Mode
}

// SwapEntry is Swap for a file of code. It makes the folders that the file needs, and removes those that it leaves empty.
func (d Disk) SwapEntry(name string, old, entry *Entry) error {
	if err := d.ExpectEntry(name, old); err != nil {
		return err
	}
	switch {
	case entry == nil && old == nil:
		return nil
	case entry == nil:
		return d.deleteEntry(name)
	case d.isBelowLink(name):
		return ErrChanged
	}
	if err := d.MakeDir(path.Dir(name)); err != nil {
		return err
	}
	if info, err := d.links().Lstat(name); err == nil && info.IsDir() {
		d.Prune(name) // a folder that becomes a file
	}
	place := func(temporary string) error {
		isOld := func(name string) error { return d.ExpectEntry(name, old) }
		isNew := func(name string) error { return d.ExpectEntry(name, entry) }
		return d.displace(temporary, name, old != nil, isOld, isNew)
	}
	if !entry.IsLink {
		return d.staged(name, entry.Data, entry.Mode, place)
	}
	temporary := temporaryBeside(name)
	defer func() { _ = d.Remove(temporary) }() // it is gone already, unless something failed
	if err := errors.Join(d.ReadFailure(), d.links().Symlink(string(entry.Data), temporary)); err != nil {
		return Unwritable(name, err)
	}
	return Unwritable(name, place(temporary))
}

func (d Disk) deleteEntry(name string) error {
	if err := d.Delete(name); err != nil {
		return Unwritable(name, err)
	}
	dir := path.Dir(name)
	for dir != "." && d.isRealFolder(dir) && d.Remove(dir) == nil {
		dir = path.Dir(dir)
	}
	return nil
}

func (d Disk) isBelowLink(name string) bool {
	dir := path.Dir(name)
	if dir == "." {
		return false
	}
	info, err := d.links().Lstat(dir)
	return err == nil && info.Mode()&fs.ModeSymlink != 0 || d.isBelowLink(dir)
}

func (d Disk) isRealFolder(dir string) bool {
	info, err := d.links().Lstat(dir)
	return err == nil && info.IsDir()
}
