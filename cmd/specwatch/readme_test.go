package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var (
	digestComment = regexp.MustCompile(`<!-- [0-9a-f]{12} -->`)
	// A page's hidden comments say what a reader does with the block that follows, or which boxes they tick.
	readersStep = regexp.MustCompile("(?s)<!-- (save|shows|run|start)(?:: (.*?))? -->\n```\\w+\n(.*?)```|<!-- (tick): (.*?) -->|```(console)\n(.*?)```")
)

// hasLines reports whether a text has some lines in their order, whatever their digests.
func hasLines(text, want string) bool {
	text = digestComment.ReplaceAllString(text, "")
	for line := range strings.Lines(digestComment.ReplaceAllString(want, "")) {
		var found bool
		if _, text, found = strings.Cut(text, line); !found {
			return false
		}
	}
	return true
}

// follow does what a page of the manual tells its reader to do with a change.
func (w *workspace) follow(page, change string) {
	text, err := os.ReadFile("../../" + page)
	w.must(err)
	for _, step := range readersStep.FindAllStringSubmatch(string(text), -1) {
		verb, argument, block := step[1]+step[4]+step[6], step[2]+step[5], step[3]+step[7]
		switch verb {
		case "save":
			w.put(argument, block)
		case "shows":
			w.await(block, func() bool { return hasLines(w.read(argument), block) })
		case "run":
			w.run("sh", "-ec", block)
		case "start":
			args := strings.Split(w.run("sh", "-c", `printf '%s\n' `+block), "\n")
			w.start(args[1 : len(args)-1]...)
			w.awaitText("../log", "watching")
		case "tick":
			w.tick(change, strings.Split(argument, ", ")...)
		case "console":
			for _, exchange := range strings.Split("\n"+block, "\n$ ")[1:] {
				command, output, _ := strings.Cut(exchange, "\n")
				w.await(exchange, func() bool { return hasLines(w.run("sh", "-c", command), output) })
			}
		}
	}
}

func emptyWorkspace(t *testing.T) *workspace {
	w := newWorkspace(t)
	w.must(os.RemoveAll(w.path("openspec")))
	return w
}

func TestTheReadmesWalkThrough(t *testing.T) {
	t.Parallel()
	w := emptyWorkspace(t)
	w.start("watch")
	w.awaitText("../log", "watching")
	w.follow("README.md", "add-csv-export")
	w.awaitText("openspec/specs/reports/spec.md", "### Requirement: CSV export")
}

func TestTheTutorial(t *testing.T) {
	t.Parallel()
	w := emptyWorkspace(t)
	w.follow("docs/tutorial.md", "greet-by-name")
	w.awaitText("greet.sh", "# Usage")
	if log := w.read("../log"); strings.Contains(log, "WRN") {
		t.Errorf("the reader is shown a warning:\n%s", log)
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
