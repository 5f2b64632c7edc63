package daemon

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"specwatch/watcher"
)

// testQueue runs a test on a new queue, with a clock that moves only while everything waits.
func testQueue(t *testing.T, test func(*testing.T, *queue)) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		defer q.close()
		test(t, q)
	})
}

// expectStarts takes all the units that may start now, and leaves them being worked on.
func expectStarts(t *testing.T, q *queue, want ...watcher.Unit) {
	t.Helper()
	synctest.Wait()
	var got []watcher.Unit
	for unit, isTaken, _ := q.take(); isTaken; unit, isTaken, _ = q.take() {
		got = append(got, unit)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the queue gave out %q, want %q", got, want)
	}
}

func TestTheQueueHoldsEachUnitOnceWithTheFrontFirst(t *testing.T) {
	type units = []watcher.Unit
	for _, c := range []struct {
		name                             string
		behind, front, behindAgain, want units
	}{
		{name: "twice in front", front: units{"a", "b", "a"}, want: units{"a", "b"}},
		{name: "twice behind", behind: units{"a", "b", "a"}, want: units{"a", "b"}},
		{name: "front goes first", behind: units{"a", "b"}, front: units{"c", "d"}, want: units{"c", "d", "a", "b"}},
		{name: "moved to the front", behind: units{"a", "b", "c"}, front: units{"b"}, want: units{"b", "a", "c"}},
		{name: "not moved behind", front: units{"a"}, behindAgain: units{"b", "a"}, want: units{"a", "b"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			q := newQueue()
			q.addBehind(c.behind...)
			for _, unit := range c.front {
				q.add(unit)
			}
			q.addBehind(c.behindAgain...)
			var got units
			for unit, isTaken, _ := q.take(); isTaken; unit, isTaken, _ = q.take() {
				got = append(got, unit)
				q.done(unit)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("the queue gave out %q, want %q", got, c.want)
			}
		})
	}
}

func TestAUnitThatIsBeingWorkedOnWaitsAndHoldsUpNoOther(t *testing.T) {
	for name, add := range map[string]func(*queue, watcher.Unit){
		"in front": (*queue).add,
		"behind":   func(q *queue, unit watcher.Unit) { q.addBehind(unit) },
	} {
		t.Run(name, func(t *testing.T) {
			testQueue(t, func(t *testing.T, q *queue) {
				q.add("a")
				expectStarts(t, q, "a")
				add(q, "a")
				add(q, "b")
				expectStarts(t, q, "b")
				q.done("b")
				expectStarts(t, q)
				q.done("a")
				expectStarts(t, q, "a")
			})
		})
	}
}

func TestUnitsFromBehindGoOneByOneUnlessOneIsSlow(t *testing.T) {
	testQueue(t, func(t *testing.T, q *queue) {
		q.addBehind("a", "b", "c")
		expectStarts(t, q, "a")
		q.add("saved")
		expectStarts(t, q, "saved")
		q.done("a")
		expectStarts(t, q, "b")

		// Nothing wakes the queue while b is worked on, so next has to look again by itself.
		if unit, _ := q.next(t.Context()); unit != "c" {
			t.Errorf("%q started beside the slow unit, want c", unit)
		}
	})
}

func TestOnlySoManyUnitsAreWorkedOnAtOnce(t *testing.T) {
	testQueue(t, func(t *testing.T, q *queue) {
		var units []watcher.Unit
		for i := range maxWorkers + 2 {
			units = append(units, watcher.Unit(fmt.Sprint(i)))
			q.add(units[i])
		}
		expectStarts(t, q, units[:maxWorkers]...)
		q.done(units[0])
		expectStarts(t, q, units[maxWorkers])
	})
}

func TestNextWaitsForAUnitUntilItsContextEnds(t *testing.T) {
	testQueue(t, func(t *testing.T, q *queue) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		given := make(chan watcher.Unit, 10)
		go func() {
			for unit, isTaken := q.next(ctx); isTaken; unit, isTaken = q.next(ctx) {
				given <- unit
			}
		}()
		expectGiven := func(want int) {
			t.Helper()
			synctest.Wait()
			if len(given) != want {
				t.Fatalf("next has given %d units, want %d", len(given), want)
			}
		}
		expectGiven(0)
		q.add("a")
		expectGiven(1)
		q.add("a")
		expectGiven(1)
		q.done("a")
		expectGiven(2)

		cancel()
		q.add("b")
		if unit, isTaken := q.next(ctx); isTaken {
			t.Errorf("next gave %q after its context had ended", unit)
		}
	})
}

func TestAUnitIsAddedLaterOnceAfterItsLatestDelay(t *testing.T) {
	testQueue(t, func(t *testing.T, q *queue) {
		q.addLater("a", time.Minute)
		q.addLater("b", time.Minute)
		q.addLater("b", time.Hour)
		expectStarts(t, q)
		time.Sleep(time.Minute)
		expectStarts(t, q, "a")
		q.done("a")
		time.Sleep(time.Hour)
		expectStarts(t, q, "b")
	})
}

func TestAUnitThatIsGivenOutSoonerIsNotAddedLater(t *testing.T) {
	testQueue(t, func(t *testing.T, q *queue) {
		q.addLater("a", time.Minute)
		q.add("a")
		expectStarts(t, q, "a")
		q.done("a")
		time.Sleep(time.Hour)
		expectStarts(t, q)

		q.addLater("a", time.Minute)
		time.Sleep(time.Minute)
		expectStarts(t, q, "a")
	})
}

func TestAClosedQueueAddsNothingLater(t *testing.T) {
	testQueue(t, func(t *testing.T, q *queue) {
		q.addLater("a", time.Minute)
		q.close()
		time.Sleep(time.Hour)
		expectStarts(t, q)
	})
}
