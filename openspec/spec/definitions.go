package spec

import (
	"iter"
	"strings"
)

// Definition is a footnote, or the address behind a reference link. It serves
// the whole document, so it belongs to no requirement, wherever it stands.
type Definition struct {
	Label      Label
	Text       string // as written, with its line endings
	Line       int
	Start, End int
}

// Label is what stands in the brackets of a definition, in lower case: "^1", "style guide".
type Label string

func labelOf(text string) Label {
	return Label(strings.ToLower(strings.Join(strings.Fields(text), " ")))
}

const linkTitle = `(?:"[^"]*"|'[^']*'|\([^()]*\))`

var (
	footnoteLine = Pattern(`^ {0,3}\[(\^[^\]\s]+)\]:`)
	linkLine     = Pattern(`^ {0,3}\[([^\[\]]+)\]:\s*(?:<[^<>]*>|\S+)(?:\s+` + linkTitle + `)?$`)
	titleLine    = Pattern(`^\s+` + linkTitle + `$`)
	bracketed    = Pattern(`\[([^\[\]]+)\]`)
)

// DefinedBy gives the label that a line defines, or "".
func DefinedBy(line string) Label {
	if !strings.HasPrefix(unindent(line), "[") {
		return ""
	}
	if match := footnoteLine().FindStringSubmatch(line); match != nil {
		return labelOf(match[1])
	}
	if match := linkLine().FindStringSubmatch(line); match != nil {
		return labelOf(match[1])
	}
	return ""
}

// withDefinitions puts the lines of footnotes and link definitions in the zone Defining.
func withDefinitions(lines iter.Seq[Line]) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var open Label
		afterBlank := false
		for line := range lines {
			switch label := DefinedBy(line.Text); {
			case line.Text == "":
			case line.Zone == Prose && label != "":
				open = label
				line.Zone, line.Opens = Defining, true
			case open != "" && continuesDefinition(open, line, afterBlank):
				line.Zone, line.Opens, line.Closes = Defining, false, false
			default:
				open = ""
			}
			afterBlank = line.Text == ""
			if !yield(line) {
				return
			}
		}
	}
}

func continuesDefinition(label Label, line Line, afterBlank bool) bool {
	if label[0] != '^' {
		return line.Zone == Prose && !afterBlank && titleLine().MatchString(line.Text)
	}
	if isIndented(line.Text) {
		return true
	}
	_, heads := blockAt(line)
	return line.Zone == Prose && !afterBlank && isPlainText(line.Text) && !heads && !IsStep(line.Text)
}

func appendDefinitionLine(definitions []Definition, text string, line Line) []Definition {
	if line.Opens {
		definitions = append(definitions, Definition{Label: DefinedBy(line.Text), Line: line.Number, Start: line.Start})
	}
	last := &definitions[len(definitions)-1]
	last.End = line.End
	last.Text = text[last.Start:last.End]
	return definitions
}

// withoutDefinitions takes the definitions out of a block's text, with the blank lines above them.
func withoutDefinitions(text string) string {
	if !strings.Contains(text, "]:") {
		return text
	}
	var cuts []Splice
	contentEnd := 0
	for line := range withDefinitions(lines(text, 0)) {
		if line.Zone == Defining {
			cuts = append(cuts, Splice{Start: contentEnd, End: line.End})
		}
		if line.Text != "" {
			contentEnd = line.End
		}
	}
	return Spliced(text, cuts)
}

// References lists the labels that a line may refer to. A definition does not refer to itself.
func References(line string) []Label {
	if !strings.Contains(line, "[") {
		return nil
	}
	var labels []Label
	for _, match := range bracketed().FindAllStringSubmatch(line, -1) {
		labels = append(labels, labelOf(match[1]))
	}
	if DefinedBy(line) != "" {
		return labels[min(1, len(labels)):]
	}
	return labels
}
