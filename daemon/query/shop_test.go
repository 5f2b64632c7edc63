package query_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"specwatch/daemon/change"
	"specwatch/daemon/query"
	"specwatch/daemon/state"
	"specwatch/openspec/diag"
)

const (
	specFile = "openspec/specs/locker/spec.md"
	changes  = "openspec/changes/"
	proposal = changes + "longer-hold/proposal.md"
	delta    = changes + "longer-hold/specs/locker/spec.md"
	tasks    = changes + "longer-hold/tasks.md"
)

const lockerSpec = `# Locker Specification

## Purpose
A parcel locker holds deliveries safely until their recipients come to collect them.

## Requirements

### Requirement: Hold time
The locker SHALL hold a parcel for 3 days.

#### Scenario: Expiry
- **WHEN** the hold time has passed
- **THEN** the parcel is sent back

### Requirement: Door code
The locker SHALL open for the parcel's code.

#### Scenario: Good code
- **WHEN** the right code is typed
- **THEN** the door opens
`

// holdFor is a delta that changes the hold time.
func holdFor(time string) string {
	return `## MODIFIED Requirements

### Requirement: Hold time
The locker SHALL hold a parcel for ` + time + `.

#### Scenario: Expiry
- **WHEN** the hold time has passed
- **THEN** the parcel is sent back
`
}

// shop is a project with one spec, and one change that has half of its tasks done.
type shop struct {
	*query.Queries
	engine *change.Engine
	root   string
}

func newShop(t *testing.T) shop {
	t.Helper()
	project := newProject(t)
	write(t, project.Root, specFile, lockerSpec)
	write(t, project.Root, proposal, "## Why\nThree days is too short.\n")
	write(t, project.Root, delta, holdFor("7 days"))
	write(t, project.Root, tasks, "- [x] 1.1 Change the timer\n- [ ] 1.2 Change the sign\n")
	engine := change.NewEngine(project, func(_ context.Context, result change.Result) {
		t.Errorf("an unexpected notice: %+v", result)
	})
	return shop{Queries: query.New(engine), engine: engine, root: project.Root}
}

// addChange writes a change with a proposal and a delta for the locker.
func (s shop) addChange(t *testing.T, name, deltaText string) {
	t.Helper()
	write(t, s.root, changes+name+"/proposal.md", "## Why\nThe customers have asked for it.\n")
	write(t, s.root, changes+name+"/specs/locker/spec.md", deltaText)
}

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	command := exec.Command("git", append([]string{"-c", "user.name=Tester", "-c", "user.email=tester@example.com"}, args...)...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

// newProject is an empty folder outside git, with a user of its own.
func newProject(t *testing.T) state.Project {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	user := state.User{Home: home, Config: filepath.Join(home, "config"), State: filepath.Join(home, "state")}
	project, err := user.ProjectAt(t.TempDir())
	must(t, err)
	return project
}

func write(t *testing.T, dir, file, text string) {
	t.Helper()
	path := filepath.Join(dir, file)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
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
