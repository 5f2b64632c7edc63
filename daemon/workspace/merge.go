package workspace

import (
	"context"
	"errors"

	"specwatch/gitstore"
	"specwatch/gitstore/snapshot"
)

// Merged is a change's code on top of the user's folder as it is now.
type Merged struct {
	Onto   snapshot.Tree
	Result snapshot.Version
	// Landings counts the changes that had landed by then.
	Landings int
	// Conflicts, if there are any, are now in the change's workspace, and there is no Result.
	Conflicts []string
}

// Merge works out what a change's code would make of the user's folder, and leaves that folder alone.
func (k *Keeper) Merge(ctx context.Context, opening Opening) (merged Merged, err error) {
	_, err = k.update(ctx, opening.Change, func(record *Record) error {
		if !record.HasWorkspace() {
			return errors.New("the change has no workspace")
		}
		merged.Landings = k.Landings().Count
		base, now, err := k.Snapshot(ctx)
		if err != nil {
			return err
		}
		chain := record.Chain
		merged.Onto = base.Tree
		tree, conflicts, err := k.repo.Merge(ctx, chain.Base.Tree, base.Tree, chain.Head.Tree)
		if err != nil {
			return err
		}
		if len(conflicts) > 0 {
			merged.Conflicts = conflicts
			return k.sendBack(ctx, record, opening, base, now)
		}
		message := gitstore.Message{Subject: string(record.Change) + ": as it is to land"}
		merged.Result, err = k.repo.Commit(ctx, tree, specwatch, message, base.Commit, chain.Head.Commit)
		if err != nil {
			return err
		}
		return k.repo.Keep(ctx, record.ref("landing"), merged.Result.Commit, now.Head)
	})
	return merged, err
}

func (k *Keeper) sendBack(ctx context.Context, record *Record, opening Opening, base snapshot.Version, now Checkout) error {
	w := k.Own(*record)
	if err := k.commitEdits(ctx, w, record, opening.User); err != nil {
		return err
	}
	if err := k.moveOnto(ctx, w, record, base, now); err != nil {
		return err
	}
	return k.present(ctx, w, record, opening)
}
