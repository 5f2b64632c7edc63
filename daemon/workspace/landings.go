package workspace

import (
	"slices"

	"specwatch/daemon/state"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/phases/evidence"
)

// Landings are the latest changes whose code has been written into the user's folder.
type Landings struct {
	Count  int      `json:"count"`
	Latest []landed `json:"latest"`
}

type landed struct {
	ID    string           `json:"id"`
	Onto  snapshot.Tree    `json:"onto"`
	Files snapshot.Entries `json:"files"`
}

const landingsFile = "landings.json"

// Landings reads them. Without them, other changes' files are listed as code in place, which is the careful side.
func (k *Keeper) Landings() Landings {
	landings, _ := state.Load[Landings](k.records, landingsFile)
	return landings
}

// since gives the contents that other changes have landed in each file, after the first count landings.
func (ls Landings) since(count int, own string) map[string][]snapshot.Entry {
	contents := map[string][]snapshot.Entry{}
	for i, landing := range ls.Latest {
		if number := ls.Count - len(ls.Latest) + i; number < count || landing.ID == own {
			continue
		}
		for file, entry := range landing.Files {
			contents[file] = append(contents[file], entry)
		}
	}
	return contents
}

// NoteLanding makes a change's code code in place. It starts no process, and may be called again after a crash.
// The caller holds the project's lock, and the record's unless it is finishing a dead process's work.
func (k *Keeper) NoteLanding(name openspec.Name, onto snapshot.Tree, files []evidence.File) error {
	const most = 50
	record, err := k.Load(name)
	if err != nil || !record.HasWorkspace() {
		return err
	}
	if err := k.save(beforeLanding, record); err != nil {
		return err
	}
	landings := k.Landings()
	if !slices.ContainsFunc(landings.Latest, func(l landed) bool { return l.ID == record.ID && l.Onto == onto }) {
		entries := snapshot.Entries{}
		for _, file := range files {
			entries[file.Path] = snapshot.Entry(file.After)
		}
		landings.Count++
		landings.Latest = append(landings.Latest[max(0, len(landings.Latest)-most):], landed{record.ID, onto, entries})
	}
	if err := state.Save(k.records, landingsFile, landings); err != nil {
		return err
	}
	record.Code = evidence.Code{Place: evidence.InPlace, ByAgent: true, Files: files}
	record.EverListed = record.Paths()
	record.Start = &Start{Tree: onto, UsersHead: record.Chain.UsersHead, Reflog: k.Clone().Mark(), Landings: landings.Count}
	return k.save(active, record)
}
