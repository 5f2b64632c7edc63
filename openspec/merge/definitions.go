package merge

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge/account"
	"specwatch/openspec/spec"
)

// Footnotes and link definitions serve the whole file. The spec's stay whatever happens
// to the requirement around them, and the delta's arrive with the text that needs them.

// wanted is a definition of the delta that is to arrive, and the index of the effect that brings it.
type wanted struct {
	spec.Definition
	effect int
}

// bringDefinitions notes the definitions that an operation has under it, or that its text refers to.
// It gives their text, as it goes into the spec.
func (j *job) bringDefinitions(o spec.Operation, text string) (brought string) {
	all := j.delta.Definitions
	if len(all) == 0 {
		return ""
	}
	byStart := func(d spec.Definition, at int) int { return d.Start - at }
	first, _ := slices.BinarySearchFunc(all, o.Start, byStart)
	end, _ := slices.BinarySearchFunc(all, j.extent(o).End, byStart)
	needed := append(slices.Clone(all[first:end]), j.referredToBy(text)...)
	seen := map[int]bool{}
	for i := 0; i < len(needed); i++ {
		d := needed[i]
		if seen[d.Start] {
			continue
		}
		seen[d.Start] = true
		needed = append(needed, j.referredToBy(d.Text)...) // a footnote may have links of its own
		d.Text = j.links.toSpec(spec.Normalize(d.Text))
		j.wanted = append(j.wanted, wanted{d, len(j.Effects) - 1})
		brought += "\n\n" + d.Text
	}
	return brought
}

func (j *job) referredToBy(text string) []spec.Definition {
	if j.defined == nil {
		j.defined = byLabel(j.delta.Definitions)
	}
	var found []spec.Definition
	for line := range spec.Split(text) {
		for _, label := range spec.References(line.Text) {
			if d, ok := j.defined[label]; ok {
				found = append(found, d)
			}
		}
	}
	return found
}

// byLabel keeps the first definition of each label, as Markdown does.
func byLabel(definitions []spec.Definition) map[spec.Label]spec.Definition {
	index := make(map[spec.Label]spec.Definition, len(definitions))
	for _, d := range slices.Backward(definitions) {
		index[d.Label] = d
	}
	return index
}

// withDefinitions completes a merged spec. It puts back the definitions that
// stood inside text which has been rewritten, and adds the delta's.
func (j *job) withDefinitions(merged *spec.Document) *spec.Document {
	if len(j.doc.Definitions)+len(j.wanted) == 0 {
		return merged
	}
	replacements, additions := j.sortWanted(merged)
	eol := spec.LineEnding(j.doc.Text)
	present := map[string]int{} // by first line
	var splices []spec.Splice
	for _, d := range merged.Definitions {
		present[firstLine(d)]++
		if text, replaced := replacements[spec.Normalize(d.Text)]; replaced {
			splices = append(splices, spec.Splice{Start: d.Start, End: d.End, Text: strings.ReplaceAll(text+"\n", "\n", eol)})
		}
	}
	var displaced []string
	for _, d := range j.doc.Definitions {
		old := spec.Normalize(d.Text)
		text, replaced := replacements[old]
		switch {
		case present[firstLine(d)] > 0:
			present[firstLine(d)]--
		case replaced:
			displaced = append(displaced, text)
		default:
			displaced = append(displaced, old)
		}
	}
	if ending := strings.Join(append(displaced, additions...), "\n\n"); ending != "" {
		splices = append(splices, appendix(merged, j.breaks.Restore(ending), eol))
	}
	if len(splices) == 0 {
		return merged
	}
	return spec.Parse(spec.Spliced(merged.Text, splices))
}

func firstLine(d spec.Definition) string {
	line, _, _ := strings.Cut(spec.Normalize(d.Text), "\n")
	return line
}

// appendix adds a passage after all of a document's text, short of a fence that is never closed.
func appendix(doc *spec.Document, text, eol string) spec.Splice {
	at := doc.End
	if n := len(doc.Definitions); n > 0 {
		at = max(at, doc.Definitions[n-1].End)
	}
	text = "\n" + text + "\n"
	if at > 0 && !strings.ContainsAny(doc.Text[at-1:at], "\r\n") {
		text = "\n" + text
	}
	return spec.Splice{Start: at, End: at, Text: strings.ReplaceAll(text, "\n", eol)}
}

// sortWanted parts the delta's definitions into new texts for the spec's, by the old text, and additions.
func (j *job) sortWanted(merged *spec.Document) (replacements map[string]string, additions []string) {
	replacements = map[string]string{}
	inSpec := byLabel(j.doc.Definitions)
	seen := map[string]bool{}
	for _, d := range slices.Concat(j.doc.Definitions, merged.Definitions) {
		seen[spec.Normalize(d.Text)] = true
	}
	var usedElsewhere map[spec.Label]bool
	for _, w := range j.wanted {
		if seen[w.Text] {
			continue
		}
		seen[w.Text] = true
		old, taken := inSpec[w.Label]
		if !taken {
			additions = append(additions, w.Text)
			continue
		}
		if usedElsewhere == nil {
			usedElsewhere = j.labelsOutsideDelta(merged)
		}
		if j.redefines(w, old, usedElsewhere[w.Label]) {
			replacements[spec.Normalize(old.Text)] = w.Text
		} else {
			j.unwanted = append(j.unwanted, w.Text)
		}
	}
	return replacements, additions
}

// redefines settles a label that the spec and the delta define differently.
func (j *job) redefines(w wanted, old spec.Definition, usedElsewhere bool) bool {
	effect := j.Effects[w.effect]
	label := "[" + string(w.Label) + "]"
	if usedElsewhere && effect.Op == spec.Added {
		j.fault(diag.LabelTaken, w.Line, fmt.Sprintf("%s stands for something else on line %d of %s", label, old.Line, j.main.File),
			"Give it another label in the delta.")
		return false
	}
	text := fmt.Sprintf("the spec and this change define %s differently", label)
	if usedElsewhere {
		text += ", and other text of the spec uses it"
	}
	question := Question{Kind: Conflict, Text: text, File: j.file, Line: w.Line, Stakes: Stakes{spec.Normalize(old.Text), w.Text}}
	if j.ask(question, string(j.main.Domain)+"/"+spec.Slug(diag.Shorten(label, 60))+"-definition") == SpecWins {
		return false
	}
	replaced := account.Claim{Spec: account.Range{Start: old.Start, End: old.End}, After: w.Text, Definition: true}
	j.claims = append(j.claims, claim{replaced, w.effect})
	return true
}

// labelsOutsideDelta are the labels that the merged spec refers to in lines which are not the delta's.
func (j *job) labelsOutsideDelta(merged *spec.Document) map[spec.Label]bool {
	inDelta := lineSet(j.links.toSpec(spec.Normalize(j.delta.Text)))
	labels := map[spec.Label]bool{}
	for line := range spec.Split(merged.Text) {
		for _, label := range spec.References(line.Text) {
			labels[label] = labels[label] || !inDelta[line.Text]
		}
	}
	return labels
}
