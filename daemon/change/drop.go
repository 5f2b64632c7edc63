package change

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"specwatch/daemon/state"
	"specwatch/daemon/workspace"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
)

// Drop gives a change up. Its folder and its workspace go once they are committed, and Restore brings both back.
func (e *Engine) Drop(ctx context.Context, change string) (Result, error) {
	if err := e.User.RequirePerson("drop a change"); err != nil {
		return Result{}, err
	}
	result, err := transact(ctx, e, func(r *Reader) (Result, error) { return r.dropFolder(ctx, change) })
	if err != nil {
		return Result{}, err
	}
	name := result.Change
	if err := e.awaitRuns(ctx, name); err != nil {
		return result, err
	}
	record, warnings, err := workspace.KeeperAt(e.Paths()).Drop(ctx, name, e.identity(ctx))
	if err != nil {
		return result, err
	}
	result.Warnings = append(result.Warnings, warnings...)
	result.Events = []string{"dropped; specwatch restore " + string(name) + " brings it back"}
	if !record.HasWorkspace() && len(record.Files) > 0 {
		result.Left = record.Paths()
	}
	_, err = transact(ctx, e, func(r *Reader) (Result, error) { return r.forget(ctx, name) })
	return result, err
}

// dropFolder commits a change's folder and removes it, which ends its runs. One that is parked, or half dropped, has none.
func (r *Reader) dropFolder(ctx context.Context, change string) (Result, error) {
	name, err := r.Find(change)
	if err != nil {
		name = openspec.Name(change)
		record, _ := r.Keeper().Load(name) // then there is no such change
		if record.Exists() || name.Valid() && r.Tree.Exists(sideFolder(name)) {
			return Result{Change: name}, nil
		}
		return Result{}, err
	}
	v := r.Observe(ctx, name)
	contents := r.unignoredContents(ctx, v)
	if unkept := r.filesBeside(name, contents); len(unkept) > 0 {
		message := "the history cannot keep these files of " + string(name) + ": " + phases.SomeOf(unkept)
		return Result{}, diag.Error(diag.CannotDrop, 0, message, "Move or delete them first.")
	}
	warnings := r.dependentsWarning(ctx, name)
	w, err := r.beginWriteOn(ctx, v)
	if err != nil {
		return Result{}, err
	}
	defer w.end()
	if err := w.expectSameFiles(v); err != nil {
		return Result{}, err
	}
	if _, err := w.recordChange(v, contents, nil); err != nil {
		return Result{}, err
	}
	v.State.Live = false
	if err := v.State.Save(w.State, name); err != nil {
		return Result{}, err
	}
	if err := w.clearSideFolder(name); err != nil {
		return Result{}, err
	}
	if err := w.Tree.Move(name.Dir(), sideFolder(name)); err != nil {
		return Result{}, disk.Unwritable(name.Dir(), err)
	}
	_, err = w.commit(changeMessage(name, "drop", "", w.identity.Name), folderEdit(name.Dir(), nil))
	return Result{Change: name, Warnings: warnings}, err
}

// sideFolder is where a change lies while it is dropped or restored. It leaves or
// gets its own name in one step, so that a crash cannot leave half a change.
func sideFolder(name openspec.Name) string {
	return openspec.ChangesDir + "/.specwatch-" + string(name)
}

// clearSideFolder loses nothing, since the history has all that is there.
func (w *writer) clearSideFolder(name openspec.Name) error {
	folder := sideFolder(name)
	if !w.Tree.Exists(folder) {
		return nil
	}
	// The commit of a drop that failed may be there, and not synced.
	if err := w.syncHistory(); err != nil {
		return err
	}
	if err := w.Tree.RemoveAll(folder); err != nil {
		return disk.Unwritable(folder, err)
	}
	return w.Tree.SyncPath(openspec.ChangesDir)
}

// filesBeside lists what a change's folder has beyond some contents: ignored and hidden files, and those past a limit.
func (r *Reader) filesBeside(name openspec.Name, contents history.Files) (others []string) {
	_ = fs.WalkDir(os.DirFS(filepath.Join(r.Files, name.Dir())), ".", func(file string, entry fs.DirEntry, err error) error {
		isOurs := err == nil && (entry.IsDir() || disk.IsTemporary(entry.Name()) || entry.Name() == ".DS_Store")
		if !isOurs && contents[file] == nil {
			others = append(others, file)
		}
		return nil
	})
	return others
}

// awaitRuns waits until a change's runs have ended, and have committed their work.
func (e *Engine) awaitRuns(ctx context.Context, name openspec.Name) error {
	paths := e.Paths()
	saved, err := state.LoadChange(paths.StateDisk(), name)
	for phase := range saved.Runs {
		for paths.RunLock(name, phase).IsHeld() {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(10 * time.Millisecond):
			}
		}
	}
	return err
}

// Workspace is the folder in which a change's code can be edited. A workspace that has been deleted is made again.
func (e *Engine) Workspace(ctx context.Context, change string) (string, error) {
	r, err := e.Open(ctx)
	if err != nil {
		return "", err
	}
	defer r.Close()
	name, missing := r.Find(change)
	if missing != nil {
		name = openspec.Name(change) // it may be parked
	}
	record, err := r.Keeper().Load(name)
	if err == nil && missing == nil && !record.HasWorkspace() {
		err = r.refuseIfOthers(r.Observe(ctx, name))
	}
	switch {
	case err != nil:
		return "", err
	case !record.HasWorkspace() && missing != nil:
		return "", missing
	case !record.HasWorkspace():
		message := string(name) + " has no workspace; it gets one when an agent begins to apply it, and has it until its code lands"
		return "", diag.Error(diag.NoWorkspace, 0, message, "Work on it in "+r.Root+".")
	}
	return r.Keeper().Visit(ctx, workspace.Opening{Change: name, Copy: r.copyFor(r.Load(name)), User: e.identity(ctx)})
}

// SweepWorkspaces removes the workspaces of archived changes.
func (e *Engine) SweepWorkspaces(ctx context.Context) (diag.Problems, error) {
	return workspace.KeeperAt(e.Paths()).Sweep(ctx, e.identity(ctx))
}
