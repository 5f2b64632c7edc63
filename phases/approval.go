package phases

import (
	"slices"
	"time"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// content is what an approval is for.
type content struct {
	digest spec.Digest
	edited time.Time
	// change says what has happened to it, once an approval is void: "design.md changed".
	change string
}

// upTo is a phase's artifact and all those before it.
func (d *decider) upTo(n Node) content {
	c := content{change: "the change was edited"}
	var digests []spec.Digest
	for _, node := range append(d.in.Graph.Before(n.ID), n) {
		a := d.artifacts[node.ID]
		digests = append(digests, a.digest)
		c.edited = later(c.edited, a.modified)
	}
	c.digest = spec.DigestOf(digests...)
	return c
}

// approveBox is a phase's approve box for some content, not yet read.
func (d *decider) approveBox(id ID, c content) approvals.Box {
	return approvals.Box{Label: id.Box(approvals.Approve), Digest: d.in.Local.unusedDigest(approvalDigest(id, c.digest))}
}

func approvalDigest(id ID, content spec.Digest) spec.Digest {
	return spec.DigestOf(string(approvals.Approve), string(id), string(content))
}

// readApproval reads a phase's approve box, and voids a tick that was for other content.
func (d *decider) readApproval(id ID, c content) reading {
	box := d.approveBox(id, c)
	approve := d.readBox(box.Label, box.Digest, c.edited)
	isVoid := !approve.Ticked && len(approve.stale) > 0 && !slices.Contains(d.in.Local.Used, approve.stale[0])
	if isVoid {
		d.void(id, c.change+" after the box was ticked. Read it and tick again.")
	}
	return approve
}

// isApproved reports whether approvals.md has an approval of this very content.
func (d *decider) isApproved(id ID, c content) bool {
	box := d.approveBox(id, c)
	return !d.isFrozen(box) && d.sheet.found.HasTick(box.Digest)
}

// keepApproval keeps an approval that is not on offer just now, if it was given for this very content.
func (d *decider) keepApproval(id ID, c content) {
	if d.isApproved(id, c) {
		box := d.approveBox(id, c)
		d.offer(d.readBox(box.Label, box.Digest, anyTime).Box)
	}
}

// awaitApproval offers the approve box of a phase after the plan, and reports whether it is ticked.
// If not, action is what the change waits for.
func (d *decider) awaitApproval(id ID, c content, details []string, action string) bool {
	approve := d.readApproval(id, c)
	approve.Details = details
	d.tickIfYes(&approve)
	d.offer(approve.Box)
	if !approve.Ticked {
		d.waitFor(action, d.notApproved(id))
		return false
	}
	delete(d.holds, id)
	return true
}

// signOff is the gate after apply or verify, for a project that has one.
func (d *decider) signOff(n Node, reached bool) State {
	if !reached {
		d.keepApproval(n.ID, d.workContent(n))
		return Blocked
	}
	details := slices.Concat(d.showCode(), d.agentsRemarks(n))
	if n.Kind == Verifying {
		details = append(d.evidenceDetails(), details...)
	}
	if !d.awaitApproval(n.ID, d.workContent(n), details, "review the result of "+string(n.ID)) {
		return Review
	}
	return Done
}

// showCode lists the code, and the notes on it, for a gate that is open.
func (d *decider) showCode() []string {
	d.hasShownCode, d.out.ShowsCode = true, true
	return append(d.codeDetails(), d.showNotes(d.in.Graph.NodeOfKind(Applying))...)
}

// signOffIfGated is signOff for a phase that is otherwise done.
func (d *decider) signOffIfGated(n Node, reached bool) State {
	if !d.isGated(n.ID) {
		return Done
	}
	return d.signOff(n, reached)
}

func (d *decider) notApproved(id ID) diag.Problem {
	label := id.Box(approvals.Approve)
	fix := "Tick " + diag.Quote(label.String()) + ", or archive with --yes."
	return d.errorAtBox(label, diag.NotApproved, string(id)+" is not approved", fix)
}

// agentsRemarks are the summary and risks that an agent gave with the artifact as it is now.
func (d *decider) agentsRemarks(n Node) (lines []string) {
	run := d.out.Local.Runs[n.ID]
	if run.Wrote != d.artifacts[n.ID].digest {
		return nil
	}
	if run.Summary != "" {
		lines = append(lines, "Summary of "+string(n.ID)+": "+run.Summary)
	}
	if run.Risks != "" {
		lines = append(lines, "Risks of "+string(n.ID)+": "+run.Risks)
	}
	return lines
}
