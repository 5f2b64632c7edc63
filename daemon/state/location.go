package state

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"specwatch/openspec"
)

// StoreMode names a store.
type StoreMode string

const (
	OpenSpecStore StoreMode = "openspec"
	HybridStore   StoreMode = "hybrid"
	EngramStore   StoreMode = "engram"
	NoStore       StoreMode = "none"
)

// StoreModes lists the stores.
var StoreModes = []StoreMode{OpenSpecStore, HybridStore, EngramStore, NoStore}

// Check finds a mode that does not exist. "" is no choice.
func (m StoreMode) Check() error {
	if m != "" && !slices.Contains(StoreModes, m) {
		return fmt.Errorf("there is no store %q; there are openspec, hybrid, engram and none", m)
	}
	return nil
}

// IsInProject reports whether the files are edited in the project's own openspec/.
func (m StoreMode) IsInProject() bool { return m != EngramStore && m != NoStore }

// IsRemote reports whether the store is another program, which can be down and can have news.
func (m StoreMode) IsRemote() bool { return m == HybridStore || m == EngramStore }

// StoreLocation says which store has a project. It is kept in the user's state folder, so that every command finds it.
type StoreLocation struct {
	// Chosen comes from --store, and goes before any config.
	Chosen StoreMode `json:"chosen,omitempty"`
	// Current is where the files are now.
	Current StoreMode `json:"current,omitempty"`
	// Temporary is the folder of the mode none.
	Temporary string `json:"temporary,omitempty"`
}

func (p Project) locationFile() string { return "stores/" + p.Key() + ".json" }

// StoreLocation reads where the project's files are. With no record, they are in the project itself.
func (p Project) StoreLocation() StoreLocation {
	location, _ := Load[StoreLocation](p.User.StateDisk(), p.locationFile())
	location.Current = cmp.Or(location.Current, OpenSpecStore)
	return location
}

// SaveStoreLocation records where the project's files are.
func (p Project) SaveStoreLocation(location StoreLocation) error {
	if err := p.User.MakeStateDir(); err != nil {
		return err
	}
	return Save(p.User.StateDisk(), p.locationFile(), location)
}

// ChooseStore makes a mode the project's, whatever its config says. The next operation moves the files. "" is no choice.
func (p Project) ChooseStore(mode StoreMode) error {
	if mode == "" {
		return p.User.MakeStateDir()
	}
	location := p.StoreLocation()
	location.Chosen = mode
	return p.SaveStoreLocation(location)
}

// Exists reports whether the project has been set up, in its own folder or in another store.
func (p Project) Exists() bool {
	return openspec.IsRoot(p.Root) || Exists(filepath.Join(p.User.State, p.locationFile()))
}
