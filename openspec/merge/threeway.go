package merge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"specwatch/openspec/threeway"
)

// threeWay joins the spec's and the change's edits of one original.
type threeWay struct {
	winner    Choice   // who has the last word where the two overlap
	conflicts []string // the pieces where they did
	disputes  []Dispute
}

// Dispute is some lines that both the spec and the change have edited. Piece is the scenario or statement that has them.
type Dispute struct{ Piece, Original, Spec, Change string }

// versions merges piece by piece. Both sides are aligned to base. The parts in
// kept are missing from the change only because it does not speak of them.
func (t *threeWay) versions(base, current, change version, kept map[string]bool) version {
	merged := current
	merged.statement = t.text("the statement", base.statement, current.statement, change.statement)
	merged.comments, merged.parts = change.comments, nil
	inBase, inCurrent, inChange := base.byKey(), current.byKey(), change.byKey()
	for _, key := range order(base, current, change) {
		b, wasThere := inBase[key]
		s, isThere := inCurrent[key]
		c, wanted := inChange[key]
		if kept[key] {
			c, wanted = b, true
		}
		dispute := Dispute{cmp.Or(s.name, c.name), b.body, s.body, c.body}
		switch {
		case isThere && wanted:
			p := s
			p.body, p.comments = t.text(s.name, b.body, s.body, c.body), c.comments
			if c.head != b.head && c.head != s.head && (s.head == b.head || !wasThere || t.changeWins(Dispute{s.name, b.head, s.head, c.head})) {
				p.head, p.name = c.head, c.name
			}
			merged.parts = append(merged.parts, p)
		case isThere && (!wasThere || !s.says(b) && !t.changeWins(dispute)):
			merged.parts = append(merged.parts, s)
		case wanted && (!wasThere || !c.says(b) && t.changeWins(dispute)):
			merged.parts = append(merged.parts, c)
		}
	}
	return merged
}

func (t *threeWay) changeWins(dispute Dispute) bool {
	if n := len(t.conflicts); n == 0 || t.conflicts[n-1] != dispute.Piece {
		t.conflicts = append(t.conflicts, dispute.Piece)
	}
	t.disputes = append(t.disputes, dispute)
	return t.winner == ChangeWins
}

// order is the spec's order of parts, unless the change rearranges them.
func order(base, current, change version) []string {
	return threeway.Order(threeway.Map(threeway.Sides[version]{Base: base, Ours: current, Theirs: change}, func(v version) (keys []string) {
		for _, p := range v.parts {
			keys = append(keys, p.key)
		}
		return keys
	}))
}

// hunk replaces base[start:end].
type hunk struct {
	start, end int
	lines      []string
	ofChange   bool
}

// text merges line by line. Unlike git, it lets edits of neighbouring lines
// both stand, since one change to a WHEN and another to its THEN is common.
func (t *threeWay) text(piece, base, current, change string) string {
	switch {
	case change == base || change == current:
		return current
	case current == base:
		return change
	}
	lines := strings.Split(base, "\n")
	all := append(hunks(lines, current, false), hunks(lines, change, true)...)
	slices.SortStableFunc(all, func(a, b hunk) int {
		if a.start != b.start {
			return a.start - b.start
		}
		return a.end - b.end
	})
	var merged []string
	at := 0
	for len(all) > 0 {
		start, end, n := all[0].start, all[0].end, 1
		for n < len(all) && (all[n].start < end || all[n].end == start) {
			end, n = max(end, all[n].end), n+1
		}
		ours, theirs := side(lines, start, end, all[:n], false), side(lines, start, end, all[:n], true)
		dispute := Dispute{piece, strings.Join(lines[start:end], "\n"), strings.Join(ours, "\n"), strings.Join(theirs, "\n")}
		if !includes(ours, lines[start:end], theirs) && (includes(theirs, lines[start:end], ours) || t.changeWins(dispute)) {
			ours = theirs
		}
		merged, at, all = append(append(merged, lines[at:start]...), ours...), end, all[n:]
	}
	return strings.Trim(strings.Join(append(merged, lines[at:]...), "\n"), "\n")
}

func hunks(base []string, text string, ofChange bool) []hunk {
	lines := strings.Split(text, "\n")
	var found []hunk
	for _, d := range lcs.DiffLines(base, lines) {
		if d.End-d.Start != d.ReplEnd-d.ReplStart {
			found = append(found, hunk{d.Start, d.End, lines[d.ReplStart:d.ReplEnd], ofChange})
			continue
		}
		for i := range d.End - d.Start {
			found = append(found, hunk{d.Start + i, d.Start + i + 1, lines[d.ReplStart+i:][:1], ofChange})
		}
	}
	return found
}

// side is base[start:end] with one side's hunks applied.
func side(base []string, start, end int, all []hunk, ofChange bool) []string {
	var lines []string
	for _, h := range all {
		if h.ofChange == ofChange {
			lines, start = append(append(lines, base[start:h.start]...), h.lines...), h.end
		}
	}
	return append(lines, base[start:end]...)
}

// includes reports whether one side's text already holds the other's edit of base.
func includes(side, base, other []string) bool {
	if slices.Equal(other, base) || slices.Equal(other, side) {
		return true
	}
	set := func(lines []string) map[string]bool {
		has := make(map[string]bool, len(lines))
		for _, line := range lines {
			has[line] = true
		}
		return has
	}
	inSide, inBase, inOther := set(side), set(base), set(other)
	adds := slices.ContainsFunc(other, func(line string) bool { return !inBase[line] })
	lacks := slices.ContainsFunc(other, func(line string) bool { return !inBase[line] && !inSide[line] })
	revives := slices.ContainsFunc(base, func(line string) bool { return !inOther[line] && inSide[line] })
	return adds && !lacks && !revives
}
