package main

import (
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
)

// The OpenSpec CLI works beside the daemon, and accepts what specwatch merges.
func TestBesideTheOpenSpecCLI(t *testing.T) {
	t.Parallel()
	openspec := tool(t, "openspec")
	w := newWorkspace(t)
	w.run("specwatch", "init")
	w.start("watch")
	w.change("rework", map[string]string{
		"locker": "## ADDED Requirements\n\n" + requirement("Light", "shine") +
			"\n## MODIFIED Requirements\n\n### Requirement: Hold time\nThe locker SHALL hold a parcel for 7 days.\n\n#### Scenario: Expiry\n- **WHEN** a week has passed\n- **THEN** the parcel is sent back\n" +
			"\n## RENAMED Requirements\n\n- FROM: `### Requirement: Door code`\n- TO: `### Requirement: Pickup code`\n",
		"shop/till": "## ADDED Requirements\n\n" + requirement("Fee", "charge"),
	})
	w.tick("rework", "approve proposal", "approve specs", "skip design", "approve tasks")
	w.awaitText("openspec/changes/rework/approvals.md", "approve archive")

	var ours, theirs struct {
		Changes []struct {
			Name, Status               string
			CompletedTasks, TotalTasks int
		}
	}
	w.must(json.Unmarshal([]byte(w.run("specwatch", "list", "--json")), &ours))
	w.must(json.Unmarshal([]byte(w.run(openspec, "list", "--json")), &theirs))
	if len(ours.Changes) != 1 || !reflect.DeepEqual(ours, theirs) {
		t.Errorf("we list %+v, and it lists %+v", ours, theirs)
	}
	w.run(openspec, "validate", "--all", "--strict")
	out, err := w.command(openspec, "instructions", "design", "--change", "rework").CombinedOutput()
	if w.must(err); matches(`(?i)^(warning|invalid|unknown|rules for)`, string(out)) {
		t.Errorf("it does not like our config:\n%s", out)
	}

	w.tick("rework", "approve archive")
	w.awaitText("../log", "archived as")
	w.change("trim", map[string]string{"locker": "## REMOVED Requirements\n\n### Requirement: Pickup code\n**Reason**: unused\n"})
	w.run("specwatch", "archive", "trim", "--yes")
	if out := w.run(openspec, "validate", "--all", "--strict"); !strings.Contains(out, "2 passed") {
		t.Error(out)
	}
}

// fieldsOf lists a JSON document's values by their paths.
func fieldsOf(tb testing.TB, document string) map[string]string {
	fields := map[string]string{}
	for decoder := jsontext.NewDecoder(strings.NewReader(document)); ; {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return fields
		}
		if err != nil {
			tb.Fatal(err, document)
		}
		kind, length := decoder.StackIndex(decoder.StackDepth())
		isName := kind == '{' && length%2 == 1
		if !isName && !strings.ContainsAny(token.Kind().String(), "{}[]") {
			fields[string(decoder.StackPointer())] = token.String()
		}
	}
}

// sameAsOpenSpec runs a command in both programs, and wants each field of theirs in ours. undo, if set, runs between them.
func (w *workspace) sameAsOpenSpec(command string, undo func()) {
	w.Helper()
	args := append(strings.Fields(command), "--json")
	theirs, theirErr := w.command(tool(w, "openspec"), args...).Output()
	if undo != nil {
		undo()
	}
	ours, ourErr := w.command("specwatch", args...).Output()
	if (theirErr == nil) != (ourErr == nil) {
		w.Errorf("%s: it ends with %v, and we with %v", command, theirErr, ourErr)
	}
	ourFields := fieldsOf(w, string(ours))
	for path, want := range fieldsOf(w, string(theirs)) {
		got, isThere := ourFields[path]
		mayDiffer := matches(`/(durationMs|lastModified|nextSteps/0|message|fix)$`, path)
		if !strings.Contains(path, "/actionContext/") && (!isThere || got != want && !mayDiffer) {
			w.Errorf("%s: %s is %q, and we give %q", command, path, want, got)
		}
	}
}

// A script for the OpenSpec CLI finds its flags and fields, with a store, a schema of the user's and several task lists.
func TestAScriptForTheOpenSpecCLI(t *testing.T) {
	t.Parallel()
	openspec := tool(t, "openspec")
	w := newWorkspace(t)
	locker := w.read("openspec/specs/locker/spec.md")
	w.must(os.RemoveAll(w.path("openspec")))
	w.run(openspec, "store", "setup", "plans", "--path", w.path("../plans"))
	w.put("openspec/config.yaml", "store: plans\n")
	w.put("../plans/openspec/specs/locker/spec.md", locker)
	w.put("../home/.local/share/openspec/schemas/layered/schema.yaml", `name: layered
version: 1
artifacts:
  - {id: proposal, generates: proposal.md, description: Why, template: p.md, requires: []}
  - {id: specs, generates: "specs/**/*.md", description: What, template: s.md, requires: [proposal]}
  - {id: tasks, generates: "**/tasks.md", description: How, template: t.md, requires: [specs]}
apply: {requires: [tasks], tracks: "**/tasks.md"}
`)
	const dir = "../plans/openspec/changes/bell/"
	w.sameAsOpenSpec("new change bell --schema layered --goal Ring --description Loud", func() { w.must(os.RemoveAll(w.path(dir))) })
	w.sameAsOpenSpec("status --change bell", nil)
	w.put(dir+"proposal.md", finishedProposal)
	w.put(dir+"specs/locker/spec.md", "## ADDED Requirements\n\n"+requirement("Bell", "ring")+
		"\n## RENAMED Requirements\n\n- FROM: `### Requirement: Door code`\n- TO: `### Requirement: Pickup code`\n")
	w.put(dir+"api/tasks.md", "- [x] 1.1 Route\n- [ ] 1.2 Handler\n")
	w.put(dir+"web/tasks.md", "- [x] 2.1 Form\n")
	for _, command := range []string{
		"list --sort name --changes", "list --specs --store plans", "status --change bell", "status --all",
		"show bell --deltas-only --no-interactive", "show locker --type spec", "show locker --no-scenarios", "show locker -r 2",
		"validate bell --strict --no-interactive", "validate --all --concurrency 2", "validate --changes --report findings", "--no-color validate --archived",
	} {
		w.sameAsOpenSpec(command, nil)
	}

	w.put(dir+"api/tasks.md", "- [x] 1.1 Route\n- [x] 1.2 Handler\n")
	plans := w.path("../plans")
	w.run("git", "-C", plans, "add", "-A")
	w.run("git", "-C", plans, "commit", "-qm", "bell")
	undo := func() {
		w.run("git", "-C", plans, "checkout", "-q", ".")
		w.run("git", "-C", plans, "clean", "-fdq")
	}
	w.sameAsOpenSpec("archive bell -y --skip-specs", undo)
	undo()
	w.sameAsOpenSpec("archive bell -y", undo)
	if out := w.run(openspec, "validate", "--specs", "--strict"); !strings.Contains(out, "1 passed") || w.read("openspec/changes/bell/proposal.md") != "" {
		t.Error(out)
	}
}

func TestTheOpenSpecCLIReadsTheManualsConfig(t *testing.T) {
	t.Parallel()
	openspec := tool(t, "openspec")
	manual, err := os.ReadFile("../../docs/config.md")
	w := newWorkspace(t)
	w.must(err)
	_, example, _ := strings.Cut(string(manual), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	w.put("openspec/config.yaml", example)
	w.change("week", nil)
	for _, command := range [][]string{{openspec, "instructions", "specs", "--change", "week"}, {"specwatch", "prompt", "week", "specs"}} {
		out, err := w.command(command[0], command[1:]...).CombinedOutput()
		if err != nil || !strings.Contains(string(out), "Give every limit as a number") || matches(`(?im)^(warning|invalid|unknown|rules for)`, string(out)) {
			t.Errorf("%s: %v\n%s", command[0], err, out)
		}
	}
}
