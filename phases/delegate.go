package phases

import (
	"cmp"
	"fmt"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
)

// frozen reports whether a child could have written the sheet since the last look.
func (d *decider) frozen() bool { return d.Snapshot.Local.Busy("") }

// running reports whether one still can.
func (d *decider) running() bool { return d.Snapshot.Local.Busy(d.Ended.Phase) }

func (d *decider) delegates(n Node) bool { return d.Agents != nil && d.Agents(n.ID) }

// conclude takes in the run that has just ended, before the phases are weighed.
func (d *decider) conclude() {
	local, id := &d.Decision.Local, d.Ended.Phase
	run := local.Runs[id]
	if run.Active == nil {
		return
	}
	n, _ := d.Graph.Node(string(id))
	active, a := *run.Active, d.artifacts[id]
	progress := a.digest != active.Start.Artifact && a.filled
	why := "wrote nothing new in " + a.name
	switch {
	case active.By == "":
		local.Checks, progress, why = d.Ended.Checks, d.Ended.Checks != nil, "did not finish"
	case active.Start.Repair && !d.Ended.Interrupted && !active.Stopping:
		// Only verifying again can tell whether a repair worked, so even one that changed nothing counts.
		progress, why = d.Ended.Trouble == "", "repaired nothing"
		if progress {
			local.Repairs, local.Checks, local.Reverify = local.Repairs+1, nil, true
		}
	case n.Kind == Applying:
		progress, why = d.Tasks.Done() > active.Start.Done, "ticked no task"
	case n.Kind == Verifying:
		progress = a.filled && (progress || !a.modified.Equal(active.Start.Modified))
		local.Reverify = local.Reverify && !progress
	}
	if run.Active = nil; progress && (active.By == "" || n.Kind == Applying) {
		run.Attempts = 0
	}
	who, event := active.Who(), "finished"
	switch {
	case active.Stopping:
		run.Failure, event = who+" was stopped", "was stopped"
	case d.Ended.Interrupted:
		event = "was interrupted"
	// A repair that leaves the artifact as it was has still used one of its rounds.
	case !progress && (d.Ended.Trouble != "" || !a.problems.Block() || n.Kind != Planning):
		run.Failure, event = who+" "+cmp.Or(d.Ended.Trouble, why), "failed"
		if d.Ended.Trouble == "" && d.Ended.Report.Summary != "" {
			run.Failure += ", and said " + diag.Quote(d.Ended.Report.Summary)
		}
	case d.Ended.Checks != nil && active.By == "":
		event = map[bool]string{true: "passed", false: "failed"}[d.Ended.Checks.Failure == ""]
	}
	if run.For = d.situation(n); active.By != "" {
		run.Summary, run.Risks, run.Wrote = d.Ended.Report.Summary, d.Ended.Report.Risks, a.digest
		if d.Ended.Trouble != "" && run.Failure == "" && !d.Ended.Interrupted {
			run.Risks = strings.TrimSpace("It may be unfinished: " + who + " " + d.Ended.Trouble + ". " + run.Risks)
		}
	}
	run.Tokens, run.Cost = run.Tokens+d.Ended.Report.Tokens, run.Cost+d.Ended.Report.Cost
	local.setRun(id, run)
	d.Events = append(d.Events, Event{Phase: id, Text: fmt.Sprintf("%s: %s %s", id, who, event), Body: cmp.Or(run.Failure, d.Ended.Report.Summary)})
}

func (d *decider) hear() {
	if id := d.Told.Phase; id != "" {
		run := d.Decision.Local.Runs[id]
		run.Summary, run.Risks, run.Wrote = d.Told.Summary, d.Told.Risks, d.artifacts[id].digest
		d.Decision.Local.setRun(id, run)
		// Work on the code calls for a new verification.
		if n, _ := d.Graph.Node(string(id)); n.Kind == Applying {
			d.Decision.Local.Checks, d.Decision.Local.Reverify = nil, true
		} else if n.Kind == Verifying {
			d.Decision.Local.Reverify = false
		}
		d.Events = append(d.Events, Event{Phase: id, Text: string(id) + ": a sub-agent reported", Body: run.Summary})
	}
}

// situation changes when a person does something that could make a failed run go otherwise.
func (d *decider) situation(n Node) Digest {
	digest, _ := d.everything(n)
	return DigestOf(string(digest), fmt.Sprint(d.Tasks.Done()), string(d.Commands))
}

// delegate hands a phase that is ready to a child process, or says why it has failed.
// todo is where in d.todo the phase's own entries begin.
func (d *decider) delegate(n Node, state State, reached bool, todo int) State {
	local := &d.Decision.Local
	run := local.Runs[n.ID]
	defer func() { local.setRun(n.ID, run) }()
	instead := func(text string, obstacles ...diag.Problem) {
		d.todo = d.todo[:todo]
		d.wait(true, text, obstacles...)
	}
	if run.Active != nil {
		instead("wait for "+run.Active.Who()+" ("+string(n.ID)+")", diag.Error(diag.Running, 0, string(n.ID)+" is running", "Wait for it, or stop it."))
		d.offerStop(n, &run)
		return Running
	}
	job, wanted := d.job(n)
	if state != Ready || !reached || !wanted {
		if state != Ready && state != Blocked && reached {
			run.Attempts, run.Failure, run.Notes = 0, "", ""
		}
		return state
	}
	if run.For != d.situation(n) || job.Notes != "" && job.Notes != run.Notes {
		run.Attempts, run.Failure, run.For = 0, "", d.situation(n)
	}
	switch {
	case run.Failure != "":
	case run.Attempts > mostRepairs:
		run.Failure = fmt.Sprintf("%d attempts in a row did not finish it", run.Attempts)
	case local.Spent >= mostRuns+min(len(d.Tasks), 10*mostRuns):
		run.Failure = fmt.Sprintf("there have been %d runs since a person last decided anything", local.Spent)
	}
	if run.Failure != "" && !d.retried(n) {
		p := diag.Error(diag.RunFailed, 0, string(n.ID)+" failed: "+run.Failure, "specwatch status has the log's path. Mend the cause, then tick "+diag.Quote(Retry.On(n.ID).String())+".")
		d.Decision.Problems = append(d.Decision.Problems, p)
		instead("find out why " + string(n.ID) + " failed, then retry it or do it yourself")
		return Failed
	} else if run.Failure != "" {
		run.Attempts, run.Failure = 0, ""
	}
	if job.Notes = cmp.Or(job.Notes, run.Notes); local.Live && !d.Snapshot.Problems.Block() {
		d.Jobs = append(d.Jobs, job)
		instead(map[bool]string{true: "the build and test commands, which specwatch watch or specwatch archive runs", false: "wait for an agent (" + string(n.ID) + ")"}[job.Commands])
	}
	return Ready
}

// job is the work that a ready phase needs, and whether a child can do it.
func (d *decider) job(n Node) (Job, bool) {
	job, a := d.JobFor(n), d.artifacts[n.ID]
	job.start = Start{Artifact: a.digest, Modified: a.modified, Done: d.Tasks.Done(), Repair: n.Kind == Applying && len(job.Tasks) == 0}
	switch {
	case n.Kind == Verifying && d.unchecked(n):
		job.Commands, job.Checks = true, d.checksFor(n)
		return job, true
	case n.Kind == Archiving || !d.delegates(n) || n.Kind == Applying && d.taskProblems.Block():
		return job, false
	case n.Essential && !a.filled:
		// With nothing to propose from, someone is writing it.
		return job, hasContent(d.Change.Files[openspec.IdeaFile].Text()) || d.artifacts[Explore].filled
	}
	return job, true
}

func (d *decider) offerStop(n Node, run *Run) {
	local, active := &d.Decision.Local, *run.Active
	if !active.Stopping {
		stop := d.look(Stop.On(n.ID), DigestOf(string(Stop), active.ID), anyTime)
		if d.showIf(!stop.Ticked, stop.Box); stop.Ticked {
			active.Stopping, local.Used = true, append(local.Used, stop.Digest)
			d.Events = append(d.Events, Event{Verb: Stop, Phase: n.ID, Text: stop.Label.String()})
		}
	}
	if run.Active = &active; active.Stopping || !local.Live {
		d.Stops = append(d.Stops, n.ID)
	}
}

// retried offers the retry box, and uses it up if it is ticked.
func (d *decider) retried(n Node) bool {
	local := &d.Decision.Local
	retry := d.look(Retry.On(n.ID), local.unused(DigestOf(string(Retry), string(n.ID))), anyTime)
	if d.showIf(!retry.Ticked, retry.Box); retry.Ticked {
		local.Used, local.Spent = append(local.Used, retry.Digest), 0
		d.Events = append(d.Events, Event{Verb: Retry, Phase: n.ID, Text: retry.Label.String()})
	}
	return retry.Ticked
}

// briefing is what a person should know at a phase's gate.
func (d *decider) briefing(n Node) (lines []string) {
	if run := d.Decision.Local.Runs[n.ID]; run.Wrote == d.artifacts[n.ID].digest {
		for _, part := range [][2]string{{"Summary", run.Summary}, {"Risks", run.Risks}} {
			if part[1] != "" {
				lines = append(lines, part[0]+" of "+string(n.ID)+": "+part[1])
			}
		}
	}
	return lines
}

// outdated notes what an artifact was written from, and says where that has changed since.
func (d *decider) outdated(n Node, newlyApproved bool) (lines []string) {
	was, now := d.Snapshot.Local.Basis[n.ID], map[ID]Digest{n.ID: d.artifacts[n.ID].digest}
	for _, before := range d.Graph.Before(n.ID) {
		if a := d.artifacts[before.ID]; a.filled {
			if now[before.ID] = a.digest; was[before.ID] != "" && was[before.ID] != a.digest {
				lines = append(lines, "Check it against "+a.name+", which changed after this was written.")
			}
		}
	}
	if was[n.ID] != now[n.ID] || newlyApproved {
		was, lines = now, nil
	}
	d.Decision.Local.Basis[n.ID] = was
	return lines
}
