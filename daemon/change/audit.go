package change

import (
	"context"
	"slices"

	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/merge"
)

// Findings are what the main specs lack of the archived changes.
type Findings struct {
	// Missing are in no main spec, and Undone are back to how they were before a merge.
	Missing []merge.Mention `json:"missing"`
	Undone  []merge.Undone  `json:"undone"`
	// Bypassed are the folders that something else has archived while specwatch was looking after them.
	Bypassed []openspec.Name `json:"bypassed"`
}

// Count is the number of findings.
func (f Findings) Count() int { return len(f.Missing) + len(f.Undone) + len(f.Bypassed) }

// Archives reads the archived changes. With domains given, it reads only their deltas for those.
func (r *Reader) Archives(domains ...merge.Domain) ([]*merge.Archived, error) {
	folders, err := r.Tree.Archives()
	return r.ArchivesAmong(folders, domains...), err
}

// ArchivesAmong is Archives for folders that have been listed.
func (r *Reader) ArchivesAmong(folders []openspec.Name, domains ...merge.Domain) []*merge.Archived {
	return r.Tree.ReadArchives(&r.engine.archives, folders, openspec.AmongDomains(domains...))
}

// ArchivesBearingOn lists the archived changes that may have a delta for a main spec, or for one that is gone and may have been moved into it.
func (r *Reader) ArchivesBearingOn(domain merge.Domain) ([]openspec.Name, error) {
	folders, err := r.Tree.Archives()
	entries, _ := r.Tree.List(openspec.SpecsDir) // with none, every archive is kept
	var others []merge.Domain
	for _, entry := range entries {
		others = append(others, merge.Domain(entry.Name()))
	}
	return r.engine.archives.NotOnlyFor(r.Tree, folders, openspec.AmongDomains(domain), openspec.AmongDomains(others...)), err
}

// Audit compares the main specs with all archived changes.
func (r *Reader) Audit() (Findings, error) {
	archives, err := r.Archives()
	openspec.Each(r.Specs.Domains(), r.Specs.Main) // reading them side by side is quicker
	found := Findings{Missing: NotNil(merge.LedgerOf(archives).Lost(r.Specs)), Undone: []merge.Undone{}}
	folders, _ := r.Tree.Archives() // they have just been listed
	found.Bypassed = r.Bypassed(folders)
	for _, lost := range r.Specs.Undone(archives) {
		found.Undone = append(found.Undone, lost.Undone...)
	}
	return found, err
}

// Accept records, with each archived change, that what Audit finds of it is meant.
func (e *Engine) Accept(ctx context.Context) (Findings, error) {
	if err := e.User.RequirePerson("accept what an audit finds"); err != nil {
		return Findings{}, err
	}
	accepted := Findings{Missing: []merge.Mention{}, Undone: []merge.Undone{}, Bypassed: []openspec.Name{}}
	// Letting one merge go can bring an earlier one of the same requirement to light.
	for {
		found, err := transact(ctx, e, func(r *Reader) (Findings, error) { return r.acceptNew(ctx, accepted) })
		if err != nil || found.Count() == 0 {
			return accepted, err
		}
		accepted.Missing = append(accepted.Missing, found.Missing...)
		accepted.Undone = append(accepted.Undone, found.Undone...)
		accepted.Bypassed = append(accepted.Bypassed, found.Bypassed...)
	}
}

func (r *Reader) acceptNew(ctx context.Context, accepted Findings) (Findings, error) {
	found, err := r.Audit()
	found.Missing = slices.DeleteFunc(found.Missing, func(m merge.Mention) bool { return slices.Contains(accepted.Missing, m) })
	found.Undone = slices.DeleteFunc(found.Undone, func(u merge.Undone) bool { return slices.Contains(accepted.Undone, u) })
	if err != nil || found.Count() == 0 {
		return found, err
	}
	byFolder := map[string][]merge.Subject{}
	for _, folder := range found.Bypassed {
		byFolder[string(folder)] = nil
	}
	for _, missing := range found.Missing {
		byFolder[missing.Folder] = append(byFolder[missing.Folder], merge.Subject{Domain: missing.Domain, Name: missing.Name})
	}
	for _, undone := range found.Undone {
		byFolder[undone.Folder] = append(byFolder[undone.Folder], undone.Subject)
	}

	w, err := r.beginWrite(ctx)
	if err != nil {
		return found, err
	}
	defer w.end()
	edit := history.Edit{Files: history.Files{}}
	for folder, subjects := range byFolder {
		write, err := w.Tree.Accepting(openspec.Name(folder), subjects)
		if err != nil {
			return found, err
		}
		if err := w.Tree.Swap(write.Path, write.Before, write.After); err != nil {
			return found, err
		}
		edit.Files[write.Path] = write.After
	}
	_, err = w.commit(w.treeMessage("accept what the audit found"), edit)
	return found, err
}
