// Package account checks a merge line by line, before it is saved.
//
//   - Each line of the old spec is in the new one, or belongs to a statement or
//     scenario that the delta replaces or removes. Those are listed as going.
//   - Each line inside a delta's requirement is in the new spec, or is a note
//     such as "(Previously: …)". Those are listed as left out.
//
// The merge only says where it has worked. Where a requirement ends is worked out again
// here, with a CommonMark parser, so that the check does not share the merge's mistakes.
package account

import (
	"maps"
	"path"
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// Line is a line of a spec or a delta.
type Line struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
}

// Range is the bytes of a text from Start up to End. The zero value is no text.
type Range struct{ Start, End int }

// Claim is what the merge says of one operation.
type Claim struct {
	// Spec is the requirement in the old spec, from its heading on. It is empty for one that is added.
	Spec Range
	// Delta runs from the operation's heading to the next operation. It is empty where no text is to arrive.
	Delta Range
	// After is the requirement as the merge leaves it.
	After string
	// Whole is set where any of its scenarios may go, and not only those that the delta rewrites.
	Whole bool
	// Definition is set where Spec is a footnote or link definition that is replaced.
	Definition bool
	// Declined is set where an answer keeps the delta's text out.
	Declined bool
	// Superseded is earlier text of the requirement. The delta may repeat lines of it that the spec has lost since.
	Superseded string
}

// Merge is one delta applied to one spec.
type Merge struct {
	Old, New, Delta string
	Claims          []Claim
	// Unwanted are the delta's definitions that an answer keeps out.
	Unwanted []string
}

// Entry accounts for one claim.
type Entry struct {
	Going   []Line // of the old spec
	LeftOut []Line // of the delta
}

// Account is the verdict on a merge. It may be saved only if Lost and Missing are empty.
type Account struct {
	Entries []Entry // one for each claim
	// Lost are lines of the old spec that would go, though the delta does not name them.
	Lost []Line
	// Missing are lines of the delta's requirements that would not arrive.
	Missing []Line
}

// Check accounts for every line of a merge.
func Check(m Merge) Account {
	a := Account{Entries: make([]Entry, len(m.Claims))}
	old := linesOf(m.Old)
	owners := ownersOf(old, m.Claims)
	written, lost := beyondUnclaimed(old, owners, m.New)
	if lost != nil {
		a.Lost = lost
		return a
	}
	delta := linesOf(m.Delta)
	a.checkSpec(m, old, delta, owners, maps.Clone(written))
	a.checkDelta(m, delta, written)
	return a
}

const unclaimed = -1

// ownersOf gives each line of the old spec the last claim that covers it.
func ownersOf(old []spec.Line, claims []Claim) []int {
	owners := slices.Repeat([]int{unclaimed}, len(old))
	for i, claim := range claims {
		first, end := within(old, claim.Spec)
		for line := first; line < end; line++ {
			owners[line] = i
		}
	}
	return owners
}

// beyondUnclaimed finds each unclaimed line in the new spec, unchanged and in
// order. It gives the new spec's other lines, or else the first line that is gone.
func beyondUnclaimed(old []spec.Line, owners []int, text string) (others bag, lost []Line) {
	others = bag{}
	next := 0 // the index of the old line that is looked for
	passClaimed := func() {
		for next < len(old) && (owners[next] != unclaimed || old[next].Text == "") {
			next++
		}
	}
	for line := range spec.Split(text) {
		passClaimed()
		if next < len(old) && old[next].Text == line.Text {
			next++
		} else if line.Text != "" {
			others[keyOf(line.Text)]++
		}
	}
	passClaimed()
	if next < len(old) {
		return nil, []Line{lineOf(old[next])}
	}
	return others, nil
}

func linesOf(text string) []spec.Line {
	return slices.AppendSeq(make([]spec.Line, 0, strings.Count(text, "\n")+1), spec.Split(text))
}

func lineOf(line spec.Line) Line { return Line{line.Number, line.Text} }

// within gives the indexes of the lines that start in a range.
func within(lines []spec.Line, r Range) (first, end int) {
	byStart := func(line spec.Line, offset int) int { return line.Start - offset }
	first, _ = slices.BinarySearchFunc(lines, r.Start, byStart)
	end, _ = slices.BinarySearchFunc(lines, r.End, byStart)
	return first, end
}

// bag counts lines by their key.
type bag map[string]int

func bagOf(text string) bag {
	b := bag{}
	for line := range spec.Split(text) {
		b[keyOf(line.Text)]++
	}
	return b
}

// take removes one line from the bag, and reports whether it was there. A blank line always is.
func (b bag) take(line string) bool {
	key := keyOf(line)
	if b[key] == 0 {
		return key == ""
	}
	b[key]--
	return true
}

// keyOf is a line without what a merge may change in it: the level of a
// heading, the form of accents, and the way to a linked file.
func keyOf(line string) string {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "#") {
		line = strings.Trim(line, "# \t")
	}
	return spec.MapLinks(spec.Composed(line), path.Base)
}
