package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"specwatch/daemon/state"
	"specwatch/gitstore"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// A change's own workspace is where apply works, and where a person may edit the code between runs.
// Its record is the truth: files that are gone or half replaced are filled in again from the last commit.

// Own is a change's workspace, which need not exist.
func (k *Keeper) Own(record Record) *Workspace {
	w := k.open(record.ID)
	// A project that has been moved keeps its workspaces. A copy of one gets its own.
	if chain := record.Chain; chain.Dir != "" && (chain.Root == k.paths.Root || !state.Exists(chain.Root)) {
		w = k.openAt(chain.Dir, chain.Name)
	}
	w.status.Change = record.Change
	return w
}

// isIntact reports whether the files are the record's, with at most someone's edits.
func (w *Workspace) isIntact(record Record) bool {
	return w.status.Base == record.Chain.Base.Commit && !w.IsGone()
}

// Opening is what a change's workspace is opened with.
type Opening struct {
	Change openspec.Name
	Copy   Copy
	User   gitstore.Identity
	// CatchUp brings in what is new in the user's folder. StartAfresh also drops the set-up, if there is no code yet.
	CatchUp, StartAfresh bool
}

// Open gives a change's workspace, ready for a run or a person. It makes one, from a snapshot of the user's folder, if there is none.
func (k *Keeper) Open(ctx context.Context, opening Opening) (w *Workspace, record Record, err error) {
	record, err = k.update(ctx, opening.Change, func(record *Record) error {
		isNew := !record.HasWorkspace()
		if isNew {
			if err := k.startChain(ctx, record); err != nil {
				return err
			}
		}
		w = k.Own(*record)
		if err := k.commitEdits(ctx, w, record, opening.User); err != nil {
			return err
		}
		if opening.StartAfresh && len(record.Files) == 0 {
			w.status.Base = ""
		}
		if opening.CatchUp && !isNew {
			base, now, err := k.Snapshot(ctx)
			if err != nil {
				return err
			}
			if err := k.moveOnto(ctx, w, record, base, now); err != nil {
				return err
			}
		}
		return k.present(ctx, w, record, opening)
	})
	return w, record, err
}

// Visit gives the project's root in a change's workspace, for a person. It alters the workspace only if that has to be made again.
func (k *Keeper) Visit(ctx context.Context, opening Opening) (root string, err error) {
	_, err = k.update(ctx, opening.Change, func(record *Record) error {
		if !record.HasWorkspace() {
			return errors.New("the change has no workspace")
		}
		w := k.Own(*record)
		root = w.Root()
		if w.isIntact(*record) || k.isBeingApplied(record.Change) {
			return nil
		}
		return k.present(ctx, w, record, opening)
	})
	return root, err
}

func (k *Keeper) startChain(ctx context.Context, record *Record) error {
	base, now, err := k.Snapshot(ctx)
	if err != nil {
		return err
	}
	if !record.Exists() {
		*record = newRecord(record.Change)
	}
	record.Code, record.Start, record.Neighbours = evidence.Code{Place: evidence.InWorkspace, ByAgent: true}, nil, nil
	record.EverListed = nil
	record.Chain = &Chain{Base: base, Head: base, UsersHead: now.Head}
	return errors.Join(k.pin(ctx, *record), k.advance(ctx, record, base))
}

// pin keeps git gc from taking the user's commit that the chain stands on.
func (k *Keeper) pin(ctx context.Context, record Record) error {
	return k.Clone().Pin(ctx, record.ID, record.Chain.UsersHead)
}

// present makes the workspace intact, and gives it the copy of openspec/ as it is now.
func (k *Keeper) present(ctx context.Context, w *Workspace, record *Record, opening Opening) error {
	if !w.isIntact(*record) {
		if err := k.rebuild(ctx, w, record, opening.User); err != nil {
			return err
		}
	}
	if err := w.show(ctx, record.Chain.Head.Commit, opening.Copy, opening.User); err != nil {
		return err
	}
	w.status.Base = record.Chain.Base.Commit
	return w.save()
}

func (k *Keeper) rebuild(ctx context.Context, w *Workspace, record *Record, user gitstore.Identity) error {
	keptAt, err := w.discard(ctx, user)
	if err != nil {
		return err
	}
	record.Chain.KeptAt = cmp.Or(keptAt, record.Chain.KeptAt)
	if err := k.takeOverSpare(ctx, w); err != nil {
		return err
	}
	if err := errors.Join(w.save(), w.fill(ctx, record.Chain.Head.Tree)); err != nil {
		return err
	}
	return errors.Join(w.removeUntracked(ctx, nil), w.copyIncluded(ctx))
}

// Refresh commits what has been edited in a change's workspace, or lists its code in place anew.
// While apply is running, its owner does that, and the record is given as it is.
func (k *Keeper) Refresh(ctx context.Context, name openspec.Name, user gitstore.Identity) (Record, error) {
	return k.update(ctx, name, func(record *Record) error {
		switch {
		case !record.Exists():
			return nil
		case !record.HasWorkspace():
			return k.listInPlace(ctx, record)
		case k.isBeingApplied(name):
			return nil
		}
		return k.commitEdits(ctx, k.Own(*record), record, user)
	})
}

func (k *Keeper) isBeingApplied(name openspec.Name) bool {
	return k.paths.RunLock(name, phases.Apply).IsHeld()
}

// commitEdits takes in what was done outside any run: by a person, or by an agent whose run was cut off.
func (k *Keeper) commitEdits(ctx context.Context, w *Workspace, record *Record, user gitstore.Identity) error {
	record.Chain.Dir, record.Chain.Name, record.Chain.Root = w.dir, w.name, k.paths.Root
	branch, err := k.Clone().Branch(ctx)
	record.Branch = branch
	if err != nil || !w.isIntact(*record) {
		record.Chain.LeftOut = nil
		return err
	}
	by := user
	if w.status.Agent.IsAgent() {
		by = identityOf(w.status.Agent)
	}
	message := gitstore.Message{Subject: string(record.Change) + ": edits in the workspace"}
	writes, err := w.writes(ctx, by, message)
	if err != nil {
		return err
	}
	if unused := slices.DeleteFunc(slices.Clone(writes.Files), w.IsCode); len(unused) > 0 {
		if !w.status.Agent.IsAgent() {
			isOutput := func(file string) bool { return !isWithin(file, k.treeDir()) }
			record.Chain.Unused = union(record.Chain.Unused, slices.DeleteFunc(unused, isOutput))
		}
		if err := k.SetAside(ctx, record.Change, writes.Version); err != nil {
			return err
		}
	}
	if err := k.commitCode(ctx, w, record, writes, by, message); err != nil {
		return err
	}
	_, err = w.Dismiss(writes)
	return err
}

// CommitRun adds what apply's agent has written to the change's code.
func (k *Keeper) CommitRun(ctx context.Context, w *Workspace, writes Writes, hasFinished bool) error {
	_, err := k.update(ctx, w.status.Change, func(record *Record) error {
		if !record.HasWorkspace() {
			return errors.New("the change has been dropped")
		}
		record.Chain.HasAgentSeenConflicts = record.Chain.HasAgentSeenConflicts || hasFinished
		return k.commitCode(ctx, w, record, writes, identityOf(w.status.Agent), runMessage(record.Change, phases.Apply))
	})
	return err
}

// commitCode saves the record itself, since the workspace's status must not get ahead of it.
func (k *Keeper) commitCode(
	ctx context.Context, w *Workspace, record *Record, writes Writes, by gitstore.Identity, message gitstore.Message,
) error {
	chain := record.Chain
	chain.LeftOut = writes.LeftOut
	if len(writes.Files) == 0 {
		return nil
	}
	tree, err := w.codeIn(ctx, w.folder(), writes.Version.Tree)
	if err != nil || tree == chain.Head.Tree {
		return err
	}
	head, err := k.repo.Commit(ctx, tree, by, message, chain.Head.Commit)
	if err != nil {
		return err
	}
	if err := k.advance(ctx, record, head); err != nil {
		return err
	}
	chain.resolve(writes.Files)
	return k.save(active, *record)
}

// resolve takes the conflicts in some edited files for resolved, unless they still have markers.
func (c *Chain) resolve(edited []string) {
	isResolved := func(file string) bool { return slices.Contains(edited, file) && !slices.Contains(c.Markers, file) }
	c.Conflicts = slices.DeleteFunc(slices.Clone(c.Conflicts), isResolved)
}

// advance makes a commit the last of the chain.
func (k *Keeper) advance(ctx context.Context, record *Record, head snapshot.Version) error {
	if err := k.repo.Keep(ctx, record.ref("head"), head.Commit, record.Chain.UsersHead); err != nil {
		return err
	}
	record.Chain.Head = head
	return k.listChain(ctx, record, head.Tree)
}

// listChain lists how a tree differs from the chain's base.
func (k *Keeper) listChain(ctx context.Context, record *Record, tree snapshot.Tree) error {
	chain := record.Chain
	differences, err := k.repo.Diff(ctx, chain.Base.Tree, tree)
	if err != nil {
		return err
	}
	record.setFiles(differences)
	chain.Markers = nil
	if len(record.Files) > 0 {
		chain.Markers, err = k.repo.NewMarkers(ctx, chain.Base.Tree, tree)
	}
	// A name that the merge has made up is a marker too.
	chain.Markers = union(chain.Markers, slices.DeleteFunc(record.Paths(), func(file string) bool { return !snapshot.IsMadeUp(file) }))
	return err
}

// moveOnto puts the change's code on a newer snapshot of the user's folder. The workspace gets the result, conflicts and all.
func (k *Keeper) moveOnto(ctx context.Context, w *Workspace, record *Record, base snapshot.Version, now Checkout) error {
	chain := record.Chain
	if base.Tree == chain.Base.Tree {
		return nil
	}
	merged, conflicts, err := k.repo.Merge(ctx, chain.Base.Tree, base.Tree, chain.Head.Tree)
	if err != nil {
		return err
	}
	message := gitstore.Message{Subject: string(record.Change) + ": merge with the checkout"}
	head, err := k.repo.Commit(ctx, merged, specwatch, message, chain.Head.Commit, base.Commit)
	if err != nil {
		return err
	}
	// Filling resets the submodules, so a workspace with edits there is kept whole, and another is made.
	canRefill := w.isIntact(*record) && len(chain.LeftOut) == 0
	arrived, err := k.repo.Diff(ctx, chain.Base.Tree, base.Tree)
	if err != nil {
		return err
	}
	for _, file := range snapshot.PathsOf(arrived) {
		delete(w.status.Leftovers, file) // it is the user's now
	}
	chain.Base, chain.UsersHead, chain.LeftOut = base, now.Head, nil
	chain.Conflicts, chain.HasAgentSeenConflicts = conflicts, false
	if err := errors.Join(k.pin(ctx, *record), k.advance(ctx, record, head)); err != nil {
		return err
	}
	if err := k.save(active, *record); err != nil || !canRefill {
		return err
	}
	if err := w.fill(ctx, merged); err != nil {
		return err
	}
	w.status.Base = base.Commit // present saves that, with the copy of openspec/ back in place
	return nil
}
