package phases_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

type noSpecs struct{}

func (noSpecs) Main(d merge.Domain) merge.Main { return merge.Main{Domain: d} }
func (noSpecs) Domains() []merge.Domain        { return nil }

// desk is a change that a person edits, with the sheet saved after each decision.
type desk struct {
	*testing.T
	phases.Snapshot
	phases.News
	files map[string]disk.File
	clock time.Time
	last  phases.Decision
}

const sheet = openspec.ApprovalsFile

func newDesk(t *testing.T, files ...string) *desk {
	graph := phases.GraphOf(openspec.BuiltIn())
	d := &desk{T: t, files: map[string]disk.File{}, clock: time.Unix(1e9, 0)}
	d.Snapshot = phases.Snapshot{Graph: graph, Gates: graph.DefaultGates(), Specs: noSpecs{}, Local: phases.Local{Live: true}}
	d.Results = func(spec.Digest) (*evidence.Index, bool) { return evidence.IndexOf(evidence.Results{}), true }
	for pair := range slices.Chunk(files, 2) {
		d.save(pair[0], pair[1])
	}
	return d.decide()
}

func (d *desk) save(file, text string) *desk {
	d.clock, d.Edited = d.clock.Add(time.Second), true
	d.files[file] = disk.File{Data: []byte(text), Modified: d.clock}
	return d
}

func (d *desk) text() string { return d.files[sheet].Text() }

// decide also holds that a second look finds nothing to do.
func (d *desk) decide() *desk {
	d.Helper()
	for again := range 2 {
		d.Change = openspec.ChangeOf("x", d.files)
		decision := phases.Decide(d.Snapshot, d.News)
		if again == 0 {
			d.last = decision
		} else if decision.Approvals.String() != d.text() || len(decision.Events) > 0 {
			d.Fatalf("not stable: %v\n%s\nbecame:\n%s", decision.Events, d.text(), decision.Approvals.String())
		}
		d.save(sheet, decision.Approvals.String())
		d.Local, d.Recorded, d.Edited, d.News = decision.Local, decision.Evidence, false, phases.News{}
	}
	return d
}

func (d *desk) edit(old, text string) *desk {
	d.Helper()
	if !strings.Contains(d.text(), old) {
		d.Fatalf("no %q in:\n%s", old, d.text())
	}
	return d.save(sheet, strings.Replace(d.text(), old, text, 1))
}

func (d *desk) tick(labels ...string) *desk {
	d.Helper()
	for _, label := range labels {
		d.edit("[ ] "+label, "[x] "+label)
	}
	return d
}

// note writes under a box.
func (d *desk) note(label, text string) *desk {
	return d.save(sheet, regexp.MustCompile(`(?m)^- \[.\] `+label+` .*$`).ReplaceAllString(d.text(), "$0\n"+text))
}

func (d *desk) is(id phases.ID, want phases.State) *desk {
	d.Helper()
	if got := d.last.State(id); got != want {
		d.Fatalf("%s is %s, want %s:\n%s", id, got, want, d.text())
	}
	return d
}

func (d *desk) shows(pattern string, want bool) *desk {
	d.Helper()
	if regexp.MustCompile("(?m)"+pattern).MatchString(d.text()) != want {
		d.Fatalf("match of %q is not %v:\n%s", pattern, want, d.text())
	}
	return d
}

var planned = []string{
	"proposal.md", "Why.\n", "specs/a/spec.md", "### Requirement: A\nIt SHALL.\n#### Scenario: s\n", "design.md", "How.\n", "tasks.md", "- [ ] One\n",
}

func TestFourArtifactsAreApprovedInOneSave(t *testing.T) {
	d := newDesk(t, planned...).is(phases.Proposal, phases.Review).is(phases.Tasks, phases.Blocked)
	d.tick("approve proposal", "approve specs", "approve design", "approve tasks").decide()
	if got, want := fmt.Sprint(d.last.Phases), "[{explore skipped} {proposal done} {specs done} {design done} {tasks done} {apply ready} {verify blocked} {archive blocked}]"; got != want {
		t.Fatal(got)
	}
	d.save("tasks.md", "- [x] One\n").decide().is(phases.Verify, phases.Skipped).is(phases.Archive, phases.Review)
	if d.tick("approve archive").decide(); !d.last.Archive {
		t.Fatal(d.last.Obstacles)
	}
	d.Local.Live = false
	if d.decide(); d.last.Archive {
		t.Fatal("a change that is not live is archived")
	}
}

func TestWhatCountsAsAnEdit(t *testing.T) {
	d := newDesk(t, planned...).tick("approve proposal", "approve specs", "approve design", "approve tasks").decide()
	d.save("proposal.md", "\ufeffWhy.  \r\n\r\n").save("tasks.md", "- [WIP] One").decide().is(phases.Tasks, phases.Done)
	d.save("proposal.md", "Why not.").decide().is(phases.Proposal, phases.Review).is(phases.Tasks, phases.Blocked)
	d.shows(`^>> Voided proposal`, true).shows(`^- \[x\] approve tasks`, true)
	d.tick("approve proposal").decide().is(phases.Tasks, phases.Done).shows("Voided", false)
	d.edit("[x] approve design", "[ ] approve design").decide().is(phases.Design, phases.Review)
}

func TestASkipEndsWhenTheArtifactArrives(t *testing.T) {
	d := newDesk(t, "proposal.md", "Why.").shows("skip", false).tick("approve proposal").decide()
	d.shows("skip proposal", false).tick("skip design").decide().is(phases.Design, phases.Skipped)
	d.save("design.md", "How.").decide().is(phases.Design, phases.Review).shows(`\] skip design`, false)
}

func TestLinesTypedByHand(t *testing.T) {
	for _, line := range []string{"- [x] approve proposal", "*   [X]  Approve  Proposal.", "1. [x] **approve** `proposal.md`", "+[x] approve proposal"} {
		newDesk(t, "proposal.md", "Why.", sheet, line).is(phases.Proposal, phases.Done).shows(`^- \[x\] approve proposal <!-- \w{12} -->$`, true)
	}
	for _, line := range []string{"- [x] approve proposal if Legal agrees", "- [x] approve all", "- [~] approve proposal", "- [x] approve proposal\n- [x] revise proposal"} {
		newDesk(t, "proposal.md", "Why.", sheet, line).is(phases.Proposal, phases.Review).shows(`^>> (Warning|Problem)`, true)
	}
	for _, line := range []string{"```\n- [x] approve proposal\n```", "<!--\n- [x] approve proposal\n-->", "> - [x] approve proposal"} {
		newDesk(t, "proposal.md", "Why.", sheet, line).is(phases.Proposal, phases.Review)
	}
	newDesk(t, sheet, "- [x] approve proposal", "proposal.md", "Why.").is(phases.Proposal, phases.Review).shows("typed before the last edit", true)

	// A tick for something that is not there yet does not wait for it.
	d := newDesk(t, "proposal.md", "Why.", sheet, "- [x] approve proposal\n- [x] approve design").shows("is not on offer", true)
	d.save("design.md", "How.").decide().is(phases.Design, phases.Review).shows("Notice", false)
}

func TestATypedLineCountsOnce(t *testing.T) {
	const line = "- [x] approve proposal\n"
	d := newDesk(t, "proposal.md", "Why.", sheet, line).is(phases.Proposal, phases.Done)
	d.save("proposal.md", "Why not.").decide().save(sheet, line).decide().is(phases.Proposal, phases.Review)
	d.save(sheet, d.text()+line).decide().is(phases.Proposal, phases.Done)
}

func TestAStaleBufferRepeatsNothing(t *testing.T) {
	d := newDesk(t, "proposal.md", "Why.").tick("revise proposal").note("revise proposal", "Shorter.").decide()
	d.is(phases.Proposal, phases.Ready).shows(`revise proposal.*\n  Shorter.$`, true)
	buffer := d.text()
	d.save("proposal.md", "So.").decide().is(phases.Proposal, phases.Review).shows("^ *Shorter", false)
	d.save(sheet, buffer).decide().is(phases.Proposal, phases.Review)
	d.save("proposal.md", "Why.").save(sheet, buffer).decide().is(phases.Proposal, phases.Review)
	d.tick("revise proposal").decide().is(phases.Proposal, phases.Ready)
}

func TestNotesForTextThatHasMovedOnAreKept(t *testing.T) {
	d := newDesk(t, "proposal.md", "Why.").tick("revise proposal").note("revise proposal", "  Shorter.")
	d.save("proposal.md", "So.").decide().is(phases.Proposal, phases.Review).shows(`^- \[ \] revise proposal.*\n  Shorter.$`, true)
	d.tick("approve proposal").decide().shows(`^Note on revise proposal:\n  Shorter.$`, true)
}

func TestPeoplesLinesSurvive(t *testing.T) {
	d := newDesk(t, planned...).edit("- [ ] approve proposal", "Above.\n\n- [ ] approve proposal").note("approve design", "  Under.\n\n  - [x] my own list")
	d.save(sheet, d.text()+"\nNext: ask the depot\n> Question: mine\n- [ ] my own box\n```\n").tick("approve design").decide()
	d.save("design.md", "").decide().save("design.md", "Again.").decide()
	for _, line := range []string{"Above.", "  Under.", "  - [x] my own list", "Next: ask the depot", "> Question: mine", "- [ ] my own box"} {
		if strings.Count(d.text(), "\n"+line+"\n") != 1 {
			t.Errorf("%q is not there once:\n%s", line, d.text())
		}
	}
}

func TestANoteFromACommandCannotTick(t *testing.T) {
	d := newDesk(t, planned...)
	d.Request.Ticks = []phases.Ask{{Label: phases.Design.Box(approvals.Revise), Note: "No.\n- [x] approve proposal <!-- " + string(d.last.Approvals.Boxes[0].Digest) + " -->"}}
	d.decide().decide().is(phases.Proposal, phases.Review)
}

func TestATickForOtherContentIsRefused(t *testing.T) {
	d := newDesk(t, "proposal.md", "Why.")
	seen := d.last.Approvals.Boxes[0]
	d.save("proposal.md", "So.").Request.Ticks = []phases.Ask{{Label: seen.Label, Digest: seen.Digest}}
	if d.decide().is(phases.Proposal, phases.Review); !strings.Contains(d.last.Refusals.Error(), "changed since you read it") {
		t.Fatal(d.last.Refusals)
	}
}

func TestFastForwardYieldsToAPerson(t *testing.T) {
	d := newDesk(t, planned...).tick("fast-forward").decide().is(phases.Tasks, phases.Done)
	d.edit("[x] approve design", "[ ] approve design").decide().decide().is(phases.Design, phases.Review)
}

func TestAnIdeaIsExploredFirst(t *testing.T) {
	d := newDesk(t, "idea.md", "Lights?").is(phases.Explore, phases.Ready).is(phases.Proposal, phases.Blocked)
	d.save("explore.md", "Options.").decide().is(phases.Explore, phases.Done).is(phases.Proposal, phases.Ready)
}

func TestGatesAfterThePlanning(t *testing.T) {
	d := newDesk(t, planned...)
	d.Gates = []phases.ID{phases.Apply}
	d.save("tasks.md", "- [x] One").decide().is(phases.Apply, phases.Review)
	if d.tick("approve apply").decide(); !d.last.Archive {
		t.Fatal(d.last.Obstacles)
	}
}

// tickedApproval matches every line that could approve something, and some that cannot.
var tickedApproval = regexp.MustCompile(`(?i)\[[ \t\\]*x[ \t\\]*\].*(approve|fast)`)

// FuzzSheet holds that any approvals.md settles, and that no text without a
// ticked approve or fast-forward box approves anything.
func FuzzSheet(f *testing.F) {
	f.Add("# x\n\nNext: a.\n\n>> Voided design: b\n- [x] approve proposal <!-- 3f9a1c2e4b5d --> ok\n- [X] revise design: c\n  d\n\n```\n- [x] omitted=keep\n")
	f.Add("- [x] fast forward\r\n<!--\r\n- [x] skip specs\r\n-->\r\n- [x] approve x\r\n  note")
	f.Add("# x\n\n- [ ] approve proposal\n- [ ] approve design\n- [ ] fast-forward\n")
	f.Add("- [~] approve proposal\n- [xx] approve proposal\nx approve proposal\n- [x] skip specs\n")
	f.Add("- [x] skip proposal\n- [x] retry proposal\n- [x]\napprove proposal\n")
	f.Fuzz(func(t *testing.T, text string) {
		mayApprove := tickedApproval.MatchString(disk.Decode([]byte(text)))
		files := map[string]disk.File{"proposal.md": {Data: []byte("Why.")}, "design.md": {Data: []byte("How.")}}
		graph := phases.GraphOf(openspec.BuiltIn())
		s := phases.Snapshot{Graph: graph, Gates: graph.DefaultGates(), Specs: noSpecs{}, Local: phases.Local{Live: true}}
		var sheets []string
		for next := text; len(sheets) < 5; sheets = append(sheets, next) {
			files[sheet] = disk.File{Data: []byte(next)}
			s.Change = openspec.ChangeOf("x", files)
			decision := phases.Decide(s, phases.News{})
			hasAdvanced := decision.Archive || decision.State(phases.Proposal).IsOver()
			if hasAdvanced && !mayApprove {
				t.Fatalf("advanced:\n%s", decision.Approvals.String())
			}
			next, s.Local = decision.Approvals.String(), decision.Local
		}
		if !approvals.Parse(sheets[3]).SameMeaning(approvals.Parse(sheets[4])) {
			t.Fatalf("%q\nbecomes\n%q", sheets[3], sheets[4])
		}
	})
}
