package query

import (
	"context"
	"strings"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// Revisions are the notes that have been sent on a change, with what has changed since the latest of each phase.
type Revisions struct {
	Change openspec.Name `json:"change"`
	Notes  []change.Note `json:"notes"`
	// Edits are of the artifacts, and Code is a patch.
	Edits []FileDiff `json:"edits"`
	Code  string     `json:"code"`
}

// Revisions has no edits or code where this clone has not seen the work as it was sent back.
func (q *Queries) Revisions(ctx context.Context, text string) (Revisions, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Revisions, error) {
		name, err := r.Find(text)
		if err != nil {
			return Revisions{}, err
		}
		v := viewInFull(ctx, r, name)
		return Revisions{Change: name, Notes: r.StatusOf(v).Notes, Edits: editsSinceNotes(r, v), Code: codeSinceNotes(ctx, r, v)}, nil
	})
}

func editsSinceNotes(r *change.Reader, v *change.View) []FileDiff {
	all := []FileDiff{}
	for _, node := range v.Graph.Nodes {
		revisedAt := v.State.RevisedAt[node.ID]
		if node.IsPartOfPlan() && revisedAt != "" && v.Decision.LastAnsweredRound(node.ID).Number > 0 {
			edits, _ := editsSince(r, v, revisedAt, node.Files) // a history that has been deleted has none
			all = append(all, edits...)
		}
	}
	return all
}

func codeSinceNotes(ctx context.Context, r *change.Reader, v *change.View) string {
	round := v.Decision.LastAnsweredRound(v.Graph.NodeOfKind(phases.Applying).ID)
	if round.Number == 0 {
		return ""
	}
	return codeSince(ctx, r, v, round)
}

func codeSince(ctx context.Context, r *change.Reader, v *change.View, round evidence.Round) string {
	looker, err := r.Looker(ctx)
	if err != nil || v.Code.IsMissing {
		return ""
	}
	patch, _ := looker.PatchOfFiles(ctx, v.Record, phases.FilesChangedSince(round, v.Code.Files))
	return strings.ToValidUTF8(patch, "?")
}
