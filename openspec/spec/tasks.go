package spec

import (
	"iter"
	"strings"
	"unicode/utf8"

	"specwatch/openspec/diag"
)

// Box is a list item that opens with a box.
type Box struct {
	Mark string // between the brackets, trimmed
	Text string // after them
}

// Ticked reports whether the mark is an x.
func (b Box) Ticked() bool { return b.Mark == "x" || b.Mark == "X" }

// dressedBox is a plain box in bold, escaped, after a number or in a heading.
var dressedBox = Pattern(`^((?:#+ +)?[*_]*(?:T?\d[\d.]*[*_]* +)?\\?)\[[ xX]\\?\]`)

// BoxOf reads a line as a box, inside any depth of lists and quotes.
func BoxOf(line string) (Box, bool) {
	item, listed := line, false
	for {
		rest, ok := CutBullet(strings.TrimLeft(item, "> \t"))
		if !ok {
			break
		}
		item, listed = rest, true
	}
	if listed && !strings.HasPrefix(item, "[") || strings.HasPrefix(line, "#") {
		if lead := dressedBox().FindStringSubmatch(item); lead != nil {
			item, listed = item[len(lead[1]):], true
		}
	}
	inside, opens := strings.CutPrefix(item, "[")
	mark, text, closes := strings.Cut(inside, "]")
	if !listed || !opens || !closes {
		return Box{}, false
	}
	box := Box{strings.Trim(mark, " \t\\"), strings.TrimSpace(text)}
	const longestMark = len("in progress") + 1
	link := strings.IndexAny(text, "([") == 0 || strings.IndexAny(mark, "[^`") == 0 || strings.ContainsAny(mark, "0123456789") || utf8.RuneCountInString(box.Mark) > longestMark
	return box, box.Mark == "" || box.Ticked() || !link
}

// Task is one item of a task list.
type Task struct {
	Box
	Line int
	// File is its list, by its path in the change. In sets it.
	File string
	// IsOptional is set for one that is written "- [ ]* …".
	IsOptional bool
}

var (
	optionalMark = Pattern(`^[^\[*]*(?:\* +)?\[[^\]]*\]\\?\*\s`)
	// strayBox is an empty box with no bullet or the wrong one, or one that is drawn with other signs.
	strayBox   = Pattern(`^ {0,3}[\x{200b}\x{feff}]?(?:[-*–—•] *|\d[\d.]* +)?(?:\[ \]|☐|［\p{Zs}*］)\s*[\pL\d]`)
	personMark = Pattern(`(?i)[\[(](?:human|manual|manually|by hand)(?:[ -](?:only|step|task|action|test|check))?[\])]|^[\d.*_ ]*(?:human|manual)[*_]*:`)
)

// IsForPerson reports whether the task is marked as one that an agent cannot do.
func (b Box) IsForPerson() bool { return personMark().MatchString(b.Text) }

// Tasks is a task list.
type Tasks []Task

// ParseTasks finds the tasks outside code and comments.
func ParseTasks(text string) (Tasks, diag.Problems) {
	var tasks Tasks
	var open Line // the fence or comment that is open
	hides, stray := false, 0
	for line, box := range taskLines(text) {
		switch {
		case line.Closes:
			open, hides = Line{}, false
		case line.Opens:
			open = line
		case line.Zone != Prose:
			_, isBox := BoxOf(line.Text)
			hides = hides || isBox && open.Opens
		case box != nil:
			isOptional := strings.Contains(line.Text, "*") && optionalMark().MatchString(line.Text)
			tasks = append(tasks, Task{Box: *box, Line: line.Number, IsOptional: isOptional})
		case stray == 0 && strings.ContainsAny(line.Text, "[☐［") && strayBox().MatchString(line.Text):
			stray = line.Number
		}
	}
	switch {
	case hides:
		return tasks, diag.Problems{diag.Error(diag.UnclosedFence, open.Number, "this fence or comment is never closed and hides tasks", "Close it.")}
	case strings.Contains(text, "\x00"):
		return nil, Misencoded(text)
	case stray > 0 && len(tasks) > 0:
		return tasks, diag.Problems{diag.Error(diag.StrayTask, stray, "this looks like an open task, and is not counted as one", `Write it as "- [ ] What to do".`)}
	case len(tasks) == 0:
		return nil, diag.Problems{diag.Error(diag.NoTasks, 1, "the task list has no boxes", `Write each task as "- [ ] 1.1 What to do".`)}
	}
	return tasks, nil
}

// taskLines yields each line, with its box where it is a task.
func taskLines(text string) iter.Seq2[Line, *Box] {
	return func(yield func(Line, *Box) bool) {
		// Text indented after a paragraph and a blank line is a code sample.
		afterParagraph, afterBlank, inSample := false, false, false
		for line := range Lines(text) {
			var task *Box
			if line.Text != "" {
				indented := strings.HasPrefix(line.Text, "    ") || line.Text[0] == '\t'
				inSample = indented && (inSample || afterParagraph && afterBlank)
				if box, ok := BoxOf(line.Text); ok && line.Zone == Prose && !inSample {
					task = &box
				}
				_, listed := CutBullet(line.Text)
				afterParagraph = line.Zone == Prose && !listed && strings.IndexAny(line.Text, " \t#*") != 0
			}
			afterBlank = line.Text == ""
			if !yield(line, task) {
				return
			}
		}
	}
}

// In says which file the tasks are in.
func (ts Tasks) In(file string) Tasks {
	for i := range ts {
		ts[i].File = file
	}
	return ts
}

// Done counts the ticked tasks.
func (ts Tasks) Done() (count int) {
	for _, t := range ts {
		if t.Ticked() {
			count++
		}
	}
	return count
}

// Open lists the tasks that are neither ticked nor optional.
func (ts Tasks) Open() Tasks {
	var open Tasks
	for _, t := range ts {
		if !t.Ticked() && !t.IsOptional {
			open = append(open, t)
		}
	}
	return open
}

// Unticked is a task list with every box emptied, so that progress is not an edit.
func Unticked(text string) string {
	var splices []Splice
	for line, box := range taskLines(text) {
		if box != nil {
			splices = append(splices, markSplice(line, ""))
		}
	}
	return Spliced(text, splices)
}
