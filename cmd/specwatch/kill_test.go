package main

import (
	"crypto/sha1"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// lengthOf chooses between a test's everyday length and its full one.
func lengthOf(short, long int) int {
	if os.Getenv("SPECWATCH_TEST_LONG") != "" {
		return long
	}
	return short
}

// atOnce runs each job as a subtest in the same project, all at the same time.
func (w *workspace) atOnce(jobs map[string]func(*workspace)) {
	var all sync.WaitGroup
	for name, job := range jobs {
		all.Go(func() { w.TB.(*testing.T).Run(name, func(t *testing.T) { job(&workspace{t, w.root, w.env}) }) })
	}
	if all.Wait(); w.Failed() {
		w.FailNow()
	}
}

// replaceFile saves by a rename, as many editors do.
func (w *workspace) replaceFile(file, text string) {
	w.Helper()
	w.put(file+"~", text)
	w.must(os.Rename(w.path(file+"~"), w.path(file)))
}

// promises are what the daemon or a command has said is done.
type promises struct {
	kills atomic.Int32

	mu        sync.Mutex
	saves     []string // texts
	approvals []string // changes whose proposal was approved
	archives  []string
	landings  []string
}

func (p *promises) add(list *[]string, item string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*list = append(*list, item)
}

// acknowledged does something, and reports whether the daemon logs an event for it before it is next killed.
func (p *promises) acknowledged(w *workspace, change, event string, do func()) (told bool) {
	kills := p.kills.Load()
	do()
	w.await(change+": "+event, func() bool {
		told = matches(" "+change+": .*"+event, w.read("../log"))
		return told || p.kills.Load() != kills
	})
	return told
}

// carry takes one change to the archive. No step is done twice, so one that is lost holds up the next.
func (p *promises) carry(w *workspace, way, name string) {
	dir := "openspec/changes/" + name
	first, sheet := dir+"/proposal.md", ""
	if way == "inbox" {
		first = "openspec/inbox/" + name + ".md"
	}
	for _, save := range [][2]string{{first, "add"}, {dir + "/proposal.md", "update"}} {
		text := fmt.Sprintf("%s- %s %s.\n", finishedProposal, save[1], name)
		if p.acknowledged(w, name, save[1]+" proposal.md", func() { w.replaceFile(save[0], text) }) {
			p.add(&p.saves, text)
		}
		was := sheet
		w.await("a new sheet for "+name, func() bool {
			sheet = w.read(dir + "/approvals.md")
			return sheet != was && strings.Contains(sheet, "[ ] approve proposal")
		})
	}
	tick := func(label string) {
		w.awaitText(dir+"/approvals.md", `^- \[ \] `+label)
		w.replaceFile(dir+"/approvals.md", strings.Replace(w.read(dir+"/approvals.md"), "[ ] "+label, "[x] "+label, 1))
	}
	if way == "command" {
		w.run("specwatch", "approve", name, "proposal")
		p.add(&p.approvals, name)
	} else if p.acknowledged(w, name, "approve proposal", func() { tick("approve proposal") }) {
		p.add(&p.approvals, name)
	}
	w.replaceFile(dir+"/tasks.md", "- [x] 1.1 Build it\n")
	for _, side := range []string{"-left", "-right"} {
		w.replaceFile(dir+"/specs/"+way+side+"/spec.md", "## ADDED Requirements\n"+requirement(name, "arrive"))
	}
	w.run("specwatch", "approve", name, "specs")
	for _, label := range []string{"skip design", "approve tasks", "approve archive"} {
		tick(label)
	}
	w.await("the archive of "+name, func() bool { _, err := os.Stat(w.path(dir)); return err != nil })
	p.add(&p.archives, name)
}

// carryCode has an agent write a change's code, and lands it. Whenever the daemon is killed, the code arrives with the archive.
func (p *promises) carryCode(w *workspace, name string) {
	dir := "openspec/changes/" + name
	w.plan(name)
	w.await("the archive of "+name, func() bool {
		// A command finishes an archive that was interrupted, so what it says is checked against the files.
		out, err := w.command("specwatch", "status", name).CombinedOutput()
		if err != nil {
			return strings.Contains(string(out), "has been archived")
		}
		isApproved := strings.Contains(string(out), "[x] approve archive")
		if !isApproved && w.read("code/"+name) != "" && w.read(dir+"/approvals.md") != "" {
			w.Fatalf("the code of %s is in the folder with no approval:\n%s", name, out)
		}
		// Three kills in one run fail its phase.
		for _, box := range regexp.MustCompile(`\[ \] (retry \w+|approve archive)`).FindAllStringSubmatch(string(out), -1) {
			verb, phase, _ := strings.Cut(box[1], " ")
			_ = w.command("specwatch", verb, name, phase).Run() // it may no longer be on offer
		}
		return false
	})
	p.add(&p.landings, name)
}

// carryBack takes a change out of the archive and out of the tree, and brings it back each time.
func (p *promises) carryBack(w *workspace, name string) {
	p.carry(w, "undone", name)
	w.run("specwatch", "unarchive", name)
	w.run("specwatch", "drop", name)
	w.run("specwatch", "restore", name)
	w.run("specwatch", "archive", name, "--yes")
}

// verify compares the promises with the files and the history.
func (p *promises) verify(w *workspace) {
	w.inHistory("fsck", "--strict")
	w.run("git", "fsck", "--strict")
	w.run("git", "add", "-A") // it fails if a killed commit has left the index locked
	objects, subjects := w.inHistory("rev-list", "--objects", "main"), w.inHistory("log", "--format=%s")
	for _, text := range p.saves {
		if !strings.Contains(objects, fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text)))) {
			w.Errorf("the history has lost a save:\n%s", text)
		}
	}
	for _, name := range p.approvals {
		if !matches("^"+name+": .*approve proposal", subjects) {
			w.Errorf("the history has lost the approval of %s", name)
		}
	}
	for _, name := range p.archives {
		way, _, _ := strings.Cut(name, "-")
		folders, _ := filepath.Glob(w.path("openspec/changes/archive/*-" + name))
		specs := w.read("openspec/specs/"+way+"-left/spec.md") + w.read("openspec/specs/"+way+"-right/spec.md")
		if merged := strings.Count(specs, "Requirement: "+name+"\n"); len(folders) != 1 || merged != 2 || !matches("^"+name+": .*archive", subjects) {
			w.Errorf("%s is in %d archives and %d of 2 specs, or its archive has no commit", name, len(folders), merged)
		}
	}
	for _, name := range p.landings {
		folders, _ := filepath.Glob(w.path("openspec/changes/archive/*-" + name))
		merged := strings.Count(w.read("openspec/specs/locker/spec.md"), "Requirement: "+name+"\n")
		if code := w.read("code/"+name) + w.read("more/"+name); len(folders) != 1 || merged != 1 || code != "One.\nTwo.\n" {
			w.Errorf("%s is in %d archives and %d specs, with the code %q", name, len(folders), merged, code)
		}
	}
	w.must(filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, err error) error {
		isSweptLater := strings.Contains(path, "/.git/") && strings.Contains(path, "/code/")
		if err == nil && strings.HasPrefix(entry.Name(), ".specwatch-") && !isSweptLater {
			w.Errorf("%s is left over", path)
		}
		return err
	}))
}

func TestKillsLoseNothing(t *testing.T) {
	slow(t)
	t.Parallel()
	w, random := newWorkspace(t), rand.New(rand.NewPCG(9, 9))
	w.put("openspec/config.yaml", "specwatch: {commit: branch}\n")
	w.commitAll()
	const writeCode = "mkdir -p code more; echo One. >code/$SPECWATCH_CHANGE; echo Two. >more/$SPECWATCH_CHANGE"
	agent := applyAgent(writeCode)[1]
	w.put("../home/.config/specwatch/config.yaml", fmt.Sprintf("agent: {phases: {apply: {command: %q}}}", agent))
	var p promises
	var calm atomic.Bool
	var last *exec.Cmd
	jobs := map[string]func(*workspace){"kills": func(own *workspace) {
		defer calm.Store(true)
		for i := range lengthOf(20, 1000) {
			longestLife := 300 * time.Millisecond
			if i%10 == 9 {
				longestLife = 2 * time.Second // or, on a busy machine, none would get as far as the last change
			}
			daemon := own.start("watch")
			time.Sleep(time.Duration(random.Int64N(int64(longestLife))))
			own.must(daemon.Process.Kill())
			if _ = daemon.Wait(); daemon.ProcessState.Exited() {
				own.Fatalf("the daemon ended by itself:\n%s", own.read("../log"))
			}
			if p.kills.Add(1); w.Failed() {
				return
			}
		}
		last = w.start("watch")
		own.awaitText("../log", "watching")
		p.kills.Add(1) // a line that was awaited from the killed daemon does not come from this one
	}}
	for _, way := range []string{"editor", "command", "inbox"} {
		jobs[way] = func(w *workspace) {
			for n := 0; !calm.Load(); n++ {
				p.carry(w, way, fmt.Sprint(way, "-", n))
			}
		}
	}
	jobs["code"] = func(w *workspace) {
		for n := 0; !calm.Load(); n++ {
			p.carryCode(w, fmt.Sprint("code-", n))
		}
	}
	jobs["undone"] = func(w *workspace) {
		for n := 0; !calm.Load(); n++ {
			p.carryBack(w, fmt.Sprint("undone-", n))
		}
	}
	w.atOnce(jobs)
	w.must(last.Process.Signal(os.Interrupt))
	w.must(last.Wait())
	p.verify(w)
	t.Logf("%d kills; %d saves, %d approvals, %d archives and %d landings acknowledged",
		p.kills.Load()-1, len(p.saves), len(p.approvals), len(p.archives), len(p.landings))
}
