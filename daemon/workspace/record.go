package workspace

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/state"
	"specwatch/gitstore/clone"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/phases/evidence"
)

// Record is what this clone knows of one change's code. It outlives the change's folder, which a branch switch may take away.
type Record struct {
	Change openspec.Name `json:"change"`
	// ID names its refs and its workspace, and tells it from an earlier change of the same name. With none, there is no record.
	ID string `json:"id"`
	evidence.Code
	// EverListed are the files that have been listed at any time.
	EverListed []string `json:"everListed,omitempty"`
	// IsAsCommitted is set where the listed files all have what the user's commit had at the start, as after a branch switch.
	IsAsCommitted bool `json:"asCommitted,omitempty"`
	// Trouble says why the files could not be listed at the last look.
	Trouble string `json:"trouble,omitempty"`
	// Chain is set once the change has a workspace, and Start once its code is in place.
	Chain *Chain `json:"chain,omitempty"`
	Start *Start `json:"start,omitempty"`
	// Neighbours are the other changes that had code in place at the last look.
	Neighbours []openspec.Name `json:"neighbours,omitempty"`
}

// Chain is code in a workspace: a commit for each run or edit, on top of a snapshot of the user's folder.
type Chain struct {
	Base snapshot.Version `json:"base"`
	Head snapshot.Version `json:"head"`
	// UsersHead is the commit that the user had checked out at Base. A ref in their repository keeps it.
	UsersHead snapshot.Commit `json:"usersHead,omitempty"`
	// Dir and Name find the workspace after the project has been moved from Root.
	Dir  string `json:"dir"`
	Name string `json:"name"`
	Root string `json:"root"`
	// The rest is as phases.Code has it.
	HasAgentSeenConflicts bool     `json:"seenConflicts,omitempty"`
	KeptAt                string   `json:"keptAt,omitempty"`
	Unused                []string `json:"unused,omitempty"`
	Conflicts             []string `json:"conflicts,omitempty"`
	Markers               []string `json:"markers,omitempty"`
	LeftOut               []string `json:"leftOut,omitempty"`
}

// Start is the user's folder when the work on a change began there.
type Start struct {
	Tree      snapshot.Tree   `json:"tree"`
	UsersHead snapshot.Commit `json:"usersHead,omitempty"`
	Reflog    clone.Mark      `json:"reflog,omitempty"`
	Landings  int             `json:"landings,omitempty"`
}

// Exists reports whether anything has been recorded.
func (r Record) Exists() bool { return r.ID != "" }

// HasHadFiles tells code that has been reverted from code that has yet to arrive.
func (r Record) HasHadFiles() bool { return len(r.EverListed) > 0 }

// HasVanished reports whether an agent's code has been in the user's folder, and none of it is left.
func (r Record) HasVanished() bool {
	return r.Place == evidence.InPlace && r.ByAgent && r.HasHadFiles() && (len(r.Files) == 0 || r.IsAsCommitted) && r.Trouble == ""
}

// HasWorkspace reports whether the change's code is in a workspace.
func (r Record) HasWorkspace() bool { return r.Place == evidence.InWorkspace }

func (r Record) ref(name string) string { return "refs/changes/" + r.ID + "/" + name }

// shelf is a folder of records.
type shelf string

const (
	active shelf = "active"
	// dropped records wait for restore, as do copies from just before a landing, in case that is undone.
	dropped       shelf = "dropped"
	beforeLanding shelf = "before-landing"
	// closing records wait for their workspace to be removed.
	closing shelf = "closing"
)

func fileName(name openspec.Name) string { return state.FileName(string(name), string(name)) }

func (s shelf) fileOf(r Record) string {
	if s == closing {
		return path.Join(string(s), r.ID+".json")
	}
	return path.Join(string(s), fileName(r.Change)+".json")
}

func newRecord(name openspec.Name) Record {
	return Record{Change: name, ID: state.FileName(string(name), rand.Text())}
}

// Load gives a change's record as it was last saved.
func (k *Keeper) Load(name openspec.Name) (Record, error) { return k.load(active, name) }

func (k *Keeper) load(from shelf, name openspec.Name) (Record, error) {
	record, err := state.LoadStrictly[Record](k.records, from.fileOf(Record{Change: name}))
	record.Change = name
	return record, err
}

// All gives the records of the changes that have neither been archived nor dropped. One that cannot be read is left out.
func (k *Keeper) All() []Record { return k.allOn(active) }

func (k *Keeper) allOn(s shelf) (records []Record) {
	entries, _ := k.records.List(string(s))
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		if record, _ := state.Load[Record](k.records, path.Join(string(s), entry.Name())); record.Exists() {
			records = append(records, record)
		}
	}
	return records
}

func (k *Keeper) save(on shelf, record Record) error {
	if err := os.MkdirAll(k.paths.CodeDir(), 0o700); err != nil {
		return err
	}
	return state.Save(k.records, on.fileOf(record), record)
}

// Lock is held while a change's record or its workspace is altered. It is taken before the project's lock, and never held for a whole run.
func (k *Keeper) Lock(ctx context.Context, name openspec.Name) (*state.Held, error) {
	return state.Lock(filepath.Join(k.paths.CodeDir(), "locks", fileName(name)+".lock")).Take(ctx)
}

// update alters a change's record under its lock.
func (k *Keeper) update(ctx context.Context, name openspec.Name, alter func(*Record) error) (Record, error) {
	held, err := k.Lock(ctx, name)
	if err != nil {
		return Record{}, err
	}
	defer held.Release()
	record, err := k.Load(name)
	if err != nil {
		return record, err
	}
	if err := k.repo.Prepare(ctx); err != nil {
		return record, err
	}
	if err := alter(&record); err != nil || !record.Exists() {
		return record, err
	}
	return record, k.save(active, record)
}

// setFiles lists some differences as the change's files, unless they are too many.
func (r *Record) setFiles(differences []snapshot.Difference) {
	r.Files, r.Trouble = nil, ""
	if len(differences) > evidence.MaxFiles {
		const format = "it has %d files, and the limit is %d; remove those that are not the change's, or have git ignore them"
		r.Trouble = fmt.Sprintf(format, len(differences), evidence.MaxFiles)
		return
	}
	for _, d := range differences {
		d.Path = strings.ToValidUTF8(d.Path, "?")
		before, after := evidence.Content(d.Before), evidence.Content(d.After)
		r.Files = append(r.Files, evidence.File{Path: d.Path, Added: d.Added, Removed: d.Removed, Before: before, After: after})
	}
	if r.Exists() {
		r.EverListed = union(r.EverListed, r.Paths())
	}
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
