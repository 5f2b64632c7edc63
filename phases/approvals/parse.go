package approvals

import (
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// Parse reads an approvals.md. Any text can be read, and none of a person's lines is lost.
func Parse(text string) File {
	lines := slices.AppendSeq(make([]spec.Line, 0, strings.Count(text, "\n")+1), spec.Lines(text))
	unclosed := unclosedFence(lines)
	var p parser
	for i, line := range lines {
		if i > unclosed {
			line.Zone = spec.Prose // a fence that a note leaves open must not hide the boxes after it
		}
		p.read(line)
	}
	return p.file
}

// unclosedFence is the index of the line that opens a fence or comment for good; past the end if none does.
func unclosedFence(lines []spec.Line) int {
	unclosed := len(lines)
	for i, line := range lines {
		if line.Closes {
			unclosed = len(lines)
		} else if line.Opens {
			unclosed = i
		}
	}
	return unclosed
}

type parser struct {
	file File
	// underBox is set while the lines belong to the last box.
	underBox bool
	// afterBlank is set where there has been a blank line since the last box or note.
	afterBlank bool
	// lastMessage is the last one that is not under a box, and lastMessageLine its line. A box on the next line is what it asks about.
	lastMessage     string
	lastMessageLine int
}

func (p *parser) read(line spec.Line) {
	if line.Text == "" {
		p.afterBlank = true
		return
	}
	if line.Zone == spec.Prose && p.readOwn(line) {
		return
	}
	notes := p.notesFor(line)
	if p.afterBlank && len(*notes) > 0 {
		*notes = append(*notes, "")
	}
	*notes = append(*notes, line.Text)
	p.afterBlank = false

	item, isBox := spec.BoxOf(line.Text)
	if isBox && item.Mark != "" && line.Zone == spec.Prose && line.Text[0] != '>' && !isIndented(line) {
		p.file.Unknown = append(p.file.Unknown, line)
	}
}

// readOwn reads a box, a message or the Next line, and reports whether the line is one of those.
func (p *parser) readOwn(line spec.Line) bool {
	if box, ok := parseBox(line); ok {
		if p.lastMessageLine == line.Number-1 {
			box.Asks = p.lastMessage
		}
		p.file.Boxes = append(p.file.Boxes, box)
		p.underBox, p.afterBlank = true, false
		return true
	}
	bare := strings.TrimSpace(line.Text)
	if message, ok := strings.CutPrefix(bare, messagePrefix); ok {
		p.file.Messages = append(p.file.Messages, message)
		p.underBox = p.underBox && isIndented(line)
		if p.underBox {
			last := &p.file.Boxes[len(p.file.Boxes)-1]
			last.Details = append(last.Details, message)
		} else {
			p.lastMessage, p.lastMessageLine = message, line.Number
		}
		return true
	}
	next, isNext := strings.CutPrefix(bare, "Next: ")
	if !isNext || p.file.Next != "" || len(p.file.Boxes) > 0 {
		return false
	}
	p.file.Next = next
	// Only the heading above the Next line is ours.
	if above := p.file.Above; len(above) > 0 && strings.HasPrefix(above[0], "# ") {
		p.file.Title, p.file.Above = strings.TrimPrefix(above[0], "# "), above[1:]
	}
	return true
}

// notesFor is the list that a person's line belongs to.
func (p *parser) notesFor(line spec.Line) *[]string {
	if len(p.file.Boxes) == 0 {
		return &p.file.Above
	}
	last := &p.file.Boxes[len(p.file.Boxes)-1]
	continuesFence := line.Zone != spec.Prose && !line.Opens
	// People forget to indent the notes of a revision, a waiver or an answer.
	followsRevision := !p.afterBlank && last.TakesNote() && last.Ticked
	p.underBox = p.underBox && (isIndented(line) || continuesFence || followsRevision)
	if p.underBox {
		return &last.Notes
	}
	return &p.file.Below
}

func isIndented(line spec.Line) bool { return strings.TrimSpace(line.Text) != line.Text }
