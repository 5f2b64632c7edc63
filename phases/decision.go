package phases

import (
	"slices"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// State is where a phase stands.
type State string

const (
	Blocked State = "blocked" // it waits for an earlier phase
	Ready   State = "ready"   // there is work to do
	Running State = "running" // a child process is doing it
	Review  State = "review"  // it waits for a person
	Done    State = "done"
	Skipped State = "skipped"
	Failed  State = "failed"
)

// IsOver reports whether a phase needs nothing more.
func (s State) IsOver() bool { return s == Done || s == Skipped }

// Phase is a phase and its state.
type Phase struct {
	ID    ID    `json:"id"`
	State State `json:"state"`
}

// Event is something that happened to a change: "approve proposal".
type Event struct {
	// Box is the label of the box that was ticked, if one was. Its verb is Untick where a tick was taken back.
	Box   approvals.Label
	Phase ID
	Text  string
	Body  string
}

// Decision is where a change stands, and what to do about it.
type Decision struct {
	Phases []Phase
	Tasks  spec.Tasks
	// IsMergeWaived is set where the archive is to leave the main specs as they are.
	IsMergeWaived bool
	Merge         merge.Result
	// Problems are all that a person should know of. Invalid are those among
	// them that validation reports: the problems of the files, not of the gates.
	Problems diag.Problems
	Invalid  diag.Problems

	// Approvals is the new approvals.md, and Local the new local state.
	Approvals approvals.File
	Local     Local
	Events    []Event

	// RequestTicked is set where the request has ticked something, which may add notes to approvals.md.
	RequestTicked bool
	// Voided are the phases whose approval has been taken away, and IsFrozen is set while an agent
	// in the user's folder keeps any box from being ticked that does not hold it back.
	Voided   []ID
	IsFrozen bool
	// Refusals say why the request cannot be met.
	Refusals diag.Problems

	// Archive is set when the change is to be archived now; else Obstacles say why not.
	Archive   bool
	Obstacles diag.Problems
	// Waived is what --force has let pass.
	Waived []string

	// Land is set when the code is to be written into the user's folder now, with the archive or without.
	Land     bool
	Findings []Finding
	// Checked is the result of the build and test commands, if they have run on the change as it stands.
	Checked *Checks
	// Scenarios are those that the change adds or modifies, once its plan is approved.
	Scenarios []evidence.Scenario
	// EvidenceLines are what the last gate says of them, and of the tests.
	EvidenceLines []string
	// Evidence is the new .evidence.json.
	Evidence evidence.Record
	// HasReachedCode is set once the plan is approved, and ShowsCode while a gate lists the code or an approval covers it.
	HasReachedCode, ShowsCode bool

	// Questions are what agents have asked, with any answers, and Requests what they are waiting for leave to do.
	Questions, Requests []Question

	// Notes are those that people have sent with revise, as far as they are still shown.
	Notes []Note

	// Jobs are the runs to start, and Stops the phases whose runs are to end.
	Jobs  []Job
	Stops []ID

	gates []ID
	// ownStates are the phases' states whether or not they are reached, and reportFailure is why the report does not pass.
	ownStates     map[ID]State
	reportFailure string
	// toFix has the problems that each phase's next run is to put right.
	toFix map[ID]diag.Problems
	// commandOutput is what the build and test commands gave, and baselineNote what they gave before the change had code.
	commandOutput, baselineNote string
	failures                    []evidence.Failure
}

// State is the state of one phase.
func (d Decision) State(id ID) State {
	i := slices.IndexFunc(d.Phases, func(p Phase) bool { return p.ID == id })
	if i < 0 {
		return ""
	}
	return d.Phases[i].State
}

// OnlyWaiting reports whether all the obstacles are runs that have yet to start or to end.
func OnlyWaiting(obstacles diag.Problems) bool {
	return !slices.ContainsFunc(obstacles, func(p diag.Problem) bool {
		return p.Code != diag.Unverified && p.Code != diag.Running
	})
}
