package change

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"specwatch/daemon/state"
	"specwatch/gitstore"
	"specwatch/gitstore/history"
	"specwatch/openspec"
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

const lockerSpec = "openspec/specs/locker/spec.md"

// rig is a project in a new git repository, with a user of its own.
type rig struct {
	t      *testing.T
	engine *Engine
}

// emptyRig has only an empty folder.
func emptyRig(t *testing.T) rig {
	t.Helper()
	project, err := state.User{}.At(t.TempDir()).ProjectAt(t.TempDir())
	check(t, err)
	return rig{t, NewEngine(project, func(context.Context, Result) {})}
}

// newRig has a config and one spec, both committed. It lets the test run in parallel.
func newRig(t *testing.T, config string) rig {
	t.Helper()
	t.Parallel()
	r := emptyRig(t)
	r.write(openspec.ConfigFile, config)
	r.write(lockerSpec, "## Requirements\n\n"+requirement("Door code"))
	r.git("init", "-q", "-b", "main")
	r.commitAll()
	return r
}

func (r rig) commitAll() {
	r.t.Helper()
	r.git("add", "-A")
	r.git("commit", "-q", "-m", "Save")
}

func (r rig) reconcile(name openspec.Name, in Input) Result {
	r.t.Helper()
	result, err := r.engine.Reconcile(r.t.Context(), name, in)
	check(r.t, err)
	return result
}

// begin claims the one run that a step has asked for.
func (r rig) begin(step Result) *Run {
	r.t.Helper()
	wanted := effectsOf[StartRun](step)
	equal(r.t, len(wanted), 1)
	run, err := r.engine.Begin(r.t.Context(), wanted[0])
	check(r.t, err)
	if run == nil {
		r.t.Fatalf("%+v has not begun", wanted[0])
	}
	r.t.Cleanup(run.Lock.Release)
	return run
}

// log lists the messages of the history, newest first.
func (r rig) log() (messages []gitstore.Message) {
	r.t.Helper()
	for commit, err := range history.Open(r.engine.Paths().HistoryDir()).Log() {
		check(r.t, err)
		messages = append(messages, commit.Message)
	}
	return messages
}

// recorded is a file as the history's newest commit has it, or "".
func (r rig) recorded(file string) string {
	r.t.Helper()
	h := history.Open(r.engine.Paths().HistoryDir())
	head, err := h.Head()
	check(r.t, err)
	data, _, err := h.File(head, file)
	check(r.t, err)
	return string(data)
}

func effectsOf[E Effect](result Result) (effects []E) {
	for _, effect := range result.Effects {
		if effect, isOfType := effect.(E); isOfType {
			effects = append(effects, effect)
		}
	}
	return effects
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
