package phases

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

type markKind string

const (
	voided    markKind = "Voided"
	withdrawn markKind = "Withdrawn"
	revised   markKind = "Revised"
)

// mark says why a phase needs a person again. It lives in the sheet, so that
// it reaches teammates and CI, and it keeps fast-forward from approving.
type mark struct {
	kind markKind
	text string
}

var markLine = spec.Pattern(`^(Voided|Withdrawn|Revised) (\S+): (.*)$`)

const noticePrefix = "Notice: "

// readMessages carries over the marks, and the notices until a person's next edit.
func (d *decider) readMessages() {
	d.marks = map[ID]mark{}
	for _, message := range d.found.Messages {
		if match := markLine().FindStringSubmatch(message); match != nil {
			d.marks[ID(match[2])] = mark{markKind(match[1]), match[3]}
		} else if text, ok := strings.CutPrefix(message, noticePrefix); ok && (d.frozen() || !d.Edited && len(d.Request.Ticks) == 0) {
			d.notice(text)
		}
	}
}

func (d *decider) notice(text string) {
	if !slices.Contains(d.notices, text) {
		d.notices = append(d.notices, text)
	}
}

func (d *decider) void(id ID, why string) {
	if d.marks[id] != (mark{voided, why}) {
		d.Events = append(d.Events, Event{Phase: id, Text: "void the approval of " + string(id), Body: why})
	}
	d.marks[id] = mark{voided, why}
}

// compose writes the sheet's text.
func (d *decider) compose() {
	d.Sheet.Next = strings.Join(d.todo, "; ") + "."
	const most = 20
	shown := slices.DeleteFunc(slices.Clone(d.Decision.Problems), func(p diag.Problem) bool {
		return merge.IsQuestion(p) || p.Code == diag.Empty
	})
	for _, p := range shown[:min(len(shown), most)] {
		// A line number in the sheet itself would move with each rewrite.
		if p.File = d.Change.Local(p.File); p.File == openspec.ApprovalsFile {
			p.File = ""
		}
		d.Sheet.Messages = append(d.Sheet.Messages, map[diag.Level]string{diag.ErrorLevel: "Problem: ", diag.WarningLevel: "Warning: "}[p.Level]+p.Error())
	}
	if len(shown) > most {
		d.Sheet.Messages = append(d.Sheet.Messages, "There are more; specwatch validate lists them all.")
	}
	warn := func(code diag.Code, line int, text string) {
		message, fix, _ := strings.Cut(text, ". ")
		d.Decision.Problems = append(d.Decision.Problems,
			diag.Warning(code, line, strings.TrimSuffix(message, "."), fix).In(d.Change.Name.Path(openspec.ApprovalsFile)))
	}
	for _, n := range d.Graph.Nodes {
		if m, ok := d.marks[n.ID]; ok {
			d.Sheet.Messages = append(d.Sheet.Messages, fmt.Sprintf("%s %s: %s", m.kind, n.ID, m.text))
			if m.kind == voided {
				warn(diag.ApprovalVoided, d.lineOf(Approve.On(n.ID)), "the approval of "+string(n.ID)+" is void: "+m.text)
			}
		}
	}
	for _, text := range d.notices {
		d.Sheet.Messages = append(d.Sheet.Messages, noticePrefix+text)
		warn(diag.TickIgnored, 0, text)
	}
	if slices.ContainsFunc(d.Sheet.Boxes, func(b Box) bool { return b.Verb == Revise && !b.Ticked }) {
		d.Sheet.Messages = append(d.Sheet.Messages, "Put an x in a box and save. With revise, write your notes on indented lines under it.")
	}
}
