package phases

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// Holds and notices are stored in approvals.md, as messages with a fixed form.
// That way they reach teammates and CI, who have no local state.

// hold says why a phase needs a person again. It keeps fast-forward from approving.
type hold struct {
	kind holdKind
	text string
}

type holdKind string

const (
	voided    holdKind = "Voided"
	withdrawn holdKind = "Withdrawn"
	revised   holdKind = "Revised"
)

var holdLine = spec.Pattern(`^(Voided|Withdrawn|Revised) (\S+): (.*)$`)

// notice says why a tick did not count. It is one sentence, and then the remedy.
type notice struct{ message, fix string }

const noticePrefix = "Notice: "

func (n notice) String() string { return noticePrefix + n.message + ". " + n.fix }

func parseNotice(line string) (notice, bool) {
	text, isNotice := strings.CutPrefix(line, noticePrefix)
	message, fix, _ := strings.Cut(text, ". ")
	return notice{message, fix}, isNotice
}

func clearedNotice(label approvals.Label) notice {
	return notice{
		diag.Quote(label.String()) + " was ticked while an agent was running, so it has been cleared",
		"An agent cannot approve its work; if it was you, tick it again afterwards.",
	}
}

// readMessages takes over the holds from approvals.md, and the notices until a person's next edit.
func (d *decider) readMessages() {
	personHasActed := !d.sheet.ticksFrozen && d.in.Edited || !d.sheet.asksFrozen && len(d.sheet.asks) > 0
	for _, message := range d.sheet.found.Messages {
		if match := holdLine().FindStringSubmatch(message); match != nil {
			d.holds[ID(match[2])] = hold{holdKind(match[1]), match[3]}
		} else if n, isNotice := parseNotice(message); isNotice && !personHasActed {
			d.addNotice(n)
		}
	}
}

func (d *decider) addNotice(n notice) {
	if !slices.ContainsFunc(d.notices, func(other notice) bool { return other.String() == n.String() }) {
		d.notices = append(d.notices, n)
	}
}

// void takes a phase's approval away, and says why.
func (d *decider) void(id ID, why string) {
	if d.holds[id] != (hold{voided, why}) {
		d.addEvent(Event{Phase: id, Text: "void the approval of " + string(id), Body: why})
	}
	d.holds[id] = hold{voided, why}
}

// writeMessages writes the lines of approvals.md that are no box.
func (d *decider) writeMessages() {
	file := &d.out.Approvals
	file.Next = strings.Join(d.nextActions, "; ") + "."
	file.Messages = d.problemMessages()
	for _, n := range d.in.Graph.Nodes {
		h, isHeld := d.holds[n.ID]
		if !isHeld {
			continue
		}
		file.Messages = append(file.Messages, fmt.Sprintf("%s %s: %s", h.kind, n.ID, h.text))
		if h.kind == voided {
			d.out.Voided = append(d.out.Voided, n.ID)
			why, _ := parseNotice(h.text) // it has the same two parts
			why.message = "the approval of " + string(n.ID) + " is void: " + why.message
			d.warnInApprovals(diag.ApprovalVoided, d.sheet.found.LineOf(n.ID.Box(approvals.Approve)), why)
		}
	}
	for _, n := range d.notices {
		file.Messages = append(file.Messages, n.String())
		d.warnInApprovals(diag.TickIgnored, 0, n)
	}
	offersRevision := slices.ContainsFunc(file.Boxes, func(b approvals.Box) bool { return b.Verb == approvals.Revise && !b.Ticked })
	if offersRevision {
		file.Messages = append(file.Messages, "Put an x in a box and save. With revise, write your notes on indented lines under it.")
	}
}

// problemMessages are the first problems. Questions and findings have boxes of their own, and the Next line names a missing file.
func (d *decider) problemMessages() (messages []string) {
	const most = 20
	for _, p := range d.out.Problems {
		if merge.IsQuestion(p) || p.Code == diag.Finding || p.Code == diag.Empty {
			continue
		}
		if len(messages) == most {
			return append(messages, "There are more; specwatch validate lists them all.")
		}
		p.File = d.in.Change.Local(p.File)
		if p.File == openspec.ApprovalsFile {
			p.File = "" // a line number in this very file would move with each rewrite
		}
		prefix := "Warning: "
		if p.Level == diag.ErrorLevel {
			prefix = "Problem: "
		}
		messages = append(messages, prefix+p.Error())
	}
	return messages
}

func (d *decider) warnInApprovals(code diag.Code, line int, n notice) {
	warning := diag.Warning(code, line, n.message, n.fix)
	d.out.Problems = append(d.out.Problems, warning.In(d.in.Change.Name.Path(openspec.ApprovalsFile)))
}
