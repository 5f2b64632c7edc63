//go:build !linux && !darwin

package watcher

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"

	"github.com/fsnotify/fsnotify"
)

const inotify = false

func openNotifications() (*fsnotify.Watcher, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("on Windows they would stop the folders above from being renamed")
	}
	return nil, fmt.Errorf("%w on %s", errors.ErrUnsupported, runtime.GOOS)
}

func audible(string) error { return errors.ErrUnsupported }

func identify(fs.FileInfo) identity { return identity{} }

func changeTime(fs.FileInfo) int64 { return 0 }

// SystemLimit is none that is known.
func SystemLimit() Limit { return Limit{} }
