package query

import (
	"context"
	"io/fs"
	"slices"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// These are for the page, so they keep to the files of openspec/.

// Hit is a requirement or another section of a main spec, or a file of an archived change, that has all of a search's terms.
type Hit struct {
	Domain merge.Domain
	Folder openspec.Name
	// Name is the section's heading, or the file's path in its folder.
	Name string
	Line int
	Text string
}

// SearchSpecs finds the sections that hold every term, in their text or their domain.
func (q *Queries) SearchSpecs(ctx context.Context, terms Terms) ([]Hit, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]Hit, error) {
		bySpec := openspec.Each(r.Specs.Domains(), func(domain merge.Domain) []Hit { return searchSpec(r, domain, terms) })
		return slices.Concat(bySpec...), nil
	})
}

func searchSpec(r *change.Reader, domain merge.Domain, terms Terms) (hits []Hit) {
	main := r.Tree.ReadSpec(domain)
	if main.Document == nil {
		return nil
	}
	add := func(name string, line int, text string) {
		if terms.areAllIn(string(domain), text) {
			hits = append(hits, Hit{Domain: domain, Name: name, Line: line, Text: text})
		}
	}
	for _, requirement := range main.Document.Requirements {
		add(requirement.Name, requirement.Line, main.Document.Text[requirement.Start:requirement.LastBlock().Next])
	}
	for _, block := range main.Document.Prose {
		if block.HasText() {
			add(block.Title, block.Line, main.Document.Text[block.Start:block.Next])
		}
	}
	if hits != nil && linksOut(r, main.File) {
		return nil
	}
	slices.SortFunc(hits, func(a, b Hit) int { return a.Line - b.Line })
	return hits
}

// Archives lists the archived changes, the newest first.
func (q *Queries) Archives(ctx context.Context) ([]openspec.Name, error) {
	return ask(ctx, q.engine.Open, newestArchives)
}

func newestArchives(r *change.Reader) ([]openspec.Name, error) {
	folders, err := r.Tree.Archives()
	slices.Reverse(folders)
	return folders, err
}

// SearchArchives finds the Markdown files that hold every term, in their text or their folder's name.
func (q *Queries) SearchArchives(ctx context.Context, terms Terms) ([]Hit, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]Hit, error) {
		folders, err := newestArchives(r)
		byFolder := openspec.Each(folders, func(folder openspec.Name) []Hit { return searchArchive(r, folder, terms) })
		return slices.Concat(byFolder...), err
	})
}

func searchArchive(r *change.Reader, folder openspec.Name, terms Terms) (hits []Hit) {
	r.Tree.Visit(folder.ArchivedDir(), func(file string, _ fs.DirEntry) {
		if !openspec.IsMarkdown(file) || openspec.IsGenerated(file) {
			return
		}
		found, _ := r.Tree.Read(folder.Archived(file), disk.MaxParsed) // what cannot be read has no terms
		if text := found.Text(); terms.areAllIn(string(folder), text) && !linksOut(r, folder.Archived(file)) {
			hits = append(hits, Hit{Folder: folder, Name: file, Text: text})
		}
	})
	return hits
}

// WholeSpec is a main spec, with what is known of its headings by the numbers of their lines.
type WholeSpec struct {
	Domain     merge.Domain
	Path, Text string
	Origins    []Origin
	Proofs     map[int]TracedScenario
}

// WholeSpec reads a main spec, the origin of each requirement and the proof of each scenario.
func (q *Queries) WholeSpec(ctx context.Context, domain string) (WholeSpec, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (WholeSpec, error) {
		main := r.FindSpec(domain)
		if main.Document == nil {
			return WholeSpec{}, r.NoSuchSpec(domain)
		}
		if linksOut(r, main.File) {
			return WholeSpec{Domain: main.Domain, Text: withheld}, nil
		}
		folders, err := r.ArchivesBearingOn(main.Domain)
		traced := change.InBackground(func() Trace { return traceOf(r, []merge.Domain{main.Domain}, folders) })
		origins := originsOf(main.Domain, main.Document, r.ArchivesAmong(folders, main.Domain))
		proofs := proofsByLine(main.Document, traced().Domains[0].Scenarios)
		return WholeSpec{Domain: main.Domain, Path: main.File, Text: main.Document.Text, Origins: origins, Proofs: proofs}, err
	})
}

// proofsByLine pairs a trace with the scenarios that are in force, which it lists in their order.
func proofsByLine(document *spec.Document, traced []TracedScenario) map[int]TracedScenario {
	proofs := map[int]TracedScenario{}
	for _, requirement := range document.Requirements {
		for _, part := range requirement.Parts {
			if part.Kind == spec.IsScenario && !requirement.SetAside && len(traced) > 0 {
				proofs[part.Line], traced = traced[0], traced[1:]
			}
		}
	}
	return proofs
}
