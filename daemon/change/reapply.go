package change

import (
	"context"
	"slices"
	"strings"

	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
)

// ArchiveWarnings are of the recent archives: those whose merge a main spec has lost, and those that have bypassed specwatch.
func (r *Reader) ArchiveWarnings() (warnings diag.Problems) {
	folders := r.recentFolders()
	for _, lost := range r.Tree.FindUndone(&r.engine.archives, r.Specs, folders) {
		for _, undone := range lost.Undone {
			warnings = append(warnings, undone.Problem())
		}
	}
	for _, folder := range r.Bypassed(folders) {
		warnings = append(warnings, BypassWarning(folder))
	}
	return warnings
}

// Reapply puts back the merges that the main specs have lost: all of them, or one domain's.
func (e *Engine) Reapply(ctx context.Context, domain string) ([]merge.Undone, error) {
	if err := e.User.RequirePerson("change a main spec"); err != nil {
		return nil, err
	}
	return transact(ctx, e, func(r *Reader) ([]merge.Undone, error) {
		specs, err := r.findLostMerges(domain)
		if err != nil {
			return nil, err
		}
		w, err := r.beginWrite(ctx)
		if err != nil {
			return nil, err
		}
		defer w.end()
		restored := []merge.Undone{}
		for _, lost := range specs {
			if err := w.reapply(lost); err != nil {
				return nil, err
			}
			restored = append(restored, lost.Undone...)
		}
		return restored, nil
	})
}

func (r *Reader) findLostMerges(domain string) ([]openspec.Reapplied, error) {
	only := r.FindSpec(domain)
	if domain != "" && only.Document == nil {
		return nil, r.NoSuchSpec(domain)
	}
	folders, err := r.Tree.Archives()
	if problems := r.Tree.UnreadableReceipts(folders); problems != nil {
		return nil, problems
	}
	specs := r.Tree.FindUndone(&r.engine.archives, r.Specs, folders)
	return slices.DeleteFunc(specs, func(lost openspec.Reapplied) bool { return domain != "" && lost.Spec.Domain != only.Domain }), err
}

// reapply commits a spec as it is, and then with its merges.
func (w *writer) reapply(lost openspec.Reapplied) error {
	if lost.Problems.Block() {
		return lost.Problems.Errors()
	}
	write := lost.Spec.Becomes(lost.Text)
	if err := w.Tree.Expect(write.Path, write.Before); err != nil {
		return err
	}
	file := strings.TrimPrefix(write.Path, openspec.Dir+"/")
	if _, err := w.commit(w.treeMessage("update "+file), history.Edit{Files: history.Files{write.Path: write.Before}}); err != nil {
		return err
	}
	if err := w.Tree.Swap(write.Path, write.Before, write.After); err != nil {
		return err
	}
	message := w.treeMessage("reapply merges to " + file)
	for _, undone := range lost.Undone {
		message.Body += undone.Folder + ": " + string(undone.Op) + " " + diag.Quote(undone.Name) + "\n"
	}
	_, err := w.commit(message, history.Edit{Files: history.Files{write.Path: write.After}})
	return err
}
