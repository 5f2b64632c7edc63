package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"specwatch/daemon/agent"
	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// runChild runs the agent, or the build and test commands, and says how that went.
func (r *Runner) runChild(ctx context.Context, run *change.Run) (phases.Ending, diag.Problems) {
	log, err := state.CreateLog(run.Log)
	if err != nil {
		return phases.Ending{Trouble: "could not start, for want of a log: " + err.Error()}, nil
	}
	defer log.Close()
	process := agent.Process{ID: run.ID, Dir: r.engine.Root, Log: log, Limit: run.TimeLimit}
	process.Env = append(environment(run.Change, run.Phase, run.ChangeDir), state.ModelVariable+"="+run.Agent.Model)
	if run.RunsCommands {
		return phases.Ending{Checks: r.runCommands(ctx, run, process)}, nil
	}
	return r.runAgent(ctx, run, process)
}

func environment(name openspec.Name, phase phases.ID, changeDir string) []string {
	return []string{
		state.ChangeVariable + "=" + string(name),
		state.PhaseVariable + "=" + string(phase),
		state.ChangeDirVariable + "=" + changeDir,
	}
}

func (r *Runner) runAgent(ctx context.Context, run *change.Run, process agent.Process) (phases.Ending, diag.Problems) {
	program := agent.ProcessFor(run.Agent, run.Paths.FilesElsewhere())
	process.Args, process.Script, process.Stdin = program.Args, program.Script, run.Prompt
	exit := process.Run(ctx)
	reply := agent.ReadReply(run.Agent, exit)
	said := agent.ParseResult(reply.Text)
	ending := phases.Ending{
		Trouble: troubleOf(exit, reply, said),
		Report:  phases.Report{Summary: string(said.Summary), Risks: string(said.Risks), Tokens: reply.Tokens, Cost: reply.Cost},
	}
	return ending, r.engine.RefreshSkillsIfMissed(ctx, run.Phase, said)
}

// troubleOf says what went wrong with an agent's process, as the rest of a sentence that begins with its name.
func troubleOf(exit agent.Exit, reply agent.Reply, said agent.Result) string {
	cause := diag.Shorten(approvals.OneLine(cmp.Or(reply.Error, exit.LastWords())), 200)
	switch {
	case reply.Error != "" && exit.Stopped:
		return exit.Failure + ", having reported: " + cause
	case reply.Error != "":
		return "reported an error: " + cause
	case exit.Failure != "" && cause != "" && !exit.Stopped:
		return exit.Failure + ": " + cause
	case exit.Failure == "" && said.Status == "blocked":
		return "says that it is blocked: " + string(said.Summary)
	}
	return exit.Failure
}

// runCommands runs the build command and then the tests. It gives nil if it is cut short.
func (r *Runner) runCommands(ctx context.Context, run *change.Run, process agent.Process) *phases.Checks {
	checks := &phases.Checks{Subject: run.Job.ChecksSubject}
	for _, command := range run.Commands {
		process.Script = string(command)
		_, _ = fmt.Fprintf(process.Log, "$ %s\n", command) // a full disk must not end the run
		exit := process.Run(ctx)
		checks.Output += describeExit(command, exit)
		if exit.Failure != "" {
			checks.Failure = diag.Quote(string(command)) + " " + exit.Failure
			break
		}
	}
	checks.Code = r.engine.CodeDigest(ctx)
	if ctx.Err() != nil {
		return nil
	}
	return checks
}

// describeExit is what the verify agent is told of a command.
func describeExit(command openspec.Command, exit agent.Exit) string {
	const shown = 3000
	output := agent.Printable(slices.Concat(agent.Last(exit.Stdout, shown), agent.Last(exit.Stderr, shown)))
	indented := strings.ReplaceAll(strings.TrimSpace(output), "\n", "\n    ")
	const format = "specwatch ran %s, which %s. The end of its output:\n\n    %s\n\n"
	return fmt.Sprintf(format, diag.Quote(string(command)), cmp.Or(exit.Failure, "passed"), indented)
}
