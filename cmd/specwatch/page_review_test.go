package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const weekDir = "openspec/changes/week/"

func holding(days string) string {
	return "## MODIFIED Requirements\n" + requirement("Hold time", "hold a parcel for "+days+" days")
}

func TestClickingAChangeToTheArchive(t *testing.T) {
	t.Parallel()
	for name, browse := range map[string]func(*workspace, string) tab{"chromium": (*workspace).browse, "firefox": (*workspace).browseInFirefox} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			w.put("openspec/config.yaml", "specwatch:\n  verify:\n    test_command: echo all is well\n")
			w.run("specwatch", "trust", "--yes")
			clickToTheArchive(browse(w, w.serve()))
		})
	}
}

func clickToTheArchive(page tab) {
	page.sees("no changes yet")
	page.change("week", map[string]string{"locker": holding("7")})
	page.clickOn("#waiting a")
	page.click("tick-approve proposal")
	page.has("#phase-proposal .given", "approve proposal by Tester")

	// An edit appears with no reload, and the note that is being typed stays, with the focus.
	page.click("specs/locker/spec.md:3")
	page.press("Make it eight")
	page.put(weekDir+"proposal.md", strings.Replace(finishedProposal, "every survey", "one letter", 1))
	page.has("#phase-proposal .unseen :is(del, ins)", `^every survey\|one letter$`)
	page.put(weekDir+"specs/locker/spec.md", "\n"+holding("7"))
	page.has(".draft span", "line 4")
	page.until(`document.activeElement.value == "Make it eight"`)
	page.clickOn("#phase-proposal [data-seen]")
	page.lacks("#phase-proposal .unseen")
	page.click("tick-approve proposal")

	// Notes go together, and the next round shows each beside what has changed.
	page.click("note-specs")
	page.press("Say why")
	page.sees("2 unsent notes")
	page.click("send-notes")
	page.awaitText(weekDir+"approvals.md", `(?s)\[x\] revise specs.*  specs/locker/spec.md:4 Make it eight\n\n  Say why`)
	page.lacks(".draft")
	page.put(weekDir+"specs/locker/spec.md", holding("8"))
	page.has("#notes-specs", `Make it eight.*-The locker SHALL hold a parcel for 7.*\+The locker SHALL hold a parcel for 8.*Say why`)
	page.open(page.eval("location.href"))
	page.has("#edits-specs :is(del, ins)", `^7\|8$`)

	page.has("#questions del", "sent back")
	for _, box := range []string{"approve specs", "skip design", "approve tasks", "answer omitted:locker/hold-time=drop", "answer omitted:locker/hold-time=keep"} {
		page.click("tick-" + box)
		page.awaitText(weekDir+"approvals.md", `\[x\] `+box)
	}
	page.clickOn("#log-verify summary")
	page.has(".log", "all is well")
	page.open(page.eval("location.href"))
	page.confirm("tick-approve archive")
	page.sees("week archived")
	if merged := page.read("openspec/specs/locker/spec.md"); !matches(`(?s)8 days.*Expiry`, merged) {
		page.Error(merged)
	}

	page.press("/")
	page.until(`document.activeElement.id == "search" && !document.activeElement.select()`)
	page.press("8 DAYS" + kb.Enter)
	page.sees("1 result for.*Hold time")
	page.clickOn("article a")
	page.sees("Last modified by [0-9-]+week")
}

func TestAStalePageCannotApprove(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.change("x", nil)
	page := w.browse(w.serve() + "change?name=x")
	// A hidden tab hears no news.
	page.eval(`Object.defineProperty(document, "hidden", {value: true}) && document.dispatchEvent(new Event("visibilitychange"))`)
	page.until(`document.hidden`)
	w.put("openspec/changes/x/proposal.md", finishedProposal+"- And give away the keys.\n")
	page.click("tick-approve proposal")
	page.has("#told.error", "changed since you read it")
	page.has(".unseen ins", "give away the keys")

	// The notice lasts, and neither a click nor a key gets past it.
	w.put("openspec/changes/x/notes.md", "An aside.")
	page.click("tick-approve proposal")
	page.eval(`document.getElementById("box-approve proposal").requestSubmit()`)
	page.click("tick-approve tasks")
	page.has(".given", "approve tasks")
	if ticks := w.read("openspec/changes/x/approvals.md"); strings.Contains(ticks, "[x] approve proposal") {
		t.Error(ticks)
	}
}

func TestTheArchiveIsConfirmedApart(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.change("week", adding("week"))
	w.run("specwatch", "approve", "week", "proposal", "specs")
	w.run("specwatch", "skip", "week", "design")
	page := w.browse(w.serve() + "change?name=week")
	page.click("tick-approve tasks")
	page.click("tick-approve archive")
	page.until(`document.activeElement.id == "confirm-no"`)
	page.press(kb.Enter)
	page.lacks("#confirm[open]")

	// A Cancel does not answer the next question too, however soon that comes.
	page.click("tick-approve archive")
	page.eval(`["confirm-no", "tick-approve archive"].forEach(id => document.getElementById(id).click())`)

	// What is confirmed is what was on the screen at the click.
	w.put("openspec/specs/locker/spec.md", w.read("openspec/specs/locker/spec.md")+"\n"+requirement("week", "do otherwise"))
	page.has("#questions", "keep what the spec has now")
	page.click("confirm-yes")
	page.has("#told.error", "cannot approve archive")
	if w.read(weekDir+"proposal.md") == "" {
		t.Error("it has been archived")
	}
}

func TestAVoidedApprovalShowsItsDiff(t *testing.T) {
	t.Parallel()
	edited := strings.Replace(finishedProposal, "every survey", "one letter", 1)
	t.Run("through git", func(t *testing.T) {
		t.Parallel()
		theirs, w := newWorkspace(t), newWorkspace(t)
		theirs.change("week", nil)
		theirs.run("specwatch", "approve", "week", "proposal")
		theirs.commitAll()
		theirs.put(weekDir+"proposal.md", edited)
		theirs.run("git", "commit", "-qam", "edit")
		w.must(os.RemoveAll(w.root))
		theirs.run("git", "clone", "-q", ".", w.root)
		page := w.browse(w.serve() + "change?name=week")
		page.has("#edits-proposal :is(del, ins)", `^every survey\|one letter$`)
		page.click("continue")
		w.awaitText(weekDir+"approvals.md", `\[ \] approve proposal`)
		page.lacks("#continue")
		page.has("#edits-proposal :is(del, ins)", `^every survey\|one letter$`)
	})
	t.Run("from an editor", func(t *testing.T) {
		t.Parallel()
		w := newWorkspace(t)
		w.change("week", nil)
		w.run("specwatch", "continue", "week")
		address := w.serve() + "change?name=week"
		page := w.browse(address)
		w.tick("week", "approve proposal")
		page.has(".given", "by Tester")
		w.await("the commit", func() bool { return strings.Contains(w.run("specwatch", "log", "week"), "approve proposal") })
		w.put(weekDir+"proposal.md", edited)
		page.open(address)
		page.has("#edits-proposal :is(del, ins)", `^every survey\|one letter$`)
	})
}

func TestANoteOutlastsAKilledPageAndGoesWithAnApproval(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.change("week", nil)
	address, process := w.serveProcess()
	page := w.browse(address + "change?name=week")
	page.click("note-proposal")
	page.press("Fine, but tell Legal")
	w.kill(process)
	page.sees("not answering")
	w.put(weekDir+"tasks.md", "- [x] 1.1 Build it twice\n")
	if again := w.serve(); again != address {
		t.Fatal(again, address)
	}
	page.has("#phase-tasks .unseen", "read it again")
	page.lacks("#lost:not([hidden])")
	page.open(address + "change?name=week")
	page.click("tick-approve proposal")
	page.has(".given blockquote", "tell Legal")
	w.awaitText(weekDir+"approvals.md", `\[x\] approve proposal.*\n  Fine, but tell Legal`)
	page.lacks("#drafts:not([hidden])")
	page.click("withdraw-approve proposal")
	w.awaitText(weekDir+"approvals.md", `\[ \] approve proposal`)
}

func TestReviewingByKeyboard(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.change("week", nil)
	page := w.browse(w.serve())
	tabTo := func(selector string) {
		t.Helper()
		page.awaitCalm()
		page.until(fmt.Sprintf("!!document.querySelector(%q)", selector))
		for presses := 0; page.eval(fmt.Sprintf("document.activeElement.matches(%q)", selector)) != "true"; presses++ {
			if presses > 60 {
				t.Fatal("Tab does not reach", selector)
			}
			page.press(kb.Tab)
		}
		page.press(kb.Enter)
	}
	tabTo("#waiting a")
	tabTo("[data-lines]")
	page.press(kb.ArrowDown + kb.Enter + "Which surveys?")
	page.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	w.awaitText(weekDir+"approvals.md", `proposal.md:2 Which surveys\?`)
	page.lacks(".draft")
	tabTo("[id='tick-approve tasks']")
	page.has(".given", "approve tasks")
	tabTo("#drop")
	tabTo("#confirm-yes")
	page.has("#history", "week: drop")
}

func TestAConflictShowsOnlyWhatItsAnswerDecides(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	base := w.read("openspec/specs/locker/spec.md")
	delta := "## MODIFIED Requirements\n" + base[strings.Index(base, "### Requirement: Hold"):strings.Index(base, "### Requirement: Door")]
	w.change("week", map[string]string{"locker": strings.Replace(delta, "3 days", "7 days", 1)})
	w.change("five", map[string]string{"locker": strings.NewReplacer("3 days", "5 days", "sent back", "returned").Replace(delta)})
	w.run("specwatch", "continue", "week")
	w.run("specwatch", "archive", "five", "--yes")
	page := w.browse(w.serve() + "change?name=week")
	page.has("#questions :is(del, ins)", `^3\|5\|3\|7$`)
	page.has("#questions", `Originally.*3 days.*The spec now.*This change.*was [0-9-]+five.*keep what the spec has now.*use what this change has`)
	page.click("tick-answer conflict:locker/hold-time=change")
	page.has("#questions .given", "use what this change has")
	page.confirm("rebase")
	w.awaitText(weekDir+"specs/locker/spec.md", `(?s)7 days.*returned`)
}

func TestEarlierVersionsAndReusedNames(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for _, round := range []string{"first", "second"} {
		w.change("week", adding(round))
		w.put(weekDir+round+".md", "Of the "+round+" round.\n")
		w.run("specwatch", "archive", "week", "--yes")
	}
	address := w.serve()
	page := w.browse(address)
	page.click("kind-fix")
	page.click("new-title")
	page.press("Week" + kb.Tab + "The door sticks")
	page.click("begin")
	page.has("#idea", "The door sticks")
	w.awaitText(weekDir+".openspec.yaml", "schema: fix")
	w.put(weekDir+"idea.md", "The door squeaks\n")
	w.run("specwatch", "continue", "week")

	page.click("tab-history")
	page.has("#history a", `^week: update idea.md\|week: add [^|]*idea.md$`)
	page.clickOn("#history li:last-child a")
	page.has("#edits :is(del, ins)", `^sticks\|squeaks$`)
	page.confirm("restore-idea.md")
	page.has("#idea", "The door sticks")
	page.confirm("drop")
	page.clickOn("#history a")
	page.confirm("restore")
	page.has("#idea", "The door sticks")
	page.confirm("drop")
	page.has("#history", "drop")

	for child, round := range map[string]string{"first-child": "second", "last-child": "first"} {
		page.open(address + "archive")
		page.clickOn(".rows li:" + child + " a")
		page.click("tab-history")
		page.has("#history a", `^week: archive\|[^|]*`+round+`.md[^|]*$`)
	}
	page.open(address + "archive?q=second+ROUND")
	page.has("mark", `^second\|round$`)
	page.clickOn("article a")
	page.confirm("unarchive")
	page.has("#phase-archive", "approve archive")
}
