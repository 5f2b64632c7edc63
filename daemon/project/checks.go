package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"specwatch/daemon/agent"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/resolver"
)

// check runs the build command and then the tests. It gives nil if it is cut short.
func (r *Run) check(ctx context.Context) *phases.Checks {
	checks := &phases.Checks{For: r.job.Checks}
	for _, command := range []openspec.Command{r.config.Build, r.config.Test} {
		if command == "" || checks.Failure != "" {
			continue
		}
		r.process.Script = string(command)
		_, _ = fmt.Fprintf(r.log, "$ %s\n", command) // the log is a courtesy
		exit, result := r.process.Run(ctx), "passed"
		if exit.Failure != "" {
			result, checks.Failure = exit.Failure, diag.Quote(string(command))+" "+exit.Failure
		}
		const shown = 3000
		output := strings.TrimSpace(agent.Printable(slices.Concat(agent.Last(exit.Stdout, shown), agent.Last(exit.Stderr, shown))))
		checks.Evidence += fmt.Sprintf("specwatch ran %s, which %s. The end of its output:\n\n    %s\n\n", diag.Quote(string(command)), result, strings.ReplaceAll(output, "\n", "\n    "))
	}
	if ctx.Err() != nil {
		return nil
	}
	checks.Code = r.project.codeState()
	return checks
}

// codeState changes with any file of the project that is outside openspec/ and not ignored.
func (p *Project) codeState() phases.Digest {
	var files []string
	var err error
	repository := p.Git()
	if repository != nil {
		files, err = repository.Unignored()
	}
	if repository == nil || err != nil {
		_ = filepath.WalkDir(p.Root, func(file string, e fs.DirEntry, err error) error { // what cannot be read is left out each time
			if rel, _ := filepath.Rel(p.Root, file); err == nil && !e.IsDir() {
				files = append(files, filepath.ToSlash(rel))
			} else if rel == ".git" {
				return filepath.SkipDir
			}
			return nil
		})
	}
	slices.Sort(files)
	files = slices.DeleteFunc(slices.Compact(files), func(file string) bool {
		return strings.HasPrefix(file, openspec.Dir+"/") || file == resolver.RegistryFile || strings.HasPrefix(filepath.Join(p.Root, file), p.User.State)
	})
	return phases.DigestOf(slices.DeleteFunc(openspec.Each(files, func(file string) string {
		info, err := os.Lstat(filepath.Join(p.Root, file))
		if err != nil {
			return ""
		}
		return fmt.Sprint(file, info.Size(), info.ModTime().UnixNano())
	}), func(state string) bool { return state == "" })...)
}

// outdatedChecks reports whether the code has changed since the commands finished.
func (s *session) outdatedChecks(v *view) bool {
	return v.Local.Checks != nil && s.policy().commands() != "" && v.Local.Checks.Code != s.codeState()
}

// recheck saves the ticks that have been given, so that they outlast another run of the commands, and asks for that run.
func (s *session) recheck(v *view, o *order) (Outcome, error) {
	v.Local.Checks = nil
	saved, err := s.settle(v)
	if err != nil {
		return saved, err
	}
	if s.ended = (phases.Ending{}); o != nil {
		o = &order{phases.Request{Yes: o.Yes}, o.archive}
	}
	s.quiet = 0
	outcome, err := s.step(v.change.Name, o)
	outcome.Events = slices.Concat(saved.Events, []string{"the code has changed since it was tested"}, outcome.Events)
	return outcome, err
}

// verified runs an archive, first running the commands where they are all that it waits for.
func (p *Project) verified(ctx context.Context, archive func() (Outcome, error)) (Outcome, error) {
	for runs := 0; ; {
		outcome, err := archive()
		wait, waiting := errors.AsType[unverified](err)
		switch {
		case !waiting:
			return outcome, err
		case wait.run == nil && ctx.Err() != nil:
			return outcome, wait.Problems
		case wait.run == nil: // the daemon is running them
			time.Sleep(50 * time.Millisecond)
			continue
		}
		if p.OnRun != nil {
			p.OnRun(wait.run)
		}
		// Code that changes under every run would keep this going.
		if outcome, err = wait.run.Finish(ctx); err != nil || outcome.Archived != "" {
			return outcome, err
		} else if runs++; runs == 3 || ctx.Err() != nil {
			return outcome, wait.Problems
		}
	}
}

// unverified is a refusal that running the commands may lift.
type unverified struct {
	diag.Problems
	run *Run // nil where someone else is running them
}

// refuse says why a change cannot be archived, or begins the commands if they are the one obstacle.
func (s *session) refuse(v *view) error {
	if !phases.OnlyWaiting(v.Obstacles) {
		return v.Obstacles
	}
	if i := slices.IndexFunc(v.Jobs, func(job phases.Job) bool { return job.Commands }); i >= 0 {
		job := v.Jobs[i]
		// The request's ticks are on the record from here on.
		if _, err := s.settle(v); err != nil {
			return err
		}
		run, err := s.begin(s.decide(s.observe(v.change.Name), phases.Request{}), job)
		if err != nil {
			return err
		}
		return unverified{v.Obstacles, run}
	}
	for _, run := range v.Local.Runs {
		if run.Active != nil && run.Active.By == "" {
			return unverified{Problems: v.Obstacles}
		}
	}
	return v.Obstacles
}
