package main

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestNoNoteGoesAstray(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.change("week", adding("week"))
	const design = "# Admin\nWHEN an admin asks\nTHEN it opens\n# Guest\nWHEN a guest asks\nTHEN it opens\n"
	w.put(weekDir+"design.md", design)
	page := w.browse(w.serve() + "change?name=week")

	// A note stays with its own line, where another reads the same.
	page.click("design.md:6")
	page.press("Refuse guests" + kb.Enter + "proposal.md:2 says so")
	w.put(weekDir+"design.md", "One\nTwo\nThree\n"+design)
	page.has(".draft span", "line 9")
	page.click("send-notes")
	w.awaitText(weekDir+"approvals.md", "design.md:9 Refuse guests")
	page.has("#notes-design .said", `^Refuse guests[^|]*says so$`)

	// One that is withdrawn comes back to be edited, and one whose box goes stays in sight.
	page.click("withdraw-revise design")
	page.until(`document.querySelector(".draft textarea").value.includes("Refuse guests")`)
	if left := w.read(weekDir + "approvals.md"); strings.Contains(left, "Refuse guests") {
		t.Error(left)
	}
	page.clickOn(".draft button")
	page.click("note-tasks")
	page.press("Who tests it?")
	w.run("specwatch", "approve", "week", "proposal", "specs", "design", "tasks")
	page.has("#phase-tasks .draft span", "Your note on tasks")

	page.confirm("tick-approve archive")
	page.sees("week archived")
	if kept := w.run("sh", "-c", "cat openspec/changes/archive/*/approvals.md"); !strings.Contains(kept, "Who tests it?") {
		t.Error(kept)
	}
}

func TestAnImageFollowsItsFile(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.change("week", nil)
	w.put(weekDir+"proposal.md", finishedProposal+"\n![mock](door.svg)\n")
	w.put(weekDir+"door.svg", `<svg xmlns="http://www.w3.org/2000/svg" width="10" height="10"/>`)
	page := w.browse(w.serve() + "change?name=week")
	w.put(weekDir+"door.svg", `<svg xmlns="http://www.w3.org/2000/svg" width="20" height="10"/>`)
	page.until(`document.querySelector(".text img").naturalWidth == 20`)
	page.has("#phase-proposal .unseen", "door.svg")
}
