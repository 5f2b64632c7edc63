package runner

import (
	"context"

	"specwatch/daemon/change"
	"specwatch/phases"
)

// The life of a run: wait for a turn (turn.go), have the engine save that it has begun, run the
// child (child.go) while watching for a stop (stop.go), and have the engine judge how it ended.

// startRun starts a run in the background, unless it waits or is under way already.
func (w *Work) startRun(ctx context.Context, wanted change.StartRun) {
	key := runKey{wanted.Change, wanted.Phase}
	if !w.scope.includes(wanted) || ctx.Err() != nil || !w.want(key) {
		return
	}
	w.spawn(wanted.Change, func() error {
		var ended change.Result
		err := Guard(func() (err error) {
			ended, err = w.run(ctx, wanted)
			return err
		})
		wasAskedAgain := w.unwant(key)
		w.Start(ctx, ended)
		if wasAskedAgain && err == nil {
			w.startRun(ctx, wanted) // the engine says whether it is still wanted
		}
		return err
	})
}

// want notes that a run is asked for, and reports whether that is news.
func (r *Runner) want(key runKey) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	_, isKnown := r.askedAgain[key]
	r.askedAgain[key] = isKnown
	return !isKnown
}

func (r *Runner) unwant(key runKey) (wasAskedAgain bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	wasAskedAgain = r.askedAgain[key]
	delete(r.askedAgain, key)
	return wasAskedAgain
}

// run sees one run through, and gives the step that was saved at its end. It gives the zero Result if the run never began.
func (w *Work) run(ctx context.Context, wanted change.StartRun) (change.Result, error) {
	endTurn, err := w.awaitTurn(ctx, wanted)
	if err != nil {
		return change.Result{}, unlessEnded(ctx, err)
	}
	defer endTurn()

	run, err := w.engine.Begin(ctx, wanted)
	if run == nil {
		return change.Result{}, unlessEnded(ctx, err)
	}
	defer run.Lock.Discard()
	w.listener.Began(run)
	w.Start(ctx, run.Begun)

	ending, warnings := w.runUntilStopped(ctx, run)

	// The ending is saved even when specwatch is stopping.
	ctx, cancel := Linger(ctx, StepGrace)
	defer cancel()
	ended, err := w.engine.Reconcile(ctx, run.Change, inputAfter(run, ending))
	if err != nil {
		return ended, err
	}
	ended.Warnings = append(ended.Warnings, warnings...)
	w.listener.Ended(ended)
	return ended, nil
}

// inputAfter tells the engine of a run's end, and takes up the archive that was waiting for it.
func inputAfter(run *change.Run, ending phases.Ending) change.Input {
	if run.ForArchive == nil || ending.Interrupted {
		return change.Input{Ended: &ending}
	}
	return change.Input{Ended: &ending, Request: run.ForArchive, MustArchive: true}
}

// unlessEnded drops an error that only comes from ctx having ended.
func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return nil
}
