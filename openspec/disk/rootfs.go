package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/afero"
)

// closableFs is a file system that holds a folder open.
type closableFs interface {
	afero.Fs
	io.Closer
}

// Confined opens a folder that no path or link leads out of.
func Confined(dir string) (Disk, io.Closer, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Disk{}, nil, err
	}
	folder, err := confine(root)
	if err != nil {
		return Disk{}, nil, errors.Join(err, root.Close())
	}
	return Disk{Fs: folder}, folder, nil
}

// At is a folder of specwatch's own, which need not exist yet.
func At(dir string) Disk { return Disk{Fs: afero.NewBasePathFs(afero.NewOsFs(), dir)} }

// rootFs is an afero.Fs that no path or link leads out of.
type rootFs struct{ *os.Root }

func (r rootFs) Create(name string) (afero.File, error) { return asFile(r.Root.Create(name)) }
func (r rootFs) Open(name string) (afero.File, error)   { return asFile(r.Root.Open(name)) }

func (r rootFs) OpenFile(name string, flag int, mode fs.FileMode) (afero.File, error) {
	return asFile(r.Root.OpenFile(name, flag, mode))
}

func (r rootFs) ReadlinkIfPossible(name string) (string, error) { return r.Readlink(name) }

func asFile(f *os.File, err error) (afero.File, error) {
	if err != nil {
		return nil, err
	}
	return f, nil
}
