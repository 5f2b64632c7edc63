package change

import (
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
func (e *Engine) Restore(ctx context.Context, change, file, revision string) (Result, error) {
	if err := e.User.RequirePerson("restore a change"); err != nil {
		return Result{}, err
	}
	name, err := transact(ctx, e, func(r *Reader) (openspec.Name, error) {
		name, missing := r.Find(change)
		if missing != nil {
			name = openspec.Name(change) // a deleted change can be restored too
		}
		commit, err := r.FindCommit(revision)
		if err != nil || !name.Valid() {
			return "", errors.Join(err, missing)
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
		return name, r.restore(ctx, r.Load(name), old, only)
	})
	if err != nil {
		return Result{}, err
	}
	return e.reopen(ctx, name)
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
	}
	return w.park(name)
}

// replace replaces a file that holds old, making its folder where needed.
func (w *writer) replace(file string, old, data []byte) error {
	if isSame(old, data) {
		return nil
	}
	if err := w.Tree.MakeDir(path.Dir(file)); err != nil {
		return err
	}
	return w.Tree.Swap(file, old, data)
}
