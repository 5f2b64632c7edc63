package phases

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// archive is the rule for the last phase. It sets Decision.Archive and Decision.Land once nothing stands in their way.
func (d *decider) archive(n Node, reached bool) State {
	isCodeSound := d.checkCode(reached)
	state := d.lastGate(n, reached)
	isApproved := state == Ready
	wantsLanding := d.readLand() || isApproved && d.in.Code.IsApart()
	if wantsLanding && isCodeSound {
		isReady, waiting := d.awaitLanding(n)
		if !isReady {
			return waiting
		}
		d.out.Land = d.mayAct()
	}
	if !isApproved {
		return state
	}
	delete(d.holds, n.ID)
	d.out.Archive = d.mayAct()
	toContinue := "run specwatch continue " + string(d.in.Change.Name) + " to archive it, since "
	switch {
	case d.out.Archive:
		d.addNextAction("the archive, which specwatch watch or specwatch archive carries out")
	case d.in.Local.Live:
		d.addNextAction(toContinue + "its approval came through git")
	default:
		d.addNextAction(toContinue + "nobody has worked on it in this clone")
	}
	return Ready
}

// mayAct reports whether it is for this clone to archive or land the change.
func (d *decider) mayAct() bool {
	hasNewTick := slices.ContainsFunc(d.out.Approvals.Boxes, func(box approvals.Box) bool { return box.Ticked && !d.wasTicked(box) })
	return d.in.Local.Live && (!d.in.Local.HasPulledGoAhead || hasNewTick)
}

// checkCode adds the findings that only the archive and a landing wait for. It reports whether the code could land.
func (d *decider) checkCode(reached bool) bool {
	d.blocks(d.findOutsideEdits(), reached)
	d.blocks(d.findVanishedCode(), reached)
	if unused := d.in.Code.Unused; len(unused) > 0 {
		text := "the workspace's openspec/ is only a copy, so the edits there have no effect: " + SomeOf(unused)
		d.out.Problems = append(d.out.Problems, diag.Warning(diag.SetAside, 0, text, "Make them in your own folder."))
	}
	if trouble := d.in.Code.Trouble; trouble != "" && d.in.Code.ByAgent {
		problem := diag.Error(diag.CodeUnreadable, 0, "the change's code cannot be listed: "+trouble, "")
		d.out.Problems = append(d.out.Problems, problem)
		d.waitFor("fix the problems", problem)
		return false
	}
	return !d.blocks(d.findLeftOut(), d.out.HasReachedCode)
}

// lastGate is Ready once the archive has all that it needs, apart from the landing.
func (d *decider) lastGate(n Node, reached bool) State {
	for _, q := range d.out.Merge.Open() {
		d.waitFor("answer the merge's questions", q.Problem())
	}
	errors := d.out.Invalid.Errors()
	if len(errors) > 0 && len(d.nextActions) == 0 {
		d.addNextAction("fix the problems")
	}
	d.addObstacles(errors...)
	if !reached || len(d.out.Obstacles) > 0 {
		// An approval waits for the commands that are run again just before the archive, and for what only this clone lacks.
		if !slices.ContainsFunc(d.out.Obstacles, voidsApproval) {
			d.keepApproval(n.ID, d.archiveContent(n))
		}
		return Blocked
	}
	d.out.ShowsCode, d.out.EvidenceLines = true, d.evidenceDetails()
	const action = "read what the merge will do and approve the archive"
	if d.isGated(n.ID) && !d.awaitApproval(n.ID, d.archiveContent(n), d.archiveDetails(n), action) {
		return Review
	}
	return Ready
}

func voidsApproval(obstacle diag.Problem) bool {
	return !slices.Contains([]diag.Code{diag.Unverified, diag.Running, diag.Untrusted, diag.Finding, diag.CodeUnreadable}, obstacle.Code)
}

// archiveContent is what the last gate approves. It covers what the merge will
// do, so another change that alters that voids the approval.
func (d *decider) archiveContent(n Node) content {
	c := d.upTo(n)
	parts := []string{string(c.digest)}
	for _, e := range d.out.Merge.Effects {
		parts = append(parts, string(e.Domain), string(e.Op), e.From, e.Name, e.Before, e.After)
	}
	for _, r := range d.out.Merge.Rewrites {
		if r.Before == "" {
			parts = append(parts, spec.Normalize(r.After))
		} else if r.After == "" {
			parts = append(parts, "retire", string(r.Domain))
		}
	}
	c.digest = spec.DigestOf(parts...)
	c.change = "an artifact, or what the merge will do, changed"
	if d.covered.ByAgent {
		return d.withBranch(d.withCode(c))
	}
	return c
}

// archiveDetails are the lines under "approve archive": the merge, the code, and what the agents said of it.
func (d *decider) archiveDetails(n Node) []string {
	details := describeEffects(d.out.Merge.Effects)
	for _, r := range d.out.Merge.Rewrites {
		if r.Before == "" {
			details = append(details, string(r.Domain)+": a new spec")
		} else if r.After == "" {
			details = append(details, string(r.Domain)+": the spec is deleted")
		}
	}
	if len(details) == 0 {
		details = []string{"No spec changes."}
	}
	details = slices.Concat(details, d.out.EvidenceLines, d.showCode())
	for _, before := range d.in.Graph.Before(n.ID) {
		if before.WorksOnCode() {
			details = append(details, d.agentsRemarks(before)...)
		}
	}
	return details
}

func describeEffects(effects []merge.Effect) (details []string) {
	const most = 50
	for _, e := range effects[:min(len(effects), most)] {
		details = append(details, e.String())
		details = append(details, describeLines(e)...)
	}
	if len(effects) > most {
		details = append(details, andMore(len(effects)-most))
	}
	return details
}

// describeLines gives the first lines that an edit takes out of the spec, or leaves out of the delta.
func describeLines(e merge.Effect) (lines []string) {
	const most, longest = 5, 200
	if e.Op != spec.Removed {
		for _, line := range e.Going {
			lines = append(lines, "  goes: "+diag.Shorten(strings.TrimSpace(line.Text), longest))
		}
	}
	for _, line := range e.LeftOut {
		lines = append(lines, "  left out: "+diag.Shorten(strings.TrimSpace(line.Text), longest))
	}
	if len(lines) > most {
		return append(lines[:most], "  "+andMore(len(lines)-most))
	}
	return lines
}

func andMore(count int) string {
	return fmt.Sprintf("and %d more; specwatch diff shows them all", count)
}
