package merge

import (
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// Restated gives the delta files that read differently against today's
// specs. They need no base: merged as they are, they have the same effect.
func (r Result) Restated(sources []Source) []Source {
	var restated []Source
	for _, source := range sources {
		splices := slices.SortedFunc(slices.Values(r.restated[source.File]), func(a, b spec.Splice) int { return a.Start - b.Start })
		if len(splices) > 0 {
			source.Text = spec.Spliced(source.Deltas()[0].Text, splices)
			restated = append(restated, source)
		}
	}
	return restated
}

// Renewed is the base that goes with the restated deltas.
func (r Result) Renewed() Base { return r.renewed }

// restateAs notes what a rebase puts in the operation's place; "" takes it out.
func (j *job) restateAs(o spec.Operation, text string) {
	s := spec.Splice{Start: o.Start, End: o.Last()}
	if text != "" {
		s.Text = strings.ReplaceAll(text+"\n", "\n", spec.LineEnding(j.delta.Text))
	}
	j.restated[j.file] = append(j.restated[j.file], s)
}

// restateEdit keeps the MODIFIED's shape: one without scenarios stays so, and its notes stay.
func (j *job) restateEdit(o spec.Operation, merged version, withScenarios bool, earlier Earlier) {
	if !withScenarios {
		merged.parts = slices.DeleteFunc(slices.Clone(merged.parts), func(p piece) bool { return p.scenario })
	}
	if i := len(j.renewed) - 1; i >= 0 && j.renewed[i].Name == merged.name && fingerprint(merged.content()) != earlier.Delta {
		j.renewed[i].Earlier = earlier
	}
	if o.Form == spec.Implied {
		merged.title = strings.Replace(o.Title, o.Name, merged.name, 1)
	}
	merged.statement = strings.Join(append([]string{merged.statement}, j.delta.Notes(o.Requirement)...), "\n")
	j.restateAs(o, j.links.toDelta(j.breaks.Restore(spec.Shift(merged.String(), o.Level-spec.Canonical)))+j.definitionsIn(o))
}

// definitionsIn are the definitions inside an operation's text, which restating it must not lose.
func (j *job) definitionsIn(o spec.Operation) (text string) {
	for _, d := range j.delta.Definitions {
		if o.Start <= d.Start && d.Start < o.Last() {
			text += "\n\n" + spec.Normalize(d.Text)
		}
	}
	return text
}
