package query

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/agent"
	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/merge"
	"specwatch/phases"
)

// Review is all that a reviewer is shown of a change. It comes from one reading
// of the files, so the digests in its boxes are those of its texts.
type Review struct {
	// Status is nil for an archived change.
	*change.Status
	Name      openspec.Name
	Graph     phases.Graph
	Documents []Document
	// Attachments are the files that are kept with the change, but not read.
	Attachments []string
	Preview     Preview
	History     []Step
	// Output is the end of each run's log.
	Output   map[phases.ID]string
	Watching bool
}

// Review reads an active change, or else an archived one.
func (q *Queries) Review(ctx context.Context, text string) (Review, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Review, error) {
		var review Review
		name, err := r.Find(text)
		if err == nil {
			review = reviewActive(ctx, r, name)
		} else if folder, isArchived := r.Tree.FindArchived(openspec.Name(text)); isArchived {
			review = Review{Name: folder, Documents: archivedDocuments(r, folder)}
			name = r.Tree.NameOf(folder)
		} else {
			return Review{}, err
		}
		const mostSteps = 30
		review.History, _ = stepsOf(r, name, mostSteps) // a damaged history is reported by the next commit
		review.withholdLinkedFiles(r)
		return review, nil
	})
}

func reviewActive(ctx context.Context, r *change.Reader, name openspec.Name) Review {
	v := viewInFull(ctx, r, name)
	review := Review{
		Status:      r.StatusOf(v),
		Name:        name,
		Graph:       v.Graph,
		Documents:   documentsOf(v),
		Attachments: v.Change.Attachments,
		Preview:     previewOf(r, v),
		Output:      map[phases.ID]string{},
		Watching:    r.IsWatched(),
	}
	const shownOutput = 16 << 10
	for _, run := range review.Runs {
		review.Output[run.Phase] = agent.Printable(r.LogTail(run.Log, shownOutput))
	}
	return review
}

// withheld is shown in place of a file that a link puts outside openspec/. A
// stranger's link could otherwise put any file of the project on a page.
const withheld = "This is a link to a file outside openspec/, so it is not shown here. Read it in your editor."

func linksOut(r *change.Reader, file string) bool {
	target, err := filepath.EvalSymlinks(filepath.Join(r.Files, file))
	if err != nil {
		return false // there is nothing to show
	}
	tree, err := filepath.EvalSymlinks(filepath.Join(r.Files, openspec.Dir))
	return err != nil || !strings.HasPrefix(target, tree+string(filepath.Separator))
}

func (review *Review) withholdLinkedFiles(r *change.Reader) {
	for i, document := range review.Documents {
		if linksOut(r, document.Path) {
			review.Documents[i].Text = withheld
		}
	}
	if review.Status == nil {
		return
	}
	for i, problem := range review.Problems {
		if problem.File != "" && linksOut(r, problem.File) {
			review.Problems[i].Message, review.Problems[i].Fix = withheld, ""
		}
	}
	preview := &review.Preview
	isForLinkedSpec := func(effect merge.Effect) bool { return linksOut(r, r.Specs.Main(effect.Domain).File) }
	hasLinkedSpec := slices.ContainsFunc(preview.Effects, isForLinkedSpec)
	for i, question := range preview.Questions {
		if hasLinkedSpec || linksOut(r, question.File) {
			preview.Questions[i].Text, preview.Questions[i].Stakes = withheld, merge.Stakes{}
		}
	}
	preview.Edits = slices.DeleteFunc(preview.Edits, func(edit FileDiff) bool { return linksOut(r, edit.Path) })
	for i, effect := range preview.Effects {
		if linksOut(r, effect.File) || isForLinkedSpec(effect) {
			preview.Effects[i] = merge.Effect{Domain: effect.Domain, Op: effect.Op, Remark: withheld}
		}
	}
}
