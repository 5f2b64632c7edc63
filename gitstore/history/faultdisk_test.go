package history

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/afero"
)

var errFault = errors.New("injected fault")

// An inode is a file or a folder as it was last synced, and what has been done
// to it since.
type inode struct {
	synced, written []byte
	durable, live   map[string]*inode   // nil in a file
	pending         []map[string]*inode // each is one atomic change of names; nil removes
}

func newFolder() *inode { return &inode{durable: map[string]*inode{}, live: map[string]*inode{}} }

func (n *inode) change(names map[string]*inode) {
	n.pending = append(n.pending, names)
	rename(n.live, names)
}

func rename(folder, names map[string]*inode) {
	maps.Copy(folder, names)
	maps.DeleteFunc(folder, func(_ string, n *inode) bool { return n == nil })
}

func scan(t testing.TB, path string) *inode {
	entries, err := os.ReadDir(path)
	if err != nil {
		content, err := os.ReadFile(path)
		check(t, err)
		return &inode{synced: content, written: content}
	}
	n := newFolder()
	for _, e := range entries {
		n.live[e.Name()] = scan(t, filepath.Join(path, e.Name()))
	}
	n.durable = maps.Clone(n.live)
	return n
}

// restore writes out what a power cut leaves: all that was synced, and each
// other change only if it survives. Files are old, so no lock is waited for.
func (n *inode) restore(t testing.TB, path string, survives func() bool) {
	if n.live == nil {
		content := n.synced
		if survives() {
			content = n.written
		}
		check(t, os.WriteFile(path, content, 0o666))
		check(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
		return
	}
	check(t, os.MkdirAll(path, 0o777))
	names := maps.Clone(n.durable)
	for _, change := range n.pending {
		if survives() {
			rename(names, change)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		names[name].restore(t, filepath.Join(path, name), survives)
	}
}

// A faultDisk passes writes on to a real folder and keeps track of which are
// synced. It fails one operation, or with cut set, all from that one on.
type faultDisk struct {
	afero.Fs
	dir    string
	root   *inode
	failAt int
	cut    bool
	before func() // if set, runs ahead of each operation

	mutex sync.Mutex
	count int
}

func newFaultDisk(t testing.TB, dir string, failAt int, cut bool) *faultDisk {
	// Read-only underneath, so that an operation which is not tracked here fails.
	return &faultDisk{Fs: afero.NewReadOnlyFs(afero.NewOsFs()), dir: dir, root: scan(t, dir), failAt: failAt, cut: cut}
}

func (d *faultDisk) struck() bool { return d.count >= d.failAt }

func (d *faultDisk) do(operation func() error) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.before != nil {
		d.before()
	}
	if d.count++; d.count == d.failAt || d.cut && d.struck() {
		return errFault
	}
	return operation()
}

func (d *faultDisk) find(path string) *inode {
	n := d.root
	for name := range strings.FieldsFuncSeq(strings.TrimPrefix(path, d.dir), func(r rune) bool { return r == filepath.Separator }) {
		n = n.live[name]
	}
	return n
}

// link records a change of name, if the real one was made.
func (d *faultDisk) link(path string, n *inode, err error) error {
	if err == nil {
		d.find(filepath.Dir(path)).change(map[string]*inode{filepath.Base(path): n})
	}
	return err
}

func (d *faultDisk) Mkdir(path string, mode fs.FileMode) error {
	return d.do(func() error { return d.link(path, newFolder(), os.Mkdir(path, mode)) })
}

func (d *faultDisk) MkdirAll(path string, mode fs.FileMode) error {
	if exists(path) {
		return nil
	}
	if err := d.MkdirAll(filepath.Dir(path), mode); err != nil {
		return err
	}
	return d.Mkdir(path, mode)
}

func (d *faultDisk) Remove(path string) error {
	return d.do(func() error { return d.link(path, nil, os.Remove(path)) })
}

func (d *faultDisk) RemoveAll(path string) error {
	if !exists(path) {
		return nil
	}
	return d.do(func() error { return d.link(path, nil, os.RemoveAll(path)) })
}

func (d *faultDisk) Rename(from, to string) error {
	if filepath.Dir(from) != filepath.Dir(to) {
		panic("a rename between folders need not be atomic in a power cut")
	}
	return d.do(func() error {
		err := os.Rename(from, to)
		if err == nil {
			d.find(filepath.Dir(from)).change(map[string]*inode{filepath.Base(from): nil, filepath.Base(to): d.find(from)})
		}
		return err
	})
}

func (d *faultDisk) Open(path string) (afero.File, error) { return d.OpenFile(path, os.O_RDONLY, 0) }

func (d *faultDisk) OpenFile(path string, flags int, mode fs.FileMode) (afero.File, error) {
	f := &faultFile{disk: d}
	return f, d.do(func() (err error) {
		if f.File, err = os.OpenFile(path, flags, mode); flags&os.O_CREATE != 0 {
			err = d.link(path, &inode{}, err)
		}
		if err == nil {
			f.inode = d.find(path)
		}
		return err
	})
}

type faultFile struct {
	*os.File
	disk  *faultDisk
	inode *inode
}

// Write goes in halves, so that a fault can tear it.
func (f *faultFile) Write(content []byte) (written int, err error) {
	for _, half := range [][]byte{content[:len(content)/2], content[len(content)/2:]} {
		if err == nil {
			err = f.disk.do(func() error {
				n, err := f.File.Write(half)
				f.inode.written, written = append(f.inode.written, half[:n]...), written+n
				return err
			})
		}
	}
	return written, err
}

func (f *faultFile) Sync() error {
	return f.disk.do(func() error {
		n := f.inode
		n.synced, n.durable, n.pending = n.written, maps.Clone(n.live), nil
		return nil
	})
}

func (f *faultFile) Close() error {
	return errors.Join(f.File.Close(), f.disk.do(func() error { return nil }))
}
