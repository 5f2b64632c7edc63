// Package store opens the folder that a project's files are edited in, and keeps those
// files in the project's store: the project itself, Engram, both, or nowhere. The
// workflow only ever sees the folder.
package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"specwatch/daemon/state"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// Folder is a project's working folder with all that belongs to it, open for one operation.
// The config, the settings and each main spec are read once, so a later operation opens another.
type Folder struct {
	state.Paths
	Tree    *openspec.Tree
	Specs   *openspec.Specs
	Config  openspec.Config
	State   disk.Disk
	History *history.History
	// Settings are the user's, and Policy is the config as far as they trust it.
	Settings func() state.Settings
	Policy   func() state.Policy
	// Lost is set while the folder is gone and cannot be brought back from its store.
	Lost diag.Problems
}

// Open opens the working folder at some paths. ctx is the operation's.
func Open(ctx context.Context, paths state.Paths) (*Folder, error) {
	if paths.Unreachable != nil {
		return nil, paths.Unreachable
	}
	dir := paths.Files
	if paths.Store.Current == state.NoStore && !state.Exists(dir) {
		dir = paths.Root // only until Migrate has made a new one
	}
	if paths.Store.Current == state.EngramStore {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	tree, err := openspec.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the project: %w", err)
	}
	f := &Folder{Paths: paths, Tree: tree, Specs: tree.Specs(), State: paths.StateDisk(), History: history.Open(paths.HistoryDir())}
	if f.Clone != nil {
		f.Specs.Hidden = sync.OnceValues(func() ([]string, error) { return f.Clone.Hidden(ctx, openspec.SpecsDir) })
	}
	f.Settings = sync.OnceValue(f.User.Settings)
	f.readConfig()
	return f, nil
}

// Close ends the operation.
func (f *Folder) Close() { _ = f.Tree.Close() } // every write has been synced already

// readConfig prefers the project's own config to that of a working folder elsewhere, and joins it with that of a shared store.
func (f *Folder) readConfig() {
	f.Config = f.Tree.Config()
	switch {
	case f.Shared.ID != "":
		for i := range f.Config.Problems {
			f.Config.Problems[i].File = filepath.Join(f.Files, f.Config.File)
		}
		own, _ := configIn(f.Root)
		f.Config = own.Over(f.Config)
	case f.FilesElsewhere() != "":
		if own, exists := configIn(f.Root); exists {
			f.Config = own
		}
	}
	if err := state.StoreMode(f.Config.Store).Check(); err != nil {
		problem := diag.Error(diag.BadConfig, f.Config.StoreLine, err.Error(), "")
		f.Config.Problems = append(f.Config.Problems, problem.In(f.Config.File))
	}
	f.Policy = sync.OnceValue(func() state.Policy { return f.PolicyFor(f.Config) })
}

func configIn(dir string) (config openspec.Config, exists bool) {
	tree, err := openspec.Open(dir)
	if err != nil {
		return openspec.ParseConfig(""), false
	}
	defer tree.Close()
	config = tree.Config()
	return config, tree.Exists(config.File)
}

// ConfigProblems says what is wrong with the project's config and the user's.
func (f *Folder) ConfigProblems() diag.Problems {
	return slices.Concat(f.Config.Problems, f.Settings().Problems)
}

// Report is what a sync or a migration has done that a person should know.
type Report struct {
	Events   []string
	Problems diag.Problems
}

// IsEmpty reports whether there is nothing to tell.
func (r Report) IsEmpty() bool { return len(r.Events)+len(r.Problems) == 0 }
