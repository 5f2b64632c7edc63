package query

import (
	"context"
	"slices"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
)

// Check is the gate for CI. It fails on invalid deltas, voided approvals and
// changes that conflict, and needs neither the history nor local state.
func (q *Queries) Check(ctx context.Context) (*Validation, error) {
	return ask(ctx, q.engine.Peek, func(r *change.Reader) (*Validation, error) {
		names, err := r.Tree.Changes()
		views := r.DecideAll(ctx, names, r.Load)
		openspec.Each(views, func(v *change.View) *change.View { return r.CheckCode(ctx, v) })
		overlaps := addOverlaps(views)
		byName := map[string]*change.View{}
		for _, v := range views {
			byName[string(v.Change.Name)] = v
		}
		items := openspec.Each(views, func(v *change.View) Item {
			item := changeItem(v)
			item.Problems = gateProblems(v)
			for _, other := range overlapping(overlaps[item.ID]) {
				item.Problems = append(item.Problems, conflicts(r, byName[other], v)...)
			}
			return item
		})
		return judge(append(configItem(r, views), items...), false), err
	})
}

// overlapping names each change of some overlaps once.
func overlapping(overlaps []merge.Overlap) (names []string) {
	for _, overlap := range overlaps {
		names = append(names, overlap.With...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// gateProblems are a change's problems, with voided approvals and conflicts with the spec as errors.
func gateProblems(v *change.View) diag.Problems {
	voided := slices.DeleteFunc(slices.Clone(v.Decision.Problems), func(p diag.Problem) bool { return p.Code != diag.ApprovalVoided })
	problems := slices.Concat(v.Decision.Invalid, voided)
	for i, p := range problems {
		if p.Code == diag.ApprovalVoided || p.Code == merge.Conflict.Code() {
			problems[i].Level = diag.ErrorLevel
		}
	}
	if v.Code.IsMissing {
		problems = append(problems, diag.Warning(diag.Finding, 0, "this clone does not have the change's code yet", ""))
	}
	return problems
}

// conflicts says what would go wrong with the second change once the first is archived.
func conflicts(r *change.Reader, first, second *change.View) diag.Problems {
	answers := merge.Answers{}
	for _, question := range second.Decision.Merge.Questions {
		answers[string(question.ID)] = question.Answer
	}
	input := second.Change.MergeInput(r.Specs)
	input.Answer = answers.For
	problems := merge.Clash(first.Decision.Merge, input)
	for i, p := range problems {
		message := "this conflicts with " + string(first.Change.Name) + ": once that is archived, " + p.Message
		const fix = "Agree on one text, or archive one change and rebase the other."
		problems[i] = diag.Error(diag.Conflict, p.Line, message, fix).In(p.File)
	}
	return problems
}
