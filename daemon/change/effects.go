package change

import (
	"path/filepath"

	"specwatch/openspec"
	"specwatch/phases"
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

// hookEvents lists the gates that have opened and the phases that have failed since those that
// were announced. It also gives all that is announced now.
func hookEvents(decision phases.Decision, announced map[phases.ID]phases.State) ([]HookEvent, map[phases.ID]phases.State) {
	hooks := map[phases.State]openspec.Hook{phases.Review: openspec.OnGate, phases.Failed: openspec.OnFailure}
	var events []HookEvent
	now := map[phases.ID]phases.State{}
	for _, phase := range decision.Phases {
		hook, hasHook := hooks[phase.State]
		switch {
		case !hasHook:
		case announced[phase.ID] == phase.State:
			now[phase.ID] = phase.State
		case !decision.Local.HasAgentInPlace(): // while one is at work, no box is offered yet
			now[phase.ID] = phase.State
			events = append(events, HookEvent{hook, phase.ID})
		}
	}
	return events, now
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
	commit.Clone = r.Clone
	// In a store outside the project, only code can be committed.
	if r.Clone == nil && commit.Merged != "" {
		commit.Clone, commit.Dir, commit.Paths = r.Keeper().Clone(), ".", nil
	}
	if !r.Config.CommitBranch || commit.Clone == nil {
		return nil
	}
	return []Effect{commit}
}
