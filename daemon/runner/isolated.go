package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"specwatch/daemon/change"
	"specwatch/daemon/workspace"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

// runAgentInWorkspace runs an agent apart from the user's folder, takes back what its phase owns, and sets the rest aside.
func (c child) runAgentInWorkspace(ctx context.Context) (phases.Ending, diag.Problems, error) {
	w, err := c.workspaceForAgent(ctx)
	if err != nil {
		return phases.Ending{}, nil, err
	}
	defer w.Return()
	if c.Job.Node.WorksOnCode() {
		// An agent that is to mend the set-up has to run without one.
		if _, err := c.setUp(ctx, w); err != nil {
			return phases.Ending{}, nil, err
		}
	}
	if err := w.Admit(c.Worker); err != nil {
		return phases.Ending{}, nil, err
	}
	copiedAt := c.StampsIn(w.Root())
	remarkOnIgnored := c.watchIgnored(ctx, w)
	finishTicks := c.followTicks(ctx, w)
	ending, warnings := c.runAgent(ctx, c.processIn(w), w.Top())

	// The work is kept even when the run has been stopped.
	ctx, cancel := Linger(ctx, StepGrace)
	defer cancel()
	ticksErr := finishTicks(ctx)
	ending.Aside, err = c.takeBack(ctx, w, copiedAt, ending.HasFinished())
	ending.Aside.Remarks = append(ending.Aside.Remarks, remarkOnIgnored(ctx)...)
	return ending, warnings, cmp.Or(err, ticksErr)
}

func (c child) workspaceForAgent(ctx context.Context) (*workspace.Workspace, error) {
	if c.Job.Node.Kind == phases.Applying {
		w, _, err := c.keeper.Open(ctx, c.opening())
		return w, err
	}
	code, err := c.codeToWorkOn(ctx)
	if err != nil {
		return nil, err
	}
	return c.borrow(ctx, code)
}

// takeBack deals with all that the agent has written.
func (c child) takeBack(ctx context.Context, w *workspace.Workspace, copiedAt change.Stamps, hasFinished bool) (aside phases.Aside, err error) {
	if w.IsGone() {
		return aside, errors.New("its workspace was deleted during the run, with what it had written")
	}
	output, err := c.OutputIn(w.Root(), copiedAt)
	if err != nil {
		return aside, err
	}
	taken, err := c.engine.TakeBack(ctx, c.Run, output)
	if err != nil {
		return aside, err
	}
	aside.Remarks = taken.Clashes
	writes, err := w.Writes(ctx, c.Phase)
	if err != nil {
		return aside, err
	}
	if c.Job.Node.Kind == phases.Applying {
		if err := c.keeper.CommitRun(ctx, w, writes, hasFinished); err != nil {
			return aside, err
		}
		aside.Remarks = append(aside.Remarks, remarkOnGit(w)...)
	}
	aside.Files = c.strayFiles(w, writes, taken)
	if len(aside.Files) > 0 {
		aside.Commit = string(writes.Version.Commit)
		if err := c.keeper.SetAside(ctx, c.Change, writes.Version); err != nil {
			return aside, err
		}
	}
	keptAt, err := w.Dismiss(writes)
	if keptAt != "" {
		remark := string(c.Worker) + " also wrote " + phases.SomeOf(writes.LeftOut) + ", which has no effect and fits in no commit; it is kept in " + keptAt
		aside.Remarks = append(aside.Remarks, remark)
	}
	return aside, err
}

// strayFiles are those that the agent has written and its phase does not own.
func (c child) strayFiles(w *workspace.Workspace, writes workspace.Writes, taken change.TakenBack) (stray []string) {
	const most = 1000
	owned := map[string]bool{}
	for _, file := range taken.Files {
		owned[c.keeper.FromTop(file)] = true
	}
	isApplying := c.Job.Node.Kind == phases.Applying
	for _, list := range c.TaskLists {
		if isApplying && c.hasOnlyTicked(w, list) {
			owned[c.keeper.FromTop(c.Change.Path(list))] = true
		}
	}
	for _, file := range writes.Files {
		isOwned := owned[file] || isApplying && w.IsCode(file)
		if !isOwned && len(stray) < most {
			stray = append(stray, file)
		}
	}
	return stray
}

func remarkOnGit(w *workspace.Workspace) []string {
	hidden := w.WorkOutOfSight()
	if len(hidden) == 0 {
		return nil
	}
	return []string{"git in the workspace has " + phases.SomeOf(hidden) + ", but only the files there are the change's code"}
}

// watchIgnored gives a function that names the ignored files which apply has added since. Tests that need one would fail for no plain reason.
func (c child) watchIgnored(ctx context.Context, w *workspace.Workspace) func(context.Context) []string {
	if c.Job.Node.Kind != phases.Applying {
		return func(context.Context) []string { return nil }
	}
	before := w.IgnoredFiles(ctx)
	return func(ctx context.Context) []string {
		added := slices.DeleteFunc(w.IgnoredFiles(ctx), func(file string) bool { return slices.Contains(before, file) })
		if len(added) == 0 {
			return nil
		}
		return []string{string(c.Worker) + " also wrote " + phases.SomeOf(added) + ", which git ignores, so that is neither tested nor landed"}
	}
}
