// Package approvals is the format of approvals.md, the file in which a person ticks a
// change's boxes. It reads and writes text, and knows nothing of what a tick leads to.
package approvals

import (
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// messagePrefix opens each line that specwatch writes, apart from the
// title, the Next line and the boxes. All other lines are people's.
const messagePrefix = ">> "

// File is an approvals.md.
type File struct {
	Title, Next string
	Messages    []string
	// Above and Below are people's notes before and after the boxes.
	Above, Below []string
	Boxes        []Box
	// Unknown are the ticked lines that are no box of ours. They stay among the notes.
	Unknown []spec.Line
}

// String writes the file.
func (f File) String() string {
	var paragraphs []string
	add := func(lines ...string) {
		text := strings.Trim(strings.Join(lines, "\n"), "\n")
		if text != "" {
			paragraphs = append(paragraphs, text)
		}
	}
	add("# " + OneLine(f.Title))
	add("Next: " + OneLine(f.Next))
	add(asMessages("", f.Messages)...)
	add(f.Above...)
	var list []string
	for _, box := range f.Boxes {
		if box.Asks != "" {
			add(list...)
			list = asMessages("", []string{box.Asks})
		}
		list = append(list, box.lines()...)
	}
	add(list...)
	add(f.Below...)
	return strings.Join(paragraphs, "\n\n") + "\n"
}

func asMessages(indent string, messages []string) []string {
	var lines []string
	for _, message := range messages {
		lines = append(lines, indent+messagePrefix+OneLine(message))
	}
	return lines
}

// SameMeaning reports whether two files that have been read differ at most in layout and in people's notes.
func (f File) SameMeaning(other File) bool {
	sameBox := func(a, b Box) bool {
		return a.Label == b.Label && a.Digest == b.Digest && a.Ticked == b.Ticked && a.By == b.By
	}
	return f.Title == other.Title && f.Next == other.Next &&
		slices.Equal(f.Messages, other.Messages) && slices.EqualFunc(f.Boxes, other.Boxes, sameBox)
}

// Ticks lists the ticked boxes, without who ticked them.
func (f File) Ticks() []Tick {
	var ticks []Tick
	for _, box := range f.Boxes {
		if box.Ticked {
			ticks = append(ticks, Tick{Label: box.Label, Digest: box.Digest})
		}
	}
	return ticks
}

// HasBox reports whether the file has a box with that digest, ticked or not.
func (f File) HasBox(digest spec.Digest) bool {
	return slices.ContainsFunc(f.Boxes, func(b Box) bool { return b.Digest == digest })
}

// HasTick reports whether the file has a ticked box with that digest.
func (f File) HasTick(digest spec.Digest) bool {
	return slices.ContainsFunc(f.Boxes, func(b Box) bool { return b.Ticked && b.Digest == digest })
}

// HasTypedTick reports whether a person has typed a ticked line by hand.
func (f File) HasTypedTick() bool { return f.HasTick("") }

// LineOf is the line of the first box with that label, or 0.
func (f File) LineOf(label Label) int {
	for _, box := range f.Boxes {
		if box.Matches(label) {
			return box.Source.Number
		}
	}
	return 0
}

// KeepNotes moves the notes of a box that is no longer shown to the end of the file.
func (f *File) KeepNotes(box Box) {
	if box.Note() == "" {
		return
	}
	f.Below = append(f.Below, "", "Note on "+OneLine(box.Label.String())+":")
	for line := range strings.SplitSeq(box.Note(), "\n") {
		f.Below = append(f.Below, strings.TrimRight("  "+line, " "))
	}
}
