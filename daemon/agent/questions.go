package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// Questions are those of a result, one a line.
type Questions string

// UnmarshalJSON takes a text or a list, whose items may be objects.
func (q *Questions) UnmarshalJSON(data []byte) error {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil {
		items = []json.RawMessage{data}
	}
	for _, item := range items {
		var whole Words
		var parts struct{ Question, Text, Options, Choices Words }
		_ = json.Unmarshal(item, &whole) // Words takes any value
		_ = json.Unmarshal(item, &parts) // most are no object
		text := cmp.Or(parts.Question, parts.Text, whole)
		if options := cmp.Or(parts.Options, parts.Choices); options != "" {
			text += " (" + options + ")"
		}
		*q += "\n" + Questions(oneLine(text))
	}
	return nil
}

var noQuestion = spec.Pattern(`(?i)^(?:no\.?|(?:none|nil|null|n/?a|nothing|no (?:\w+ )?questions?)\b[^?]*)?$`)

// List leaves out what only says that there are none.
func (q Questions) List() (list []string) {
	for line := range strings.Lines(string(q)) {
		text := string(oneLine(Words(line)))
		if !noQuestion().MatchString(strings.Trim(text, "`*_\"'[]- ")) && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

// questionsIn reads the lines of a result's field in Markdown. Each item of the outermost list is a
// question, with whatever is indented under it. The first line is what follows the field's name.
func questionsIn(lines []string) (questions Questions) {
	if len(lines) == 0 {
		return ""
	}
	if json.Valid([]byte(strings.Join(lines, "\n"))) {
		_ = questions.UnmarshalJSON([]byte(strings.Join(lines, "\n"))) // it takes any value
		return questions
	}
	itemIndent := -1
	for _, line := range lines {
		item, isListed := spec.CutBullet(strings.TrimSpace(line))
		switch {
		case isListed && (itemIndent < 0 || indentOf(line) <= itemIndent):
			questions, itemIndent = questions+"\n"+Questions(item), indentOf(line)
		case itemIndent < 0 && strings.HasSuffix(string(questions), "?"):
			questions += "\n" + Questions(line)
		default:
			questions += " " + Questions(strings.Trim(line, " \t|>"))
		}
	}
	return questions
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
