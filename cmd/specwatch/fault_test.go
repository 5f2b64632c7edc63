//go:build linux && (amd64 || arm64)

package main

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// faultPoints picks all of n points in a long run, and else a few by a fixed seed.
func faultPoints(n, few int) []int {
	points := rand.New(rand.NewPCG(9, uint64(n))).Perm(n)[:lengthOf(min(n, few), n)]
	slices.Sort(points)
	return points
}

// faultyDisk follows the calls of one or more runs on a trial's folder.
type faultyDisk struct {
	sync.Mutex
	*syncedDisk
	dir   string
	calls []fileCall
	// fault is asked before each call, with the number of those before it.
	fault func(int, fileCall) syscall.Errno
}

func (d *faultyDisk) judge(call fileCall) syscall.Errno {
	if call.path != d.dir && !strings.HasPrefix(call.path, d.dir+"/") {
		return 0
	}
	if !call.writes() && !strings.Contains(call.path, "/openspec") && !strings.Contains(call.path, "/specwatch/") {
		return 0 // the search for skills and for git
	}
	d.Lock()
	defer d.Unlock()
	errno := d.fault(len(d.calls), call)
	if d.calls = append(d.calls, call); errno == 0 && call.kind == callSync {
		d.sync(call.path)
	}
	return errno
}

// syncWhatGitWrote stands for the syncs of git, whose calls are not intercepted, in the repository of the code and in the user's.
func (d *faultyDisk) syncWhatGitWrote() {
	repositories, _ := filepath.Glob(filepath.Join(d.dir, "shop/.git/specwatch/*/code/code.git"))
	for _, repository := range append(repositories, filepath.Join(d.dir, "shop/.git")) {
		_ = filepath.WalkDir(repository, func(path string, _ fs.DirEntry, _ error) error {
			if filepath.Base(path) == "specwatch" && !strings.Contains(path, "code.git") {
				return fs.SkipDir
			}
			d.sync(path)
			return nil
		})
	}
}

// seen gives the calls so far, and what a power cut would leave now.
func (d *faultyDisk) seen() ([]fileCall, diskImage) {
	d.Lock()
	defer d.Unlock()
	d.syncWhatGitWrote()
	return d.calls, d.afterPowerCut()
}

func noFault(int, fileCall) syscall.Errno { return 0 }

// freshDisk puts the folder back as it was before the operation.
func (tr *faultTrial) freshDisk(fault func(int, fileCall) syscall.Errno) *faultyDisk {
	tr.start.restore(tr.workspace, tr.dir)
	return &faultyDisk{syncedDisk: newSyncedDisk(tr.dir), dir: tr.dir, fault: fault}
}

func eachFaultTrial(t *testing.T, test func(*faultTrial)) {
	t.Parallel()
	for _, operation := range faultOperations {
		t.Run(operation.name, func(t *testing.T) {
			t.Parallel()
			test(newFaultTrial(t, operation))
		})
	}
}

// One run gives every cut, since the disk can be copied while a call waits.
func TestFaultCutAtEachCall(t *testing.T) {
	slow(t)
	eachFaultTrial(t, func(tr *faultTrial) {
		type cut struct {
			what  string
			image diskImage
		}
		var cuts []cut
		var disk *faultyDisk
		disk = tr.freshDisk(func(n int, call fileCall) syscall.Errno {
			// Copying the disk is slow, and a short run tries only a few of the copies.
			if !call.writes() || n%lengthOf(7, 1) != 0 {
				return 0
			}
			disk.syncWhatGitWrote()
			for _, c := range []cut{
				{"a kill", imageOf(tr.dir, cachedContent)},
				{"a power cut", disk.afterPowerCut()},
				{"a power cut that keeps every name", imageOf(tr.dir, disk.content)},
			} {
				if !slices.ContainsFunc(cuts, func(other cut) bool { return maps.Equal(other.image, c.image) }) {
					cuts = append(cuts, cut{fmt.Sprint(c.what, " before ", call), c.image})
				}
			}
			return 0
		})
		defer disk.close()
		tr.mustPerform("no fault", disk.judge)
		_, last := disk.seen()
		tr.checkKept("a power cut at the end", last)

		points := faultPoints(len(cuts), 6)
		for _, i := range points {
			cuts[i].image.restore(tr.workspace, tr.dir)
			tr.checkRecovery(cuts[i].what, allowCall)
			tr.checkMore(cuts[i].what)
		}
		tr.Logf("%d of %d different disks", len(points), len(cuts))
	})
}

func TestFaultErrorAtEachCall(t *testing.T) {
	slow(t)
	eachFaultTrial(t, func(tr *faultTrial) {
		points := faultPoints(len(tr.calls), 4)
		tr.Logf("%d of %d calls", len(points), len(tr.calls))
		for _, point := range points {
			tr.failAt(point)
		}
	})
}

// failAt fails one call, lets specwatch recover, and then cuts the power.
func (tr *faultTrial) failAt(point int) {
	what, failed := "no fault", fileCall{}
	disk := tr.freshDisk(func(n int, call fileCall) syscall.Errno {
		errno := syscall.EIO
		if call == failed && call.kind == callOpen {
			failed = fileCall{}
			return errno // specwatch has a second way to open a file
		} else if n != point {
			return 0
		}
		failed = call
		if call.kind == callCreate || call.kind == callWrite || call.kind == callMkdir {
			errno = syscall.ENOSPC
		}
		what = fmt.Sprintf("%q from call %d, %v", errno, n, call)
		return errno
	})
	defer disk.close()
	out, acknowledged := tr.perform(disk.judge)
	disk.fault = noFault
	if what += ", which printed\n" + out; strings.Contains(out, "goroutine ") || out == "" {
		tr.Errorf("no message after %s", what)
	}
	if !acknowledged {
		tr.checkRecovery(what, disk.judge)
	}
	_, image := disk.seen()
	tr.checkKept("a power cut after "+what, image)
}

// The checks must notice when specwatch leaves out a sync that it needs.
func TestFaultHarnessNoticesAMissingSync(t *testing.T) {
	slow(t)
	t.Parallel()
	tr := newFaultTrial(t, faultOperations[0])
	for _, pattern := range []string{`/specs/locker/\.specwatch-`, `/specs/locker$`, `/changes/archive$`, `/tmp_obj_`, `/refs/heads$`} {
		disk := tr.freshDisk(noFault)
		tr.mustPerform("no fault", func(call fileCall) syscall.Errno {
			if call.kind == callSync && matches(pattern, call.path) {
				return 0
			}
			return disk.judge(call)
		})
		_, image := disk.seen()
		disk.close()
		if image.restore(tr.workspace, tr.dir); tr.unfinished() == nil {
			t.Errorf("nothing was lost without the syncs of %s", pattern)
		}
	}
}
