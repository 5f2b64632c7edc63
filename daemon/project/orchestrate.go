package project

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"specwatch/daemon/agent"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/phases"
)

// These operations are for an orchestrator that is not the daemon, such as a chat agent.

// Advance does for one change what the daemon would, where none is running: it
// takes in saves and ticks, runs the trusted commands, and archives once that
// is approved. It decides nothing itself, and makes no change live.
func (p *Project) Advance(ctx context.Context, change string) (Outcome, error) {
	p.CatchUp(ctx)
	defer p.CatchUp(ctx)
	outcome, err := read(p, func(s *session) (Outcome, error) {
		name, err := s.named(change)
		if folder, archived := s.archivedInstead(change, err); archived {
			return Outcome{Change: openspec.Name(change), Archived: openspec.ArchiveDir + "/" + string(folder)}, nil
		} else if err != nil {
			return Outcome{}, err
		}
		return Outcome{Change: name, Status: s.status(s.decide(s.observe(name), phases.Request{}))}, nil
	})
	if err != nil || outcome.Status == nil || p.Watching() {
		return outcome, err
	}
	const quiet, mostWaits = 20 * time.Millisecond, 50
	for waits := 0; ; waits++ {
		outcome, err = p.Reconcile(outcome.Change, map[bool]time.Duration{true: quiet}[waits < mostWaits])
		if !errors.Is(err, ErrUnsettled) {
			break
		}
		time.Sleep(quiet)
	}
	if i := slices.IndexFunc(outcome.Jobs, func(job phases.Job) bool { return job.Commands }); i >= 0 && err == nil {
		var run *Run
		if run, err = p.Begin(outcome.Change, outcome.Jobs[i].Node.ID); run != nil && err == nil {
			outcome, err = run.Finish(ctx)
		}
	}
	outcome.Warnings = append(outcome.Warnings, p.Fire(ctx, outcome)...)
	return outcome, err
}

func (s *session) archivedInstead(change string, err error) (openspec.Name, bool) {
	if err == nil {
		return "", false
	}
	return s.tree.FindArchived(openspec.Name(change))
}

// Report records what a sub-agent said of a phase, for the person at its gate.
func (p *Project) Report(change, phase, message string) (Outcome, error) {
	result := agent.ParseResult(message)
	outcome, err := write(p, func(s *session) (Outcome, error) {
		name, err := s.named(change)
		if err != nil {
			return Outcome{}, err
		}
		graph := s.load(name).graph
		n, ok := graph.Node(phase)
		if !ok {
			return Outcome{}, diag.Error(diag.UnknownPhase, 0, "there is no phase "+diag.Quote(phase), "The phases are "+strings.Join(graph.Names(), ", ")+".")
		}
		s.told = phases.Told{Phase: n.ID, Summary: string(result.Summary), Risks: string(result.Risks)}
		return s.reconcile(name, nil)
	})
	if err == nil {
		outcome.Warnings = append(outcome.Warnings, p.checkSkills(phases.ID(phase), result)...)
	}
	return outcome, err
}

// Domains lists the main specs without reading them.
func (p *Project) Domains() ([]merge.Domain, error) {
	return read(p, func(s *session) ([]merge.Domain, error) { return s.specs.Domains(), nil })
}

// Waiting reports whether nothing can be done for the change until a person, or a run, has acted.
func (s *Status) Waiting() bool {
	return s != nil && (s.Running() || !slices.ContainsFunc(s.Phases, func(p phases.Phase) bool {
		return p.State == phases.Failed || p.State == phases.Ready && p.ID != phases.Archive
	}))
}

// Has reports whether any phase is in that state.
func (s *Status) Has(state phases.State) bool {
	return slices.ContainsFunc(s.Phases, func(p phases.Phase) bool { return p.State == state })
}

// Perform runs a person's operation with what goes around it: the store's news first, then the hooks and the saving.
func (p *Project) Perform(ctx context.Context, operation func() (Outcome, error)) (Outcome, error) {
	p.CatchUp(ctx)
	defer p.CatchUp(ctx)
	outcome, err := operation()
	if err == nil {
		outcome.Warnings = append(outcome.Warnings, p.Fire(ctx, outcome)...)
	}
	return outcome, err
}
