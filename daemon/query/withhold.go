package query

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
)

// withheld is shown in place of a file that a link puts outside openspec/. A
// stranger's link could otherwise put any file of the project on a page.
const withheld = "This is a link to a file outside openspec/, so it is not shown here. Read it in your editor."

func linksOut(r *change.Reader, file string) bool {
	target, err := filepath.EvalSymlinks(filepath.Join(r.Files, file))
	if err != nil || target == filepath.Join(r.Files, file) && strings.HasPrefix(path.Clean(file), openspec.Dir+"/") {
		return false // there is nothing to show, or no link
	}
	tree, err := filepath.EvalSymlinks(filepath.Join(r.Files, openspec.Dir))
	return err != nil || !strings.HasPrefix(target, tree+string(filepath.Separator))
}

// Attachment reads a file of a change, of an archive or of a spec's folder, by its path from the project's root.
func (q *Queries) Attachment(ctx context.Context, file string) ([]byte, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]byte, error) {
		missing := diag.Error(diag.Missing, 0, "no change or spec has the file "+diag.Quote(file), "")
		isInTree := strings.HasPrefix(file, openspec.ChangesDir+"/") || strings.HasPrefix(file, openspec.SpecsDir+"/")
		if !isInTree || !fs.ValidPath(file) || strings.Contains(filepath.ToSlash(file), "/.") || linksOut(r, file) {
			return nil, missing
		}
		found, err := r.Tree.Read(file, disk.MaxAttachment)
		if err == nil && found.Data == nil {
			return nil, missing
		}
		return found.Data, err
	})
}

func withholdDocuments(r *change.Reader, documents []Document) {
	for i, document := range documents {
		if linksOut(r, document.Path) {
			documents[i].Text = withheld
		}
	}
}

func withoutLinkedFiles(r *change.Reader, edits []FileDiff) []FileDiff {
	return slices.DeleteFunc(edits, func(edit FileDiff) bool { return linksOut(r, edit.Path) })
}

func (review *Review) withholdLinkedFiles(r *change.Reader) {
	withholdDocuments(r, review.Documents)
	if review.Status == nil {
		return
	}
	for i, problem := range review.Problems {
		if problem.File != "" && linksOut(r, problem.File) {
			review.Problems[i].Message, review.Problems[i].Fix = withheld, ""
		}
	}
	for i, note := range review.Notes {
		if note.File != "" && linksOut(r, path.Join(review.Dir, note.File)) {
			review.Notes[i].Quote, review.Notes[i].Change = "", nil
		}
	}
	preview := &review.Preview
	isForLinkedSpec := func(effect merge.Effect) bool { return linksOut(r, r.Specs.Main(effect.Domain).File) }
	hasLinkedText := slices.ContainsFunc(preview.Effects, isForLinkedSpec)
	for i, question := range preview.Questions {
		if hasLinkedText || linksOut(r, question.File) {
			preview.Questions[i].Text, preview.Questions[i].Stakes, preview.Questions[i].Disputes = withheld, merge.Stakes{}, nil
		}
	}
	preview.Edits, review.Revised = withoutLinkedFiles(r, preview.Edits), withoutLinkedFiles(r, review.Revised)
	for i, effect := range preview.Effects {
		if linksOut(r, effect.File) || isForLinkedSpec(effect) {
			preview.Effects[i], hasLinkedText = merge.Effect{Domain: effect.Domain, Op: effect.Op, Remark: withheld}, true
		}
	}
	if hasLinkedText {
		for i := range review.Boxes {
			review.Boxes[i].Details = nil // they may quote it
		}
	}
}
