package project

import (
	"cmp"
	"context"

	"specwatch/daemon/change"
	"specwatch/daemon/query"
	"specwatch/daemon/runner"
	"specwatch/daemon/state"
	"specwatch/daemon/store"
	"specwatch/openspec/merge"
	"specwatch/phases"
	"specwatch/resolver"
)

// Each operation is described where it is carried out.

func (p *Project) New(ctx context.Context, beginning change.Beginning) (change.Result, error) {
	return p.step(ctx, func() (change.Result, error) { return p.Engine.New(ctx, beginning) })
}

func (p *Project) Act(ctx context.Context, name string, request phases.Request) (change.Result, error) {
	return p.step(ctx, func() (change.Result, error) { return p.Engine.Act(ctx, name, request) })
}

func (p *Project) Report(ctx context.Context, name, phase, message string) (change.Result, error) {
	return p.step(ctx, func() (change.Result, error) { return p.Engine.Report(ctx, name, phase, message) })
}

func (p *Project) Rebase(ctx context.Context, name string, answer merge.Answerer) (change.Result, error) {
	return p.step(ctx, func() (change.Result, error) { return p.Engine.Rebase(ctx, name, answer) })
}

func (p *Project) Restore(ctx context.Context, name, file, revision string) (change.Result, error) {
	return p.step(ctx, func() (change.Result, error) { return p.Engine.Restore(ctx, name, file, revision) })
}

func (p *Project) Unarchive(ctx context.Context, name string) (change.Result, error) {
	return p.step(ctx, func() (change.Result, error) { return p.Engine.Unarchive(ctx, name) })
}

func (p *Project) Archive(ctx context.Context, name string, request phases.Request) (change.Result, error) {
	return p.perform(ctx, func() (change.Result, error) { return p.Runner.Archive(ctx, name, request, p.progress) })
}

func (p *Project) Land(ctx context.Context, name string) (change.Result, error) {
	return p.perform(ctx, func() (change.Result, error) { return p.Runner.Land(ctx, name, p.progress) })
}

func (p *Project) Drop(ctx context.Context, name string) (change.Result, error) {
	return p.step(ctx, func() (change.Result, error) { return p.Engine.Drop(ctx, name) })
}

func (p *Project) Workspace(ctx context.Context, name string) (string, error) {
	return p.Engine.Workspace(ctx, name)
}

func (p *Project) Advance(ctx context.Context, name string) (change.Result, error) {
	return p.perform(ctx, func() (change.Result, error) { return p.Runner.Advance(ctx, name, p.progress) })
}

// RunAndTrace is Trace, after a run of the build and test commands.
func (p *Project) RunAndTrace(ctx context.Context, domain string) (query.Trace, error) {
	// A domain that does not exist is refused before the run.
	if domain != "" {
		if trace, err := p.Trace(ctx, domain); err != nil {
			return trace, err
		}
	}
	if err := p.Runner.RunForTrace(ctx, p.progress); err != nil {
		return query.Trace{}, err
	}
	return p.Trace(ctx, domain)
}

func (p *Project) Reapply(ctx context.Context, domain string) ([]merge.Undone, error) {
	return p.Engine.Reapply(ctx, domain)
}

func (p *Project) Accept(ctx context.Context) (change.Findings, error) { return p.Engine.Accept(ctx) }

func (p *Project) Trust(ctx context.Context, shown []state.Grant) error {
	return p.Engine.Trust(ctx, shown)
}

func (p *Project) Init(ctx context.Context) ([]string, error) {
	return p.Engine.Init(ctx, store.UseCommands)
}

func (p *Project) Adopt(ctx context.Context, mode state.StoreMode) error {
	return p.Engine.Adopt(ctx, mode)
}

func (p *Project) RefreshSkills(ctx context.Context) (*resolver.Registry, bool, error) {
	return p.Engine.RefreshSkills(ctx)
}

func (p *Project) CatchUp(ctx context.Context) { p.Engine.CatchUp(ctx) }

// step takes a step, and waits for its hooks and its commit on the branch.
func (p *Project) step(ctx context.Context, take func() (change.Result, error)) (change.Result, error) {
	return p.perform(ctx, func() (change.Result, error) {
		step, stepErr := take()
		result, err := p.Runner.Finish(ctx, step, runner.NoRuns, p.progress)
		return result, cmp.Or(stepErr, err)
	})
}

// perform syncs with the store before and after an operation. The warnings of one that fails become a notice.
func (p *Project) perform(ctx context.Context, operation func() (change.Result, error)) (change.Result, error) {
	p.CatchUp(ctx)
	defer p.CatchUp(ctx)
	result, err := operation()
	if err != nil && len(result.Warnings) > 0 {
		p.hear(Notice{Warnings: result.Warnings})
	}
	return result, err
}
