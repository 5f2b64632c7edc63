package query

import (
	"context"
	"path/filepath"
	"slices"

	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
)

// Overview is where the project stands.
type Overview struct {
	Root     string           `json:"root"`
	History  string           `json:"history"`
	Watching bool             `json:"watching"`
	Changes  []*change.Status `json:"changes"`
	// Problems are those of the config, the store, git, the main specs and the inbox.
	Problems diag.Problems   `json:"problems"`
	Store    state.StoreMode `json:"store"`
	// Files is the openspec/ folder that is worked in, and Unsaved what its store does not have yet.
	Files   string   `json:"files"`
	Unsaved []string `json:"unsaved"`
	// SharedStore has the files, if the project points to one.
	SharedStore openspec.StoreID `json:"sharedStore,omitempty"`
	HasSkills   bool             `json:"hasSkills"`
}

// Overview reads every change.
func (q *Queries) Overview(ctx context.Context) (Overview, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Overview, error) {
		archiveWarnings := change.InBackground(r.ArchiveWarnings)
		unsaved, storeProblems := r.Unsaved()
		overview := Overview{
			Root:        r.Root,
			History:     r.HistoryDir(),
			Watching:    r.IsWatched(),
			Changes:     []*change.Status{},
			Store:       r.Store.Current,
			Files:       filepath.Join(r.Files, openspec.Dir),
			SharedStore: r.Shared.ID,
			Unsaved:     change.NotNil(unsaved),
			HasSkills:   q.engine.SkillPlaces().HasSkills(),
		}
		names, err := r.Tree.Changes()
		views := r.ObserveAll(ctx, names)
		openspec.Each(views, func(v *change.View) *change.View {
			if !v.HasKnownCode() {
				return v // comparing with the merge base is left to the status of one change
			}
			r.WarnOfUntestedEdits(ctx, r.LookAtCode(ctx, v))
			return v
		})
		addOverlaps(views)
		for _, v := range views {
			overview.Changes = append(overview.Changes, r.StatusOf(v))
		}
		overview.Changes = inOrder(overview.Changes)
		problems := slices.Concat(r.ConfigProblems(), storeProblems, r.StoreWarnings(), daemonWaitsForGit(ctx, r), archiveWarnings(), inboxProblems(ctx, r), r.ParkedChanges())
		overview.Problems = change.NotNil(problems)
		return overview, err
	})
}

func inboxProblems(ctx context.Context, r *change.Reader) diag.Problems {
	drops, problems := r.Inbox(ctx)
	if r.IsWatched() {
		return problems
	}
	for _, drop := range drops {
		waits := diag.Warning(diag.Inbox, 0, "this waits for the daemon", "Run specwatch watch.")
		problems = append(problems, waits.In(drop.Path))
	}
	return problems
}

// daemonWaitsForGit says why a daemon takes in no saves. An update of the index is too brief to be worth that.
func daemonWaitsForGit(ctx context.Context, r *change.Reader) diag.Problems {
	if !r.IsWatched() {
		return nil
	}
	operation := r.GitOperation(ctx)
	if operation == "" || operation == clone.IndexUpdate {
		return nil
	}
	return diag.Problems{gitBusy(operation)}
}

func gitBusy(operation clone.Operation) diag.Problem {
	return diag.Warning(diag.GitBusy, 0, "the daemon waits until git has finished its "+string(operation), "Finish it, or abort it.")
}

// Status reads one change.
func (q *Queries) Status(ctx context.Context, text string) (*change.Status, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (*change.Status, error) {
		name, err := r.Find(text)
		if err != nil {
			return nil, err
		}
		return r.StatusOf(viewInFull(ctx, r, name)), nil
	})
}

// viewInFull is a change with all that a person should know of it.
func viewInFull(ctx context.Context, r *change.Reader, name openspec.Name) *change.View {
	v := r.LookAtCode(ctx, r.Decide(ctx, r.Observe(ctx, name)))
	addOverlaps(append(r.Neighbours(ctx, v), v))
	r.WarnOfUntestedEdits(ctx, v)
	v.Decision.Problems = append(v.Decision.Problems, daemonWaitsForGit(ctx, r)...)
	return v
}

// addOverlaps warns of requirements that several changes name. The warnings
// stay out of approvals.md, or one save would cost as much as the whole tree.
func addOverlaps(views []*change.View) (byName map[string]*change.View, parallel merge.Parallel) {
	byName, parallel.Effects = make(map[string]*change.View, len(views)), make(map[string][]merge.Effect, len(views))
	for _, v := range views {
		byName[string(v.Change.Name)], parallel.Effects[string(v.Change.Name)] = v, v.Decision.Merge.Effects
	}
	parallel.AreInOrder = func(a, b string) bool {
		return byName[a].BuildsOn(openspec.Name(b)) || byName[b].BuildsOn(openspec.Name(a))
	}
	for name, overlaps := range parallel.Overlaps() {
		v := byName[name]
		for _, overlap := range overlaps {
			v.Decision.Problems = append(v.Decision.Problems, overlap.Problem())
			v.Decision.Invalid = append(v.Decision.Invalid, overlap.Problem())
		}
	}
	return byName, parallel
}

// inOrder puts each change after those that it builds on, and otherwise keeps their order.
func inOrder(statuses []*change.Status) []*change.Status {
	waiting := make(map[openspec.Name]*change.Status, len(statuses))
	for _, s := range statuses {
		waiting[s.Name] = s
	}
	ordered := make([]*change.Status, 0, len(statuses))
	var add func(name openspec.Name)
	add = func(name openspec.Name) {
		s := waiting[name]
		if s == nil {
			return
		}
		delete(waiting, name)
		for _, earlier := range s.WaitsFor {
			add(earlier)
		}
		ordered = append(ordered, s)
	}
	for _, s := range statuses {
		add(s.Name)
	}
	return ordered
}
