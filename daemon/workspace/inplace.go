package workspace

import (
	"context"
	"slices"

	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/phases/evidence"
	"specwatch/resolver"
)

// Code that is written in the user's folder cannot be told from their other work for sure.
// It is taken to be what has changed since the work began, less what git and landings have brought.

// MarkStart notes the user's folder as the start of a change's code, unless it has one. byAgent says that an agent is about to work there.
func (k *Keeper) MarkStart(ctx context.Context, name openspec.Name, byAgent bool) (Record, error) {
	return k.update(ctx, name, func(record *Record) error {
		isEmptyWorkspace := record.HasWorkspace() && len(record.Files) == 0
		if record.Exists() && (!byAgent || !isEmptyWorkspace) {
			record.ByAgent = record.ByAgent || byAgent
			return nil
		}
		if !record.Exists() {
			*record = newRecord(name)
		}
		start := Start{Landings: k.Landings().Count}
		if k.Clone() != nil {
			start.Reflog = k.Clone().Mark()
		}
		version, now, err := k.Snapshot(ctx)
		if err != nil {
			return err
		}
		start.Tree, start.UsersHead = now.Tree, now.Head
		record.Code, record.Start = evidence.Code{Place: evidence.InPlace, ByAgent: byAgent}, &start
		return k.repo.Keep(ctx, record.ref("start"), version.Commit, now.Head)
	})
}

// listInPlace lists a record's files as the user's folder has them now. That needs no commit.
func (k *Keeper) listInPlace(ctx context.Context, record *Record) error {
	looker, err := k.Looker(ctx)
	if err != nil {
		return err
	}
	defer looker.Close()
	*record, err = looker.Look(ctx, *record)
	return err
}

// listSince lists the files of a record that is in place, and gives the tree that they are compared with.
func (k *Keeper) listSince(ctx context.Context, record *Record, now Checkout) (from snapshot.Tree, err error) {
	start := record.Start
	if start != nil {
		from = start.Tree
	} else {
		from, err = k.repo.TreeOf(ctx, k.Clone().MergeBase(ctx, now.Head), k.treeDir())
		if err != nil {
			return "", err
		}
	}
	differences, err := k.repo.Diff(ctx, from, now.Tree)
	if err != nil {
		return "", err
	}
	isOwnWork := func(string) bool { return true }
	landed := k.Landings().since(0, record.ID)
	if start != nil {
		landed = k.Landings().since(start.Landings, record.ID)
		isOwnWork, err = k.ownWorkSince(ctx, *start, now)
		if err != nil {
			return "", err
		}
	}
	output := k.commandsOutput()
	var agentsFiles []string
	if record.ByAgent {
		agentsFiles = record.EverListed
	}
	record.Place = evidence.InPlace
	earlier := record.Files
	record.setFiles(slices.DeleteFunc(differences, func(d snapshot.Difference) bool {
		// An agent's code that has gone out as a pull request comes back with a pull.
		_, isAgents := slices.BinarySearch(agentsFiles, d.Path)
		_, isOutput := slices.BinarySearch(output, d.Path)
		return !isOwnWork(d.Path) && !isAgents || isOutput || slices.Contains(landed[d.Path], d.After) || d.Path == k.FromTop(resolver.RegistryFile)
	}))
	record.Neighbours = k.neighboursOf(*record)
	if start != nil && record.ByAgent && (len(earlier) > 0 || record.IsAsCommitted) && !slices.Equal(record.Files, earlier) {
		record.IsAsCommitted, err = k.areAsCommitted(ctx, record.Paths(), start.UsersHead, now)
	}
	return from, err
}

func (k *Keeper) areAsCommitted(ctx context.Context, files []string, commit snapshot.Commit, now Checkout) (bool, error) {
	now.Head = commit
	edited, err := k.uncommitted(ctx, now)
	return !slices.ContainsFunc(files, func(file string) bool { return slices.Contains(edited, file) }), err
}

// ownWorkSince tells the files that are uncommitted, or have been committed here, from those that only git has changed.
func (k *Keeper) ownWorkSince(ctx context.Context, start Start, now Checkout) (func(file string) bool, error) {
	if now.Head == start.UsersHead {
		return func(string) bool { return true }, nil
	}
	committed, err := k.Clone().EditedHere(ctx, start.Reflog, start.UsersHead, now.Head)
	if err != nil {
		return nil, err
	}
	uncommitted, err := k.uncommitted(ctx, now)
	own := map[string]bool{}
	for _, file := range slices.Concat(committed, uncommitted) {
		own[file] = true
	}
	return func(file string) bool { return own[file] }, err
}

func (k *Keeper) uncommitted(ctx context.Context, now Checkout) ([]string, error) {
	committed, err := k.repo.TreeOf(ctx, now.Head, k.treeDir())
	if err != nil {
		return nil, err
	}
	differences, err := k.repo.Diff(ctx, committed, now.Tree)
	return snapshot.PathsOf(differences), err
}

func (k *Keeper) neighboursOf(record Record) (names []openspec.Name) {
	if len(record.Files) == 0 {
		return nil
	}
	for _, other := range k.All() {
		if other.Change != record.Change && other.Place == evidence.InPlace {
			names = append(names, other.Change)
		}
	}
	return names
}
