package phases

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// sheet is where ticks come from: approvals.md as it was found, and a person's request.
type sheet struct {
	found approvals.File
	asks  []Ask
	yes   bool
	actor string
	// ticksFrozen is set where an agent could have written the file since the last decision. Then no new tick
	// in it counts, apart from stop. asksFrozen is set where that agent is this change's, and stops commands too.
	ticksFrozen, asksFrozen bool
	// running is set where this change's agent still can. Then no new box is offered.
	running bool

	// claimed has the indexes of the found boxes that a phase has read, and served the asks that it has met.
	claimed map[int]bool
	served  map[approvals.Label]bool
	// tickedBy says how each box was ticked that no person ticked: by --yes, or by fast-forward.
	tickedBy map[approvals.Label]string
}

func newSheet(found approvals.File, snapshot Snapshot, news News) sheet {
	s := sheet{
		found: found, asks: slices.Clone(news.Request.Ticks), yes: news.Request.Yes, actor: news.Actor,
		claimed: map[int]bool{}, served: map[approvals.Label]bool{}, tickedBy: map[approvals.Label]string{},
	}
	for i, box := range s.found.Boxes {
		s.found.Boxes[i].Label = snapshot.Graph.respell(box.Label)
	}
	for i, ask := range s.asks {
		s.asks[i].Label = snapshot.Graph.respell(ask.Label)
	}
	s.withdraw()
	for id, run := range snapshot.Local.Runs {
		hasEnded := news.Ended != nil && news.Ended.Phase == id
		isNear := run.Active != nil && run.Active.IsAgentInPlace()
		s.asksFrozen = s.asksFrozen || isNear
		s.running = s.running || isNear && !hasEnded
	}
	s.ticksFrozen = s.asksFrozen || snapshot.Presences.Cover(snapshot.Change.Files[openspec.ApprovalsFile].Modified)
	return s
}

// reading is what approvals.md and the request say of one box.
type reading struct {
	approvals.Box
	// stale are the digests of ticks that were given for other content.
	stale []spec.Digest
	// asked is set where the tick comes from the request.
	asked bool
}

// anyTime is the time of the last edit, for a box that is not about any text.
var anyTime time.Time

// readBox reads a box that is on offer. edited is when its subject was last edited:
// a line that was typed by hand before then was meant for other text.
func (d *decider) readBox(label approvals.Label, digest spec.Digest, edited time.Time) reading {
	box := d.readFromFile([]approvals.Label{label}, digest, edited)
	d.readFromRequest(&box)
	return box
}

// readFromFile reads a box from approvals.md alone. The first label is its own, and any others are ways to type it.
func (d *decider) readFromFile(labels []approvals.Label, digest spec.Digest, edited time.Time) reading {
	box := reading{Label: labels[0], Digest: digest}
	for i, found := range d.sheet.found.Boxes {
		if !slices.ContainsFunc(labels, found.Matches) {
			continue
		}
		if !d.sheet.claimed[i] {
			box.Remark = strings.TrimSpace(box.Remark + " " + found.Remark)
			box.Notes = append(box.Notes, found.Notes...)
		}
		d.sheet.claimed[i] = true
		switch {
		case !found.Ticked:
		case found.Digest != digest && !found.WasTyped():
			box.stale = append(box.stale, found.Digest)
		case d.isFrozen(box.Box):
			d.addNotice(clearedNotice(box.Label))
		case !found.WasTyped() || d.countsAsTyped(found, box.Box, edited):
			box.Ticked, box.By = true, cmp.Or(box.By, found.By)
		}
	}
	return box
}

// readFromRequest ticks a box if the request asks for that.
func (d *decider) readFromRequest(box *reading) {
	for _, ask := range d.sheet.asks {
		sawThisContent := ask.Digest == "" || ask.Digest == box.Digest
		if !box.Matches(ask.Label) || !sawThisContent || d.sheet.asksFrozen && d.isFrozen(box.Box) {
			continue
		}
		d.sheet.served[ask.Label] = true
		d.out.RequestTicked = true
		if box.Verb == approvals.Answer && box.Ticked {
			box.ReplaceNote(ask.Note)
		} else {
			box.AddNote(ask.Note)
		}
		box.Ticked, box.asked = true, true
	}
}

// isFrozen reports whether a box cannot be ticked now, because an agent might be the one who ticks it.
func (d *decider) isFrozen(box approvals.Box) bool {
	return d.sheet.ticksFrozen && !OnlyHoldsBack(box.Label) && !d.wasTicked(box)
}

// OnlyHoldsBack reports whether a box can do an agent no favour.
func OnlyHoldsBack(label approvals.Label) bool {
	return label.Verb == approvals.Stop || label.Choice() == string(Deny)
}

// wasTicked reports whether a box, for the same content, was ticked at the last decision.
func (d *decider) wasTicked(box approvals.Box) bool {
	_, found := d.in.Local.findTick(box.Label, box.Digest)
	return found
}

// countsAsTyped reports whether a line that was typed by hand is meant for the
// box that is on offer. If it is, that is remembered. If not, a notice says why.
func (d *decider) countsAsTyped(typed, offered approvals.Box, edited time.Time) bool {
	name := diag.Quote(offered.Label.String())
	cameThroughGit := slices.ContainsFunc(d.in.CommittedTicks, func(t approvals.Tick) bool {
		return t.Digest == "" && typed.Matches(d.in.Graph.respell(t.Label))
	})
	if cameThroughGit {
		d.addNotice(notice{name + " was typed by hand and came through git, so it does not count", "Tick the box here."})
		return false
	}
	saved := d.in.Change.Files[openspec.ApprovalsFile].Modified
	if saved.Before(edited) || d.isOldBuffer(offered) {
		d.addNotice(notice{name + " was typed before the last edit, so it does not count", "Read the new text, then tick the box."})
		return false
	}
	tick := approvals.Tick{Label: offered.Label, Digest: offered.Digest}
	if !slices.Contains(d.out.Local.Typed, tick) {
		d.out.Local.Typed = append(d.out.Local.Typed, tick)
	}
	return true
}

// isOldBuffer reports whether a typed line has counted for other text, and the
// file shows no sign of having been opened since. An editor has then saved it again.
func (d *decider) isOldBuffer(offered approvals.Box) bool {
	countedForOtherText := slices.ContainsFunc(d.in.Local.Typed, func(t approvals.Tick) bool {
		return t.Label == offered.Label && t.Digest != offered.Digest
	})
	return countedForOtherText && !d.sheet.found.HasBox(offered.Digest)
}

// offer puts a box in approvals.md. No new one but stop appears for a phase that is
// running, or for any while the change's agent works in the user's folder.
func (d *decider) offer(box approvals.Box) {
	isNew := !box.Ticked && !d.sheet.found.HasBox(box.Digest)
	isPhaseRunning := box.Verb != approvals.Skip && d.out.Local.Runs[ID(box.Subject)].Active != nil
	if (d.sheet.running || isPhaseRunning) && isNew && box.Verb != approvals.Stop {
		d.out.Approvals.KeepNotes(box)
		return
	}
	d.out.Approvals.Boxes = append(d.out.Approvals.Boxes, box)
}

// offerIf offers a box if it is wanted, and else keeps what people wrote under it.
func (d *decider) offerIf(wanted bool, box approvals.Box) {
	if wanted {
		d.offer(box)
	} else {
		d.out.Approvals.KeepNotes(box)
	}
}

// tickFor ticks a box on a person's behalf. how goes on the record. A phase that has asked something is left to the person.
func (d *decider) tickFor(how string, box *reading) {
	phase := ID(box.Subject)
	mayYetAsk := box.Verb == approvals.Approve && d.out.Local.Runs[phase].Active != nil && d.out.Local.Runs[phase].Active.Worker.IsAgent()
	if !box.Ticked && !d.sheet.running && !mayYetAsk && !d.isAsking(phase) {
		box.Ticked = true
		d.sheet.tickedBy[box.Label] = how
	}
}

// tickIfYes ticks a box if the request has --yes.
func (d *decider) tickIfYes(box *reading) {
	if d.sheet.yes {
		d.tickFor("--yes", box)
	}
}

// contradicts reports whether two boxes that cannot both be meant are both ticked.
// Where one of the ticks comes from a command, it unticks the other instead.
func (d *decider) contradicts(a, b *reading) bool {
	if !a.Ticked || !b.Ticked {
		return false
	}
	if a.asked != b.asked {
		a.Ticked, b.Ticked = a.asked, b.asked
		return false
	}
	text := diag.Quote(a.Label.String()) + " and " + diag.Quote(b.Label.String()) + " are both ticked, so neither counts"
	problem := d.errorAtBox(b.Label, diag.ContradictoryTicks, text, "Untick one.")
	d.out.Problems = append(d.out.Problems, problem)
	d.waitFor("untick one of the boxes that contradict each other", problem)
	return true
}

// useUp makes a revise, retry or stop box count only once, whatever an editor saves later.
func (d *decider) useUp(digest spec.Digest) { d.out.Local.Used = append(d.out.Local.Used, digest) }
