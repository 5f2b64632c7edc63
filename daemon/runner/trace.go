package runner

import (
	"context"
	"crypto/rand"
	"time"

	"specwatch/daemon/agent"
	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

// RunForTrace runs the build and test commands in the user's folder, for no change, and keeps their results for specwatch trace.
func (r *Runner) RunForTrace(ctx context.Context, progress Progress) error {
	run, archives, err := r.engine.PrepareTrace(ctx)
	if err != nil {
		return err
	}
	endTurn, err := r.NewWork(NoRuns, &collector{progress: progress}).awaitTurn(ctx, change.StartRun{TakesTurns: true})
	if err != nil {
		return err
	}
	defer endTurn()
	log, err := state.CreateLog(run.Log)
	if err != nil {
		return err
	}
	defer log.Close()
	progress("running the build and test commands; their output is in " + run.Log)
	c := child{Run: run, engine: r.engine}
	commands := c.newCommandRun(agent.Process{ID: phases.RunID(rand.Text()), Dir: r.engine.Root, Log: log, Limit: run.TimeLimit})
	began := time.Now()
	if err := c.buildAndTest(ctx, commands); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return diag.Error(diag.Interrupted, 0, "the commands were interrupted", "")
	}
	checks := commands.checks
	last := state.TraceRun{At: began, Results: checks.Results, Archives: archives, Failure: checks.Failure, Notes: checks.Notes, Log: run.Log}
	return state.Save(run.Paths.StateDisk(), state.TraceFile, last)
}
