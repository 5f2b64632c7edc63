// Package agent runs child processes: coding agents, build and test commands,
// and hooks. Each gets a time limit and a bounded log, and takes all that it
// started along when it ends.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"specwatch/daemon/state"
	"specwatch/phases"
)

// grace is how long a child has to end by itself once it is asked to.
const grace = 2 * time.Second

// notFoundStatuses are how sh and cmd exit when they cannot start a program.
var notFoundStatuses = []int{126, 127, 9009}

// Process is one child.
type Process struct {
	ID phases.RunID
	// Args are the program and its arguments; without them, Script goes to the shell.
	Args   []string
	Script string
	Dir    string
	// Inherited is the environment that Env is added to. With none, that is ours.
	Inherited, Env []string
	Stdin          io.Reader
	Log            io.Writer
	// StdoutCopy and StderrCopy, if set, get all that is printed, one write at a time.
	StdoutCopy, StderrCopy io.Writer
	Limit                  time.Duration
}

// Exit is how a process ended.
type Exit struct {
	// Failure is "" for exit status 0.
	Failure string
	// Stopped is set where we ended it, so its last words are no cause.
	Stopped bool
	// WasNotFound is set where the shell could not find or start a program.
	WasNotFound bool
	// Stdout and Stderr are the ends of what it printed.
	Stdout, Stderr []byte
}

// LastWords is the last line that the process printed, preferring its errors.
func (e Exit) LastWords() string {
	for _, output := range [][]byte{e.Stderr, e.Stdout} {
		if text := strings.TrimSpace(Printable(output)); text != "" {
			return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
		}
	}
	return ""
}

func timeIsUp(limit time.Duration) error {
	return fmt.Errorf("was stopped at the time limit of %s", limit)
}

// Run waits for the process, and ends it if ctx ends first.
func (p Process) Run(ctx context.Context) Exit {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ctx, stop := context.WithTimeoutCause(ctx, p.Limit, timeIsUp(p.Limit))
	defer stop()

	cmd := shell(ctx, p.Script)
	if len(p.Args) > 0 {
		cmd = exec.CommandContext(ctx, p.Args[0], p.Args[1:]...)
	}
	out := newOutput(p.Log, func() { cancel(fmt.Errorf("was stopped after printing %d GiB", mostOutput>>30)) })
	cmd.Dir, cmd.Stdin = p.Dir, p.Stdin
	cmd.Stdout, cmd.Stderr = out.stream(&out.stdout, p.StdoutCopy), out.stream(&out.stderr, p.StderrCopy)
	cmd.Env = p.Inherited
	cmd.Env = slices.Concat(cmd.Environ(), p.Env, []string{state.RunVariable + "=" + string(p.ID)})
	// A background job that keeps the pipes open must not keep us waiting.
	cmd.WaitDelay = grace

	group, err := startGroup(cmd)
	if err == nil {
		err = cmd.Wait()
		group.end()
		Reap(p.ID)
	}
	out.finish()
	exit := Exit{Stdout: out.stdout.bytes(), Stderr: out.stderr.bytes()}
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
	case ctx.Err() != nil:
		exit.Failure, exit.Stopped = context.Cause(ctx).Error(), true
	case exited:
		exit.Failure = "ended with " + err.Error()
		exit.WasNotFound = slices.Contains(notFoundStatuses, cmd.ProcessState.ExitCode())
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist):
		exit.Failure = "could not start: " + cmd.Args[0] + " is not installed, or not on PATH"
	default:
		exit.Failure = "could not start: " + err.Error()
	}
	return exit
}
