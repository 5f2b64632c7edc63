package phases

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/evidence"
)

// An agent is judged by what it has done to the files, not by its exit status or its own word.
// The build and test commands, and a repair, are judged by how their process ended.

// progress says whether a run got anywhere, and if not, what it failed to do.
type progress struct {
	made    bool
	lacking string
}

// concludeRun takes in the run that has just ended, before the phases are decided on.
func (d *decider) concludeRun(ending Ending) {
	run := d.out.Local.Runs[ending.Phase]
	if run.Active == nil {
		return
	}
	n, _ := d.in.Graph.Node(string(ending.Phase))
	active := *run.Active
	active.Stopping = active.Stopping || ending.Stopped
	result := d.recordProgress(n, active, ending)
	d.recordSideEffects(n, active, ending, result)
	run.Active = nil
	// A planning phase keeps its count, since an artifact that is new but invalid is only another attempt.
	if result.made && (active.Worker.IsCommands() || n.Kind == Applying || active.Start.MendsTable) {
		run.Attempts = 0
	}
	outcome, failure := d.judgeRun(n, active, ending, result)
	run.Failure = cmp.Or(failure, run.Failure)
	run.Situation = d.situation(n)
	run.Add(ending.Report.Spending)
	summary := ""
	if active.Worker.IsAgent() {
		run.Wrote = d.artifacts[n.ID].digest
		run.HasAsked = run.HasAsked && (!ending.HasFinished() || failure != "" || active.Start.Answers != d.answersDigest(n.ID))
		run.takeWords(active, ending, result, failure)
		summary = run.Summary
	}
	d.out.Local.setRun(ending.Phase, run)
	text := fmt.Sprintf("%s: %s %s", ending.Phase, active.Name(), outcome)
	d.addEvent(Event{Phase: ending.Phase, Text: text, Body: cmp.Or(run.Failure, summary)})
	d.addQuestions(n.ID, ending.Questions)
	if n.Kind == Applying && active.Worker.IsAgent() {
		d.dropOpenQuestions(d.in.Graph.NodeOfKind(Verifying).ID) // they were about earlier code
	}
}

// takeWords keeps what an agent has said. The summary and risks are committed, so they have nothing of the output of a run that went wrong.
func (run *RunRecord) takeWords(active ActiveRun, ending Ending, result progress, failure string) {
	run.Summary, run.Risks, run.LastWords = ending.Report.Summary, ending.Report.Risks, ""
	if failure != "" || ending.Trouble != "" {
		run.LastWords = ending.Report.LastWords
	}
	if !ending.HasResult && (!result.made || ending.Trouble != "") {
		run.Summary, run.Risks = "", ""
	}
	if ending.Interrupted && result.made {
		run.Risks = "It may be unfinished: " + active.Name() + " was interrupted."
	}
	if ending.Trouble != "" && run.Failure == "" && !ending.Interrupted {
		run.Risks = strings.TrimSpace(fmt.Sprintf("It may be unfinished: %s %s. %s", active.Worker, ending.Trouble, run.Risks))
	}
}

// recordProgress works out whether a run got anywhere, and notes what that means for the verification.
func (d *decider) recordProgress(n Node, active ActiveRun, ending Ending) progress {
	local, a := &d.out.Local, d.artifacts[n.ID]
	wroteText := a.hasText && a.digest != active.Start.Artifact
	switch {
	case active.Purpose == ForBaseline:
		local.Baseline = ending.Baseline
		return progress{ending.Baseline != nil, "did not finish"}
	case active.Purpose == ForLanding:
		local.Landing = ending.Landing
		if ending.Landing != nil && ending.Landing.HasConflicts() {
			local.Landing, local.Repairs, local.ReportIsOld = nil, 0, true
		}
		return progress{ending.Landing != nil, "did not finish"}
	case active.Worker.IsCommands():
		local.Checks = ending.Checks
		if ending.Checks != nil && d.in.Code.ByAgent && d.in.Code.Place == evidence.InPlace {
			checks := *ending.Checks
			checks.Saw = active.Start.Code
			local.Checks = &checks
		}
		return progress{ending.Checks != nil, "did not finish"}
	case active.Start.Repair && ending.HasFinished() && !active.Stopping:
		// Only verifying again can tell whether a repair worked, so even one that changed nothing counts.
		local.Checks, local.Landing, local.ReportIsOld = nil, nil, true
		local.Repairs++
		if active.Start.Revision || active.Start.Resumes {
			local.Repairs = 0
			d.closeCodeRevision(n)
		}
		return progress{made: true}
	case active.Start.Repair:
		return progress{lacking: "repaired nothing"}
	case n.Kind == Applying && ending.HasFinished() && !active.Stopping && len(ending.Questions) == 0:
		d.notePassedOver(active.Start.Batch)
		return progress{made: true}
	case n.Kind == Applying:
		return progress{d.out.Tasks.Done() > active.Start.TasksDone, "ticked no task"}
	case n.Kind == Verifying:
		// A second verification may well write the same report again.
		wroteText = wroteText || a.hasText && !a.modified.Equal(active.Start.Modified)
		local.ReportIsOld = local.ReportIsOld && !wroteText
		d.hasVerifierWritten = wroteText
		if active.Start.MendsTable && !ending.Interrupted {
			local.HasTableGoneBack = true
			return progress{made: true} // the report stands as it is, whatever has come of this
		}
		local.HasTableGoneBack = local.HasTableGoneBack && !wroteText
	}
	// The answers may only bear out what it had written.
	isBorneOut := active.Start.Resumes && a.hasText && ending.HasFinished()
	return progress{wroteText || isBorneOut, "wrote nothing new in " + a.name}
}

// recordSideEffects notes what a run did beside its job.
func (d *decider) recordSideEffects(n Node, active ActiveRun, ending Ending, result progress) {
	local := &d.out.Local
	ending.Aside.Phase, ending.Aside.Worker = n.ID, active.Worker
	if ending.Landing != nil && ending.Landing.HasConflicts() {
		ending.Aside.Remarks = []string{"the code conflicted with your folder in " + SomeOf(ending.Landing.Conflicts) + ", so read those again"}
	}
	local.setAside(ending.Aside)
	if len(ending.OutsideEdits) > 0 {
		// What has to be undone goes back to before the first edit.
		edits := maps.Clone(ending.OutsideEdits)
		maps.Copy(edits, local.OutsideEdits)
		local.OutsideEdits, local.LastOutsideEdit = edits, active.ID
	}
	if active.InWorkspace && n.Kind == Planning && result.made {
		d.shownToAgent = map[ID]map[ID]spec.Digest{n.ID: active.Start.Sources}
	}
}

// judgeRun gives the word for how a run ended, and the phase's failure if it has failed.
func (d *decider) judgeRun(n Node, active ActiveRun, ending Ending, result progress) (outcome, failure string) {
	// Leaving an invalid artifact as it was only uses up one of the attempts to mend it.
	isFailedMend := n.Kind == Planning && ending.Trouble == "" && d.artifacts[n.ID].problems.Block()
	switch {
	case active.Stopping:
		return "was stopped", active.Name() + " was stopped"
	case ending.Interrupted:
		return "was interrupted", ""
	case len(ending.Questions) > 0:
		return "has a question", ""
	case !result.made && !isFailedMend:
		failure = active.Name() + " " + cmp.Or(ending.Trouble, result.lacking)
		if ending.Trouble == "" && ending.HasResult && ending.Report.Summary != "" {
			failure += ", and said " + diag.Quote(ending.Report.Summary)
		}
		return "failed", failure
	case ending.Landing != nil && ending.Landing.HasConflicts():
		return "met a conflict", ""
	case ending.haveCommandsFailed():
		return "failed", "" // the run is sound, and its result has the failure
	case active.Worker.IsCommands():
		return "passed", ""
	}
	return "finished", ""
}

// takeSubAgentResult notes what a chat agent's sub-agent has said, for the person at the phase's gate.
func (d *decider) takeSubAgentResult(result SubAgentResult) {
	local := &d.out.Local
	run := local.Runs[result.Phase]
	run.Summary, run.Risks, run.Wrote = result.Summary, result.Risks, d.artifacts[result.Phase].digest
	run.HasAsked = false
	local.setRun(result.Phase, run)
	n, _ := d.in.Graph.Node(string(result.Phase))
	if n.Kind == Applying {
		local.Checks, local.ReportIsOld = nil, true // work on the code calls for a new verification
	}
	if n.Kind == Applying && !result.IsBlocked {
		d.closeCodeRevision(n)
	}
	if n.Kind == Verifying {
		local.ReportIsOld = false
	}
	d.addEvent(Event{Phase: result.Phase, Text: string(result.Phase) + ": a sub-agent reported", Body: result.Summary})
	d.addQuestions(result.Phase, result.Questions)
}
