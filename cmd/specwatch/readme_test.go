package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// The walk-through's hidden comments say what a reader does with each block.
func TestTheReadmesWalkThrough(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.must(os.RemoveAll(w.path("openspec")))
	readme, err := os.ReadFile("../../README.md")
	w.must(err)
	w.start("watch")
	w.awaitText("../log", "watching")

	digest := regexp.MustCompile(`<!-- [0-9a-f]{12} -->`)
	holds := func(text, want string) bool {
		for line := range strings.Lines(digest.ReplaceAllString(want, "")) {
			var found bool
			if _, text, found = strings.Cut(digest.ReplaceAllString(text, ""), line); !found {
				return false
			}
		}
		return true
	}
	steps := regexp.MustCompile("(?s)<!-- (save|shows): (.*?) -->\n```\\w+\n(.*?)```|<!-- tick: (.*?) -->|```console\n\\$ specwatch (.*?)\n(.*?)```").
		FindAllStringSubmatch(string(readme), -1)
	for _, step := range steps {
		switch {
		case step[1] == "save":
			w.put(step[2], step[3])
		case step[1] == "shows":
			w.await(step[3], func() bool { return holds(w.read(step[2]), step[3]) })
		case step[4] != "":
			w.tick("add-csv-export", strings.Split(step[4], ", ")...)
		default:
			w.await(step[6], func() bool { return holds(w.run("specwatch", strings.Fields(step[5])...), step[6]) })
		}
	}
	if !strings.Contains(w.read("openspec/specs/reports/spec.md"), "### Requirement: CSV export") {
		t.Fatalf("%d steps did not reach the archive", len(steps))
	}
}

func TestTheManualsWorkflowPassesActionlint(t *testing.T) {
	manual, err := os.ReadFile("../../docs/teams.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(manual), "```yaml\nname:")
	workflow, _, _ := strings.Cut(rest, "```")
	lint := exec.CommandContext(t.Context(), tool(t, "actionlint"), "-")
	lint.Stdin = strings.NewReader("name:" + workflow)
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
