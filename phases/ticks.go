package phases

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// Once every phase has read its boxes, no tick may be left unexplained.

// explainUnusedTicks deals with the boxes that no phase has read, since they are not on offer.
func (d *decider) explainUnusedTicks() {
	unknown := d.sheet.found.Unknown
	for i, box := range d.sheet.found.Boxes {
		_, namesPhase := d.in.Graph.Node(box.Subject)
		switch {
		case d.sheet.claimed[i]:
		case box.WasTyped() && !namesPhase && !slices.Contains([]approvals.Verb{approvals.Answer, approvals.Land}, box.Verb):
			// It only looks like a box, so it is a person's own line.
			d.out.Approvals.Below = append(d.out.Approvals.Below, strings.TrimSpace(box.Source.Text))
			d.out.Approvals.Below = append(d.out.Approvals.Below, box.Notes...)
			if box.Ticked {
				unknown = append(unknown, box.Source)
			}
		default:
			d.explainUnusedTick(box)
			d.out.Approvals.KeepNotes(box)
		}
	}
	for _, line := range unknown {
		d.warnOfUnknownTick(line)
	}
}

func (d *decider) explainUnusedTick(box approvals.Box) {
	if !box.Ticked || slices.Contains(d.out.Local.Used, box.Digest) {
		return
	}
	name := diag.Quote(box.Label.String())
	n, namesPhase := d.in.Graph.Node(box.Subject)
	wasTicked := slices.ContainsFunc(d.in.Local.Ticks, func(t approvals.Tick) bool { return t.Digest == box.Digest })
	passesPhase := box.Verb == approvals.Approve || box.Verb == approvals.Skip
	switch {
	case d.sheet.ticksFrozen && box.Verb != approvals.Stop && !wasTicked:
		d.addNotice(clearedNotice(box.Label))
	case box.WasTyped():
		d.addNotice(notice{name + " is not on offer, so it does not count", d.whyNotOffered(box.Label)})
	case namesPhase && passesPhase && d.out.State(n.ID) != Done:
		d.void(n.ID, name+" no longer holds. "+d.whyNotOffered(box.Label))
	}
}

func (d *decider) warnOfUnknownTick(line spec.Line) {
	text := diag.Quote(strings.TrimSpace(line.Text)) + " is not a tick that specwatch knows, so it does nothing"
	warning := diag.Warning(diag.UnknownTick, line.Number, text, "Put an x in one of the boxes that are offered.")
	d.out.Problems = append(d.out.Problems, warning.In(d.in.Change.Name.Path(openspec.ApprovalsFile)))
}

// refuseUnservedAsks says why each box that the request names could not be ticked.
func (d *decider) refuseUnservedAsks() {
	for _, ask := range d.sheet.asks {
		if d.sheet.served[ask.Label] {
			continue
		}
		why := d.whyNotOffered(ask.Label)
		if d.isOffered(ask.Label) && ask.Digest != "" && !d.sheet.asksFrozen {
			why = "It has changed since you read it. Read it again."
		}
		d.out.Refusals = append(d.out.Refusals, diag.Error(diag.NotOffered, 0, "cannot "+ask.Label.String(), why))
		n, namesPhase := d.in.Graph.Node(ask.Subject)
		switch {
		case !namesPhase || ask.Verb != approvals.Approve:
		case n.Kind == Archiving:
			d.out.Refusals = append(d.out.Refusals, d.out.Obstacles...)
		default:
			d.out.Refusals = append(d.out.Refusals, d.artifacts[n.ID].problems.Errors()...)
		}
	}
}

func (d *decider) whyNotOffered(label approvals.Label) string {
	n, namesPhase := d.in.Graph.Node(label.Subject)
	a := d.artifacts[n.ID]
	switch {
	case label.Verb == approvals.Withdraw:
		return "No box for that is ticked."
	case label.Verb == approvals.Answer && slices.ContainsFunc(d.out.Requests, func(q Question) bool { return q.ID == label.Subject }):
		return "The answer is allow or deny."
	case d.sheet.asksFrozen && label.Verb != approvals.Stop:
		return "An agent is running for this change, in your folder. Wait for it, or stop it."
	case label.Verb == approvals.Waive:
		return "There is no such finding."
	case label.Verb == approvals.Land && !d.in.Code.IsApart() && !d.out.Local.IsRunning():
		return "The change has no code in a workspace."
	case label.Verb == approvals.Land:
		return "The plan has to be approved, and apply must have no run or conflict open."
	case label.Verb == approvals.Answer:
		return "There is no such question, or no such choice."
	case !namesPhase:
		return "The phases are " + strings.Join(d.in.Graph.Names(), ", ") + "."
	case label.Verb == approvals.Retry:
		return "That phase has no failed run."
	case label.Verb == approvals.Stop:
		return "That phase is not running."
	case label.Verb == approvals.Skip && (n.Essential || !n.IsPartOfPlan()):
		return "That phase cannot be skipped."
	case label.Verb == approvals.Skip:
		return "There is text in " + a.name + ": approve it, or delete it first."
	case n.Kind == Applying && label.Verb == approvals.Revise:
		return "There is no finished code to send back."
	case n.Kind == Archiving && label.Verb == approvals.Approve:
		return "The change is not ready for the archive."
	case n.Kind == Planning && !a.hasText:
		return "There is no text in " + a.name + "."
	case n.Kind == Planning && !a.isValid():
		return "There are problems in " + a.name + "."
	case n.Kind == Planning && d.isGated(n.ID):
		return "A question about " + a.name + " needs an answer first."
	case d.isGated(n.ID):
		return "That phase is not finished."
	}
	return "That phase has no gate."
}

// recordTicks remembers the ticks, and makes an event of each that is new or has been taken back.
func (d *decider) recordTicks() {
	for i, box := range d.out.Approvals.Boxes {
		tick, wasTicked := d.in.Local.findTick(box.Label, box.Digest)
		switch {
		case box.Ticked && !wasTicked:
			tick = d.recordNewTick(box)
		case !box.Ticked && wasTicked:
			d.recordUntick(box)
		}
		if box.Ticked {
			tick.By = approvals.Name(cmp.Or(box.By, tick.By))
			d.out.Approvals.Boxes[i].By = tick.By
			d.out.Local.Ticks = append(d.out.Local.Ticks, tick)
		}
	}
}

func (d *decider) recordNewTick(box approvals.Box) approvals.Tick {
	tick := approvals.Tick{Label: box.Label, Digest: box.Digest, By: d.sheet.actor}
	if slices.Contains(d.in.CommittedTicks, approvals.Tick{Label: box.Label, Digest: box.Digest}) && d.sheet.found.HasTick(box.Digest) {
		tick.By = "" // whoever has committed it may have got it from someone else
	}
	event := d.eventFor(box)
	if how := d.sheet.tickedBy[box.Label]; how != "" {
		tick.By += " with " + how
		event.Text += fmt.Sprintf(" (%s)", how)
	} else {
		d.out.Local.notePersonsDecision()
		d.hasNewApproval = d.hasNewApproval || box.Verb == approvals.Approve
	}
	d.addEvent(event)
	return tick
}

func (d *decider) recordUntick(box approvals.Box) {
	if !d.sheet.found.HasBox(box.Digest) {
		text := diag.Quote(box.Label.String()) + " was ticked, but the file that was saved over it is older"
		d.addNotice(notice{text, "Tick it again; any notes are in specwatch log."})
	}
	event := d.eventFor(box)
	event.Box.Verb = approvals.Untick
	event.Text = "untick " + event.Text
	d.addEvent(event)
}

func (d *decider) eventFor(box approvals.Box) Event {
	n, _ := d.in.Graph.Node(box.Subject) // an answer and fast-forward have no phase
	return Event{Box: box.Label, Phase: n.ID, Text: box.Label.String(), Body: box.Note()}
}
