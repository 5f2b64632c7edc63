package phases

import (
	"maps"
	"slices"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// explore is the rule for the phase that turns an idea into notes for a proposal.
func (d *decider) explore(n Node) State {
	if d.artifacts[n.ID].hasText {
		return d.review(n, true, false)
	}
	if d.hasProposal() || !d.hasIdea() {
		d.readSkip(n) // so that a tick of it needs no explaining
		return Skipped
	}
	if d.offerSkip(n, true) {
		return Skipped
	}
	d.waitFor("write exploration.md from idea.md, or go straight to the proposal")
	return Ready
}

func (d *decider) hasProposal() bool {
	return slices.ContainsFunc(d.in.Graph.Nodes, func(n Node) bool { return n.Essential && d.artifacts[n.ID].hasText })
}

func (d *decider) hasIdea() bool { return hasContent(d.in.Change.Files[openspec.IdeaFile].Text()) }

// plan is the rule for a phase that writes one of the planning artifacts.
func (d *decider) plan(n Node, reached, fastForward bool) State {
	a := d.artifacts[n.ID]
	switch {
	case a.hasText || a.problems.Block():
		return d.review(n, reached, fastForward)
	case n.IsDeltas() && d.in.Change.Metadata.SkipSpecs:
		return Skipped
	case n.Essential:
		d.waitOnceReached(reached, "write "+n.Output(), d.missingArtifact(n, "Write it."))
		return Ready
	}
	if d.offerSkip(n, reached) {
		return Skipped
	}
	d.waitOnceReached(reached, "write "+n.Output()+" or skip it", d.missingArtifact(n, "Write it, or skip "+string(n.ID)+"."))
	return Ready
}

func (d *decider) missingArtifact(n Node, fix string) diag.Problem {
	if a := d.artifacts[n.ID]; a.exists() {
		return d.errorIn(a.files[0], 1, diag.Empty, "the file has no content yet", fix)
	}
	return d.errorIn(n.Output(), 0, diag.Missing, "the file is missing", fix)
}

func (d *decider) readSkip(n Node) reading {
	return d.readBox(n.ID.Box(approvals.Skip), spec.DigestOf(string(approvals.Skip), string(n.ID)), anyTime)
}

// offerSkip offers to skip a phase that has no text, and reports whether that is ticked.
// The box is shown once the phase is reached, or a later one has been written.
// Where an agent would otherwise be there first, it is shown from the start.
func (d *decider) offerSkip(n Node, reached bool) bool {
	skip := d.readSkip(n)
	if !d.artifacts[n.ID].exists() {
		d.tickIfYes(&skip)
	}
	isOvertaken := slices.ContainsFunc(d.in.Graph.Nodes, func(other Node) bool {
		return other.Kind == Planning && d.artifacts[other.ID].hasText && slices.Contains(other.Needs, n.ID)
	})
	d.offerIf(reached || isOvertaken || skip.Ticked || d.hasAgent(n), skip.Box)
	if skip.Ticked {
		delete(d.holds, n.ID)
	}
	return skip.Ticked
}

// review is the rule for an artifact that has text. It offers the approve and revise boxes.
func (d *decider) review(n Node, reached, fastForward bool) State {
	a, gated := d.artifacts[n.ID], d.isGated(n.ID)
	awaitsAnswer := n.WritesDeltas() && d.hasOpenQuestion(merge.Unmatched)
	approvable := gated && a.isValid() && !awaitsAnswer

	approve := d.readPlanApproval(n, approvable, fastForward)
	revise := d.readRevision(n, a)
	if approvable && !revise.Ticked {
		d.tickIfYes(&approve)
		if fastForward && d.mayFastForward(n) {
			d.tickFor(string(approvals.FastForward), &approve)
		}
	}
	contradictory := d.contradicts(&approve, &revise)
	d.recordRound(n, revise)
	if approve.Ticked && !contradictory || !gated {
		delete(d.holds, n.ID)
		d.forgetAnsweredRounds(n.ID)
	}
	d.offerPlanApproval(n, approve)
	d.offerIf(revise.Ticked || approvable && !approve.Ticked, revise.Box)

	switch {
	case contradictory:
		return Review
	case revise.Ticked:
		text := "a revision of " + a.name + " has been asked for"
		obstacle := d.errorAtBox(revise.Label, diag.RevisionRequested, text, "Edit it, or approve it as it is.")
		d.waitOnceReached(reached, "revise "+a.name+" as the notes ask", obstacle)
		return Ready
	case !a.isValid():
		d.waitFor("fix the problems in "+a.name, a.problems.Errors()...)
		return Ready
	case awaitsAnswer:
		return Review
	case gated && !approve.Ticked:
		d.waitFor("review "+a.name, d.notApproved(n.ID))
		return Review
	}
	return Done
}

// readPlanApproval reads an artifact's approve box. Where the artifact cannot be approved just now, an
// approval of the same text stays, but none is added. The box then has no digest, and is not offered.
func (d *decider) readPlanApproval(n Node, approvable, fastForward bool) reading {
	a := d.artifacts[n.ID]
	c := content{digest: a.digest, edited: a.modified, change: a.name + " changed"}
	if !approvable && d.isGated(n.ID) && d.isApproved(n.ID, c) {
		box := d.approveBox(n.ID, c)
		return d.readFromFile([]approvals.Label{box.Label}, box.Digest, c.edited)
	}
	if !approvable {
		return reading{Label: n.ID.Box(approvals.Approve)}
	}
	approve := d.readApproval(n.ID, c)
	_, isHeld := d.holds[n.ID]
	if fastForward && !approve.Ticked && d.wasTicked(approve.Box) && !isHeld {
		d.holds[n.ID] = hold{withdrawn, "fast-forward leaves it to you."}
	}
	return approve
}

// mayFastForward is true only for the first text of an artifact that no person has objected to.
func (d *decider) mayFastForward(n Node) bool {
	_, isHeld := d.holds[n.ID]
	return !isHeld && !slices.Contains(d.in.Local.ApprovedOnce, n.ID)
}

func (d *decider) offerPlanApproval(n Node, approve reading) {
	approve.Details = d.recordSources(n, approve.Ticked && !d.wasTicked(approve.Box))
	if !approve.Ticked {
		approve.Details = slices.Concat(d.showNotes(n), d.agentsRemarks(n), approve.Details)
	}
	if approve.Ticked && !slices.Contains(d.out.Local.ApprovedOnce, n.ID) {
		d.out.Local.ApprovedOnce = append(d.out.Local.ApprovedOnce, n.ID)
	}
	d.offerIf(approve.Digest != "", approve.Box)
}

// recordSources remembers which earlier artifacts this one was written from. It gives
// a line for each of them that has changed since this one was written or approved.
func (d *decider) recordSources(n Node, newlyApproved bool) (warnings []string) {
	recorded := d.in.Local.Sources[n.ID]
	if shown := d.shownToAgent[n.ID]; shown != nil {
		recorded = maps.Clone(shown)
		recorded[n.ID] = d.artifacts[n.ID].digest
	}
	now := d.sourcesOf(n)
	now[n.ID] = d.artifacts[n.ID].digest
	for _, source := range d.in.Graph.Before(n.ID) {
		if recorded[source.ID] != "" && now[source.ID] != "" && recorded[source.ID] != now[source.ID] {
			warnings = append(warnings, "Check it against "+d.artifacts[source.ID].name+", which changed after this was written.")
		}
	}
	if recorded[n.ID] != now[n.ID] || newlyApproved {
		d.out.Local.Sources[n.ID] = now
		return nil
	}
	d.out.Local.Sources[n.ID] = recorded
	return warnings
}

// sourcesOf gives the digests of the earlier artifacts that have text.
func (d *decider) sourcesOf(n Node) map[ID]spec.Digest {
	sources := map[ID]spec.Digest{}
	for _, source := range d.in.Graph.Before(n.ID) {
		if a := d.artifacts[source.ID]; a.hasText {
			sources[source.ID] = a.digest
		}
	}
	return sources
}

// readRevision reads a phase's revise box. A request stays ticked, with its notes,
// until the artifact changes.
func (d *decider) readRevision(n Node, a artifact) reading {
	label := n.ID.Box(approvals.Revise)
	digest := spec.DigestOf(string(approvals.Revise), string(n.ID), string(a.digest))
	revise := d.readBox(label, d.out.Local.unusedDigest(digest), a.modified)
	for _, stale := range revise.stale {
		_, wasOpen := d.in.Local.findTick(label, stale)
		if !wasOpen && !slices.Contains(d.out.Local.Used, stale) {
			text := diag.Quote(label.String()) + " was ticked for an earlier text of " + a.name
			d.addNotice(notice{text, "Tick it again if it still holds."})
			continue
		}
		if wasOpen {
			d.useUp(stale)
			d.keepUnrecordedNotes(n.ID, revise.Note())
			d.closeRound(n.ID)
			d.holds[n.ID] = hold{revised, a.name + " changed after a revision was asked for."}
			d.addEvent(Event{Phase: n.ID, Text: "close the revision of " + string(n.ID), Body: revise.Note()})
		}
		if !revise.Ticked {
			revise.Remark, revise.Notes = "", nil
		}
	}
	if revise.Ticked && revise.Note() == "" {
		revise.Details = []string{howToRevise}
	}
	return revise
}
