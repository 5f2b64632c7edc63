package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"specwatch/watcher"
)

const (
	// maxWorkers is how many units are worked on at once.
	maxWorkers = 32
	// slowWork is how long a unit from behind waits for each other from there that is being worked on, before it starts beside them.
	// Were it the same for any number, a busy machine would get ever more to do at once.
	slowWork = 250 * time.Millisecond
)

// lane is where a unit waits.
type lane int

const (
	// front is for what has just been saved. It starts at once, so the reaction does not slow as the tree grows.
	front lane = iota + 1
	// behind is for going over many units. They go one by one, so that they leave the project's lock free for the front.
	behind
)

// queue holds each unit at most once, and gives none out while it is being worked on.
type queue struct {
	mutex   sync.Mutex
	lanes   map[lane][]watcher.Unit
	laneOf  map[watcher.Unit]lane
	working map[watcher.Unit]bool
	// workingBehind are those of them that came from behind, the latest of which began at lastBehindAt.
	workingBehind map[watcher.Unit]bool
	lastBehindAt  time.Time
	timers        map[watcher.Unit]*time.Timer
	wake          chan struct{}
}

func newQueue() *queue {
	return &queue{
		lanes: map[lane][]watcher.Unit{}, laneOf: map[watcher.Unit]lane{}, working: map[watcher.Unit]bool{},
		workingBehind: map[watcher.Unit]bool{}, timers: map[watcher.Unit]*time.Timer{}, wake: make(chan struct{}, 1),
	}
}

// add puts a unit in the front lane, or moves it there.
func (q *queue) add(unit watcher.Unit) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.laneOf[unit] == behind {
		q.remove(behind, slices.Index(q.lanes[behind], unit))
	}
	q.append(front, unit)
}

func (q *queue) addBehind(units ...watcher.Unit) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, unit := range units {
		q.append(behind, unit)
	}
}

// addLater adds a unit after a delay, unless it is given out before then.
func (q *queue) addLater(unit watcher.Unit, delay time.Duration) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if timer, isSet := q.timers[unit]; isSet {
		timer.Reset(delay)
	} else {
		q.timers[unit] = time.AfterFunc(delay, func() { q.add(unit) })
	}
}

func (q *queue) append(to lane, unit watcher.Unit) {
	if _, isQueued := q.laneOf[unit]; !isQueued {
		q.lanes[to] = append(q.lanes[to], unit)
		q.laneOf[unit] = to
		signal(q.wake)
	}
}

func (q *queue) remove(from lane, i int) watcher.Unit {
	unit := q.lanes[from][i]
	q.lanes[from] = slices.Delete(q.lanes[from], i, i+1)
	delete(q.laneOf, unit)
	return unit
}

// next waits for a unit to work on, and gives false once ctx has ended. The caller calls done when it has finished.
func (q *queue) next(ctx context.Context) (watcher.Unit, bool) {
	for ctx.Err() == nil {
		unit, isTaken, lookAgain := q.take()
		if isTaken {
			return unit, true
		}
		select {
		case <-q.wake:
		case <-lookAgain:
		case <-ctx.Done():
		}
	}
	return "", false
}

// take gives a unit if one may start now. lookAgain, if set, fires when one may start though nothing has woken the queue.
func (q *queue) take() (unit watcher.Unit, isTaken bool, lookAgain <-chan time.Time) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.working) >= maxWorkers {
		return "", false, nil
	}
	isFree := func(unit watcher.Unit) bool { return !q.working[unit] }
	if i := slices.IndexFunc(q.lanes[front], isFree); i >= 0 {
		return q.begin(q.remove(front, i)), true, nil
	}
	i := slices.IndexFunc(q.lanes[behind], isFree)
	if i < 0 {
		return "", false, nil
	}
	if wait := time.Duration(len(q.workingBehind))*slowWork - time.Since(q.lastBehindAt); wait > 0 {
		return "", false, time.After(wait)
	}
	unit = q.remove(behind, i)
	q.workingBehind[unit], q.lastBehindAt = true, time.Now()
	return q.begin(unit), true, nil
}

func (q *queue) begin(unit watcher.Unit) watcher.Unit {
	q.working[unit] = true
	if timer, isSet := q.timers[unit]; isSet {
		timer.Stop()
		delete(q.timers, unit)
	}
	return unit
}

func (q *queue) done(unit watcher.Unit) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	delete(q.working, unit)
	delete(q.workingBehind, unit)
	signal(q.wake)
}

func (q *queue) close() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, timer := range q.timers {
		timer.Stop()
	}
}
