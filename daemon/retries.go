package daemon

import (
	"sync"
	"time"

	"specwatch/watcher"
)

// task is something that can fail: the work on a unit, or a run that the unit has asked for.
type task struct {
	unit  watcher.Unit
	isRun bool
}

// failure is how a task has failed last, and how often in a row.
type failure struct {
	text  string
	count int
}

// retries has the tasks that are failing.
type retries struct {
	mutex   sync.Mutex
	failing map[task]failure
}

func newRetries() *retries { return &retries{failing: map[task]failure{}} }

// add notes a failure, and gives the one before it.
func (r *retries) add(t task, err error) (previous failure) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	previous = r.failing[t]
	r.failing[t] = failure{text: err.Error(), count: previous.count + 1}
	return previous
}

func (r *retries) forget(t task) (wasFailing bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	_, wasFailing = r.failing[t]
	delete(r.failing, t)
	return wasFailing
}

// retryIfFailed queues a task's unit again after an error, and logs each new error once.
func (l *loop) retryIfFailed(t task, err error) {
	const firstDelay, longestDelay, mostDoublings = 250 * time.Millisecond, 15 * time.Second, 8
	if err == nil {
		if l.retries.forget(t) {
			l.events.workingAgain(t.unit)
		}
		return
	}
	previous := l.retries.add(t, err)
	if previous.text != err.Error() {
		l.events.failed(t.unit, err)
	}
	l.queue.addLater(t.unit, min(firstDelay<<min(previous.count, mostDoublings), longestDelay))
}
