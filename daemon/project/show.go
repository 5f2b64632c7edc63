package project

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// Document is one file's text.
type Document struct {
	Path  string    `json:"path"`
	Phase phases.ID `json:"phase,omitempty"`
	Text  string    `json:"text"`
}

// Requirement is one requirement of a main spec.
type Requirement struct {
	Name      string   `json:"name"`
	Line      int      `json:"line"`
	Scenarios []string `json:"scenarios"`
	Text      string   `json:"text"`
}

// Shown is a change, a main spec or an archived change, to be read.
type Shown struct {
	ID           string         `json:"id"`
	Type         ItemType       `json:"type"`
	Files        []Document     `json:"files"`
	Effects      []merge.Effect `json:"effects,omitempty"`
	Requirements []Requirement  `json:"requirements,omitempty"`
}

// Show reads the change of that name, else the spec, else the archived change.
func (p *Project) Show(name string, kind ItemType) (Shown, error) {
	return read(p, func(s *session) (Shown, error) {
		change, missing := s.named(name)
		if missing == nil && (kind == "" || kind == ChangeItem) {
			v := s.decide(s.load(change), phases.Request{})
			return Shown{ID: string(change), Type: ChangeItem, Files: v.documents(), Effects: v.Merge.Effects}, nil
		}
		if main := s.mainSpec(name); main.Document != nil && (kind == "" || kind == SpecItem) {
			if main.Document.Text == "" && main.Document.Problems != nil {
				return Shown{}, main.Document.Problems
			}
			return Shown{ID: string(main.Domain), Type: SpecItem, Files: []Document{{Path: main.File, Text: main.Document.Text}}, Requirements: requirementsOf(main.Document)}, nil
		}
		if folder, ok := s.tree.FindArchived(openspec.Name(name)); ok && kind != SpecItem {
			return Shown{ID: string(folder), Type: ArchiveItem, Files: s.load("archive/" + folder).documents()}, nil
		}
		return Shown{}, s.unknownItem(name, missing)
	})
}

func (s *session) mainSpec(name string) merge.Main {
	domain := merge.Domain(strings.TrimPrefix(strings.TrimSuffix(strings.TrimRight(name, "/"), "/spec.md"), openspec.SpecsDir+"/"))
	if !domain.Valid() {
		return merge.Main{}
	}
	return s.specs.Main(domain)
}

func (s *session) unknownItem(name string, asChange error) error {
	if p, _ := errors.AsType[diag.Problem](asChange); p.Code == diag.Archived {
		return p
	}
	known := s.specs.Domains()
	names, _ := s.tree.Changes() // only for a suggestion
	for _, change := range names {
		known = append(slices.Clip(known), merge.Domain(change))
	}
	return unknown("change or spec", name, known, "Run specwatch list, or specwatch list --specs.")
}

func requirementsOf(doc *spec.Document) []Requirement {
	requirements := []Requirement{}
	for _, r := range doc.Requirements {
		found := Requirement{Name: r.Name, Line: r.Line, Scenarios: []string{}, Text: spec.Normalize(doc.Text[r.Start:r.Last()])}
		for _, part := range r.Parts {
			if part.Kind == spec.IsScenario {
				found.Scenarios = append(found.Scenarios, part.Name)
			}
		}
		requirements = append(requirements, found)
	}
	return requirements
}

// documents are a change's texts: the idea, the artifacts in the order of their phases, and the rest.
func (v *view) documents() []Document {
	documents, listed := []Document{}, map[string]bool{}
	add := func(phase phases.ID, files ...string) {
		for _, file := range files {
			if f, ok := v.change.Files[file]; ok && !listed[file] && !generated(file) && file != openspec.MetadataFile {
				documents, listed[file] = append(documents, Document{v.change.Name.Path(file), phase, f.Text()}), true
			}
		}
	}
	add("", openspec.IdeaFile)
	for _, n := range v.graph.Nodes {
		add(n.ID, n.Files(v.change)...)
	}
	add("", slices.Sorted(maps.Keys(v.change.Files))...)
	return documents
}
