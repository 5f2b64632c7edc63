package change

import (
	"context"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// A change builds on another if it says so with depends_on, or if it alters a requirement that only the
// other adds. It is then merged on top of that one. Other changes are read only where one of these applies.

// foundation is what a change builds on.
type foundation struct {
	// isKnown is set once it has been looked for.
	isKnown bool
	// direct are the changes that it waits for, and all has theirs too, the earliest first.
	direct, all []openspec.Name
	// rewrites are the main specs once all of those are archived.
	rewrites []merge.Rewrite
	problems diag.Problems
}

// layer is a change that another builds on. Its view is first decided on alone, and then on its own foundation.
type layer struct {
	view   *View
	direct []openspec.Name
}

// BuildsOn reports whether the change waits for another, directly or not.
func (v *View) BuildsOn(other openspec.Name) bool {
	return slices.Contains(v.foundation.all, other)
}

// MergeInput is what the change's merge was worked out from, with the answers that it has.
func (r *Reader) MergeInput(v *View) merge.Input {
	answers := merge.Answers{}
	for _, question := range v.Decision.Merge.Questions {
		answers[string(question.ID)] = question.Answer
	}
	input := v.Change.MergeInput(r.specsFor(v))
	input.Answer = answers.For
	return input
}

func (r *Reader) specsFor(v *View) merge.Specs {
	if len(v.foundation.rewrites) == 0 {
		return r.Specs
	}
	return merge.After(r.Specs, v.foundation.rewrites)
}

// findFoundation is for a view that has been decided on alone.
func (r *Reader) findFoundation(ctx context.Context, v *View) foundation {
	if len(v.Change.DependsOn)+len(v.Decision.Merge.Absent) == 0 {
		return foundation{}
	}
	r.layersMutex.Lock()
	defer r.layersMutex.Unlock()
	direct, problems := r.directFoundation(v)
	own := &layer{view: v, direct: direct}
	if cycle := r.findCycle(ctx, own, []openspec.Name{v.Change.Name}, map[openspec.Name]bool{}); cycle != nil {
		return foundation{direct: direct, all: direct, problems: append(problems, cycleError(v, cycle))}
	}
	found := r.stack(ctx, direct)
	found.problems = problems
	return found
}

func (r *Reader) directFoundation(v *View) (names []openspec.Name, problems diag.Problems) {
	for _, dependency := range v.Change.DependsOn {
		name, err := r.Find(string(dependency.Name))
		_, isArchived := r.Tree.FindArchived(dependency.Name)
		if err == nil {
			names = append(names, name)
		} else if !isArchived && !r.User.InAgent { // an agent's copy of the tree has no archive
			message := "this depends on " + diag.Quote(string(dependency.Name)) + ", and there is no such change, active or archived"
			const fix = "Correct the name, or merge the branch that has it."
			problems = append(problems, diag.Error(diag.UnknownDependency, dependency.Line, message, fix).In(dependency.File))
		}
	}
	for _, absent := range v.Decision.Merge.Absent {
		if adders := r.activeDeltas().Adders(absent); len(adders) > 0 && !slices.Contains(adders, string(v.Change.Name)) {
			names = append(names, openspec.Name(adders[0]))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), problems
}

// activeDeltasIn indexes what each active change's deltas name.
func activeDeltasIn(tree *openspec.Tree) *merge.Ledger {
	names, _ := tree.Changes() // a failed read stops any write
	return merge.LedgerOf(openspec.Each(names, func(name openspec.Name) *merge.Archived {
		deltas := &merge.Archived{Folder: string(name)}
		deltas.Read(tree.Deltas(name.Dir(), openspec.Among{}))
		return deltas
	}))
}

func (r *Reader) layerOf(ctx context.Context, name openspec.Name) *layer {
	if r.layers[name] == nil {
		v := r.Load(name)
		r.decideOnFoundation(ctx, v, phases.News{})
		direct, _ := r.directFoundation(v) // its own view has the problems
		r.layers[name] = &layer{view: v, direct: direct}
	}
	return r.layers[name]
}

// findCycle gives a way from the start of a trail that comes back on itself, or nil.
func (r *Reader) findCycle(ctx context.Context, from *layer, trail []openspec.Name, isClear map[openspec.Name]bool) []openspec.Name {
	for _, name := range from.direct {
		if slices.Contains(trail, name) {
			return append(trail, name)
		}
		next := r.layerOf(ctx, name)
		if isClear[name] || next.view.foundation.isKnown {
			continue
		}
		if cycle := r.findCycle(ctx, next, append(trail, name), isClear); cycle != nil {
			return cycle
		}
		isClear[name] = true
	}
	return nil
}

func cycleError(v *View, cycle []openspec.Name) diag.Problem {
	var names []string
	for _, name := range cycle {
		names = append(names, string(name))
	}
	message := "these changes wait for each other in a cycle: " + strings.Join(names, " -> ")
	problem := diag.Error(diag.DependencyCycle, 0, message, "Take out a depends_on, or move a requirement to the change that comes first.")
	if len(v.Change.DependsOn) > 0 {
		problem.Line = v.Change.DependsOn[0].Line
		return problem.In(v.Change.DependsOn[0].File)
	}
	return problem.In(v.Change.Name.Dir())
}

// stack merges some changes, and all that they build on, one on top of the other. There must be no cycle among them.
func (r *Reader) stack(ctx context.Context, direct []openspec.Name) foundation {
	found := foundation{isKnown: true, direct: direct}
	for _, name := range direct {
		l := r.layerOf(ctx, name)
		if !l.view.foundation.isKnown {
			l.view.foundation = r.stack(ctx, l.direct)
			r.decideOnFoundation(ctx, l.view, phases.News{})
		}
		below := l.view.foundation
		if found.all == nil {
			found.all = append(slices.Clone(below.all), name)
			found.rewrites = withRewrites(below.rewrites, l.view.Decision.Merge.Rewrites)
			continue
		}
		for _, other := range append(slices.Clone(below.all), name) {
			if slices.Contains(found.all, other) {
				continue
			}
			input := r.MergeInput(r.layers[other].view)
			input.Specs = merge.After(r.Specs, found.rewrites)
			found.all, found.rewrites = append(found.all, other), withRewrites(found.rewrites, merge.Merge(input).Rewrites)
		}
	}
	return found
}

func withRewrites(earlier, later []merge.Rewrite) []merge.Rewrite {
	kept := slices.DeleteFunc(slices.Clone(earlier), func(old merge.Rewrite) bool {
		return slices.ContainsFunc(later, func(r merge.Rewrite) bool { return r.Domain == old.Domain })
	})
	return append(kept, later...)
}

// offer identifies what a change gives to those that build on it.
func (v *View) offer() spec.Digest {
	parts := []string{string(v.Change.Name)}
	for _, rewrite := range v.Decision.Merge.Rewrites {
		parts = append(parts, rewrite.File, rewrite.After)
	}
	for _, name := range v.foundation.direct {
		parts = append(parts, string(name))
	}
	return spec.DigestOf(parts...)
}

// dependentsWarning names the changes that build on one which is to be dropped.
func (r *Reader) dependentsWarning(ctx context.Context, name openspec.Name) diag.Problems {
	names, _ := r.Tree.Changes() // the folder has just been read
	var dependents []openspec.Name
	for _, other := range r.DecideAll(ctx, names, r.Load) {
		if other.BuildsOn(name) {
			dependents = append(dependents, other.Change.Name)
		}
	}
	if len(dependents) == 0 {
		return nil
	}
	return diag.Problems{diag.Warning(diag.WaitsForOther, 0, "these changes build on it: "+phases.SomeOf(dependents), "Mend or drop them too.")}
}
