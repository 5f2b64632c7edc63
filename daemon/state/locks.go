package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

// Lock is the path of a lock file. The kernel releases a lock when its process dies.
type Lock string

// Held is a lock that the caller has.
type Held struct{ file *flock.Flock }

// pollInterval is how often a lock that may be held for long is tried.
const pollInterval = 10 * time.Millisecond

// Take waits for the lock, until ctx ends.
func (l Lock) Take(ctx context.Context) (*Held, error) { return TakeAny(ctx, l) }

// TakeAny waits until one of some locks is free, or ctx ends.
func TakeAny(ctx context.Context, locks ...Lock) (*Held, error) {
	for {
		for _, lock := range locks {
			held, err := lock.TryTake()
			if held != nil || err != nil {
				return held, err
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// TryTake gives nil if someone else has the lock.
func (l Lock) TryTake() (*Held, error) {
	if err := os.MkdirAll(filepath.Dir(string(l)), 0o700); err != nil {
		return nil, err
	}
	held := &Held{flock.New(string(l))}
	isTaken, err := held.file.TryLock()
	if !isTaken {
		return nil, err
	}
	if !held.IsIntact() {
		held.Release() // its last holder has just discarded the file, and another may have made it anew
		return nil, nil
	}
	return held, nil
}

// IsHeld reports whether anyone has the lock, in this process or another.
func (l Lock) IsHeld() bool {
	file := flock.New(string(l), flock.SetFlag(os.O_RDONLY))
	defer file.Close()
	isFree, err := file.TryRLock()
	return err == nil && !isFree
}

// share takes a lock that others may have too. It waits only for a look by isShared.
func (l Lock) share() (*Held, error) {
	file := flock.New(string(l))
	return &Held{file}, file.RLock()
}

// sharingLook keeps one look of this process from taking another for a holder.
var sharingLook sync.Mutex

func (l Lock) isShared() bool {
	sharingLook.Lock()
	defer sharingLook.Unlock()
	if !Exists(string(l)) {
		return false
	}
	held, err := l.TryTake()
	if held != nil {
		held.Release()
	}
	return held == nil && err == nil
}

// Release lets the lock go. It may be called twice.
func (h *Held) Release() { _ = h.file.Close() } // closing the descriptor is what unlocks

// Discard is Release for the lock of something that ends, such as a run. It leaves no file behind.
func (h *Held) Discard() {
	if h.IsIntact() {
		_ = os.Remove(h.file.Path()) // Windows keeps a file that is open, and an empty one does no harm
	}
	h.Release()
}

// IsIntact is false once the locked file is gone, as when the clone is deleted and made again.
func (h *Held) IsIntact() bool {
	locked, err := h.file.Stat()
	if err != nil {
		return false
	}
	now, err := os.Stat(h.file.Path())
	return err == nil && os.SameFile(locked, now)
}

func (p Paths) lock(name string) Lock { return Lock(filepath.Join(p.StateDir(), name)) }

// projectLock is held for the moment in which a step is written.
func (p Paths) projectLock() Lock { return p.lock("lock") }

// CodeLock is held by the one run that may edit the user's folder, land code in it, or run the project's commands.
func (p Paths) CodeLock() Lock { return p.lock("code.lock") }

// BranchLock is held while specwatch commits on the user's branch.
func (p Paths) BranchLock() Lock { return p.lock("branch.lock") }

// SyncLock is held during a sync with Engram.
func (p Paths) SyncLock() Lock { return p.lock("sync.lock") }

// RunLock is held by the process that looks after a run, which is how others know that the run lives.
func (p Paths) RunLock(name openspec.Name, phase phases.ID) Lock {
	return p.lock(filepath.Join("runs", FileName(string(name), string(name)+"/"+string(phase))+".lock"))
}

// Slots are one lock for each run that may go on at once, over all of a user's projects and processes.
func (u User) Slots() []Lock {
	const most = 1000
	var slots []Lock
	for i := range min(u.Settings().Agent.MaxRuns(), most) {
		slots = append(slots, Lock(filepath.Join(u.State, "slots", fmt.Sprint(i+1, ".lock"))))
	}
	return slots
}

// Lock takes the project's lock, and gives the paths that hold while it is kept. On the way it
// moves the history and the local state into a clone that has been made since they were.
func (p Project) Lock() (Paths, *Held, error) {
	for {
		paths := p.Paths()
		held, err := paths.takeProjectLock()
		if err != nil {
			return paths, nil, err
		}
		if !p.Paths().Equal(paths) {
			held.Release() // they moved while we waited
			continue
		}
		if paths.dirInGit == "" || paths.daemonLock().IsHeld() {
			return paths, held, nil
		}
		err = paths.copyIntoGit()
		held.Release()
		if err != nil {
			return paths, nil, err
		}
		if err := os.RemoveAll(paths.dir); err != nil {
			return paths, nil, err
		}
	}
}

// takeProjectLock waits in the kernel and does not poll, since nobody holds this lock for long.
func (p Paths) takeProjectLock() (*Held, error) {
	if !Exists(p.Root) {
		return nil, diag.Error(diag.NoFolder, 0, "the project's folder "+p.Root+" is gone", "Bring it back, or mount its disk.")
	}
	if err := p.MakeStateDir(); err != nil {
		return nil, fmt.Errorf("cannot keep a history: %w", err)
	}
	file := flock.New(string(p.projectLock()))
	if err := file.Lock(); err != nil {
		return nil, fmt.Errorf("cannot lock the project: %w", err)
	}
	return &Held{file}, nil
}

// AwaitWriter waits until nobody is writing a step, but not for long.
func (p Paths) AwaitWriter() {
	deadline := time.Now().Add(2 * time.Second)
	for p.projectLock().IsHeld() && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

// takeSoon is for a lock that is held for good, and gives whenTaken if someone has it.
// A look at a lock holds it for an instant, which must not turn the caller away.
func (l Lock) takeSoon(whenTaken error) (*Held, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	held, err := l.Take(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, whenTaken
	}
	return held, err
}
