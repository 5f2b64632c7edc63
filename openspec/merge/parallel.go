package merge

import (
	"fmt"
	"slices"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Overlap is a requirement that another active change names too.
type Overlap struct {
	Effect
	With []string // the other changes
}

// Problem is the overlap as a warning.
func (o Overlap) Problem() diag.Problem {
	return diag.Warning(diag.Overlap, o.Line, fmt.Sprintf("%s in %s is also touched by %s", diag.Quote(o.Subject()), o.Domain, list(o.With)),
		"Edits to different lines are joined at the archive; for the same lines, the later change is asked.").In(o.File)
}

// Overlaps finds, for each change, the requirements that it shares with others.
func Overlaps(effects map[string][]Effect) map[string][]Overlap {
	touching := map[baseKey][]string{}
	for change, own := range effects {
		for _, e := range own {
			if key := keyOf(e.Domain, e.Subject()); !slices.Contains(touching[key], change) {
				touching[key] = append(touching[key], change)
			}
		}
	}
	overlaps := map[string][]Overlap{}
	for change, own := range effects {
		for _, e := range own {
			if all := touching[keyOf(e.Domain, e.Subject())]; len(all) > 1 {
				others := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == change })
				slices.Sort(others)
				overlaps[change] = append(overlaps[change], Overlap{e, others})
			}
		}
	}
	return overlaps
}

// Clash gives the conflicts that the second change would meet once the first is archived.
func Clash(first Result, second Input) diag.Problems {
	alone := Merge(second)
	second.Base, second.Specs = alone.Base.Following(first.Effects), after{second.Specs, first.Rewrites}
	later := Merge(second)
	problems := later.Problems.Errors()
	for _, q := range later.Open() {
		if q.Kind == Conflict || q.Kind == Existing {
			problems = append(problems, q.Problem())
		}
	}
	known := alone.Findings()
	return slices.DeleteFunc(problems, func(p diag.Problem) bool { return slices.Contains(known, p) })
}

// Transfer makes the change from one text of a spec to another in a third text,
// which has been edited since. "" stands for no file. Where the edits overlap
// the third text wins, and the problems say where.
func Transfer(main Main, from, to string) (string, diag.Problems) {
	current := ""
	if main.Document != nil {
		current = main.Document.Text
	}
	if current == from || current == to {
		return to, nil
	}
	delta, base := between(main.Domain, spec.Parse(from), spec.Parse(to))
	m := newMerger(Input{Base: base})
	j := m.newJob(main, delta, main.File)
	j.literal = true
	j.run()
	problems := m.Problems.Errors()
	if len(problems) > 0 {
		return current, problems
	}
	for _, q := range m.Questions {
		if q.Kind != Retire {
			problems = append(problems, diag.Error(diag.EditedSince, 0, q.Text, "").In(main.File))
		}
	}
	if len(m.Rewrites) == 0 {
		return current, problems
	}
	return m.Rewrites[0].After, problems
}

// between is the delta that leads from one text of a spec to another, and its base.
func between(domain Domain, from, to *spec.Document) (*spec.Delta, Base) {
	delta := &spec.Delta{Document: to, Stop: len(to.Text)}
	var base Base
	stays := map[string]bool{}
	for _, r := range to.Requirements {
		stays[r.Name] = true
	}
	was := map[string]version{}
	unchanged := map[string]bool{} // by text, which tells requirements of one name apart
	leaving := map[string]string{} // content -> name
	for _, r := range from.Requirements {
		v := versionOf(from, r)
		was[r.Name], base = v, append(base, Original{Domain: domain, Name: r.Name, Text: v.String()})
		unchanged[v.String()] = true
		if !stays[r.Name] {
			leaving[v.content()] = r.Name
		}
	}
	mention := func(op spec.Op, name, to string) {
		var o spec.Operation
		o.Op, o.Name, o.To = op, name, to
		delta.Operations = append(delta.Operations, o)
	}
	for _, r := range to.Requirements {
		v := versionOf(to, r)
		old, existed := was[r.Name]
		switch formerly := leaving[v.content()]; {
		case unchanged[v.String()], existed && old.says(v):
			continue
		case existed:
			r.Op = spec.Modified
		case formerly != "" && !stays[formerly]:
			stays[formerly] = true
			mention(spec.Renamed, formerly, r.Name)
			continue
		default:
			r.Op = spec.Added
		}
		delta.Operations = append(delta.Operations, spec.Operation{Requirement: r})
	}
	for _, r := range from.Requirements {
		if !stays[r.Name] {
			mention(spec.Removed, r.Name, "")
		}
	}
	return delta, base
}
