package phases

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// look is what the sheet and the request say of one box.
type look struct {
	Box
	// stale are the digests of ticks that were given for other content.
	stale []Digest
	// asked is set where the tick comes from the request.
	asked bool
}

// anyTime is the "since" of a box that is not about any text.
var anyTime time.Time

// look reads a box that is on offer. since is when its subject was last
// edited: a line that was typed by hand before then was meant for other text.
// also are other wordings of the same box.
func (d *decider) look(label Label, digest Digest, since time.Time, also ...Label) look {
	l := look{Box: Box{Label: label, Digest: digest}}
	_, was := d.Snapshot.Local.tick(label, digest)
	sealed := d.frozen() && !was && label.Verb != Stop
	for i, b := range d.found.Boxes {
		if !b.is(label) && !slices.ContainsFunc(also, b.is) {
			continue
		}
		if !d.claimed[i] {
			l.Remark, l.Notes = strings.TrimSpace(l.Remark+" "+b.Remark), append(l.Notes, b.Notes...)
		}
		d.claimed[i] = true
		switch {
		case !b.Ticked:
		case sealed && (b.Digest == digest || b.Digest == ""):
			d.notice(clearedNotice(label))
		case b.Digest == digest:
			l.Ticked = true
		case b.Digest != "":
			l.stale = append(l.stale, b.Digest)
		case d.Inherited != nil && slices.ContainsFunc(d.Inherited(), func(t Tick) bool { return t.Digest == "" && b.is(d.Graph.spelled(t.Label)) }):
			d.notice(fmt.Sprintf("%s was typed by hand and came through git, so it does not count. Tick the box here.", diag.Quote(label.String())))
		case d.Change.Files[openspec.ApprovalsFile].Modified.Before(since), d.typedEarlier(label, digest):
			d.notice(fmt.Sprintf("%s was typed before the last edit, so it does not count. Read the new text, then tick the box.", diag.Quote(label.String())))
		default:
			l.Ticked = true
			if tick := (Tick{Label: label, Digest: digest}); !slices.Contains(d.Decision.Local.Typed, tick) {
				d.Decision.Local.Typed = append(d.Decision.Local.Typed, tick)
			}
		}
	}
	for _, ask := range d.Request.Ticks {
		if sealed || !l.is(ask.Label) || ask.Digest != "" && ask.Digest != digest {
			continue
		}
		d.served[ask.Label], l.Ticked, l.asked = true, true, true
		for line := range spec.Lines(ask.Note) {
			l.Notes = append(l.Notes, quoted(line.Text))
		}
	}
	return l
}

func clearedNotice(label Label) string {
	return diag.Quote(label.String()) + " was ticked while an agent was running, so it has been cleared. An agent cannot approve its work; if it was you, tick it again afterwards."
}

// typedEarlier reports whether a hand-typed line has counted for other text,
// and the sheet shows no sign of having been opened since: it is that buffer again.
func (d *decider) typedEarlier(label Label, digest Digest) bool {
	return slices.ContainsFunc(d.Snapshot.Local.Typed, func(t Tick) bool { return t.Label == label && t.Digest != digest }) &&
		!slices.ContainsFunc(d.found.Boxes, func(b Box) bool { return b.Digest == digest })
}

// quoted makes a line of a note that came through a command safe to put under a box.
func quoted(line string) string {
	if _, isBox := spec.BoxOf(line); isBox || strings.HasPrefix(strings.TrimSpace(line), ours) {
		line = `\` + strings.TrimSpace(line)
	}
	return strings.TrimRight("  "+OneLine(line), " ")
}

func (b Box) is(label Label) bool {
	return b.Verb == label.Verb && (b.Subject == label.Subject || b.Verb == Answer && spec.Fold(b.Subject) == spec.Fold(label.Subject))
}

// showIf puts a box on the sheet, or else keeps what people wrote under it.
func (d *decider) showIf(shown bool, box Box) {
	if shown && (!d.running() || box.Ticked || box.Verb == Stop || slices.ContainsFunc(d.found.Boxes, func(b Box) bool { return b.Digest == box.Digest })) {
		d.Sheet.Boxes = append(d.Sheet.Boxes, box)
	} else {
		d.Sheet.setAside(box)
	}
}

func (d *decider) tick(l *look, how string) {
	if !l.Ticked && !d.running() {
		l.Ticked, d.tickedBy[l.Label] = true, how
	}
}

func (d *decider) approvalDigest(id ID, content Digest) Digest {
	return d.Snapshot.Local.unused(DigestOf(Digest(Approve), Digest(id), content))
}

// hold keeps an approval that is not on offer just now, if it was given for this very content.
func (d *decider) hold(id ID, content Digest) {
	if d.holds(id, content) {
		d.showIf(true, d.look(Approve.On(id), d.approvalDigest(id, content), anyTime).Box)
	}
}

func (d *decider) holds(id ID, content Digest) bool {
	digest := d.approvalDigest(id, content)
	_, was := d.Snapshot.Local.tick(Approve.On(id), digest)
	return (was || !d.frozen()) && slices.ContainsFunc(d.found.Boxes, func(b Box) bool { return b.Ticked && b.Digest == digest })
}

// approval reads a phase's approve box, voiding a tick that was for other content.
func (d *decider) approval(id ID, digest Digest, since time.Time, changed string) look {
	l := d.look(Approve.On(id), d.approvalDigest(id, digest), since)
	_, was := d.Snapshot.Local.tick(l.Label, l.Digest)
	switch {
	case l.Ticked:
	case len(l.stale) > 0 && !slices.Contains(d.Snapshot.Local.Used, l.stale[0]):
		d.void(id, changed+" after the box was ticked. Read it and tick again.")
	case was && d.forwarding:
		d.marks[id] = mark{withdrawn, "fast-forward leaves it to you."}
	}
	return l
}

// contradiction reports two ticks that cannot both be meant. A command settles it in its own favour.
func (d *decider) contradiction(a, b *look) bool {
	if !a.Ticked || !b.Ticked {
		return false
	}
	if a.asked != b.asked {
		a.Ticked, b.Ticked = a.asked, b.asked
		return false
	}
	p := d.problem(diag.ContradictoryTicks, openspec.ApprovalsFile, d.lineOf(b.Label),
		fmt.Sprintf("%s and %s are both ticked, so neither counts", diag.Quote(a.Label.String()), diag.Quote(b.Label.String())), "Untick one.")
	d.Decision.Problems = append(d.Decision.Problems, p)
	d.wait(true, "untick one of the boxes that contradict each other", p)
	return true
}

func (d *decider) lineOf(label Label) int {
	if i := slices.IndexFunc(d.found.Boxes, func(b Box) bool { return b.is(label) }); i >= 0 {
		return d.found.Boxes[i].source.Number
	}
	return 0
}

// leftOvers deals with the boxes and requests that no gate has claimed.
func (d *decider) leftOvers() {
	unknown := d.found.Unknown
	for i, b := range d.found.Boxes {
		n, known := d.Graph.Node(b.Subject)
		switch {
		case d.claimed[i]:
			continue
		case !known && b.Verb != Answer && b.Digest == "":
			d.Sheet.Below = append(append(d.Sheet.Below, strings.TrimSpace(b.source.Text)), b.Notes...)
			if b.Ticked {
				unknown = append(unknown, b.source)
			}
			continue
		case !b.Ticked, slices.Contains(d.Decision.Local.Used, b.Digest):
		case d.frozen() && b.Verb != Stop && !slices.ContainsFunc(d.Snapshot.Local.Ticks, func(t Tick) bool { return t.Digest == b.Digest }):
			d.notice(clearedNotice(b.Label))
		case b.Digest == "":
			d.notice(fmt.Sprintf("%s is not on offer, so it does not count. %s", diag.Quote(b.Label.String()), d.whyNot(b.Label)))
		case known && (b.Verb == Approve || b.Verb == Skip) && d.State(n.ID) != Done:
			d.void(n.ID, fmt.Sprintf("%s no longer holds. %s", diag.Quote(b.Label.String()), d.whyNot(b.Label)))
		}
		d.Sheet.setAside(b)
	}
	for _, line := range unknown {
		p := d.problem(diag.UnknownTick, openspec.ApprovalsFile, line.Number,
			diag.Quote(strings.TrimSpace(line.Text))+" is not a tick that specwatch knows, so it does nothing", "Put an x in one of the boxes that are offered.")
		p.Level = diag.WarningLevel
		d.Decision.Problems = append(d.Decision.Problems, p)
	}
	for _, ask := range d.Request.Ticks {
		if d.served[ask.Label] {
			continue
		}
		why := d.whyNot(ask.Label)
		if ask.Digest != "" && slices.ContainsFunc(d.Sheet.Boxes, func(b Box) bool { return b.is(ask.Label) }) {
			why = "It has changed since you read it. Read it again."
		}
		d.Refusals = append(d.Refusals, diag.Error(diag.NotOffered, 0, "cannot "+ask.Label.String(), why))
		if n, ok := d.Graph.Node(ask.Subject); ok && n.Kind == Archiving && ask.Verb == Approve {
			d.Refusals = append(d.Refusals, d.Obstacles...)
		} else if ok && ask.Verb == Approve {
			d.Refusals = append(d.Refusals, d.artifacts[n.ID].problems.Errors()...)
		}
	}
}

func (d *decider) whyNot(l Label) string {
	n, known := d.Graph.Node(l.Subject)
	a := d.artifacts[n.ID]
	switch {
	case d.frozen() && l.Verb != Stop:
		return "An agent or command is running for this change. Wait for it, or stop it."
	case l.Verb == Answer:
		return "The merge does not ask that."
	case !known:
		return "The phases are " + strings.Join(d.Graph.Names(), ", ") + "."
	case l.Verb == Retry:
		return "That phase has no failed run."
	case l.Verb == Stop:
		return "That phase is not running."
	case l.Verb == Skip && (n.Essential || n.Kind > Planning):
		return "That phase cannot be skipped."
	case l.Verb == Skip:
		return "There is text in " + a.name + ": approve it, or delete it first."
	case n.Kind == Archiving && l.Verb == Approve:
		return "The change is not ready for the archive."
	case n.Kind == Planning && !a.filled:
		return "There is no text in " + a.name + "."
	case n.Kind == Planning && !a.valid():
		return "There are problems in " + a.name + "."
	case n.Kind == Planning && slices.Contains(d.Gates, n.ID):
		return "A question about " + a.name + " needs an answer first."
	case slices.Contains(d.Gates, n.ID):
		return "That phase is not finished."
	}
	return "That phase has no gate."
}

// noteTicks remembers the ticks, and turns what is new about them into events.
func (d *decider) noteTicks() {
	for _, box := range d.Sheet.Boxes {
		tick, was := d.Snapshot.Local.tick(box.Label, box.Digest)
		event := Event{Text: box.Label.String(), Body: box.Note()}
		if n, ok := d.Graph.Node(box.Subject); ok {
			event.Phase = n.ID
		}
		switch {
		case box.Ticked && !was:
			if d.tickedBy[box.Label] == "" {
				d.Decision.Local.Spent = 0
			}
			tick, event.Verb = Tick{box.Label, box.Digest, d.Actor}, box.Verb
			if how := d.tickedBy[box.Label]; how != "" {
				tick.By, event.Text = tick.By+" with "+how, event.Text+" ("+how+")"
			}
			d.Events = append(d.Events, event)
		case !box.Ticked && was:
			if !slices.ContainsFunc(d.found.Boxes, func(b Box) bool { return b.Digest == box.Digest }) {
				d.notice(diag.Quote(event.Text) + " was ticked, but the file that was saved over it is older. Tick it again; any notes are in specwatch log.")
			}
			event.Verb, event.Text = Untick, "untick "+event.Text
			d.Events = append(d.Events, event)
		}
		if box.Ticked {
			d.Decision.Local.Ticks = append(d.Decision.Local.Ticks, tick)
		}
	}
}
