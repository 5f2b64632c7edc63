package merge

import (
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// A tail is the text after a scenario's last step, or after the statement of a requirement with no
// scenarios: a note, a table, a closing line of the file. A delta that rewrites the steps does not
// name it, so it stays, unless the delta has its own version of it.

func (p piece) cutTail() (core string, tail []string) {
	if !p.scenario {
		return p.body, nil
	}
	return spec.CutTail(p.body, true)
}

// lastTail is the tail that the requirement ends with, which may not be the requirement's at all.
func (v version) lastTail() []string {
	if len(v.parts) == 0 {
		_, tail := spec.CutTail(v.statement, false)
		return tail
	}
	_, tail := v.parts[len(v.parts)-1].cutTail()
	return tail
}

// withoutLastTail is what removing the requirement takes away.
func (v version) withoutLastTail() version {
	if len(v.parts) == 0 {
		v.statement, _ = spec.CutTail(v.statement, false)
		return v
	}
	v.parts = slices.Clone(v.parts)
	last := &v.parts[len(v.parts)-1]
	last.body, _ = last.cutTail()
	return v
}

// keepingTails adds the tails of base to the change, and reports whether it has added any.
// kept are the parts of base that stay as they are.
func keepingTails(base, change version, kept map[string]bool) (version, bool) {
	hasTail := func(p piece) bool {
		_, tail := p.cutTail()
		return len(tail) > 0
	}
	if len(base.parts) > 0 && !slices.ContainsFunc(base.parts, hasTail) && !strings.Contains(base.statement, "\n<") {
		return change, false
	}
	written := change.content()
	repeated := lineSet(written)
	inBase := base.byKey()
	change.parts = slices.Clone(change.parts)
	for i, p := range change.parts {
		_, tail := inBase[p.key].cutTail()
		change.parts[i].body = withTail(p.body, true, tail, repeated)
	}
	if len(base.parts) == 0 {
		change.statement = withTail(change.statement, false, base.lastTail(), repeated)
		return change, change.content() != written
	}
	// HTML before the first scenario may open a tag that is closed after the last.
	_, tail := spec.CutTail(base.statement, false)
	html := slices.DeleteFunc(tail, func(passage string) bool { return !strings.HasPrefix(strings.TrimSpace(passage), "<") })
	change.statement = withTail(change.statement, false, html, repeated)
	last := base.parts[len(base.parts)-1].key
	if _, rewritten := change.byKey()[last]; rewritten || kept[last] {
		return change, change.content() != written
	}
	// The last scenario goes, and what followed it now follows whatever is last.
	if len(change.parts) == 0 {
		change.statement = withTail(change.statement, false, base.lastTail(), repeated)
	} else {
		end := &change.parts[len(change.parts)-1]
		end.body = withTail(end.body, true, base.lastTail(), repeated)
	}
	return change, change.content() != written
}

// withTail adds those passages of an old tail that the delta has neither repeated nor rewritten.
func withTail(body string, scenario bool, old []string, repeated map[string]bool) string {
	if len(old) == 0 {
		return body
	}
	_, own := spec.CutTail(body, scenario)
	rewritten := rewrittenBy(own, old)
	isNextToSteps := len(own) == 0
	for i, passage := range old {
		if rewritten[i] || hasAllLines(repeated, passage) {
			isNextToSteps = false
			continue
		}
		if !isNextToSteps {
			passage = "\n\n" + strings.TrimLeft(passage, "\n") // or it might run into its new neighbour
		}
		body += passage
	}
	return strings.TrimLeft(body, "\n")
}

// rewrittenBy finds, for each of the delta's passages, the old one that it is a new version of, if there is one.
func rewrittenBy(own, old []string) map[int]bool {
	const mostCompared, alike = 20, 0.6
	rewritten := map[int]bool{}
	for _, passage := range own[:min(len(own), mostCompared)] {
		best, top := -1, alike
		for i, candidate := range old[:min(len(old), mostCompared)] {
			score := kinship(strings.TrimSpace(passage), strings.TrimSpace(candidate))
			if !rewritten[i] && (score > top || score == top && best < 0) {
				best, top = i, score
			}
		}
		rewritten[best] = true
	}
	return rewritten
}

var passageLabel = spec.Pattern(`^[*_]*([\pL ]{1,30})[*_]*[:：]`)

// kinship is the likeness of two passages, and more where they have one label, or are tables with one header.
func kinship(a, b string) float64 {
	openingA, restA, _ := strings.Cut(a, "\n")
	openingB, restB, _ := strings.Cut(b, "\n")
	labelA, labelB := passageLabel().FindStringSubmatch(a), passageLabel().FindStringSubmatch(b)
	switch {
	case a == b:
		return 3
	case labelA != nil && labelB != nil && labelA[1] == labelB[1] && !strings.EqualFold(labelA[1], "note"):
		return 1 + likeness(a, b)
	case strings.HasPrefix(a, "|") && strings.HasPrefix(b, "|"):
		return max(likeness(openingA, openingB), likeness(a, b))
	case openingA == openingB && restA != "":
		// A fence or a callout opens the same way whatever it holds. Two of a kind are a little more alike.
		return likeness(restA, restB) + 0.1
	}
	return likeness(a, b)
}

func lineSet(text string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.SplitSeq(text, "\n") {
		lines[line] = true
	}
	return lines
}

func hasAllLines(set map[string]bool, text string) bool {
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" && !set[line] {
			return false
		}
	}
	return true
}
