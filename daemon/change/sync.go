package change

import (
	"context"
	"fmt"
	"strings"

	"specwatch/daemon/store"
	"specwatch/openspec"
	"specwatch/phases"
)

// Sync saves to the project's store, and takes in what others have saved there.
func (e *Engine) Sync(ctx context.Context) (store.Report, error) {
	r, err := e.Open(ctx)
	if err != nil {
		return store.Report{}, err
	}
	defer r.Close()
	return r.Folder.Sync(ctx, func(name openspec.Name) string { return r.stateNote(ctx, name) })
}

// CatchUp is Sync where there is no daemon to do it. A store that is down is no error: status shows what has not been saved.
func (e *Engine) CatchUp(ctx context.Context) {
	if !e.StoreLocation().Current.IsRemote() || e.Paths().IsWatched() {
		return
	}
	report, _ := e.Sync(ctx)
	e.notifyOf(ctx, report)
}

// stateNote is a change's state in the shape that Agent Teams Lite's orchestrator recovers from.
func (r *Reader) stateNote(ctx context.Context, name openspec.Name) string {
	v := r.Load(name)
	r.decideOnKnownBase(ctx, v, phases.News{})
	status := r.StatusOf(v)
	var note strings.Builder
	fmt.Fprintf(&note, "change: %q\nphase: %s\nartifact_store: %s\nartifacts:\n", name, status.Current(), r.Store.Current)
	for _, phase := range status.Phases {
		fmt.Fprintf(&note, "  %s: %t\n", phase.ID, phase.State == phases.Done)
	}
	fmt.Fprintf(&note, "tasks_done: %d\ntasks_total: %d\nnext: %q\n", status.Tasks.Done, status.Tasks.Total, status.Next)
	return note.String()
}
