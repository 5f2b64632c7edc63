package account

import (
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// checkSpec finds the claimed lines of the old spec that go, and whether each may.
// written holds the lines of the new spec that stand for no unclaimed line.
func (a *Account) checkSpec(m Merge, old, delta []spec.Line, owners []int, written bag) {
	// What one requirement gains must not pass for a line that another has kept.
	for i, claim := range m.Claims {
		if first, end := within(old, claim.Spec); first == end || owners[first] == i {
			for line := range spec.Split(claim.After) {
				written.take(line.Text)
			}
		}
	}
	for i, claim := range m.Claims {
		first, end := within(old, claim.Spec)
		if first == end {
			continue
		}
		after := bagOf(claim.After)
		lines := markRoles(old[first:end])
		from, to := within(delta, claim.Delta)
		rewritten := rewritesOf(delta[from:to])
		var going []int
		for _, line := range steadiestFirst(lines, claim.After, rewritten) {
			if owners[first+line] == i && !after.take(lines[line].Text) && !written.take(lines[line].Text) {
				going = append(going, line)
			}
		}
		slices.Sort(going)
		a.judgeGoing(&a.Entries[i], claim, lines, going, rewritten)
	}
}

// steadiestFirst orders the indexes of a requirement's lines. Scenarios often have lines in
// common, so those that are in after as a whole, or are not rewritten, must get theirs first.
func steadiestFirst(lines []marked, after string, rewritten rewrites) []int {
	staying, texts := map[string]int{}, map[int]string{}
	if hasRepeats(lines) {
		texts = textsOfParts(lines)
		for _, text := range textsOfParts(markRoles(linesOf(after))) {
			staying[text]++
		}
	}
	var steady, others []int
	isSteady := false
	for i, part := range partsOf(lines) {
		if i == part {
			isSteady = staying[texts[part]] > 0 || part > 0 && rewritten.unused[lines[part].name] == 0
			staying[texts[part]]--
		}
		if isSteady {
			steady = append(steady, i)
		} else {
			others = append(others, i)
		}
	}
	return append(steady, others...)
}

func hasRepeats(lines []marked) bool {
	seen := make(map[string]bool, len(lines))
	for _, line := range lines {
		key := keyOf(line.Text)
		if key != "" && seen[key] {
			return true
		}
		seen[key] = true
	}
	return false
}

// textsOfParts joins the keys of each part's lines, by the index of its heading.
func textsOfParts(lines []marked) map[int]string {
	keys := map[int][]string{}
	defining := false
	for i, part := range partsOf(lines) {
		// Definitions belong to no part. A footnote's later lines are not told from text, so all that follows is left out.
		defining = defining && i != part || spec.DefinedBy(lines[i].Text) != ""
		if lines[i].Text != "" && lines[i].role != comment && !defining {
			keys[part] = append(keys[part], keyOf(lines[i].Text))
		}
	}
	texts := make(map[int]string, len(keys))
	for part := range keys {
		texts[part] = strings.Join(keys[part], "\n")
	}
	return texts
}

// judgeGoing sorts the lines that go, given by their indexes in a requirement.
func (a *Account) judgeGoing(entry *Entry, claim Claim, lines []marked, going []int, rewritten rewrites) {
	end := endOf(lines)
	parts := partsOf(lines)
	for _, i := range going {
		line := lines[i]
		switch {
		case claim.Definition:
			entry.Going = append(entry.Going, lineOf(line.Line))
		case i == 0 && claim.After != "", line.role == underline, line.role == rule:
			// The heading is only written another way, or has been renamed.
		case i >= end, line.role != code && line.role != comment && spec.DefinedBy(line.Text) != "":
			a.Lost = append(a.Lost, lineOf(line.Line))
		case claim.Whole || parts[i] == 0 || line.role == heading || rewritten.covers(lines, parts[i]):
			entry.Going = append(entry.Going, lineOf(line.Line))
		default:
			a.Lost = append(a.Lost, lineOf(line.Line))
		}
	}
}

// partsOf gives each line the index of the heading of its scenario or subsection; 0 in the statement.
func partsOf(lines []marked) []int {
	parts := make([]int, len(lines))
	part := 0
	for i, line := range lines {
		if line.role == heading {
			head := lines[part]
			isSubheading := part > 0 && head.level > lines[0].level && line.level > head.level
			if !isSubheading || line.namesScenario() || head.kind == spec.IsScenarios {
				part = i
			}
		}
		parts[i] = part
	}
	return parts
}

// rewrites are the scenarios and subsections that a delta's requirement has.
// Each of them can replace one of the spec's that has its name.
type rewrites struct {
	unused  map[string]int
	covered map[int]bool
}

func rewritesOf(delta []spec.Line) rewrites {
	r := rewrites{unused: map[string]int{}, covered: map[int]bool{}}
	for _, line := range markRoles(delta) {
		if line.role == heading {
			r.unused[line.name]++
		}
	}
	return r
}

// covers reports whether the delta rewrites the part whose heading is at that index.
func (r rewrites) covers(lines []marked, part int) bool {
	if name := lines[part].name; !r.covered[part] && r.unused[name] > 0 {
		r.unused[name]--
		r.covered[part] = true
	}
	return r.covered[part]
}
