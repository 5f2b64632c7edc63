package change

import (
	"path/filepath"

	"specwatch/gitstore"
	"specwatch/openspec"
	"specwatch/phases"
)

// runEffects are the runs that a decision starts and ends.
func (v *View) runEffects() (effects []Effect) {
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
			WorksOnCode:  job.Node.WorksOnCode(),
			RunsCommands: job.RunsCommands,
		})
	}
	return effects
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
		case !decision.Local.IsRunning(): // while a run is under way, no box is offered yet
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
func (r *Reader) branchEffects(message gitstore.Message, dir string, paths []string) []Effect {
	if !r.Config.CommitBranch || r.Clone == nil {
		return nil
	}
	return []Effect{CommitOnBranch{Clone: r.Clone, Message: message, Dir: dir, Paths: paths}}
}
