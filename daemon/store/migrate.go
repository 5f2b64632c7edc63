package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
)

// wantedMode is the store that the project should be in. While a config is faulty, it stays where it is.
func (f *Folder) wantedMode() state.StoreMode {
	if f.Store.Chosen == "" && f.ConfigProblems().Block() {
		return f.Store.Current
	}
	return cmp.Or(f.Store.Chosen, state.StoreMode(f.Config.Store), f.Settings().Store.Mode, state.OpenSpecStore)
}

// NeedsMigration reports whether the files are not where the settings want them.
func (f *Folder) NeedsMigration() bool {
	isTemporaryGone := f.Store.Current == state.NoStore && !state.Exists(f.Files)
	// A workspace has a copy of the config, and its files stay where they are.
	return (f.wantedMode() != f.Store.Current || isTemporaryGone) && f.CheckoutOfWorkspace() == ""
}

// Migrate copies the files to the store that is wanted, and leaves the old ones as they are. stateOf gives a change's
// local state as of now. The caller holds the project's lock, if the old store has any local state.
func (f *Folder) Migrate(ctx context.Context, stateOf func(openspec.Name) state.ChangeState) (Report, error) {
	location, err := f.newLocation()
	if err != nil {
		return Report{}, err
	}
	event := fmt.Sprintf("the store is now %s", location.Current)
	var problems diag.Problems
	if to := f.PathsFor(location); to.Files != f.Files && openspec.IsRoot(f.Files) {
		problems, err = f.copyTo(ctx, to, stateOf)
		if err != nil {
			return Report{}, fmt.Errorf("cannot carry the files to %s: %w", to.Files, err)
		}
		event += fmt.Sprintf("; the files have been copied to %s, and those in %s are left as they are", to.Files, f.Files)
	}
	if err := f.SaveStoreLocation(location); err != nil {
		return Report{}, err
	}
	for _, lost := range f.Lost {
		const fix = "Start Engram, and go back to that store."
		problems = append(problems, diag.Warning(lost.Code, 0, "nothing was carried over: "+lost.Message, fix))
	}
	report := Report{Events: []string{event}, Problems: problems}
	if !state.Exists(f.StateDir()) {
		return report, nil
	}
	// A daemon watches the old local state.
	return report, state.Save(f.State, state.WakeFile, location)
}

func (f *Folder) newLocation() (state.StoreLocation, error) {
	location := f.Store
	location.Current = f.wantedMode()
	err := f.User.MakeStateDir()
	if err == nil && location.Current == state.NoStore && !state.Exists(location.Temporary) {
		location.Temporary, err = os.MkdirTemp("", "specwatch-")
	}
	return location, err
}

func (f *Folder) copyTo(ctx context.Context, to state.Paths, stateOf func(openspec.Name) state.ChangeState) (diag.Problems, error) {
	if err := errors.Join(os.MkdirAll(to.Files, 0o700), to.MakeStateDir()); err != nil {
		return nil, err
	}
	tree, err := openspec.Open(to.Files)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	source := side{Tree: f.Tree, lineage: f.loadLineage(f.Files), private: f.privateInTree(ctx)}
	target := side{Tree: tree, lineage: f.loadLineage(to.Files)}
	problems, err := copyTree(source, target)
	if err != nil {
		return problems, err
	}
	stale, parkErr := parkStaleChanges(source, target, to)
	return append(problems, stale...), errors.Join(
		f.copyChangeStates(to, stateOf),
		f.MoveCodeTo(to),
		parkErr,
		state.Save(f.User.StateDisk(), f.lineageFile(f.Files), source.lineage),
		state.Save(f.User.StateDisk(), f.lineageFile(to.Files), target.lineage),
	)
}

func (f *Folder) lineageFile(dir string) string {
	return "stores/" + state.FileName(f.Key(), dir) + ".lineage.json"
}

// loadLineage gives an empty lineage where none is known, and then both versions of a file are kept.
func (f *Folder) loadLineage(dir string) lineage {
	known, _ := state.Load[lineage](f.User.StateDisk(), f.lineageFile(dir))
	if known == nil || !openspec.IsRoot(dir) {
		return lineage{}
	}
	return known
}

func (f *Folder) privateInTree(ctx context.Context) map[string]bool {
	var extras []string
	f.Tree.Visit(openspec.Dir, func(file string, _ fs.DirEntry) {
		if !openspec.IsStandard(file) && path.Dir(file) != "." {
			extras = append(extras, file)
		}
	})
	return f.PrivateFiles(ctx, openspec.Dir, extras)
}

// copyChangeStates sees to it that a change which was not live does not become so by moving.
func (f *Folder) copyChangeStates(to state.Paths, stateOf func(openspec.Name) state.ChangeState) error {
	names, err := f.Tree.Changes()
	for _, name := range names {
		moved := stateOf(name)
		moved.Parked = !moved.Live
		moved.ApprovedAt = nil // those commits are in the old store's history
		err = errors.Join(err, moved.Save(to.StateDisk(), name))
	}
	return err
}

// parkStaleChanges warns of the changes that the target still has from an earlier stay, and keeps them from being live.
func parkStaleChanges(source, target side, to state.Paths) (problems diag.Problems, err error) {
	names, err := target.Changes()
	for _, name := range names {
		folder, isArchived := source.FindArchived(name)
		wasInSource := source.lineage[name.Path(openspec.ProposalFile)] != nil
		if source.Has(name) || !isArchived && !wasInSource {
			continue
		}
		why := "this was deleted in the other store"
		if isArchived {
			why = "this has been archived meanwhile, as " + string(folder)
		}
		problems = append(problems, diag.Warning(diag.StaleChange, 0, why, "Delete this folder.").In(name.Dir()))
		stale, _ := state.LoadChange(to.StateDisk(), name)
		stale.Live, stale.Parked = false, true
		stale.Seen = state.FingerprintOf(target.Load(name))
		err = errors.Join(err, stale.Save(to.StateDisk(), name))
	}
	return problems, err
}
