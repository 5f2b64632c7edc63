package project

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"specwatch/daemon/agent"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

// Moment is something that a person may want to hear of at once.
type Moment struct {
	Hook  openspec.Hook
	Phase phases.ID
}

// moments lists the gates that have opened and the phases that have failed since the last look.
func (v *view) moments() (moments []Moment) {
	now := map[phases.ID]phases.State{}
	for _, p := range v.Phases {
		hook, ok := map[phases.State]openspec.Hook{phases.Review: openspec.OnGate, phases.Failed: openspec.OnFailure}[p.State]
		// While a run is under way no box is offered yet.
		if told := v.memory.Told[p.ID] == p.State; ok && (told || !v.Local.Busy("")) {
			if now[p.ID] = p.State; !told {
				moments = append(moments, Moment{hook, p.ID})
			}
		}
	}
	v.memory.Told = now
	return moments
}

// Fire runs the project's trusted hooks for an outcome, one after another, and says which failed.
func (p *Project) Fire(ctx context.Context, o Outcome) (problems diag.Problems) {
	if len(o.Moments) == 0 {
		return nil
	}
	_, _ = peek(p, func(s *session) (struct{}, error) { // a project that is gone has no hooks
		for _, moment := range o.Moments {
			command := s.config.Hooks[moment.Hook]
			if command == "" || s.policy().awaits(hookSetting(moment.Hook)) {
				continue
			}
			if failure := s.runHook(ctx, o, moment, command); failure != "" {
				problems = append(problems, diag.Warning(diag.HookFailed, 0, "the hook "+string(moment.Hook)+" "+failure, ""))
			}
		}
		return struct{}{}, nil
	})
	return slices.Compact(problems)
}

func (s *session) runHook(ctx context.Context, o Outcome, moment Moment, command openspec.Command) (failure string) {
	log, err := s.newLog(o.Change, string(moment.Hook))
	if err != nil {
		return "has no log: " + err.Error()
	}
	defer log.Close()
	exit := agent.Process{
		ID: rand.Text(), Script: string(command), Dir: s.Root, Log: log, Limit: time.Minute,
		Env: append(s.environment(o.Change, moment.Phase, cmp.Or(o.Archived, o.Change.Dir())), hookVariable+"="+string(moment.Hook)),
	}.Run(ctx)
	if exit.Failure != "" {
		return exit.Failure + "; its output is in " + log.Name()
	}
	return ""
}
