package query

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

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

// Shown is a change, a main spec or an archived change, to be read.
type Shown struct {
	ID    string     `json:"id"`
	Title string     `json:"title"`
	Type  ItemType   `json:"type"`
	Files []Document `json:"files"`
	*ShownChange
	*ShownSpec
}

// ShownChange is what an active change's deltas ask for, and what the merge makes of that.
type ShownChange struct {
	DeltaCount int            `json:"deltaCount"`
	Deltas     []Operation    `json:"deltas"`
	Effects    []merge.Effect `json:"effects,omitempty"`
}

// ShownSpec is what a main spec says.
type ShownSpec struct {
	Overview         string        `json:"overview"`
	RequirementCount int           `json:"requirementCount"`
	Requirements     []Requirement `json:"requirements"`
	Metadata         struct {
		Version string `json:"version"`
		Format  string `json:"format"`
	} `json:"metadata"`
}

// Show reads the change of that name, else the spec, else the archived change. With kind set, it reads only that kind.
func (q *Queries) Show(ctx context.Context, text string, kind ItemType) (Shown, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Shown, error) {
		name, noChange := r.Find(text)
		if noChange == nil && (kind == "" || kind == ChangeItem) {
			v := r.Decide(ctx, r.Load(name))
			operations := operationsOf(v)
			title := cmp.Or(strings.TrimPrefix(spec.Parse(v.Change.Files[openspec.ProposalFile].Text()).Title(), "Change: "), string(name))
			deltas := &ShownChange{len(operations), operations, v.Decision.Merge.Effects}
			return Shown{ID: string(name), Title: title, Type: ChangeItem, Files: documentsOf(v), ShownChange: deltas}, nil
		}
		if main := r.FindSpec(text); main.Document != nil && (kind == "" || kind == SpecItem) {
			return showSpec(main)
		}
		if folder, isArchived := r.Tree.FindArchived(openspec.Name(text)); isArchived && kind != SpecItem {
			return Shown{ID: string(folder), Title: string(folder), Type: ArchiveItem, Files: archivedDocuments(r, folder)}, nil
		}
		return Shown{}, noSuchItem(r, text, noChange)
	})
}

func showSpec(main merge.Main) (Shown, error) {
	if main.Document.Text == "" && main.Document.Problems != nil {
		return Shown{}, main.Document.Problems
	}
	files := []Document{{Path: main.File, Text: main.Document.Text}}
	content := &ShownSpec{Overview: main.Document.Summary(), Requirements: requirementsOf(main.Document)}
	content.RequirementCount = len(content.Requirements)
	content.Metadata.Version, content.Metadata.Format = "1.0.0", "openspec" // the OpenSpec CLI's name for this shape
	return Shown{ID: string(main.Domain), Title: string(main.Domain), Type: SpecItem, Files: files, ShownSpec: content}, nil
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
