package daemon

import (
	"context"
	"time"

	"specwatch/daemon/project"
)

const (
	// Engram sends no events, so it is asked at least this often, where that takes little time.
	syncInterval = 3 * time.Second
	// syncPause is the least time between two syncs.
	syncPause = 200 * time.Millisecond
)

// syncStore keeps the store up to date beside the loop, so that a store which is slow or down holds up nothing.
func (l *loop) syncStore(ctx context.Context) {
	wasFailing := false
	for {
		began := time.Now()
		report, err := l.project.Engine.Sync(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil && wasFailing:
			l.events.log.Info().Msg("Engram has caught up")
		case err != nil && !wasFailing:
			l.events.log.Warn().Msg(err.Error() + ". Work goes on, and is saved there later.")
		}
		wasFailing = err != nil
		l.events.notice(project.Notice{Events: report.Events, Warnings: report.Problems})

		// However large the tree, asking takes a small share of the time.
		interval := min(max(syncInterval, 100*time.Since(began)), time.Minute)
		select {
		case <-ctx.Done():
		case <-l.saved:
		case <-time.After(interval):
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(syncPause):
		}
	}
}
