package project

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"specwatch/daemon/agent"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// The variables that a child gets.
const (
	changeVariable = "SPECWATCH_CHANGE"
	phaseVariable  = "SPECWATCH_PHASE"
	dirVariable    = "SPECWATCH_CHANGE_DIR"
	modelVariable  = "SPECWATCH_MODEL"
	hookVariable   = "SPECWATCH_HOOK"
)

func (s *session) environment(name openspec.Name, phase phases.ID, dir string) []string {
	return []string{changeVariable + "=" + string(name), phaseVariable + "=" + string(phase), dirVariable + "=" + filepath.Join(s.files, dir)}
}

// readAgents gives the user's agents, with the daemon's flags laid over them. Only a daemon
// runs agents, so with none running there are none.
func (s *session) readAgents() (agents agent.Settings, broken bool) {
	if !s.watched() {
		return agents, false
	}
	settings := s.settings()
	keeper, _ := recall[Keeper](s.state, daemonFile) // without it there are no flags
	flags := keeper.Agent
	if agents = settings.Agent; flags.Name != "" || flags.Command != "" {
		agents.Phases = nil
	}
	agents.Program = flags.Over(agents.Program)
	return agents, settings.Problems != nil
}

// runLock is held by the process that looks after a run, which is how others know that it lives.
func (s *session) runLock(name openspec.Name, phase phases.ID) *flock.Flock {
	return flock.New(filepath.Join(s.stateDir(), "runs", fileName(string(name), string(name)+"/"+string(phase))+".lock"))
}

// orphan finds a run whose owner has died.
func (s *session) orphan(v *view) (phases.ID, bool) {
	for id, run := range v.memory.Runs {
		if run.Active != nil && !held(s.runLock(v.change.Name, id)) {
			return id, true
		}
	}
	return "", false
}

// Run is a job that has been begun.
type Run struct {
	Change openspec.Name
	Phase  phases.ID
	// Begun is the change as it stands with the run under way.
	Begun Outcome

	project *Project
	lock    *flock.Flock
	log     *os.File
	process agent.Process
	program agent.Program
	job     phases.Job
	config  openspec.Config
}

// Begin claims a phase's job. It gives nil if that is no longer wanted.
func (p *Project) Begin(name openspec.Name, phase phases.ID) (*Run, error) {
	return write(p, func(s *session) (*Run, error) {
		if !s.tree.Has(name) {
			return nil, nil
		}
		v := s.decide(s.observe(name), phases.Request{})
		// What has been saved since the last look is settled and recorded first, and asks again.
		i := slices.IndexFunc(v.Jobs, func(job phases.Job) bool { return job.Node.ID == phase })
		if i < 0 || v.edited {
			return nil, nil
		}
		return s.begin(v, v.Jobs[i])
	})
}

func (s *session) begin(v *view, job phases.Job) (_ *Run, err error) {
	name, phase := v.change.Name, job.Node.ID
	agents, broken := s.agents()
	r := &Run{Change: name, Phase: phase, project: s.Project, lock: s.runLock(name, phase), job: job, config: s.config}
	active := phases.Active{ID: rand.Text(), Started: time.Now()}
	if !job.Commands {
		prompt, err := s.prompt(s.skillPlaces().Discover(), v, job)
		if err != nil || broken {
			return nil, err
		}
		r.program = agents.For(string(phase))
		r.process, active.By = r.program.Process(s.elsewhere()), r.program.String()
		r.process.Stdin = prompt.Text
	}
	if r.log, err = s.newLog(name, string(phase)); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.release()
		}
	}()
	r.process.ID, r.process.Dir, r.process.Log, r.process.Limit = active.ID, s.Root, r.log, s.settings().Agent.Limit()
	r.process.Env = append(s.environment(name, phase, name.Dir()), modelVariable+"="+r.program.Model)
	if err := errors.Join(s.state.MakeDir("runs"), r.lock.Lock()); err != nil {
		return nil, err
	}
	// The attempt is on disk before the child starts, so that a crash cannot hide it.
	v.memory.Local = v.Local
	v.memory.Begin(job, active, r.log.Name())
	s.decide(v, phases.Request{})
	v.Events = append(v.Events, phases.Event{Phase: phase, Text: fmt.Sprintf("%s: %s started", phase, active.Who())})
	r.Begun, err = s.settle(v)
	return r, err
}

func (r *Run) release() { _, _ = r.log.Close(), r.lock.Close() } // the log is a courtesy, and closing is what unlocks

// Log is the path of the run's output.
func (r *Run) Log() string { return r.log.Name() }

// Finish runs the job to its end, or until ctx ends, and then judges it by the files.
func (r *Run) Finish(ctx context.Context) (Outcome, error) {
	defer r.release()
	ending := phases.Ending{Phase: r.Phase}
	var warnings diag.Problems
	if r.job.Commands {
		ending.Checks = r.check(ctx)
	} else {
		warnings = r.delegate(ctx, &ending)
	}
	ending.Interrupted = ctx.Err() != nil
	outcome, err := write(r.project, func(s *session) (Outcome, error) {
		if !s.tree.Has(r.Change) {
			return s.forget(r.Change)
		}
		s.ended = ending
		return s.reconcile(r.Change, nil)
	})
	outcome.Warnings = append(outcome.Warnings, warnings...)
	return outcome, err
}

func (r *Run) delegate(ctx context.Context, ending *phases.Ending) diag.Problems {
	exit := r.process.Run(ctx)
	reply := r.program.Read(exit)
	result := agent.ParseResult(reply.Text)
	ending.Report = phases.Report{Summary: string(result.Summary), Risks: string(result.Risks), Tokens: reply.Tokens, Cost: reply.Cost}
	switch said := diag.Shorten(phases.OneLine(cmp.Or(reply.Error, exit.LastWords())), 200); {
	case reply.Error != "" && exit.Stopped:
		ending.Trouble = exit.Failure + ", having reported: " + said
	case reply.Error != "":
		ending.Trouble = "reported an error: " + said
	case exit.Failure != "" && said != "" && !exit.Stopped:
		ending.Trouble = exit.Failure + ": " + said
	case result.Status == "blocked" && exit.Failure == "":
		ending.Trouble = "says that it is blocked: " + string(result.Summary)
	default:
		ending.Trouble = exit.Failure
	}
	return r.project.checkSkills(r.Phase, result)
}

// checkSkills reloads the registry when an agent says that it did not work from its prompt's standards.
func (p *Project) checkSkills(phase phases.ID, result agent.Result) diag.Problems {
	if result.SkillResolution == "injected" || result.Status == "" && result.SkillResolution == "" {
		return nil
	}
	fix := "The registry has been read again. Check the result against your standards."
	if _, _, err := p.RefreshSkills(); err != nil {
		fix = "The registry could not be refreshed: " + err.Error()
	}
	return diag.Problems{diag.Warning(diag.SkillResolution, 0, fmt.Sprintf("the agent of %s reports skill_resolution %q, not injected", phase, result.SkillResolution), fix)}
}

const logsDir = "logs"

// newLog makes a log, and removes the oldest beyond the hundredth.
func (s *session) newLog(name openspec.Name, label string) (*os.File, error) {
	const dir, most = logsDir, 100
	if err := s.state.MakeDir(dir); err != nil {
		return nil, err
	}
	old, _ := s.state.List(dir) // then none is removed
	for _, e := range old[:max(0, len(old)-most+1)] {
		_ = s.state.Remove(dir + "/" + e.Name())
	}
	file := fmt.Sprintf("%s-%s-%s.log", time.Now().UTC().Format("20060102-150405.000"), spec.Slug(diag.Shorten(string(name), 40)), spec.Slug(diag.Shorten(label, 20)))
	return os.OpenFile(filepath.Join(s.stateDir(), dir, file), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// IsLogDir reports whether a folder of the local state holds the logs.
func IsLogDir(dir string) bool { return dir == logsDir }
