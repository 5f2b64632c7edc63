package watcher

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

const inotify = true

// silentMounts names, by statfs type, the file systems that can change without
// this kernel's knowledge.
var silentMounts = map[uint32]string{
	0x00006969: "NFS",
	0x0000517b: "SMB",
	0xfe534d42: "SMB",
	0xff534d42: "CIFS",
	0x01021997: "9p",
	0x65735546: "FUSE",
	0x00c36400: "Ceph",
	0x5346414f: "AFS",
	0x6b414653: "AFS",
	0x786f4256: "VirtualBox",
}

func openNotifications() (*fsnotify.Watcher, error) {
	// The buffer lets the kernel's queue drain while a new folder is walked.
	return fsnotify.NewBufferedWatcher(4096)
}

func audible(dir string) error {
	var mount syscall.Statfs_t
	if err := syscall.Statfs(dir, &mount); err != nil {
		return &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	if kind, silent := silentMounts[uint32(mount.Type)]; silent {
		return fmt.Errorf("%s is on a mount that sends no events (%s)", dir, kind)
	}
	return nil
}

func identify(info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{device: uint64(stat.Dev), inode: stat.Ino} //nolint:unconvert // Dev is narrower on MIPS
}

func changeTime(info fs.FileInfo) int64 {
	return info.Sys().(*syscall.Stat_t).Ctim.Nano()
}

// SystemLimit counts the folders of all the user's programs.
func SystemLimit() Limit {
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches") // without it, no limit is known
	most, _ := strconv.Atoi(strings.TrimSpace(string(setting)))
	return Limit{Most: most, Setting: "fs.inotify.max_user_watches"}
}
