package query

import (
	"context"
	"errors"
	"maps"
	"slices"

	"specwatch/daemon/change"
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

// Show reads the change of that name, else the spec, else the archived change. With kind set, it reads only that kind.
func (q *Queries) Show(ctx context.Context, text string, kind ItemType) (Shown, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Shown, error) {
		name, noChange := r.Find(text)
		if noChange == nil && (kind == "" || kind == ChangeItem) {
			v := r.Decide(ctx, r.Load(name))
			return Shown{ID: string(name), Type: ChangeItem, Files: documentsOf(v), Effects: v.Decision.Merge.Effects}, nil
		}
		if main := r.FindSpec(text); main.Document != nil && (kind == "" || kind == SpecItem) {
			return showSpec(main)
		}
		if folder, isArchived := r.Tree.FindArchived(openspec.Name(text)); isArchived && kind != SpecItem {
			return Shown{ID: string(folder), Type: ArchiveItem, Files: archivedDocuments(r, folder)}, nil
		}
		return Shown{}, noSuchItem(r, text, noChange)
	})
}

func showSpec(main merge.Main) (Shown, error) {
	if main.Document.Text == "" && main.Document.Problems != nil {
		return Shown{}, main.Document.Problems
	}
	files := []Document{{Path: main.File, Text: main.Document.Text}}
	return Shown{ID: string(main.Domain), Type: SpecItem, Files: files, Requirements: requirementsOf(main.Document)}, nil
}

// noSuchItem is the error for a name that is neither a change nor a spec. noChange is what Find gave for it.
func noSuchItem(r *change.Reader, text string, noChange error) error {
	if problem, _ := errors.AsType[diag.Problem](noChange); problem.Code == diag.Archived {
		return problem
	}
	var known []string
	for _, domain := range r.Specs.Domains() {
		known = append(known, string(domain))
	}
	names, _ := r.Tree.Changes() // only for a suggestion
	for _, name := range names {
		known = append(known, string(name))
	}
	return change.Unknown("change or spec", text, known, "Run specwatch list, or specwatch list --specs.")
}

func requirementsOf(document *spec.Document) []Requirement {
	requirements := []Requirement{}
	for _, r := range document.Requirements {
		text := spec.Normalize(document.Text[r.Start:r.Last()])
		requirement := Requirement{Name: r.Name, Line: r.Line, Scenarios: []string{}, Text: text}
		for _, part := range r.Parts {
			if part.Kind == spec.IsScenario {
				requirement.Scenarios = append(requirement.Scenarios, part.Name)
			}
		}
		requirements = append(requirements, requirement)
	}
	return requirements
}

func archivedDocuments(r *change.Reader, folder openspec.Name) []Document {
	return documentsOf(r.Load("archive/" + folder))
}

// documentsOf gives a change's texts: the idea, the artifacts in the order of their phases, and the rest.
func documentsOf(v *change.View) []Document {
	documents := []Document{}
	isListed := map[string]bool{}
	add := func(phase phases.ID, files ...string) {
		for _, file := range files {
			content, exists := v.Change.Files[file]
			if !exists || isListed[file] || openspec.IsGenerated(file) || file == openspec.MetadataFile {
				continue
			}
			isListed[file] = true
			documents = append(documents, Document{Path: v.Change.Name.Path(file), Phase: phase, Text: content.Text()})
		}
	}
	add("", openspec.IdeaFile)
	for _, node := range v.Graph.Nodes {
		add(node.ID, node.Files(v.Change)...)
	}
	add("", slices.Sorted(maps.Keys(v.Change.Files))...)
	return documents
}
