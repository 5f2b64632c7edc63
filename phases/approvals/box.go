package approvals

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"specwatch/openspec/spec"
)

// Verb is what ticking a box does.
type Verb string

const (
	Approve     Verb = "approve"
	Revise      Verb = "revise"
	Skip        Verb = "skip"
	Retry       Verb = "retry"
	Stop        Verb = "stop"
	Waive       Verb = "waive"
	Land        Verb = "land"
	FastForward Verb = "fast-forward"
	Answer      Verb = "answer"
	// Withdraw and Untick are no boxes: the one asks to take a tick back, and the other is the event.
	Withdraw Verb = "withdraw"
	Untick   Verb = "untick"
)

// Label is the wording of a box.
type Label struct {
	Verb    Verb   `json:"verb"`
	Subject string `json:"subject,omitempty"` // a phase, a finding, a question's ID, or ID=CHOICE
}

func (l Label) String() string { return strings.TrimSpace(string(l.Verb) + " " + l.Subject) }

// TakesNote reports whether a tick of the box calls for a few words.
func (l Label) TakesNote() bool {
	return l.Verb == Revise || l.Verb == Waive || l.Verb == Answer && l.Choice() == ""
}

// QuestionID is the question that an answer is for, or "" for any other box.
func (l Label) QuestionID() string {
	if l.Verb != Answer {
		return ""
	}
	id, _, _ := strings.Cut(l.Subject, "=")
	return id
}

// Choice is what an answer chooses, or "" for one in free text.
func (l Label) Choice() string {
	_, choice, _ := strings.Cut(l.Subject, "=")
	return choice
}

// Matches reports whether two labels are one box. An answer may be typed in any case and spacing.
func (l Label) Matches(other Label) bool {
	if l.Verb != other.Verb {
		return false
	}
	return l.Subject == other.Subject || l.Verb == Answer && spec.Fold(l.Subject) == spec.Fold(other.Subject)
}

// Tick is a ticked box.
type Tick struct {
	Label
	Digest spec.Digest `json:"digest"`
	// By is who ticked it, or "" where that is not known.
	By string `json:"by,omitempty"`
}

// Box is a line of approvals.md that can be ticked, with what people wrote on and under it.
type Box struct {
	Label
	// Digest identifies what the box is about. It is "" for a line that was typed by hand.
	Digest spec.Digest `json:"digest"`
	Ticked bool        `json:"ticked"`
	// By is who ticked it. That is a record, and proves nothing.
	By string `json:"by,omitempty"`
	// Remark is what a person wrote at the end of its line, and Notes are their lines under it.
	Remark string   `json:"-"`
	Notes  []string `json:"-"`
	// Asks is shown above the box, and Details below it.
	Asks    string   `json:"asks,omitempty"`
	Details []string `json:"details,omitempty"`
	// Source is the line that the box was read from.
	Source spec.Line `json:"-"`
}

// WasTyped reports whether a person typed the line, and did not tick one that was offered.
func (b Box) WasTyped() bool { return b.Digest == "" }

// Note is all that people wrote on and under the box.
func (b Box) Note() string {
	lines := []string{b.Remark}
	for _, line := range b.Notes {
		lines = append(lines, strings.TrimPrefix(line, "  "))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// AddNote puts text that came through a command under the box. No line of it can pass for a box or for one of ours.
func (b *Box) AddNote(text string) {
	lines := slices.Collect(spec.Lines(text))
	unclosed := unclosedFence(lines)
	for i, line := range lines {
		note := line.Text
		_, looksLikeBox := spec.BoxOf(note)
		if i >= unclosed {
			note = opensBlock().ReplaceAllString(note, `\$0`) // or it would hide the boxes after it
		}
		if looksLikeBox || strings.HasPrefix(strings.TrimSpace(note), messagePrefix) {
			note = `\` + strings.TrimSpace(note)
		}
		b.Notes = append(b.Notes, strings.TrimRight("  "+OneLine(note), " "))
	}
}

var (
	digestComment = spec.Pattern(`<!--\s*([0-9a-fA-F]+)\s*-->`)
	nameComment   = spec.Pattern(`^<!--\s*by (.*?)\s*-->\s*`)
	answerLabel   = spec.Pattern(`(?i)^(?:answer\s+)?` +
		`((?:conflict|domain|existing|omitted|retire|unmatched|which)(?::[^\s=]*)?|permit-[^\s=]+)\s*=\s*(.+)$`)
	// QuestionID is the form of the ID of an agent's question: "design-2".
	QuestionID  = spec.Pattern(`^[\pL\pM\pN-]*-\d+$`)
	opensBlock  = spec.Pattern("<!--|```+|~~~+")
	fastForward = spec.Pattern(`(?i)^fast[\s\-‐‑–]*forward$`)
)

// parseBox reads a line as one of our boxes.
func parseBox(line spec.Line) (Box, bool) {
	item, isBox := spec.BoxOf(line.Text)
	isQuoted := strings.HasPrefix(strings.TrimSpace(line.Text), ">")
	hasOtherMark := item.Mark != "" && !item.Ticked()
	if !isBox || isQuoted || hasOtherMark {
		return Box{}, false
	}
	box := Box{Ticked: item.Ticked(), Source: line}
	wording := item.Text
	if at := digestComment().FindStringSubmatchIndex(wording); at != nil {
		box.Digest = spec.Digest(strings.ToLower(wording[at[2]:at[3]]))
		box.Remark = strings.TrimSpace(wording[at[1]:])
		wording = strings.TrimSpace(wording[:at[0]])
	}
	if name := nameComment().FindStringSubmatch(box.Remark); name != nil {
		box.Remark = box.Remark[len(name[0]):]
		if box.Ticked {
			box.By = name[1]
		}
	}
	return box.worded(wording)
}

// worded gives the box the label that some words stand for. It is false where they stand for none.
func (b Box) worded(wording string) (Box, bool) {
	if strings.Contains(wording, "=") {
		if match := answerLabel().FindStringSubmatch(wording); match != nil {
			b.Label = Label{Answer, strings.ToLower(match[1]) + "=" + match[2]}
			return b, true
		}
	}
	words := strings.Fields(wording)
	whole := undecorated(strings.Join(words, " "))
	if strings.HasPrefix(whole, "fast") && fastForward().MatchString(whole) {
		b.Verb = FastForward
		return b, true
	}
	if whole == string(Land) {
		b.Verb = Land
		return b, true
	}
	if len(words) < 2 {
		return Box{}, false
	}
	b.Label = Label{Verb(undecorated(words[0])), undecorated(words[1])}
	b.Remark = strings.TrimSpace(strings.Join(words[2:], " ") + " " + b.Remark)
	// "approve design once Legal agrees" is a note to oneself, not an approval.
	isConditional := len(words) > 2 && b.WasTyped() && !b.TakesNote()
	if b.Verb == Answer {
		return b, QuestionID().MatchString(b.Subject)
	}
	return b, !isConditional && slices.Contains([]Verb{Approve, Revise, Skip, Retry, Stop, Waive}, b.Verb)
}

// undecorated is text in lower case, without the punctuation and emphasis around it.
func undecorated(text string) string {
	return strings.ToLower(strings.TrimFunc(text, func(r rune) bool { return unicode.IsPunct(r) || r == '`' }))
}

// ReplaceNote is AddNote for a box that is to have no other text.
func (b *Box) ReplaceNote(text string) {
	b.Remark, b.Notes = "", nil
	b.AddNote(text)
}

// lines are the box, its details and its notes, as they are written.
func (b Box) lines() []string {
	mark := " "
	if b.Ticked {
		mark = "x"
	}
	own := fmt.Sprintf("- [%s] %s", mark, OneLine(b.Label.String()))
	if !b.WasTyped() {
		own += fmt.Sprintf(" <!-- %s -->", b.Digest)
	}
	if !b.WasTyped() && b.Ticked && b.By != "" {
		own += " <!-- by " + Name(b.By) + " -->"
	}
	lines := append([]string{strings.TrimSpace(own + " " + b.Remark)}, asMessages("  ", b.Details)...)
	for _, note := range b.Notes {
		if note != "" && strings.TrimSpace(note) == note {
			note = "  " + note
		}
		lines = append(lines, note)
	}
	return lines
}

// Name is a person's name as a tick can hold it.
func Name(name string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("<", " ", ">", " ").Replace(OneLine(name))), " ")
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
