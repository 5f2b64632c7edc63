package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"specwatch/daemon/workspace"
	"specwatch/gitstore/clone"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// The three runs of the commands: the verification's, the baseline and the landing.

// runChecks is the verification's run of the commands: in the user's folder, or on the change's code in a spare workspace.
func (c child) runChecks(ctx context.Context) (*phases.Checks, error) {
	if !c.InWorkspace {
		return c.testInPlace(ctx)
	}
	// With no code of its own, the change is tested on the user's folder, and that result goes stale with it.
	var usersCode spec.Digest
	if !c.IsCodeApart {
		usersCode = c.engine.CodeDigest(ctx)
	}
	code, err := c.codeToWorkOn(ctx)
	if err != nil {
		return nil, err
	}
	checks, err := c.testInSpare(ctx, code)
	if err != nil {
		return nil, err
	}
	checks.Code = usersCode
	return &checks, nil
}

// testInPlace runs the commands in the user's folder, and again if files have changed meanwhile that may not be their own output.
func (c child) testInPlace(ctx context.Context) (*phases.Checks, error) {
	const mostRuns, mostNamed = 4, 100
	before, err := c.keeper.Content(ctx)
	if err != nil {
		return nil, err
	}
	for runs := 1; ; runs++ {
		commands := c.newCommandRun(c.process)
		if err := c.buildAndTest(ctx, commands); err != nil || ctx.Err() != nil {
			return nil, err
		}
		after, err := c.keeper.Content(ctx)
		if err != nil {
			return nil, err
		}
		var results []string
		for _, file := range commands.resultFiles {
			results = append(results, c.keeper.FromTop(file))
		}
		holds, written, err := c.keeper.NoteRun(before, after, results)
		switch {
		case err != nil:
			return nil, err
		case holds:
			commands.checks.Code, commands.checks.Written = after.Digest(), written[:min(len(written), mostNamed)]
			return &commands.checks, nil
		case runs == mostRuns:
			commands.checks.Code = before.Digest() // it is stale already, so they run again before the archive
			return &commands.checks, nil
		}
		_, _ = fmt.Fprintf(c.process.Log, "\nThe commands run again, since these changed meanwhile: %s\n", phases.SomeOf(written))
		before = after
	}
}

// codeToWorkOn is the change's own for a run that checks it, and else the user's folder as it is now.
func (c child) codeToWorkOn(ctx context.Context) (snapshot.Version, error) {
	if c.IsCodeApart && c.Job.Node.WorksOnCode() {
		return c.Code, nil
	}
	version, _, err := c.keeper.Snapshot(ctx)
	return version, err
}

func (c child) borrow(ctx context.Context, code snapshot.Version) (*workspace.Workspace, error) {
	wantsSetUp := c.SetUp != "" && !c.Job.Node.IsPartOfPlan()
	return c.keeper.Borrow(ctx, workspace.Loan{Change: c.Change, Code: code, Copy: c.Copy, User: c.User, WantsSetUp: wantsSetUp})
}

// testInSpare runs the commands where nobody edits, so the result is for exactly that code, and nothing that they write is the change's.
func (c child) testInSpare(ctx context.Context, code snapshot.Version) (phases.Checks, error) {
	w, err := c.borrow(ctx, code)
	if err != nil {
		return phases.Checks{}, err
	}
	defer w.Return()
	commands, err := c.setUp(ctx, w)
	if err == nil {
		err = c.buildAndTestIn(ctx, w, commands)
	}
	commands.checks.Tree = string(code.Tree)
	return commands.checks, err
}

func (c child) buildAndTestIn(ctx context.Context, w *workspace.Workspace, commands *commandRun) error {
	var readingErr error
	err := w.RunCommands(ctx, func() { readingErr = c.buildAndTest(ctx, commands) })
	return cmp.Or(err, readingErr)
}

func (c child) opening() workspace.Opening {
	return workspace.Opening{Change: c.Change, Copy: c.Copy, User: c.User, CatchUp: c.Job.CatchUp}
}

// runBaseline makes and sets up the change's own workspace, and runs the commands there unless they have run on that tree.
func (c child) runBaseline(ctx context.Context) (*phases.Baseline, error) {
	opening := c.opening()
	opening.StartAfresh = true
	w, record, err := c.keeper.Open(ctx, opening)
	if err != nil {
		return nil, err
	}
	commands, err := c.setUp(ctx, w)
	if err != nil {
		return nil, err
	}
	commands.checks.Tree = string(record.Chain.Head.Tree)
	if known, isKnown := c.keeper.KnownBaseline(commands.checks); isKnown && !commands.isBroken {
		_, _ = fmt.Fprint(c.process.Log, "The commands have run on this code already.\n\n", known.Output)
		return &known.Baseline, w.AddOutputs(known.Outputs)
	}
	if err := c.buildAndTestIn(ctx, w, commands); err != nil {
		return nil, err
	}
	baseline := phases.Baseline{Checks: commands.checks, IsBroken: commands.isBroken}
	// One that is broken may well be mended outside the code, and then has to run again.
	if !baseline.IsBroken && ctx.Err() == nil {
		err = c.keeper.SaveBaseline(workspace.Baseline{Baseline: baseline, Outputs: w.Outputs()})
	}
	return &baseline, err
}

// runLanding merges the change's code with the user's folder, and tests the result unless exactly that has passed.
func (c child) runLanding(ctx context.Context) (*phases.Landing, error) {
	landing := &phases.Landing{Subject: c.Job.ChecksSubject}
	if operation := c.keeper.Clone().Busy(ctx, "."); operation != "" && operation != clone.IndexUpdate {
		landing.Obstacle = "git is in the middle of a " + string(operation)
		return landing, nil
	}
	merged, err := c.keeper.Merge(ctx, c.opening())
	if err != nil {
		return nil, err
	}
	landing.Onto, landing.Tree, landing.Landings = string(merged.Onto), string(merged.Result.Tree), merged.Landings
	landing.Conflicts = merged.Conflicts
	if landing.HasConflicts() {
		return landing, nil
	}
	landing.Obstacle = c.obstacleTo(ctx, merged)
	hasPassed := c.Checked != nil && c.Checked.Tree == landing.Tree && c.Checked.Failure == ""
	if landing.Obstacle != "" || hasPassed || c.Build+c.Test == "" {
		return landing, nil
	}
	landing.Checks, err = c.testInSpare(ctx, merged.Result)
	if err != nil {
		return nil, err
	}
	return landing, nil
}

// obstacleTo says why a merge could not be written into the user's folder, before any time is spent on its tests.
func (c child) obstacleTo(ctx context.Context, merged workspace.Merged) string {
	looker, err := c.keeper.Looker(ctx)
	if err != nil {
		return err.Error()
	}
	defer looker.Close()
	_, err = looker.Plan(ctx, merged.Onto, merged.Result.Tree)
	if problem, isProblem := errors.AsType[diag.Problem](err); isProblem {
		return problem.File + ": " + problem.Message
	}
	if err == nil || errors.Is(err, workspace.ErrOutdated) {
		return "" // the step finds out that it is out of date
	}
	return err.Error()
}
