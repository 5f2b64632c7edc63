package runner

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"specwatch/daemon/agent"
	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/daemon/workspace"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// child is a run that is being carried out.
type child struct {
	*change.Run
	engine *change.Engine
	keeper *workspace.Keeper
	// process is how its programs are started in the user's folder.
	process agent.Process
	// tell saves a step in the middle of the run, and sets off its effects.
	tell func(change.Input) error
}

// runChild runs the agent, or the build and test commands, and says how that went.
func (w *Work) runChild(ctx context.Context, run *change.Run, tell func(change.Input) error) (phases.Ending, diag.Problems) {
	log, err := state.CreateLog(run.Log)
	if err != nil {
		return phases.Ending{Trouble: "could not start, for want of a log: " + err.Error()}, nil
	}
	defer log.Close()
	c := child{Run: run, engine: w.engine, keeper: workspace.KeeperAt(run.Paths), tell: tell}
	c.process = agent.Process{ID: run.ID, Dir: w.engine.Root, Log: log, Limit: run.TimeLimit, Env: c.variables(run.ChangeDir)}

	began := time.Now()
	var ending phases.Ending
	var warnings diag.Problems
	switch {
	case run.Purpose == phases.ForBaseline:
		ending.Baseline, err = c.runBaseline(ctx)
	case run.Purpose == phases.ForLanding:
		ending.Landing, err = c.runLanding(ctx)
	case run.RunsCommands:
		ending.Checks, err = c.runChecks(ctx)
	case run.InWorkspace:
		ending, warnings, err = c.runAgentInWorkspace(ctx)
	default:
		ending, warnings, err = c.runAgentInPlace(ctx)
	}
	if err != nil {
		ending.Trouble = "could not go on: " + diag.Shorten(approvals.OneLine(err.Error()), 400)
	}
	if took := time.Since(began).Round(time.Millisecond).Seconds(); run.RunsCommands {
		ending.Report.CommandSeconds = took
	} else {
		ending.Report.Seconds = took
	}
	if ctx.Err() != nil {
		ending.Checks, ending.Baseline, ending.Landing = nil, nil, nil // commands that were cut short have no result
	}
	return ending, warnings
}

func (c child) variables(changeDir string) []string {
	return append(environment(c.Change, c.Phase, changeDir), state.ModelVariable+"="+c.Agent.Model)
}

func environment(name openspec.Name, phase phases.ID, changeDir string) []string {
	return []string{
		state.ChangeVariable + "=" + string(name),
		state.PhaseVariable + "=" + string(phase),
		state.ChangeDirVariable + "=" + changeDir,
	}
}

// processIn is how the run's programs are started in a workspace.
func (c child) processIn(w *workspace.Workspace) agent.Process {
	process := c.process
	process.Dir, process.Inherited = w.Root(), w.Environment()
	process.Env = c.variables(filepath.Join(w.Root(), c.Change.Dir()))
	return process
}

// runAgentInPlace runs an agent in the user's folder, and compares the rest of openspec/ around it.
func (c child) runAgentInPlace(ctx context.Context) (phases.Ending, diag.Problems, error) {
	if c.Job.Node.Kind == phases.Applying {
		if _, err := c.keeper.MarkStart(ctx, c.Change, true); err != nil {
			return phases.Ending{}, nil, err
		}
	}
	before, err := c.engine.SurroundingsOf(ctx, c.Change)
	if err != nil {
		return phases.Ending{}, nil, err
	}
	presence := phases.Presence{Run: c.ID, Change: c.Change, Phase: c.Phase, From: time.Now()}
	if err := c.Paths.SavePresence(ctx, presence); err != nil {
		return phases.Ending{}, nil, err
	}
	ending, warnings := c.runAgent(ctx, c.process, c.engine.Root)

	ctx, cancel := Linger(ctx, StepGrace)
	defer cancel()
	presence.To = time.Now()
	savingErr := c.Paths.SavePresence(ctx, presence)
	ending.OutsideEdits, err = c.engine.OutsideEdits(ctx, c.Change, before)
	return ending, warnings, cmp.Or(savingErr, err)
}
