package change

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"specwatch/daemon/state"
	"specwatch/daemon/store"
	"specwatch/daemon/workspace"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// Reader is the project, open for one operation. Its exported methods write nothing.
type Reader struct {
	*store.Folder
	// Agents are those that would run now. Only a daemon runs agents, so without one there are none.
	Agents func() state.Agents

	// Keeper has the changes' code.
	Keeper func() *workspace.Keeper

	engine    *Engine
	isWatched func() bool
	presences func() phases.Presences
	memo      func() *memo
	// ahead is the work of asking git before the answers are needed.
	ahead conc.WaitGroup

	digestOnce sync.Once
	digest     spec.Digest

	indexesMutex sync.Mutex
	indexes      map[spec.Digest]*evidence.Index

	lookerMutex sync.Mutex
	looker      *workspace.Looker

	layersMutex  sync.Mutex
	layers       map[openspec.Name]*layer
	activeDeltas func() *merge.Ledger

	// rules, if set, has the config and the schemas of another commit.
	rules        *openspec.Tree
	schemasMutex sync.Mutex
	schemas      map[string]func() (openspec.Schema, diag.Problems)
}

func newReader(engine *Engine, folder *store.Folder) *Reader {
	r := &Reader{Folder: folder, engine: engine, schemas: map[string]func() (openspec.Schema, diag.Problems){}}
	r.isWatched = sync.OnceValue(r.IsWatched)
	r.indexes = map[spec.Digest]*evidence.Index{}
	r.layers = map[openspec.Name]*layer{}
	r.activeDeltas = sync.OnceValue(func() *merge.Ledger { return activeDeltasIn(r.Tree) })
	r.memo = sync.OnceValue(func() *memo { return engine.sharedMemo(r.Clone) })
	r.presences = sync.OnceValue(r.Presences)
	r.Keeper = sync.OnceValue(func() *workspace.Keeper { return workspace.KeeperAt(r.Paths) })
	r.Agents = sync.OnceValue(func() state.Agents {
		if !r.isWatched() {
			return state.Agents{}
		}
		return r.Settings().Agent.WithFlags(r.Daemon().Agent)
	})
	return r
}

// Close ends the operation.
func (r *Reader) Close() {
	r.ahead.Wait()
	if r.looker != nil {
		r.looker.Close()
	}
	r.Folder.Close()
}

// isolates reports whether agents work in workspaces.
func (r *Reader) isolates() bool {
	return !r.Config.InPlace && (r.Clone != nil && r.Shared.ID == "" || r.Keeper().Clone() != nil)
}

// View is one change as it was read. Load fills in its files, Observe its local state too, and Decide the decision.
type View struct {
	Change *openspec.Change
	Schema openspec.Schema
	Graph  phases.Graph
	// Approvals is approvals.md as it was found.
	Approvals approvals.File
	// ProjectProblems are those of the config, the schema and the store, as they bear on this change.
	ProjectProblems diag.Problems
	State           state.ChangeState
	// Record is what this clone has saved of the change's code, and Code what a decision is made on.
	Record   workspace.Record
	Code     phases.Code
	Decision phases.Decision

	foundation foundation
	// evidence is .evidence.json as it was found.
	evidence evidence.Record
	// news and depth are what the decision was made with, and lookTook how long reading the code took.
	news     phases.News
	depth    lookBack
	lookTook time.Duration
	// recordedBase is what .base.json holds. Change.Base may have more, worked out from git and the archive.
	recordedBase merge.Base
	edits        edits
	// committedTicks are those of HEAD, where git has been asked for them.
	committedTicks []approvals.Tick
	// gitBefore is where git stood before the files were read, so that what it does meanwhile is news at the next look.
	gitBefore gitPosition
	// deadRun is a run that the decision has ended because its owner has died.
	deadRun phases.RunID
}

// Recorded is .evidence.json as it was found.
func (v *View) Recorded() evidence.Record { return v.evidence }

// Load reads a change's files and its schema.
func (r *Reader) Load(name openspec.Name) *View {
	change := r.Tree.Load(name)
	schema, schemaProblems := r.SchemaOf(name, change.Metadata)
	r.Tree.Complete(change, schema)
	recorded, problems := evidence.Parse(change.Files[openspec.EvidenceFile].Text())
	change.Problems = append(change.Problems, problems.In(name.Path(openspec.EvidenceFile))...)
	return &View{
		Code:            codeInEvidence(recorded.Code),
		evidence:        recorded,
		Change:          change,
		Schema:          schema,
		Graph:           phases.GraphOf(schema),
		Approvals:       approvals.Parse(change.Files[openspec.ApprovalsFile].Text()),
		ProjectProblems: slices.Concat(r.Config.Problems, r.Lost, schemaProblems),
		recordedBase:    change.Base,
	}
}

// SchemaOf is the schema that a change's metadata chooses, or else the config. Each is read once.
func (r *Reader) SchemaOf(name openspec.Name, metadata openspec.Metadata) (openspec.Schema, diag.Problems) {
	chosen, chosenIn := metadata.Schema, name.Path(openspec.MetadataFile)
	if chosen == "" {
		chosen, chosenIn = r.Config.Schema, r.Config.File
	}
	r.schemasMutex.Lock()
	if r.schemas[chosen] == nil {
		r.schemas[chosen] = sync.OnceValues(func() (openspec.Schema, diag.Problems) { return r.readSchema(chosen) })
	}
	load := r.schemas[chosen]
	r.schemasMutex.Unlock()
	schema, problems := load()
	return schema, problems.In(chosenIn)
}

// Find finds the active change that a person means, by its name or its path.
func (r *Reader) Find(text string) (openspec.Name, error) {
	name := openspec.Name(strings.TrimPrefix(strings.TrimRight(text, "/"), openspec.ChangesDir+"/"))
	for _, spelling := range []openspec.Name{name, openspec.Name(spec.Slug(string(name)))} {
		if r.Tree.Has(spelling) {
			return spelling, nil
		}
	}
	return "", r.noSuchChange(name)
}

func (r *Reader) noSuchChange(name openspec.Name) error {
	if folder, isArchived := r.Tree.FindArchived(name); isArchived {
		fix := "To work on it again, run specwatch unarchive " + string(name) + "."
		return diag.Error(diag.Archived, 0, fmt.Sprintf("%s has been archived, as %s", name, folder), fix)
	}
	names, err := r.Tree.Changes()
	if err != nil {
		return err
	}
	return Unknown("change", string(name), names, "Run specwatch list to see the changes.")
}

// FindSpec finds the main spec that a person means, by its domain or its path. With none, its Document is nil.
func (r *Reader) FindSpec(text string) merge.Main {
	dir := strings.TrimSuffix(strings.TrimRight(text, "/"), "/spec.md")
	domain := merge.Domain(strings.TrimPrefix(dir, openspec.SpecsDir+"/"))
	if !domain.Valid() {
		return merge.Main{}
	}
	return r.Specs.Main(domain)
}

// NoSuchSpec is the error for a domain that FindSpec has not found.
func (r *Reader) NoSuchSpec(text string) error {
	return Unknown("spec", text, r.Specs.Domains(), "Run specwatch list --specs.")
}

// Unknown is the error for a name that is not among the known ones. It suggests the nearest, if one is near.
func Unknown[T ~string](kind, name string, known []T, fix string) error {
	nearest := 0.5
	for _, other := range known {
		distance := spec.Distance(diag.Shorten(name, 100), string(other))
		if name != "" && strings.Contains(string(other), name) {
			distance /= 4
		}
		if distance < nearest {
			nearest, fix = distance, "Did you mean "+diag.Quote(string(other))+"?"
		}
	}
	return diag.Error(diag.UnknownItem, 0, fmt.Sprintf("there is no %s %s", kind, diag.Quote(name)), fix)
}
