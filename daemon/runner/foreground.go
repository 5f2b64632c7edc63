package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// These are for a caller that waits for the effects of its own step, where the daemon goes on at once.

// Progress hears of what such a caller is waiting for, in words for people.
type Progress func(text string)

// Finish carries out a step's effects and waits for them. It gives the last step that they led to, with all their warnings.
func (r *Runner) Finish(ctx context.Context, step change.Result, scope Scope, progress Progress) (change.Result, error) {
	c := &collector{progress: progress, last: step}
	work := r.NewWork(scope, c)
	work.Start(ctx, step)
	work.Wait()
	c.last.Warnings = slices.Concat(c.last.Warnings, slices.Compact(c.warnings))
	return c.last, c.err
}

// collector is the Listener of Finish.
type collector struct {
	progress Progress

	mutex    sync.Mutex
	last     change.Result
	warnings diag.Problems
	err      error
}

func (c *collector) Waiting(change.StartRun) {
	c.progress("waiting for other runs to end, before the build and test commands")
}

func (c *collector) Began(run *change.Run) {
	if run.Purpose == phases.ForLanding {
		c.progress("merging the code with your folder, and testing the result; the output is in " + run.Log)
		return
	}
	c.progress("running the build and test commands; their output is in " + run.Log)
}

func (c *collector) Ended(result change.Result) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.last = result
}

func (c *collector) Asked(change.Result) {} // only a daemon runs agents

func (c *collector) Warned(_ openspec.Name, warning diag.Problem) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.warnings = append(c.warnings, warning)
}

func (c *collector) Failed(_ openspec.Name, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.err = cmp.Or(c.err, err)
}

// Archive merges a change and moves it, or refuses. It first runs the build and test commands, unless they
// have passed on the code as it is, or waits for whoever is running them. A refusal may come with warnings.
func (r *Runner) Archive(ctx context.Context, text string, request phases.Request, progress Progress) (change.Result, error) {
	if err := r.engine.User.RequirePerson("archive a change"); err != nil {
		return change.Result{}, err
	}
	recovered, err := r.engine.Recover(ctx)
	if err != nil {
		return change.Result{}, err
	}
	name, err := r.engine.Find(ctx, text)
	if err != nil && recovered.Change == openspec.Name(text) {
		return recovered, nil // this is the command that was killed, given again
	}
	if err != nil {
		return change.Result{}, err
	}
	var earlierWarnings diag.Problems
	for hasWaited := false; ; hasWaited = true {
		result, err := r.archiveStep(ctx, name, request, progress)
		result.Warnings = slices.Concat(earlierWarnings, result.Warnings)
		problem, _ := errors.AsType[diag.Problem](err)
		switch {
		case hasWaited && problem.Code == diag.Archived:
			// Whoever ran the commands has carried out the archive that we approved.
			return r.engine.Look(ctx, string(name))
		case err != nil || result.ArchivedTo != "":
			return result, err
		case result.RequeueAfter == 0 || !sleep(ctx, result.RequeueAfter):
			return result, result.Obstacles
		}
		earlierWarnings = result.Warnings
	}
}

func (r *Runner) archiveStep(ctx context.Context, name openspec.Name, request phases.Request, progress Progress) (change.Result, error) {
	step, stepErr := r.engine.Reconcile(ctx, name, change.Input{Request: &request, MustArchive: true})
	result, err := r.Finish(ctx, step, CommandRuns, progress)
	if result.Obstacles == nil {
		// A run that was interrupted has not taken the archive up again.
		result.Obstacles, result.RequeueAfter = step.Obstacles, step.RequeueAfter
	}
	return result, cmp.Or(stepErr, err)
}

// Land ticks a change's land box, and waits until its code is in the user's folder, whoever carries that out.
func (r *Runner) Land(ctx context.Context, text string, progress Progress) (change.Result, error) {
	const pollInterval = 50 * time.Millisecond
	request := phases.Request{Ticks: []phases.Ask{{Verb: approvals.Land}}}
	step, err := r.engine.Act(ctx, text, request)
	for err == nil {
		step, err = r.Finish(ctx, step, CommandRuns, progress)
		status := step.Status
		switch {
		case err != nil || status == nil || status.Code.Workspace == "":
			return step, err
		case !status.CommandsDue && !status.CommandsRunning || !sleep(ctx, pollInterval):
			return step, cannotLand(status)
		}
		step, err = r.engine.Reconcile(ctx, step.Change, change.Input{})
	}
	return step, err
}

func cannotLand(status *change.Status) diag.Problems {
	refusal := diag.Error(diag.CannotLand, 0, "the code has not landed", "Next: "+status.Next)
	return append(status.Problems.Errors(), refusal)
}

// Advance does for one change what the daemon would, where none is running: it takes in saves and ticks, runs
// the trusted commands, and archives once that is approved. It decides nothing itself, and makes no change live.
func (r *Runner) Advance(ctx context.Context, text string, progress Progress) (change.Result, error) {
	now, err := r.engine.Look(ctx, text)
	paths := r.engine.Paths()
	if err != nil || now.Status == nil || paths.IsWatched() || paths.GitOperation(ctx) != "" {
		return now, err
	}
	for timesPutOff := 0; ; timesPutOff++ {
		step, stepErr := r.engine.Reconcile(ctx, now.Change, change.AfterSave(timesPutOff))
		if step.RequeueAfter == 0 {
			result, err := r.Finish(ctx, step, CommandRuns, progress)
			return result, cmp.Or(stepErr, err)
		}
		if !sleep(ctx, step.RequeueAfter) {
			return now, ctx.Err()
		}
	}
}

// sleep reports whether the time has passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
