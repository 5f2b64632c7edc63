package runner

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "specwatch-home-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "SPECWATCH_") {
			_ = os.Unsetenv(name)
		}
	}
	gitConfig := filepath.Join(home, "gitconfig")
	if err := os.WriteFile(gitConfig, []byte("[user]\nname = Ada\nemail = ada@example.com\n"), 0o666); err != nil {
		panic(err)
	}
	_ = os.Setenv("HOME", home)
	_ = os.Setenv("XDG_CONFIG_HOME", home)
	_ = os.Setenv("GIT_CONFIG_GLOBAL", gitConfig)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q is not in:\n%s", part, text)
	}
}

// rig is a project in a new git repository, with a user of its own.
type rig struct {
	t      *testing.T
	engine *change.Engine
	runner *Runner
}

// newRig has a trusted config. It lets the test run in parallel. Commands leave their traces
// in the folder "out", which git ignores so that they do not count as changes to the code.
func newRig(t *testing.T, config string) rig {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the commands and hooks are written for sh")
	}
	t.Parallel()
	project, err := state.User{}.At(t.TempDir()).ProjectAt(t.TempDir())
	check(t, err)
	engine := change.NewEngine(project, func(context.Context, change.Result) {})
	r := rig{t, engine, New(engine)}
	r.write(openspec.ConfigFile, config)
	r.write("out/.gitignore", "*\n")
	r.git("init", "-q", "-b", "main")
	r.git("add", "-A")
	r.git("commit", "-q", "-m", "Start")
	r.trust()
	return r
}

// withTests is a config with a test command.
func withTests(command string) string {
	return "specwatch:\n  verify:\n    test_command: '" + command + "'\n"
}

func (r rig) reconcile(name openspec.Name, request *phases.Request) change.Result {
	r.t.Helper()
	result, err := r.engine.Reconcile(r.t.Context(), name, change.Input{Request: request})
	check(r.t, err)
	return result
}

// finishedStep writes a finished change and approves its plan. The step asks for the commands, if there are any.
func (r rig) finishedStep(name openspec.Name) change.Result {
	r.t.Helper()
	r.writeFinished(name)
	return r.reconcile(name, approvePlan())
}

func (r rig) finish(step change.Result, scope Scope) change.Result {
	r.t.Helper()
	result, err := r.runner.Finish(r.t.Context(), step, scope, func(string) {})
	check(r.t, err)
	return result
}

// newWork begins work that is waited for before the folders are removed.
func (r rig) newWork(listener Listener) *Work {
	work := r.runner.NewWork(AllRuns, listener)
	r.t.Cleanup(work.Wait)
	return work
}

func (r rig) setPreCommitHook(script string) {
	r.t.Helper()
	const file = ".git/hooks/pre-commit"
	r.write(file, "#!/bin/sh\n"+script+"\n")
	check(r.t, os.Chmod(r.path(file), 0o777))
}

func (r rig) awaitText(file, text string) {
	r.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !strings.Contains(r.read(file), text) && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
	contains(r.t, r.read(file), text)
}

// expectLocksFree checks all the locks that a run of a change's commands takes.
func (r rig) expectLocksFree(name openspec.Name) {
	r.t.Helper()
	paths := r.engine.Paths()
	for _, lock := range append(r.engine.User.Slots(), paths.CodeLock(), paths.RunLock(name, phases.Verify)) {
		if lock.IsHeld() {
			r.t.Fatalf("%s is still held", lock)
		}
	}
}

func (r rig) git(args ...string) string {
	r.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", r.engine.Root}, args...)...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// path is the full path of a file of the project.
func (r rig) path(file string) string { return filepath.Join(r.engine.Root, file) }

func (r rig) write(file, text string) {
	r.t.Helper()
	check(r.t, os.MkdirAll(filepath.Dir(r.path(file)), 0o777))
	check(r.t, os.WriteFile(r.path(file), []byte(text), 0o666))
}

// read gives "" for a file that is not there.
func (r rig) read(file string) string {
	data, _ := os.ReadFile(r.path(file))
	return string(data)
}

// tick ticks a box as an editor would.
func (r rig) tick(name openspec.Name, label string) {
	r.t.Helper()
	file := name.Path(openspec.ApprovalsFile)
	text := r.read(file)
	contains(r.t, text, "[ ] "+label)
	r.write(file, strings.Replace(text, "[ ] "+label, "[x] "+label, 1))
}

// trust trusts all that the config asks for.
func (r rig) trust() {
	r.t.Helper()
	config := openspec.ParseConfig(r.read(openspec.ConfigFile))
	check(r.t, r.engine.Trust(r.t.Context(), r.engine.PolicyFor(config).Asked))
}

// useAgent stands in for a daemon that has a shell command as its agent.
func (r rig) useAgent(command string) {
	r.t.Helper()
	claim, err := r.engine.ClaimForDaemon(state.Daemon{Agent: state.Program{Command: command}})
	check(r.t, err)
	r.t.Cleanup(claim.Release)
}

func requirement(title string) string {
	const scenario = "#### Scenario: Usual\n- **WHEN** used\n- **THEN** it works\n"
	return "### Requirement: " + title + "\nIt SHALL work.\n\n" + scenario
}

// writeFinished writes a change whose tasks are done. It adds a requirement with its own name to the spec "locker".
func (r rig) writeFinished(name openspec.Name) {
	r.t.Helper()
	r.write(name.Path("proposal.md"), "Hold parcels for longer.\n")
	r.write(name.Path("specs/locker/spec.md"), "## ADDED Requirements\n\n"+requirement(string(name)))
	r.write(name.Path("design.md"), "Plain.\n")
	r.write(name.Path("tasks.md"), "- [x] 1.1 Build it\n")
}

// approvePlan is the request that approves all that comes before the work on the code.
func approvePlan() *phases.Request {
	var request phases.Request
	for _, phase := range []phases.ID{phases.Proposal, phases.Specs, phases.Design, phases.Tasks} {
		request.Ticks = append(request.Ticks, phases.Ask{Label: phase.Box(approvals.Approve)})
	}
	return &request
}

func verifyState(result change.Result) phases.State {
	for _, phase := range result.Status.Phases {
		if phase.ID == phases.Verify {
			return phase.State
		}
	}
	return ""
}

// recorder is a Listener that keeps what it hears. Its maps are read once the work is over.
type recorder struct {
	// onBegan and onWaiting, if set, are called on the runner's goroutines.
	onBegan   func(*change.Run)
	onWaiting func(change.StartRun)

	mutex  sync.Mutex
	ended  map[openspec.Name]change.Result
	warned map[openspec.Name]diag.Problems
	failed map[openspec.Name]error
}

func newRecorder() *recorder {
	return &recorder{
		ended:  map[openspec.Name]change.Result{},
		warned: map[openspec.Name]diag.Problems{},
		failed: map[openspec.Name]error{},
	}
}

func (r *recorder) Waiting(wanted change.StartRun) {
	if r.onWaiting != nil {
		r.onWaiting(wanted)
	}
}

func (r *recorder) Began(run *change.Run) {
	if r.onBegan != nil {
		r.onBegan(run)
	}
}

func (r *recorder) Ended(result change.Result) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.ended[result.Change] = result
}

func (r *recorder) Warned(name openspec.Name, warning diag.Problem) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.warned[name] = append(r.warned[name], warning)
}

func (r *recorder) Failed(name openspec.Name, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.failed[name] = err
}

func (*recorder) Asked(change.Result) {}
