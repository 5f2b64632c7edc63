package change

import (
	"context"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"

	"specwatch/gitstore/clone"
	"specwatch/gitstore/history"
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
	if len(unproven) == 0 || depth == noArchives {
		r.recoverFromGit(ctx, views)
	} else {
		archives := InBackground(func() []*merge.Archived { return r.readArchivesOf(unproven, depth) })
		r.recoverFromGit(ctx, views)
		recoverFromArchives(views, archives())
	}
	return slices.DeleteFunc(slices.Clone(views), func(v *View) bool { return slices.Equal(v.Change.Base, known[v]) })
}

func (r *Reader) readArchivesOf(domains []merge.Domain, depth lookBack) []*merge.Archived {
	if depth == recentArchives {
		return r.readPastArchives(r.recentFolders(), domains)
	}
	folders, _ := r.Tree.Archives() // a failed read stops any write
	return r.Tree.ReadArchives(&r.engine.archives, folders, openspec.AmongDomains(domains...))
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
	deltas := r.committedDeltas(ctx, views)
	var files []string
	for version := range deltas {
		files = append(files, version.Path)
	}
	addedIn, _ := r.memo().past.Introduced(ctx, files, openspec.ChangesDir, openspec.ArchiveDir)
	committedDeltas, _ := r.memo().past.Versions(ctx, deltas)
	specsThen, _ := r.memo().past.Versions(ctx, r.specsAt(addedIn, views))
	for _, v := range views {
		for _, delta := range v.Change.Deltas {
			past := pastSpecs{r.Specs, addedIn[delta.File], specsThen}
			differs := func(domain merge.Domain) bool { return mayBeFor(delta, domain) && past.differs(domain) }
			mayDiffer := len(v.foundation.all) > 0 || slices.ContainsFunc(v.Decision.Merge.Domains, differs)
			if !mayDiffer || past.commit == "" {
				continue
			}
			// What the delta has named only since its last commit was written against today's spec.
			delta.Text = disk.Decode(committedDeltas[atHead(delta)])
			input := merge.Input{Change: string(v.Change.Name), Sources: []merge.Source{delta}, Base: v.Change.Base, Specs: past}
			then := merge.Merge(input)
			if len(then.Absent) > 0 {
				input.Specs = r.withChangesOf(ctx, past, then.Absent)
				then = merge.Merge(input)
			}
			v.Change.Base = then.Base
		}
	}
}

// withChangesOf is the specs of a commit once those of its active changes are merged that add some requirements.
func (r *Reader) withChangesOf(ctx context.Context, past pastSpecs, absent []merge.Subject) merge.Specs {
	files, _ := r.Clone.FilesAt(ctx, clone.Commit(past.commit), openspec.ChangesDir) // then today's text serves
	files = slices.DeleteFunc(files, func(file string) bool {
		return strings.HasPrefix(file, openspec.ArchiveDir+"/") || path.Ext(file) != ".md"
	})
	tree, _ := r.TreeAt(ctx, clone.Commit(past.commit), files)
	ledger := activeDeltasIn(tree)
	var rewrites []merge.Rewrite
	for _, subject := range absent {
		for _, name := range ledger.Adders(subject) {
			input := merge.Input{Sources: tree.Deltas(openspec.Name(name).Dir(), openspec.Among{}), Specs: merge.After(past, rewrites)}
			rewrites = withRewrites(rewrites, merge.Merge(input).Rewrites)
		}
	}
	return merge.After(past, rewrites)
}

func atHead(delta merge.Source) clone.Version {
	return clone.Version{Revision: clone.HeadRevision, Path: delta.File}
}

// committedDeltas are the deltas that HEAD has, each with today's content.
func (r *Reader) committedDeltas(ctx context.Context, views []*View) map[clone.Version][]byte {
	var dirs []string
	for _, v := range views {
		dirs = append(dirs, v.Change.Name.Dir())
	}
	_ = r.memo().past.List(ctx, dirs...) // it fails where there is no commit yet
	deltas := map[clone.Version][]byte{}
	for _, v := range views {
		for _, delta := range v.Change.Deltas {
			if r.memo().past.Has(delta.File) {
				deltas[atHead(delta)] = v.Change.Files[v.Change.Local(delta.File)].Data
			}
		}
	}
	return deltas
}

// specsAt are the main specs that each delta may be for, at the commit that added the delta, each with today's content.
func (r *Reader) specsAt(addedIn map[string]string, views []*View) map[clone.Version][]byte {
	versions := map[clone.Version][]byte{}
	for _, v := range views {
		for _, delta := range v.Change.Deltas {
			commit := addedIn[delta.File]
			for _, domain := range v.Decision.Merge.Domains {
				if commit != "" && mayBeFor(delta, domain) {
					versions[clone.Version{Revision: commit, Path: openspec.SpecFile(domain)}] = r.Specs.Load(domain).Saved.Data
				}
			}
		}
	}
	return versions
}

// askGitAhead puts, for many changes at once, the questions that reading each of them will lead to. Whoever needs an answer reports a failure.
func (r *Reader) askGitAhead(ctx context.Context, names []openspec.Name) {
	names = slices.DeleteFunc(slices.Clone(names), func(name openspec.Name) bool { return !r.Tree.LacksBase(name) })
	if len(names) == 0 || r.listWithSpecs(ctx, names) != nil {
		return
	}
	deltas := slices.DeleteFunc(r.memo().past.Listed(), func(file string) bool { return !openspec.IsPlacedAsDelta(file) })
	_, _ = r.memo().past.Introduced(ctx, deltas, openspec.ChangesDir, openspec.ArchiveDir)
}

// listWithSpecs asks which files HEAD has in some changes, and among the main specs.
func (r *Reader) listWithSpecs(ctx context.Context, names []openspec.Name) error {
	dirs := []string{openspec.SpecsDir}
	for _, name := range names {
		dirs = append(dirs, name.Dir())
	}
	return r.memo().past.List(ctx, dirs...)
}

// baseWithSynced looks through a change's earlier versions for text that another tool has copied into the main specs.
func (r *Reader) baseWithSynced(ctx context.Context, v *View) merge.Base {
	base := v.Change.Base
	archives := sync.OnceValue(func() []*merge.Archived { return r.readArchivesOf(v.Decision.Merge.Domains, allArchives) })
	for _, versions := range []iter.Seq[history.Files]{r.versionsInHistory(v), r.versionsInGit(ctx, v)} {
		for files := range versions {
			if len(files) == 0 {
				break // what lies further back is another change of this name
			}
			earlier := v.WithFiles(files).MergeInput(r.specsFor(v))
			earlier.Base = base
			base = merge.WithSynced(earlier, archives)
		}
	}
	return base
}

func mayBeFor(delta merge.Source, domain merge.Domain) bool {
	return delta.Domain == "" || openspec.SameDomain(string(delta.Domain), string(domain))
}

// pastSpecs are the main specs at one commit, as far as they have been read.
type pastSpecs struct {
	*openspec.Specs
	commit string
	texts  map[clone.Version][]byte
}

func (p pastSpecs) differs(domain merge.Domain) bool {
	today := p.Load(domain)
	return !slices.Equal(p.texts[clone.Version{Revision: p.commit, Path: today.File}], today.Saved.Data)
}

func (p pastSpecs) Main(domain merge.Domain) merge.Main {
	main := p.Specs.Main(domain)
	if old, existed := p.texts[clone.Version{Revision: p.commit, Path: main.File}]; !existed {
		main.Document = nil
	} else if p.differs(domain) {
		main.Document = spec.Parse(disk.Decode(old))
	}
	return main
}
