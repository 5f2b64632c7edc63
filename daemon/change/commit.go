package change

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"specwatch/gitstore"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// commit adds an edit to the history, and returns once a power cut cannot take it away.
// It gives "" if the history had those files already.
func (w *writer) commit(message gitstore.Message, edit history.Edit) (history.Hash, error) {
	if err := w.Tree.ReadFailure(); err != nil {
		return "", err
	}
	if err := w.warnOfDeletedHistory(); err != nil {
		return "", err
	}
	hash, err := w.History.Commit(w.identity, time.Now(), message, edit)
	if _, isSystemError := errors.AsType[syscall.Errno](err); isSystemError && !errors.Is(err, history.ErrDamaged) {
		return "", disk.Unwritable(w.HistoryDir(), err)
	}
	if err != nil {
		return "", ExplainHistoryError(err)
	}
	return hash, w.syncParentDirs()
}

// ExplainHistoryError adds the remedy to an error that says the history is damaged, and passes any other on.
func ExplainHistoryError(err error) error {
	if !errors.Is(err, history.ErrDamaged) {
		return err
	}
	const fix = "Mend it with git, or move that folder away to start a new history. Your files are not affected."
	return diag.Error(diag.HistoryDamaged, 0, err.Error(), fix)
}

// historySyncedFile is in the local state once a history, and the folders above it, are safe on disk.
const historySyncedFile = "history-anchored"

// syncParentDirs syncs the folders above a new history. Taking the lock makes them without a sync.
func (w *writer) syncParentDirs() error {
	if w.State.Exists(historySyncedFile) || !disk.At(w.HistoryDir()).Exists(".") {
		return nil
	}
	for dir := filepath.Dir(w.HistoryDir()); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		err := disk.At(dir).SyncDir(".")
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
			break // this one is not ours
		}
		if err != nil {
			return disk.Unwritable(dir, err)
		}
	}
	return w.State.Write(historySyncedFile, []byte{})
}

// warnOfDeletedHistory warns once, before a new history takes the place of one that has been deleted.
func (w *writer) warnOfDeletedHistory() error {
	if disk.At(w.HistoryDir()).Exists(".") || !w.State.Exists(historySyncedFile) {
		return nil
	}
	const fix = "Your files and approvals are not affected. For the earlier versions, put a backup in its place."
	w.warn(diag.Warning(diag.HistoryGone, 0, "the history "+w.HistoryDir()+" is gone, so a new one starts", fix))
	return w.State.Delete(historySyncedFile)
}

// syncGenerated makes a change's generated files, and a new change's folder, safe on disk before
// the history says that they exist. A step that was interrupted may have left them unsynced.
func (w *writer) syncGenerated(change *openspec.Change, differences []history.Difference, hasEvents bool) error {
	dir := change.Name.Dir()
	isDue := hasEvents
	for _, d := range differences {
		if !openspec.IsGenerated(change.Local(d.Path)) {
			continue
		}
		if d.Kind == history.Added {
			return w.Tree.SyncPath(dir)
		}
		isDue = true
	}
	if !isDue || !w.Tree.Exists(dir) {
		return nil
	}
	return disk.Unwritable(dir, w.Tree.SyncDir(dir))
}

// syncHistory is for a step that the history has already: whoever committed it may have been cut off before their sync.
func (w *writer) syncHistory() error {
	if err := disk.At(w.HistoryDir()).SyncPath("refs/heads"); err != nil {
		return err
	}
	return w.syncParentDirs()
}
