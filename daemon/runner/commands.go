package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"specwatch/daemon/agent"
	"specwatch/daemon/workspace"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// commandRun is some commands that have been run one after another, up to the first that failed.
type commandRun struct {
	process agent.Process
	checks  phases.Checks
	// isBroken is set where what failed was not the tests.
	isBroken bool
	// resultFiles are those that the commands have written.
	resultFiles []string
}

func (c child) newCommandRun(process agent.Process) *commandRun {
	return &commandRun{process: process, checks: phases.Checks{Subject: c.Job.ChecksSubject}}
}

// run runs a command, unless an earlier one has failed. It reports whether all have passed.
func (r *commandRun) run(ctx context.Context, command openspec.Command, isTest bool) bool {
	if command == "" || r.checks.Failure != "" {
		return r.checks.Failure == ""
	}
	r.process.Script = string(command)
	_, _ = fmt.Fprintf(r.process.Log, "$ %s\n", command) // a full disk must not end the run
	exit := r.process.Run(ctx)
	r.checks.Output += describeExit(command, exit)
	if exit.Failure == "" {
		return true
	}
	r.checks.Failure = diag.Quote(string(command)) + " " + exit.Failure
	output := agent.Printable(slices.Concat([]byte(evidence.Readable(string(exit.Stdout))), []byte("\n"), exit.Stderr))
	r.checks.Symptoms = evidence.SymptomsOf(strings.ReplaceAll(output, r.process.Dir, ""))
	r.isBroken = !isTest || exit.WasNotFound
	return false
}

// describeExit is what an agent is told of a command.
func describeExit(command openspec.Command, exit agent.Exit) string {
	const shown = 3000
	stdout := []byte(evidence.Readable(string(exit.Stdout)))
	output := agent.Printable(slices.Concat(agent.Last(stdout, shown), agent.Last(exit.Stderr, shown)))
	indented := strings.ReplaceAll(strings.TrimSpace(output), "\n", "\n    ")
	const format = "specwatch ran %s, which %s. The end of its output:\n\n    %s\n\n"
	return fmt.Sprintf(format, diag.Quote(string(command)), cmp.Or(exit.Failure, "passed"), indented)
}

// buildAndTest runs both commands, and reads the results of the tests.
func (c child) buildAndTest(ctx context.Context, commands *commandRun) (err error) {
	if !commands.run(ctx, c.Build, false) || c.Test == "" {
		return nil
	}
	collector := &evidence.Collector{Root: commands.process.Dir}
	collector.Counted = func(tests int) { diag.Progress{Done: tests, Things: "tests run"}.Tell(ctx) }
	stdout, stderr := collector.Output(), collector.Output()
	commands.process.StdoutCopy, commands.process.StderrCopy = stdout, stderr
	before := findResultFiles(collector.Root, c.ResultFiles)
	hasPassed := commands.run(ctx, c.Test, true)
	stdout.Close()
	stderr.Close()
	commands.resultFiles = readResultFiles(collector, c.ResultFiles, before)

	checks, results := &commands.checks, collector.Results()
	checks.Notes = collector.Notes
	if results.IsEmpty() && len(checks.Notes) == 0 {
		checks.Notes = []string{"none could be read from the test command's output, so no test that the report cites has been checked"}
	}
	for _, failure := range collector.Failures() {
		checks.Failures = append(checks.Failures, evidence.Failure{Name: failure.Name, Output: agent.Printable([]byte(failure.Output))})
	}
	if symptoms := collector.Symptoms(); symptoms != nil && !hasPassed {
		checks.Symptoms, checks.AreFailuresNamed = symptoms, !commands.isBroken
	}
	const mostLost = 100
	atBaseline, _ := c.Paths.Results(c.BaselineResults) // then none is known to be lost
	lost := results.LostSince(atBaseline)
	checks.LostTests = lost[:min(len(lost), mostLost)]
	checks.Results, err = c.Paths.SaveResults(results)
	return err
}

// setUp readies a workspace. Only a failure is kept of its output.
func (c child) setUp(ctx context.Context, w *workspace.Workspace) (*commandRun, error) {
	commands := c.newCommandRun(c.processIn(w))
	err := w.SetUp(ctx, c.SetUp, func() bool { return commands.run(ctx, c.SetUp, false) })
	if commands.checks.Failure == "" {
		commands.checks.Output = ""
	}
	if commands.checks.Failure == "" && w.ImportsFromCheckout() {
		commands.checks.Failure = "the set-up has left a Python environment that imports the code in your folder, and not the workspace's"
		commands.isBroken = true
	}
	return commands, err
}
