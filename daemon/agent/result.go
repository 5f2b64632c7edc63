package agent

import (
	"encoding/json"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Result is what an agent says of its work. It is shown, and never believed: the files decide.
type Result struct {
	Status          Words `json:"status"`
	Summary         Words `json:"executive_summary"`
	Artifacts       Words `json:"artifacts"`
	Next            Words `json:"next_recommended"`
	Risks           Words `json:"risks"`
	SkillResolution Words `json:"skill_resolution"`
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

var fieldLine = spec.Pattern(`(?i)^[\s#>*|` + "`" + `-]*(status|(?:executive[ _])?summary|artifacts|next[ _]recommended|risks|skill[ _]resolution)[*` + "`" + `]*\s*(?:[:|][*\s]*(.*?)[\s|]*)?$`)

// ParseResult finds the result, in JSON or in Markdown, at the end of a message.
// With neither, the message's last paragraph is the summary.
func ParseResult(message string) Result {
	const end = 32 << 10
	message = strings.TrimSpace(Printable(Last([]byte(message), end)))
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
	if r.Status, r.SkillResolution = r.Status.first(), r.SkillResolution.first(); r.Risks.first() == "none" && len(r.Risks) < len("none identified.")+1 {
		r.Risks = ""
	}
	for _, field := range []*Words{&r.Summary, &r.Risks} {
		*field = Words(diag.Shorten(strings.Join(strings.Fields(string(*field)), " "), 600))
	}
	return r
}

func markdownResult(message string) (r Result) {
	fields := map[string]*Words{"stat": &r.Status, "exec": &r.Summary, "summ": &r.Summary, "arti": &r.Artifacts, "next": &r.Next, "risk": &r.Risks, "skil": &r.SkillResolution}
	var open *Words
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		item, listed := spec.CutBullet(line)
		switch match := fieldLine().FindStringSubmatch(line); {
		case match != nil:
			open = fields[strings.ToLower(match[1][:4])]
			*open = Words(strings.Trim(match[2], `">`))
		case open == nil || line == "" && *open == "":
		case line == "" || strings.HasPrefix(line, "```") || line[0] == '#':
			open = nil
		case listed:
			open.add(item, "; ")
		default:
			open.add(line, " ")
		}
	}
	return r
}
