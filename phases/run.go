package phases

import (
	"cmp"
	"time"
)

// Limits that keep a change from spending without end.
const (
	// mostRepairs is how often an invalid artifact, or a failed verification, goes back.
	mostRepairs = 2
	// mostRuns is how many runs may follow one decision of a person, beside one for each task.
	mostRuns = 20
)

// Run is what is remembered of the work on one phase.
type Run struct {
	Active *Active `json:"active,omitempty"`
	// Attempts counts the runs since the phase last got anywhere.
	Attempts int `json:"attempts,omitempty"`
	// Failure holds for as long as the artifacts are as For has them.
	Failure string `json:"failure,omitempty"`
	For     Digest `json:"for,omitempty"`
	// Notes are a revision's, kept for the repairs that may follow it.
	Notes string `json:"notes,omitempty"`
	Report
	// Wrote is the artifact that the report is about.
	Wrote Digest `json:"wrote,omitempty"`
}

// Active is a run that is under way.
type Active struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	// By is the agent; "" for the build and test commands.
	By       string `json:"by,omitempty"`
	Stopping bool   `json:"stopping,omitempty"`
	Start    Start  `json:"start"`
}

// Start is how things stood when a job was handed out, to judge it by.
type Start struct {
	Artifact Digest    `json:"artifact"`
	Modified time.Time `json:"modified,omitzero"`
	Done     int       `json:"done,omitempty"` // tasks
	Repair   bool      `json:"repair,omitempty"`
}

// Report is what an agent has said of a phase, and what its runs have cost.
type Report struct {
	Summary string  `json:"summary,omitempty"`
	Risks   string  `json:"risks,omitempty"`
	Log     string  `json:"log,omitempty"`
	Tokens  int     `json:"tokens,omitempty"`
	Cost    float64 `json:"cost,omitempty"` // in US dollars
}

// Ending is a run that has just ended.
type Ending struct {
	Phase ID
	// Trouble is what went wrong with the process, if anything did.
	Trouble string
	// Interrupted is set where specwatch itself stopped or died.
	Interrupted bool
	Report      Report
	// Checks is the result, for a run of the commands.
	Checks *Checks
}

// Told is what someone else's sub-agent has said of a phase.
type Told struct {
	Phase          ID
	Summary, Risks string
}

// Checks is a run of the build and test commands.
type Checks struct {
	// For identifies the commands and the artifacts, and Code the state of all other files.
	For  Digest `json:"for"`
	Code Digest `json:"code"`
	// Failure is "" where they passed.
	Failure  string `json:"failure,omitempty"`
	Evidence string `json:"evidence"`
}

// Begin notes that a job is under way.
func (l *Local) Begin(job Job, active Active, log string) {
	run := l.Runs[job.Node.ID]
	active.Start, run.Log, run.Notes = job.start, log, job.Notes
	run.Active, run.Attempts = &active, run.Attempts+1
	l.Spent++
	l.setRun(job.Node.ID, run)
}

func (l *Local) setRun(id ID, run Run) {
	if run == (Run{}) {
		delete(l.Runs, id)
		return
	}
	if l.Runs == nil {
		l.Runs = map[ID]Run{}
	}
	l.Runs[id] = run
}

// Busy reports whether any run is under way, apart from one that is ending.
func (l Local) Busy(except ID) bool {
	for id, run := range l.Runs {
		if run.Active != nil && id != except {
			return true
		}
	}
	return false
}

// Who names the child.
func (a Active) Who() string { return cmp.Or(a.By, "the commands") }
