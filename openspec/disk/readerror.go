package disk

import (
	"io/fs"
	"slices"
	"sync/atomic"

	"specwatch/openspec/diag"

	"github.com/spf13/afero"
)

// guardedFs is a file system that remembers a failed read.
type guardedFs struct {
	afero.Fs
	failure *atomic.Pointer[diag.Problem]
}

// FailAfterReadError makes the disks of one operation refuse to write once a read from any
// of them has failed, counting the problems known so far. A file that could
// not be read passes for a missing one, and nothing may be saved on that belief.
func FailAfterReadError(known diag.Problems, disks ...*Disk) {
	failure := new(atomic.Pointer[diag.Problem])
	if i := slices.IndexFunc(known, func(p diag.Problem) bool { return p.Code == diag.ReadFailed }); i >= 0 {
		failure.Store(&known[i])
	}
	for _, d := range disks {
		d.Fs = guardedFs{d.Fs, failure}
	}
}

// GuardedWith has a failed read of this disk count as one of another, if that is guarded.
func (d Disk) GuardedWith(other Disk) Disk {
	if guarded, isGuarded := other.Fs.(guardedFs); isGuarded {
		d.Fs = guardedFs{d.Fs, guarded.failure}
	}
	return d
}

// ReadFailure is the first read that failed on a guarded disk, or nil.
func (d Disk) ReadFailure() error {
	if w, ok := d.Fs.(guardedFs); ok && w.failure.Load() != nil {
		return *w.failure.Load()
	}
	return nil
}

func (w guardedFs) Stat(name string) (fs.FileInfo, error) {
	info, err := w.Fs.Stat(name)
	if err != nil && !Absent(err) {
		w.note(Unreadable(name, err))
	}
	return info, err
}

func (w guardedFs) note(problem diag.Problem) {
	if problem.Code == diag.ReadFailed {
		w.failure.CompareAndSwap(nil, &problem)
	}
}

// Describe is Unreadable, which a guarded disk takes note of.
func (d Disk) Describe(name string, err error) diag.Problem {
	problem := Unreadable(name, err)
	if w, ok := d.Fs.(guardedFs); ok {
		w.note(problem)
	}
	return problem
}

// plain is the file system with whatever it can do beyond afero.Fs.
func (d Disk) plain() afero.Fs {
	if w, ok := d.Fs.(guardedFs); ok {
		return w.Fs
	}
	return d.Fs
}
