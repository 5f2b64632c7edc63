package watcher

import (
	"fmt"
	"io/fs"
	"math"
	"strings"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

const inotify = false

// mountLocal is MNT_LOCAL, which package syscall lacks.
const mountLocal = 0x1000

func openNotifications() (*fsnotify.Watcher, error) { return fsnotify.NewWatcher() }

func audible(dir string) error {
	var mount syscall.Statfs_t
	if err := syscall.Statfs(dir, &mount); err != nil {
		return &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	name := make([]byte, len(mount.Fstypename))
	for i, c := range mount.Fstypename {
		name[i] = byte(c)
	}
	kind, _, _ := strings.Cut(string(name), "\x00")
	if mount.Flags&mountLocal == 0 || strings.Contains(kind, "fuse") {
		return fmt.Errorf("%s is on a mount that sends no events (%s)", dir, kind)
	}
	return nil
}

func identify(info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{device: uint64(stat.Dev), inode: stat.Ino}
}

func changeTime(info fs.FileInfo) int64 {
	return info.Sys().(*syscall.Stat_t).Ctimespec.Nano()
}

// SystemLimit counts descriptors, since kqueue holds one for each file and folder.
func SystemLimit() Limit {
	var descriptors syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &descriptors); err != nil {
		return Limit{}
	}
	return Limit{Most: int(min(descriptors.Cur, math.MaxInt32)), CountsFiles: true, Setting: "kern.maxfilesperproc"}
}
