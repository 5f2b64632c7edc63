package query

import (
	"context"
	"slices"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// Verdict is the result of Check.
type Verdict struct {
	*Validation
	// Changes describes those that have been judged, for a summary.
	Changes func() []Judged `json:"-"`
	// Prefix leads from the top of the repository to the project's root.
	Prefix string `json:"-"`
}

// Judged is what a reviewer should know of a change.
type Judged struct {
	Name       openspec.Name
	IsArchived bool
	// Plan are the planning phases of an active change.
	Plan []phases.Phase
	// Merge is what its archive will do or has done, a line for each requirement.
	Merge     []string
	Diff      string
	Scenarios []evidence.Scenario
	Waivers   []evidence.Waiver
}

// Check is the gate for CI. It fails on invalid deltas and main specs, voided approvals and changes that
// conflict. With a revision, it judges what HEAD has done since. It needs neither the history nor local state.
func (q *Queries) Check(ctx context.Context, since string) (Verdict, error) {
	return ask(ctx, q.engine.Peek, func(r *change.Reader) (Verdict, error) {
		if since != "" {
			return checkSince(ctx, r, since)
		}
		specs := change.InBackground(func() []Item { return faultySpecs(r) })
		views, items, err := checkChanges(ctx, r)
		return verdictOn(r, views, slices.Concat(configItem(r, views), items, specs())), err
	})
}

func verdictOn(r *change.Reader, views []*change.View, items []Item) Verdict {
	verdict := Verdict{Validation: judge(items, false)}
	if r.Clone != nil && r.Clone.Project() != "." {
		verdict.Prefix = r.Clone.Project() + "/"
	}
	verdict.Changes = func() (all []Judged) {
		for _, v := range views {
			all = append(all, judgedActive(v))
		}
		return all
	}
	return verdict
}

func judgedActive(v *change.View) Judged {
	judged := Judged{Name: v.Change.Name, Scenarios: v.Decision.Scenarios, Waivers: v.Decision.Evidence.Waivers}
	for _, phase := range v.Decision.Phases {
		if node, _ := v.Graph.Node(string(phase.ID)); node.Kind == phases.Planning && !node.FollowsCode {
			judged.Plan = append(judged.Plan, phase)
		}
	}
	for _, effect := range v.Decision.Merge.Effects {
		judged.Merge = append(judged.Merge, effect.String())
	}
	for _, rewrite := range v.Decision.Merge.Rewrites {
		judged.Diff += diffOf(rewrite.File, rewrite.Before, rewrite.After).Unified
	}
	return judged
}

// checkChanges gives each active change, and its item.
func checkChanges(ctx context.Context, r *change.Reader) ([]*change.View, []Item, error) {
	names, err := r.Tree.Changes()
	views := r.DecideAll(ctx, names, r.Load)
	openspec.Each(views, func(v *change.View) *change.View { return r.CheckCode(ctx, v) })
	byName, parallel := addOverlaps(views)
	rivalsOf := parallel.Rivals()
	items := openspec.Each(views, func(v *change.View) Item {
		const mostRivals = 3
		item, found := changeItem(v), 0
		item.Problems = gateProblems(v)
		for rival := range rivalsOf(item.ID) {
			problems := conflicts(r, byName[rival], v)
			item.Problems = append(item.Problems, problems...)
			if found += min(1, len(problems)); found == mostRivals {
				break
			}
		}
		return item
	})
	return views, items, err
}

// faultySpecs are the main specs that have errors, such as conflict markers.
func faultySpecs(r *change.Reader) []Item {
	items := openspec.Each(r.Specs.Domains(), func(domain merge.Domain) Item {
		item := Item{ID: string(domain), Type: SpecItem}
		if main := r.Specs.Main(domain); main.Document != nil {
			item.Problems = main.Document.Problems.Errors().In(main.File)
		}
		return item
	})
	return slices.DeleteFunc(items, func(item Item) bool { return len(item.Problems) == 0 })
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
	problems := merge.Clash(first.Decision.Merge, second.Decision.Merge, r.MergeInput(second))
	for i, p := range problems {
		message := "this conflicts with " + string(first.Change.Name) + ": once that is archived, " + p.Message
		const fix = "Agree on one text, or archive one change and rebase the other."
		problems[i] = diag.Error(diag.Conflict, p.Line, message, fix).In(p.File)
	}
	return problems
}
