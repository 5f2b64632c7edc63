package spec

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/diag"
)

// Operation is one thing that a delta asks for.
type Operation struct {
	Requirement
	To string // the new name, for Renamed
	// Short is a REMOVED bullet without what looks like a reason after the name.
	Short string
	// Unplaced is set for a requirement under a heading such as "Non-functional Requirements",
	// beside a delta's sections. It counts as Added, but nothing says that it is.
	Unplaced bool
}

// Delta is a change's spec for one domain.
type Delta struct {
	*Document
	Operations []Operation
	// Full is set when there are no delta sections. Each requirement is then Added.
	Full bool
	// Subject is the domain that the title names, as a slug. Announced is set
	// when the title says that it is one: "Delta for X", "X Specification".
	Subject   string
	Announced bool
	// Start and Stop bound this domain's share of the file.
	Start, Stop int
}

// ParseDelta reads a file that is for one domain.
func ParseDelta(text string) *Delta {
	return parseDeltas(text, false)[0]
}

// ParseDeltas reads a file whose place names no domain. It may hold several,
// each under a heading such as "# Delta for billing".
func ParseDeltas(text string) []*Delta {
	return parseDeltas(text, true)
}

func parseDeltas(text string, several bool) []*Delta {
	o := outlineOf(text)
	problems := append(Misencoded(text), o.problems...)
	if o.stray.Zone == Comment && strings.TrimSpace(text[o.stray.End:]) != "" {
		problems = append(problems, diag.Error(diag.UnclosedComment, o.stray.Number,
			"this comment is never closed and hides the rest of the file", "Close it with -->."))
	} else if o.stray.Opens {
		problems = append(problems, diag.Warning(diag.StrayFence, o.stray.Number, "this fence or comment is never closed", "Close it or remove it."))
		text = closed(text, o.stray)
		o = outlineOf(text)
	}
	shares := [][]Block{o.blocks}
	if several {
		shares = byDomain(o.blocks)
	}
	var deltas []*Delta
	for _, blocks := range shares {
		d := &Delta{Document: assemble(text, blocks), Stop: len(text)}
		d.Definitions = o.definitions
		if len(deltas) == 0 {
			d.Problems = problems
		} else {
			d.Start, deltas[len(deltas)-1].Stop = blocks[0].Start, blocks[0].Start
		}
		d.readSubject()
		d.readOperations()
		deltas = append(deltas, d)
	}
	return deltas
}

// closed ends the stray fence or comment, or drops it where it holds nothing.
func closed(text string, stray Line) string {
	if stray.Zone == Comment || strings.TrimSpace(text[stray.End:]) == "" {
		return text[:stray.Start]
	}
	open, eol := fenceOf(stray.Text), LineEnding(text)
	return strings.TrimRight(text, " \t\r\n") + eol + strings.Repeat(" ", open.indent) + open.mark + eol
}

func namesDomain(b Block) bool {
	return b.Level > 0 && b.Level <= 2 && b.Kind != IsSection && kwDomain.opens(b.Name)
}

func byDomain(blocks []Block) [][]Block {
	var shares [][]Block
	start, filled := 0, false
	for i, b := range blocks {
		if namesDomain(b) && filled {
			shares, start, filled = append(shares, blocks[start:i]), i, false
		}
		filled = filled || b.Kind == IsRequirement || b.Kind == IsSection
	}
	return append(shares, blocks[start:])
}

var titleWords = Pattern(`(?i)^(?:spec|specification|especificación)\s*[:—–]|[\s—–(-]+(?:delta\s+)?(?:spec|specification|delta|规格|规范)(?:\s+delta)?\)?$`)

func (d *Delta) readSubject() {
	title := d.Title()
	for _, b := range d.Prose {
		if b.Kind == IsSection {
			break
		}
		if namesDomain(b) {
			title = b.Name
		}
	}
	if title == "" {
		return
	}
	subject, _ := kwDomain.cut(title)
	subject = titleWords().ReplaceAllString(subject, "")
	d.Subject, d.Announced = Slug(subject), subject != title
}

func (d *Delta) fault(code diag.Code, line int, message, fix string) {
	d.Problems = append(d.Problems, diag.Error(code, line, message, fix))
}

var tag = Pattern(`\s*[(\[](MODIFIED|REMOVED)[)\]]$`)

func (d *Delta) readOperations() {
	for i, r := range d.Requirements {
		if r.Op != "" && r.Op != Added || !strings.HasSuffix(r.Name, "D)") && !strings.HasSuffix(r.Name, "D]") {
			continue
		}
		if match := tag().FindStringSubmatch(r.Name); match != nil {
			d.Requirements[i].Op, d.Requirements[i].Name, d.Requirements[i].Form = Op(strings.ToLower(match[1])), strings.TrimSuffix(r.Name, match[0]), Implied
		}
	}
	d.Full = !slices.ContainsFunc(d.Prose, func(b Block) bool { return b.Kind == IsSection }) &&
		!slices.ContainsFunc(d.Requirements, func(r Requirement) bool { return r.Op != "" })
	var renames []Block
	for _, r := range d.Requirements {
		if d.Full {
			r.Op = Added
		}
		unplaced := r.Op == "" && r.Listed && !r.SetAside
		if unplaced {
			r.Op = Added
		}
		switch r.Op {
		case "":
			d.fault(diag.OutsideSection, r.Line, diag.Quote(r.Name)+" is outside the ADDED, MODIFIED, REMOVED and RENAMED sections",
				"Move it into one, or take it out of the delta.")
		case Renamed:
			if renames = append(renames, r.Block); r.Scenarios() > 0 || Normative(d.Text[r.Body:r.End]) && !strings.Contains(d.Text[r.Body:r.End], "TO") {
				d.fault(diag.BadRename, r.Line, "a rename changes only the name, so the text under it cannot be merged", "Put it under MODIFIED, with the new name.")
			}
		case Removed:
			d.Operations = append(d.Operations, Operation{Requirement: r})
		case Added, Modified:
			d.Operations = append(d.Operations, Operation{Requirement: r, Unplaced: unplaced})
			d.Problems = append(d.Problems, d.lint(r, r.Op == Added)...)
			d.findUnheaded(r.Block)
			for _, part := range r.Parts {
				if d.findUnheaded(part); part.Kind == IsScenarios && kwRemoved.opens(part.Name) || part.Kind == IsScenario && strings.HasSuffix(part.Name, "(REMOVED)") {
					d.fault(diag.RemovedScenario, part.Line, "a scenario is not removed by marking it", "List only the scenarios that stay, and answer omitted=drop.")
				}
			}
		}
	}
	for _, b := range d.Prose {
		switch b.Op {
		case Renamed:
			renames = append(renames, b)
		case Removed:
			d.readRemovals(b)
		case Added, Modified:
			d.checkLeftOver(b)
		}
	}
	slices.SortFunc(renames, func(a, b Block) int { return a.Line - b.Line })
	d.readRenames(renames)
	slices.SortStableFunc(d.Operations, func(a, b Operation) int { return a.Line - b.Line })
	d.findRepeats()
}

// prose yields a block's lines of plain text, placed in the whole document.
func (d *Document) prose(b Block) []Line {
	var found []Line
	lastOfHeading := b.Line
	for line := range Split(d.Text[b.Start:b.Body]) {
		lastOfHeading = b.Line + line.Number - 1 // an underlined one has two lines
	}
	for line := range withDefinitions(lines(d.Text[b.Body:b.End], 0)) {
		if line.Zone == Prose && line.Text != "" && !IsRule(line.Text) {
			line.Number, line.Start, line.End = line.Number+lastOfHeading, line.Start+b.Body, line.End+b.Body
			found = append(found, line)
		}
	}
	return found
}

// findUnheaded finds a requirement in bold, which would be merged as a part of its neighbour.
func (d *Delta) findUnheaded(b Block) bool {
	for _, line := range d.prose(b) {
		if name, ok := labelled(kwRequirement, line.Text); ok && strings.HasPrefix(line.Text, "**") && (b.Kind != IsRequirement || strings.HasSuffix(line.Text, "**")) {
			d.fault(diag.NotAHeading, line.Number, diag.Quote(name)+" is not a heading, so it cannot be merged", `Write it as "### Requirement: Name".`)
			return true
		}
	}
	return false
}

// checkLeftOver looks at text in ADDED or MODIFIED that belongs to no requirement.
func (d *Delta) checkLeftOver(b Block) {
	text := d.BodyOf(b)
	if d.findUnheaded(b) || b.Kind != IsScenario && saysNone(text) {
		return
	}
	const fix = `Put it under a "### Requirement: Name" heading, or move it out of the section.`
	listsRule := slices.ContainsFunc(d.prose(b), func(line Line) bool {
		_, listed := CutBullet(line.Text)
		return listed && Normative(line.Text)
	})
	binding := listsRule || Normative(text) && !d.introduces(b)
	if b.Kind == IsFooter {
		binding = strings.Contains(text, "SHALL") || strings.Contains(text, "MUST")
	}
	if b.Kind == IsScenario || binding {
		d.fault(diag.NoRequirement, b.Line, b.text()+" belongs to no requirement, so it cannot be merged", fix)
		return
	}
	d.Problems = append(d.Problems, diag.Warning(diag.NotMerged, b.Line, b.text()+" belongs to no requirement and is not merged", fix))
}

// introduces reports whether a requirement comes straight after the block.
func (d *Delta) introduces(b Block) bool {
	i, _ := slices.BinarySearchFunc(d.Requirements, b.Start, func(r Requirement, at int) int { return r.Start - at })
	if i == len(d.Requirements) {
		return false
	}
	next, _ := slices.BinarySearchFunc(d.Prose, b.End, func(p Block, at int) int { return p.Start - at })
	return next == len(d.Prose) || d.Requirements[i].Start < d.Prose[next].Start
}

func (d *Delta) findRepeats() {
	type key struct {
		op   Op
		name string
	}
	first := make(map[key]int, len(d.Operations))
	for _, o := range d.Operations {
		k := key{o.Op, Fold(o.Name)}
		if line, again := first[k]; again && o.Op != Removed {
			d.fault(diag.DuplicateRequirement, o.Line, fmt.Sprintf("%s is %s twice, here and on line %d", diag.Quote(o.Name), o.Op, line), "Keep one of the two.")
		}
		first[k] = o.Line
	}
	for _, o := range d.Operations {
		if line, both := first[key{Removed, Fold(o.Name)}]; both && o.Op == Modified {
			d.fault(diag.Contradiction, o.Line, fmt.Sprintf("%s is modified here and removed on line %d", diag.Quote(o.Name), line), "Keep one of the two.")
		}
	}
}

// text names a block's text in a message.
func (b Block) text() string {
	if b.Title == "" {
		return "the text below this line"
	}
	return "the text under " + diag.Quote(b.Title)
}
