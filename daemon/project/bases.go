package project

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// recoverBases works out what the deltas that have no recorded base were written against, from
// git and from the archive at once. It gives the views whose base is not just today's text.
func (s *session) recoverBases(views []*view) []*view {
	var domains []merge.Domain
	known := map[*view]merge.Base{}
	for _, v := range views {
		domains, known[v] = append(domains, v.Merge.Unproven()...), v.change.Base
	}
	var archives func() []*merge.Archived
	if len(domains) > 0 {
		archives = inBackground(func() []*merge.Archived {
			folders, _ := s.tree.Archives() // a failed read stops any write
			if !s.writing && !s.thorough {
				folders = recent(folders)
			}
			return s.tree.ReadArchives(&s.archives, folders, openspec.AmongDomains(domains...))
		})
	}
	s.recoverFromGit(views)
	if archives != nil {
		concerning := openspec.ByDomain(archives())
		for i, base := range openspec.Each(views, func(v *view) merge.Base { return v.Merge.WithEvidence(v.change.Base, concerning) }) {
			views[i].change.Base = base
		}
	}
	return slices.DeleteFunc(slices.Clone(views), func(v *view) bool { return slices.Equal(v.change.Base, known[v]) })
}

// inBackground starts some work, and gives a function that waits for its result.
func inBackground[T any](work func() T) func() T {
	result := sync.OnceValue(work)
	go func() {
		defer func() { _ = recover() }() // whoever waits gets the panic
		result()
	}()
	return result
}

// recoverFromGit finds a base for the changes that were committed without one,
// as where nobody ran specwatch on their branch: it is the main specs of the
// commit that added the delta.
func (s *session) recoverFromGit(views []*view) {
	views = slices.DeleteFunc(slices.Clone(views), func(v *view) bool {
		return s.clone == nil || v.change.Files[openspec.BaseFile].Data != nil || len(v.Merge.Base) == len(v.change.Base)
	})
	if len(views) == 0 {
		return
	}
	keys, unknown := openspec.Each(views, s.baseKey), slices.Clone(views)
	s.withMemo(func(m *memo) bool {
		unknown = nil
		for i, v := range views {
			if base, ok := m.Bases[keys[i]]; ok {
				v.change.Base = base
			} else {
				unknown = append(unknown, v)
			}
		}
		return false
	})
	if len(unknown) > 0 && s.askForBases(unknown) == nil {
		s.withMemo(func(m *memo) bool {
			for i, v := range views {
				m.Bases[keys[i]] = v.change.Base
			}
			return true
		})
	}
}

func (s *session) askForBases(views []*view) error {
	var wanted []clone.Version
	for _, v := range views {
		for _, delta := range v.change.Deltas {
			wanted = append(wanted, clone.Version{Revision: "HEAD", Path: delta.File})
		}
	}
	committed, noHead := s.clone.Versions(wanted)
	var files []string
	for version := range committed {
		files = append(files, version.Path)
	}
	commits, noLog := s.clone.Introduced(files, openspec.ChangesDir, openspec.ArchiveDir)
	asked := map[clone.Version]bool{}
	for _, v := range views {
		for _, delta := range v.change.Deltas {
			for _, domain := range v.Merge.Domains {
				if commit := commits[delta.File]; commit != "" && (delta.Domain == "" || openspec.SameDomain(string(delta.Domain), string(domain))) {
					asked[clone.Version{Revision: commit, Path: openspec.SpecFile(domain)}] = true
				}
			}
		}
	}
	texts, err := s.clone.Versions(slices.Collect(maps.Keys(asked)))
	for _, v := range views {
		for _, delta := range v.change.Deltas {
			past := pastSpecs{s.specs, commits[delta.File], texts}
			if slices.ContainsFunc(v.Merge.Domains, past.differs) {
				// What the delta has named only since its last commit was written against today's spec.
				delta.Text = disk.Decode(committed[clone.Version{Revision: "HEAD", Path: delta.File}])
				v.change.Base = merge.Merge(merge.Input{Change: string(v.change.Name), Sources: []merge.Source{delta}, Base: v.change.Base, Specs: past}).Base
			}
		}
	}
	return errors.Join(noHead, noLog, err)
}

// pastSpecs are the main specs at one commit, as far as they have been read.
type pastSpecs struct {
	*openspec.Specs
	commit string
	texts  map[clone.Version][]byte
}

func (p pastSpecs) differs(domain merge.Domain) bool {
	today := p.Load(domain)
	old, known := p.texts[clone.Version{Revision: p.commit, Path: today.File}]
	return known && !slices.Equal(old, today.Saved.Data)
}

func (p pastSpecs) Main(domain merge.Domain) merge.Main {
	main := p.Specs.Main(domain)
	if p.differs(domain) {
		main.Document = spec.Parse(disk.Decode(p.texts[clone.Version{Revision: p.commit, Path: main.File}]))
	}
	return main
}
