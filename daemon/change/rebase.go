package change

import (
	"context"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/phases"
)

// Rebase restates a change's deltas against today's specs, and renews its base.
func (e *Engine) Rebase(ctx context.Context, change string, answer merge.Answerer) (Result, error) {
	if err := e.User.RequirePerson("rebase a change"); err != nil {
		return Result{}, err
	}
	name, err := e.Find(ctx, change)
	if err != nil {
		return Result{}, err
	}
	restated, err := transact(ctx, e, func(r *Reader) ([]merge.Source, error) { return r.rebase(ctx, name, answer) })
	if err != nil {
		return Result{}, err
	}
	result, err := e.reopen(ctx, name)
	if len(restated) == 0 {
		result.Events = []string{"the deltas fit today's specs as they are"}
	}
	return result, err
}

// rebase gives the deltas that it has rewritten.
func (r *Reader) rebase(ctx context.Context, name openspec.Name, answer merge.Answerer) ([]merge.Source, error) {
	if !r.Tree.Has(name) {
		return nil, r.noSuchChange(name)
	}
	v := r.Observe(ctx, name)
	r.decideStep(ctx, v, phases.News{Request: phases.Request{Answer: answer}})
	if obstacles := v.rebaseObstacles(); len(obstacles) > 0 {
		return nil, r.refuse(ctx, v, obstacles)
	}
	contents := r.unignoredContents(ctx, v)
	restated := v.Decision.Merge.Restated(v.Change.Deltas)

	w, err := r.beginWriteOn(ctx, v)
	if err != nil {
		return nil, err
	}
	defer w.end()
	if _, err := w.recordChange(v, contents, nil); err != nil {
		return nil, err
	}
	// The deltas go first: with the old base still there, they merge to the same result.
	for _, delta := range restated {
		old := v.Change.Files[v.Change.Local(delta.File)].Data
		if err := w.Tree.Swap(delta.File, old, disk.Encode(delta.Text, old)); err != nil {
			return nil, err
		}
	}
	oldBase, newBase := v.Change.Files[openspec.BaseFile].Data, openspec.EncodeBase(v.Decision.Merge.Renewed())
	if err := w.Tree.Swap(name.Path(openspec.BaseFile), oldBase, newBase); err != nil {
		return nil, err
	}
	return restated, w.park(name)
}

// rebaseObstacles are the errors, and the open questions whose answer decides a delta's new text.
func (v *View) rebaseObstacles() diag.Problems {
	obstacles := append(v.Change.Problems.Errors(), v.Decision.Merge.Problems.Errors()...)
	for _, q := range v.Decision.Merge.Open() {
		if q.Kind == merge.Conflict || q.Kind == merge.WhichDomain {
			obstacle := q.ProblemFor("rebase")
			obstacle.Level = diag.ErrorLevel
			obstacles = append(obstacles, obstacle)
		}
	}
	return obstacles
}
