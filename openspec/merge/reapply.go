package merge

import (
	"fmt"
	"slices"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge/account"
	"specwatch/openspec/spec"
)

// Subject is a requirement of a domain.
type Subject struct {
	Domain Domain `json:"domain"`
	Name   string `json:"name"`
}

// Undone is a requirement that is back to how it was before an archived change.
type Undone struct {
	Subject
	Folder string  `json:"change"`
	Op     spec.Op `json:"op"`
	// File is the main spec, and Line the requirement's there; 0 where it is missing.
	File string `json:"file"`
	Line int    `json:"line"`
}

// Problem is the undone merge as a warning.
func (u Undone) Problem() diag.Problem {
	text := fmt.Sprintf("%s is as it was before %s %s it, as if an old copy of the spec had been saved",
		diag.Quote(u.Name), u.Folder, u.Op)
	if u.Op == spec.Added {
		text = fmt.Sprintf("%s is gone, though %s added it, as if an old copy of the spec had been saved", diag.Quote(u.Name), u.Folder)
	}
	fix := "Run specwatch reapply to put the merge back, or specwatch audit --accept if this is meant."
	return diag.Warning(diag.MergeUndone, u.Line, text, fix).In(u.File)
}

// Reapplied is a spec with its undone merges put back.
type Reapplied struct {
	Text   string
	Undone []Undone
	// Problems say why the text cannot be saved.
	Problems diag.Problems
}

// Reapply goes through the merges of some archives, oldest first, and does again each step that the
// spec shows no trace of. A requirement that has been edited in any other way is left as it is.
// So is one that is missing because it has been moved to another of the specs.
func Reapply(specs Specs, domain Domain, archives []*Archived) Reapplied {
	main := specs.Main(domain)
	if main.Document == nil || main.Document.Problems.Block() {
		return Reapplied{}
	}
	job := newMerger(Input{Specs: specs}).newJob(main, spec.ParseDelta(""), main.File)
	r := replay{job: job, lastStep: map[*entry]Undone{}, texts: map[*entry]string{}}
	r.survey(archives)
	for _, a := range archives {
		merged, hasReceipt := a.Receipt.For(main.Domain)
		for _, step := range merged.Steps {
			if !slices.Contains(a.Accepted, Subject{main.Domain, step.Name}) {
				r.redo(step, a.Folder)
			}
		}
		if !hasReceipt {
			r.yieldTo(a)
		}
	}
	return r.result()
}

// replay is a spec with the steps that have been done again.
type replay struct {
	*job
	lastStep map[*entry]Undone
	// texts has, for each requirement, the texts of the steps that wrote it.
	texts map[*entry]string
	// renames has the new name for each folded old one, and added the folded names of the scenarios that any step wrote.
	renames map[string]string
	added   map[string]bool
	// elsewhere has the folded name and the statement of each requirement in the other specs, once they have been needed.
	elsewhere map[string]bool
}

// survey notes what later steps have done, which an earlier one has to be read in the light of.
func (r *replay) survey(archives []*Archived) {
	r.renames, r.added = map[string]string{}, map[string]bool{}
	for _, a := range archives {
		merged, _ := a.Receipt.For(r.main.Domain)
		for _, step := range merged.Steps {
			if step.Op == spec.Renamed {
				r.renames[spec.Fold(step.From)] = step.Name
			}
			after, _ := parseVersion(step.After)
			for _, p := range after.parts {
				r.added[spec.Fold(p.name)] = true
			}
		}
	}
}

// findRenamed finds a requirement by a name that it has, or has had.
func (r *replay) findRenamed(name string) []*entry {
	for range len(r.renames) {
		if found := r.find(name, false); len(found) > 0 {
			return found
		}
		name = r.renames[spec.Fold(name)]
	}
	return r.find(name, false)
}

func (r *replay) isElsewhere(v version) bool {
	if r.elsewhere == nil {
		r.elsewhere = map[string]bool{}
		for _, domain := range r.Specs.Domains() {
			if doc := r.Specs.Main(domain).Document; doc != nil && domain != r.main.Domain {
				for _, other := range doc.Requirements {
					r.elsewhere[spec.Fold(other.Name)+"\n"+doc.BodyOf(other.Block)] = true
				}
			}
		}
	}
	return r.elsewhere[spec.Fold(v.name)+"\n"+v.statement]
}

func (r *replay) redo(step Step, folder string) {
	before, _ := parseVersion(step.Before)
	after, hasText := parseVersion(step.After)
	var e *entry
	switch {
	case step.Op == spec.Added && hasText:
		e = r.redoAddition(after)
	case step.Op == spec.Modified && hasText:
		e = r.redoEdit(step.Name, before, after)
	case step.Op == spec.Removed:
		e = r.redoRemoval(step.Name, before)
	case step.Op == spec.Renamed:
		e = r.redoRename(step.From, step.Name)
	}
	if e == nil {
		return
	}
	r.lastStep[e] = Undone{Subject: Subject{r.main.Domain, step.Name}, Folder: folder, Op: step.Op, File: r.main.File}
	r.texts[e] += "\n\n" + step.After
}

func (r *replay) redoAddition(after version) *entry {
	if len(r.find(after.name, true)) > 0 {
		return nil
	}
	for _, e := range r.entries {
		switch {
		case e.removed && spec.Fold(e.name) == spec.Fold(after.name):
			e.removed, e.now = false, &after
			return e
		case !e.removed && after.statement != "" && r.version(e).statement == after.statement:
			return nil // it has been retitled
		}
	}
	e := &entry{name: after.name, origin: after.name, now: &after}
	r.add(e)
	return e
}

func (r *replay) redoEdit(name string, before, after version) *entry {
	for _, e := range r.findRenamed(name) {
		current := r.version(e)
		backward := threeWay{winner: SpecWins}
		undone := backward.versions(after, current.alignedTo(after), before.alignedTo(after), nil)
		if len(backward.conflicts) > 0 || !undone.says(current) || len(after.parts) > len(before.parts) && r.hasOwnScenario(current, before) {
			continue // some of the edit is there, or something has taken its place
		}
		forward := threeWay{winner: SpecWins}
		redone := forward.versions(before, current.alignedTo(before), after.alignedTo(before), nil)
		if len(forward.conflicts) == 0 && !redone.says(current) {
			e.now = &redone
			return e
		}
	}
	return nil
}

// hasOwnScenario reports whether a requirement has a scenario that no archive knows
// of. That may be one which a step added, retitled and edited by hand.
func (r *replay) hasOwnScenario(current, before version) bool {
	known := before.byName()
	return slices.ContainsFunc(current.parts, func(p piece) bool {
		return known[spec.Fold(p.name)] == nil && !r.added[spec.Fold(p.name)]
	})
}

func (r *replay) redoRemoval(name string, before version) *entry {
	for _, e := range r.find(name, false) {
		current := r.version(e)
		if e.source == nil || !e.isSetAside() && current.opensWith(before) {
			e.removed, e.leavesTail = true, !current.says(before)
			return e
		}
	}
	return nil
}

func (r *replay) redoRename(from, to string) *entry {
	old, taken := r.find(from, false), r.find(to, false)
	switch {
	case len(old) == 0:
	case len(taken) == 0:
		r.rename(old[0], to)
		return old[0]
	case old[0].source == nil:
		old[0].removed = true // it was only added again because it has this other name now
	}
	return nil
}

// yieldTo takes back what has been done again to the requirements that
// another tool's archive names, since nothing says what that made of them.
func (r *replay) yieldTo(a *Archived) {
	for e := range r.lastStep {
		isNamed := func(m Mention) bool {
			return m.is(r.main.Domain, e.parts) || m.is(r.main.Domain, spec.SplitName(e.origin))
		}
		if slices.ContainsFunc(a.Mentions, isNamed) {
			r.forget(e)
		}
	}
}

func (r *replay) forget(e *entry) {
	delete(r.lastStep, e)
	e.removed = e.source == nil
	if e.source != nil {
		e.name, e.parts, e.now = e.source.Name, spec.SplitName(e.source.Name), nil
	}
}

// differs reports whether the steps, taken together, have altered a requirement.
func (r *replay) differs(e *entry) bool {
	if e.source == nil || e.removed {
		return (e.source == nil) != e.removed
	}
	return e.name != e.source.Name || !r.version(e).says(versionOf(r.doc, *e.source))
}

func (r *replay) result() (result Reapplied) {
	for _, e := range r.entries {
		undone, redone := r.lastStep[e]
		if !redone || !r.differs(e) || e.source == nil && r.isElsewhere(*e.now) {
			r.forget(e)
			continue
		}
		if e.source != nil {
			undone.Line = e.source.Line
		} else {
			undone.Op = spec.Added
		}
		result.Undone = append(result.Undone, undone)
		r.Effects = append(r.Effects, Effect{Op: spec.Added})
		r.claimFor(spec.Operation{}, e, account.Claim{Whole: true})
		r.bringBack(r.texts[e])
	}
	if len(result.Undone) > 0 {
		result.Text = r.finish()
		result.Problems = r.Problems
	}
	return result
}

// bringBack notes the hard breaks of a step's text, and those of its definitions that the spec has lost.
func (r *replay) bringBack(text string) {
	r.breaks.Note(text)
	inSpec := byLabel(r.doc.Definitions)
	for _, d := range spec.Parse(text).Definitions {
		if _, defined := inSpec[d.Label]; !defined {
			d.Text = spec.Normalize(d.Text)
			r.wanted = append(r.wanted, wanted{d, len(r.Effects) - 1})
		}
	}
}
