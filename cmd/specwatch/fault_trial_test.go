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
	if last := len(operation.args) - 1; operation.args[last] == lastCommit {
		operation.args = append(operation.args[:last:last], strings.TrimSpace(w.inHistory("rev-parse", "main")))
	}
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
	var now diskImage
	if tr.done == "" {
		if out, ok := tr.runUnder(judge, "", "list"); !ok {
			tr.Errorf("no recovery after %s:\n%s", what, out)
		}
		now = tr.files()
		if err := tr.halfDone(now); err != nil {
			tr.Errorf("half done after %s:\n%v", what, err)
		}
	}
	if _, isFinished := now[tr.makes]; !isFinished {
		// A drop that is finished cannot be told from a change that never was.
		if out, ok := tr.perform(judge); !ok && !strings.Contains(out, "there is no change") {
			tr.Errorf("cannot %v after %s:\n%s", tr.args, what, out)
		}
	} else if tr.goOn != nil {
		tr.runUnder(judge, "", tr.goOn...)
	}
	if err := tr.unfinished(); err != nil {
		tr.Errorf("not recovered from %s:\n%v", what, err)
	}
}

// halfDone says how some files differ both from those before the operation and from those after it.
func (tr *faultTrial) halfDone(files diskImage) error {
	now, before, after := maps.Clone(files), maps.Clone(tr.before), maps.Clone(tr.after)
	for _, image := range []diskImage{now, before, after} {
		maps.DeleteFunc(image, func(file, _ string) bool {
			isWhole := tr.isFileByFile && (files[file] == tr.before[file] || files[file] == tr.after[file])
			return isWhole || strings.Contains(file, "/.specwatch-") || tr.writesSheetApart && file == "changes/x/approvals.md"
		})
	}
	if maps.Equal(now, before) || maps.Equal(now, after) {
		return nil
	}
	return errors.Join(now.differs(before), now.differs(after))
}

// checkKept wants an operation that was acknowledged to be there with no recovery.
func (tr *faultTrial) checkKept(what string, image diskImage) {
	image.restore(tr.workspace, tr.dir)
	if err := tr.unfinished(); err != nil {
		tr.Errorf("undone by %s:\n%v", what, err)
	}
	tr.checkMore(what)
}

// checkMore comes last, since it may change the project.
func (tr *faultTrial) checkMore(what string) {
	if tr.check == nil {
		return
	}
	if err := tr.check(tr.workspace); err != nil {
		tr.Errorf("after %s: %v", what, err)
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
			if tr.writesSheetApart {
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
