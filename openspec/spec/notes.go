package spec

import (
	"cmp"
	"strings"
)

// Notes lists the "(Previously: …)" notes of a requirement.
func (d *Document) Notes(r Requirement) []string {
	_, notes := CutNotes(d.Text[r.Body:r.Last()])
	return notes
}

// CutNotes normalizes text and takes its "(Previously: …)" notes out. A note stands on
// its own: it ends its line, and before it there is nothing or a finished sentence.
// The same words inside a sentence are a part of that sentence.
func CutNotes(text string) (clean string, notes []string) {
	if !hasParenthesis(text) {
		return Normalize(text), nil
	}
	var all []Line
	for line := range lines(Composed(text), 0) {
		all = append(all, line)
	}
	var kept []string
	for len(all) > 0 {
		afterBlank := len(kept) > 0 && kept[len(kept)-1] == ""
		before, note, length := noteAt(all)
		if length == 0 || afterBlank && isIndented(all[0].Text) {
			kept, all = append(kept, all[0].Text), all[1:]
			continue
		}
		notes, all = append(notes, note), all[length:]
		if before != "" {
			kept = append(kept, before)
		} else if afterBlank && len(all) > 0 && all[0].Text == "" {
			all = all[1:] // the note was a paragraph
		}
	}
	return strings.Trim(strings.Join(kept, "\n"), "\n"), notes
}

func hasParenthesis(text string) bool {
	return strings.Contains(text, "(") || strings.Contains(text, "（")
}

// noteAt reads a note that opens in the first line. It gives the text before
// the note, and the number of lines that it takes, which is 0 with no note.
func noteAt(all []Line) (before, note string, length int) {
	before, opening, ok := SplitAtNote(all[0].Text)
	if level, _ := all[0].Heading(); !ok || all[0].Zone != Prose || level > 0 {
		return "", "", 0
	}
	const longest = 30 // lines; this keeps a paragraph of unclosed notes linear
	text := opening
	for length = 1; ; length++ {
		if end := closingParen(text); end > 0 {
			if strings.Trim(text[end:], "*_.。") != "" {
				return "", "", 0
			}
			return before, strings.Join(strings.Fields(text[:end]), " "), length
		}
		if length == min(len(all), longest) || !continuesNote(all[length]) {
			return before, opening, 1 // one that is never closed ends with its line
		}
		text += "\n" + all[length].Text
	}
}

func continuesNote(line Line) bool {
	_, _, opensAnother := SplitAtNote(line.Text)
	return line.Zone == Prose && isPlainText(unindent(line.Text)) && !IsStep(line.Text) && !opensAnother
}

// SplitAtNote parts a line where a note opens in it, at its start or after a finished sentence.
func SplitAtNote(line string) (before, note string, ok bool) {
	if !hasParenthesis(line) {
		return "", "", false
	}
	inCode := false
	for i, r := range line {
		if r == '`' {
			inCode = !inCode
		}
		if inCode || r != '(' && r != '（' {
			continue
		}
		if _, opens := kwPreviously.label(line[i+len(string(r)):]); !opens {
			continue
		}
		before = strings.TrimRight(strings.TrimRight(line[:i], "*_"), " \t")
		if strings.Trim(before, " \t>-*+") == "" {
			return "", line[i:], true
		}
		return before, line[i:], strings.HasSuffix(before, ".") || strings.HasSuffix(before, "。")
	}
	return "", "", false
}

// closingParen is the offset past the parenthesis that closes the one which text opens with, or 0.
func closingParen(text string) int {
	depth := 0
	for i, r := range text {
		switch r {
		case '(', '（':
			depth++
		case ')', '）':
			depth--
			if depth == 0 {
				return i + len(string(r))
			}
		}
	}
	return 0
}

var (
	// A placeholder is made of fillers and one of the sayings, and of no other word.
	placeholder = Pattern(`(?i)^\PL*(?:` + filler + `\PL+)*(?:` + saying + `)(?:\PL+` + filler + `)*\PL*$`)
	// elidedStep is a step whose text is only a placeholder: "- GIVEN (unchanged)", "- WHEN ...".
	elidedStep = Pattern(`(?i)^\PL*(?:given|when|then|and)[*_: ]*(?:[(\[](?:` + saying + `)[)\]]|\.\.\.|…)[*_.]*$`)
)

const (
	saying = `unchanged|no changes?|same|as before|omitted|sin cambios|不变|保持不变`
	filler = `(?:existing|current|previous|original|other|remaining|rest|all|the|of|in|from|to|as|is|are|remains?|stays?|` +
		`text|statement|description|steps?|scenarios?|requirement|main|spec|before|above|for|brevity)`
)

// IsPlaceholder reports whether text only says that something is as it was: "(unchanged)", "...".
func IsPlaceholder(text string) bool {
	const longest = 80
	if len(text) > longest || strings.ContainsAny(text, "0123456789") {
		return false
	}
	return words(text) == "" || placeholder().MatchString(text)
}

// CutElisions takes out of a MODIFIED's text the lines which say that its other scenarios are unchanged.
// It also gives the first line that stands for a part of the text itself, such as "..." among steps.
func CutElisions(text string) (rest, elision string) {
	var cuts []Splice
	for line := range lines(text, 0) {
		isDots := strings.Contains(line.Text, "...") || strings.Contains(line.Text, "…")
		switch {
		case line.Zone != Prose || len(line.Text) > 80 || words(line.Text) == "" && !isDots:
		case IsPlaceholder(line.Text) && strings.Contains(strings.ToLower(line.Text), "scenarios"):
			cuts = append(cuts, Splice{Start: line.Start, End: line.End})
		case IsPlaceholder(line.Text) || elidedStep().MatchString(line.Text):
			elision = cmp.Or(elision, line.Text)
		}
	}
	return strings.Trim(Spliced(text, cuts), "\n"), elision
}

// IsReason reports whether a line says why a requirement changes, which is no part of the requirement.
func IsReason(line string) bool { return kwReason.labels(line) && !Normative(line) }

// StandsIn reports whether normalized text in a MODIFIED has no statement or step of its own,
// and so leaves the old text in place. The remarks are its "Note:" paragraphs, which add to that.
func StandsIn(text string) (remarks string, ok bool) {
	if IsPlaceholder(text) {
		return "", true
	}
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if IsPlaceholder(paragraph) {
			continue
		}
		isNote := kwNote.labels(paragraph)
		if !isNote && !kwReason.labels(paragraph) || Normative(paragraph) || !isOneParagraph(paragraph) {
			return "", false
		}
		if isNote {
			remarks += "\n\n" + paragraph
		}
	}
	return remarks, true
}

func isOneParagraph(text string) bool {
	for line := range lines(text, 0) {
		if line.Number > 1 && (line.Zone != Prose || !isPlainText(line.Text) || IsStep(line.Text)) {
			return false
		}
	}
	return true
}
