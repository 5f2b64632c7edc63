package phases

import (
	"fmt"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// archive is the rule for the last phase. It sets Decision.Archive once nothing stands in the way.
func (d *decider) archive(n Node, reached bool) State {
	for _, q := range d.out.Merge.Open() {
		d.waitFor("answer the merge's questions", q.Problem())
	}
	errors := d.out.Invalid.Errors()
	if len(errors) > 0 && len(d.nextActions) == 0 {
		d.addNextAction("fix the problems")
	}
	d.addObstacles(errors...)
	if !reached || len(d.out.Obstacles) > 0 {
		// An approval waits for the commands that are run again just before the archive.
		if OnlyWaiting(d.out.Obstacles) {
			d.keepApproval(n.ID, d.archiveContent(n))
		}
		return Blocked
	}
	const action = "read what the merge will do and approve the archive"
	if d.isGated(n.ID) && !d.awaitApproval(n.ID, d.archiveContent(n), d.archiveDetails(n), action) {
		return Review
	}
	delete(d.holds, n.ID)
	d.out.Archive = d.in.Local.Live
	if d.out.Archive {
		d.addNextAction("the archive, which specwatch watch or specwatch archive carries out")
	} else {
		d.addNextAction("run specwatch continue " + string(d.in.Change.Name) + " to archive it, since nobody has worked on it in this clone")
	}
	return Ready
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
	return c
}

// archiveDetails are the lines under "approve archive": the merge, and what the agents said of the code.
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
