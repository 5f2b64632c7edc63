package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// stillGrowing is how long after its last write a dropped file may get more.
const stillGrowing = 400 * time.Millisecond

// InboxResult is what became of the inbox.
type InboxResult struct {
	Taken []Result
	// Problems say why the rest stays.
	Problems diag.Problems
	// RequeueAfter, if set, is how soon to look again for a file that may still be growing.
	RequeueAfter time.Duration
}

// TakeInbox turns what has been dropped into changes.
func (e *Engine) TakeInbox(ctx context.Context) (InboxResult, error) {
	var result InboxResult
	drops, err := transact(ctx, e, func(r *Reader) (drops []openspec.Drop, err error) {
		drops, result.Problems = r.Inbox(ctx)
		return drops, r.Tree.ReadFailure()
	})
	if err != nil {
		return result, err
	}
	for _, drop := range drops {
		if wait := stillGrowing - time.Since(drop.Modified).Abs(); wait > 0 {
			result.RequeueAfter = max(result.RequeueAfter, wait)
			continue
		}
		name, err := transact(ctx, e, func(r *Reader) (openspec.Name, error) { return r.take(ctx, drop) })
		if err != nil {
			return result, err
		}
		taken, err := e.Reconcile(ctx, name, Input{Request: &phases.Request{}, FromInbox: true})
		if err != nil {
			return result, err
		}
		taken.Events = append([]string{"taken from " + drop.Path}, taken.Events...)
		result.Taken = append(result.Taken, taken)
	}
	return result, nil
}

// Inbox lists what can be taken, and says why the rest stays. It leaves out what
// git has put there, since a pull must not dirty the work tree.
func (r *Reader) Inbox(ctx context.Context) ([]openspec.Drop, diag.Problems) {
	drops, problems := r.Tree.Inbox()
	if r.Clone == nil || len(drops) == 0 {
		return drops, problems
	}
	uncommitted, err := r.Clone.Dirty(ctx, []string{openspec.InboxDir})
	if err != nil {
		failed := diag.Warning(diag.GitFailed, 0, "git cannot tell which of these files are new: "+err.Error(), "Mend git.")
		return nil, append(problems, failed.In(openspec.InboxDir))
	}
	isLocal := map[string]bool{}
	for file := range uncommitted {
		entry, _, _ := strings.Cut(strings.TrimPrefix(file, openspec.InboxDir+"/"), "/")
		isLocal[openspec.InboxDir+"/"+entry] = true
	}
	var localDrops []openspec.Drop
	for _, drop := range drops {
		if isLocal[drop.Path] {
			localDrops = append(localDrops, drop)
			continue
		}
		const fix = "Edit or rename it to start the change in this clone."
		problems = append(problems, diag.Warning(diag.Inbox, 0, "this came through git, so it waits", fix).In(drop.Path))
	}
	return localDrops, problems
}

// take moves a drop into a new change, or into the one that it is a new version of.
func (r *Reader) take(ctx context.Context, drop openspec.Drop) (openspec.Name, error) {
	name := drop.Name
	for n := 2; !r.canTakeInto(ctx, drop, name); n++ {
		name = openspec.Name(fmt.Sprintf("%s-%d", drop.Name, n))
	}
	v := r.Observe(ctx, name)
	contents := r.unignoredContents(ctx, v)

	w, err := r.beginWrite(ctx)
	if err != nil {
		return "", err
	}
	defer w.end()
	saved, err := state.LoadChange(w.State, name)
	if err := cmp.Or(err, w.expectSameFiles(v)); err != nil {
		return "", err
	}
	// The move replaces the last version, which an interrupted step may not have committed.
	if w.Tree.Exists(name.Path(drop.File)) {
		if _, err := w.recordChange(v, contents, nil); err != nil {
			return "", err
		}
	}
	if err := w.Tree.Take(drop, name); err != nil || drop.Folder {
		return name, err
	}
	arrived, _ := w.Tree.Read(name.Path(drop.File), disk.MaxParsed) // the next step reports one that cannot be read
	saved.FromInbox = &state.InboxFile{Path: drop.Path, Digest: spec.DigestOf(string(arrived.Data))}
	return name, saved.Save(w.State, name)
}

// canTakeInto reports whether a name is free, or is that of a change which came from
// the same inbox file, still has that text, and has no approval.
func (r *Reader) canTakeInto(ctx context.Context, drop openspec.Drop, name openspec.Name) bool {
	if !name.Valid() || !r.Tree.Exists(name.Dir()) {
		return name.Valid() && !r.isParked(name)
	}
	if drop.Folder {
		return false
	}
	if r.Tree.IsUnfilled(name, drop) {
		return true
	}
	v := r.Observe(ctx, name)
	asItIs := state.InboxFile{Path: drop.Path, Digest: spec.DigestOf(string(v.Change.Files[drop.File].Data))}
	if v.State.FromInbox == nil || *v.State.FromInbox != asItIs {
		return false
	}
	ticks := r.Decide(ctx, v).Decision.Approvals.Ticks()
	return !slices.ContainsFunc(ticks, func(tick approvals.Tick) bool { return tick.Verb == approvals.Approve })
}
