package state

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// The OpenSpec CLI keeps a list of stores: repositories that hold only an openspec/ tree, which others point to or
// refer to by an ID. Here such a one is a shared store, as opposed to a store mode. Its files are only ever read.

// SharedStore is one of those, on this machine.
type SharedStore struct {
	ID   openspec.StoreID
	Root string
}

// openSpecDir is where the OpenSpec CLI keeps one kind of a user's files.
func openSpecDir(home, variable, onWindows, elsewhere string) string {
	switch base := os.Getenv(variable); {
	case base != "":
		return filepath.Join(base, "openspec")
	case runtime.GOOS == "windows":
		return filepath.Join(home, onWindows, "openspec")
	}
	return filepath.Join(home, elsewhere, "openspec")
}

func (u User) openSpecData() string {
	return openSpecDir(u.Home, "XDG_DATA_HOME", "AppData/Local", ".local/share")
}

// SchemasDir has the user's own schemas.
func (u User) SchemasDir() string { return filepath.Join(u.openSpecData(), "schemas") }

// DefaultStore is the one for a folder that is in no project, or "".
func (u User) DefaultStore() openspec.StoreID {
	file, _ := disk.At(openSpecDir(u.Home, "XDG_CONFIG_HOME", "AppData/Roaming", ".config")).Read("config.json", disk.MaxParsed)
	var config struct{ DefaultStore openspec.StoreID }
	_ = json.Unmarshal([]byte(file.Text()), &config) // the OpenSpec CLI goes on without one that it cannot read, too
	return config.DefaultStore
}

// SharedStore finds a store by its ID.
func (u User) SharedStore(id openspec.StoreID) (SharedStore, error) {
	registry, err := readYAML(filepath.Join(u.openSpecData(), "stores", "registry.yaml"))
	if err != nil {
		return SharedStore{}, err
	}
	dir := registry.At("stores", string(id), "backend", "local_path").Text()
	if dir == "" {
		const fix = "Clone it, and run openspec store register on the clone."
		return SharedStore{}, diag.Error(diag.UnknownStore, 0, "the store "+diag.Quote(string(id))+" is not registered on this machine", fix)
	}
	root, linkErr := filepath.EvalSymlinks(dir)
	identity, err := readYAML(filepath.Join(dir, ".openspec-store", "store.yaml"))
	if err != nil {
		return SharedStore{}, err
	}
	if linkErr != nil || !filepath.IsAbs(dir) || identity.At("id").Text() != string(id) || !Exists(filepath.Join(root, openspec.Dir)) {
		message := fmt.Sprintf("the store %s is registered at %s, and is not there", diag.Quote(string(id)), dir)
		return SharedStore{}, diag.Error(diag.UnknownStore, 0, message, "Bring it back, or run openspec store doctor.")
	}
	return SharedStore{id, root}, nil
}

func readYAML(path string) (openspec.Node, error) {
	file, err := disk.At(filepath.Dir(path)).Read(filepath.Base(path), disk.MaxParsed)
	if err != nil {
		return openspec.Node{}, fmt.Errorf("%s: %w", filepath.Dir(path), err)
	}
	root, problems := openspec.ParseYAML(file.Text())
	if problems != nil {
		return openspec.Node{}, problems.In(path)
	}
	return root, nil
}

// pointedTo is the shared store that has the project's tree. It is the zero value for a project that has a tree of its own.
func (p Project) pointedTo() (SharedStore, error) {
	id, problems := openspec.PointerIn(p.Root)
	if problems != nil {
		return SharedStore{}, problems
	}
	if id == "" {
		return SharedStore{}, nil
	}
	store, err := p.User.SharedStore(id)
	if err != nil {
		return SharedStore{}, diag.ProblemsOf(err).In(openspec.ConfigFile)
	}
	return store, nil
}

// ProjectIn is the project for a command that names a shared store: the one at dir if that points there, or else the store itself.
func (u User) ProjectIn(id openspec.StoreID, dir string) (Project, error) {
	store, err := u.SharedStore(id)
	if err != nil {
		return Project{}, err
	}
	if here, err := u.FindProject(dir); err == nil && here.Paths().Shared == store {
		return here, nil
	}
	return u.ProjectAt(store.Root)
}
