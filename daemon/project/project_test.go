package project_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/state"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

const (
	changeDir = "openspec/changes/night-light"
	specFile  = "openspec/specs/locker/spec.md"

	requirement = `### Requirement: Light
The locker SHALL light an open box.

#### Scenario: Night
- **WHEN** a door opens after dark
- **THEN** the box is lit
`
)

func TestAChangeGoesFromNewToTheArchive(t *testing.T) {
	p, ctx := newProject(t, func(project.Notice) {}), t.Context()
	result, err := p.New(ctx, change.Beginning{Title: "Night light"})
	must(t, err)
	equal(t, "the name", result.Change, "night-light")
	equal(t, "live", result.Status.Live, true)
	writePlan(t, p)

	for _, step := range []struct {
		box  approvals.Label
		next phases.ID
	}{
		{phases.Proposal.Box(approvals.Approve), phases.Specs},
		{phases.Specs.Box(approvals.Approve), phases.Design},
		{phases.Design.Box(approvals.Skip), phases.Tasks},
		{phases.Tasks.Box(approvals.Approve), phases.Apply},
	} {
		result, err := p.Act(ctx, "night-light", phases.Request{Ticks: []phases.Ask{{Label: step.box}}})
		must(t, err)
		equal(t, "the phase after "+step.box.String(), result.Status.Current(), step.next)
	}

	if _, err := p.Archive(ctx, "night-light", phases.Request{Yes: true}); err == nil {
		t.Fatal("it was archived with a task open")
	}
	equal(t, "a spec exists after the refusal", state.Exists(filepath.Join(p.Root, specFile)), false)

	write(t, p.Root, changeDir+"/tasks.md", "- [x] 1.1 Fit the light\n")
	result, err = p.Archive(ctx, "night-light", phases.Request{Yes: true})
	must(t, err)
	equal(t, "the archived tasks", read(t, p.Root, result.ArchivedTo+"/tasks.md"), "- [x] 1.1 Fit the light\n")
	equal(t, "the change's folder is left", state.Exists(filepath.Join(p.Root, changeDir)), false)
	if spec := read(t, p.Root, specFile); !strings.Contains(spec, requirement) {
		t.Errorf("the spec lacks the requirement:\n%s", spec)
	}
}

func TestWarningsReachTheHearerOnlyWhenTheOperationFails(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for sh")
	}
	var mutex sync.Mutex
	var heard diag.Problems
	p, ctx := newProject(t, func(notice project.Notice) {
		mutex.Lock()
		defer mutex.Unlock()
		heard = append(heard, notice.Warnings...)
	}), t.Context()
	write(t, p.Root, "openspec/config.yaml", `specwatch:
  verify: {test_command: exit 1}
  hooks: {phase_failed: exit 2, archived: exit 3}
`)
	policy, err := p.Policy(ctx)
	must(t, err)
	must(t, p.Trust(ctx, policy.Asked))
	writePlan(t, p)
	write(t, p.Root, changeDir+"/tasks.md", "- [x] 1.1 Fit the light\n")

	if _, err := p.Archive(ctx, "night-light", phases.Request{Yes: true}); err == nil {
		t.Fatal("it was archived though the tests fail")
	}
	equal(t, "heard of the refusal", codesOf(heard), []diag.Code{diag.HookFailed})

	heard = nil
	result, err := p.Archive(ctx, "night-light", phases.Request{Yes: true, Force: true})
	must(t, err)
	equal(t, "the warnings of the archive", codesOf(result.Warnings), []diag.Code{diag.Waived, diag.HookFailed})
	equal(t, "heard of the archive", codesOf(heard), nil)
}

// newProject is an empty git repository, with a user of its own.
func newProject(t *testing.T, hear project.Hearer) *project.Project {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	user := state.User{Home: home, Config: filepath.Join(home, "config"), State: filepath.Join(home, "state")}
	at, err := user.ProjectAt(t.TempDir())
	must(t, err)
	gitInit(t, at.Root)
	p := project.New(at, hear)
	_, err = p.Init(t.Context())
	must(t, err)
	return p
}

// writePlan writes a proposal, a delta and one open task.
func writePlan(t *testing.T, p *project.Project) {
	t.Helper()
	write(t, p.Root, changeDir+"/proposal.md", "## Why\nThe boxes are dark at night.\n")
	write(t, p.Root, changeDir+"/specs/locker/spec.md", "## ADDED Requirements\n\n"+requirement)
	write(t, p.Root, changeDir+"/tasks.md", "- [ ] 1.1 Fit the light\n")
}

func gitInit(t *testing.T, dir string) {
	t.Helper()
	if output, err := exec.Command("git", "init", "-q", dir).CombinedOutput(); err != nil {
		t.Fatalf("git init: %v\n%s", err, output)
	}
}

func write(t *testing.T, dir, file, text string) {
	t.Helper()
	path := filepath.Join(dir, file)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func read(t *testing.T, dir, file string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, file))
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\ngot  %+v\nwant %+v", what, got, want)
	}
}

func codesOf(problems diag.Problems) (codes []diag.Code) {
	for _, problem := range problems {
		codes = append(codes, problem.Code)
	}
	return codes
}
