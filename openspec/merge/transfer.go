package merge

import (
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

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
	if main.Document != nil && main.Document.Problems.Block() {
		return current, main.Document.Problems.In(main.File)
	}
	m := transfer(main, from, to, nil)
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

func transfer(main Main, from, to string, answer Answerer) *merger {
	delta, base := between(main.Domain, spec.Parse(from), spec.Parse(to))
	m := newMerger(Input{Base: base, Answer: answer})
	j := m.newJob(main, delta, main.File)
	j.literal = true
	j.run()
	return m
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
