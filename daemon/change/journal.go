package change

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"specwatch/daemon/state"
	"specwatch/gitstore"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
)

// An archive and an unarchive are transactions: a journal lists their writes and the move
// of the folder first, so that whoever comes after a crash can finish them.

// journal runs transactions, and commits those files of the moved folder that are public.
func (w *writer) journal(isUnignored func(file string) bool) openspec.Journal {
	return openspec.Journal{Tree: w.Tree, State: w.State, Commit: func(tx openspec.Transaction) error {
		edit := folderEdit(tx.To, w.contentsOf(tx.To, isUnignored))
		edit.Folders[tx.From] = nil
		for _, write := range specWrites(tx) {
			// Not the file, which an editor's stale buffer may have overwritten already.
			edit.Files[write.Path] = write.After
		}
		commit, err := w.commit(w.moveMessage(tx), edit)
		if err == nil && commit == "" {
			err = w.syncHistory()
		}
		if err != nil {
			return err
		}
		return w.State.Delete(state.ChangeFile(tx.Change))
	}}
}

// expectReadyFor fails with disk.ErrChanged if a transaction no longer fits the files.
func (w *writer) expectReadyFor(tx openspec.Transaction) error {
	if !w.Tree.Exists(tx.From) || w.Tree.Exists(tx.To) {
		return disk.ErrChanged
	}
	for _, write := range tx.Writes {
		isMainSpec := write.Domain != ""
		if !isMainSpec && !w.Tree.Exists(path.Dir(write.Path)) {
			return disk.ErrChanged // that change has been archived meanwhile
		}
		if err := w.Tree.Expect(write.Path, write.Before); err != nil {
			return err
		}
	}
	return nil
}

func specWrites(tx openspec.Transaction) []openspec.Write {
	return slices.DeleteFunc(slices.Clone(tx.Writes), func(write openspec.Write) bool { return write.Domain == "" })
}

func (w *writer) moveMessage(tx openspec.Transaction) gitstore.Message {
	subject := "unarchive"
	if path.Dir(tx.To) == openspec.ArchiveDir {
		subject = "archive"
	}
	message := changeMessage(tx.Change, subject, tx.Summary, w.identity.Name, phases.Archive)
	message.Trailers = append(message.Trailers, gitstore.Trailer{Key: folderTrailer, Value: tx.To})
	return message
}

// moveEffects commits a finished transaction on the user's branch, where the config asks for that.
func (w *writer) moveEffects(tx openspec.Transaction) []Effect {
	paths := []string{tx.From, tx.To}
	for _, write := range specWrites(tx) {
		paths = append(paths, write.Path)
	}
	return w.branchEffects(w.moveMessage(tx), tx.To, paths)
}

// Recover finishes a transaction that a dead process has left half done, and tells the notifier.
// It gives what it told, which is the zero Result if there was nothing to finish.
func (e *Engine) Recover(ctx context.Context) (Result, error) {
	for openspec.Pending(e.Paths().StateDisk()) {
		result, err := e.recoverOnce(ctx)
		if errors.Is(err, disk.ErrChanged) {
			continue
		}
		if err == nil {
			e.notify(ctx, result)
		}
		return result, err
	}
	return Result{}, nil
}

func (e *Engine) recoverOnce(ctx context.Context) (Result, error) {
	r, err := e.peekForWriting(ctx)
	if err != nil {
		return Result{}, err
	}
	defer r.Close()
	tx, err := openspec.PendingTransaction(r.State)
	if tx == nil {
		return Result{}, cmp.Or(err, disk.ErrChanged)
	}
	folder := tx.From
	if r.Tree.Exists(tx.To) {
		folder = tx.To
	}
	isUnignored := r.unignoredIn(ctx, folder, tx.From, tx.To)

	w, err := r.takeLock(ctx)
	if err != nil {
		return Result{}, err
	}
	defer w.end()
	// Mostly the process is alive, and has finished while we waited for the lock.
	pending, err := openspec.PendingTransaction(w.State)
	if pending == nil || pending.From != tx.From || pending.To != tx.To {
		return Result{}, cmp.Or(err, disk.ErrChanged)
	}
	overlaps, err := w.journal(isUnignored).Recover(*pending)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Change:     tx.Change,
		ArchivedTo: tx.To,
		Events:     []string{"finished the interrupted move of " + string(tx.Change) + " to " + tx.To},
		Effects:    w.moveEffects(*pending),
	}
	for _, problem := range overlaps {
		problem.Level = diag.WarningLevel
		problem.Fix = "The edit in the spec was kept; compare it with " + tx.To + "."
		result.Warnings = append(result.Warnings, problem)
	}
	return result, nil
}
