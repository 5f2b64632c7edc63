package change

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/phases"
)

// Run is a job that has been claimed, with all that is needed to carry it out.
type Run struct {
	StartRun
	phases.ActiveRun
	Job   phases.Job
	Paths state.Paths
	// Lock tells everyone that the run lives. Its owner releases it after the ending has been saved.
	Lock *state.Held
	// Log is where the output is to go, and ChangeDir the full path of the change's folder.
	Log, ChangeDir string
	TimeLimit      time.Duration
	// Commands are set for a run of the build and test commands, and else Agent and Prompt.
	Commands []openspec.Command
	Agent    state.Program
	Prompt   string
	// Begun is the change as it stands with the run under way.
	Begun Result
}

// Begin claims a run, and saves that it is under way. It gives nil if the run is no longer wanted.
func (e *Engine) Begin(ctx context.Context, wanted StartRun) (*Run, error) {
	return transact(ctx, e, func(r *Reader) (*Run, error) {
		if !r.Tree.Has(wanted.Change) {
			return nil, nil
		}
		v := r.observeForStep(ctx, wanted.Change, r.askGit)
		// What has been saved since the last step is recorded by the next one, which asks for the run again.
		if v.edits.exist {
			return nil, nil
		}
		var news phases.News
		if wanted.ForArchive != nil {
			news.Request.Force = wanted.ForArchive.Force
		}
		r.decideStep(ctx, v, news)
		i := slices.IndexFunc(v.Decision.Jobs, func(job phases.Job) bool {
			return job.Node.ID == wanted.Phase && job.RunsCommands == wanted.RunsCommands
		})
		if i < 0 || !wanted.RunsCommands && r.areAgentsUnknown() {
			return nil, nil
		}
		run, err := r.prepareRun(v, wanted, v.Decision.Jobs[i])
		if err != nil {
			return nil, err
		}
		return r.claim(ctx, v, run)
	})
}

func (r *Reader) prepareRun(v *View, wanted StartRun, job phases.Job) (*Run, error) {
	run := &Run{
		StartRun:  wanted,
		ActiveRun: phases.ActiveRun{ID: phases.RunID(rand.Text()), Started: time.Now(), Worker: phases.Commands},
		Job:       job,
		Paths:     r.Paths,
		Log:       r.NewLogPath(wanted.Change, string(wanted.Phase)),
		ChangeDir: filepath.Join(r.Files, wanted.Change.Dir()),
		TimeLimit: r.Settings().Agent.TimeLimit(),
	}
	if job.RunsCommands {
		run.Commands = r.Policy().Commands()
		return run, nil
	}
	run.Agent = r.Agents().For(wanted.Phase)
	run.Worker = run.Agent.Worker()
	prompt, err := r.Prompt(r.engine.SkillPlaces().Discover(), v, job)
	run.Prompt = prompt.Text
	return run, err
}

// claim has the attempt on disk before the child starts, so that a crash cannot hide it.
func (r *Reader) claim(ctx context.Context, v *View, run *Run) (*Run, error) {
	lock, err := r.RunLock(run.Change, run.Phase).Take(ctx)
	if err != nil {
		return nil, err
	}
	v.State.Local = v.Decision.Local
	v.State.Begin(run.Job, run.ActiveRun, run.Log)
	r.decideStep(ctx, v, phases.News{})
	started := phases.Event{Phase: run.Phase, Text: fmt.Sprintf("%s: %s started", run.Phase, run.Worker)}
	v.Decision.Events = append(v.Decision.Events, started)
	run.Begun, err = r.persist(ctx, v)
	if err != nil {
		lock.Release()
		return nil, err
	}
	run.Lock = lock
	return run, nil
}
