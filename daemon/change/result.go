package change

import (
	"path"
	"strings"
	"time"

	"specwatch/gitstore"
	"specwatch/gitstore/clone"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// Result is what a step did to a change, and what is left to do.
type Result struct {
	Change openspec.Name `json:"change"`
	// Events say what happened, for people: "approve proposal".
	Events []string `json:"events"`
	// Status is nil once the change is gone or archived, and where the step was put off.
	Status *Status `json:"state,omitempty"`
	// ArchivedTo is the change's new folder, and Merged what that did to the main specs.
	ArchivedTo string         `json:"archivedTo,omitempty"`
	Merged     []merge.Effect `json:"effects,omitempty"`
	// Landed are the files of code that have been written into the user's folder, and Left those that stay there of a change that is undone.
	Landed   []string      `json:"landed,omitempty"`
	Left     []string      `json:"left,omitempty"`
	Warnings diag.Problems `json:"warnings,omitempty"`

	// Effects are for the runner to carry out.
	Effects []Effect `json:"-"`
	// HookEvents are what a person may want to hear of at once, whether or not the project has a hook for it.
	HookEvents []HookEvent `json:"-"`
	// DependsOn is what should wake this change when it is saved.
	DependsOn []Key `json:"-"`
	// Offer changes when those that build on this change need another look.
	Offer spec.Digest `json:"-"`
	// RequeueAfter, if set, asks for the same call again after that long.
	RequeueAfter time.Duration `json:"-"`
	// LookAgainAfter, if set, asks a daemon for a call with Input.LookAtCode after that long.
	LookAgainAfter time.Duration `json:"-"`
	// Obstacles say why a change that had to be archived has not been yet.
	Obstacles diag.Problems `json:"-"`
}

// Effect is work that a step has called for, and that may be slow.
type Effect interface{ isEffect() }

// StartRun asks for a child process to work on a phase.
type StartRun struct {
	Change openspec.Name
	Phase  phases.ID
	// TakesTurns is set for a run that needs the project's code lock.
	TakesTurns bool
	Purpose    phases.Purpose
	// RunsCommands is set for the build and test commands, as opposed to an agent.
	RunsCommands bool
	// ForArchive is the request of an archive command that waits for this run. It is taken up again when the run ends.
	ForArchive *phases.Request
}

// StopRun ends a run that is under way.
type StopRun struct{ ID phases.RunID }

// EndLeftovers ends the processes that remain of a run whose owner has died.
type EndLeftovers struct{ ID phases.RunID }

// RunHook runs a trusted command of the project's config.
type RunHook struct {
	HookEvent
	Command openspec.Command
	// ChangeDir is the full path of the change's folder.
	ChangeDir string
}

// CommitOnBranch commits a step on the user's branch. The history has it already.
type CommitOnBranch struct {
	Clone   *clone.Clone
	Message gitstore.Message
	// Dir is where the step left the change, and Paths are all that it touched.
	Dir   string
	Paths []string
	// Onto and Merged are the trees of a landing that goes into the same commit, if there is one.
	Onto, Merged snapshot.Tree
}

// SweepWorkspaces removes the workspaces that no change has any longer.
type SweepWorkspaces struct{}

func (StartRun) isEffect()        {}
func (StopRun) isEffect()         {}
func (EndLeftovers) isEffect()    {}
func (SweepWorkspaces) isEffect() {}
func (RunHook) isEffect()         {}
func (CommitOnBranch) isEffect()  {}

// HookEvent is a gate that has opened, a phase that has failed, or an archive.
type HookEvent struct {
	Hook  openspec.Hook
	Phase phases.ID
	// Questions are what the phase's agent has open, each on a line that opens with its ID.
	Questions string
}

// Key is a folder that a change's decision depends on: specs/ or changes/, or one directly below either.
type Key string

// AllSpecs is the key of all main specs, and AllChanges that of all active changes.
const (
	AllSpecs   Key = openspec.SpecsDir
	AllChanges Key = openspec.ChangesDir
)

// KeyOf is the key of a domain's main spec.
func KeyOf(domain merge.Domain) Key {
	top, _, _ := strings.Cut(string(domain), "/")
	return Key(openspec.SpecsDir + "/" + top)
}

// Overlaps reports whether a save in one of two folders can be a save in the other.
func (k Key) Overlaps(other Key) bool {
	return path.Dir(string(k)) == string(other) || path.Dir(string(other)) == string(k) || openspec.SameDomain(string(k), string(other))
}
