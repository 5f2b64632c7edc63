package merge

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge/account"
	"specwatch/openspec/spec"
)

func (j *job) applyRename(o spec.Operation) {
	old := j.locate(o, o.Name)
	taken := j.find(o.To, false)
	switch {
	case len(taken) > 0 && (old == nil || j.arrived(old) || old.name == o.To):
		if _, known := j.originals[keyOf(j.main.Domain, o.Name)]; known {
			taken[0].origin = o.Name
		}
		j.formerly[spec.Fold(o.Name)] = taken[0]
		j.record(o, Effect{Name: taken[0].name, From: o.Name, Idle: true, Remark: "already done"})
	case old == nil && j.main.Document == nil:
		text := fmt.Sprintf("there is no spec %s, so %s cannot be renamed", j.main.Domain, diag.Quote(o.Name))
		j.fault(diag.UnknownRequirement, o.Line, text, "Check the name of the delta's folder.")
	case old == nil:
		text := fmt.Sprintf("%s has neither %s nor %s", j.main.Domain, diag.Quote(o.Name), diag.Quote(o.To))
		j.fault(diag.UnknownRequirement, o.Line, text, j.suggest(o.Name))
	case len(taken) > 0 && taken[0] != old:
		text := fmt.Sprintf("%s has both %s and %s", j.main.Domain, diag.Quote(o.Name), diag.Quote(o.To))
		j.fault(diag.NameTaken, o.Line, text, "Choose another new name.")
	default:
		j.renameEntry(o, old)
	}
}

func (j *job) renameEntry(o spec.Operation, old *entry) {
	j.formerly[spec.Fold(o.Name)] = old
	effect := Effect{Name: o.To, From: old.name, Before: j.version(old).String()}
	j.original(old, "")
	if spec.Fold(old.name) != spec.Fold(o.Name) {
		text := fmt.Sprintf("%s has been renamed to %s in the spec, and this change renames it to %s",
			diag.Quote(o.Name), diag.Quote(old.name), diag.Quote(o.To))
		if j.question(Conflict, o, text, Stakes{old.name, o.To}) == SpecWins {
			j.restateAs(o, "")
			j.record(o, Effect{Name: old.name, From: o.Name, Idle: true, Remark: "the spec's name stays"})
			return
		}
		from, to := spec.Headline(spec.Canonical, titleFor(old.name)), spec.Headline(spec.Canonical, titleFor(o.To))
		j.restateAs(o, fmt.Sprintf("- FROM: `%s`\n- TO: `%s`", from, to))
	}
	j.rename(old, o.To)
	effect.After = j.version(old).String()
	j.record(o, effect)
	j.claimFor(o, old, account.Claim{})
}

// arrived reports whether a requirement is one that this delta adds, merged already.
func (j *job) arrived(e *entry) bool {
	o, ok := j.arriving[spec.Fold(e.name)]
	return ok && j.version(e).opensWith(j.written(o))
}

func (j *job) applyRemoval(o spec.Operation) {
	isUnknown := func(name string) bool { return len(j.find(name, false)) == 0 && j.formerly[spec.Fold(name)] == nil }
	if _, known := j.recorded(o.Name, false); o.Short != "" && !known && isUnknown(o.Name) {
		o.Name = o.Short
	}
	e := j.locate(o, o.Name)
	switch {
	case e == nil && j.formerly[spec.Fold(o.Name)] != nil, e != nil && e.renamed:
		j.fault(diag.Contradiction, o.Line, diag.Quote(o.Name)+" is both RENAMED and REMOVED", "Keep one of the two.")
	case e == nil:
		j.removeMissing(o)
	case j.arrived(e):
		j.alreadyRemoved(o)
	case !j.removesOnlyScenarios(o, e):
		j.remove(o, e)
	}
}

// removesOnlyScenarios settles a REMOVED that lists some of a requirement's scenarios and not its
// statement, which may mean that only those go. It is false where the whole requirement is to go.
func (j *job) removesOnlyScenarios(o spec.Operation, e *entry) bool {
	if o.Scenarios() == 0 || spec.Normative(j.delta.Text[o.Body:o.End]) {
		return false
	}
	before := j.version(e)
	listed := versionOf(j.delta.Document, o.Requirement).alignedTo(before).byKey()
	after := before
	after.parts = slices.DeleteFunc(slices.Clone(before.parts), func(p piece) bool { return listed[p.key].scenario })
	if !after.hasScenarios() || len(after.parts) == len(before.parts) {
		return false
	}
	text := diag.Quote(o.Name) + " is REMOVED, but leaves out some of its scenarios; keep removes only those that it lists"
	if j.question(Omitted, o, text, Stakes{before.String(), after.String()}) == Drop {
		return false
	}
	j.original(e, "")
	*e.now, _ = keepingTails(before, after, nil)
	j.record(o, Effect{Op: spec.Modified, Name: e.name, Remark: "only the listed scenarios go", Before: before.String(), After: e.now.String()})
	j.claimFor(o, e, account.Claim{Whole: true})
	return true
}

// removeMissing refuses a name that looks like a mistyped one, unless the spec is known to have had it.
func (j *job) removeMissing(o spec.Operation) {
	if _, known := j.recorded(o.Name, false); !known {
		if near, sure := j.near(o.Name, typo); len(near) > 0 || !sure {
			text := fmt.Sprintf("%s has no requirement %s", j.main.Domain, diag.Quote(o.Name))
			j.fault(diag.UnknownRequirement, o.Line, text, j.suggest(o.Name))
			return
		}
	}
	j.alreadyRemoved(o)
}

func (j *job) alreadyRemoved(o spec.Operation) {
	text := fmt.Sprintf("%s is not in %s, so there is nothing to remove", diag.Quote(o.Name), j.main.Domain)
	fix := "Check the name and the domain."
	if _, known := j.recorded(o.Name, false); known {
		fix = "It has been removed since this change was written."
	}
	j.Problems = append(j.Problems, diag.Warning(diag.AlreadyRemoved, o.Line, text, fix).In(j.file))
	j.record(o, Effect{Idle: true, Remark: "already gone"})
}

func (j *job) remove(o spec.Operation, e *entry) {
	current := j.version(e)
	original, _ := j.original(e, "")
	base, ok := original.version()
	going := current
	if !j.literal || !base.says(current) {
		base, going = base.withoutLastTail(), current.withoutLastTail()
	}
	text := diag.Quote(e.name) + " has been edited in the spec since this change asked to remove it"
	if ok && !base.says(going) && j.question(Conflict, o, text, Stakes{Spec: current.String()}) == SpecWins {
		j.restateAs(o, "")
		j.record(o, Effect{Name: e.name, Idle: true, Remark: "kept, since it was edited"})
		return
	}
	if spec.Fold(e.name) != spec.Fold(o.Name) {
		j.restateAs(o, strings.Replace(spec.Normalize(j.delta.Text[o.Start:o.Last()]), o.Name, e.name, 1))
	}
	e.removed, e.leavesTail = true, !going.says(current)
	effect := Effect{Name: e.name, Before: going.String()}
	if e.leavesTail {
		effect.Remark = tailStays
	}
	j.record(o, effect)
	j.claimFor(o, e, account.Claim{Whole: true})
}

const alreadyThere = "already there"

func (j *job) applyAddition(o spec.Operation) {
	change := j.written(o)
	// One that has been set aside, as removed or for the future, is not the one that is added now.
	found := slices.DeleteFunc(j.find(o.Name, false), func(e *entry) bool { return e.isSetAside() && !o.SetAside })
	if len(found) == 0 {
		j.addNew(o, change)
		return
	}
	if i := slices.IndexFunc(found, func(e *entry) bool { return j.version(e).opensWith(change) }); i >= 0 {
		j.record(o, Effect{Name: found[i].name, Idle: true, Remark: alreadyThere})
		j.claimFor(o, found[i], account.Claim{})
		return
	}
	e := j.choose(o, found)
	current := j.version(e)
	text := fmt.Sprintf("%s is ADDED, but %s has it already, with other text", diag.Quote(o.Name), j.main.Domain)
	if !j.isOwnText(e) && j.question(Existing, o, text, Stakes{current.String(), change.String()}) == Keep {
		j.decline(o, e, "the spec's text stays")
		return
	}
	change, _ = keepingTails(current, change.alignedTo(current), nil)
	e.now.statement, e.now.comments, e.now.parts = change.statement, change.comments, change.parts
	j.record(o, Effect{Op: spec.Modified, Name: e.name, Remark: "replaced", Before: current.String(), After: e.now.String()})
	j.claimFor(o, e, account.Claim{Whole: true})
}

// addNew adds a requirement that the spec lacks. A full spec may only be an
// old copy, from before the requirement was removed, so that is asked.
func (j *job) addNew(o spec.Operation, change version) {
	if tail := change.lastTail(); j.literal && len(tail) > 0 && j.specHas(strings.Join(tail, "")) {
		// It stayed when the requirement was removed.
		j.insert(o, change.withoutLastTail(), "")
		j.claims[len(j.claims)-1].Delta.End = j.delta.TailStart(o.Requirement)
		return
	}
	outside := diag.Quote(o.Name) + " is outside the ADDED, MODIFIED, REMOVED and RENAMED sections"
	if o.Unplaced && j.question(Unmatched, o, outside, Stakes{Change: o.Name}) == Skip {
		j.decline(o, nil, "skipped: it is outside the sections")
		return
	}
	original, known := j.recorded(o.Name, false)
	if j.delta.Full && !known {
		gone := Original{Domain: j.main.Domain, Name: o.Name}
		j.unproven = append(j.unproven, unproven{original: gone, change: change})
	}
	if replaced, ok := parseVersion(original.Replaced.Text); j.delta.Full && ok && replaced.says(change) {
		text := fmt.Sprintf("%s would come back, though %s removed it", diag.Quote(o.Name), original.Replaced.By)
		if j.question(Conflict, o, text, Stakes{Change: change.String()}) == SpecWins {
			j.restateAs(o, "")
			j.decline(o, nil, "stays removed")
			return
		}
	}
	j.insert(o, change, "")
}

func (j *job) insert(o spec.Operation, v version, remark string) {
	e := &entry{name: v.name, origin: v.name, now: &v}
	j.add(e)
	j.record(o, Effect{Op: spec.Added, Remark: remark, After: v.String()})
	j.claimFor(o, e, account.Claim{})
}

// decline records that an answer keeps an operation's text out. e is the requirement that stays, if there is one.
func (j *job) decline(o spec.Operation, e *entry, remark string) {
	effect := Effect{Idle: true, Remark: remark}
	if e != nil {
		effect.Name = e.name
	}
	j.record(o, effect)
	j.claimFor(o, e, account.Claim{Declined: true})
}

func list(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
