package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"specwatch/daemon/state"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/spec"
)

// includeFile has the patterns of the ignored files that a workspace needs, such as .env.
const includeFile = ".worktreeinclude"

// copyIncluded copies those files from the user's folder.
func (w *Workspace) copyIncluded(ctx context.Context) error {
	k := w.keeper
	scope := "."
	if !state.Exists(filepath.Join(k.Top(), includeFile)) {
		scope = k.repo.Project
	}
	if !state.Exists(filepath.Join(k.Top(), scope, includeFile)) {
		return nil
	}
	files, err := k.repo.IgnoredMatching(ctx, scope, includeFile)
	if err != nil {
		return err
	}
	top, err := os.OpenRoot(w.Top())
	if err != nil {
		return err
	}
	defer top.Close()
	for _, file := range files {
		if !isWithin(file, k.treeDir()) {
			err = errors.Join(err, copyFile(filepath.Join(k.Top(), file), top, filepath.FromSlash(file)))
		}
	}
	return err
}

// copyFile keeps a link a link, and leaves out anything else that is no plain file.
func copyFile(source string, top *os.Root, name string) error {
	info, err := os.Lstat(source)
	if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return err
	}
	if err := errors.Join(top.MkdirAll(filepath.Dir(name), 0o777), top.RemoveAll(name)); err != nil {
		return err
	}
	if target, err := os.Readlink(source); err == nil {
		return top.Symlink(target, name)
	}
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := top.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// SetUp has run carry out the set-up command, unless that has been done. In a spare it is done anew, from a
// clean folder, whenever a manifest differs. In a change's own workspace it is done once, since the agent takes over.
func (w *Workspace) SetUp(ctx context.Context, command openspec.Command, run func() (succeeded bool)) error {
	if w.lease == nil {
		return w.setUpOwn(ctx, command, run)
	}
	var wanted spec.Digest
	if command != "" {
		manifests, err := w.keeper.repo.Indexed(ctx, w.folder(), state.Manifests())
		if err != nil {
			return err
		}
		wanted = spec.DigestOf(append(manifests, string(command))...)
	}
	if w.status.SetUp == wanted {
		return nil
	}
	w.status.SetUp, w.status.SetUpFiles, w.status.BuildFiles, w.status.Leftovers = "", nil, nil, nil
	if err := errors.Join(w.save(), w.removeUntracked(ctx, nil), w.copyIncluded(ctx)); err != nil || command == "" {
		return err
	}
	if !run() {
		return nil
	}
	untracked, err := w.keeper.repo.Untracked(ctx, w.folder())
	if err := errors.Join(err, w.noteLeftovers(ctx)); err != nil {
		return err
	}
	w.status.SetUp, w.status.SetUpFiles = wanted, untracked
	return w.save()
}

func (w *Workspace) setUpOwn(ctx context.Context, command openspec.Command, run func() bool) error {
	if command == "" || w.status.SetUp != "" {
		return nil
	}
	return w.RunCommands(ctx, func() {
		run()
		if ctx.Err() == nil {
			w.status.SetUp = spec.DigestOf(command)
		}
	})
}

// RunCommands calls run, and sees to it that nothing that this leaves behind is taken for code.
func (w *Workspace) RunCommands(ctx context.Context, run func()) error {
	if w.lease != nil {
		run()
		var err error
		w.status.BuildFiles, err = w.keeper.repo.Ignored(ctx, w.folder())
		return errors.Join(err, w.save())
	}
	base := w.status.Base
	w.status.Base = ""
	if err := w.save(); err != nil {
		return err
	}
	run()
	if err := errors.Join(w.noteLeftovers(ctx), w.undoEdits(ctx)); err != nil {
		return err
	}
	w.status.Base = base
	return w.save()
}

func (w *Workspace) noteLeftovers(ctx context.Context) error {
	unknown, err := w.keeper.repo.Unknown(ctx, w.folder(), snapshot.Rules{Unignore: w.keeper.treeDir()})
	return errors.Join(err, w.AddLeftovers(unknown))
}

// undoEdits gives the tracked files back what they had before the commands, and keeps what those made of them.
func (w *Workspace) undoEdits(ctx context.Context) error {
	writes, err := w.writes(ctx, specwatch, runMessage(w.status.Change, "the commands"))
	if err != nil || len(writes.Files)+len(writes.LeftOut) == 0 {
		return err
	}
	if err := w.keeper.SetAside(ctx, w.status.Change, writes.Version); err != nil {
		return err
	}
	return w.fill(ctx, w.status.Seen.Tree)
}

// Leftovers are the files that the commands make, and git does not ignore.
func (w *Workspace) Leftovers() []string { return w.status.Leftovers }

// AddLeftovers names such files, which are then no code even if an agent's own run of the tests makes them.
func (w *Workspace) AddLeftovers(files []string) error {
	all := slices.Concat(w.status.Leftovers, files)
	slices.Sort(all)
	w.status.Leftovers = slices.Compact(all)
	return w.save()
}

func (w *Workspace) isLeftover(file string) bool {
	_, found := slices.BinarySearch(w.status.Leftovers, file)
	return found
}
