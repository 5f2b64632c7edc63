package change

import (
	"context"
	"maps"
	"slices"

	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// A base is the text that a delta was written against. A change has none recorded if nobody
// ran specwatch where it was written, and then git and the archive are asked.

// recoverBases works out the missing bases of some views that have been decided on.
// It gives those whose base turns out not to be today's text, to be decided on again.
func (r *Reader) recoverBases(ctx context.Context, views []*View, depth lookBack) []*View {
	var unproven []merge.Domain
	known := map[*View]merge.Base{}
	for _, v := range views {
		unproven = append(unproven, v.Decision.Merge.Unproven()...)
		known[v] = v.Change.Base
	}
	if len(unproven) == 0 {
		r.recoverFromGit(ctx, views)
	} else {
		archives := InBackground(func() []*merge.Archived { return r.readArchivesOf(unproven, depth) })
		r.recoverFromGit(ctx, views)
		recoverFromArchives(views, archives())
	}
	return slices.DeleteFunc(slices.Clone(views), func(v *View) bool { return slices.Equal(v.Change.Base, known[v]) })
}

func (r *Reader) readArchivesOf(domains []merge.Domain, depth lookBack) []*merge.Archived {
	folders, _ := r.Tree.Archives() // a failed read stops any write
	if depth == recentArchives {
		folders = recent(folders)
	}
	return r.Tree.ReadArchives(&r.engine.archives, folders, openspec.AmongDomains(domains...))
}

// recent keeps the latest archived folders, which are all that status, validate and check look at.
func recent(folders []openspec.Name) []openspec.Name {
	const most = 200
	return folders[max(0, len(folders)-most):]
}

func recoverFromArchives(views []*View, archives []*merge.Archived) {
	byDomain := openspec.ByDomain(archives)
	bases := openspec.Each(views, func(v *View) merge.Base { return v.Decision.Merge.WithEvidence(v.Change.Base, byDomain) })
	for i, v := range views {
		v.Change.Base = bases[i]
	}
}

// recoverFromGit takes as a delta's base the main specs of the commit that added the delta.
// Where git fails, today's text serves, as it does outside git.
func (r *Reader) recoverFromGit(ctx context.Context, views []*View) {
	views = slices.DeleteFunc(slices.Clone(views), func(v *View) bool {
		hasBaseFile := v.Change.Files[openspec.BaseFile].Data != nil
		return hasBaseFile || len(v.Decision.Merge.Base) == len(v.Change.Base)
	})
	if r.Clone == nil || len(views) == 0 {
		return
	}
	committedDeltas, _ := r.Clone.Versions(ctx, deltasAtHead(views))
	var files []string
	for version := range committedDeltas {
		files = append(files, version.Path)
	}
	addedIn, _ := r.Clone.Introduced(ctx, files, openspec.ChangesDir, openspec.ArchiveDir)
	specsThen, _ := r.Clone.Versions(ctx, specsAt(addedIn, views))
	for _, v := range views {
		for _, delta := range v.Change.Deltas {
			past := pastSpecs{r.Specs, addedIn[delta.File], specsThen}
			if !slices.ContainsFunc(v.Decision.Merge.Domains, past.differs) {
				continue
			}
			// What the delta has named only since its last commit was written against today's spec.
			delta.Text = disk.Decode(committedDeltas[atHead(delta)])
			input := merge.Input{Change: string(v.Change.Name), Sources: []merge.Source{delta}, Base: v.Change.Base, Specs: past}
			v.Change.Base = merge.Merge(input).Base
		}
	}
}

func atHead(delta merge.Source) clone.Version {
	return clone.Version{Revision: "HEAD", Path: delta.File}
}

func deltasAtHead(views []*View) (versions []clone.Version) {
	for _, v := range views {
		for _, delta := range v.Change.Deltas {
			versions = append(versions, atHead(delta))
		}
	}
	return versions
}

// specsAt lists the main specs that each delta may be for, at the commit that added the delta.
func specsAt(addedIn map[string]string, views []*View) []clone.Version {
	versions := map[clone.Version]bool{}
	for _, v := range views {
		for _, delta := range v.Change.Deltas {
			commit := addedIn[delta.File]
			for _, domain := range v.Decision.Merge.Domains {
				mayBeFor := delta.Domain == "" || openspec.SameDomain(string(delta.Domain), string(domain))
				if commit != "" && mayBeFor {
					versions[clone.Version{Revision: commit, Path: openspec.SpecFile(domain)}] = true
				}
			}
		}
	}
	return slices.Collect(maps.Keys(versions))
}

// pastSpecs are the main specs at one commit, as far as they have been read.
type pastSpecs struct {
	*openspec.Specs
	commit string
	texts  map[clone.Version][]byte
}

func (p pastSpecs) differs(domain merge.Domain) bool {
	today := p.Load(domain)
	old, isKnown := p.texts[clone.Version{Revision: p.commit, Path: today.File}]
	return isKnown && !slices.Equal(old, today.Saved.Data)
}

func (p pastSpecs) Main(domain merge.Domain) merge.Main {
	main := p.Specs.Main(domain)
	if p.differs(domain) {
		old := p.texts[clone.Version{Revision: p.commit, Path: main.File}]
		main.Document = spec.Parse(disk.Decode(old))
	}
	return main
}
