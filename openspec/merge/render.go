package merge

import (
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// anchor is where added requirements go, and at which level. That is after the last one under
// "Requirements", or else after the last that is in force and is no look-alike such as "Q1: …".
// The heading is one that has to be written first.
func (d *draft) anchor() (at, level int, heading string) {
	for _, fits := range []func(spec.Requirement) bool{
		func(r spec.Requirement) bool { return r.Main },
		func(r spec.Requirement) bool { return r.Listed || r.Form == spec.Keyword },
		func(spec.Requirement) bool { return true },
	} {
		for _, r := range slices.Backward(d.doc.Requirements) {
			if !r.SetAside && fits(r) {
				return d.endWithRemarks(r), r.Level, ""
			}
		}
	}
	for _, b := range d.doc.Prose {
		if b.Kind == spec.IsRequirements && !b.SetsAside() {
			return b.End, min(b.Level+1, 5), ""
		}
	}
	return d.doc.End, spec.Canonical, "\n## Requirements\n"
}

// endWithRemarks is the end of a requirement, with the comments that follow it.
func (d *draft) endWithRemarks(r spec.Requirement) int {
	remarks := d.doc.RemarksAfter(r.LastBlock())
	if len(remarks) == 0 {
		return r.Last()
	}
	return remarks[len(remarks)-1].End
}

// render splices the changes into the spec's own text.
func (d *draft) render() string {
	text, eol := d.doc.Text, spec.LineEnding(d.doc.Text)
	var splices []spec.Splice
	var added []*entry
	for _, e := range d.entries {
		switch {
		case e.source == nil && !e.removed:
			added = append(added, e)
		case e.source == nil || e.now == nil:
		case e.removed:
			splices = append(splices, d.removal(e, eol))
		default:
			splices = append(splices, spec.Splice{Start: e.source.Start, End: e.source.Last(), Text: d.restate(*e.source, *e.now, eol)})
		}
	}
	if len(added) == 0 {
		return spec.Spliced(text, splices)
	}
	at, level, insert := d.anchor()
	var additions strings.Builder
	for _, e := range added {
		additions.WriteString("\n" + d.breaks.Restore(spec.Shift(e.now.String(), level-spec.Canonical)) + "\n")
	}
	insert += additions.String()
	if !opensWithBlankLine(text[at:]) {
		insert += "\n"
	}
	before, _ := slices.BinarySearchFunc(splices, at, func(s spec.Splice, at int) int { return s.Start - at })
	above := spec.Spliced(text[:at], splices[:before])
	if above != "" && !strings.ContainsAny(above[len(above)-1:], "\r\n") {
		insert = "\n" + insert
	}
	addition := spec.Splice{Start: at, End: at, Text: strings.ReplaceAll(insert, "\n", eol)}
	return spec.Spliced(text, slices.Insert(splices, before, addition))
}

func opensWithBlankLine(text string) bool {
	rest := strings.TrimLeft(text, " \t")
	return rest == "" || rest[0] == '\n' || rest[0] == '\r'
}

// removal takes a requirement out, with the blank lines above it.
func (d *draft) removal(e *entry, eol string) spec.Splice {
	s := spec.Splice{Start: gapBefore(d.doc.Text, e.source.Start), End: e.source.Last()}
	if e.leavesTail {
		s.End = d.doc.TailStart(*e.source)
	}
	// What follows must not run into what is now above it.
	if s.Start > 0 && s.Start < e.source.Start && !opensWithBlankLine(d.doc.Text[s.End:]) {
		s.Text = eol
	}
	return s
}

// gapBefore is where the blank lines above a line begin.
func gapBefore(text string, start int) int {
	content := len(strings.TrimRight(text[:start], " \t\r\n"))
	if content == 0 {
		return 0
	}
	for line := range spec.Lines(text[content:start]) {
		return content + line.End
	}
	return start
}

// restate writes a new version of a requirement. Each heading and body that
// has not changed keeps its bytes, and so does the space around it.
func (d *draft) restate(r spec.Requirement, now version, eol string) string {
	was := versionOf(d.doc, r)
	now = now.alignedTo(was)
	w := requirementWriter{draft: d, eol: eol}
	shift := r.Level - spec.Canonical
	w.block(r.Block, was.opening(), now.opening(), shift)

	position := make(map[string]int, len(was.parts))
	for i, p := range was.parts {
		position[p.key] = i
	}
	levelAbove := 0
	for _, p := range now.parts {
		i, isOld := position[p.key]
		if !isOld {
			w.write(eol)
			w.fresh(p.String(), shift)
			levelAbove = r.Level + 1
			continue
		}
		b, old, gapStart := r.Parts[i], was.parts[i], r.End
		if i > 0 {
			gapStart = r.Parts[i-1].End
		}
		w.write(d.doc.Text[gapStart:b.Start])
		switch {
		case b.Level == 0:
			w.block(b, old, p, shift)
		case !p.scenario && 0 < levelAbove && levelAbove < b.Level && (i == 0 || r.Parts[i-1].Kind != spec.IsScenarios):
			// Under its new neighbour, a subsection at its old level would become a part of that.
			b.Level = levelAbove
			w.fresh(p.String(), b.Level-spec.Canonical-1)
		default:
			w.block(b, old, p, b.Level-spec.Canonical-1)
		}
		levelAbove = b.Level
	}
	return w.String()
}

// opening is a requirement's heading and statement.
func (v version) opening() piece {
	return piece{head: spec.Headline(spec.Canonical, v.title), body: v.statement, comments: v.comments}
}

// requirementWriter joins old bytes and new text, each on lines of its own.
type requirementWriter struct {
	*draft
	strings.Builder
	eol string
}

func (w *requirementWriter) write(text string) {
	soFar := w.String()
	if text != "" && soFar != "" && !strings.ContainsAny(soFar[len(soFar)-1:], "\r\n") {
		w.WriteString(w.eol)
	}
	w.WriteString(text)
}

// fresh writes canonical text in the spec's own form, with its headings moved by some levels.
func (w *requirementWriter) fresh(text string, shift int) {
	if text != "" {
		w.write(strings.ReplaceAll(w.breaks.Restore(spec.Shift(text, shift))+"\n", "\n", w.eol))
	}
}

func (w *requirementWriter) block(b spec.Block, was, now piece, shift int) {
	if now.head == was.head {
		w.write(w.doc.Text[b.Start:b.Body])
	} else {
		w.fresh(now.head, shift)
	}
	body := w.doc.Text[b.Body:b.End]
	if now.body == was.body {
		w.write(body)
	} else if now.body != "" {
		space := body[:len(body)-len(strings.TrimLeft(body, " \t\r\n"))]
		w.write(space[:strings.LastIndexAny(space, "\r\n")+1])
		w.fresh(now.body, shift)
	}
	w.fresh(strings.TrimPrefix(now.comments, "\n"), 0)
}
