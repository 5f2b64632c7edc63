package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"specwatch/daemon/agent"
	"specwatch/daemon/workspace"
	"specwatch/gitstore/clone"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// commandRun is some commands that have been run one after another, up to the first that failed.
type commandRun struct {
	process agent.Process
	checks  phases.Checks
	// isBroken is set where what failed was not the tests.
	isBroken bool
}

func (c child) newCommandRun(process agent.Process) *commandRun {
	return &commandRun{process: process, checks: phases.Checks{Subject: c.Job.ChecksSubject}}
}

// run runs a command, unless an earlier one has failed. It reports whether all have passed.
func (r *commandRun) run(ctx context.Context, command openspec.Command, isTest bool) bool {
	if command == "" || r.checks.Failure != "" {
		return r.checks.Failure == ""
	}
	r.process.Script = string(command)
	_, _ = fmt.Fprintf(r.process.Log, "$ %s\n", command) // a full disk must not end the run
	exit := r.process.Run(ctx)
	r.checks.Output += describeExit(command, exit)
	if exit.Failure == "" {
		return true
	}
	r.checks.Failure = diag.Quote(string(command)) + " " + exit.Failure
	output := agent.Printable(slices.Concat(exit.Stdout, []byte("\n"), exit.Stderr))
	r.checks.Symptoms = evidence.SymptomsOf(strings.ReplaceAll(output, r.process.Dir, ""))
	r.isBroken = !isTest || exit.WasNotFound
	return false
}

// describeExit is what an agent is told of a command.
func describeExit(command openspec.Command, exit agent.Exit) string {
	const shown = 3000
	output := agent.Printable(slices.Concat(agent.Last(exit.Stdout, shown), agent.Last(exit.Stderr, shown)))
	indented := strings.ReplaceAll(strings.TrimSpace(output), "\n", "\n    ")
	const format = "specwatch ran %s, which %s. The end of its output:\n\n    %s\n\n"
	return fmt.Sprintf(format, diag.Quote(string(command)), cmp.Or(exit.Failure, "passed"), indented)
}

func (c child) buildAndTest(ctx context.Context, commands *commandRun) {
	commands.run(ctx, c.Build, false)
	commands.run(ctx, c.Test, true)
}

// setUp readies a workspace. Only a failure is kept of its output.
func (c child) setUp(ctx context.Context, w *workspace.Workspace) (*commandRun, error) {
	commands := c.newCommandRun(c.processIn(w))
	err := w.SetUp(ctx, c.SetUp, func() bool { return commands.run(ctx, c.SetUp, false) })
	if commands.checks.Failure == "" {
		commands.checks.Output = ""
	}
	if commands.checks.Failure == "" && w.ImportsFromCheckout() {
		commands.checks.Failure = "the set-up has left a Python environment that imports the code in your folder, and not the workspace's"
		commands.isBroken = true
	}
	return commands, err
}

// runChecks is the verification's run of the commands: in the user's folder, or on the change's code in a spare workspace.
func (c child) runChecks(ctx context.Context) (*phases.Checks, error) {
	if !c.InWorkspace {
		commands := c.newCommandRun(c.process)
		c.buildAndTest(ctx, commands)
		commands.checks.Code = c.engine.CodeDigest(ctx)
		return &commands.checks, nil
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
		err = w.RunCommands(ctx, func() { c.buildAndTest(ctx, commands) })
	}
	commands.checks.Tree = string(code.Tree)
	return commands.checks, err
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
	if err := w.RunCommands(ctx, func() { c.buildAndTest(ctx, commands) }); err != nil {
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
	landing := &phases.Landing{Checks: phases.Checks{Subject: c.Job.ChecksSubject}}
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
