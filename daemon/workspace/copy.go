package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"specwatch/daemon/state"
	"specwatch/gitstore"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/disk"
)

// Copy is the files of openspec/ that a run gets, by their path from the project's root.
type Copy map[string][]byte

// show replaces the copy of openspec/, and makes the workspace a clean checkout whose last commit follows code.
func (w *Workspace) show(ctx context.Context, code snapshot.Commit, files Copy, user gitstore.Identity) error {
	marker := filepath.Join(filepath.Dir(w.Top()), state.CheckoutFile)
	if err := os.WriteFile(marker, []byte(w.keeper.paths.Root), 0o600); err != nil {
		return err
	}
	if err := w.writeCopy(files); err != nil {
		return err
	}
	scan, err := w.scan(ctx, w.folder())
	if err != nil {
		return err
	}
	message := gitstore.Message{Subject: "Add the specs, and the change " + string(w.status.Change)}
	w.status.Seen, err = w.keeper.repo.Commit(ctx, scan.Tree, specwatch, message, code)
	if err != nil {
		return err
	}
	return w.keeper.repo.GiveGit(w.folder(), w.status.Seen.Commit, user)
}

// writeCopy writes only the files that differ, since the main specs may be many and mostly stay the same.
func (w *Workspace) writeCopy(files Copy) error {
	top, err := os.OpenRoot(w.Top())
	if err != nil {
		return err
	}
	defer top.Close()
	isCurrent, err := w.removeOutdated(top, files)
	if err != nil {
		return err
	}
	for file, data := range files {
		name := w.keeper.FromTop(file)
		if isCurrent[name] {
			continue
		}
		if err := errors.Join(top.MkdirAll(path.Dir(name), 0o777), top.WriteFile(name, data, 0o666)); err != nil {
			return disk.Unwritable(filepath.Join(w.Top(), name), err)
		}
	}
	return nil
}

// removeOutdated removes all of the last copy that is not in the new one, and says which files are left.
func (w *Workspace) removeOutdated(top *os.Root, files Copy) (isCurrent map[string]bool, err error) {
	dir := w.keeper.treeDir()
	if info, err := top.Lstat(dir); err != nil || !info.IsDir() {
		return nil, disk.Unwritable(filepath.Join(w.Top(), dir), top.RemoveAll(dir))
	}
	isCurrent, hasFiles := map[string]bool{}, map[string]bool{}
	for file := range files {
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			hasFiles[folder] = true
		}
	}
	project := os.DirFS(w.Root())
	err = fs.WalkDir(project, openspec.Dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && hasFiles[file] {
			return err
		}
		name := w.keeper.FromTop(file)
		if wanted, isWanted := files[file]; isWanted && entry.Type().IsRegular() {
			found, _ := disk.At(w.Root()).Read(file, int64(len(wanted))) // one that is larger differs
			isCurrent[name] = found.Data != nil && bytes.Equal(found.Data, wanted)
		}
		if isCurrent[name] {
			return nil
		}
		if err := top.RemoveAll(name); err != nil || !entry.IsDir() {
			return disk.Unwritable(filepath.Join(w.Top(), name), err)
		}
		return fs.SkipDir
	})
	return isCurrent, err
}
