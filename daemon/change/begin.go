package change

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"specwatch/daemon/agent"
	"specwatch/daemon/state"
	"specwatch/daemon/workspace"
	"specwatch/gitstore"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// Run is a job that has been claimed, with all that is needed to carry it out.
type Run struct {
	StartRun
	ID          phases.RunID
	Worker      phases.Worker
	InWorkspace bool
	Job         phases.Job
	Paths       state.Paths
	// Lock tells everyone that the run lives. Its owner releases it after the ending has been saved.
	Lock *state.Held
	// Log is where the output is to go, and ChangeDir the full path of the change's folder.
	Log, ChangeDir string
	TimeLimit      time.Duration
	// SetUp, Build and Test are the project's commands, as far as they are trusted.
	SetUp, Build, Test openspec.Command
	// ResultFiles are the patterns of the files in which they leave their results, and BaselineResults the ID of those from before the change.
	ResultFiles     []string
	BaselineResults spec.Digest
	// Checked is the verification's last result, if that is for the change as it stands.
	Checked *phases.Checks
	// Agent and Prompt are set for a run that is no run of the commands.
	Agent   state.Program
	Prompt  string
	Permits agent.Permits

	// The rest is for a run in a workspace. Code is the change's last commit, if IsCodeApart.
	Copy        workspace.Copy
	TaskLists   []string
	Code        snapshot.Version
	IsCodeApart bool
	User        gitstore.Identity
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
			return job.Node.ID == wanted.Phase && job.RunsCommands == wanted.RunsCommands && job.Purpose == wanted.Purpose &&
				r.takesTurns(job) == wanted.TakesTurns
		})
		if i < 0 || !wanted.RunsCommands && r.areAgentsUnknown() {
			return nil, nil
		}
		run, err := r.prepareRun(ctx, v, wanted, v.Decision.Jobs[i])
		if err != nil {
			return nil, err
		}
		return r.claim(ctx, v, run)
	})
}

func (r *Reader) prepareRun(ctx context.Context, v *View, wanted StartRun, job phases.Job) (*Run, error) {
	run := &Run{
		StartRun:    wanted,
		ID:          phases.RunID(rand.Text()),
		Worker:      phases.Commands,
		InWorkspace: job.InWorkspace,
		Job:         job,
		Paths:       r.Paths,
		Log:         r.NewLogPath(wanted.Change, string(wanted.Phase)),
		ChangeDir:   filepath.Join(r.Files, wanted.Change.Dir()),
		TimeLimit:   r.Settings().Agent.TimeLimit(),
	}
	if !r.Policy().CommandsAwaitTrust() {
		run.Build, run.Test, run.ResultFiles = r.Config.Build, r.Config.Test, r.Config.Results
	}
	if baseline := v.Decision.Local.Baseline; baseline != nil && job.Purpose == "" {
		run.BaselineResults = baseline.Results
	}
	if job.InWorkspace {
		r.prepareWorkspace(ctx, v, run)
	}
	if job.RunsCommands {
		return run, nil
	}
	run.Agent = r.Agents().For(wanted.Phase)
	run.Worker, run.Permits = run.Agent.Worker(), agent.PermitsFor(r.commandsForAgent(job), r.allowedCommands())
	prompt, err := r.Prompt(ctx, r.engine.SkillPlaces().Discover(), v, job)
	run.Prompt = prompt.Text
	return run, err
}

func (r *Reader) prepareWorkspace(ctx context.Context, v *View, run *Run) {
	run.Copy, run.User = r.copyFor(v), r.engine.identity(ctx)
	run.TaskLists = v.Graph.NodeOfKind(phases.Applying).Files(v.Change)
	run.Checked = v.Decision.Checked
	if command, awaitsTrust := r.Policy().SetUp(); !awaitsTrust {
		run.SetUp = command
	}
	if v.Code.IsApart() {
		run.Code, run.IsCodeApart = v.Record.Chain.Head, true
	}
}

// StopDigest is the digest of the run's stop box.
func (run *Run) StopDigest() spec.Digest { return phases.ActiveRun{ID: run.ID}.StopDigest() }

// claim has the attempt on disk before the child starts, so that a crash cannot hide it.
func (r *Reader) claim(ctx context.Context, v *View, run *Run) (*Run, error) {
	lock, err := r.RunLock(run.Change, run.Phase).Take(ctx)
	if err != nil {
		return nil, err
	}
	v.State.Local = v.Decision.Local
	active := phases.ActiveRun{ID: run.ID, Started: time.Now(), Worker: run.Worker, Purpose: run.Purpose, InWorkspace: run.InWorkspace}
	v.State.Begin(run.Job, active, run.Log)
	r.decideStep(ctx, v, phases.News{})
	started := phases.Event{Phase: run.Phase, Text: fmt.Sprintf("%s: %s started", run.Phase, active.Name())}
	v.Decision.Events = append(v.Decision.Events, started)
	run.Begun, err = r.persist(ctx, v)
	if err != nil {
		lock.Discard()
		return nil, err
	}
	run.Lock = lock
	return run, nil
}
