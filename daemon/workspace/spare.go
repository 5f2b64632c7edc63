package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"specwatch/daemon/state"
	"specwatch/gitstore"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/phases"
)

// Spares serve the planning agents, the verification and the landing, one run at a time.
// There are only as many as have ever been in use at once, and no person edits them.

// Loan is what a run asks of a spare.
type Loan struct {
	Change openspec.Name
	Code   snapshot.Version
	Copy   Copy
	User   gitstore.Identity
	// WantsSetUp prefers a spare that has been set up, where other runs leave those free.
	WantsSetUp bool
}

// Borrow gives a spare with some code in it, and nothing that another run has written. The caller returns it.
func (k *Keeper) Borrow(ctx context.Context, loan Loan) (*Workspace, error) {
	w, err := k.leaseSpare(ctx, loan.Change, loan.WantsSetUp)
	if err != nil {
		return nil, err
	}
	if err := w.refill(ctx, loan); err != nil {
		defer w.Return()
		if ctx.Err() == nil {
			_ = w.remove() // the spare itself may be what is wrong, and it holds nobody's work
		}
		return nil, err
	}
	return w, nil
}

// Return frees a spare for the next run. It does nothing to a change's own workspace.
func (w *Workspace) Return() {
	if w.lease != nil {
		w.lease.Release()
	}
}

func spareName(number int) string { return fmt.Sprint("spare-", number) }

func (k *Keeper) leaseSpare(ctx context.Context, name openspec.Name, wantsSetUp bool) (*Workspace, error) {
	if err := k.paths.User.MakeStateDir(); err != nil {
		return nil, err
	}
	dir := k.paths.WorkspacesDir()
	candidates := k.sparesByFit(name, wantsSetUp)
	for next := 1; ; next++ {
		candidates = append(candidates, spareName(next))
		spare := candidates[0]
		candidates = candidates[1:]
		lease, err := state.Lock(filepath.Join(dir, spare+".lock")).TryTake()
		if err != nil {
			return nil, err
		}
		if lease == nil {
			continue
		}
		w := k.open(spare)
		w.lease = lease
		// An agent whose run was cut off has left work that is in no commit.
		if w.status.Agent.IsAgent() {
			_, err = w.discard(ctx, identityOf(w.status.Agent))
		}
		if err = cmp.Or(err, os.MkdirAll(w.dir, 0o700)); err != nil {
			w.Return()
			return nil, err
		}
		return w, nil
	}
}

// sparesByFit lists the spares that exist, the most suitable first.
func (k *Keeper) sparesByFit(name openspec.Name, wantsSetUp bool) (spares []string) {
	misfit := map[string]int{}
	entries, _ := os.ReadDir(k.paths.WorkspacesDir()) // then a new one is made
	for _, entry := range entries {
		var number int
		if _, err := fmt.Sscanf(entry.Name(), "spare-%d", &number); err != nil || entry.Name() != spareName(number) {
			continue
		}
		spares = append(spares, entry.Name())
		status := k.open(entry.Name()).status
		if (status.SetUp != "") != wantsSetUp {
			misfit[entry.Name()] += 2
		}
		if status.Change != name {
			misfit[entry.Name()]++
		}
	}
	slices.SortStableFunc(spares, func(a, b string) int { return misfit[a] - misfit[b] })
	return spares
}

func (w *Workspace) refill(ctx context.Context, loan Loan) error {
	if w.IsGone() {
		w.status = status{}
		_ = os.Remove(w.folder().Index) // it may be what is gone
	}
	if err := w.retireGit(); err != nil {
		return err
	}
	if w.status.Change != loan.Change {
		w.status.Change, w.status.BuildFiles = loan.Change, nil
	}
	if err := w.fill(ctx, loan.Code.Tree); err != nil {
		return err
	}
	if err := w.removeUntracked(ctx, slices.Concat(w.status.SetUpFiles, w.status.BuildFiles)); err != nil {
		return err
	}
	if err := w.copyIncluded(ctx); err != nil {
		return err
	}
	return w.show(ctx, loan.Code.Commit, loan.Copy, loan.User)
}

// takeOverSpare moves a free spare's files to a change's own workspace, which saves a checkout.
func (k *Keeper) takeOverSpare(ctx context.Context, own *Workspace) error {
	spare, err := k.leaseSpare(ctx, own.status.Change, false)
	if err != nil {
		return err
	}
	defer spare.Return()
	// A set-up is worth more than a checkout, and does not survive a move.
	if spare.IsGone() || spare.status.SetUp != "" || spare.name != own.name {
		return os.MkdirAll(own.dir, 0o700)
	}
	if err := spare.retireGit(); err != nil {
		return err
	}
	own.status.Seen = spare.status.Seen
	return errors.Join(os.MkdirAll(filepath.Dir(own.dir), 0o700), os.Rename(spare.dir, own.dir))
}

// Admit notes that an agent begins, so that whatever it writes is kept if its run is cut off.
func (w *Workspace) Admit(agent phases.Worker) error {
	w.status.Agent, w.setUpAtAdmission = agent, w.setUpDigest()
	return w.save()
}

// Writes gives what the agent has written.
func (w *Workspace) Writes(ctx context.Context, phase phases.ID) (Writes, error) {
	return w.writes(ctx, identityOf(w.status.Agent), runMessage(w.status.Change, phase))
}

// Dismiss notes that all the agent's writes have been dealt with. A spare that has some which no commit can have is kept.
func (w *Workspace) Dismiss(writes Writes) (keptAt string, err error) {
	if w.lease != nil && len(writes.LeftOut) > 0 {
		return w.retire()
	}
	// What an agent has altered of a spare's set-up or build must not reach the commands.
	w.status.BuildFiles = nil
	if w.lease != nil && w.setUpDigest() != w.setUpAtAdmission {
		w.status.SetUp, w.status.SetUpFiles = "", nil
	}
	w.status.Agent, w.status.Seen = "", writes.Version
	return "", w.save()
}

func identityOf(agent phases.Worker) gitstore.Identity { return gitstore.Identity{Name: string(agent)} }

func runMessage(name openspec.Name, phase phases.ID) gitstore.Message {
	trailers := []gitstore.Trailer{{Key: "Change", Value: string(name)}, {Key: "Phase", Value: string(phase)}}
	return gitstore.Message{Subject: string(name) + ": " + string(phase), Trailers: trailers}
}
