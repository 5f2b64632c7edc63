package spec

import (
	"slices"
	"strings"

	"specwatch/openspec/diag"
)

// passage is a paragraph, list, table, quote or piece of code in a block's text.
type passage struct {
	start, end  int // end is past its last character
	first, last string
	// steps is set where it has a GIVEN, WHEN or THEN, and binding where it has a SHALL or the like.
	steps, binding bool
	// firstStep is its first line that is a step.
	firstStep string
}

func passagesOf(text string) []passage {
	var passages []passage
	var previous Line
	for line := range withDefinitions(lines(text, 0)) {
		if line.Text != "" && line.Zone != Defining {
			if len(passages) == 0 || opensPassage(line, previous) {
				passages = append(passages, passage{start: line.Start, first: line.Text})
			}
			passages[len(passages)-1].add(line)
		}
		previous = line
	}
	return passages
}

func (p *passage) add(line Line) {
	p.end, p.last = line.Start+len(line.Text), line.Text
	if line.Zone == Prose {
		if !p.steps && IsStep(line.Text) {
			p.steps, p.firstStep = true, line.Text
		}
		p.binding = p.binding || Normative(line.Text)
	} else if line.Opens && slices.Contains([]string{"gherkin", "feature", "cucumber"}, line.Language()) {
		p.steps = true
	}
}

func opensPassage(line, previous Line) bool {
	switch {
	case line.Zone != Prose && !line.Opens:
		return false
	case line.Text[0] == ' ' || line.Text[0] == '\t':
		// Indented text goes on from what is above it, unless it is a block of code after prose.
		return previous.Text == "" && isIndented(line.Text) && !IsStep(line.Text) && !isListItem(line.Text)
	case previous.Text == "" || previous.Closes || previous.Zone == Defining || line.Opens:
		return true
	}
	// A quote, a table and HTML need no blank line above them.
	return strings.ContainsAny(line.Text[:1], "<>|") && line.Text[0] != previous.Text[0]
}

func isListItem(line string) bool {
	_, listed := CutBullet(line)
	return listed
}

// CutTail parts the text of a statement or scenario from its tail: the passages after its last
// rule or step, such as a note, a table or a closing line of the file. Nothing says whether
// those belong to it. Each part of the tail opens with the line breaks that led up to it.
func CutTail(text string, scenario bool) (core string, tail []string) {
	passages := passagesOf(text)
	if len(passages) == 0 {
		return text, nil
	}
	last := lastOfCore(passages, scenario)
	for i := last + 1; i < len(passages); i++ {
		tail = append(tail, text[passages[i-1].end:passages[i].end])
	}
	return text[:passages[last].end], tail
}

func lastOfCore(passages []passage, scenario bool) int {
	last := 0
	first := slices.IndexFunc(passages, func(p passage) bool { return p.steps })
	for i, p := range passages {
		if i == first || p.steps && p.resumes(passages[first]) || p.binding && !scenario {
			last = i
		}
	}
	for last+1 < len(passages) && leadsInto(passages[last], passages[last+1]) {
		last++
	}
	return last
}

// resumes reports whether a passage has more of the steps that an earlier one began.
// A question that opens with "When" in a list of open questions is written another way.
func (p passage) resumes(earlier passage) bool {
	return p.firstStep == "" || styleOfStep(p.firstStep) == styleOfStep(earlier.firstStep) && (p.first == p.firstStep || isEmphatic(p.firstStep))
}

// stepStyle is how a step is written.
type stepStyle struct{ listed, emphatic bool }

func styleOfStep(line string) stepStyle { return stepStyle{isListItem(line), isEmphatic(line)} }

// leadsInto reports whether the next passage can only be read as a part of this one.
func leadsInto(this, next passage) bool {
	ending := strings.TrimRight(this.last, "*_")
	if strings.HasSuffix(ending, ":") || strings.HasSuffix(ending, "：") {
		return true
	}
	if before, _, isNote := SplitAtNote(next.first); isNote && before == "" {
		return true
	}
	// Steps that have no keywords in capitals are a list, or sentences that open with "When" and "Then".
	return !this.steps && !this.binding &&
		(isListItem(this.first) && isListItem(next.first) || kwStep.opens(words(next.first)))
}

// IsStep reports whether a line is a step of a scenario: its keyword is in capitals or in bold,
// or opens a list item.
func IsStep(line string) bool {
	return isEmphatic(line) || kwStep.opens(stepWords(line)) && isListItem(line)
}

func stepWords(line string) string { return words(strings.TrimLeft(line, " \t0123456789")) }

// isEmphatic reports whether a line opens with a step's keyword in capitals or in bold.
func isEmphatic(line string) bool {
	text := stepWords(line)
	rest, opens := kwStep.cut(text)
	if !opens {
		rest, opens = kwAnd.cut(text)
	}
	if !opens {
		return false
	}
	word := strings.TrimSpace(text[:len(text)-len(rest)])
	inCapitals := word != strings.ToLower(word) && word == strings.ToUpper(word) && (len(word) > 1 || isListItem(line))
	return inCapitals || strings.HasPrefix(strings.TrimLeft(rest, ":："), "**")
}

// TailStart is where the tail of a requirement's last statement or scenario begins, or its end.
func (d *Document) TailStart(r Requirement) int {
	last := r.Block
	if len(r.Parts) > 0 {
		last = r.Parts[len(r.Parts)-1]
		if last.Kind != IsScenario {
			return last.End // all that is under a subsection's heading is its own
		}
	}
	core, tail := CutTail(d.Text[last.Body:last.End], len(r.Parts) > 0)
	if len(tail) == 0 {
		return last.End
	}
	for restOfLine := range Split(tail[0]) {
		return last.Body + len(core) + restOfLine.End
	}
	return last.End
}

var stepLine = Pattern(`^\W*(?:\*\*(?i:given|when)\b|(?:GIVEN|WHEN)\b)` +
	`|^\*\*(?i:acceptance criteria|scenarios|examples)\W*$|^\|.*(?i:scenario)|^(?:~~~|` + "```" + `)(?:gherkin|feature|cucumber)`)

// CutSteps parts a statement from the scenarios that stand in it with no heading.
func CutSteps(statement string) (rule, steps string) {
	for line := range lines(statement, 0) {
		mayBeStep := line.Number > 1 && (line.Zone == Prose || line.Opens) && !Normative(line.Text)
		if mayBeStep && stepLine().MatchString(diag.Shorten(line.Text, 200)) {
			rule = strings.TrimRight(statement[:line.Start], "\n")
			return rule, statement[len(rule):]
		}
	}
	return statement, ""
}
