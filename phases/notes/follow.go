package notes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// slack is how many lines may have been added between two of an excerpt.
const slack = 10 * contextLines

// nearLines is how far from a note's line an edit is still shown beside it.
const nearLines = 4

// Placed is a note, with what has become of its line.
type Placed struct {
	Note
	// Now is the number that the line has now or, where the note IsOutdated, that of the place where it was. It is 0 if that is gone too.
	Now int
	// IsOutdated is set where the line has been edited or removed.
	IsOutdated bool
	// Change is the line, with the edit at it or next to it, as lines of a diff.
	Change []string
}

// Follow finds a note's line in a later text of its file. Indentation is no edit.
func Follow(note Note, text string) Placed {
	lines := linesOf(text)
	c := comparison{old: trimmed(note.Excerpt), now: trimmed(lines), own: note.Line - note.From, index: note.Line - 1}
	c.isCutAbove, c.isCutBelow = note.From > 1, len(note.Excerpt)-c.own > contextLines
	anchors := c.anchors()
	if len(anchors) == 0 && (c.isCutAbove || c.isCutBelow || len(lines) == 0) {
		return Placed{Note: note, IsOutdated: true, Change: []string{"-" + note.Quote()}}
	}
	placed := Placed{Note: note, Change: []string{" " + note.Quote()}}
	offset, nearest := 0, nearLines+1
	for _, edit := range c.edits(anchors) {
		isAtLine := edit.Start <= c.own && c.own < edit.End
		if isAtLine {
			placed.IsOutdated, offset = true, edit.ReplStart-c.own
		} else if edit.End <= c.own {
			offset = edit.ReplEnd - edit.End
		}
		away := max(edit.Start-c.own, c.own-edit.End+1, 0)
		if isAtLine || away < nearest && c.isCertain(edit, anchors) {
			nearest = away
			placed.Change = slices.Concat(
				marked(" ", note.Excerpt[min(c.own, edit.Start):edit.Start]),
				marked("-", note.Excerpt[edit.Start:edit.End]),
				marked("+", lines[edit.ReplStart:edit.ReplEnd]),
				marked(" ", note.Excerpt[edit.End:max(c.own+1, edit.End)]),
			)
		}
	}
	placed.Now = min(c.own+offset+1, len(lines))
	return placed
}

// isCertain is false for an empty edit, and for one towards a cut end of the excerpt, where a line may only have moved into sight.
func (c comparison) isCertain(edit lcs.Diff, anchors []anchor) bool {
	isEmpty := edit.Start == edit.End && edit.ReplStart == edit.ReplEnd
	isAbove := c.isCutAbove && edit.End <= anchors[0].old
	isBelow := c.isCutBelow && edit.Start > anchors[len(anchors)-1].old
	return !isEmpty && !isAbove && !isBelow
}

// comparison is of an excerpt with a whole file.
type comparison struct {
	old, now []string
	// own is the index of the note's line in old, and index the one that it had in the file.
	own, index int
	// isCutAbove and isCutBelow are set where the file went on past the excerpt.
	isCutAbove, isCutBelow bool
}

// anchor is a line that is taken to be the same in both.
type anchor struct{ old, now int }

func (a anchor) isNear(other anchor) bool { return distance(a.now-a.old, other.now-other.old) <= slack }

// anchors are the lines that each text has only once, as far as they keep their order. Those nearest the note's own are preferred.
func (c comparison) anchors() []anchor {
	var unique []anchor
	for i, line := range c.old {
		if line != "" && isOnce(c.old, line) && isOnce(c.now, line) {
			unique = append(unique, anchor{i, slices.Index(c.now, line)})
		}
	}
	if len(unique) == 0 {
		return c.bestCopyOfOwnLine()
	}
	// A line that is far from all the others has only a namesake here.
	support := func(a anchor) int {
		return min(2, len(slices.DeleteFunc(slices.Clone(unique), func(b anchor) bool { return !a.isNear(b) })))
	}
	sorted := slices.SortedStableFunc(slices.Values(unique), func(a, b anchor) int {
		return cmp.Or(support(b)-support(a), distance(a.old, c.own)-distance(b.old, c.own))
	})
	var kept []anchor
	for _, a := range sorted {
		crosses := slices.ContainsFunc(kept, func(b anchor) bool { return (a.old < b.old) != (a.now < b.now) })
		if !crosses && a.isNear(sorted[0]) {
			kept = append(kept, a)
		}
	}
	slices.SortFunc(kept, func(a, b anchor) int { return a.old - b.old })
	return kept
}

// bestCopyOfOwnLine is for an excerpt in which nothing stands out. It takes the copy with the most of the excerpt around it, and of equals the nearest.
func (c comparison) bestCopyOfOwnLine() (best []anchor) {
	most := 0
	for at, line := range c.now {
		if line != c.old[c.own] {
			continue
		}
		shared := commonSuffix(c.old[:c.own], c.now[:at]) + commonPrefix(c.old[c.own:], c.now[at:])
		if shared > most || shared == most && distance(at, c.index) < distance(best[0].now, c.index) {
			most, best = shared, []anchor{{c.own, at}}
		}
	}
	return best
}

// edits lists what differs before, between and after the anchors. Each stretch has at least one, which may be empty.
func (c comparison) edits(anchors []anchor) (edits []lcs.Diff) {
	from, end := anchor{}, anchor{len(c.old), len(c.now)}
	// Where the excerpt is cut, there is no telling how far an edit reaches, so it is taken to keep its length.
	if c.isCutAbove {
		from.now = max(0, anchors[0].now-anchors[0].old)
	}
	if c.isCutBelow {
		last := anchors[len(anchors)-1]
		end.now = min(end.now, last.now+end.old-last.old)
	}
	for _, to := range append(anchors, end) {
		edits = append(edits, lcs.Diff{Start: from.old, End: from.old, ReplStart: from.now, ReplEnd: from.now})
		for _, edit := range lcs.DiffLines(c.old[from.old:to.old], c.now[from.now:to.now]) {
			edits = append(edits, lcs.Diff{
				Start: from.old + edit.Start, End: from.old + edit.End,
				ReplStart: from.now + edit.ReplStart, ReplEnd: from.now + edit.ReplEnd,
			})
		}
		from = anchor{to.old + 1, to.now + 1}
	}
	return edits
}

func isOnce(lines []string, line string) bool {
	first := slices.Index(lines, line)
	return first >= 0 && !slices.Contains(lines[first+1:], line)
}

func commonPrefix(a, b []string) (count int) {
	for count < min(len(a), len(b)) && a[count] == b[count] {
		count++
	}
	return count
}

func commonSuffix(a, b []string) (count int) {
	for count < min(len(a), len(b)) && a[len(a)-1-count] == b[len(b)-1-count] {
		count++
	}
	return count
}

func distance(a, b int) int { return max(a-b, b-a) }

func trimmed(lines []string) []string {
	bare := make([]string, len(lines))
	for i, line := range lines {
		bare[i] = strings.TrimSpace(line)
	}
	return bare
}

func marked(mark string, lines []string) (diff []string) {
	for _, line := range lines {
		diff = append(diff, mark+line)
	}
	return diff
}
