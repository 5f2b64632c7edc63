package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheNextCommandFinishesAKilledArchive(t *testing.T) {
	t.Parallel()
	const domains = 150
	w := newWorkspace(t)
	deltas := map[string]string{}
	for i := range domains {
		domain := fmt.Sprintf("d%03d", i)
		w.put("openspec/specs/"+domain+"/spec.md", "## Requirements\n\n"+requirement("Old", "stay"))
		deltas[domain] = "## ADDED Requirements\n" + requirement("New", "arrive")
	}
	w.change("x", deltas)
	journal := filepath.Join(filepath.Dir(w.history()), "state", "journal.json")

	archive := w.start("archive", "x", "--yes")
	for !strings.Contains(w.read("openspec/specs/d000/spec.md"), "New") {
		if log := w.read("../log"); log != "" {
			t.Fatal(log)
		}
	}
	w.must(archive.Process.Kill())
	_ = archive.Wait()
	_, err := os.Stat(journal)
	w.must(err)

	// Someone edits a spec that the archive has reached, and one that it has not.
	for _, file := range []string{"openspec/specs/d000/spec.md", fmt.Sprintf("openspec/specs/d%03d/spec.md", domains-1)} {
		w.put(file, strings.Replace(w.read(file), "stay", "be edited", 1))
	}
	if out := w.run("specwatch", "list"); !strings.Contains(out, "No active changes") {
		t.Fatal(out)
	}
	for i := range domains {
		text := w.read(fmt.Sprintf("openspec/specs/d%03d/spec.md", i))
		if strings.Count(text, "Requirement: New") != 1 || strings.Contains(text, "be edited") != (i == 0 || i == domains-1) {
			t.Fatalf("spec %d:\n%s", i, text)
		}
	}
	w.run("git", "--git-dir", w.history(), "fsck", "--strict")
	if log := w.run("specwatch", "log", "x", "-n", "1"); !strings.Contains(log, "x: archive") {
		t.Fatal(log)
	}
}

// An editor empties a file before it fills it. Ticking tasks that way, at any
// moment, is never taken for an edit of the approved list.
func TestASaveIsNotReadHalfWay(t *testing.T) {
	slow(t)
	t.Parallel()
	w := newWorkspace(t)
	w.change("x", nil)
	w.run("specwatch", "approve", "x", "tasks")
	w.start("watch")
	w.awaitText("../log", "x: next")
	for i := range 40 {
		w.put("openspec/changes/x/tasks.md", fmt.Sprintf("- [%c] 1.1 Build it\n", " ~x"[i%3]))
		w.put("openspec/config.yaml", fmt.Sprintf("context: %d\n", i))
		w.await("a commit", func() bool { return strings.Count(w.read("../log"), "update tasks.md") > i })
	}
	if sheet := w.read("openspec/changes/x/approvals.md"); !strings.Contains(sheet, "[x] approve tasks") {
		t.Fatal(sheet)
	}
}
