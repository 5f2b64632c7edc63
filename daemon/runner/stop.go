package runner

import (
	"context"
	"time"

	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// stopPollInterval is how often a run's owner looks whether the run is still wanted.
const stopPollInterval = 100 * time.Millisecond

// runUntilStopped runs the child to its end, unless ctx ends or the run is stopped first.
func (w *Work) runUntilStopped(ctx context.Context, run *change.Run) (phases.Ending, diag.Problems) {
	tell := w.tellerFor(ctx, run)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w.setStop(run.ID, stop)
	defer w.setStop(run.ID, nil)
	go watchForStop(ctx, run, stop)

	ending, warnings := w.runChild(ctx, run, tell)
	ending.Phase = run.Phase
	ending.Interrupted = ctx.Err() != nil
	ending.Stopped = ending.Interrupted && isStopTicked(run)
	return ending, warnings
}

func (r *Runner) setStop(id phases.RunID, stop context.CancelFunc) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if stop == nil {
		delete(r.stops, id)
	} else {
		r.stops[id] = stop
	}
}

// stop ends a run of this process at once. The owner of any other finds out through watchForStop.
func (r *Runner) stop(id phases.RunID) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if stop, isOurs := r.stops[id]; isOurs {
		stop()
	}
}

// watchForStop reads the files itself, since no step may come to say so: another process
// may have taken the stop, there may be no daemon, or the daemon may be waiting for git.
func watchForStop(ctx context.Context, run *change.Run, stop context.CancelFunc) {
	for ticks := time.Tick(stopPollInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if isStopTicked(run) || isCalledOff(run) {
			stop()
		}
	}
}

func isStopTicked(run *change.Run) bool {
	file, _ := disk.At(run.ChangeDir).Read(openspec.ApprovalsFile, disk.MaxParsed) // one that cannot be read has no tick
	return approvals.Parse(file.Text()).HasTick(run.StopDigest())
}

// isCalledOff reports whether the local state says that the run is to stop, or no longer has it.
func isCalledOff(run *change.Run) bool {
	saved, err := state.LoadChange(run.Paths.StateDisk(), run.Change)
	active := saved.Runs[run.Phase].Active
	return err == nil && (active == nil || active.ID != run.ID || active.Stopping || !saved.Live)
}
