package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/afero"
	"golang.org/x/sys/unix"
)

// beneath has the kernel confine a path that is only read, in one call. os.Root
// opens each folder on the way and looks up each entry of a list, which is a
// quarter of the time that a large tree takes.
type beneath struct {
	rootFs
	dir *os.File
}

func confine(root *os.Root) (closableFs, error) {
	dir, err := root.Open(".")
	return beneath{rootFs{root}, dir}, err
}

func (b beneath) OpenFile(name string, flag int, mode fs.FileMode) (afero.File, error) {
	if flag == os.O_RDONLY|unix.O_NONBLOCK {
		fd, err := unix.Openat2(int(b.dir.Fd()), name, &unix.OpenHow{Flags: uint64(flag) | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH})
		if err == nil {
			return os.NewFile(uintptr(fd), filepath.Join(b.Root.Name(), name)), nil
		} else if Absent(err) {
			return nil, &fs.PathError{Op: "open", Path: name, Err: err}
		}
	}
	// os.Root words any other failure, and serves a kernel that lacks the call.
	return b.rootFs.OpenFile(name, flag, mode)
}

func (b beneath) Close() error { return errors.Join(b.dir.Close(), b.Root.Close()) }
