package main

import (
	"strings"
	"testing"
)

func TestReviewingCodeOnThePage(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.put("app.txt", "one\ntwo\nthree\nfour\n")
	w.put("gone.txt", "old\n")
	w.commitAll()
	address := w.serve()
	const script = `if grep -q 'Spell it out'; then printf 'zero\none\nline TWO\nthree\n' >app.txt; else
		printf 'one\nline 2\nthree\n' >app.txt; rm gone.txt; printf '<b>\342\200\256' >'café "x".sh'; chmod +x caf*; printf '\0' >logo.bin; fi`
	w.start(append([]string{"watch"}, applyAgent(script)...)...)
	w.awaitText("../log", "watching")
	w.plan("week")
	page := w.browse(address + "change?name=week")
	page.has("#scenarios", "no evidence.*Usual")
	page.has("#phase-archive", "approve archive")
	page.click("read-code")
	page.has(".patch summary", `app.txt \+1 −2 \|café "x".sh \+1 −0 new, executable\|gone.txt \+0 −1 deleted\|logo.bin \+0 −0 new, binary`)
	page.until(`document.querySelector(".control").dataset.name == "U+202E" && !document.querySelector(".row b")`)

	page.clickOn(".plus .line")
	page.press("Spell it out")
	page.clickOn(".minus [data-old='4']")
	page.press("Why drop it?")
	page.click("tick-revise apply")
	page.has(".row + .note", "Earlier note the line has changed.*Spell it out")
	page.has("#notes", "removed line “four”.*Why drop it")

	// The new round came while the page was open, and the archive's button knows.
	page.click("since-notes")
	page.has(".plus, .minus", `zero\|line 2\|line TWO$`)
	page.has(".row mark", `^2\|TWO$`)
	page.click("tab-change")
	page.has("#phase-archive", "approve archive")
	w.put("../path", strings.TrimSpace(w.run("specwatch", "workspace", "week")))
	w.run("sh", "-c", `echo sly >>"$(cat ../path)/app.txt"`)
	page.has("#phase-apply .unseen .plus", "^sly$")
	page.click("tab-history")
	page.click("tab-change")
	page.has("#phase-apply .unseen .plus", "^sly$")
	page.clickOn("#phase-apply [data-seen]")
	page.lacks("#phase-apply .unseen")
}

func TestFailingTestsAndAWaiverOnThePage(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.put("results.sh", `printf 'TAP version 13\nnot ok 1 - door opens\n  ---\n  error: wanted 7\n  ...\n1..1\n'; exit 1`)
	w.put("openspec/config.yaml", "specwatch:\n  verify:\n    test_command: sh results.sh\n")
	w.run("specwatch", "trust", "--yes")
	w.plan("week")
	page := w.browse(w.serve() + "change?name=week")
	w.put(weekDir+"tasks.md", "- [x] 1.1 Build it\n")
	page.has("#failures", "door opens.*wanted 7")
	page.click("note-waive commands")
	page.press("The rig is broken")
	page.click("tick-waive commands")
	page.has("#findings", "waived.*The rig is broken")
	page.confirm("tick-approve archive")
	page.has("#waivers", "The rig is broken")
}

func TestAnsweringStoppingAndRetryingFromThePage(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run("specwatch", "new", "x", "Light the boxes.")
	page := w.browse(w.serve() + "change?name=x")
	daemon := w.start("watch", "--agent-command", `if ! grep -q 'Answer: Blue'; then printf 'status: blocked\nquestions:\n- Which colour?\n'; exit; fi
		echo "<b>thinking</b>"; seq 9000; until test -e ../go; do sleep 0.05; done; echo "still at it"; while test -e ../go; do sleep 0.05; done`)
	page.click("note-answer explore-1")
	page.press("Blue")
	page.click("tick-answer explore-1")

	// The log is whole, and stays where it is being read, with its selection.
	page.has(".log", `^<b>thinking<.b>\n1\n.*\n9000\n$`)
	page.until(`(log => (log.scrollTop = 40, getSelection().setBaseAndExtent(log.firstChild.firstChild, 3, log.firstChild.firstChild, 11), true))(document.querySelector(".log"))`)
	w.put("../go", "")
	w.put("openspec/changes/x/aside.md", "An aside.")
	page.has(".log", "still at it")
	page.has("#others", "An aside")
	page.until(`document.querySelector(".log").scrollTop == 40 && getSelection() == "thinking"`)

	// This agent works in the user's folder, so only stop is offered.
	page.has(".box > button", "^stop explore$")
	page.click("tick-stop explore")
	page.click("tick-retry explore")
	page.has("#run-explore .running", "since")
	w.kill(daemon)
	page.sees("No daemon is running")
	page.lacks(".tag.running")
}

func TestSkippingFromThePageDuringARunInAWorkspace(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.commitAll()
	w.run("specwatch", "new", "x", "Light the boxes.")
	page := w.browse(w.serve() + "change?name=x")
	w.start("watch", "--agent-command", "sleep 600")
	page.has("#run-explore .running", "since")
	page.click("tick-fast-forward")
	page.has("#next .given", "fast-forward")
	page.click("tick-skip explore")
	page.has("#run-proposal .running", "since")
}

func TestOneBoardOverAllProjects(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	running, failing := newWorkspace(t), newWorkspace(t)
	running.env, failing.env = w.env, w.env
	w.put("../home/.config/specwatch/config.yaml", "notifications: false\nagent:\n  command: 'test $SPECWATCH_CHANGE = slow && sleep 600'\n")
	w.put("openspec/config.yaml", "specwatch:\n  verify:\n    test_command: 'true'\n")
	w.plan("untrusted")
	w.put("openspec/changes/untrusted/tasks.md", "- [x] 1.1 Build it\n")
	w.run("specwatch", "add", w.root)
	address, process := w.serveProcess("--all")
	w.start("run")
	w.kill(process) // the service takes the page over
	w.awaitText("../home/.local/state/specwatch/page/page.json", "shop")
	w.await("the service's page", func() bool { return w.answers(address) })
	page := w.browse(address + "p/all/")
	page.has("#waiting li", `shop . untrusted.*specwatch trust`)

	running.run("specwatch", "new", "slow", "Take a while.")
	running.run("specwatch", "add", running.root)
	page.has("#running li", `shop-2 . slow.*on explore`)
	failing.run("specwatch", "new", "broken", "Fail at once.")
	failing.run("specwatch", "add", failing.root)
	page.has("#failed li", `shop-3 . broken.*explore failed`)

	w.write("later")
	w.put("openspec/changes/later/proposal.md", "---\ndepends_on: [untrusted]\n---\n"+finishedProposal)
	w.run("specwatch", "approve", "later", "proposal", "specs", "design", "tasks")
	page.has("#held li", "later.*after untrusted")
	w.run("specwatch", "remove", running.root)
	page.lacks("#running")
	page.has("#projects li > a", `^shop\|shop-3$`)
}
