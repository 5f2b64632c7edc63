package merge

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge/account"
	"specwatch/openspec/spec"
)

// edit is a MODIFIED with the texts that decide its result. current and change are aligned to base.
type edit struct {
	spec.Operation
	base, current, change version
	// kept are the parts of base that the change is silent about, and that stay.
	kept map[string]bool
	// drops is set where an answer lets scenarios go.
	drops   bool
	remarks []string
}

func (j *job) applyEdit(o spec.Operation) {
	change := j.written(o)
	e := j.locate(o, o.Name)
	if e == nil {
		e = j.formerly[spec.Fold(o.Name)]
	}
	if e == nil {
		e = j.unmatched(o, change)
	}
	if e == nil {
		return
	}
	written := change.content()
	original, isNew := j.original(e, written)
	if isNew {
		j.unproven = append(j.unproven, unproven{original: original, change: change})
	}
	before := j.version(e)
	beforeText, base := before.String(), before
	if original.Text != beforeText {
		base, _ = original.version()
	}
	if base.name == "" {
		base = before
	}
	ed := edit{Operation: o, base: base, current: before.alignedTo(base), change: change.alignedTo(base)}
	if !j.literal {
		j.askAboutReplaced(&ed, original.Replaced)
		j.fillIn(&ed)
		j.settleOmitted(&ed)
		ed.keepTails()
	}
	merged, specWon := j.join(&ed, e.name, before)
	joined := !ed.base.says(before)
	if joined {
		ed.remarks = append(ed.remarks, "joined with later edits of the spec")
		j.meetsLaterEdit = j.meetsLaterEdit || !before.says(change)
	}
	if joined || base.name != e.name && j.formerly[spec.Fold(base.name)] == nil {
		j.restateEdit(o, merged, ed.change.hasScenarios(), Earlier{ed.base.String(), fingerprint(written)})
	}
	*e.now = merged
	effect := Effect{Name: e.name, Remark: strings.Join(ed.remarks, "; "), Before: beforeText, After: merged.String()}
	if effect.Before == effect.After {
		effect.Idle, effect.Remark = true, "no difference"
	}
	j.record(o, effect)
	c := account.Claim{Whole: j.literal || ed.drops || joined, Declined: specWon}
	if joined {
		c.Superseded = ed.base.String()
	}
	j.claimFor(o, e, c)
}

// join merges the change's edits with those that the spec has had since. It asks where they overlap.
func (j *job) join(ed *edit, name string, before version) (merged version, specWon bool) {
	t := threeWay{winner: SpecWins}
	merged = t.versions(ed.base, ed.current, ed.change, ed.kept)
	if len(t.conflicts) == 0 {
		return merged, false
	}
	text := fmt.Sprintf("both the spec and this change have edited %s, in %s", diag.Quote(name), list(t.conflicts))
	t.winner = j.question(Conflict, ed.Operation, text, Stakes{before.String(), ed.change.String()})
	j.Questions[len(j.Questions)-1].Disputes = slices.Clone(t.disputes)
	return t.versions(ed.base, ed.current, ed.change, ed.kept), t.winner == SpecWins
}

// fillIn puts the original's text where a MODIFIED only stands in for it,
// and keeps the scenarios that lie in the statement for want of a heading.
func (j *job) fillIn(ed *edit) {
	change := &ed.change
	rule, steps := spec.CutSteps(ed.base.statement)
	change.statement = j.standingFor(change.statement, rule, ed.Line)
	if _, own := spec.CutSteps(change.statement); own == "" && steps != "" {
		text := diag.Quote(ed.Name) + " leaves out the scenarios that have no heading"
		if !change.hasScenarios() || j.question(Omitted, ed.Operation, text, Stakes{Spec: steps}) == Keep {
			change.statement += steps
		}
	}
	inBase := ed.base.byKey()
	for i, p := range change.parts {
		old, known := inBase[p.key]
		if known {
			change.parts[i].body = j.standingFor(p.body, old.body, ed.Parts[i].Line)
			continue
		}
		change.parts[i].body, _ = spec.CutElisions(p.body)
		if p.scenario && ed.Parts[i].Level > 0 && spec.IsPlaceholder(p.body) {
			j.Problems = append(j.Problems, spec.NoSteps(p.name, ed.Parts[i].Line).In(j.file))
		}
	}
}

// standingFor is the text, or else the old text that it stands in for, with any notes that it adds.
// Where only a part of it stands in for old text, nothing says which, so that is refused.
func (j *job) standingFor(text, old string, line int) string {
	if text == old {
		return old
	}
	remarks, standsIn := spec.StandsIn(text)
	if !standsIn {
		text, elision := spec.CutElisions(text)
		if elision != "" && !lineSet(old)[elision] && !hasAllLines(lineSet(text), old) {
			j.fault(diag.PartialText, line, diag.Quote(elision)+" stands for a part of the text under this heading, which would replace all of it",
				"Write that text out in full.")
		}
		return text
	}
	if hasAllLines(lineSet(old), remarks) {
		return old
	}
	return strings.TrimLeft(old+remarks, "\n")
}

// settleOmitted decides which of the parts that a MODIFIED does not repeat will stay.
func (j *job) settleOmitted(ed *edit) {
	ed.kept = map[string]bool{}
	inChange, inCurrent := ed.change.byKey(), ed.current.byKey()
	var scenarios []piece
	var names []string
	var stakes strings.Builder
	for _, p := range ed.base.parts {
		if _, repeated := inChange[p.key]; repeated {
			continue
		}
		ed.kept[p.key] = true
		if _, there := inCurrent[p.key]; there && p.scenario {
			scenarios, names = append(scenarios, p), append(names, diag.Quote(p.name))
			stakes.WriteString(p.String() + "\n")
		}
	}
	text := fmt.Sprintf("%s leaves out the scenario %s", diag.Quote(ed.Name), list(names))
	switch {
	case len(scenarios) == 0:
	case !ed.change.hasScenarios():
		ed.remarks = append(ed.remarks, "its scenarios stay")
	case j.question(Omitted, ed.Operation, text, Stakes{Spec: stakes.String()}) == Keep:
		ed.remarks = append(ed.remarks, "keeps "+list(names))
	default:
		ed.drops, ed.remarks = true, append(ed.remarks, "drops "+list(names))
		for _, p := range scenarios {
			delete(ed.kept, p.key)
		}
	}
}

const tailStays = "text after it that the delta does not name stays"

func (ed *edit) keepTails() {
	var keepsAny bool
	ed.change, keepsAny = keepingTails(ed.base, ed.change, ed.kept)
	if keepsAny {
		ed.remarks = append(ed.remarks, tailStays)
	}
}

// unmatched settles a MODIFIED whose requirement is not there. It gives the
// requirement to modify in its place, or nil once it has dealt with it.
func (j *job) unmatched(o spec.Operation, change version) *entry {
	if original, known := j.recorded(o.Name, true); known {
		j.modifyRemoved(o, change, original)
		return nil
	}
	near, _ := j.near(o.Name, similar)
	var names []Choice
	for _, e := range near {
		names = append(names, Choice(e.name))
	}
	text := fmt.Sprintf("%s is MODIFIED, but %s has no such requirement", diag.Quote(o.Name), j.main.Domain)
	if j.main.Document == nil {
		text = fmt.Sprintf("%s is MODIFIED, but there is no spec %s", diag.Quote(o.Name), j.main.Domain)
	}
	switch choice := j.question(Unmatched, o, text, Stakes{Change: o.Name}, names...); choice {
	case Add:
		j.insert(o, change, "it was listed as MODIFIED")
	case Skip:
		j.decline(o, nil, "skipped: no such requirement")
	default:
		return near[slices.Index(names, choice)]
	}
	return nil
}

// modifyRemoved settles a MODIFIED whose requirement has left the spec since the delta was written.
func (j *job) modifyRemoved(o spec.Operation, change version, original Original) {
	text := diag.Quote(o.Name) + " has been removed from the spec since this change modified it"
	if j.question(Conflict, o, text, Stakes{Change: change.String()}) == SpecWins {
		j.restateAs(o, "")
		j.decline(o, nil, "stays removed")
		return
	}
	if base, _ := original.version(); !change.hasScenarios() {
		change.parts = append(change.parts, base.parts...)
	}
	j.insert(o, change, "it had been removed")
}
