package project

import (
	"path/filepath"
	"slices"
	"sync"
	"time"

	"specwatch/daemon/store"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// Progress counts tasks.
type Progress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

// Status is where one change stands.
type Status struct {
	Name      openspec.Name    `json:"name"`
	Live      bool             `json:"live"`
	Next      string           `json:"next"`
	Phases    []phases.Phase   `json:"phases"`
	Tasks     Progress         `json:"tasks"`
	Problems  diag.Problems    `json:"problems"`
	Questions []merge.Question `json:"questions"` // the open ones
	Boxes     []phases.Box     `json:"boxes"`
	// Approvals is the path of approvals.md.
	Approvals string      `json:"approvals"`
	Runs      []RunStatus `json:"runs"`
}

// RunStatus is a phase's run that is under way, or else its last.
type RunStatus struct {
	Phase   phases.ID `json:"phase"`
	Running bool      `json:"running"`
	By      string    `json:"by,omitempty"`
	Started time.Time `json:"started,omitzero"`
	phases.Report
}

// Overview is where the project stands.
type Overview struct {
	Root     string        `json:"root"`
	History  string        `json:"history"`
	Watching bool          `json:"watching"`
	Changes  []*Status     `json:"changes"`
	Problems diag.Problems `json:"problems"` // of the config, the main specs and the inbox
	Store    store.Mode    `json:"store"`
	// Files is the openspec/ folder that is worked in, and Unsaved what its store does not have yet.
	Files     string   `json:"files"`
	Unsaved   []string `json:"unsaved"`
	HasSkills bool     `json:"hasSkills"`
}

func (s *session) status(v *view) *Status {
	runs := []RunStatus{}
	for _, n := range v.graph.Nodes {
		if run := v.Local.Runs[n.ID]; run.Active != nil {
			runs = append(runs, RunStatus{n.ID, true, run.Active.Who(), run.Active.Started, run.Report})
		} else if run.Report != (phases.Report{}) {
			runs = append(runs, RunStatus{Phase: n.ID, Report: run.Report})
		}
	}
	return &Status{
		Name: v.change.Name, Live: v.memory.Live, Next: v.Sheet.Next, Phases: v.Phases, Tasks: Progress{v.Tasks.Done(), len(v.Tasks)},
		Problems: listed(v.Problems), Questions: listed(v.Merge.Open()), Boxes: listed(v.Sheet.Boxes), Runs: runs,
		Approvals: filepath.Join(s.files, v.change.Name.Path(openspec.ApprovalsFile)),
	}
}

// listed makes an empty list show in JSON as [], not null.
func listed[S ~[]E, E any](items S) S {
	if items == nil {
		return S{}
	}
	return items
}

// Overview reads every change.
func (p *Project) Overview() (Overview, error) {
	return read(p, func(s *session) (Overview, error) {
		o := Overview{Root: p.Root, History: s.history(), Watching: s.watched(), Changes: []*Status{}, HasSkills: p.skillPlaces().HasSkills()}
		s.dirty = sync.OnceValues(func() (map[string]bool, error) {
			return s.clone.Dirty([]string{openspec.ChangesDir}, openspec.ArchiveDir)
		})
		names, err := s.tree.Changes()
		undone := inBackground(s.recentlyUndone)
		views := s.survey(names, s.observe)
		noteOverlaps(views)
		for _, v := range views {
			o.Changes = append(o.Changes, s.status(v))
		}
		drops, problems := s.inbox()
		for _, drop := range drops {
			if !o.Watching {
				problems = append(problems, diag.Warning(diag.Inbox, 0, "this waits for the daemon", "Run specwatch watch.").In(drop.Path))
			}
		}
		unsaved, storeProblems := s.storeProblems()
		o.Store, o.Files, o.Unsaved = s.home.Current, filepath.Join(s.files, openspec.Dir), listed(unsaved)
		o.Problems = listed(slices.Concat(s.config.Problems, s.settings().Problems, storeProblems, undone(), problems))
		return o, err
	})
}

// Status reads one change.
func (p *Project) Status(change string) (*Status, error) {
	return read(p, func(s *session) (*Status, error) {
		name, err := s.named(change)
		if err != nil {
			return nil, err
		}
		v := s.decide(s.observe(name), phases.Request{})
		noteOverlaps(append(s.neighbours(v), v))
		return s.status(v), nil
	})
}

// noteOverlaps warns of requirements that several changes name. The warnings
// stay out of approvals.md, or one save would cost as much as the whole tree.
func noteOverlaps(views []*view) {
	effects := make(map[string][]merge.Effect, len(views))
	for _, v := range views {
		effects[string(v.change.Name)] = v.Merge.Effects
	}
	overlaps := merge.Overlaps(effects)
	for _, v := range views {
		for _, o := range overlaps[string(v.change.Name)] {
			v.Problems, v.Invalid = append(v.Problems, o.Problem()), append(v.Invalid, o.Problem())
		}
	}
}

// Entry is a change in a list, with the fields that OpenSpec gives it.
type Entry struct {
	Name           openspec.Name `json:"name"`
	CompletedTasks int           `json:"completedTasks"`
	TotalTasks     int           `json:"totalTasks"`
	LastModified   time.Time     `json:"lastModified"`
	Status         string        `json:"status"`
}

// List gives the changes, the most recently saved first.
func (p *Project) List() ([]Entry, error) {
	return read(p, func(s *session) ([]Entry, error) {
		if s.lost != nil {
			return nil, s.lost
		}
		names, err := s.tree.Changes()
		entries := openspec.Each(names, func(name openspec.Name) Entry {
			glance := s.tree.Glance(name)
			schema, _ := s.schemaOf(name, glance.Metadata) // status reports a faulty one
			f, _ := s.tree.Read(name.Path(schema.TaskList()), disk.MaxParsed)
			tasks, _ := spec.ParseTasks(f.Text())
			e := Entry{name, tasks.Done(), len(tasks), glance.Modified.UTC().Truncate(time.Millisecond), "in-progress"}
			if e.TotalTasks == 0 {
				e.Status = "no-tasks"
			} else if e.CompletedTasks == e.TotalTasks {
				e.Status = "complete"
			}
			return e
		})
		slices.SortStableFunc(entries, func(a, b Entry) int { return b.LastModified.Compare(a.LastModified) })
		return entries, err
	})
}

// SpecEntry is a main spec in a list.
type SpecEntry struct {
	ID               merge.Domain `json:"id"`
	RequirementCount int          `json:"requirementCount"`
}

// ListSpecs gives the main specs.
func (p *Project) ListSpecs() ([]SpecEntry, error) {
	return read(p, func(s *session) ([]SpecEntry, error) {
		if s.lost != nil {
			return nil, s.lost
		}
		return openspec.Each(s.specs.Domains(), func(domain merge.Domain) SpecEntry {
			e := SpecEntry{ID: domain}
			if doc := s.tree.ReadSpec(domain).Document; doc != nil {
				e.RequirementCount = len(doc.Requirements)
			}
			return e
		}), nil
	})
}

// Current is the first phase that is not over.
func (s *Status) Current() phases.ID {
	for _, p := range s.Phases {
		if p.State != phases.Done && p.State != phases.Skipped {
			return p.ID
		}
	}
	return phases.Archive
}

// Running reports whether a child process is at work on the change.
func (s *Status) Running() bool {
	return slices.ContainsFunc(s.Runs, func(r RunStatus) bool { return r.Running })
}
