package phases

import (
	"fmt"
	"slices"

	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// An agent that is at work may ask leave for one action at a time. That is a question with two choices, and ends with the run.

// Verdict is the answer to a request for permission.
type Verdict string

const (
	Allow Verdict = "allow"
	Deny  Verdict = "deny"
)

// Permission is such a request. The zero value stands for none.
type Permission struct {
	// Number counts the run's requests, from 1.
	Number int `json:"number"`
	// Serial counts those of all the phase's runs, so that no ID comes twice.
	Serial int    `json:"serial"`
	Action string `json:"action"`
	// Verdict is "" until a person has given one.
	Verdict Verdict `json:"verdict,omitempty"`
}

// IsOpen reports whether the agent is waiting for a verdict.
func (p Permission) IsOpen() bool { return p.Number > 0 && p.Verdict == "" }

// PermissionRequest is a run's new request. One with the zero Permission takes the last one back.
type PermissionRequest struct {
	Run RunID
	Permission
}

func (d *decider) takePermissionRequest(request PermissionRequest) {
	for id, run := range d.out.Local.Runs {
		if run.Active == nil || run.Active.ID != request.Run {
			continue
		}
		active := *run.Active
		active.Permission = request.Permission
		if request.IsOpen() {
			run.Requests++
			active.Permission.Serial = run.Requests
		}
		run.Active = &active
		d.out.Local.setRun(id, run)
		if request.IsOpen() {
			d.addEvent(Event{Phase: id, Text: string(id) + ": " + active.Name() + " asks for permission", Body: request.Action})
		}
	}
}

// awaitVerdict offers the boxes of a run's open request, and gives the verdict that is ticked, if one is.
func (d *decider) awaitVerdict(n Node, active ActiveRun) Verdict {
	request := active.Permission
	id := fmt.Sprintf("permit-%s-%d", spec.Slug(string(n.ID)), request.Serial)
	allow, deny := d.readVerdict(id, Allow, active), d.readVerdict(id, Deny, active)
	if !d.contradicts(&allow, &deny) && (allow.Ticked || deny.Ticked) {
		chosen, verdict := deny, Deny
		if allow.Ticked {
			chosen, verdict = allow, Allow
		}
		d.useUp(chosen.Digest)
		d.addEvent(Event{Box: chosen.Label, Phase: n.ID, Text: chosen.Label.String(), Body: request.Action})
		return verdict
	}
	question := Question{ID: id, Phase: n.ID, Text: "May it " + request.Action + "?", Choices: []string{string(Allow), string(Deny)}}
	allow.Asks = "Question from " + string(n.ID) + ": " + question.Text
	if active.IsAgentInPlace() {
		command := fmt.Sprintf("specwatch answer %s %s allow", d.in.Change.Name, id)
		allow.Details = []string{"The agent could tick this itself, so use the page, or run " + command + "."}
	}
	d.out.Approvals.Boxes = append(d.out.Approvals.Boxes, allow.Box, deny.Box)
	d.out.Requests = append(d.out.Requests, question)
	d.waitFor("allow or deny what " + string(n.ID) + " asks to do")
	return ""
}

// readVerdict lets a command through even while the agent works in the user's folder: one that could run it would need no permission.
func (d *decider) readVerdict(id string, verdict Verdict, active ActiveRun) reading {
	label := AnswerBox(id + "=" + string(verdict))
	digest := spec.DigestOf(string(active.ID), label.Subject, active.Permission.Action)
	box := d.readFromFile([]approvals.Label{label}, digest, anyTime)
	i := slices.IndexFunc(d.sheet.asks, func(ask Ask) bool {
		isInWords := ask.Matches(AnswerBox(id)) && spec.Fold(ask.Note) == string(verdict)
		return isInWords || ask.Matches(label) && (ask.Digest == "" || ask.Digest == digest)
	})
	if i >= 0 {
		d.sheet.served[d.sheet.asks[i].Label] = true
		box.Ticked, box.asked = true, true
	}
	return box
}
