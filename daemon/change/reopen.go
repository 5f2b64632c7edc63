package change

import (
	"context"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// Unarchive, Restore and Rebase rewrite a change's files, and none of them may set off its archive.
// So each parks the change before it lets go of the lock, and then reopens it.

// park keeps a daemon from taking the rewritten files for a person's go-ahead.
// spent are approvals that an editor's stale buffer must not be able to give again.
func (w *writer) park(name openspec.Name, spent ...spec.Digest) error {
	saved, err := state.LoadChange(w.State, name)
	if err != nil {
		return err
	}
	saved.Used = append(saved.Used, spent...)
	saved.Seen = state.FingerprintOf(w.Load(name).Change)
	saved.Parked = true
	saved.Live = saved.Live && saved.IsRunning() // a run holds up the archive, and would be ended otherwise
	return saved.Save(w.State, name)
}

// reopen makes a parked change live, unless that would archive it.
func (e *Engine) reopen(ctx context.Context, name openspec.Name) (Result, error) {
	return transact(ctx, e, func(r *Reader) (Result, error) {
		if !r.Tree.Has(name) {
			return Result{}, r.noSuchChange(name)
		}
		v := r.observeForStep(ctx, name, r.askGit)
		v.edits.exist, v.edits.author = true, local
		if v.State.Ticks == nil && len(v.Approvals.Ticks()) > 0 {
			v.State.Ticks = r.committedTicks(ctx, v) // nobody here is to be credited with those
		}
		v.State.Live, v.State.Parked = true, false
		r.decideStep(ctx, v, phases.News{})
		if v.Decision.Archive || v.Decision.Land || v.awaitsLanding() {
			v.State.Live, v.State.Parked = false, true
			r.decideStep(ctx, v, phases.News{})
		}
		return r.persist(ctx, v)
	})
}

// withoutArchiveTick is an approvals.md with the approval of the archive taken back.
func withoutArchiveTick(file disk.File) []byte {
	parsed := approvals.Parse(file.Text())
	for i, box := range parsed.Boxes {
		if box.Label == phases.Archive.Box(approvals.Approve) {
			parsed.Boxes[i].Ticked = false
		}
	}
	return encodeLike(parsed.String(), file)
}
