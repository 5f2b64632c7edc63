package query

import (
	"context"
	"slices"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/diag"
)

// Patch is some of what has been written for a change outside its folder, as a diff.
type Patch struct {
	Change openspec.Name `json:"change"`
	Files  []string      `json:"files"`
	Diff   string        `json:"diff"`
}

// Code is the change's code as it is now.
func (q *Queries) Code(ctx context.Context, text string) (Patch, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Patch, error) {
		name, err := r.Find(text)
		if err != nil {
			return Patch{}, err
		}
		return patchOf(ctx, r, r.LookAtCode(ctx, r.Decide(ctx, r.Observe(ctx, name))))
	})
}

func patchOf(ctx context.Context, r *change.Reader, v *change.View) (Patch, error) {
	if v.Code.IsMissing {
		const fix = "Look in the clone that has it, or run specwatch land there, and pull."
		return Patch{}, diag.Error(diag.Finding, 0, "this clone does not have the change's code yet", fix)
	}
	looker, err := r.Looker(ctx)
	if err != nil {
		return Patch{}, err
	}
	files, diff, err := looker.Patch(ctx, v.Record, v.Code.Code)
	return Patch{Change: v.Change.Name, Files: change.NotNil(files), Diff: diff}, err
}

// Asides is what the change's agents have written to no effect.
func (q *Queries) Asides(ctx context.Context, text string) (Patch, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Patch, error) {
		name, err := r.Find(text)
		if err != nil {
			return Patch{}, err
		}
		looker, err := r.Looker(ctx)
		if err != nil {
			return Patch{}, err
		}
		patch := Patch{Change: name, Files: []string{}}
		for _, aside := range r.Observe(ctx, name).State.Asides {
			diff, err := looker.AsidePatch(ctx, aside.Commit, aside.Files)
			if err != nil {
				return patch, err
			}
			patch.Files, patch.Diff = slices.Concat(patch.Files, aside.Files), patch.Diff+diff
		}
		return patch, nil
	})
}
