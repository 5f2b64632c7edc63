package phases

import (
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
)

func (d *decider) explore(n Node, _ bool) State {
	a := d.artifacts[n.ID]
	if a.filled {
		return d.gate(n, true)
	}
	proposed := slices.ContainsFunc(d.Graph.Nodes, func(p Node) bool { return p.Essential && d.artifacts[p.ID].filled })
	if proposed || !hasContent(d.Change.Files[openspec.IdeaFile].Text()) {
		d.look(Skip.On(n.ID), skipDigest(n), anyTime)
		return Skipped
	}
	if d.skipped(n, true) {
		return Skipped
	}
	d.wait(true, "write exploration.md from idea.md, or go straight to the proposal")
	return Ready
}

func (d *decider) plan(n Node, reached bool) State {
	a := d.artifacts[n.ID]
	switch {
	case a.filled || a.problems.Block():
		return d.gate(n, reached)
	case n.WritesDeltas() && d.Change.Metadata.SkipSpecs:
		return Skipped
	case n.Essential:
		d.wait(reached, "write "+n.Output(), d.missing(n, "Write it."))
	case d.skipped(n, reached):
		return Skipped
	default:
		d.wait(reached, "write "+n.Output()+" or skip it", d.missing(n, "Write it, or skip "+string(n.ID)+"."))
	}
	return Ready
}

func (d *decider) missing(n Node, fix string) diag.Problem {
	if a := d.artifacts[n.ID]; a.exists() {
		return d.problem(diag.Empty, a.files[0], 1, "the file has no content yet", fix)
	}
	return d.problem(diag.Missing, n.Output(), 0, "the file is missing", fix)
}

func skipDigest(n Node) Digest { return DigestOf(string(Skip), string(n.ID)) }

// skipped offers to skip a phase that has nothing in it. The box is shown
// once the phase is reached, as soon as a later one has been written, or from
// the start where an agent would otherwise be there first.
func (d *decider) skipped(n Node, reached bool) bool {
	skip := d.look(Skip.On(n.ID), skipDigest(n), anyTime)
	if d.Request.Yes && !d.artifacts[n.ID].exists() {
		d.tick(&skip, "--yes")
	}
	overtaken := slices.ContainsFunc(d.Graph.Nodes, func(later Node) bool {
		return later.Kind == Planning && d.artifacts[later.ID].filled && slices.Contains(later.Needs, n.ID)
	})
	d.showIf(reached || overtaken || skip.Ticked || d.delegates(n), skip.Box)
	if skip.Ticked {
		delete(d.marks, n.ID)
	}
	return skip.Ticked
}

// gate decides on an artifact that has content.
func (d *decider) gate(n Node, reached bool) State {
	a, gated := d.artifacts[n.ID], slices.Contains(d.Gates, n.ID)
	unmatched := n.WritesDeltas() && slices.ContainsFunc(d.Merge.Open(), func(q merge.Question) bool { return q.Kind == merge.Unmatched })
	offered := a.valid() && !unmatched
	asks := d.Request.Ticks
	if !offered || !gated {
		// The tick of an artifact that has not changed stays, but none is added.
		d.Request.Ticks = nil
	}
	approve := look{Box: Box{Label: Approve.On(n.ID)}}
	if gated && (offered || d.holds(n.ID, a.digest)) {
		approve = d.approval(n.ID, a.digest, a.modified, a.name+" changed")
	}
	d.Request.Ticks = asks
	revise := d.revision(n, a)
	if _, held := d.marks[n.ID]; offered && gated && !revise.Ticked {
		if d.Request.Yes {
			d.tick(&approve, "--yes")
		} else if d.forwarding && !held && !slices.Contains(d.Snapshot.Local.Passed, n.ID) && n.Kind == Planning {
			d.tick(&approve, string(FastForward))
		}
	}
	torn := d.contradiction(&approve, &revise)
	if approve.Ticked && !torn || !gated {
		delete(d.marks, n.ID)
	}
	_, was := d.Snapshot.Local.tick(approve.Label, approve.Digest)
	if approve.Details = d.outdated(n, approve.Ticked && !was); !approve.Ticked {
		approve.Details = append(d.briefing(n), approve.Details...)
	} else if !slices.Contains(d.Decision.Local.Passed, n.ID) {
		d.Decision.Local.Passed = append(d.Decision.Local.Passed, n.ID)
	}
	d.showIf(approve.Digest != "", approve.Box)
	d.showIf(revise.Ticked || gated && offered && !approve.Ticked, revise.Box)

	switch {
	case torn:
		return Review
	case revise.Ticked:
		d.wait(reached, "revise "+a.name+" as the notes ask", d.problem(diag.RevisionRequested, openspec.ApprovalsFile, d.lineOf(revise.Label),
			"a revision of "+a.name+" has been asked for", "Edit it, or approve it as it is."))
		return Ready
	case !a.valid():
		d.wait(true, "fix the problems in "+a.name, a.problems.Errors()...)
		return Ready
	case unmatched:
		return Review
	case gated && !approve.Ticked:
		d.wait(true, "review "+a.name, d.unapproved(n.ID))
		return Review
	}
	return Done
}

func (d *decider) unapproved(id ID) diag.Problem {
	return d.problem(diag.NotApproved, openspec.ApprovalsFile, d.lineOf(Approve.On(id)), string(id)+" is not approved",
		"Tick "+diag.Quote(Approve.On(id).String())+", or archive with --yes.")
}

// revision reads a phase's revise box. A request stays ticked, with its notes,
// until the artifact changes. By then the history has the notes.
func (d *decider) revision(n Node, a artifact) look {
	label, local := Revise.On(n.ID), &d.Decision.Local
	content := DigestOf(Digest(Revise), Digest(n.ID), a.digest)
	revise := d.look(label, local.unused(content), a.modified)
	for _, digest := range revise.stale {
		_, open := d.Snapshot.Local.tick(label, digest)
		if !open && !slices.Contains(local.Used, digest) {
			d.notice(diag.Quote(label.String()) + " was ticked for an earlier text of " + a.name + ". Tick it again if it still holds.")
			continue
		}
		if open {
			local.Used = append(local.Used, digest)
			d.marks[n.ID] = mark{revised, a.name + " changed after a revision was asked for. The notes are in the history."}
			d.Events = append(d.Events, Event{Phase: n.ID, Text: "close the revision of " + string(n.ID), Body: revise.Note()})
		}
		if !revise.Ticked {
			revise.Remark, revise.Notes = "", nil
		}
	}
	if revise.Ticked && strings.TrimSpace(revise.Note()) == "" {
		revise.Details = []string{"Say what to change on indented lines here."}
	}
	return revise
}
