package merge

import (
	"fmt"
	"slices"
	"strconv"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge/account"
	"specwatch/openspec/spec"
)

// claim is what the account is told of one operation, and the index of the effect that shows the result.
type claim struct {
	account.Claim
	effect int
}

// claimFor notes where the last effect has worked. e is nil where it has found no requirement.
func (j *job) claimFor(o spec.Operation, e *entry, c account.Claim) {
	if e != nil && e.source != nil {
		c.Spec = account.Range{Start: e.source.Start, End: e.source.Last()}
	}
	if e != nil && !e.removed {
		c.After = j.version(e).String()
	}
	if o.Op == spec.Added || o.Op == spec.Modified {
		c.Delta = j.extent(o)
	}
	j.claims = append(j.claims, claim{c, len(j.Effects) - 1})
}

// extent runs from an operation's heading to the next requirement of the delta.
func (j *job) extent(o spec.Operation) account.Range {
	all := j.delta.Requirements
	next, _ := slices.BinarySearchFunc(all, o.Start+1, func(r spec.Requirement, at int) int { return r.Start - at })
	if next == len(all) {
		return account.Range{Start: o.Start, End: j.delta.Stop}
	}
	return account.Range{Start: o.Start, End: all[next].Start}
}

// balance has every line of the merged text accounted for. It gives each effect
// the lines that go and those that are left out, and refuses any other loss.
func (j *job) balance(merged string) {
	m := account.Merge{Old: j.doc.Text, New: merged, Delta: j.delta.Text, Unwanted: j.unwanted}
	for _, c := range j.claims {
		m.Claims = append(m.Claims, c.Claim)
	}
	result := account.Check(m)
	for i, entry := range result.Entries {
		effect := &j.Effects[j.claims[i].effect]
		effect.Going = append(effect.Going, entry.Going...)
		effect.LeftOut = append(effect.LeftOut, entry.LeftOut...)
	}
	if j.Problems.Block() {
		return // the lines of an operation that has failed are no further news
	}
	if len(result.Lost) > 0 {
		j.Problems = append(j.Problems, diag.Error(diag.LineLost, result.Lost[0].Number,
			"the merge would lose "+describe(result.Lost)+", which the delta does not name",
			`Give that text a "##" heading of its own, or repeat it in the delta.`).In(j.main.File))
	}
	if len(result.Missing) > 0 {
		j.fault(diag.LineNotMerged, result.Missing[0].Number, describe(result.Missing)+" would not reach "+j.main.File,
			`Put it in the requirement's statement or under a "#### Scenario:", or take it out of the delta.`)
	}
}

// retire deletes a spec whose requirements have all been removed, if rest holds nothing of its own.
func (j *job) retire(rest string) {
	going, lost := account.Retire(j.doc.Text, rest)
	if len(lost) > 0 {
		j.Problems = append(j.Problems, diag.Error(diag.LineLost, lost[0].Number,
			"deleting this spec would lose "+describe(lost)+", which is in no requirement",
			"Move or delete that text first, or keep the spec with --answer retire=no.").In(j.main.File))
		return
	}
	last := &j.Effects[len(j.Effects)-1]
	last.Going = append(last.Going, going...)
	j.rewrite(j.main, "")
}

// describe names some lines in a message: `"## Runbook" (lines 20, 21)`.
func describe(lines []account.Line) string {
	first := diag.Quote(diag.Shorten(lines[0].Text, 60))
	if len(lines) == 1 {
		return first
	}
	var numbers []string
	for _, line := range lines {
		numbers = append(numbers, strconv.Itoa(line.Number))
	}
	return fmt.Sprintf("%s and what follows (lines %s)", first, list(numbers))
}

// confirm reads the merged text again, and holds that it has the requirements that it should.
func (j *job) confirm(merged *spec.Document) {
	expected := j.remaining()
	found := make(map[string][]spec.Requirement, len(merged.Requirements))
	for _, r := range merged.Requirements {
		found[r.Name] = append(found[r.Name], r)
	}
	for _, e := range expected {
		readsBack := func(r spec.Requirement) bool { return e.now == nil || versionOf(merged, r).isReadingOf(*e.now) }
		if !slices.ContainsFunc(found[e.name], readsBack) {
			j.unfit(e.name + " would not read back as it was written")
			return
		}
	}
	if len(merged.Requirements) != len(expected) || merged.Problems.Block() {
		j.unfit(fmt.Sprintf("it would hold %d requirements, not %d", len(merged.Requirements), len(expected)))
	}
}

func (j *job) unfit(why string) {
	if !j.Problems.Block() {
		j.fault(diag.MergeCheck, 1, fmt.Sprintf("this delta does not fit the headings of %s: %s", j.main.File, why),
			`Use "### Requirement:" and "#### Scenario:" in both files.`)
	}
}
