package project

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// anchoredFile is in the local state once a history, and the way to it, is safe on disk.
const anchoredFile = "history-anchored"

// anchorHistory syncs the folders above a new history. Taking the lock makes them without a sync.
func (s *session) anchorHistory() error {
	if s.state.Exists(anchoredFile) || !disk.At(s.history()).Exists(".") {
		return nil
	}
	for dir := filepath.Dir(s.history()); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if err := disk.At(dir).SyncDir("."); errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
			break // this one is not ours
		} else if err != nil {
			return disk.Unwritable(dir, err)
		}
	}
	return s.state.Write(anchoredFile, []byte{})
}

// missHistory warns once that a history has been deleted.
func (s *session) missHistory() error {
	if disk.At(s.history()).Exists(".") || !s.state.Exists(anchoredFile) {
		return nil
	}
	s.notice(Outcome{Warnings: diag.Problems{diag.Warning(diag.HistoryGone, 0, "the history "+s.history()+" is gone, so a new one starts",
		"Your files and approvals are not affected. For the earlier versions, put a backup in its place.")}})
	return s.state.Delete(anchoredFile)
}

// syncChange makes a change's generated files, and a new change's folder, safe
// before the history says that they exist. An interrupted run may have left them unsynced.
func (s *session) syncChange(c *openspec.Change, differences []history.Difference, ticked bool) error {
	due := ticked
	for _, d := range differences {
		if generated(c.Local(d.Path)) {
			if due = true; d.Kind == history.Added {
				return s.tree.SyncPath(c.Name.Dir())
			}
		}
	}
	if !due || !s.tree.Exists(c.Name.Dir()) {
		return nil
	}
	return disk.Unwritable(c.Name.Dir(), s.tree.SyncDir(c.Name.Dir()))
}

// syncHistory is for a step that the history has already: whoever committed it may have been cut off before their sync.
func (s *session) syncHistory() error {
	if err := disk.At(s.history()).SyncPath("refs/heads"); err != nil {
		return err
	}
	return s.anchorHistory()
}
