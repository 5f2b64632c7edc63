package phases

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"specwatch/openspec/spec"
)

// Digest identifies exact content.
type Digest string

// DigestOf hashes a list of texts.
func DigestOf[T ~string](parts ...T) Digest {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:", len(part))
		_, _ = io.WriteString(hash, string(part)) // a hash takes everything
	}
	return Digest(hex.EncodeToString(hash.Sum(nil)[:6]))
}

// Verb is what ticking a box does.
type Verb string

const (
	Approve     Verb = "approve"
	Revise      Verb = "revise"
	Skip        Verb = "skip"
	Retry       Verb = "retry"
	Stop        Verb = "stop"
	FastForward Verb = "fast-forward"
	Answer      Verb = "answer"
	// Untick is no box, but what taking a tick back is called.
	Untick Verb = "untick"
)

// Label is the wording of a box.
type Label struct {
	Verb    Verb   `json:"verb"`
	Subject string `json:"subject,omitempty"` // a phase, or ID=CHOICE
}

// On is the label of a verb's box for a phase.
func (v Verb) On(phase ID) Label { return Label{v, string(phase)} }

func (l Label) String() string { return strings.TrimSpace(string(l.Verb) + " " + l.Subject) }

// Box is a line of approvals.md that can be ticked, with what people wrote on and under it.
type Box struct {
	Label
	Digest Digest   `json:"digest"` // "" for a line that was typed by hand
	Ticked bool     `json:"ticked"`
	Remark string   `json:"-"`
	Notes  []string `json:"-"`
	// Asks is shown above the box, and Details below it.
	Asks    string   `json:"asks,omitempty"`
	Details []string `json:"details,omitempty"`

	source spec.Line
}

// Note is all that people wrote on and under the box.
func (b Box) Note() string {
	lines := []string{b.Remark}
	for _, line := range b.Notes {
		lines = append(lines, strings.TrimPrefix(line, "  "))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

var (
	digestComment = spec.Pattern(`<!--\s*([0-9a-fA-F]+)\s*-->`)
	answerLabel   = spec.Pattern(`(?i)^(?:answer\s+)?((?:conflict|domain|existing|omitted|retire|unmatched|which)(?::[^\s=]*)?)\s*=\s*(.+)$`)
	fastForward   = spec.Pattern(`(?i)^fast[\s\-‐‑–]*forward$`)
)

// boxOf reads a line as one of our boxes.
func boxOf(line spec.Line) (Box, bool) {
	item, ok := spec.BoxOf(line.Text)
	if !ok || strings.HasPrefix(strings.TrimSpace(line.Text), ">") || item.Mark != "" && !item.Ticked() {
		return Box{}, false
	}
	box, text := Box{Ticked: item.Ticked(), source: line}, item.Text
	if at := digestComment().FindStringSubmatchIndex(text); at != nil {
		box.Digest, box.Remark, text = Digest(strings.ToLower(text[at[2]:at[3]])), strings.TrimSpace(text[at[1]:]), strings.TrimSpace(text[:at[0]])
	}
	if match := answerLabel().FindStringSubmatch(text); match != nil {
		box.Label = Label{Answer, strings.ToLower(match[1]) + "=" + match[2]}
		return box, true
	}
	words := strings.Fields(text)
	bare := func(word string) string { return strings.ToLower(strings.TrimFunc(word, isDecoration)) }
	if fastForward().MatchString(bare(strings.Join(words, " "))) {
		box.Verb = FastForward
		return box, true
	}
	if len(words) < 2 {
		return Box{}, false
	}
	box.Label = Label{Verb(bare(words[0])), bare(words[1])}
	box.Remark = strings.TrimSpace(strings.Join(words[2:], " ") + " " + box.Remark)
	// "approve design once Ana agrees" is a note to oneself, not an approval.
	unclear := len(words) > 2 && box.Digest == "" && box.Verb != Revise
	return box, !unclear && slices.Contains([]Verb{Approve, Revise, Skip, Retry, Stop}, box.Verb)
}

func isDecoration(r rune) bool { return unicode.IsPunct(r) || r == '`' }

func (b Box) line() string {
	mark := " "
	if b.Ticked {
		mark = "x"
	}
	return strings.TrimSpace(fmt.Sprintf("- [%s] %s <!-- %s --> %s", mark, OneLine(b.Label.String()), b.Digest, b.Remark))
}

// OneLine keeps users' text from breaking out of its line, or driving a terminal.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
