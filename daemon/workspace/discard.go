package workspace

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"

	"specwatch/daemon/state"
	"specwatch/gitstore"
	"specwatch/openspec/disk"
)

// discard removes a workspace once its files are in a commit. If it has any that cannot
// be, or cannot be read at all, it is moved out of the way instead, and keptAt says where to.
func (w *Workspace) discard(ctx context.Context, by gitstore.Identity) (keptAt string, err error) {
	if state.Exists(w.Top()) {
		writes, err := w.writes(ctx, by, gitstore.Message{Subject: "What the workspace held when it was removed"})
		if err == nil && writes.Version != w.status.Seen {
			err = w.keeper.SetAside(ctx, w.status.Change, writes.Version)
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if err != nil || len(writes.LeftOut) > 0 {
			return w.retire()
		}
	}
	if err := w.retireGit(); err != nil {
		return "", err
	}
	return "", w.remove()
}

// retire moves the files to a folder that specwatch never touches again.
func (w *Workspace) retire() (keptAt string, err error) {
	keptAt, err = w.keep(w.Top(), "")
	if err != nil {
		return "", err
	}
	return keptAt, w.remove()
}

// retireGit removes the git folder that the workspace's users had, or keeps it if they have committed anything.
func (w *Workspace) retireGit() error {
	if !w.folder().HasOwnObjects() {
		return os.RemoveAll(w.folder().GitDir())
	}
	_, err := w.keep(w.folder().GitDir(), ".git")
	return err
}

func (w *Workspace) newKeptPath(suffix string) string {
	return filepath.Join(filepath.Dir(w.dir), "kept", state.FileName(string(w.status.Change), rand.Text())+suffix)
}

func (w *Workspace) keep(dir, suffix string) (keptAt string, err error) {
	keptAt = w.newKeptPath(suffix)
	if err := os.MkdirAll(filepath.Dir(keptAt), 0o700); err != nil {
		return "", err
	}
	return keptAt, os.Rename(dir, keptAt)
}

// remove first takes the folder's name away, so that one which is half removed is never taken for edits.
func (w *Workspace) remove() error {
	w.status = status{Change: w.status.Change}
	trash := w.dir + trashSuffix
	if err := removeAll(trash); err != nil {
		return err
	}
	if err := os.Rename(w.dir, trash); err != nil && !disk.Absent(err) {
		return err
	}
	return removeAll(trash)
}

const trashSuffix = ".removed"

// removeAll also removes folders that a build tool has made read-only. One that cannot be read stays, since no commit has its files.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error { // what stays locked fails below
		if info, _ := os.Lstat(name); info != nil && info.IsDir() && info.Mode()&0o500 == 0o500 {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
