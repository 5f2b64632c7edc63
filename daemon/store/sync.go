package store

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/resolver"
)

// Files of the local state.
const (
	// nameFile has the project's name in Engram, as the config last gave it.
	nameFile = "name.json"
	// contextFile has what another tool's agent has noted of the project in Engram.
	contextFile = "context.json"
)

// Sync saves to Engram what has changed in the folder, and brings in what others have saved there. It goes
// as far as it can, and what is left waits for the next time. describe, if set, says where a change stands.
// The project's lock is taken only for each write, so a slow Engram holds up nothing.
func (f *Folder) Sync(ctx context.Context, describe func(openspec.Name) string) (Report, error) {
	if !f.Store.Current.IsRemote() {
		return Report{}, nil
	}
	held, err := f.SyncLock().Take(ctx)
	if err != nil {
		return Report{}, err
	}
	defer held.Release()
	if f.Tree.Exists(f.Config.File) {
		if err := f.saveText(nameFile, f.Config.StoreProject); err != nil {
			return Report{}, err
		}
	}
	registry, _ := f.Tree.Read(resolver.RegistryFile, disk.MaxParsed) // there may be none
	notes := notes{context: f.Config.Context, registry: registry.Text(), describe: describe}
	former, err := f.takeEngramsName(ctx, notes)
	if err != nil {
		return former, err
	}
	m := f.mirror()
	m.report = former
	err = m.sync(ctx, notes)
	if err == nil && (m.othersContext != "" || f.State.Exists(contextFile)) {
		err = f.saveText(contextFile, m.othersContext)
	}
	return m.report, err
}

func (f *Folder) saveText(file, text string) error {
	return f.underLock(func() error { return state.Save(f.State, file, text) })
}

// underLock keeps a write apart from the steps of the engine, which removes any temporary file that it finds.
func (f *Folder) underLock(write func() error) error {
	_, held, err := f.Lock()
	if err != nil {
		return err
	}
	defer held.Release()
	return write()
}

func (f *Folder) mirror() *mirror {
	keepsCopies := f.Store.Current == state.EngramStore
	name := f.Config.StoreProject
	if name == "" && keepsCopies && !f.Tree.Exists(f.Config.File) {
		name, _ = state.Load[string](f.State, nameFile) // the config that gave it went with the working folder
	}
	if name == "" {
		name, _ = state.Load[string](f.State, engramsNameFile) // there is none before the first sync
	}
	name = cmp.Or(name, filepath.Base(f.Root))
	return &mirror{Folder: f, keepsCopies: keepsCopies, client: &client{server: f.Settings().Engram, project: name}}
}

// Context is what every agent should know of the project: from the config, or else from Engram.
func (f *Folder) Context() string {
	if f.Config.Context != "" {
		return f.Config.Context
	}
	noted, _ := state.Load[string](f.State, contextFile) // there may be none
	return noted
}

// Unsaved lists the files that the store does not have yet, and says what stands between them and it.
func (f *Folder) Unsaved() (files []string, problems diag.Problems) {
	if !f.Store.Current.IsRemote() {
		return nil, nil
	}
	files, failure := f.mirror().unsaved()
	if failure != "" {
		message := fmt.Sprintf("%s; files not saved there yet: %d", failure, len(files))
		const fix = "Work goes on, and they are saved once it answers. Start it with engram serve."
		problems = diag.Problems{diag.Warning(diag.StoreDown, 0, message, fix)}
	}
	return files, append(problems, f.Lost...)
}

// BringBackIfLost fills a working folder that has been lost from Engram. If that fails it sets Lost.
func (f *Folder) BringBackIfLost(ctx context.Context) Report {
	if f.Store.Current != state.EngramStore || !f.mirror().isFolderLost() {
		return Report{}
	}
	report, err := f.Sync(ctx, nil)
	if f.mirror().isFolderLost() {
		message := fmt.Sprint("the working folder is gone, and cannot be brought back yet: ", err)
		f.Lost = diag.Problems{diag.Error(diag.StoreLost, 0, message, "Start Engram.")}
		return Report{}
	}
	f.readConfig()
	return report
}
