package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"specwatch/daemon/agent"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// The kernel releases these locks when a process dies, so the files are never deleted.
func (pl places) workLock() *flock.Flock { return flock.New(filepath.Join(pl.stateDir(), "lock")) }

func (pl places) daemonLock() *flock.Flock {
	return flock.New(filepath.Join(pl.stateDir(), "daemon.lock"))
}

// lock takes the project's lock, waiting for whoever has it.
func (p *Project) lock() (places, *flock.Flock, error) {
	for {
		pl := p.places()
		if !exists(p.Root) {
			return pl, nil, diag.Error(diag.NoFolder, 0, "the project's folder "+p.Root+" is gone", "Bring it back, or mount its disk.")
		}
		if err := pl.prepareState(); err != nil {
			return pl, nil, fmt.Errorf("cannot keep a history: %w", err)
		}
		lock := pl.workLock()
		if err := lock.Lock(); err != nil {
			return pl, nil, fmt.Errorf("cannot lock the project: %w", err)
		}
		var err error
		switch {
		case p.places().dir != pl.dir: // it moved while we waited
		case pl.due == "" || pl.watched():
			return pl, lock, nil
		default:
			err = pl.moveIntoGit(lock)
		}
		if err = errors.Join(err, lock.Unlock()); err != nil {
			return pl, nil, err
		}
	}
}

// awaitStep waits, but not for long, until nobody is writing.
func (pl places) awaitStep() {
	for deadline := time.Now().Add(2 * time.Second); held(pl.workLock()) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

func (pl places) watched() bool { return held(pl.daemonLock()) }

func held(lock *flock.Flock) bool {
	if !exists(lock.Path()) {
		return false
	}
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Watching reports whether a daemon has the project.
func (p *Project) Watching() bool { return p.places().watched() }

// Keeper is what other processes need to know of a project's daemon.
type Keeper struct {
	Service bool          `json:"service"`
	Agent   agent.Program `json:"agent"` // from its flags
}

const daemonFile = "daemon.json"

// Claim is a daemon's hold on a project.
type Claim struct{ lock *flock.Flock }

// Claim makes the caller the project's one daemon.
func (p *Project) Claim(by Keeper) (*Claim, error) {
	pl, work, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer work.Close()
	taken := diag.Error(diag.AlreadyWatched, 0, "another specwatch is watching "+p.Root+" already", "Use that one, or stop it first.")
	if other, _ := recall[Keeper](disk.At(pl.stateDir()), daemonFile); other.Service { // with no record, it is no service's
		taken.Message, taken.Fix = "the specwatch service is watching "+p.Root+" already", "See specwatch service logs, or take it off the list with specwatch remove."
	}
	c, err := claim(pl.daemonLock(), taken)
	if err != nil {
		return nil, err
	}
	if err := remember(disk.At(pl.stateDir()), daemonFile, by); err != nil {
		c.Release()
		return nil, err
	}
	pl.sweepState()
	return c, nil
}

// sweepState removes what killed processes have left half written in the local state.
func (pl places) sweepState() {
	state := disk.At(pl.stateDir())
	state.Sweep(".")
	entries, _ := state.List(".") // then the litter stays
	for _, e := range entries {
		if IsMemoryDir(e.Name()) {
			state.Sweep(e.Name())
		}
	}
}

func claim(lock *flock.Flock, taken error) (*Claim, error) {
	// A look at the lock holds it for an instant, which must not turn a daemon away.
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, taken
	} else if err != nil {
		return nil, err
	}
	return &Claim{lock}, nil
}

// Holds is false once the locked file is gone, as when the clone is deleted and made again.
func (c *Claim) Holds() bool {
	held, err := c.lock.Stat()
	now, nowErr := os.Stat(c.lock.Path())
	return err == nil && nowErr == nil && os.SameFile(held, now)
}

// Release lets another daemon have the project.
func (c *Claim) Release() { _ = c.lock.Close() } // closing the descriptor is what unlocks
