package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/spec"
)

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
	if err := errors.Join(err, w.noteLeftovers(ctx, false)); err != nil {
		return err
	}
	w.status.SetUp, w.status.SetUpFiles = wanted, untracked
	return w.save()
}

func (w *Workspace) setUpOwn(ctx context.Context, command openspec.Command, run func() bool) error {
	if command == "" || w.status.SetUp != "" {
		return nil
	}
	return w.runInOwn(ctx, false, func() {
		run()
		if ctx.Err() == nil {
			w.status.SetUp = spec.DigestOf(command)
		}
	})
}

// RunCommands calls run, and sees to it that nothing that this leaves behind is taken for code.
func (w *Workspace) RunCommands(ctx context.Context, run func()) error {
	if w.lease == nil {
		return w.runInOwn(ctx, true, run)
	}
	run()
	var err error
	w.status.BuildFiles, err = w.keeper.repo.Ignored(ctx, w.folder())
	return errors.Join(err, w.save())
}

func (w *Workspace) runInOwn(ctx context.Context, makesOutput bool, run func()) error {
	base := w.status.Base
	w.status.Base = ""
	if err := w.save(); err != nil {
		return err
	}
	run()
	if err := errors.Join(w.noteLeftovers(ctx, makesOutput), w.undoEdits(ctx)); err != nil {
		return err
	}
	w.status.Base = base
	return w.save()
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

// caches are the folders that merely running a project's tools writes among its dependencies.
var caches = []string{".cache", ".vite", ".vite-temp", ".vitest", "__pycache__"}

// setUpDigest changes when a file that a spare's set-up has made is saved, added or removed.
func (w *Workspace) setUpDigest() spec.Digest {
	var stamps []string
	for _, made := range w.status.SetUpFiles {
		_ = fs.WalkDir(os.DirFS(w.Top()), path.Clean(made), func(file string, entry fs.DirEntry, _ error) error {
			switch {
			case entry == nil || !entry.IsDir():
				stamps = append(stamps, file, w.stampOf(file))
			case slices.Contains(caches, entry.Name()):
				return fs.SkipDir
			}
			return nil
		})
	}
	return spec.DigestOf(stamps...)
}
