package spec

import (
	"slices"
	"strings"

	"specwatch/openspec/diag"
)

// Requirement is a requirement's heading and statement, with the scenarios
// and other subsections below it.
type Requirement struct {
	Block
	Parts []Block
	// Listed is set under a heading that announces requirements.
	Listed bool
	// Main is set under the heading "Requirements" itself.
	Main bool
	// SetAside is set under a heading such as "Removed" or "Future", whose requirements are not in force.
	SetAside bool
}

// LastBlock is the requirement's last part, or its statement where it has no parts.
func (r Requirement) LastBlock() Block {
	if len(r.Parts) == 0 {
		return r.Block
	}
	return r.Parts[len(r.Parts)-1]
}

// Last is where the whole requirement ends.
func (r Requirement) Last() int { return r.LastBlock().End }

// Scenarios counts the parts that are scenarios.
func (r Requirement) Scenarios() int {
	count := 0
	for _, part := range r.Parts {
		if part.Kind == IsScenario {
			count++
		}
	}
	return count
}

// Document is a main spec or a delta. Each block's Op is that of the delta
// section that it lies in.
type Document struct {
	Text         string
	Requirements []Requirement
	Prose        []Block // whatever is not in a requirement
	Definitions  []Definition
	// Problems are the faults that make the structure uncertain.
	Problems diag.Problems
	// End is where the document's content ends, short of a stray fence.
	End int
}

// Parse reads a spec.
func Parse(text string) *Document {
	o := outlineOf(text)
	doc := assemble(text, o.blocks)
	doc.Definitions = o.definitions
	doc.Problems = append(Misencoded(text), o.problems...)
	return doc
}

func assemble(text string, blocks []Block) *Document {
	reconsider(text, blocks)
	doc := &Document{Text: text, End: blocks[len(blocks)-1].End}
	requirements := 0
	for _, b := range blocks {
		if b.Kind == IsRequirement {
			requirements++
		}
	}
	doc.Requirements = slices.Grow(doc.Requirements, requirements)
	var under headings
	var open *Requirement
	for i, b := range blocks {
		// A footer between scenarios is no footer.
		if open != nil && b.Kind == IsFooter && doc.hasScenarioAhead(open, blocks[i+1:]) {
			open.extend(b)
			continue
		}
		if open != nil && open.holds(b) {
			doc.addPart(open, b)
			continue
		}
		open = nil
		under.leave(b)
		if under.lists() && doc.implies(under.section.Op, blocks[i:]) {
			b.Kind, b.Form = IsRequirement, Implied
		}
		under.enter(b)
		if b.Op == "" {
			b.Op = under.section.Op
		}
		if b.Kind != IsRequirement {
			doc.Prose = append(doc.Prose, b)
			continue
		}
		doc.Requirements = append(doc.Requirements, Requirement{
			Block: b, Listed: under.lists(), Main: kwRequirements.is(under.list.Name), SetAside: under.aside.Level > 0,
		})
		open = &doc.Requirements[len(doc.Requirements)-1]
	}
	return doc
}

// headings are those above a block that say what kind of requirements they hold.
type headings struct {
	section Block // of a delta
	list    Block // of a main spec
	aside   Block // over requirements that are not in force
}

func (h *headings) lists() bool { return h.section.Op != "" || h.list.Level > 0 }

// leave closes the headings that a block is not under.
func (h *headings) leave(b Block) {
	if b.Level == 0 || b.Kind == IsRequirement || b.Kind == IsScenario {
		return
	}
	for _, open := range []*Block{&h.section, &h.list, &h.aside} {
		if b.Level <= open.Level {
			*open = Block{}
		}
	}
}

func (h *headings) enter(b Block) {
	if b.Kind == IsSection {
		h.section = b
	}
	if b.Kind == IsRequirements && h.list.Level == 0 {
		h.list = b
	}
	if h.aside.Level == 0 && b.SetsAside() {
		h.aside = b
	}
}

// hasScenarioAhead reports whether the next few blocks bring another of the requirement's scenarios.
func (d *Document) hasScenarioAhead(r *Requirement, blocks []Block) bool {
	const few = 8
	for _, b := range blocks[:min(len(blocks), few)] {
		if b.Kind != IsFooter && !r.holds(b) {
			return false
		}
		if b.Kind == IsScenario || d.opensWithStep(b) {
			return true
		}
	}
	return false
}

func (d *Document) opensWithStep(b Block) bool {
	return b.Level > 0 && kwStep.opens(words(d.Text[b.Body:b.End]))
}

// extend makes a block's text a part of the requirement's last block.
func (r *Requirement) extend(b Block) {
	last := &r.Block
	if len(r.Parts) > 0 {
		last = &r.Parts[len(r.Parts)-1]
	}
	last.End, last.Next = b.End, b.Next
}

// holds reports whether the next block is still a part of the requirement.
func (r *Requirement) holds(b Block) bool {
	switch b.Kind {
	case IsScenario:
		return true
	case IsScenarios:
		// Beside the requirement, "Failure scenarios" may be another one, or a section of the file.
		headsItsScenarios := !b.HasText() || r.Scenarios() == 0 && kwScenarios.is(b.Name)
		return b.Level > r.Level || b.Level == r.Level && headsItsScenarios
	case IsRequirement:
		return b.Level > r.Level && b.Form == Numbered && r.Form == Keyword
	case IsSection:
		return b.Level > max(r.Level, 3)
	default:
		return b.Level > r.Level
	}
}

func (d *Document) addPart(r *Requirement, b Block) {
	if n := len(r.Parts); n > 0 && b.Kind != IsScenario {
		if last := &r.Parts[n-1]; last.Level > r.Level && b.Level > last.Level && last.Kind != IsScenarios {
			r.extend(b)
			return
		}
	}
	if b.Kind != IsScenario && b.Kind != IsScenarios {
		b.Kind = Other
		if d.opensWithStep(b) {
			b.Kind = IsScenario
		}
	}
	r.Parts = append(slices.Grow(r.Parts, 2-min(len(r.Parts), 2)), b) // most have two or more
}

// implies reports whether the first block, a heading with no keyword among
// requirements, is one itself and not the title of a group of them.
func (d *Document) implies(op Op, blocks []Block) bool {
	b := blocks[0]
	var next Block
	if len(blocks) > 1 {
		next = blocks[1]
	}
	text := d.Text[b.Body:b.End]
	switch {
	case b.Level < 2, b.Name == "", next.Kind == IsRequirement && (next.Level > b.Level || !b.HasText()):
		return false
	case b.Kind == IsRequirements:
		return next.Kind == IsScenario && Normative(text) // "Password requirements"
	case b.Kind == IsScenarios || b.Kind == IsPurpose:
		return Normative(text) || Normative(b.Name) || op == Removed // "Failure scenarios", "Purpose limitation"
	case b.Kind != Other:
		return false
	case op == Removed, op == Renamed:
		return !saysNone(b.Name)
	}
	return next.Kind == IsScenario || Normative(text) || op != "" && (strings.Contains(text, " shall ") || strings.Contains(text, " must "))
}

// Title is the first top-level heading.
func (d *Document) Title() string {
	if i := slices.IndexFunc(d.Prose, func(b Block) bool { return b.Level == 1 && b.Kind != IsSection }); i >= 0 {
		return d.Prose[i].Name
	}
	return ""
}

// Summary is the paragraph that says what a proposal or spec is for.
func (d *Document) Summary() string {
	blocks := slices.DeleteFunc(slices.Clone(d.Prose), func(b Block) bool { return !b.HasText() })
	if len(blocks) == 0 {
		return ""
	}
	i := slices.IndexFunc(blocks, func(b Block) bool { return b.Kind == IsPurpose || kwWhy.opens(b.Name) })
	var paragraph []string
	for line := range lines(d.BodyOf(blocks[max(i, 0)]), 0) {
		if line.Zone == Prose && line.Text != "" {
			paragraph = append(paragraph, line.Text)
		} else if len(paragraph) > 0 {
			break
		}
	}
	return strings.Join(paragraph, "\n")
}

// Lint gives the warnings for a main spec.
func (d *Document) Lint() diag.Problems {
	var problems diag.Problems
	if len(d.Requirements) == 0 {
		problems = append(problems, diag.Warning(diag.NoRequirements, 0, "no requirement is recognised",
			`Head each one "### Requirement: Name".`))
	}
	for _, b := range d.Prose {
		if b.Kind == IsSection {
			problems = append(problems, diag.Warning(diag.DeltaHeading, b.Line, diag.Quote(b.Title)+" is left over from a delta",
				`Remove it, or make it "## Requirements".`))
		}
	}
	seen := make(map[string]bool, len(d.Requirements))
	for _, r := range d.Requirements {
		if seen[r.Name] {
			problems = append(problems, diag.Warning(diag.DuplicateRequirement, r.Line, diag.Quote(r.Name)+" appears twice",
				"Join the two, or rename one."))
		}
		seen[r.Name] = true
		problems = append(problems, d.lint(r, true)...)
	}
	return problems
}

// lint checks one requirement. One that is not whole keeps the rest from the main spec.
func (d *Document) lint(r Requirement, whole bool) diag.Problems {
	var problems diag.Problems
	if (whole || r.HasText()) && !Normative(d.Text[r.Body:r.End]) {
		lack := " has no SHALL, MUST, SHOULD or MAY"
		if Normative(r.Title) {
			lack += " below its heading"
		}
		problems = append(problems, diag.Warning(diag.NoKeyword, r.Line, diag.Quote(r.Name)+lack, "Say what the system SHALL do."))
	}
	if whole && r.Scenarios() == 0 {
		problems = append(problems, diag.Warning(diag.NoScenario, r.Line, diag.Quote(r.Name)+" has no scenario",
			`Add "#### Scenario: Name" with WHEN and THEN steps.`))
	}
	for _, part := range r.Parts {
		if whole && part.Kind == IsScenario && part.Level > 0 && !part.HasText() {
			problems = append(problems, NoSteps(part.Name, part.Line))
		}
	}
	return problems
}

// NoSteps is the warning for a scenario that is only a heading.
func NoSteps(scenario string, line int) diag.Problem {
	return diag.Warning(diag.NoSteps, line, "the scenario "+diag.Quote(scenario)+" has no steps", "Write its WHEN and THEN steps, or remove it.")
}
