package change

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// FindCommit finds the commit of the history that a person means.
func (r *Reader) FindCommit(revision string) (history.Hash, error) {
	commit, err := r.History.Resolve(revision)
	if err != nil && !errors.Is(err, history.ErrDamaged) {
		return "", diag.Error(diag.UnknownCommit, 0, err.Error(), "Pick one from specwatch log.")
	}
	return commit, ExplainHistoryError(err)
}

// Restore brings back a change, or with file set one file of it, as a commit has it. What
// it replaces is committed first. Approvals come back only where there are none.
// With no revision, a change that is gone comes back as it last was. One that was dropped gets its code again.
func (e *Engine) Restore(ctx context.Context, change, file, revision string) (Result, error) {
	if err := e.User.RequirePerson("restore a change"); err != nil {
		return Result{}, err
	}
	name, err := transact(ctx, e, func(r *Reader) (openspec.Name, error) {
		name, missing := r.Find(change)
		if missing != nil {
			name = openspec.Name(change) // a deleted change can be restored too
		}
		if missing == nil && revision == "" {
			return name, r.restoreLandedCode(ctx, name)
		}
		commit, err := r.commitToRestore(name, revision)
		if err != nil || !name.Valid() {
			return "", cmp.Or(err, missing)
		}
		old, err := r.History.Read(commit, name.Dir())
		if err != nil {
			return "", ExplainHistoryError(err)
		}
		only := strings.TrimPrefix(path.Clean("/" + file)[1:], name.Dir()+"/")
		if len(old) == 0 || only != "" && old[only] == nil {
			fix := "Pick one from specwatch log " + string(name) + ". For the state before a commit, add ~1 to it."
			return "", diag.Error(diag.NotInCommit, 0, "commit "+revision+" has no "+path.Join(name.Dir(), only), fix)
		}
		if missing == nil {
			return name, r.restore(ctx, r.Load(name), old, only)
		}
		if only != "" {
			old = history.Files{only: old[only]}
		}
		return name, r.bringBack(ctx, name, old)
	})
	if err != nil {
		return Result{}, err
	}
	return e.reopen(ctx, name)
}

// restoreLandedCode is for a change that is there, and whose code has gone from the user's folder since it landed.
func (r *Reader) restoreLandedCode(ctx context.Context, name openspec.Name) error {
	v := r.LookAtCode(ctx, r.Decide(ctx, r.Observe(ctx, name)))
	if v.Code.IsMissing || v.Code.HasVanished {
		if hasLanded, err := r.Keeper().RestoreLanded(ctx, name); hasLanded || err != nil {
			return err
		}
	}
	const fix = "Name a commit with --to; specwatch log lists them."
	return diag.Error(diag.UnknownCommit, 0, string(name)+" is not gone, and no code of it that has landed here is", fix)
}

func (r *Reader) commitToRestore(name openspec.Name, revision string) (history.Hash, error) {
	if revision != "" {
		return r.FindCommit(revision)
	}
	for commit, err := range r.History.Log() {
		if err != nil {
			return "", ExplainHistoryError(err)
		}
		if commit.Message.Trailer(ChangeTrailer) != string(name) {
			continue
		}
		if commit.Message.Trailer(folderTrailer) != "" {
			break // it was archived
		}
		files, err := r.History.Read(commit.Hash, name.Dir())
		hasArtifact := slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(file string) bool { return !openspec.IsGenerated(file) })
		if err != nil || hasArtifact {
			return commit.Hash, ExplainHistoryError(err)
		}
	}
	return "", r.noSuchChange(name)
}

// bringBack makes the folder of a change that is gone.
func (r *Reader) bringBack(ctx context.Context, name openspec.Name, files history.Files) error {
	if err := r.Keeper().Restore(ctx, name); err != nil {
		return err
	}
	w, err := r.beginWrite(ctx)
	if err != nil {
		return err
	}
	defer w.end()
	if w.Tree.Has(name) {
		return disk.ErrChanged
	}
	if err := w.clearSideFolder(name); err != nil {
		return err
	}
	for file, data := range files {
		if file == openspec.ApprovalsFile {
			data = withoutArchiveTick(disk.File{Data: data})
		}
		if err := w.put(sideFolder(name)+"/"+file, nil, data); err != nil {
			return err
		}
	}
	if err := w.Tree.Move(sideFolder(name), name.Dir()); err != nil {
		return disk.Unwritable(name.Dir(), err)
	}
	return w.park(name)
}

// restore gives a change its old files: all of them, or only one.
func (r *Reader) restore(ctx context.Context, v *View, old history.Files, only string) error {
	name := v.Change.Name
	unignored := r.unignoredContents(ctx, v)
	now := r.Tree.ChangeContents(v.Change)
	files := []string{only}
	if only == "" {
		// A private file is in no commit, and must not be deleted for that.
		files = slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(unignored))
		slices.Sort(files)
	}

	w, err := r.beginWrite(ctx)
	if err != nil {
		return err
	}
	defer w.end()
	if err := w.expectSameFiles(v); err != nil {
		return err
	}
	if _, err := w.recordChange(v, unignored, nil); err != nil {
		return err
	}
	for _, file := range slices.Compact(files) {
		data := old[file]
		if file == openspec.ApprovalsFile {
			keepsTodays := data == nil || only == "" && now[file] != nil
			if keepsTodays {
				continue
			}
			data = withoutArchiveTick(disk.File{Data: data})
		}
		if err := w.replace(name.Path(file), now[file], data); err != nil {
			return err
		}
		// An attempt that failed may have left it right, and not synced.
		if err := w.Tree.SyncPath(path.Dir(name.Path(file))); err != nil {
			return err
		}
	}
	if err := w.syncHistory(); err != nil {
		return err
	}
	return w.park(name)
}

// replace is put, unless the file has that text already.
func (w *writer) replace(file string, old, data []byte) error {
	if isSame(old, data) {
		return nil
	}
	return w.put(file, old, data)
}
