package phases

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// Limits that keep a change from spending without end.
const (
	// maxRepairs is how often an invalid artifact, or a failed verification, goes back to an agent.
	maxRepairs = 2
	// maxRuns is how many runs may follow one decision of a person, beside one for each task.
	maxRuns = 20
)

func (d *decider) hasAgent(n Node) bool { return slices.Contains(d.in.Agents, n.ID) }

// isDelegated reports whether a phase is an agent's to do. One whose agent has
// failed stays so when the daemon stops, until a person retries it or edits something.
func (d *decider) isDelegated(n Node) bool {
	return d.hasAgent(n) || d.failureStands(n) && !d.isRetryTicked(n)
}

// failureStands reports whether a phase's last run failed, and nothing has changed since.
func (d *decider) failureStands(n Node) bool {
	run := d.out.Local.Runs[n.ID]
	return run.Failure != "" && run.Situation == d.situation(n)
}

// situation changes when a person does something that could make a failed run go otherwise.
func (d *decider) situation(n Node) spec.Digest {
	return spec.DigestOf(string(d.upTo(n).digest), strconv.Itoa(d.out.Tasks.Done()), string(d.in.Commands))
}

// delegate adds runs to the state that a phase has by its files. It hands a phase that is ready
// to a child process, or says why it has failed. Either replaces the phase's own next actions,
// which are those after the first earlierActions.
func (d *decider) delegate(n Node, state State, reached bool, earlierActions int) State {
	run := d.out.Local.Runs[n.ID]
	if run.Active != nil {
		d.nextActions = d.nextActions[:earlierActions]
		return d.followRun(n, run, state)
	}
	if !reached || state == Blocked {
		return state
	}
	if state != Ready {
		run.Attempts, run.Failure = 0, ""
		if !run.HasAsked {
			run.Notes = ""
		}
		d.out.Local.setRun(n.ID, run)
		return state
	}
	job, canRun := d.nextJob(n)
	if !canRun && !d.failureStands(n) {
		return Ready
	}
	run = d.checkLimits(n, run, job)
	if run.Failure != "" && d.offerRetry(n) {
		run.Attempts, run.Failure, run.Notes = 0, "", d.out.Local.Runs[n.ID].Notes
	}
	d.out.Local.setRun(n.ID, run)
	if run.Failure != "" {
		d.nextActions = d.nextActions[:earlierActions]
		d.reportFailure(n, run.Failure)
		return Failed
	}
	if canRun && d.out.Local.Live && !d.in.Problems.Block() {
		if strings.Contains(run.Notes, job.Notes) {
			job.Notes = run.Notes // a retry may have added to them
		}
		d.nextActions = d.nextActions[:earlierActions]
		if !job.RunsCommands && d.awaitsTrustInSettings(n) {
			return Blocked
		}
		d.out.Jobs = append(d.out.Jobs, job)
		d.addNextAction(job.nextAction())
	}
	return Ready
}

// checkLimits clears a failure that no longer stands, and fails a phase that has used up its runs.
func (d *decider) checkLimits(n Node, run RunRecord, job Job) RunRecord {
	hasNewNotes := !strings.Contains(run.Notes, job.Notes)
	if situation := d.situation(n); run.Situation != situation || hasNewNotes {
		run.Attempts, run.Failure, run.Situation = 0, "", situation
	}
	allowed := maxRuns + min(len(d.out.Tasks), 10*maxRuns)
	switch spent := d.out.Local.RunsSinceDecision; {
	case run.Failure != "":
	case d.out.Local.MayBeAgents && !job.RunsCommands && len(d.out.Approvals.Ticks()) == 0:
		run.Failure = "the change appeared while an agent was working in your folder, so it waits for a person"
	case run.Attempts > maxRepairs:
		run.Failure = fmt.Sprintf("%d attempts in a row did not finish it", run.Attempts)
	case spent >= allowed:
		run.Failure = fmt.Sprintf("there have been %d runs since a person last decided anything", spent)
	}
	return run
}

func (d *decider) reportFailure(n Node, failure string) {
	retry := diag.Quote(n.ID.Box(approvals.Retry).String())
	fix := "specwatch status has its last words and its log. Mend the cause, then tick " + retry + "."
	d.out.Problems = append(d.out.Problems, diag.Error(diag.RunFailed, 0, string(n.ID)+" failed: "+failure, fix))
	d.addNextAction("find out why " + string(n.ID) + " failed, then retry it or do it yourself")
}

// nextJob is the work that a ready phase needs, and whether a child process can do it.
func (d *decider) nextJob(n Node) (job Job, canRun bool) {
	a := d.artifacts[n.ID]
	job = d.out.JobFor(n)
	isRepair := n.Kind == Applying && len(job.Tasks) == 0
	job.start = Start{Artifact: a.digest, Modified: a.modified, TasksDone: d.out.Tasks.Done(), Repair: isRepair}
	job.start.Revision = n.Kind == Applying && d.isOffered(n.ID.Box(approvals.Revise))
	job.start.Resumes, job.start.Answers = job.Resumes, d.answersDigest(n.ID)
	job.start.Sources, job.start.Batch = d.sourcesOf(n), keysOfTasks(job.Tasks)
	if n.Kind == Verifying {
		job.start.Specs, job.start.Code, job.start.MendsTable = d.specsDigest(), d.covered.Seen(), d.isTableDue
	}
	job.InWorkspace = d.isolates(n, false)
	landing := d.out.Local.Landing
	job.CatchUp = n.Kind == Applying && (!d.in.Code.IsApart() || landing != nil && landing.Failure != "")
	switch {
	case n.Kind == Applying && d.awaitsPersonsTasks && !job.start.Resumes:
		return job, false
	case n.Kind == Verifying && d.commandsDue(n):
		job.RunsCommands, job.ChecksSubject, job.InWorkspace = true, d.checksSubject(n), d.isolates(n, true)
		return job, true
	case n.Kind == Archiving && d.isLandingDue:
		job.RunsCommands, job.ChecksSubject, job.Purpose, job.InWorkspace = true, d.landingSubject(), ForLanding, true
		return job, true
	case n.Kind == Applying && d.baselineDue(n) && !d.taskProblems.Block():
		job.RunsCommands, job.ChecksSubject, job.Purpose = true, d.commandsSubject(), ForBaseline
		return job, d.hasAgent(n)
	case n.Kind == Archiving, n.Kind == Applying && d.taskProblems.Block():
		return job, false
	case n.Essential && !a.hasText && !d.hasIdea() && !d.artifacts[Explore].hasText:
		return job, false // with nothing to propose from, a person is writing it
	}
	return job, d.hasAgent(n)
}

// isolates reports whether a phase's agent, or else its commands, would run in a workspace. Work on the code goes where the code is.
func (d *decider) isolates(n Node, runsCommands bool) bool {
	code := d.in.Code
	switch {
	case n.WorksOnCode() && code.Workspace != "":
		return code.IsApart() || d.in.Isolation
	case runsCommands, n.Kind == Applying && code.Place == evidence.InPlace && code.ByAgent:
		return false
	}
	return d.in.Isolation
}

func (d *decider) isOffered(label approvals.Label) bool {
	return slices.ContainsFunc(d.out.Approvals.Boxes, func(box approvals.Box) bool { return box.Matches(label) })
}

// followRun offers to stop a run that is under way. It ends the run if that is ticked, or if it is no longer wanted.
// The phase is in review while its agent waits for permission.
func (d *decider) followRun(n Node, run RunRecord, stateByFiles State) State {
	active := *run.Active
	if active.Permission.IsOpen() {
		active.Permission.Verdict = d.awaitVerdict(n, active)
	}
	d.addObstacles(diag.Error(diag.Running, 0, string(n.ID)+" is running", "Wait for it, or stop it."))
	if !active.Stopping {
		stop := d.readBox(n.ID.Box(approvals.Stop), active.StopDigest(), anyTime)
		d.offerIf(!stop.Ticked, stop.Box)
		if stop.Ticked {
			active.Stopping = true
			d.useUp(stop.Digest)
			d.addEvent(Event{Box: stop.Label, Phase: n.ID, Text: stop.Label.String()})
		}
	}
	isSkipped := n.IsPartOfPlan() && active.InWorkspace && stateByFiles == Skipped
	hasLostItsPlan := n.WorksOnCode() && !d.out.HasReachedCode
	if active.Stopping || !d.out.Local.Live || isSkipped || hasLostItsPlan {
		d.out.Stops = append(d.out.Stops, n.ID)
	}
	run.Active = &active
	d.out.Local.setRun(n.ID, run)
	if active.Permission.IsOpen() {
		return Review
	}
	d.addNextAction("wait for " + active.Name() + " (" + string(n.ID) + ")")
	return Running
}

// awaitsTrustInSettings reports whether the repository has settings for the phase's agent that run commands, and are not trusted.
func (d *decider) awaitsTrustInSettings(n Node) bool {
	if d.in.UntrustedSettings == nil {
		return false
	}
	files := d.in.UntrustedSettings(n.ID)
	if len(files) == 0 {
		return false
	}
	text := "these settings can have the agent run commands, and have not been trusted: " + SomeOf(files)
	untrusted := diag.Error(diag.Untrusted, 0, text, "Run specwatch trust.")
	d.waitFor("run specwatch trust, so that the agent can start", untrusted)
	if !slices.Contains(d.out.Problems, untrusted) {
		d.out.Problems = append(d.out.Problems, untrusted)
	}
	return true
}

func (d *decider) retryDigest(n Node) spec.Digest {
	return d.out.Local.unusedDigest(spec.DigestOf(string(approvals.Retry), string(n.ID)))
}

// isRetryTicked looks ahead at the retry box, without using it up.
func (d *decider) isRetryTicked(n Node) bool {
	isAsked := slices.ContainsFunc(d.sheet.asks, func(ask Ask) bool { return ask.Label == n.ID.Box(approvals.Retry) })
	return isAsked || d.sheet.found.HasTick(d.retryDigest(n))
}

// offerRetry offers the retry box, and reports whether it is ticked. If so, it is used up, and its notes go to the next run.
func (d *decider) offerRetry(n Node) bool {
	retry := d.readBox(n.ID.Box(approvals.Retry), d.retryDigest(n), anyTime)
	d.offerIf(!retry.Ticked, retry.Box)
	if retry.Ticked {
		d.useUp(retry.Digest)
		d.out.Local.notePersonsDecision()
		run := d.out.Local.Runs[n.ID]
		if note := retry.Note(); note != "" {
			run.Notes = strings.TrimSpace(run.Notes + "\n\n" + note)
		}
		d.out.Local.setRun(n.ID, run)
		d.addEvent(Event{Box: retry.Label, Phase: n.ID, Text: retry.Label.String(), Body: retry.Note()})
	}
	return retry.Ticked
}
