package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge/account"
	"specwatch/openspec/spec"
)

// copyWhole makes a full spec the main spec of a new domain.
func (j *job) copyWhole() {
	text := j.copyOfDelta()
	for _, o := range j.delta.Operations {
		v := j.written(o)
		j.record(o, Effect{After: v.String()})
		j.claimFor(o, &entry{now: &v}, account.Claim{})
	}
	if len(j.delta.Operations) == 0 {
		j.Problems = append(j.Problems, j.delta.Lint().In(j.file)...)
		j.Effects = append(j.Effects, Effect{
			Domain: j.main.Domain, Op: spec.Added, Name: cmp.Or(j.delta.Title(), string(j.main.Domain)),
			Remark: "a spec with no recognised requirement", After: text, File: j.file, Line: 1,
		})
	}
	j.doc = spec.Parse("") // nothing was there, and the skeleton is not used
	merged := j.withDefinitions(spec.Parse(text))
	j.balance(merged.Text)
	j.rewrite(j.main, merged.Text)
}

// copyOfDelta is this domain's share of the delta, as it would stand in the main spec.
func (j *job) copyOfDelta() string {
	return j.breaks.Restore(j.links.toSpec(withoutNotes(j.delta.Text[j.delta.Start:j.delta.Stop]))) + "\n"
}

func withoutNotes(text string) string {
	clean, _ := spec.CutNotes(text)
	return clean
}

// skeleton is a new domain's spec before its requirements are added: a title,
// a purpose, and whatever sections the delta has beside its delta sections.
func (j *job) skeleton() string {
	var intro, purpose, before, later []string
	sections := &before
	for _, b := range j.delta.Prose {
		body := j.delta.BodyOf(b)
		switch {
		case b.Op != "":
			sections = &later
		case b.Kind == spec.IsFooter:
			*sections = append(*sections, "---\n\n"+body)
		case b.Level <= 1 && b.Kind == spec.Other:
			intro = append(intro, body)
		case b.Kind == spec.IsPurpose && body != "":
			purpose = append(purpose, withoutHiddenHeadings(body))
		case b.Kind == spec.IsPurpose, b.Kind == spec.IsRequirements && body == "":
		case b.Level == 0:
			*sections = append(*sections, joinLines(b.Title, body))
		default:
			*sections = append(*sections, joinLines(spec.Headline(b.Level, spec.Normalize(b.Title)), body))
		}
	}
	if purpose == nil {
		purpose = []string{cmp.Or(j.Purpose, "Introduced by the change "+j.Change+".")}
	}
	all := slices.Concat([]string{"# " + string(j.main.Domain) + " Specification"}, intro,
		[]string{"## Purpose\n" + strings.Join(purpose, "\n\n")}, before, []string{"## Requirements"}, later)
	for _, d := range j.delta.Definitions {
		if j.delta.Start <= d.Start && d.Start < j.delta.Stop {
			all = append(all, spec.Normalize(d.Text))
		}
	}
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), "\n\n") + "\n"
}

// withoutHiddenHeadings drops the comments that hold a heading, which other tools would take for a section of the spec.
func withoutHiddenHeadings(text string) string {
	var comments []spec.Splice
	start, hides := 0, false
	for line := range spec.Lines(text) {
		if line.Zone != spec.Comment {
			continue
		}
		if line.Opens {
			start, hides = line.Start, false
		}
		hides = hides || strings.HasPrefix(line.Text, "#")
		if line.Closes && hides {
			comments = append(comments, spec.Splice{Start: start, End: line.End})
		}
	}
	return strings.TrimSpace(spec.Spliced(text, comments))
}

// reportLeftOut names the delta's sections that hold no requirement, which an
// existing spec does not take.
func (j *job) reportLeftOut() {
	if j.main.Document == nil {
		return
	}
	inSpec := map[string]bool{}
	for _, b := range j.doc.Prose {
		inSpec[j.doc.BodyOf(b)] = true
	}
	var titles []string
	line := 0
	for _, b := range j.delta.Prose {
		if b.Op == "" && b.HasText() && (b.Level > 1 || b.Kind == spec.IsScenario) && !inSpec[j.delta.BodyOf(b)] {
			titles, line = append(titles, diag.Quote(b.Title)), cmp.Or(line, b.Line)
		}
	}
	if titles != nil {
		j.Problems = append(j.Problems, diag.Warning(diag.NotMerged, line,
			fmt.Sprintf("only requirements are merged into an existing spec, so %s will stay in the archived change", list(titles)),
			"To keep that text in the spec, put it under a requirement or edit "+j.main.File+".").In(j.file))
	}
}
