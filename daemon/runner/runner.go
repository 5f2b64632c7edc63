// Package runner carries out the effects of the engine's steps: runs, hooks and commits on
// the user's branch. The daemon, the commands, the MCP server and the page all use it.
// Each effect has its own goroutine, and the limits are file locks, so they hold across processes.
package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"specwatch/daemon/agent"
	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

// Runner carries out one project's effects. It is safe to share between goroutines.
type Runner struct {
	engine *change.Engine
	// Only the run at the head of a line tries the locks, so this process's runs begin in the order they were asked for.
	codeLine, slotLine line

	mutex sync.Mutex
	// askedAgain has a key for each run that waits or is under way, and says whether it has been asked for again meanwhile.
	askedAgain map[runKey]bool
	// stops ends each run that is under way.
	stops map[phases.RunID]context.CancelFunc
	// lastCommit is closed once every commit on the branch that has been asked for is over.
	lastCommit <-chan struct{}
}

type runKey struct {
	change openspec.Name
	phase  phases.ID
}

// New makes a runner that reports the end of each run to an engine.
func New(engine *change.Engine) *Runner {
	noCommit := make(chan struct{})
	close(noCommit)
	return &Runner{
		engine: engine, codeLine: newLine(), slotLine: newLine(),
		askedAgain: map[runKey]bool{}, stops: map[phases.RunID]context.CancelFunc{}, lastCommit: noCommit,
	}
}

// Scope is which of the runs that are asked for a caller starts. The others are left to a daemon.
type Scope int

const (
	NoRuns Scope = iota
	// CommandRuns are those of the build and test commands.
	CommandRuns
	AllRuns
)

func (s Scope) includes(run change.StartRun) bool {
	return s == AllRuns || s == CommandRuns && run.RunsCommands && run.Purpose != phases.ForBaseline
}

// Listener hears what comes of the effects. Its methods are called from many goroutines.
type Listener interface {
	// Waiting tells of a run that has had to wait a while for its turn.
	Waiting(change.StartRun)
	// Began and Ended tell of the step that was saved at each end of a run.
	Began(*change.Run)
	Ended(change.Result)
	// Asked tells of the step that was saved for an agent's request for permission.
	Asked(change.Result)
	// Warned tells of a hook or a commit that has failed.
	Warned(openspec.Name, diag.Problem)
	// Failed tells of a run whose beginning or end could not be saved.
	Failed(openspec.Name, error)
}

// Work is the effects that one caller has set off, with all that follow from them.
type Work struct {
	*Runner
	scope    Scope
	listener Listener
	pending  sync.WaitGroup
}

// NewWork begins a caller's work.
func (r *Runner) NewWork(scope Scope, listener Listener) *Work {
	return &Work{Runner: r, scope: scope, listener: listener}
}

// Start sets off a result's effects, and returns at once. When ctx ends, so do the runs; hooks and commits get a moment to finish.
func (w *Work) Start(ctx context.Context, result change.Result) {
	var commits []change.CommitOnBranch
	var hooks []change.RunHook
	for _, effect := range result.Effects {
		switch effect := effect.(type) {
		case change.EndLeftovers:
			agent.Reap(effect.ID)
		case change.StopRun:
			w.stop(effect.ID)
		case change.StartRun:
			w.startRun(ctx, effect)
		case change.CommitOnBranch:
			commits = append(commits, effect)
		case change.SweepWorkspaces:
			w.spawn(result.Change, func() error { return w.sweepWorkspaces(ctx, result.Change) })
		case change.RunHook:
			hooks = append(hooks, effect)
		}
	}
	committed := w.startCommits(ctx, result.Change, commits)
	if len(hooks) > 0 {
		w.spawn(result.Change, func() error {
			<-committed // a hook may well push the commit
			w.runHooks(ctx, result.Change, hooks)
			return nil
		})
	}
}

// sweepWorkspaces only warns of a failure, since the next archive or the next daemon tries again.
func (w *Work) sweepWorkspaces(ctx context.Context, name openspec.Name) error {
	ctx, cancel := Linger(ctx, StepGrace)
	defer cancel()
	warnings, err := w.engine.SweepWorkspaces(ctx)
	if err != nil {
		warnings = append(warnings, diag.Warning(diag.WorkspaceKept, 0, "a workspace could not be removed: "+err.Error(), ""))
	}
	for _, warning := range warnings {
		w.listener.Warned(name, warning)
	}
	return nil
}

// Wait returns once all the effects are over.
func (w *Work) Wait() { w.pending.Wait() }

// spawn does something for a change in a goroutine of its own, where not even a panic harms other work.
func (w *Work) spawn(name openspec.Name, do func() error) {
	w.pending.Go(func() {
		if err := Guard(do); err != nil {
			w.listener.Failed(name, err)
		}
	})
}

// Guard turns a panic into an error.
func Guard(do func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			message := fmt.Sprintf("internal error: %v\n%s", fault, debug.Stack())
			err = diag.Error(diag.Internal, 0, message, "")
		}
	}()
	return do()
}

// Linger gives a context that ends some time after ctx does, for work that should finish once it has begun.
func Linger(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() {
		time.AfterFunc(grace, func() { cancel(errors.New("was stopped with specwatch")) })
	})
	return lingering, func() {
		forget()
		cancel(nil)
	}
}

// StepGrace is how long a step that has begun may go on once specwatch is stopping.
const StepGrace = 10 * time.Second
