// Package notes is what a reviewer writes under a revise box. A note that opens with FILE:LINE
// is about that line, and keeps the lines around it so that it can be found again after edits.
package notes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

const (
	// contextLines is how many lines are kept on each side of a note's own.
	contextLines = 8
	// longestLine is how much of a line is kept and compared.
	longestLine = 200
)

// Note is one remark. With no File, it is about the work as a whole.
type Note struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
	// Excerpt is the line and those around it as they were. The first of them has the number From.
	Excerpt []string `json:"excerpt,omitempty"`
	From    int      `json:"from,omitempty"`
}

// IsOnLine reports whether the note is about a line that was there when it was written.
func (n Note) IsOnLine() bool { return len(n.Excerpt) > 0 }

// IsValid is false for a note that has been read from a damaged record.
func (n Note) IsValid() bool {
	return !n.IsOnLine() || 0 < n.From && n.From <= n.Line && n.Line-n.From < len(n.Excerpt) && len(n.Excerpt) <= 2*contextLines+1
}

// Quote is the line as it was.
func (n Note) Quote() string {
	if !n.IsOnLine() {
		return ""
	}
	return n.Excerpt[n.Line-n.From]
}

// Finder reads a file by a name that a person has given it. It gives the file's full name too.
type Finder func(name string) (file, text string, isFound bool)

// opening is FILE:LINE at the start of a line, also in a list, in backticks, or with a column or a last line.
var opening = spec.Pattern("^(?:[-*+] +|\\d+[.)] +)?[`*]*([^`*:]+?)`?(?::L?|#L)(\\d{1,9})(?:[-–:]L?\\d+)?[`*]*(?:\\s*[:,–—-]?\\s+|:|$)(.*)$")

// Parse splits what was written under a box into notes. A note runs on until a blank line, or one that opens another.
func Parse(text string, find Finder) (all []Note) {
	isOpen := false
	for line := range spec.Lines(text) {
		note, opens := noteOpenedBy(line, find)
		switch {
		case opens:
			all, isOpen = append(all, note), true
		case line.Text == "" && line.Zone == spec.Prose:
			isOpen = false
		case isOpen:
			last := &all[len(all)-1]
			last.Text = strings.TrimLeft(last.Text+"\n"+line.Text, "\n ")
		default:
			all, isOpen = append(all, Note{Text: strings.TrimSpace(line.Text)}), true
		}
	}
	return all
}

func noteOpenedBy(line spec.Line, find Finder) (Note, bool) {
	match := opening().FindStringSubmatch(strings.TrimSpace(line.Text))
	if match == nil || line.Zone != spec.Prose {
		return Note{}, false
	}
	number, _ := strconv.Atoi(match[2]) // the pattern has only a few digits
	note := Note{File: match[1], Line: number, Text: match[3]}
	file, text, isFound := find(match[1])
	if !isFound {
		looksLikeFile := strings.ContainsAny(note.File, "./") && !strings.Contains(note.File, " ")
		return note, looksLikeFile // unlike "At 10:30"
	}
	note.File = file
	if lines := linesOf(text); 1 <= number && number <= len(lines) {
		note.From = max(1, number-contextLines)
		note.Excerpt = lines[note.From-1 : min(len(lines), number+contextLines)]
	}
	return note, true
}

func linesOf(text string) (lines []string) {
	for line := range spec.Split(text) {
		lines = append(lines, diag.Shorten(strings.ToValidUTF8(line.Text, "?"), longestLine))
	}
	return lines
}

// Place names the file and the line: "src/a.go:12".
func (n Note) Place() string { return fmt.Sprintf("%s:%d", n.File, n.Line) }

// IsMostlyIn reports whether a text has most of the lines around the note's, as its file would after a rename.
func (n Note) IsMostlyIn(text string) bool {
	lines := linesOf(text)
	lacking := slices.DeleteFunc(slices.Clone(n.Excerpt), func(line string) bool { return slices.Contains(lines, line) })
	return 2*len(lacking) < len(n.Excerpt)
}
