//go:build linux && (amd64 || arm64)

package main

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// faultOperation is something that must happen wholly or not at all.
type faultOperation struct {
	name    string
	prepare func(*workspace)
	args    []string
	// done is what the daemon logs at the end; "" for a command that exits.
	done string
}

var faultOperations = []faultOperation{
	{name: "archive", args: []string{"archive", "x", "--yes"}, prepare: func(w *workspace) {
		w.run("git", "init", "--template=")
		w.put("openspec/specs/locker/spec.md", "## Requirements\n\n"+requirement("Old", "stay"))
		w.change("x", map[string]string{
			"locker":     "## MODIFIED Requirements\n" + requirement("Old", "change"),
			"post/label": "## ADDED Requirements\n" + requirement("New", "arrive"),
		})
		w.put("openspec/changes/x/sketch.svg", "<svg/>")
		w.run("specwatch", "continue", "x")
		// The archive has to write this one's base.
		w.change("y", map[string]string{"locker": "## MODIFIED Requirements\n" + requirement("Old", "differ")})
	}},
	{name: "landing", args: []string{"archive", "x", "--yes"}, prepare: func(w *workspace) {
		w.put("code/edited.txt", "Old.\n")
		w.put("code/gone/deleted.txt", "Old.\n")
		w.run("git", "init", "--template=")
		w.applied("x", "cd code; echo New. >edited.txt; rm -r gone; mkdir new; echo New. >new/added.txt")
	}},
	{name: "approval", args: []string{"approve", "x", "proposal"}, prepare: func(w *workspace) {
		w.change("x", nil)
		w.run("specwatch", "continue", "x")
		w.put("openspec/changes/x/approvals.md", w.read("openspec/changes/x/approvals.md")+"\nA note of my own.\n")
	}},
	// There is no history yet, so these two make one.
	{name: "inbox file", args: []string{"watch"}, done: `x: next: review`, prepare: func(w *workspace) {
		w.run("specwatch", "init")
		w.put("openspec/inbox/x.md", finishedProposal)
	}},
	{name: "inbox folder", args: []string{"watch"}, done: `x: next: review`, prepare: func(w *workspace) {
		w.run("specwatch", "init")
		w.put("openspec/inbox/x/plan.md", finishedProposal)
		w.put("openspec/inbox/x/sketch.svg", "<svg/>")
	}},
}

// faultTrial judges an operation under faults by what it does without any.
type faultTrial struct {
	*workspace
	faultOperation
	// dir holds the project and the home, and log lies outside it.
	dir, log, repository string
	start                diskImage
	before, after        diskImage
	// recorded are the files that the history ends up with.
	recorded []string
	calls    []fileCall
}

func newFaultTrial(t *testing.T, operation faultOperation) *faultTrial {
	w := newWorkspace(t)
	operation.prepare(w)
	dir, err := filepath.EvalSymlinks(w.path(".."))
	w.must(err)
	tr := &faultTrial{workspace: w, faultOperation: operation, dir: dir, log: filepath.Join(t.TempDir(), "log"), repository: w.history()}
	tr.start, tr.before = imageOf(dir, cachedContent), tr.files()
	disk := tr.freshDisk(noFault)
	defer disk.close()
	tr.mustPerform("no fault", disk.judge)
	tr.calls, _ = disk.seen()
	tr.after = tr.files()
	for file := range tr.committed() {
		// The daemon records the rest of the tree in its own time.
		if operation.done == "" || strings.HasPrefix(file, "openspec/changes/") {
			tr.recorded = append(tr.recorded, undated(file))
		}
	}
	return tr
}

// perform runs the operation, and reports whether specwatch said that it was done.
func (tr *faultTrial) perform(judge func(fileCall) syscall.Errno) (out string, acknowledged bool) {
	return tr.runUnder(judge, tr.done, tr.args...)
}

func (tr *faultTrial) runUnder(judge func(fileCall) syscall.Errno, done string, args ...string) (out string, acknowledged bool) {
	log, err := os.Create(tr.log)
	tr.must(err)
	defer log.Close()
	cmd := tr.command("specwatch", args...)
	cmd.Stdout, cmd.Stderr = log, log
	defer tr.intercept(cmd, judge)()
	if done == "" {
		err = cmd.Wait()
		return cachedContent(tr.log), err == nil
	}
	exited := make(chan struct{}, 1)
	go func() {
		_ = cmd.Wait() // the log says how it went
		exited <- struct{}{}
	}()
	if !eventually(func() bool {
		acknowledged = matches(done, cachedContent(tr.log))
		return acknowledged || len(exited) > 0
	}) {
		tr.Errorf("the daemon is stuck:\n%s", cachedContent(tr.log))
	}
	_ = cmd.Process.Kill() // it may have exited
	<-exited
	return cachedContent(tr.log), acknowledged
}

func (tr *faultTrial) mustPerform(what string, judge func(fileCall) syscall.Errno) {
	if out, acknowledged := tr.perform(judge); !acknowledged {
		tr.Errorf("cannot %v after %s:\n%s", tr.args, what, out)
	}
}

// checkRecovery wants all or nothing after the next command, and all after a second try.
func (tr *faultTrial) checkRecovery(what string, judge func(fileCall) syscall.Errno) {
	finished := false
	if tr.done == "" {
		if out, ok := tr.runUnder(judge, "", "list"); !ok {
			tr.Errorf("no recovery after %s:\n%s", what, out)
		}
		now := tr.files()
		maps.DeleteFunc(now, func(file, _ string) bool { return strings.Contains(file, "/.specwatch-") })
		// A landing is approved, and its run begun, in steps of their own.
		before := maps.Clone(tr.before)
		if sheet, isActive := now["changes/x/approvals.md"]; isActive && tr.name == "landing" {
			before["changes/x/approvals.md"] = sheet
		}
		if !maps.Equal(now, before) && !maps.Equal(now, tr.after) {
			tr.Errorf("half done after %s:\n%v\n%v", what, now.differs(before), now.differs(tr.after))
		}
		_, finished = now["changes/archive/DATE-x/proposal.md"]
	}
	if !finished {
		tr.mustPerform(what, judge)
	}
	if err := tr.unfinished(); err != nil {
		tr.Errorf("not recovered from %s:\n%v", what, err)
	}
}

// checkKept wants an operation that was acknowledged to be there with no recovery.
func (tr *faultTrial) checkKept(what string, image diskImage) {
	image.restore(tr.workspace, tr.dir)
	if err := tr.unfinished(); err != nil {
		tr.Errorf("undone by %s:\n%v", what, err)
	}
}

// unfinished says how the files or the history fall short of the finished operation.
func (tr *faultTrial) unfinished() error {
	err := tr.files().differs(tr.after)
	if out, fsckErr := tr.command("git", "--git-dir", tr.repository, "fsck", "--strict").CombinedOutput(); fsckErr != nil {
		return errors.Join(err, fmt.Errorf("git fsck: %w: %s", fsckErr, out))
	}
	missing := slices.Clone(tr.recorded)
	for file, hash := range tr.committed() {
		missing = slices.DeleteFunc(missing, func(wanted string) bool { return wanted == undated(file) })
		if text := tr.read(file); hash != fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text))) {
			err = errors.Join(err, fmt.Errorf("the history has another %s", file))
		}
	}
	if len(missing) > 0 {
		err = errors.Join(err, fmt.Errorf("the history lacks %v", missing))
	}
	return err
}

// committed gives the hash of each file in the newest commit.
func (tr *faultTrial) committed() map[string]string {
	hashes := map[string]string{}
	for line := range strings.Lines(tr.run("git", "--git-dir", tr.repository, "ls-tree", "-r", "main")) {
		fields := strings.Fields(line)
		hashes[fields[3]] = fields[2]
	}
	return hashes
}

// files is what a person sees in openspec/, and their code.
func (tr *faultTrial) files() diskImage {
	files := diskImage{}
	for name, text := range imageOf(tr.path("openspec"), cachedContent) {
		if !strings.HasSuffix(name, "/") {
			// A landing's approval is a step of its own. If a fault cuts that short, the tick is only known to be the user's.
			if tr.name == "landing" {
				text = strings.ReplaceAll(text, " with --yes", "")
			}
			files[undated(name)] = undated(text)
		}
	}
	for name, text := range imageOf(tr.path("code"), cachedContent) {
		if !strings.HasSuffix(name, "/") {
			files["../code/"+name] = text
		}
	}
	return files
}

var datesAndTimes = regexp.MustCompile(`\d{4}-\d\d-\d\d(T[\d:.]+Z)?`)

func undated(text string) string { return datesAndTimes.ReplaceAllString(text, "DATE") }

func (image diskImage) differs(want diskImage) (err error) {
	all := maps.Clone(image)
	maps.Copy(all, want)
	for name := range all {
		got, has := image[name]
		if wanted, due := want[name]; has != due {
			err = errors.Join(err, fmt.Errorf("%s: exists is %t", name, has))
		} else if got != wanted {
			err = errors.Join(err, fmt.Errorf("%s holds %q, not %q", name, got, wanted))
		}
	}
	return err
}
