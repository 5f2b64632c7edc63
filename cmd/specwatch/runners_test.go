package main

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"specwatch/phases/evidence"
)

// Each project in testdata/runners has the same tests, and a report that cites them as its runner's users would.
var statesInEveryRunner = map[string]evidence.State{
	"Passing": evidence.Passed, "Failing": evidence.Failed, "Skipped": evidence.Missing, "Parameterised": evidence.Passed,
	"One bad parameter": evidence.Failed, "Nested": evidence.Passed, "Invented": evidence.Missing, "Read": evidence.Manual, "Forgotten": evidence.None,
}

func TestTheCommandsThatInitWritesGiveEachScenarioItsState(t *testing.T) {
	programs := map[string]string{"go": "go", "pytest": "pytest", "jest": "jest", "vitest": "vitest", "node": "npm", "cargo": "cargo"}
	for runner, program := range programs {
		t.Run(runner, func(t *testing.T) {
			tool(t, program)
			if runner == "pytest" && os.Getenv("CI") == "" && exec.Command("python", "-m", "pytest", "--version").Run() != nil {
				t.Skip("this python has no pytest")
			}
			t.Parallel()
			w := projectOf(t, runner)
			w.run("specwatch", "init")
			w.run("specwatch", "trust", "--yes")
			if out, err := w.command("specwatch", "archive", "doors", "--yes").CombinedOutput(); err == nil {
				t.Fatalf("it was archived:\n%s", out)
			}
			var status struct {
				Scenarios []evidence.Scenario
				Failures  []evidence.Failure
			}
			w.must(json.Unmarshal([]byte(w.run("specwatch", "status", "doors", "--json")), &status))
			if len(status.Scenarios) != len(statesInEveryRunner) {
				t.Errorf("the scenarios are %+v", status.Scenarios)
			}
			for _, s := range status.Scenarios {
				if s.State != statesInEveryRunner[s.Name] {
					t.Errorf("%s is %s: %s %q", s.Name, s.State, s.Why, s.Tests)
				}
			}
			if !slices.ContainsFunc(status.Failures, func(f evidence.Failure) bool { return strings.Contains(f.Output, "the door has stuck") }) {
				t.Errorf("the failures are %+v", status.Failures)
			}
			if left := w.run("git", "status", "--porcelain"); strings.Contains(left, "results") {
				t.Errorf("git says:\n%s", left)
			}
		})
	}
}

func projectOf(t *testing.T, runner string) *workspace {
	w := newWorkspace(t)
	project, err := txtar.ParseFile("testdata/runners/" + runner + ".txtar")
	w.must(err)
	w.must(txtar.Write(project, w.root))
	delta := "## ADDED Requirements\n### Requirement: Doors\nThe doors SHALL work.\n"
	for name := range statesInEveryRunner {
		delta += "\n#### Scenario: " + name + "\n- **WHEN** it is used\n- **THEN** it works\n"
	}
	w.change("doors", map[string]string{"locker": delta})
	w.must(os.Rename(w.path("report.md"), w.path("openspec/changes/doors/verify-report.md")))
	w.commitAll()

	// The toolchains, and Go's cache, are in the real home.
	home, err := os.UserHomeDir()
	w.must(err)
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	w.must(err)
	w.env = append(w.env, "GOCACHE="+strings.TrimSpace(string(cache)), "RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")))
	return w
}
