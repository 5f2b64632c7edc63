package phases

import (
	"fmt"
	"slices"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
	"specwatch/phases/notes"
)

// Job is the work that a phase needs now.
type Job struct {
	Node Node
	// Notes are a person's, from a revise or a retry box.
	Notes string
	// EarlierNotes are the last that the code was revised for, which a later run must not undo.
	EarlierNotes []notes.Note
	// Lines are those of the notes that are about one line.
	Lines []notes.Placed
	// Answers are to the questions of all phases, and Resumes is set where this one has been waiting for some.
	Answers []Question
	Resumes bool
	// IsGated is set where a person approves the result.
	IsGated bool
	// Problems are what is wrong with the last attempt.
	Problems diag.Problems
	// Tasks are the batch that apply is to do.
	Tasks spec.Tasks
	// CommandOutput is what the build and test commands gave.
	CommandOutput string
	// Failures are the tests that failed then, and Results is the ID of them all.
	Failures []evidence.Failure
	Results  spec.Digest
	// Scenarios are what a verification is to find evidence for.
	Scenarios []evidence.Scenario

	// RunsCommands is set where the job is to run those commands, and not an agent.
	// Their result is then for ChecksSubject.
	RunsCommands  bool
	ChecksSubject spec.Digest
	Purpose       Purpose
	// InWorkspace is set where the child is not to work in the user's folder.
	InWorkspace bool
	// CatchUp is set where the change's workspace first has to get what is new in the user's folder.
	CatchUp bool

	start Start
}

// TaskLines lists the batch for a prompt.
func (j Job) TaskLines() []string {
	var lines []string
	for _, t := range j.Tasks {
		place := fmt.Sprint("line ", t.Line)
		if t.File != j.Node.Artifact.Generates {
			place += " of " + t.File
		}
		lines = append(lines, t.Text+" ("+place+")")
	}
	return lines
}

// nextAction is what approvals.md says until the job has begun.
func (j Job) nextAction() string {
	switch {
	case j.Purpose == ForBaseline:
		return "wait for the baseline (" + string(j.Node.ID) + ")"
	case j.Purpose == ForLanding:
		return "wait for the code to land; with no daemon, run specwatch archive or specwatch land"
	case j.RunsCommands:
		return "the build and test commands, which specwatch watch or specwatch archive runs"
	}
	return "wait for an agent (" + string(j.Node.ID) + ")"
}

// JobFor is what a run of the phase would be given, as things stand.
func (d Decision) JobFor(n Node) Job {
	job := Job{Node: n, Problems: d.toFix[n.ID], Answers: d.Answers(), Resumes: d.Local.Runs[n.ID].HasAsked}
	job.Lines = d.openNotesOnLines(n.ID)
	for _, box := range d.Approvals.Boxes {
		if box.Ticked && box.Label == n.ID.Box(approvals.Revise) {
			job.Notes = box.Note()
		}
	}
	isFastForwarded := n.Kind == Planning && job.Notes == "" && !slices.Contains(d.Local.ApprovedOnce, n.ID) &&
		slices.ContainsFunc(d.Approvals.Ticks(), func(tick approvals.Tick) bool { return tick.Verb == approvals.FastForward })
	job.IsGated = slices.Contains(d.gates, n.ID) && !isFastForwarded
	if n.WorksOnCode() {
		job.CommandOutput = d.baselineNote + d.commandOutput
		job.Failures = d.failures
	}
	if n.Kind == Verifying {
		job.Scenarios = d.Scenarios
	}
	if n.Kind == Verifying && d.Checked != nil {
		job.Results = d.Checked.Results
	}
	if n.Kind == Applying {
		job.Tasks, job.EarlierNotes = d.nextBatch(), d.LastAnsweredRound(n.ID).Notes
	}
	return job
}
