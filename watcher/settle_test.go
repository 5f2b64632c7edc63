package watcher

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// onFakeClock gives a test a settler that nothing else feeds, and a function
// that lets time pass and checks what was reported meanwhile.
func onFakeClock(t *testing.T, test func(s *settler, tr *tree, pass func(time.Duration, ...Unit))) {
	synctest.Test(t, func(t *testing.T) {
		s := newSettler(30*time.Millisecond, 2*time.Second)
		var heard []Unit
		tr := &tree{Settled: func(u Unit) { heard = append(heard, u) }, life: t.Context()}
		test(s, tr, func(span time.Duration, want ...Unit) {
			t.Helper()
			heard = nil
			ctx, cancel := context.WithTimeout(t.Context(), span)
			defer cancel()
			for ctx.Err() == nil {
				select {
				case <-s.alarm.C:
					s.report()
				case <-ctx.Done():
				}
			}
			if !slices.Equal(heard, want) {
				t.Fatalf("heard %q, want %q", heard, want)
			}
		})
		if s.alarm.Stop() {
			t.Error("the alarm is set with nothing waiting")
		}
	})
}

func TestEachUnitHasItsOwnClock(t *testing.T) {
	onFakeClock(t, func(s *settler, tr *tree, pass func(time.Duration, ...Unit)) {
		s.touch(tr, "busy")
		s.touch(tr, "calm")
		pass(20 * time.Millisecond)
		s.touch(tr, "busy")
		pass(20*time.Millisecond, "calm")
		pass(20*time.Millisecond, "busy")
	})
}

func TestAPolledUnitWaitsForAStillScan(t *testing.T) {
	onFakeClock(t, func(s *settler, tr *tree, pass func(time.Duration, ...Unit)) {
		s.scanned(tr, time.Now(), []Unit{"busy", "calm"})
		pass(450 * time.Millisecond)
		s.scanned(tr, time.Now(), []Unit{"busy"})
		pass(450*time.Millisecond, "calm")
		for range 2 {
			s.scanned(tr, time.Now(), []Unit{"busy"})
			pass(450 * time.Millisecond)
		}
		s.scanned(tr, time.Now(), []Unit{"busy"})
		pass(450*time.Millisecond, "busy")
	})
}

func TestCeiling(t *testing.T) {
	inBothModes(t, func(t *testing.T, opts Options) {
		opts.Quiet, opts.Ceiling = time.Hour, 20*time.Millisecond
		l := listen(t, start(t, opts), t.TempDir())
		eventually(t, "two reports", func() bool {
			write(t, filepath.Join(l.root, "f"), time.Now().String())
			return l.count("f") >= 2
		})
	})
}

func TestHold(t *testing.T) {
	inBothModes(t, func(t *testing.T, opts Options) {
		opts.Ceiling = 10 * time.Millisecond
		w := start(t, opts)
		held, free := newListener(t, t.TempDir()), listen(t, w, t.TempDir())
		var asked atomic.Int32
		var released atomic.Bool
		spec := held.tree()
		spec.Hold = func() bool { asked.Add(1); return !released.Load() }
		w.Add(spec)

		write(t, filepath.Join(held.root, "f"), "new")
		eventually(t, "Hold to be asked again", func() bool { return asked.Load() >= 2 })
		free.expectLive("f")
		if held.count("f") > 0 {
			t.Error("reported while held")
		}
		released.Store(true)
		held.expect("f")
	})
}

func TestScanSeesARewriteThatKeepsTheStamp(t *testing.T) {
	root := folderWith(t, "f")
	tr := &tree{Tree: newListener(t, root).tree(), life: t.Context()}
	seen, _ := scan(tr, nil, time.Now())

	// A coarse clock would have given both writes this stamp.
	write(t, filepath.Join(root, "f"), "new\n")
	info, err := os.Lstat(filepath.Join(root, "f"))
	check(t, err)
	file := seen["f"]
	file.stamp = stampOf(info)
	seen["f"] = file

	seen, changed := scan(tr, seen, time.Now().Add(2*grain))
	if !slices.Equal(changed, []Unit{"f"}) {
		t.Errorf("changed: %q", changed)
	}
	if !seen["f"].doubt.IsZero() {
		t.Error("the file would be read for ever")
	}
}
