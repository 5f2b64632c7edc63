package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"specwatch/gitstore/snapshot"
	"specwatch/phases/evidence"
)

// Looker sees the changes' code as it is now, and saves nothing. It reads the user's folder once. The caller closes it.
type Looker struct {
	*Keeper
	now   func() (Checkout, error)
	Close func()
}

// Looker begins a look.
func (k *Keeper) Looker(ctx context.Context) (*Looker, error) {
	scratch, discard, err := k.repo.Scratch()
	if err != nil {
		return nil, err
	}
	looking := &Keeper{paths: k.paths, repo: scratch, records: k.records}
	now := sync.OnceValues(func() (Checkout, error) { return looking.checkout(ctx) })
	return &Looker{Keeper: looking, now: now, Close: discard}, nil
}

// Look is a record as Refresh would leave it. A change with none gets the files that differ from the merge base.
func (l *Looker) Look(ctx context.Context, record Record) (Record, error) {
	record, _, _, err := l.compare(ctx, record)
	return record, err
}

// Patch is the change's code, as a diff. shown is what its gate lists, which may have come from another clone.
func (l *Looker) Patch(ctx context.Context, record Record, shown evidence.Code) (files []string, patch string, err error) {
	record, from, to, err := l.compare(ctx, record)
	if err != nil {
		return nil, "", err
	}
	if record.Trouble != "" {
		return nil, "", errors.New("the change's code cannot be listed: " + record.Trouble)
	}
	if shown.Place == evidence.InPlace && !slices.Equal(shown.Paths(), record.Paths()) {
		patch, err = l.PatchOfFiles(ctx, record, shown.Files)
		return shown.Paths(), patch, err
	}
	patch, err = l.repo.Patch(ctx, from, to, record.Paths())
	return record.Paths(), patch, err
}

// PatchOfFiles compares some files, as they are now where the change's code is, with what they are said to have been.
func (l *Looker) PatchOfFiles(ctx context.Context, record Record, files []evidence.File) (string, error) {
	before := snapshot.Entries{}
	for _, file := range files {
		before[file.Path] = snapshot.Entry(file.Before)
	}
	from, err := l.repo.TreeWith(ctx, before)
	if err != nil {
		return "", err
	}
	to, err := l.treeNow(ctx, record)
	if err != nil {
		return "", err
	}
	return l.repo.Patch(ctx, from, to, evidence.Code{Files: files}.Paths())
}

func (l *Looker) treeNow(ctx context.Context, record Record) (snapshot.Tree, error) {
	if record.HasWorkspace() {
		_, _, tree, err := l.compare(ctx, record)
		return tree, err
	}
	now, err := l.now()
	return now.Tree, err
}

// AsidePatch is what a run wrote in some files of a commit that has been set aside.
func (l *Looker) AsidePatch(ctx context.Context, commit string, files []string) (string, error) {
	return l.repo.Patch(ctx, snapshot.Tree(commit+"^"), snapshot.Tree(commit), files)
}

func (l *Looker) compare(ctx context.Context, record Record) (_ Record, from, to snapshot.Tree, err error) {
	if record.HasWorkspace() {
		chain := *record.Chain
		record.Chain = &chain
		to, err = l.lookAtWorkspace(ctx, &record)
		return record, chain.Base.Tree, to, err
	}
	if record.Start == nil && l.Clone() == nil {
		return record, "", "", nil
	}
	now, err := l.now()
	if err != nil {
		return record, "", "", err
	}
	from, err = l.listSince(ctx, &record, now)
	return record, from, now.Tree, err
}

func (l *Looker) lookAtWorkspace(ctx context.Context, record *Record) (snapshot.Tree, error) {
	chain, w := record.Chain, l.Own(*record)
	branch, err := l.Clone().Branch(ctx)
	record.Branch = branch
	if err != nil || !w.isIntact(*record) || l.isBeingApplied(record.Change) {
		return chain.Head.Tree, err
	}
	folder, discard, err := w.folder().WithIndexCopy()
	if err != nil {
		return "", err
	}
	defer discard()
	scan, err := w.scan(ctx, folder)
	chain.LeftOut = scan.LeftOut
	if err != nil || scan.Tree == w.status.Seen.Tree {
		return chain.Head.Tree, err
	}
	tree, err := w.codeIn(ctx, folder, scan.Tree)
	if err != nil || tree == chain.Head.Tree {
		return tree, err
	}
	edits, err := l.repo.Diff(ctx, chain.Head.Tree, tree)
	if err := errors.Join(err, l.listChain(ctx, record, tree)); err != nil {
		return "", err
	}
	chain.resolve(snapshot.PathsOf(edits))
	return tree, nil
}

// InCheckout gives some files with the content that they have in the user's folder now.
func (l *Looker) InCheckout(ctx context.Context, files []evidence.File) ([]evidence.File, error) {
	expected := snapshot.Entries{}
	for _, file := range files {
		expected[file.Path] = snapshot.Entry(file.After)
	}
	found, err := l.repo.InCheckout(ctx, expected)
	now := make([]evidence.File, len(files))
	for i, file := range files {
		file.After = evidence.Content(found[file.Path])
		now[i] = file
	}
	return now, err
}

// LastEdit is when any of a record's files was last saved.
func (k *Keeper) LastEdit(record Record) (latest time.Time) {
	top := k.Top()
	if record.HasWorkspace() {
		top = k.Own(record).Top()
	}
	for _, file := range record.Files {
		if info, err := os.Lstat(filepath.Join(top, file.Path)); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}
