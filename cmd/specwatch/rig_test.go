package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// workspace is a project and a home, for the tests that a script cannot express.
type workspace struct {
	testing.TB
	root string
	env  []string
}

func newWorkspace(tb testing.TB) *workspace {
	dir := tb.TempDir()
	w := &workspace{tb, filepath.Join(dir, "shop"), environment(filepath.Join(dir, "home"))}
	w.must(os.CopyFS(w.path("openspec/specs/locker"), os.DirFS("testdata/locker")))
	return w
}

func (w *workspace) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) path(file string) string { return filepath.Join(w.root, file) }

func (w *workspace) put(file, text string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(file)), 0o777))
	w.must(os.WriteFile(w.path(file), []byte(text), 0o666))
}

// read gives "" for a file that is not there.
func (w *workspace) read(file string) string {
	data, _ := os.ReadFile(w.path(file))
	return string(data)
}

func (w *workspace) command(program string, args ...string) *exec.Cmd {
	if program == "specwatch" {
		program = filepath.Join(binDir, program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.root, w.env
	return cmd
}

// run needs the program to succeed, and gives what it printed.
func (w *workspace) run(program string, args ...string) string {
	w.Helper()
	out, err := w.command(program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %v: %w\n%s%s", program, args, err, out, exit.Stderr)
	}
	w.must(err)
	return string(out)
}

func (w *workspace) await(what string, condition func() bool) {
	w.Helper()
	if !eventually(condition) {
		w.Fatalf("gave up waiting for %s; the log is:\n%s", what, w.read("../log"))
	}
}

func (w *workspace) awaitText(file, pattern string) {
	w.Helper()
	w.await(pattern+" in "+file, func() bool { return matches(pattern, w.read(file)) })
}

// start runs specwatch in the background, with its output in ../log, until the test ends.
func (w *workspace) start(args ...string) *exec.Cmd {
	w.Helper()
	log, err := os.Create(w.path("../log"))
	w.must(err)
	defer log.Close()
	cmd := w.command("specwatch", args...)
	cmd.Stdout, cmd.Stderr = log, log
	w.must(cmd.Start())
	w.Cleanup(func() {
		if cmd.ProcessState == nil {
			w.must(errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()))
		}
	})
	return cmd
}

func (w *workspace) history() string {
	w.Helper()
	var status struct{ History string }
	w.must(json.Unmarshal([]byte(w.run("specwatch", "status", "--json")), &status))
	return status.History
}

const finishedProposal = "## Why\nRecipients have asked for it again and again, in every survey.\n\n## What Changes\n- See the specs.\n"

// change makes a finished change, with a delta for each domain given.
func (w *workspace) change(name string, deltas map[string]string) {
	w.put("openspec/changes/"+name+"/proposal.md", finishedProposal)
	w.put("openspec/changes/"+name+"/tasks.md", "- [x] 1.1 Build it\n")
	for domain, delta := range deltas {
		w.put("openspec/changes/"+name+"/specs/"+domain+"/spec.md", delta)
	}
}

// applyAgent is a daemon's flags for an agent that runs a script, ticks every task and passes its own work.
func applyAgent(script string) []string {
	const tickAll = `sed 's/\[ \]/[x]/' tasks.md >ticked && mv ticked tasks.md`
	return []string{"--agent-command", `case $SPECWATCH_PHASE in
		apply) (` + script + `) && cd "$SPECWATCH_CHANGE_DIR" && ` + tickAll + ` ;;
		verify) echo 'Verdict: PASS' >"$SPECWATCH_CHANGE_DIR/verify-report.md" ;;
	esac`}
}

// plan makes a change whose plan is approved, with one open task.
func (w *workspace) plan(name string) {
	w.write(name)
	w.run("specwatch", "approve", name, "proposal", "specs", "design", "tasks")
}

// write is plan without the approvals.
func (w *workspace) write(name string) {
	dir := "openspec/changes/" + name
	w.put(dir+"/proposal.md", finishedProposal)
	w.put(dir+"/specs/locker/spec.md", "## ADDED Requirements\n"+requirement(name, "work"))
	w.put(dir+"/design.md", "Plain.\n")
	w.put(dir+"/tasks.md", "- [ ] 1.1 Build it\n")
}

// applied makes a change that waits at its last gate, with the code that a script has written in its workspace.
func (w *workspace) applied(name, script string) {
	daemon := w.start(append([]string{"watch"}, applyAgent(script)...)...)
	w.awaitText("../log", "watching")
	w.plan(name)
	w.awaitText("openspec/changes/"+name+"/approvals.md", `\[ \] approve archive`)
	w.must(errors.Join(daemon.Process.Signal(syscall.SIGTERM), daemon.Wait()))
}

func (w *workspace) tick(change string, labels ...string) {
	w.Helper()
	file := "openspec/changes/" + change + "/approvals.md"
	for _, label := range labels {
		w.awaitText(file, `^- \[ \] `+label)
		w.put(file, strings.Replace(w.read(file), "[ ] "+label, "[x] "+label, 1))
	}
}

func requirement(name, statement string) string {
	return fmt.Sprintf("### Requirement: %s\nThe locker SHALL %s.\n\n#### Scenario: Usual\n- **WHEN** it is used\n- **THEN** it works\n", name, statement)
}

// slow leaves a test out of the quick tier.
func slow(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("too slow for -short")
	}
}

// tool finds an outside program. CI installs them all, so there a missing one is a failure.
func tool(tb testing.TB, name string) string {
	tb.Helper()
	slow(tb)
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "" {
		tb.Fatal(err)
	} else if err != nil {
		tb.Skipf("%s is not on PATH", name)
	}
	return path
}
