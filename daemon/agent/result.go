package agent

import (
	"cmp"
	"encoding/json"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Result is what an agent says of its work. It is shown, and never believed: the files decide.
type Result struct {
	Status          Words     `json:"status"`
	Summary         Words     `json:"executive_summary"`
	Artifacts       Words     `json:"artifacts"`
	Next            Words     `json:"next_recommended"`
	Risks           Words     `json:"risks"`
	SkillResolution Words     `json:"skill_resolution"`
	Questions       Questions `json:"questions"`
}

// IsBlocked reports whether the agent says that it cannot go on without a person.
func (r Result) IsBlocked() bool { return r.Status == "blocked" }

// Asked lists the agent's questions. One that is blocked always has one.
func (r Result) Asked() []string {
	asked := r.Questions.List()
	if len(asked) > 0 || !r.IsBlocked() {
		return asked
	}
	return []string{cmp.Or(string(r.Summary), "It is blocked, and has not said why. What should it do?")}
}

// Words is a field's text. In JSON it may be a list too.
type Words string

// UnmarshalJSON joins a list, and keeps any other value as it is written.
func (w *Words) UnmarshalJSON(data []byte) error {
	var text string
	var list []Words
	switch {
	case json.Unmarshal(data, &text) == nil:
		*w = Words(text)
	case json.Unmarshal(data, &list) == nil:
		for _, item := range list {
			w.add(string(item), "; ")
		}
	default:
		*w = Words(data)
	}
	return nil
}

func (w *Words) add(text, separator string) {
	if *w != "" && text != "" {
		*w += Words(separator)
	}
	*w += Words(text)
}

// first is the field's first word, in lower case.
func (w Words) first() Words {
	word, _, _ := strings.Cut(strings.TrimLeft(string(w), " `*\"✅"), " ")
	return Words(strings.ToLower(strings.Trim(word, "`*\".,;")))
}

var fieldLine = spec.Pattern(`(?i)^[\s#>*|` + "`" + `-]*(status|(?:executive[ _])?summary|artifacts|next[ _]recommended|risks|questions|skill[ _]resolution)[*` + "`" + `]*\s*(?:[:|][*\s]*(.*?)[\s|]*)?$`)

// ParseResult finds the result, in JSON or in Markdown, at the end of a message.
// With neither, the message's last paragraph is the summary.
func ParseResult(message string) Result {
	const end = 32 << 10
	message = withoutSecrets(strings.TrimSpace(Printable(Last([]byte(message), end))))
	var r Result
	for _, found := range objects[Result]([]byte(message)) {
		if found.Status != "" {
			r = found
		}
	}
	if r.Status == "" {
		r = markdownResult(message)
	}
	if r == (Result{}) {
		paragraphs := strings.Split(message, "\n\n")
		r.Summary = Words(paragraphs[len(paragraphs)-1])
	}
	r.Status, r.SkillResolution = r.Status.first(), r.SkillResolution.first()
	if r.Risks.first() == "none" && len(r.Risks) <= len("none identified.") {
		r.Risks = ""
	}
	r.Summary, r.Risks = oneLine(r.Summary), oneLine(r.Risks)
	return r
}

// oneLine is a field's text as it is shown.
func oneLine(text Words) Words {
	const longest = 600
	return Words(diag.Shorten(strings.Join(strings.Fields(Printable([]byte(text))), " "), longest))
}

func markdownResult(message string) Result {
	fields := markdownFields(message)
	return Result{
		Status:          wordsIn(fields["stat"]),
		Summary:         cmp.Or(wordsIn(fields["exec"]), wordsIn(fields["summ"])),
		Artifacts:       wordsIn(fields["arti"]),
		Next:            wordsIn(fields["next"]),
		Risks:           wordsIn(fields["risk"]),
		SkillResolution: wordsIn(fields["skil"]),
		Questions:       questionsIn(fields["ques"]),
	}
}

// markdownFields gives the lines of each field by the first four letters of its name. Of two with one name, the later counts.
func markdownFields(message string) map[string][]string {
	fields := map[string][]string{}
	open, openLine, isAfterBlank := "", "", false
	for line := range spec.Split(message) {
		bare := strings.TrimSpace(line.Text)
		_, isListed := spec.CutBullet(bare)
		_, isFieldListed := spec.CutBullet(strings.TrimSpace(openLine))
		// An item of a list of questions may well open with a field's name.
		isQuestion := open == "ques" && (isListed && !isFieldListed || indentOf(line.Text) > indentOf(openLine))
		match := fieldLine().FindStringSubmatch(bare)
		switch {
		case bare == "":
		case match != nil && !isQuestion:
			open, openLine = strings.ToLower(match[1][:4]), line.Text
			fields[open] = nil
			if match[2] != "" {
				fields[open] = []string{match[2]}
			}
		case strings.HasPrefix(bare, "```"), bare[0] == '#', isAfterBlank && !isQuestion && len(fields[open]) > 0:
			open = ""
		case open != "":
			fields[open] = append(fields[open], line.Text)
		}
		isAfterBlank = bare == ""
	}
	return fields
}

func wordsIn(lines []string) (words Words) {
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if item, isListed := spec.CutBullet(line); isListed {
			words.add(item, "; ")
		} else {
			words.add(line, " ")
		}
	}
	return Words(strings.Trim(string(words), `"> `))
}
