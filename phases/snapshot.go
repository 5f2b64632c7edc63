package phases

import (
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// Snapshot is everything that a decision depends on.
type Snapshot struct {
	Change *openspec.Change
	Graph  Graph
	// Gates are the phases that need a person's approval.
	Gates []ID
	Specs merge.Specs
	// Merges, if set, has earlier merges that may serve again.
	Merges *merge.Memo
	// WaitsFor are the active changes that this one builds on. Specs are as those will leave them.
	WaitsFor []openspec.Name
	Local    Local
	// Problems are those of the project, such as its config. An error holds up the archive.
	Problems diag.Problems
	// Commands identifies the build and test commands; it is "" with none.
	Commands spec.Digest
	// Untrusted is set while one of those commands awaits trust.
	Untrusted bool
	// SetUp is the command that readies a workspace, and SetUpUntrusted is set while it awaits trust.
	SetUp          openspec.Command
	SetUpUntrusted bool
	// Isolation is set where agents work in workspaces, and not in the user's folder.
	Isolation bool
	Code      Code
	// FindCode, if set, reads a file of the code by a name that a person has given it. It gives the file's path from the top.
	FindCode func(name string) (path, text string, isFound bool)
	// Recorded is .evidence.json as it was found.
	Recorded evidence.Record
	// ResultFiles are the patterns of the files in which the commands leave their results.
	ResultFiles []string
	// Results gives those of a run by their ID, and reports whether they are still kept. With no ID, there are none.
	Results func(id spec.Digest) (*evidence.Index, bool)
	// Presences are the times in which any change's agent was working in the user's folder.
	Presences Presences
	// Agents are the phases that have an agent.
	Agents []ID
	// UntrustedSettings, if set, lists the repository's settings for a phase's agent that wait for trust.
	UntrustedSettings func(ID) []string
	// Edited is set when an artifact or a tick has changed since the last decision.
	Edited bool
	// CommittedTicks are the ticks that git has committed. They may have been
	// given anywhere, and a hand-typed line among them for any text.
	CommittedTicks []approvals.Tick
}

// News is what has happened to a change, apart from edits of its files.
type News struct {
	// Request is what a person asks for, and Actor is their name.
	Request Request
	Actor   string
	// Ended is the run that has just ended, if one has.
	Ended *Ending
	// Reported is a result from an agent that specwatch did not start.
	Reported *SubAgentResult
	// Requested is what an agent that is at work has just asked leave to do.
	Requested *PermissionRequest
}

// Request is what a person asks for through a command. It ticks the same boxes as an editor.
type Request struct {
	Ticks []Ask
	// Answer overrides the answers in approvals.md.
	Answer merge.Answerer
	// Yes approves the open gates and skips the planning phases that have no file.
	Yes bool
	// Force waives open tasks, findings and a verification that has not passed. Trusted commands still run first.
	Force bool
	// SkipSpecs waives the merge: the deltas stay with the change, and no main spec is touched.
	SkipSpecs bool
}

// Ask is one box to tick or, with the verb Withdraw, to untick.
type Ask struct {
	approvals.Label
	Note string
	// Digest, if set, is what the person saw. The tick is refused if the box has changed since.
	Digest spec.Digest
	// TakesBackNotes removes the notes of a revision that is withdrawn.
	TakesBackNotes bool
}

// SubAgentResult is what a chat agent's sub-agent has said of a phase.
type SubAgentResult struct {
	Phase          ID
	Summary, Risks string
	Questions      []string
	IsBlocked      bool
}
