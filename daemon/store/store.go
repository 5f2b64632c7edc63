// Package store is where a project's artifacts are kept, beyond the folder
// that they are edited in. The workflow only ever sees that folder.
package store

import (
	"context"
	"fmt"
	"slices"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// Mode names a store.
type Mode string

const (
	OpenSpec Mode = "openspec"
	Hybrid   Mode = "hybrid"
	Engram   Mode = "engram"
	None     Mode = "none"
)

// Modes lists the stores.
var Modes = []Mode{OpenSpec, Hybrid, Engram, None}

// Check finds a mode that does not exist. "" is no choice.
func (m Mode) Check() error {
	if m != "" && !slices.Contains(Modes, m) {
		return fmt.Errorf("there is no store %q; there are openspec, hybrid, engram and none", m)
	}
	return nil
}

// InProject reports whether the files are edited in the project's own openspec/.
func (m Mode) InProject() bool { return m != Engram && m != None }

// Remote reports whether the store is another program, which can be down and can have news.
func (m Mode) Remote() bool { return m == Hybrid || m == Engram }

// Store keeps a tree.
type Store interface {
	// Sync saves what has changed in the tree, and brings in what others have saved.
	// It goes as far as it can, and what is left waits for the next time.
	Sync(ctx context.Context, notes Notes) (Report, error)
	// Unsaved lists what Sync has yet to save, and why the last one failed, if it did.
	Unsaved() (paths []string, why string)
	// Lost reports whether the tree has to be brought back by Sync before it can be relied on.
	Lost() bool
}

// Notes are texts that are not files of the tree, for other tools' agents to read.
type Notes struct {
	Context  string
	Registry string
	// State says where a change stands.
	State func(openspec.Name) string
}

// Report is what a Sync has done that a person should know.
type Report struct {
	Events   []string
	Problems diag.Problems
	// Context is what another tool's agent has noted of the project.
	Context string
}

// Place is what a store works with.
type Place struct {
	Tree    *openspec.Tree
	State   disk.Disk
	Project string // its name in the store
	Server  Server
}

// Open gives a mode's store.
func Open(mode Mode, at Place) Store {
	if !mode.Remote() {
		return local{}
	}
	return &mirror{Place: at, whole: mode == Engram}
}

// local is a store with nothing to do: the history has each version already, or nothing is to be kept.
type local struct{}

func (local) Sync(context.Context, Notes) (Report, error) { return Report{}, nil }
func (local) Unsaved() ([]string, string)                 { return nil, "" }
func (local) Lost() bool                                  { return false }
