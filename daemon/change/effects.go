package change

import (
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// runEffects are the runs that a decision starts and ends.
func (r *Reader) runEffects(v *View) (effects []Effect) {
	if v.deadRun != "" {
		effects = append(effects, EndLeftovers{v.deadRun})
	}
	for _, phase := range v.Decision.Stops {
		effects = append(effects, StopRun{v.Decision.Local.Runs[phase].Active.ID})
	}
	for _, job := range v.Decision.Jobs {
		effects = append(effects, StartRun{
			Change:       v.Change.Name,
			Phase:        job.Node.ID,
			TakesTurns:   r.takesTurns(job),
			Purpose:      job.Purpose,
			RunsCommands: job.RunsCommands,
		})
	}
	return effects
}

// takesTurns reports whether a job edits the user's folder, or runs commands that may share a port or a database with others.
func (r *Reader) takesTurns(job phases.Job) bool {
	switch {
	case job.Purpose == phases.ForLanding:
		return true
	case !job.InWorkspace:
		return job.Node.WorksOnCode()
	}
	return job.RunsCommands && r.Policy().CommandsDigest() != "" && !r.Config.ParallelCommands
}

// hookEvents lists the gates that have opened, the questions that have been asked and the phases
// that have failed since those that were announced. It also gives all that is announced now.
func hookEvents(decision phases.Decision, announced state.Announced) ([]HookEvent, state.Announced) {
	hooks := map[phases.State]openspec.Hook{phases.Review: openspec.OnGate, phases.Failed: openspec.OnFailure}
	var events []HookEvent
	now := state.Announced{}
	for _, phase := range decision.Phases {
		hook, hasHook := hooks[phase.State]
		questions, lastID := questionsOf(decision, phase.ID)
		news := strings.TrimSpace(string(phase.State) + " " + lastID)
		// While an agent is at work in the user's folder, no box is offered but those of its own request.
		isOffered := !decision.Local.HasAgentInPlace() || decision.Local.Runs[phase.ID].Active != nil
		switch {
		case !hasHook:
		case announced[phase.ID] == news:
			now[phase.ID] = news
		case isOffered:
			now[phase.ID] = news
			events = append(events, HookEvent{hook, phase.ID, questions})
		}
	}
	return events, now
}

// questionsOf gives a phase's open questions, one a line, and the ID of the last that it has asked if any is open.
func questionsOf(decision phases.Decision, phase phases.ID) (lines, lastID string) {
	for _, q := range slices.Concat(decision.Questions, decision.Requests) {
		if q.Phase != phase {
			continue
		}
		lastID = q.ID
		if q.Answer == "" {
			lines += q.ID + ": " + approvals.OneLine(q.Text) + "\n"
		}
	}
	if lines == "" {
		return "", ""
	}
	return lines, lastID
}

// hookEffects runs the project's trusted hooks for some events of the change in dir.
func (r *Reader) hookEffects(events []HookEvent, dir string) (effects []Effect) {
	for _, event := range events {
		if command := r.Policy().Hook(event.Hook); command != "" {
			effects = append(effects, RunHook{event, command, filepath.Join(r.Files, dir)})
		}
	}
	return effects
}

// branchEffects commits a step on the user's branch too, where the config asks for that.
func (r *Reader) branchEffects(commit CommitOnBranch) []Effect {
	if !r.Config.CommitBranch {
		return nil
	}
	var effects []Effect
	// Where the files are not with the code, the code has a commit of its own.
	if r.FilesElsewhere() != "" && commit.Merged != "" {
		code := CommitOnBranch{Clone: r.Keeper().Clone(), Message: commit.Message, Dir: ".", Onto: commit.Onto, Merged: commit.Merged}
		commit.Onto, commit.Merged = "", ""
		if code.Clone != nil {
			effects = append(effects, code)
		}
	}
	commit.Clone = r.Clone
	if commit.Clone != nil {
		effects = append(effects, commit)
	}
	return effects
}
