package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

type scriptCommand = func(ts *testscript.TestScript, neg bool, args []string)

var scriptCommands = map[string]scriptCommand{
	"await": await, "until": until, "put": put, "replace": replace, "tick": tick, "change": changeCommand,
	"note": note, "daemon": daemonCommand, "history": history, "exits": exits, "gone": gone, "planned": planned, "workspace": workspaceCommand,
}

func matches(pattern, text string) bool {
	return regexp.MustCompile(`(?m)` + pattern).MatchString(text)
}

// [!] await FILE [PATTERN] waits until the file exists and matches, or until it does not.
func await(ts *testscript.TestScript, neg bool, args []string) {
	var text []byte
	if !eventually(func() bool {
		_, err := os.Stat(ts.MkAbs(args[0]))
		text, _ = os.ReadFile(ts.MkAbs(args[0]))
		return neg != (err == nil && (len(args) == 1 || matches(args[1], string(text))))
	}) {
		ts.Fatalf("gave up waiting; the file holds:\n%s", text)
	}
}

// until PATTERN ARGS... runs specwatch until its output matches.
func until(ts *testscript.TestScript, _ bool, args []string) {
	var out []byte
	if !eventually(func() bool {
		out, _ = specwatch(ts, args[1:]...).CombinedOutput()
		return matches(args[0], string(out))
	}) {
		ts.Fatalf("gave up waiting; the output is:\n%s", out)
	}
}

// put FILE [LINE...] saves a file, making its folders.
func put(ts *testscript.TestScript, _ bool, args []string) {
	text := ""
	for _, line := range args[1:] {
		text += line + "\n"
	}
	save(ts, args[0], text)
}

func save(ts *testscript.TestScript, file, text string) {
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(file)), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o666))
}

// replace FILE OLD NEW edits a file; \n is a line break.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text, lines := ts.ReadFile(args[0]), strings.NewReplacer(`\n`, "\n")
	if !strings.Contains(text, lines.Replace(args[1])) {
		ts.Fatalf("not found in:\n%s", text)
	}
	save(ts, args[0], strings.Replace(text, lines.Replace(args[1]), lines.Replace(args[2]), 1))
}

// tick CHANGE LABEL... waits for the boxes and ticks them in one save.
func tick(ts *testscript.TestScript, _ bool, args []string) {
	file := "openspec/changes/" + args[0] + "/approvals.md"
	for _, label := range args[1:] {
		await(ts, false, []string{file, `^- \[ \] ` + regexp.QuoteMeta(label) + ` <!--`})
	}
	text := ts.ReadFile(file)
	for _, label := range args[1:] {
		text = strings.Replace(text, "- [ ] "+label+" <!--", "- [x] "+label+" <!--", 1)
	}
	save(ts, file, text)
}

// note CHANGE LABEL LINE... waits for a box, and in one save ticks it and writes under it.
func note(ts *testscript.TestScript, _ bool, args []string) {
	file := "openspec/changes/" + args[0] + "/approvals.md"
	box := regexp.MustCompile(`(?m)^- \[ \]( ` + regexp.QuoteMeta(args[1]) + ` <!--.*)$`)
	await(ts, false, []string{file, box.String()})
	save(ts, file, box.ReplaceAllString(ts.ReadFile(file), "- [x]$1\n  "+strings.Join(args[2:], "\n  ")))
}

// change NAME [LINE...] makes a finished change whose delta for the locker has those lines.
func changeCommand(ts *testscript.TestScript, _ bool, args []string) {
	dir := "openspec/changes/" + args[0]
	put(ts, false, []string{dir + "/proposal.md", "## Why", "Recipients have asked for it again and again, in every survey.", "", "## What Changes", "- See the specs."})
	put(ts, false, []string{dir + "/tasks.md", "- [x] 1.1 Build it"})
	if len(args) > 1 {
		put(ts, false, append([]string{dir + "/specs/locker/spec.md"}, args[1:]...))
	}
}

// planned NAME [TASK...] makes a change whose plan is approved. It adds a requirement with its own name to the locker.
func planned(ts *testscript.TestScript, _ bool, args []string) {
	name, tasks := args[0], "- [ ] Build it\n"
	if len(args) > 1 {
		tasks = "- [ ] " + strings.Join(args[1:], "\n- [ ] ") + "\n"
	}
	dir := "openspec/changes/" + name
	save(ts, dir+"/proposal.md", finishedProposal)
	save(ts, dir+"/specs/locker/spec.md", "## ADDED Requirements\n"+requirement(name, "work"))
	save(ts, dir+"/design.md", "Plain.\n")
	save(ts, dir+"/tasks.md", tasks)
	if out, err := specwatch(ts, "approve", name, "proposal", "specs", "design", "tasks").CombinedOutput(); err != nil {
		ts.Fatalf("%s", out)
	}
}

// workspace NAME sets $W to the change's workspace.
func workspaceCommand(ts *testscript.TestScript, _ bool, args []string) {
	out, err := specwatch(ts, "workspace", args[0]).CombinedOutput()
	if err != nil {
		ts.Fatalf("%s", out)
	}
	ts.Setenv("W", strings.TrimSpace(string(out)))
}

func specwatch(ts *testscript.TestScript, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(binDir, "specwatch"), args...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), append(environment(ts.Getenv("HOME")), "PATH="+ts.Getenv("PATH"), "WORK="+ts.Getenv("WORK"), "BASE="+ts.Getenv("BASE"))
	return cmd
}

// exits STATUS ARGS... runs specwatch and checks its exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	cmd := specwatch(ts, args[1:]...)
	cmd.Stdout, cmd.Stderr = ts.Stdout(), ts.Stderr()
	_ = cmd.Run()
	if got := cmd.ProcessState.String(); got != "exit status "+args[0] {
		ts.Fatalf("%s", got)
	}
}

// gone FILE waits until the process whose ID is in the file has ended.
func gone(ts *testscript.TestScript, _ bool, args []string) {
	pid := strings.TrimSpace(ts.ReadFile(args[0]))
	if !eventually(func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
		return len(state) == 0 || state[0] == 'Z'
	}) {
		ts.Fatalf("process %s is still running", pid)
	}
}

// history ARGS... runs plain git on the project's history.
func history(ts *testscript.TestScript, _ bool, args []string) {
	out, err := specwatch(ts, "status", "--json").Output()
	ts.Check(err)
	var status struct{ History string }
	ts.Check(json.Unmarshal(out, &status))
	ts.Setenv("HISTORY", status.History)
	ts.Check(ts.Exec("git", append([]string{"--git-dir", status.History}, args...)...))
}

var daemons sync.Map // *testscript.TestScript -> *exec.Cmd

// daemon ARGS... starts specwatch with its log in $WORK/log; daemon stop and daemon kill end it.
func daemonCommand(ts *testscript.TestScript, _ bool, args []string) {
	log := filepath.Join(ts.Getenv("WORK"), "log")
	end := func(signal os.Signal) error {
		running, ok := daemons.LoadAndDelete(ts)
		if !ok {
			return nil
		}
		_ = running.(*exec.Cmd).Process.Signal(signal)
		err := running.(*exec.Cmd).Wait()
		text, _ := os.ReadFile(log)
		ts.Logf("%s", text)
		return err
	}
	switch {
	case slices.Equal(args, []string{"stop"}):
		ts.Check(end(syscall.SIGTERM))
	case slices.Equal(args, []string{"kill"}):
		_ = end(os.Kill)
	default:
		out, err := os.Create(log)
		ts.Check(err)
		defer out.Close()
		cmd := specwatch(ts, args...)
		cmd.Stdout, cmd.Stderr = out, out
		ts.Check(cmd.Start())
		daemons.Store(ts, cmd)
		ts.Defer(func() { _ = end(syscall.SIGTERM) })
		await(ts, false, []string{log, "watching|running"})
	}
}
