package change

import (
	"cmp"
	"context"
	"slices"
	"time"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// A change can go in other ways than the archive: its folder is deleted, or git switches to a branch without it.

// Known lists the changes in the tree, and those that the history still has as active.
func (e *Engine) Known(ctx context.Context) ([]openspec.Name, error) {
	return transact(ctx, e, func(r *Reader) ([]openspec.Name, error) {
		names, err := r.Tree.Changes()
		if err != nil {
			return nil, err
		}
		// A damaged history is reported by each change that tries to commit.
		head, _ := r.History.Head()
		recorded, _ := r.History.List(head, openspec.ChangesDir)
		for _, folder := range recorded {
			if name := openspec.Name(folder); name.Valid() {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		return slices.Compact(names), nil
	})
}

// forget records that a change's folder is gone, and drops its local state unless it is only on another branch, or has code.
func (r *Reader) forget(ctx context.Context, name openspec.Name) (Result, error) {
	w, err := r.beginWrite(ctx)
	if err != nil {
		return Result{}, err
	}
	defer w.end()
	if w.Tree.Has(name) {
		return Result{}, disk.ErrChanged
	}
	wasRecorded, err := w.recordGone(name)
	if err != nil {
		return Result{}, err
	}
	if err := w.clearSideFolder(name); err != nil {
		return Result{}, err
	}
	record, err := w.Keeper().Load(name)
	if err != nil {
		return Result{}, err
	}
	var result Result
	if wasRecorded {
		result.Events = []string{"the folder is gone; specwatch restore can bring it back"}
	}
	if folder, isArchived := w.justArchived(name); wasRecorded && isArchived {
		result.Events = []string{"the folder has gone to " + folder.ArchivedDir()}
		if !w.Tree.HasReceipt(folder) {
			result.Warnings = diag.Problems{BypassWarning(folder)}
		}
	}
	if wasRecorded && record.HasWorkspace() {
		result.Warnings = append(result.Warnings, parked(name))
	}
	saved, _ := state.LoadChange(w.State, name)
	for _, run := range saved.Runs {
		if run.Active != nil {
			result.Effects = append(result.Effects, StopRun{run.Active.ID})
		}
	}
	switch {
	case saved.Shelved != "":
		return result, nil
	case record.ByAgent:
		saved.Live, saved.Seen = false, nil // it comes back as a change that is seen for the first time
		return result, saved.Save(w.State, name)
	}
	return result, w.State.Delete(state.ChangeFile(name))
}

// justArchived tells the folder that a change has been moved to from an old one of the same name.
func (r *Reader) justArchived(name openspec.Name) (openspec.Name, bool) {
	folder, isArchived := r.Tree.FindArchived(name)
	date, _ := openspec.SplitDate(folder)
	isRecent := date == "" || date >= time.Now().AddDate(0, 0, -1).Format(time.DateOnly)
	return folder, isArchived && (isRecent || len(r.Bypassed([]openspec.Name{folder})) > 0)
}

// shelve removes a folder that a branch switch has left with only generated files. They come back with the change.
func (r *Reader) shelve(ctx context.Context, v *View) (Result, error) {
	w, err := r.beginWriteOn(ctx, v)
	if err != nil {
		return Result{}, err
	}
	defer w.end()
	if _, err := w.recordChange(v, w.Tree.ChangeContents(v.Change), nil); err != nil {
		return Result{}, err
	}
	v.State.Live = false
	v.State.Shelved, err = w.History.Head()
	if err != nil {
		return Result{}, err
	}
	if err := v.State.Save(w.State, v.Change.Name); err != nil {
		return Result{}, err
	}
	return Result{Events: []string{"left with its branch"}}, w.removeFolder(v)
}

// hasReturnedFromShelf reports whether a change that was shelved has files of its own again.
func (v *View) hasReturnedFromShelf() bool {
	for file := range v.Change.Files {
		if v.State.Shelved != "" && !openspec.IsGenerated(file) {
			return true
		}
	}
	return false
}

// unshelve brings the generated files back. It then gives disk.ErrChanged, so that the step reads them.
func (r *Reader) unshelve(ctx context.Context, v *View) error {
	w, err := r.beginWriteOn(ctx, v)
	if err != nil {
		return err
	}
	defer w.end()
	name := v.Change.Name
	saved, err := state.LoadChange(w.State, name)
	if err != nil {
		return err
	}
	files, _ := w.History.Read(saved.Shelved, name.Dir()) // a history that has been deleted since has nothing to bring back
	for file, data := range files {
		if w.Tree.Exists(name.Path(file)) {
			continue
		}
		if err := w.Tree.Swap(name.Path(file), nil, data); err != nil {
			return err
		}
	}
	saved.Shelved = ""
	return cmp.Or(saved.Save(w.State, name), disk.ErrChanged)
}

// isStaleSave reports whether a folder is only an editor's buffer of approvals.md, saved after its change was archived.
func (r *Reader) isStaleSave(v *View) bool {
	_, hasApprovals := v.Change.Files[openspec.ApprovalsFile]
	hasNothingElse := len(v.Change.Files)+len(v.Change.Attachments) == 1
	if !hasApprovals || !hasNothingElse || v.State.Seen != nil || v.edits.author == git {
		return false
	}
	_, isArchived := r.Tree.FindArchived(v.Change.Name)
	return isArchived
}

func (r *Reader) removeStaleSave(ctx context.Context, v *View) (Result, error) {
	w, err := r.beginWriteOn(ctx, v)
	if err != nil {
		return Result{}, err
	}
	defer w.end()
	if _, err := w.recordChange(v, w.Tree.ChangeContents(v.Change), nil); err != nil {
		return Result{}, err
	}
	const event = "approvals.md was saved again after the archive; its text is in the history"
	return Result{Events: []string{event}}, w.removeFolder(v)
}

// removeFolder removes a folder of generated files that the history has.
func (w *writer) removeFolder(v *View) error {
	name := v.Change.Name
	for file, content := range v.Change.Files {
		if err := w.Tree.Swap(name.Path(file), content.Data, nil); err != nil {
			return err
		}
	}
	w.Tree.Prune(name.Dir())
	_, err := w.recordGone(name)
	return err
}
