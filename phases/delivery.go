package phases

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

func (d *decider) apply(n Node, reached bool) State {
	if _, listed := d.Change.Files[d.Graph.TaskList]; !listed || !d.artifacts[n.ID].filled {
		if slices.ContainsFunc(d.Graph.Nodes, func(p Node) bool { return p.Kind == Planning && p.Artifact.Matches(d.Graph.TaskList) }) {
			if !reached {
				return Blocked
			}
			return Skipped
		}
		// A schema with no task list leaves it to a person to say that the work is done.
		return d.signOff(n, reached, true)
	}
	var obstacles diag.Problems
	const most = 10
	open := d.Tasks.Open()
	for _, task := range open[:min(len(open), most)] {
		obstacles = append(obstacles, d.problem(diag.OpenTask, d.Graph.TaskList, task.Line, "this task is open: "+diag.Quote(task.Text), "Do it and tick it, or archive with --force."))
	}
	switch {
	case d.taskProblems.Block():
		d.wait(reached, "fix the problems in "+d.Graph.TaskList, d.taskProblems...)
		return Ready
	case len(open) > 0 && d.Request.Force:
		d.Waived = append(d.Waived, fmt.Sprintf("%d of %d tasks were open, the first on line %d of %s", len(open), len(d.Tasks), open[0].Line, d.Graph.TaskList))
	case len(open) > 0:
		d.wait(reached, "do the tasks and tick them in "+d.Graph.TaskList, obstacles...)
		return Ready
	case reached && d.repairing(n):
		d.wait(true, "repair what the verification found", d.faults[n.ID]...)
		return Ready
	}
	return d.signOff(n, reached, slices.Contains(d.Gates, n.ID))
}

// signOff is the optional gate after apply or verify.
func (d *decider) signOff(n Node, reached, gated bool) State {
	if !gated {
		return Done
	}
	digest, since := d.everything(n)
	if !reached {
		d.hold(n.ID, digest)
		return Blocked
	}
	approve := d.approval(n.ID, digest, since, "the change was edited")
	approve.Details = d.briefing(n)
	if d.Request.Yes {
		d.tick(&approve, "--yes")
	}
	if d.showIf(true, approve.Box); !approve.Ticked {
		d.wait(true, "review the result of "+string(n.ID), d.unapproved(n.ID))
		return Review
	}
	delete(d.marks, n.ID)
	return Done
}

// everything is the digest of a phase's artifact and of all before it, and when the last was edited.
func (d *decider) everything(n Node) (Digest, time.Time) {
	var digests []Digest
	var since time.Time
	for _, before := range append(d.Graph.Before(n.ID), n) {
		a := d.artifacts[before.ID]
		digests, since = append(digests, a.digest), later(since, a.modified)
	}
	return DigestOf(digests...), since
}

func (d *decider) archive(n Node, reached bool) State {
	for _, q := range d.Merge.Open() {
		d.wait(true, "answer the merge's questions", q.Problem())
	}
	if faults := d.Invalid.Errors(); len(faults) > 0 {
		if len(d.todo) == 0 {
			d.wait(true, "fix the problems")
		}
		d.wait(true, "", faults...)
	}
	if !reached || len(d.Obstacles) > 0 {
		// An approval waits for the commands that are run again just before the archive.
		if OnlyWaiting(d.Obstacles) {
			digest, _, _ := d.outcome(n)
			d.hold(n.ID, digest)
		}
		return Blocked
	}
	if slices.Contains(d.Gates, n.ID) && !d.approveArchive(n) {
		d.wait(true, "read what the merge will do and approve the archive", d.unapproved(n.ID))
		return Review
	}
	delete(d.marks, n.ID)
	if d.Archive = d.Snapshot.Local.Live; !d.Archive {
		d.wait(true, "run specwatch continue "+string(d.Change.Name)+" to archive it, since nobody has worked on it in this clone")
	}
	d.wait(d.Archive, "the archive, which specwatch watch or specwatch archive carries out")
	return Ready
}

// outcome is what the last gate approves. Its digest covers what the merge
// will do, so another change that alters that voids it.
func (d *decider) outcome(n Node) (digest Digest, since time.Time, details []string) {
	digest, since = d.everything(n)
	parts := []string{string(digest)}
	for _, e := range d.Merge.Effects {
		parts = append(parts, string(e.Domain), string(e.Op), e.From, e.Name, e.Before, e.After)
	}
	details = describeEffects(d.Merge.Effects)
	for _, r := range d.Merge.Rewrites {
		if r.Before == "" {
			parts, details = append(parts, spec.Normalize(r.After)), append(details, string(r.Domain)+": a new spec")
		} else if r.After == "" {
			parts, details = append(parts, "retire", string(r.Domain)), append(details, string(r.Domain)+": the spec is deleted")
		}
	}
	if len(details) == 0 {
		details = []string{"No spec changes."}
	}
	return DigestOf(parts...), since, details
}

func (d *decider) approveArchive(n Node) bool {
	digest, since, details := d.outcome(n)
	for _, before := range d.Graph.Before(n.ID) {
		if before.Kind >= Applying {
			details = append(details, d.briefing(before)...)
		}
	}
	approve := d.approval(n.ID, digest, since, "an artifact, or what the merge will do, changed")
	if d.Request.Yes {
		d.tick(&approve, "--yes")
	}
	approve.Details = details
	d.showIf(true, approve.Box)
	return approve.Ticked
}

// describeEffects lists a merge for the last gate: each effect, and the first
// lines that an edit takes out of the spec or leaves out of the delta.
func describeEffects(effects []merge.Effect) (details []string) {
	const mostEffects, mostLines = 50, 5
	for _, e := range effects[:min(len(effects), mostEffects)] {
		var lines []string
		for _, line := range e.Going {
			if e.Op != spec.Removed {
				lines = append(lines, "  goes: "+diag.Shorten(strings.TrimSpace(line.Text), 200))
			}
		}
		for _, line := range e.LeftOut {
			lines = append(lines, "  left out: "+diag.Shorten(strings.TrimSpace(line.Text), 200))
		}
		if len(lines) > mostLines {
			lines = append(lines[:mostLines], "  "+andMore(len(lines)-mostLines))
		}
		details = append(append(details, e.String()), lines...)
	}
	if len(effects) > mostEffects {
		details = append(details, andMore(len(effects)-mostEffects))
	}
	return details
}

func andMore(count int) string {
	return fmt.Sprintf("and %d more; specwatch diff shows them all", count)
}
