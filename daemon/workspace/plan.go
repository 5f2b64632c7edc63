package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"specwatch/gitstore/clone"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// Plan is how a merge gets into the user's folder.
type Plan struct {
	openspec.Landing
	// Code is the change's, as it will be there.
	Code evidence.Code
	// LaterEdits are the user's files that have changed since the merge, and Uncommitted those that were not committed at it.
	LaterEdits, Uncommitted []string
}

// ErrOutdated means that a file which a landing would write has changed since the merge.
var ErrOutdated = errors.New("the folder has changed since the merge")

// maxLanding bounds the files of one landing, before and after, since the journal holds them all.
const maxLanding = 256 << 20

// Plan reads the files that a merge replaces, and those that it replaces them with.
func (l *Looker) Plan(ctx context.Context, onto, merged snapshot.Tree) (Plan, error) {
	plan := Plan{Onto: string(onto), Merged: string(merged)}
	differences, err := l.repo.Diff(ctx, onto, merged)
	if err != nil {
		return plan, err
	}
	landed := Record{Place: evidence.InPlace, ByAgent: true}
	landed.setFiles(differences)
	plan.Code = landed.Code
	// The files are read before git is asked about them, so an edit is seen by git, or else by the write.
	plan.Writes, err = l.readWrites(ctx, differences)
	if err != nil {
		return plan, err
	}
	inTheWay, err := l.inTheWay(ctx, differences)
	if err != nil {
		return plan, err
	}
	now, err := l.now()
	if err != nil {
		return plan, err
	}
	later, err := l.repo.Diff(ctx, onto, now.Tree)
	if err != nil {
		return plan, err
	}
	plan.LaterEdits = snapshot.PathsOf(later)
	for _, file := range snapshot.PathsOf(differences) {
		if slices.ContainsFunc(plan.LaterEdits, func(edit string) bool { return isWithin(file, edit) || isWithin(edit, file) }) {
			return plan, ErrOutdated
		}
	}
	if len(inTheWay) > 0 {
		return plan, fmt.Errorf("your folder has its own %s, which git ignores or does not compare", strings.Join(inTheWay, ", "))
	}
	plan.Uncommitted, err = l.uncommitted(ctx, Checkout{onto, now.Head})
	return plan, err
}

func (l *Looker) readWrites(ctx context.Context, differences []snapshot.Difference) ([]openspec.CodeWrite, error) {
	dir, err := os.MkdirTemp("", "specwatch-landing-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	wanted := snapshot.Entries{}
	for _, d := range differences {
		wanted[d.Path] = d.After
	}
	if err := l.repo.Export(ctx, wanted, dir); err != nil {
		return nil, err
	}
	exported, closeExported, err := disk.Confined(dir)
	if err != nil {
		return nil, err
	}
	defer closeExported.Close()
	checkout, closeCheckout, err := disk.Confined(l.Top())
	if err != nil {
		return nil, err
	}
	defer closeCheckout.Close()

	var deletions, others []openspec.CodeWrite
	size := 0
	for _, d := range differences {
		write, err := readWrite(d, checkout, exported)
		if err != nil {
			return nil, err
		}
		size += sizeOf(write.Before) + sizeOf(write.After)
		switch {
		case size > maxLanding:
			return nil, fmt.Errorf("its files, with those that they replace, are over the limit of %d MiB", maxLanding>>20)
		case write.After != nil:
			others = append(others, write)
		case write.Before != nil:
			deletions = append(deletions, write)
		}
	}
	return append(deletions, others...), nil
}

func readWrite(d snapshot.Difference, checkout, exported disk.Disk) (write openspec.CodeWrite, err error) {
	write.Path = d.Path
	write.Before, err = checkout.ReadEntry(d.Path)
	if err != nil || d.After == "" {
		return write, err
	}
	write.After, err = exported.ReadEntry(d.Path)
	if err == nil && write.After == nil {
		return write, fmt.Errorf("git could not write %s", d.Path)
	}
	if err == nil && write.Before != nil && d.Before.Mode() == d.After.Mode() {
		write.After.Mode = write.Before.Mode
	}
	return write, err
}

func sizeOf(entry *disk.Entry) int {
	if entry == nil {
		return 0
	}
	return len(entry.Data)
}

// inTheWay lists the files that the user's folder has otherwise than its snapshot said, as happens with those that git ignores.
func (l *Looker) inTheWay(ctx context.Context, differences []snapshot.Difference) (files []string, err error) {
	expected := snapshot.Entries{}
	for _, d := range differences {
		expected[d.Path] = d.Before
	}
	found, err := l.repo.InCheckout(ctx, expected)
	for _, d := range differences {
		// A file that a sparse checkout leaves out is in nobody's way.
		isOwn := found[d.Path] != "" && found[d.Path] != d.Before && found[d.Path] != d.After
		if isOwn || d.After != "" && l.hasFolderInTheWay(d.Path, expected) {
			files = append(files, d.Path)
		}
	}
	return files, err
}

// hasFolderInTheWay reports whether a file's place is taken by a folder, or that of one of its folders by a file, which the landing does not remove.
func (l *Looker) hasFolderInTheWay(file string, replaced snapshot.Entries) bool {
	top := os.DirFS(l.Top())
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if info, err := fs.Lstat(top, dir); err == nil && !info.IsDir() {
			return replaced[dir] == ""
		}
	}
	if info, err := fs.Lstat(top, file); err != nil || !info.IsDir() {
		return false
	}
	err := fs.WalkDir(top, file, func(inner string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && replaced[inner] == "" {
			return fs.ErrExist
		}
		return err
	})
	return err != nil
}

// HasChangedSince reports whether the user's folder is no longer that tree.
func (l *Looker) HasChangedSince(tree snapshot.Tree) bool {
	now, err := l.now()
	return err == nil && now.Tree != tree
}

// PatchOnHead restates a landing as a patch against the commit that the user has checked out.
func (l *Looker) PatchOnHead(ctx context.Context, onto, merged snapshot.Tree) (patch clone.Patch, err error) {
	patch.Head, err = l.Clone().Head(ctx)
	if err != nil {
		return patch, err
	}
	committed, err := l.repo.TreeOf(ctx, patch.Head, l.treeDir())
	if err != nil {
		return patch, err
	}
	patched, conflicts, err := l.repo.Merge(ctx, onto, committed, merged)
	if err != nil {
		return patch, err
	}
	if len(conflicts) > 0 {
		return patch, errors.New("the code builds on your uncommitted edits of " + phases.SomeOf(conflicts))
	}
	patch.Diff, err = l.repo.ExactPatch(ctx, committed, patched)
	return patch, err
}
