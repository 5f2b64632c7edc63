package change

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"specwatch/daemon/state"
	"specwatch/gitstore"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// An archive, an unarchive and a landing are transactions: a journal lists their writes and
// the move of the folder first, so that whoever comes after a crash can finish them.

// runTransaction fails with disk.ErrChanged, and writes nothing, if a transaction no longer fits the files.
// tested is the run that its landing comes from, if it has one.
func (w *writer) runTransaction(tx openspec.Transaction, isUnignored func(file string) bool, tested *phases.Landing) error {
	if tx.Landing != nil && tested.Landings != w.Keeper().Landings().Count {
		return disk.ErrChanged
	}
	if err := w.expectReadyFor(tx); err != nil {
		return err
	}
	if tx.Landing != nil && w.Shared.ID != "" {
		tx.Landing.Project = w.Root
	}
	return w.withJournal(tx, isUnignored, func(journal openspec.Journal) error { return journal.Run(tx) })
}

func (w *writer) withJournal(tx openspec.Transaction, isUnignored func(file string) bool, use func(openspec.Journal) error) error {
	journal := w.journal(isUnignored)
	if tx.Landing != nil {
		checkout, closer, err := disk.Confined(w.Keeper().Top())
		if err != nil {
			return err
		}
		defer closer.Close()
		journal.Checkout = checkout
	}
	return use(journal)
}

// journal runs transactions, and commits those files of the change's folder that git does not ignore.
func (w *writer) journal(isUnignored func(file string) bool) openspec.Journal {
	return openspec.Journal{Tree: w.Tree, State: w.State, Commit: func(tx openspec.Transaction) error {
		edit := folderEdit(tx.From, nil)
		edit.Folders[tx.Folder()] = w.contentsOf(tx.Folder(), isUnignored)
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
		return w.updateLocalState(tx)
	}}
}

// updateLocalState follows a transaction whose writes are made.
func (w *writer) updateLocalState(tx openspec.Transaction) error {
	if tx.Landing != nil {
		file, err := w.Tree.Read(tx.Folder()+"/"+openspec.EvidenceFile, disk.MaxParsed)
		landed, _ := evidence.Parse(file.Text()) // the transaction has just written it
		if err := cmp.Or(err, w.Keeper().NoteLanding(tx.Change, snapshot.Tree(tx.Landing.Onto), landed.Code.Files)); err != nil {
			return err
		}
	}
	if tx.To == "" {
		return nil
	}
	if path.Dir(tx.To) != openspec.ArchiveDir {
		if err := w.State.Delete(state.ChangeFile(tx.Change)); err != nil {
			return err
		}
		return w.park(tx.Change, archiveApprovals(tx)...)
	}
	if err := w.Keeper().Close(tx.Change); err != nil {
		return err
	}
	return w.State.Delete(state.ChangeFile(tx.Change))
}

// expectReadyFor fails with disk.ErrChanged if a transaction no longer fits the files.
func (w *writer) expectReadyFor(tx openspec.Transaction) error {
	if !w.Tree.Exists(tx.From) || tx.To != "" && w.Tree.Exists(tx.To) {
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
	if tx.To == "" {
		return changeMessage(tx.Change, "land the code", tx.Summary, w.identity.Name, phases.Apply)
	}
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
	paths := slices.Compact([]string{tx.From, tx.Folder()})
	for _, write := range specWrites(tx) {
		paths = append(paths, write.Path)
	}
	commit := CommitOnBranch{Message: w.moveMessage(tx), Dir: tx.Folder(), Paths: paths}
	if tx.Landing != nil {
		commit.Onto, commit.Merged = snapshot.Tree(tx.Landing.Onto), snapshot.Tree(tx.Landing.Merged)
	}
	return w.branchEffects(commit)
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
	if tx.Landing != nil && tx.Landing.Project != "" && tx.Landing.Project != e.Root {
		return e.recoverFor(ctx, tx.Landing.Project)
	}
	folder := tx.From
	if r.Tree.Exists(tx.Folder()) {
		folder = tx.Folder()
	}
	isUnignored := r.unignoredIn(ctx, folder, tx.From, tx.Folder())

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
	var overlaps diag.Problems
	err = w.withJournal(*pending, isUnignored, func(journal openspec.Journal) (err error) {
		overlaps, err = journal.Recover(*pending)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Change:     tx.Change,
		ArchivedTo: tx.To,
		Events:     []string{"finished the interrupted move of " + string(tx.Change) + " to " + cmp.Or(tx.To, "your folder")},
		Effects:    append(w.moveEffects(*pending), SweepWorkspaces{}),
	}
	for _, problem := range overlaps {
		problem.Level = diag.WarningLevel
		problem.Fix = "The edit in the spec was kept; compare it with " + tx.To + "."
		if problem.Code == diag.CannotLand {
			problem.Fix = "Your edit was kept. The change's version is in the tree " + tx.Landing.Merged + " of " + w.Keeper().RepoDir() + "."
		}
		result.Warnings = append(result.Warnings, problem)
	}
	return result, nil
}

// recoverFor finishes the landing of another project that shares this one's store. Its effects are not this project's to carry out.
func (e *Engine) recoverFor(ctx context.Context, root string) (Result, error) {
	other, err := e.User.ProjectAt(root)
	if err != nil || other.Root != root || other.Paths().StateDir() != e.Paths().StateDir() {
		message := "code was landing in " + root + " when specwatch was cut off, and that project no longer points to this store"
		return Result{}, diag.Error(diag.Interrupted, 0, message, "Bring it back as it was.")
	}
	result, err := NewEngine(other, e.notify).recoverOnce(ctx)
	result.Effects = nil
	return result, err
}
