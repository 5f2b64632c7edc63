package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"specwatch/gitstore"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// Only the archive and drop remove a change's workspace, and only once its files are in a commit. The commits stay.

// Close ends a change's record, so that a new change can have its name. It starts no
// process, and may be called again after a crash. Sweep then removes the workspace.
func (k *Keeper) Close(name openspec.Name) error {
	record, err := k.Load(name)
	if err != nil || !record.Exists() {
		return err
	}
	return k.move(record, active, closing)
}

// move puts a record on another shelf. An attempt that failed may have written it there, and not synced that.
func (k *Keeper) move(record Record, from, to shelf) error {
	if err := k.save(to, record); err != nil {
		return err
	}
	if err := k.records.SyncPath(string(to)); err != nil {
		return err
	}
	return k.records.Delete(from.fileOf(record))
}

// Sweep removes the workspaces of closed records, and says which it has had to keep.
func (k *Keeper) Sweep(ctx context.Context, user gitstore.Identity) (warnings diag.Problems, err error) {
	k.sweepTemporaryFiles()
	for _, record := range k.allOn(closing) {
		kept, sweepErr := k.sweep(ctx, record, user)
		warnings, err = append(warnings, kept...), errors.Join(err, sweepErr)
	}
	return warnings, errors.Join(err, k.repo.PackIfDue(ctx))
}

// sweepTemporaryFiles removes those that killed processes have left. No one lock covers the records, so a young one may be in use.
func (k *Keeper) sweepTemporaryFiles() {
	for _, dir := range []string{".", string(active), string(closing)} {
		entries, _ := k.records.List(dir) // they are only litter
		for _, entry := range entries {
			if !disk.IsTemporary(entry.Name()) {
				continue
			}
			file := filepath.Join(k.paths.CodeDir(), dir, entry.Name())
			if info, err := os.Lstat(file); err == nil && time.Since(info.ModTime()) > time.Hour {
				_ = os.Remove(file)
			}
		}
	}
}

func (k *Keeper) sweep(ctx context.Context, record Record, user gitstore.Identity) (diag.Problems, error) {
	held, err := k.Lock(ctx, record.Change)
	if err != nil {
		return nil, err
	}
	defer held.Discard()
	if !k.records.Exists(closing.fileOf(record)) {
		return nil, nil // another process came first
	}
	warnings, err := k.removeWorkspace(ctx, &record, user)
	if err == nil && record.Start != nil {
		err = k.repo.Forget(ctx, record.ref("start"))
	}
	if err == nil && record.Chain != nil && k.Clone() != nil {
		err = k.Clone().Pin(ctx, record.ID, "")
	}
	if err != nil {
		return warnings, err
	}
	return warnings, k.records.Delete(closing.fileOf(record))
}

// removeWorkspace commits a record's workspace, if it has one, and removes it.
func (k *Keeper) removeWorkspace(ctx context.Context, record *Record, user gitstore.Identity) (warnings diag.Problems, err error) {
	if record.Chain == nil || k.Clone() == nil {
		return nil, nil
	}
	if err := k.repo.Prepare(ctx); err != nil {
		return nil, err
	}
	w := k.Own(*record)
	if w.isIntact(*record) {
		warnings = k.warnOfLateEdits(ctx, w, user)
		includesAt, err := w.keepEditedIncludes(ctx)
		if err != nil {
			return warnings, err
		}
		if includesAt != "" {
			message := "files that " + includeFile + " names were edited in the workspace of " + string(record.Change) + ", so they are kept in " + includesAt
			warnings = append(warnings, diag.Warning(diag.WorkspaceKept, 0, message, "Take what you need, and delete the folder."))
		}
	}
	keptAt, err := w.discard(ctx, user)
	if keptAt != "" {
		record.Chain.KeptAt = keptAt
		message := "the workspace of " + string(record.Change) + " has work that no commit can hold, so it is kept in " + keptAt
		warnings = append(warnings, diag.Warning(diag.WorkspaceKept, 0, message, "Delete it when you no longer need it."))
	}
	return warnings, errors.Join(err, removeAll(w.dir+trashSuffix))
}

func (k *Keeper) warnOfLateEdits(ctx context.Context, w *Workspace, user gitstore.Identity) diag.Problems {
	writes, err := w.writes(ctx, user, gitstore.Message{Subject: string(w.status.Change) + ": edits after the landing"})
	areKept := err == nil && len(writes.Files) > 0 && k.SetAside(ctx, w.status.Change, writes.Version) == nil
	if !areKept {
		return nil // after a failure, discard tries again
	}
	w.status.Seen = writes.Version
	message := "the workspace of " + string(w.status.Change) + " was edited after its code had landed, and those edits have not"
	fix := "They are in commit " + string(writes.Version.Commit) + " of " + filepath.Clean(k.RepoDir()) + "."
	return diag.Problems{diag.Warning(diag.WorkspaceKept, 0, message, fix)}
}

// Drop puts a change's record aside for Restore, and removes its workspace. Code in place stays where it is.
func (k *Keeper) Drop(ctx context.Context, name openspec.Name, user gitstore.Identity) (Record, diag.Problems, error) {
	if record, err := k.Load(name); err != nil || !record.Exists() {
		return record, nil, err
	}
	if _, err := k.Refresh(ctx, name, user); err != nil {
		return Record{}, nil, err
	}
	held, err := k.Lock(ctx, name)
	if err != nil {
		return Record{}, nil, err
	}
	defer held.Discard()
	record, err := k.Load(name)
	if err != nil || !record.Exists() {
		return record, nil, err
	}
	warnings, err := k.removeWorkspace(ctx, &record, user)
	if err != nil {
		return record, warnings, err
	}
	// Only the last change of a name can be restored, so an earlier one no longer needs its ref.
	if earlier, _ := k.load(dropped, name); earlier.Exists() && earlier.ID != record.ID {
		if err := k.save(closing, earlier); err != nil {
			return record, warnings, err
		}
	}
	return record, warnings, k.move(record, active, dropped)
}

// Restore gives a dropped change its code again, unless a newer one of that name has some. The workspace is made when it is next needed.
func (k *Keeper) Restore(ctx context.Context, name openspec.Name) error {
	record, err := k.load(dropped, name)
	if err != nil || !record.Exists() {
		return err
	}
	now, err := k.update(ctx, name, func(now *Record) error {
		if !now.Exists() {
			*now = record
		}
		return nil
	})
	if err != nil || now.ID != record.ID {
		return err
	}
	return k.move(now, dropped, active)
}

// RestoreLanded puts a change's code back into a workspace, as it was before it landed. It is for a landing
// that has been undone with git, and reports whether there was one.
func (k *Keeper) RestoreLanded(ctx context.Context, name openspec.Name) (bool, error) {
	record, err := k.load(beforeLanding, name)
	if err != nil || !record.Exists() {
		return false, err
	}
	_, err = k.update(ctx, name, func(now *Record) error {
		*now = record
		return k.pin(ctx, record)
	})
	return true, err
}
