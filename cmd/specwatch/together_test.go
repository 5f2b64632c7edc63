package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// inHistory asks git about the history.
func (w *workspace) inHistory(args ...string) string {
	w.Helper()
	return w.run("git", append([]string{"--git-dir", w.history()}, args...)...)
}

// endsWell needs a sound history, and a daemon that has met no error.
func (w *workspace) endsWell() {
	w.Helper()
	// fsck lists the objects before it reads the branch, so a commit in between looks like damage to it.
	fsck := []string{"--git-dir", w.history(), "fsck", "--strict"}
	if !eventually(func() bool { return w.command("git", fsck...).Run() == nil }) {
		w.run("git", fsck...)
	}
	if failure := regexp.MustCompile(errorLine).FindString(w.read("../log")); failure != "" {
		w.Error(failure)
	}
}

// errorLine matches what the daemon logs at the level of errors, whatever the words.
const errorLine = `(?m)^\S+ ERR .*`

// The other tests want no such line, which proves nothing unless an error does give one.
func TestTheDaemonLogsAFailureAsAnError(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.change("x", nil)
	w.run("specwatch", "continue", "x")
	w.must(os.WriteFile(filepath.Join(w.history(), "refs/heads/main"), []byte("damaged\n"), 0o666))
	w.start("watch")
	w.awaitText("../log", errorLine)
}

// clickApprove posts a box of the page as a browser would.
func (w *workspace) clickApprove(address, change, phase string) {
	_, page := w.fetch(http.MethodGet, address+"change?name="+change, nil)
	box := regexp.MustCompile(`value="approve"><[^>]*value="` + phase + `"><[^>]*value="([^"]+)"`).FindStringSubmatch(page)
	if box == nil {
		w.Fatalf("no box for %s in:\n%s", phase, page)
	}
	form := url.Values{"change": {change}, "verb": {"approve"}, "subject": {phase}, "digest": {box[1]}}
	request, err := http.NewRequest(http.MethodPost, address+"tick", strings.NewReader(form.Encode()))
	w.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Origin", "http://"+request.URL.Host)
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		w.Fatalf("%s: %s", response.Status, body)
	}
}

func adding(name string) map[string]string {
	return map[string]string{"locker": "## ADDED Requirements\n" + requirement(name, "arrive")}
}

func TestArchivesCommandsThePageAndTheDaemonAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.commitAll()
	address := w.serve()
	w.start("watch")
	var names []string
	for round := range lengthOf(3, 100) {
		for _, name := range []string{"one", "two", "raced", "ticked", "shared"} {
			names = append(names, fmt.Sprint(name, round))
			w.change(names[len(names)-1], adding(names[len(names)-1]))
		}
		named := func(name string) string { return fmt.Sprint(name, round) }
		w.run("specwatch", "approve", named("ticked"), "proposal", "specs", "tasks")
		w.run("specwatch", "skip", named("ticked"), "design")
		var wins atomic.Int32
		archive := func(name string) func(*workspace) {
			return func(w *workspace) {
				w.run("specwatch", "archive", named(name), "--yes")
				if out, err := w.command("specwatch", "archive", named("raced"), "--yes").CombinedOutput(); err == nil {
					wins.Add(1)
				} else if !strings.Contains(string(out), "has been archived") {
					w.Error(string(out))
				}
			}
		}
		w.atOnce(map[string]func(*workspace){
			"one archive": archive("one"), "another": archive("two"),
			"command": func(w *workspace) { w.run("specwatch", "approve", named("shared"), "specs") },
			"page": func(w *workspace) {
				w.clickApprove(address, named("shared"), "proposal")
				w.clickApprove(address, named("shared"), "tasks")
			},
			"daemon": func(w *workspace) {
				w.tick(named("ticked"), "approve archive")
				w.awaitText("../log", named("ticked")+": archived as")
			},
		})
		if sheet := w.read("openspec/changes/" + named("shared") + "/approvals.md"); strings.Count(sheet, "[x] approve") != 3 || wins.Load() != 1 {
			t.Fatalf("%d archives of one change succeeded, and three approvals gave:\n%s", wins.Load(), sheet)
		}
		w.run("specwatch", "archive", named("shared"), "--yes")
	}
	merged := w.read("openspec/specs/locker/spec.md")
	for _, name := range names {
		if n := strings.Count(merged, "Requirement: "+name+"\n"); n != 1 {
			t.Errorf("%s was merged %d times", name, n)
		}
	}
	if w.inHistory("show", "main:openspec/specs/locker/spec.md") != merged {
		t.Error("the history does not end with the merged spec")
	}
	w.endsWell()
}

func TestGitWorksWhileTheDaemonRuns(t *testing.T) {
	slow(t)
	t.Parallel()
	w, random := newWorkspace(t), rand.New(rand.NewPCG(5, 6))
	git := func(args ...string) string {
		time.Sleep(time.Duration(random.Int64N(int64(60 * time.Millisecond)))) // to meet the daemon at every stage
		return w.run("git", args...)
	}
	w.commitAll()
	// A teammate's change has every tick, so the daemon would archive it if it took git's work for a person's.
	mate := newWorkspace(t)
	mate.change("ready", adding("Ready"))
	mate.run("specwatch", "approve", "ready", "proposal", "specs", "tasks")
	mate.run("specwatch", "skip", "ready", "design")
	mate.tick("ready", "approve archive")
	git("switch", "-qc", "topic")
	w.must(os.CopyFS(w.path("openspec/changes"), os.DirFS(mate.path("openspec/changes"))))
	w.commitAll()
	git("switch", "-q", "main")
	w.start("watch")
	w.awaitText("../log", "watching")

	for round := range lengthOf(3, 100) {
		const file = "openspec/specs/locker/spec.md"
		w.put(file, w.read(file)+"\n"+requirement(fmt.Sprint("Round ", round), "go on"))
		git("commit", "-qam", "spec")
		git("checkout", "-q", "topic")
		git("rebase", "-q", "main")
		git("gc", "-q", "--prune=now")
		git("checkout", "-q", "main")

		draft := fmt.Sprint("draft", round)
		w.change(draft, nil)
		w.tick(draft, "approve proposal")
		w.awaitText("../log", draft+": approve proposal")
		git("stash", "-qu")
		git("stash", "pop", "-q")
		w.awaitText("openspec/changes/"+draft+"/approvals.md", `\[x\] approve proposal`)
		w.run("specwatch", "continue", draft)
		git("clean", "-qfdx")
		w.awaitText("../log", draft+": (the folder is gone|left with)")
		if status := git("status", "--porcelain", "openspec"); status != "" {
			t.Fatalf("the daemon has dirtied the work tree:\n%s%s", status, w.read("../log"))
		}
	}
	// The history would have the archive even though git has cleaned the work tree since.
	if archived := w.inHistory("log", "--oneline", "main", "--", "openspec/changes/archive"); archived != "" {
		t.Errorf("the daemon has archived a teammate's change:\n%s%s", archived, w.read("../log"))
	}
	git("checkout", "-q", "topic")
	w.run("specwatch", "continue", "ready")
	if w.inHistory("log", "--oneline", "main", "--", "openspec/changes/archive") == "" {
		t.Error("that change was not ready, so this test proves nothing")
	}
	w.endsWell()
}

func TestABurstOfEventsLosesNoSave(t *testing.T) {
	slow(t)
	t.Parallel()
	const changes, events = 10, 50000
	w := newWorkspace(t)
	daemon := w.start("watch")
	var files []*os.File
	for i := range changes {
		w.change(changeName(i), nil)
		w.awaitText("../log", changeName(i)+": next")
		f, err := os.OpenFile(w.path("openspec/changes/"+changeName(i)+"/proposal.md"), os.O_WRONLY|os.O_APPEND, 0)
		w.must(err)
		defer f.Close()
		files = append(files, f)
	}
	defer w.command("sh", "-c", fmt.Sprint("kill -CONT ", daemon.Process.Pid)).Run() //nolint:errcheck // so that a failed test can end it
	// A stopped daemon reads no events, so the kernel's queue overflows and drops the last ones.
	for _, signal := range []string{"CONT", "STOP"} {
		w.run("sh", "-c", fmt.Sprintf("kill -%s %d", signal, daemon.Process.Pid))
		for i := range events {
			_, err := files[i%changes].WriteString("x\n")
			w.must(err)
		}
		w.change("after-"+signal, nil)
		w.must(w.command("sh", "-c", fmt.Sprint("kill -CONT ", daemon.Process.Pid)).Run())
		w.awaitText("../log", "after-"+signal+": next")
		for i := range changes {
			file := "openspec/changes/" + changeName(i) + "/proposal.md"
			w.await("the last save of "+file, func() bool { return w.inHistory("show", "main:"+file) == w.read(file) })
		}
	}
	w.endsWell()
}
