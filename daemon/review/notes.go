package review

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/daemon/review/markdown"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// draft is a note as the page sends it. With no File, it is about the whole phase.
type draft struct {
	Phase phases.ID `json:"phase"`
	Text  string    `json:"text"`
	File  string    `json:"file"`
	// IsOnCode is false for a file of the change's own folder.
	IsOnCode bool `json:"code"`
	// Line and Quote are the line as it was when the note was written. IsOnRemoved is set for one that the change removes.
	Line        int    `json:"line"`
	Quote       string `json:"quote"`
	IsOnRemoved bool   `json:"removed"`
	// Above are a few lines before it, which tell it from others that read the same.
	Above []string `json:"above"`
}

// notesIn gives the notes of a form by phase, as a person would type them in approvals.md.
func notesIn(ctx context.Context, p *project.Project, form url.Values) (map[phases.ID]string, error) {
	var drafts []draft
	if err := json.Unmarshal([]byte(cmp.Or(form.Get("notes"), "[]")), &drafts); err != nil {
		return nil, fmt.Errorf("the notes cannot be read: %w", err)
	}
	drafts = slices.DeleteFunc(drafts, func(d draft) bool { return strings.TrimSpace(d.Text) == "" })
	var review query.CodeReview
	var err error
	if slices.ContainsFunc(drafts, func(d draft) bool { return d.IsOnCode }) {
		review, err = p.CodeReview(ctx, form.Get("change"), false)
	} else if len(drafts) > 0 {
		review.Review, err = p.Review(ctx, form.Get("change"))
	}
	code, _ := codeFilesOf(review.Patch, "") // a note whose line is not found quotes it
	notes := map[phases.ID]string{}
	for _, d := range drafts {
		lines := linesOfArtifact(review.Review, d.File)
		if d.IsOnCode {
			lines = linesOfCode(code, d.File)
		}
		notes[d.Phase] = strings.TrimSpace(notes[d.Phase] + "\n\n" + d.typed(lines))
	}
	return notes, err
}

// typed opens with FILE:LINE for where the line is now among some, or else quotes it.
func (d draft) typed(lines map[int]string) string {
	text := strings.TrimSpace(d.Text)
	if d.File == "" {
		return text
	}
	text = blankLines().ReplaceAllString(text, "\n")      // one would end the note
	text = likeOpening().ReplaceAllString(text, "\n· $1") // and this would begin another
	quote := "“" + diag.Shorten(strings.TrimSpace(d.Quote), markdown.QuoteLength) + "”"
	if _, hasLine := lines[d.Line]; d.IsOnRemoved && !hasLine {
		d.Line-- // it was the file's last
	}
	_, hasLine := lines[d.Line]
	switch now := d.lineAmong(lines); {
	case d.IsOnRemoved && hasLine:
		return fmt.Sprintf("%s:%d On the removed line %s: %s", d.File, d.Line, quote, text)
	case d.IsOnRemoved:
		return fmt.Sprintf("On the line %s that was removed from %s: %s", quote, d.File, text)
	case now == 0:
		return fmt.Sprintf("On the line %s that %s had: %s", quote, d.File, text)
	default:
		return fmt.Sprintf("%s:%d %s", d.File, now, text)
	}
}

var (
	blankLines  = spec.Pattern(`\r?\n\s*\n`)
	likeOpening = spec.Pattern(`\n([^\n:]+(?::L?|#L)\d)`)
)

func gist(line string) string { return diag.Shorten(strings.TrimSpace(line), markdown.QuoteLength) }

// lineAmong is the line with the draft's quote that has most of the same lines above it, or else is nearest. It is 0 with none.
func (d draft) lineAmong(lines map[int]string) int {
	same := slices.DeleteFunc(slices.Sorted(maps.Keys(lines)), func(number int) bool { return gist(lines[number]) != gist(d.Quote) })
	if len(same) == 0 {
		return 0
	}
	distance := func(number int) int { return max(number-d.Line, d.Line-number) }
	return slices.MinFunc(same, func(a, b int) int {
		return cmp.Or(d.likeness(lines, b)-d.likeness(lines, a), distance(a)-distance(b))
	})
}

// likeness counts the draft's lines that stand just above a line. Blank ones do not count.
func (d draft) likeness(lines map[int]string, number int) (count int) {
	var above []string
	for earlier := number - 1; earlier > 0 && len(above) < len(d.Above); earlier-- {
		if text := gist(lines[earlier]); text != "" {
			above = append(above, text)
		}
	}
	for _, quote := range d.Above {
		if slices.Contains(above, gist(quote)) {
			count++
		}
	}
	return count
}

func linesOfArtifact(review query.Review, name string) map[int]string {
	lines := map[int]string{}
	for _, document := range review.Documents {
		if document.Path == review.Dir+"/"+name {
			for line := range spec.Split(document.Text) {
				lines[line.Number] = line.Text
			}
		}
	}
	return lines
}

// linesOfCode are those of the new text that the diff shows.
func linesOfCode(code []codeFile, path string) map[int]string {
	lines := map[int]string{}
	for _, file := range code {
		if file.Path != path {
			continue
		}
		for _, hunk := range file.hunks {
			for _, r := range rowsOf(hunk) {
				if r.Line.New() {
					lines[int(r.New)] = r.Line.Line
				}
			}
		}
	}
	return lines
}
