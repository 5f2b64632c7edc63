package state_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"specwatch/daemon/state"
	"specwatch/openspec/diag"
)

// newLock lies in a folder that does not exist yet.
func newLock(t *testing.T) state.Lock { return state.Lock(filepath.Join(t.TempDir(), "locks", "lock")) }

func take(t *testing.T, locks ...state.Lock) *state.Held {
	t.Helper()
	held, err := state.TakeAny(t.Context(), locks...)
	must(t, err)
	t.Cleanup(held.Release)
	return held
}

func TestALockIsHeldFromTakeToRelease(t *testing.T) {
	lock := newLock(t)
	equal(t, "held at first", lock.IsHeld(), false)
	equal(t, "the look has made a file", state.Exists(string(lock)), false)
	first := take(t, lock)
	equal(t, "held once taken", lock.IsHeld(), true)
	first.Release()
	equal(t, "held once released", lock.IsHeld(), false)
	take(t, lock)
	first.Release()
	equal(t, "held after an earlier holder's second release", lock.IsHeld(), true)
}

func TestTakeWaitsForTheRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lock, start := newLock(t), time.Now()
		time.AfterFunc(time.Second, take(t, lock).Release)
		held, err := lock.Take(t.Context())
		must(t, err)
		defer held.Release()
		if waited := time.Since(start); waited < time.Second {
			t.Errorf("it was taken after %v, while it was still held", waited)
		}
	})
}

func TestTakeGivesUpWhenItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lock := newLock(t)
		take(t, lock)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if held, err := lock.Take(ctx); held != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("got %v and %v, want no lock and the context's error", held, err)
		}
	})
}

func TestTakeAnyTakesOneFreeLock(t *testing.T) {
	busy, free, spare := newLock(t), newLock(t), newLock(t)
	take(t, busy)
	take(t, busy, free, spare)
	equal(t, "the first free one is held", free.IsHeld(), true)
	equal(t, "the second free one is held", spare.IsHeld(), false)
}

func TestALockWhoseFileIsReplacedIsNotIntact(t *testing.T) {
	lock := newLock(t)
	held := take(t, lock)
	equal(t, "intact at first", held.IsIntact(), true)
	must(t, os.Remove(string(lock)))
	equal(t, "intact once removed", held.IsIntact(), false)
	take(t, lock)
	equal(t, "intact once made again", held.IsIntact(), false)
}

func TestAProjectHasOneDaemon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		project := newProject(t)
		first := state.Daemon{Agent: state.Program{Name: state.Codex}, Project: project.Root}
		claim, err := project.ClaimForDaemon(first)
		must(t, err)
		equal(t, "watched", project.Paths().IsWatched(), true)

		_, err = project.ClaimForDaemon(state.Daemon{IsService: true})
		wantCode(t, err, diag.AlreadyWatched)
		equal(t, "the daemon on record", project.Paths().Daemon(), first)

		claim.Release()
		equal(t, "watched after its end", project.Paths().IsWatched(), false)
	})
}

func TestAProjectWhoseFolderIsGoneCannotBeLocked(t *testing.T) {
	project := newProject(t)
	must(t, os.Remove(project.Root))
	_, _, err := project.Lock()
	wantCode(t, err, diag.NoFolder)
}

func TestALockThatIsDiscardedHasOneHolderAtATime(t *testing.T) {
	lock := state.Lock(filepath.Join(t.TempDir(), "run.lock"))
	var holders atomic.Int32
	var takers sync.WaitGroup
	for range 4 {
		takers.Go(func() {
			for range 500 {
				if held, _ := lock.TryTake(); held != nil {
					equal(t, "the holders", holders.Add(1), 1)
					equal(t, "held", lock.IsHeld(), true)
					holders.Add(-1)
					held.Discard()
				}
			}
		})
	}
	takers.Wait()
}
