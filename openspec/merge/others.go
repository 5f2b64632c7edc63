package merge

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Other is a text of a change that is not one of its deltas.
type Other struct {
	File, Text string
	// IsArtifact is set for a proposal, a design, a report and the like, which may well talk about requirements.
	IsArtifact bool
}

// checkOthers stops a change that has requirements in a file which is not merged,
// unless the merged files say the same.
func (m *merger) checkOthers() {
	var known *told
	for _, other := range m.Others {
		if !spec.MayHoldRequirements(other.Text) {
			continue
		}
		if known == nil {
			known = &told{m.mergedLines(), m.effectsByCore()}
		}
		names, line := known.lacks(other)
		switch {
		case len(names) == 0:
		case m.isOverview(other):
			m.askAboutOverview(other, names, line)
		default:
			text := "this file is not merged, and no delta has what it says of " + list(names)
			fix := "Move that into the change's specs/<domain>/spec.md, or put it in a code fence if it is only a quotation."
			m.Problems = append(m.Problems, diag.Error(diag.UnmergedFile, line, text, fix).In(other.File))
		}
	}
}

// isOverview reports whether a file is a spec.md that sums the deltas up, and points to each for the details.
func (m *merger) isOverview(other Other) bool {
	isUnnamed := func(s Source) bool {
		return !strings.Contains(other.Text, strings.TrimPrefix(s.File, m.Layout.Dir+"/"))
	}
	return other.File == path.Join(m.Layout.Dir, "spec.md") && len(m.Sources) > 0 && !slices.ContainsFunc(m.Sources, isUnnamed)
}

// askAboutOverview leaves it to a person whether an overview says anything that the specs need.
func (m *merger) askAboutOverview(other Other, names []string, line int) {
	text := fmt.Sprintf("the deltas leave out what their overview, spec.md, says of %s; keep merges that file too", list(names))
	m.ask(Question{Kind: Omitted, Text: text, File: other.File, Line: line, Stakes: Stakes{Change: other.Text}}, "spec.md")
	if m.Questions[len(m.Questions)-1].Answer == Keep {
		m.merge(Source{File: other.File, Text: other.Text})
	}
}

// told is what the merged files say.
type told struct {
	lines   map[string]bool
	effects map[string][]Effect // by the core of a name
}

// lacks names the requirements of which a file says more, and gives the first such line.
func (t *told) lacks(other Other) (names []string, first int) {
	delta := spec.ParseDelta(other.Text)
	for _, o := range delta.Operations {
		if line, more := t.saysMore(other, delta, o); more {
			names, first = append(names, diag.Quote(o.Name)), cmp.Or(first, line)
		}
	}
	return names, first
}

// mergedLines are the folded lines of the deltas, and of the specs that they leave.
func (m *merger) mergedLines() map[string]bool {
	var texts []string
	for _, source := range m.Sources {
		texts = append(texts, source.Text)
	}
	for _, rewrite := range m.Rewrites {
		texts = append(texts, rewrite.After)
	}
	lines := map[string]bool{"": true}
	for _, text := range texts {
		for line := range spec.Split(text) {
			lines[gist(line.Text)] = true
		}
	}
	return lines
}

// gist is a line's words, whatever its bullets, emphasis and heading level.
func gist(line string) string { return spec.Fold(strings.Join(splitWords(line), "-")) }

func (m *merger) effectsByCore() map[string][]Effect {
	effects := map[string][]Effect{}
	for _, e := range m.Effects {
		core := spec.SplitName(e.Subject()).Core
		effects[core] = append(effects[core], e)
	}
	return effects
}

// saysMore finds the first line of an unmerged operation that the deltas do not have.
func (t *told) saysMore(other Other, delta *spec.Delta, o spec.Operation) (line int, more bool) {
	// Outside a delta's sections, "### T1: Build it" is a task, and a report's "Requirement: X" is a reference.
	isSpec := !other.IsArtifact && (o.Form == spec.Keyword || o.Scenarios() > 0)
	if !isSpec && !delta.HasCertainSection() && (delta.Full || o.Form != spec.Implied || o.Scenarios() == 0) {
		return 0, false
	}
	hasRule := o.Op != spec.Added && o.Op != spec.Modified || o.Scenarios() > 0 || spec.Normative(delta.Text[o.Body:o.Last()])
	if !hasRule {
		return 0, false
	}
	named := slices.Concat(t.effects[spec.SplitName(o.Name).Core], t.effects[spec.SplitName(o.Short).Core])
	isMerged := slices.ContainsFunc(named, func(e Effect) bool { return (e.Op == spec.Removed) == (o.Op == spec.Removed) })
	if o.Op == spec.Removed || o.Op == spec.Renamed || other.IsArtifact {
		return o.Line, !isMerged
	}
	for text := range spec.Split(delta.Text[o.Start:o.Last()]) {
		if !t.lines[gist(text.Text)] && (text.Number > 1 || !isMerged) {
			return o.Line + text.Number - 1, true
		}
	}
	return 0, false
}
