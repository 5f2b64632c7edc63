package runner

import (
	"context"
	"errors"
	"time"

	"specwatch/daemon/change"
	"specwatch/daemon/state"
)

// awaitTurn waits until a run may begin. Runs that edit the user's folder or run the commands take turns in a project,
// and all runs share the user's slots. The locks are always taken in that order.
func (w *Work) awaitTurn(ctx context.Context, wanted change.StartRun) (endTurn func(), err error) {
	telling := time.AfterFunc(time.Second, func() { w.listener.Waiting(wanted) })
	defer telling.Stop()

	releaseCode := func() {}
	if wanted.TakesTurns {
		code, err := w.codeLine.take(ctx, func() []state.Lock { return []state.Lock{w.engine.Paths().CodeLock()} })
		if err != nil {
			return nil, err
		}
		releaseCode = code.Release
	}
	slot, err := w.slotLine.take(ctx, w.engine.User.Slots)
	if err != nil {
		releaseCode()
		return nil, err
	}
	return func() {
		slot.Release()
		releaseCode()
	}, nil
}

// line is where goroutines wait for file locks, first come first served.
type line chan struct{}

func newLine() line { return make(line, 1) }

// take waits to be first in line, and then for one of some locks. It asks for the list
// again now and then, since a person may raise the number of slots meanwhile.
func (l line) take(ctx context.Context, locks func() []state.Lock) (*state.Held, error) {
	select {
	case l <- struct{}{}:
		defer func() { <-l }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for {
		round, cancel := context.WithTimeout(ctx, time.Second)
		held, err := state.TakeAny(round, locks()...)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return held, err
		}
	}
}
