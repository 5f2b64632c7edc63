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
	if len(base.parts) > 0 && !slices.ContainsFunc(base.parts, hasTail) {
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
	isNextToSteps := len(own) == 0
	for _, passage := range old {
		if i := indexOfRewrite(own, passage); i >= 0 {
			own = slices.Delete(own, i, i+1)
		} else if !hasAllLines(repeated, passage) {
			if !isNextToSteps {
				passage = "\n\n" + strings.TrimLeft(passage, "\n") // or it might run into its new neighbour
			}
			body += passage
			continue
		}
		isNextToSteps = false
	}
	return strings.TrimLeft(body, "\n")
}

// indexOfRewrite finds the passage that is a new version of an old one: it is the same,
// or opens with the same line, as a table does with its header, or has most of its words.
func indexOfRewrite(passages []string, old string) int {
	const mostCompared, alike = 20, 0.6
	passages = passages[:min(len(passages), mostCompared)]
	old = strings.TrimSpace(old)
	if i := slices.IndexFunc(passages, func(p string) bool { return strings.TrimSpace(p) == old }); i >= 0 {
		return i
	}
	opening, _, isLong := strings.Cut(old, "\n")
	return slices.IndexFunc(passages, func(p string) bool {
		return isLong && strings.HasPrefix(strings.TrimSpace(p), opening+"\n") || likeness(p, old) >= alike
	})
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
