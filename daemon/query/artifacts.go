package query

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"specwatch/daemon/change"
	"specwatch/openspec"
)

// ArtifactState is the OpenSpec CLI's word for where an artifact stands. It goes by the files alone, and knows no gates.
type ArtifactState string

const (
	ArtifactDone    ArtifactState = "done"
	ArtifactSkipped ArtifactState = "skipped"
	ArtifactReady   ArtifactState = "ready"
	ArtifactBlocked ArtifactState = "blocked"
)

// Artifact is one that a change's schema has.
type Artifact struct {
	ID          string        `json:"id"`
	OutputPath  string        `json:"outputPath"`
	Status      ArtifactState `json:"status"`
	Requires    []string      `json:"requires"`
	MissingDeps []string      `json:"missingDeps,omitempty"`
}

// ArtifactPaths say where an artifact is written, and which files it has.
type ArtifactPaths struct {
	OutputPath          string   `json:"outputPath"`
	ResolvedOutputPath  string   `json:"resolvedOutputPath"`
	ExistingOutputPaths []string `json:"existingOutputPaths"`
}

// Planning is a change's status with the fields that the OpenSpec CLI gives it.
type Planning struct {
	*change.Status
	ChangeName   openspec.Name `json:"changeName"`
	SchemaName   string        `json:"schemaName"`
	PlanningHome struct {
		Kind          string `json:"kind"`
		Root          string `json:"root"`
		ChangesDir    string `json:"changesDir"`
		DefaultSchema string `json:"defaultSchema"`
	} `json:"planningHome"`
	ChangeRoot         string                   `json:"changeRoot"`
	ArtifactPaths      map[string]ArtifactPaths `json:"artifactPaths"`
	IsPlanningComplete bool                     `json:"isPlanningComplete"`
	IsComplete         bool                     `json:"isComplete"`
	ApplyRequires      []string                 `json:"applyRequires"`
	NextSteps          []string                 `json:"nextSteps"`
	Artifacts          []Artifact               `json:"artifacts"`
}

// Plannings reads one change or, with no name, all. A schema that is named takes the place of each change's own in the artifacts.
func (q *Queries) Plannings(ctx context.Context, text, schemaName string) ([]Planning, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]Planning, error) {
		names, err := r.Tree.Changes()
		if text != "" {
			names = make([]openspec.Name, 1)
			names[0], err = r.Find(text)
		}
		if err != nil {
			return nil, err
		}
		plannings := []Planning{}
		for _, v := range r.ObserveAll(ctx, names) {
			schema := v.Schema
			if schemaName != "" {
				named, problems := r.SchemaOf(v.Change.Name, openspec.Metadata{Schema: schemaName})
				if problems != nil {
					return nil, problems
				}
				schema = named
			}
			plannings = append(plannings, planningOf(r, v, schema))
		}
		return plannings, nil
	})
}

func planningOf(r *change.Reader, v *change.View, schema openspec.Schema) Planning {
	p := Planning{
		Status:             r.StatusOf(v),
		ChangeName:         v.Change.Name,
		SchemaName:         schema.Name,
		ChangeRoot:         filepath.Join(r.Files, v.Change.Name.Dir()),
		ArtifactPaths:      map[string]ArtifactPaths{},
		IsPlanningComplete: true,
		ApplyRequires:      schema.Apply.Requires,
	}
	home := &p.PlanningHome
	home.Kind, home.Root, home.ChangesDir, home.DefaultSchema = "repo", r.Files, filepath.Join(r.Files, openspec.ChangesDir), openspec.DefaultSchema
	isOver := map[string]bool{}
	for _, a := range schema.Artifacts {
		paths := ArtifactPaths{a.Generates, filepath.Join(p.ChangeRoot, a.Generates), []string{}}
		for _, file := range slices.Sorted(maps.Keys(v.Change.Files)) {
			if a.Matches(file) {
				paths.ExistingOutputPaths = append(paths.ExistingOutputPaths, filepath.Join(p.ChangeRoot, file))
			}
		}
		artifact := Artifact{ID: a.ID, OutputPath: a.Generates, Status: ArtifactReady, Requires: change.NotNil(a.Requires)}
		missing := slices.DeleteFunc(slices.Clone(a.Requires), func(id string) bool { return isOver[id] })
		switch {
		case len(paths.ExistingOutputPaths) > 0:
			artifact.Status, isOver[a.ID] = ArtifactDone, true
		case v.Change.Metadata.SkipSpecs && openspec.MayBeDelta(a.Generates):
			artifact.Status, isOver[a.ID] = ArtifactSkipped, true
		case len(missing) > 0:
			artifact.Status, artifact.MissingDeps = ArtifactBlocked, missing
		}
		p.ArtifactPaths[a.ID], p.Artifacts = paths, append(p.Artifacts, artifact)
		p.IsPlanningComplete = p.IsPlanningComplete && isOver[a.ID]
		if len(schema.Apply.Requires) == 0 {
			p.ApplyRequires = append(p.ApplyRequires, a.ID)
		}
	}
	p.IsComplete, p.NextSteps = p.IsPlanningComplete, []string{p.Next}
	return p
}
