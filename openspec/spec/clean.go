package spec

import (
	"strings"
)

// Canonical is the heading level of a requirement in the canonical form.
const Canonical = 3

// BodyOf is a block's text as it goes into a main spec: normalized, and
// without definitions and "(Previously: …)" notes.
func (d *Document) BodyOf(b Block) string {
	text, _ := CutNotes(withoutDefinitions(d.Text[b.Body:b.End]))
	return text
}

// Remark is an HTML comment that follows a block's text.
type Remark struct {
	Text string // normalized
	End  int
	// HidesHeading is set where it holds a requirement or scenario that has been commented out.
	HidesHeading bool
}

// RemarksAfter lists the comments between a block's text and the next rule or heading.
func (d *Document) RemarksAfter(b Block) []Remark {
	gap := d.Text[b.End:max(b.End, b.Next)]
	if !strings.Contains(gap, "<!--") {
		return nil
	}
	var remarks []Remark
	var open hiding
	for line := range withDefinitions(lines(gap, 0)) {
		if line.Zone == Prose && line.Text != "" {
			break
		}
		if line.Zone != Comment {
			continue
		}
		if line.Opens {
			open = hiding{opening: line}
		}
		open.see(line)
		if line.Closes {
			text := Normalize(gap[open.opening.Start:line.End])
			remarks = append(remarks, Remark{Text: text, End: b.End + line.End, HidesHeading: open.hidden != ""})
		}
	}
	return remarks
}

// Shift moves every heading of normalized text down by some levels, or up.
func Shift(text string, by int) string {
	if by == 0 || !strings.Contains(text, "#") {
		return text
	}
	var splices []Splice
	for line := range lines(text, 0) {
		if level, title := line.Heading(); level > 0 {
			splices = append(splices, Splice{line.Start, line.Start + len(line.Text), Headline(level+by, title)})
		}
	}
	return Spliced(text, splices)
}

// Headline writes a heading.
func Headline(level int, title string) string {
	return strings.TrimSpace(strings.Repeat("#", min(max(level, 1), 6)) + " " + title)
}

// Breaks are the lines, in normalized form, that end in a hard break of two spaces.
// Texts are compared without trailing spaces, so the breaks are put back when one is written.
type Breaks map[string]bool

// Note adds the hard breaks of some text.
func (b Breaks) Note(text string) {
	var previous Line
	for line := range lines(text, 0) {
		trailing := text[previous.Start+len(previous.Text) : previous.End]
		if len(trailing) > 2 && strings.HasSuffix(strings.TrimRight(trailing, "\r\n"), "  ") && continuesParagraph(line, previous) {
			b[Composed(previous.Text)] = true
		}
		previous = line
	}
}

func continuesParagraph(line, previous Line) bool {
	level, _ := previous.Heading()
	if previous.Text == "" || previous.Zone != Prose || level > 0 || line.Zone != Prose {
		return false
	}
	text := strings.TrimLeft(line.Text, " \t>")
	return isPlainText(text) || strings.HasPrefix(text, "<")
}

// Restore puts the hard breaks back into normalized text.
func (b Breaks) Restore(text string) string {
	if len(b) == 0 {
		return text
	}
	var splices []Splice
	for line := range lines(text, 0) {
		if end := line.Start + len(line.Text); line.Zone == Prose && b[line.Text] {
			splices = append(splices, Splice{end, end, "  "})
		}
	}
	return Spliced(text, splices)
}
