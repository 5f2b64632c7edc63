package change

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// Status is where one change stands.
type Status struct {
	Name   openspec.Name  `json:"name"`
	Schema string         `json:"schema"`
	Live   bool           `json:"live"`
	Next   string         `json:"next"`
	Phases []phases.Phase `json:"phases"`
	// WaitsFor are the active changes that it builds on.
	WaitsFor []openspec.Name `json:"waitsFor"`
	Tasks    Progress        `json:"tasks"`
	Problems diag.Problems   `json:"problems"`
	// Questions are the open ones, and Answers those of the agents that have an answer.
	Questions []Question      `json:"questions"`
	Answers   []Question      `json:"answers"`
	Notes     []Note          `json:"notes"`
	Boxes     []approvals.Box `json:"boxes"`
	// Approvals is the path of approvals.md.
	Approvals string              `json:"approvals"`
	Runs      []RunStatus         `json:"runs"`
	Totals    Totals              `json:"totals"`
	Code      CodeStatus          `json:"code"`
	Findings  []phases.Finding    `json:"findings"`
	Scenarios []evidence.Scenario `json:"scenarios"`
	// Failures are the first tests that failed in the last run of the commands, with their own output.
	Failures []evidence.Failure `json:"failures,omitempty"`
	// CommandsDue is set while the build and test commands wait to be run, and CommandsRunning while they run.
	CommandsDue     bool `json:"-"`
	CommandsRunning bool `json:"-"`
	// Project is set for a change of a shared store that belongs to another project.
	Project string `json:"project,omitempty"`
	// HasJob is set while a run waits to start, and IsFrozen while an agent in the user's folder keeps boxes from being ticked.
	HasJob   bool `json:"-"`
	IsFrozen bool `json:"-"`
	// IsUntouched is set for a change that has only been worked on with other tools.
	IsUntouched bool `json:"-"`
	// HasUnrecordedTick is set where a person has approved or sent back some of the plan, and the history lacks that text.
	HasUnrecordedTick bool `json:"-"`
}

// CodeStatus is a change's code.
type CodeStatus struct {
	// Workspace is "" for code that is in place.
	Workspace string     `json:"workspace"`
	Files     []CodeFile `json:"files"`
	// IsMissing is set where the files are in another clone.
	IsMissing bool `json:"missing,omitempty"`
}

// Paths lists the files by name.
func (c CodeStatus) Paths() (paths []string) {
	for _, file := range c.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// CodeFile is one of its files.
type CodeFile struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Line is the same for people.
	Line string `json:"-"`
}

func codeStatus(code phases.Code) CodeStatus {
	status := CodeStatus{Workspace: code.Workspace, Files: []CodeFile{}, IsMissing: code.IsMissing}
	for _, file := range code.Files {
		status.Files = append(status.Files, CodeFile{file.Path, file.Added, file.Removed, file.String()})
	}
	return status
}

// Totals is what all the runs of a change have taken in this clone. It has the fields of phases.Spending, and never leaves one out.
type Totals struct {
	Runs           int     `json:"runs"`
	Seconds        float64 `json:"seconds"`
	CommandSeconds float64 `json:"commandSeconds"`
	Tokens         int     `json:"tokens"`
	Cost           float64 `json:"cost"`
}

// Progress counts tasks.
type Progress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

// RunStatus is a phase's run that is under way, or else its last.
type RunStatus struct {
	Phase   phases.ID `json:"phase"`
	Running bool      `json:"running"`
	By      string    `json:"by,omitempty"`
	Started time.Time `json:"started,omitzero"`
	phases.Report
}

// StatusOf sums up a view that has been decided on.
func (r *Reader) StatusOf(v *View) *Status {
	decision := v.Decision
	status := &Status{
		Name:            v.Change.Name,
		Schema:          v.Schema.Name,
		Live:            v.State.Live,
		IsUntouched:     v.isUntouched(),
		Next:            decision.Approvals.Next,
		Phases:          decision.Phases,
		WaitsFor:        NotNil(v.foundation.direct),
		Tasks:           Progress{Done: decision.Tasks.Done(), Total: len(decision.Tasks)},
		Problems:        NotNil(decision.Problems),
		Questions:       v.openQuestions(),
		Answers:         v.agentsQuestions(decision.Answers()),
		Notes:           v.notes(),
		Boxes:           NotNil(decision.Approvals.Boxes),
		Approvals:       filepath.Join(r.Files, v.Change.Name.Path(openspec.ApprovalsFile)),
		Runs:            []RunStatus{},
		Code:            codeStatus(v.Code),
		Findings:        NotNil(decision.Findings),
		Scenarios:       NotNil(decision.Scenarios),
		CommandsDue:     v.areCommandsDue(),
		CommandsRunning: v.areCommandsRunning(),
		HasJob:          len(decision.Jobs) > 0,
		IsFrozen:        decision.IsFrozen,
	}
	if status.IsUntouched {
		status.Next = v.nextForUntouched()
	}
	if owner, isOthers := r.otherOwner(v); isOthers {
		status.Next, status.Project = "see it in "+owner.Root+", where it is built and tested", owner.Root
		status.Problems, status.Boxes, status.Code = NotNil(decision.Invalid), status.Boxes[:0], codeStatus(phases.Code{})
	}
	status.HasUnrecordedTick = v.State.Live && slices.ContainsFunc(decision.Events, func(event phases.Event) bool {
		node, _ := v.Graph.Node(event.Box.Subject)
		return (event.Box.Verb == approvals.Approve || event.Box.Verb == approvals.Revise) && node.IsPartOfPlan()
	})
	if decision.Checked != nil {
		status.Failures = decision.Checked.Failures
	}
	if landing := decision.Local.Landing; landing != nil && decision.State(phases.Archive) == phases.Failed {
		status.Failures = landing.Failures
	}
	var spent phases.Spending
	for _, node := range v.Graph.Nodes {
		run := decision.Local.Runs[node.ID]
		spent.Add(run.Spending)
		shown := RunStatus{Phase: node.ID, Report: run.Report}
		if run.Active != nil {
			shown.Running, shown.By, shown.Started = true, run.Active.Name(), run.Active.Started
		}
		if shown.Running || run.Report != (phases.Report{}) {
			status.Runs = append(status.Runs, shown)
		}
	}
	status.Totals = Totals(spent)
	return status
}

// AgentsQuestions are the open questions that are not the merge's.
func (s *Status) AgentsQuestions() []Question {
	return slices.DeleteFunc(slices.Clone(s.Questions), func(q Question) bool { return q.Kind != FromAgent })
}

// NotNil makes an empty list show in JSON as [], not null.
func NotNil[S ~[]E, E any](items S) S {
	if items == nil {
		return S{}
	}
	return items
}

// Current is the first phase that is not over.
func (s *Status) Current() phases.ID {
	for _, phase := range s.Phases {
		if !phase.State.IsOver() {
			return phase.ID
		}
	}
	return phases.Archive
}

// Evidence sums up its scenarios, or is "" with none.
func (s *Status) Evidence() string { return evidence.Summary(s.Scenarios) }

// Running reports whether a child process is at work on the change.
func (s *Status) Running() bool {
	return slices.ContainsFunc(s.Runs, func(run RunStatus) bool { return run.Running })
}

// Has reports whether any phase is in that state.
func (s *Status) Has(state phases.State) bool {
	return slices.ContainsFunc(s.Phases, func(phase phases.Phase) bool { return phase.State == state })
}

// Waiting reports whether nothing can be done for the change until a person, or a run, has acted.
func (s *Status) Waiting() bool {
	hasWork := slices.ContainsFunc(s.Phases, func(phase phases.Phase) bool {
		return phase.State == phases.Failed || phase.State == phases.Ready && phase.ID != phases.Archive
	})
	return s.Running() || !hasWork
}

// HasFailed reports whether a run, or the verification, has gone wrong.
func (s *Status) HasFailed() bool { return s.Has(phases.Failed) }

// IsHeldByOthers reports whether nothing can be done for the change before those that it builds on are archived.
func (s *Status) IsHeldByOthers() bool {
	return len(s.WaitsFor) > 0 && !s.Has(phases.Ready) && !s.Has(phases.Review) && !s.Running() && !s.HasFailed()
}

// NeedsPerson reports whether the next step is a person's: a decision, an answer, trust, or work that no agent will do.
func (s *Status) NeedsPerson() bool {
	if len(s.AgentsQuestions()) > 0 || !s.IsFrozen && (s.Has(phases.Review) || len(s.Questions) > 0) {
		return true
	}
	return !s.Running() && !s.HasJob && !s.HasFailed() && !s.IsHeldByOthers()
}

// Look says where a change stands, or where it has been archived to, and takes no step.
func (e *Engine) Look(ctx context.Context, change string) (Result, error) {
	r, err := e.Open(ctx)
	if err != nil {
		return Result{}, err
	}
	defer r.Close()
	name, err := r.Find(change)
	if err == nil {
		return Result{Change: name, Status: r.StatusOf(r.Decide(ctx, r.Observe(ctx, name)))}, nil
	}
	if folder, isArchived := r.Tree.FindArchived(openspec.Name(change)); isArchived {
		return Result{Change: openspec.Name(change), Events: []string{}, ArchivedTo: folder.ArchivedDir()}, nil
	}
	return Result{}, err
}
