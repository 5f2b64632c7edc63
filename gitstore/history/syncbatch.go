package history

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/spf13/afero"
	"golang.org/x/sync/errgroup"
)

// A disk takes all of a history's writes, so that a test can fail any of them.
type disk struct{ afero.Fs }

// batchWidth bounds the threads and descriptors that a syncBatch takes.
const batchWidth = 16

// A syncBatch is a set of syncs that may finish in any order. Run side by side they
// share the disk's flushes, and cost little more than one does.
type syncBatch struct {
	files   map[string][]byte
	folders map[string]bool
}

func (w *syncBatch) file(path string, content []byte) {
	if w.files == nil {
		w.files = map[string][]byte{}
	}
	w.files[path] = content
}

func (w *syncBatch) folder(path string) {
	if w.folders == nil {
		w.folders = map[string]bool{}
	}
	w.folders[path] = true
}

// run creates every file before it syncs any folder, so that a folder's sync
// covers their names.
func (d disk) run(w syncBatch) error {
	var group errgroup.Group
	group.SetLimit(batchWidth)
	for path, content := range w.files {
		f, err := d.createFresh(path)
		if err != nil {
			return errors.Join(err, group.Wait())
		}
		group.Go(func() error {
			_, err := f.Write(content)
			return errors.Join(err, f.Sync(), f.Close())
		})
	}
	for path := range w.folders {
		group.Go(func() error { return d.syncFolder(path) })
	}
	return group.Wait()
}

// createFresh makes a new file and, if need be, the one folder it is in. It
// goes no higher, which would bring back half of a repository being deleted.
func (d disk) createFresh(path string) (f afero.File, err error) {
	// It can take several tries because git gc removes empty object folders.
	const tries = 5
	for range tries {
		f, err = d.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		switch {
		case errors.Is(err, fs.ErrExist):
			err = errors.Join(err, d.Remove(path))
		case errors.Is(err, fs.ErrNotExist):
			err = errors.Join(err, d.Mkdir(filepath.Dir(path), 0o777))
		default:
			return f, err
		}
	}
	return nil, err
}

func (d disk) syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be synced there
	}
	f, err := d.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // git gc found its objects in a pack and removed it
	}
	if err != nil {
		return err
	}
	defer f.Close()
	err = f.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // nor can it on some network and shared mounts
	}
	return err
}

// absent is not the opposite of exists: neither holds if the disk will not say.
func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
