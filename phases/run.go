package phases

import (
	"time"

	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// RunRecord is what is remembered of the work of child processes on one phase.
type RunRecord struct {
	// Active is the child that is at work now, if one is.
	Active *ActiveRun `json:"active,omitempty"`
	// Attempts counts the runs since the phase last got anywhere.
	Attempts int `json:"attempts,omitempty"`
	// Failure says why the phase has failed. It is cleared when Situation changes, as it does with any artifact.
	Failure   string      `json:"failure,omitempty"`
	Situation spec.Digest `json:"for,omitempty"`
	// Notes are a revision's or a retry's, kept for the attempts that may follow it.
	Notes string `json:"notes,omitempty"`
	// HasAsked is set from an agent's questions until a run has had the answers.
	HasAsked bool `json:"asked,omitempty"`
	// Requests counts the agents' requests for permission.
	Requests int `json:"requests,omitempty"`
	Report
	// Wrote is the artifact that the report is about.
	Wrote spec.Digest `json:"wrote,omitempty"`
}

// Worker is who does a run: an agent, by its name, or else Commands.
type Worker string

// Commands stands for the project's build and test commands.
const Commands Worker = ""

// IsCommands reports whether the worker is the build and test commands, and not an agent.
func (w Worker) IsCommands() bool { return w == Commands }

// IsAgent reports whether there is a worker, and it is not the commands.
func (w Worker) IsAgent() bool { return w != Commands }

func (w Worker) String() string {
	if w.IsCommands() {
		return "the commands"
	}
	return string(w)
}

// RunID tells one run from all others.
type RunID string

// ActiveRun is a run that is under way.
type ActiveRun struct {
	ID      RunID     `json:"id"`
	Started time.Time `json:"started"`
	Worker  Worker    `json:"by,omitempty"`
	Purpose Purpose   `json:"purpose,omitempty"`
	// InWorkspace is set where the child does not work in the user's folder.
	InWorkspace bool `json:"inWorkspace,omitempty"`
	// Stopping is set once a person has ticked stop.
	Stopping bool  `json:"stopping,omitempty"`
	Start    Start `json:"start"`
	// Permission is the agent's latest request.
	Permission Permission `json:"permission,omitzero"`
}

// Purpose tells apart the runs of the commands that are not the verification.
type Purpose string

const (
	ForBaseline Purpose = "baseline"
	ForLanding  Purpose = "landing"
)

// Name is what the run is called in messages: its agent, "the commands", "the baseline" or "the landing".
func (a ActiveRun) Name() string {
	if a.Purpose != "" {
		return "the " + string(a.Purpose)
	}
	return a.Worker.String()
}

// IsAgentInPlace reports whether the run could write any file of the user's, approvals.md included.
func (a ActiveRun) IsAgentInPlace() bool { return a.Worker.IsAgent() && !a.InWorkspace }

// StopDigest is the digest of the run's stop box.
func (a ActiveRun) StopDigest() spec.Digest {
	return spec.DigestOf(string(approvals.Stop), string(a.ID))
}

// Start is how things stood when a job was handed out, to judge it by.
type Start struct {
	Artifact  spec.Digest `json:"artifact"`
	Modified  time.Time   `json:"modified,omitzero"`
	TasksDone int         `json:"done,omitempty"`
	// Batch are the tasks that apply was given.
	Batch []spec.Digest `json:"batch,omitempty"`
	// Repair is set where apply has no task to tick, and Revision where that is because a person has sent the code back.
	Repair   bool `json:"repair,omitempty"`
	Revision bool `json:"revision,omitempty"`
	// Resumes is set where the agent is to take in the answers to its questions, which Answers identifies.
	Resumes bool        `json:"resumes,omitempty"`
	Answers spec.Digest `json:"answers,omitempty"`
	// MendsTable is set where verify is only to complete its report's table.
	MendsTable bool `json:"mendsTable,omitempty"`
	// Specs and Code are what a verification is of.
	Specs spec.Digest   `json:"specs,omitempty"`
	Code  evidence.Seen `json:"code,omitzero"`
	// Sources are the digests of the earlier artifacts.
	Sources map[ID]spec.Digest `json:"sources,omitempty"`
}

// Report is what an agent has said of a phase, and what its runs have cost.
type Report struct {
	Summary string `json:"summary,omitempty"`
	Risks   string `json:"risks,omitempty"`
	// LastWords are what the program printed last, if its run went wrong. They may hold a key, so they stay on this machine.
	LastWords string `json:"lastWords,omitempty"`
	Log       string `json:"log,omitempty"`
	Spending
}

// Spending is what some runs have taken.
type Spending struct {
	// Runs and Seconds are the agents', and CommandSeconds is the time of the set-up, build and test commands.
	Runs           int     `json:"runs,omitempty"`
	Seconds        float64 `json:"seconds,omitempty"`
	CommandSeconds float64 `json:"commandSeconds,omitempty"`
	Tokens         int     `json:"tokens,omitempty"`
	Cost           float64 `json:"cost,omitempty"` // in US dollars
}

// Add counts some more.
func (s *Spending) Add(more Spending) {
	s.Runs += more.Runs
	s.Seconds += more.Seconds
	s.CommandSeconds += more.CommandSeconds
	s.Tokens += more.Tokens
	s.Cost += more.Cost
}

// Ending is a run that has just ended.
type Ending struct {
	Phase ID
	// Trouble is what went wrong with the process, if anything did.
	Trouble string
	// Interrupted is set where specwatch ended it or died, and Stopped where a person asked for that.
	Interrupted, Stopped bool
	Report               Report
	// HasResult is set where the summary is from the result that the prompt asks for, and not just the end of the output.
	HasResult bool
	// Questions are the result's. An agent that IsBlocked has at least one.
	Questions []string
	IsBlocked bool
	// Checks, Baseline or Landing is the result, for a run of the commands that got to its end.
	Checks   *Checks
	Baseline *Baseline
	Landing  *Landing
	// Aside is what an agent wrote in a workspace to no effect, and OutsideEdits what was edited around one in the user's folder.
	Aside        Aside
	OutsideEdits map[string]spec.Digest
}

func (e Ending) haveCommandsFailed() bool {
	return e.Checks != nil && e.Checks.Failure != "" || e.Baseline != nil && e.Baseline.Failure != "" || e.Landing != nil && e.Landing.HasFailed()
}

// HasFinished reports whether an agent has got to the end of what it was given, by its own account.
func (e Ending) HasFinished() bool {
	return e.Trouble == "" && !e.Interrupted && !e.IsBlocked
}
