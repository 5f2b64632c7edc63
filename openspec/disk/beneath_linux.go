package disk

import (
	"errors"
	"io/fs"
	"os"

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
		if f, err := b.open(name, flag); err == nil || Absent(err) {
			return asFile(f, err)
		}
	}
	// os.Root words any other failure, and serves a kernel that lacks the call.
	return b.rootFs.OpenFile(name, flag, mode)
}

func (b beneath) Stat(name string) (fs.FileInfo, error) {
	f, err := b.open(name, unix.O_PATH)
	if Absent(err) {
		return nil, err
	}
	if err != nil {
		return b.rootFs.Stat(name)
	}
	defer f.Close()
	return f.Stat()
}

func (b beneath) open(name string, flag int) (*os.File, error) {
	fd, err := unix.Openat2(int(b.dir.Fd()), name, &unix.OpenHow{Flags: uint64(flag) | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), b.Root.Name()+"/"+name), nil
}

func (b beneath) Close() error { return errors.Join(b.dir.Close(), b.Root.Close()) }
