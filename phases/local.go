package phases

import (
	"maps"
	"slices"

	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// Local is what one clone remembers of a change, beyond its files. It is stored as JSON.
type Local struct {
	// Live is set once a person has worked on the change in this clone. Until then nothing is run or archived.
	Live bool `json:"live"`
	// HasPulledGoAhead is set from when git brings a tick that would archive or land the change, until a person here runs a command or ticks a box.
	HasPulledGoAhead bool `json:"pulledGoAhead,omitempty"`
	// Ticks are the boxes that were ticked at the last decision.
	Ticks []approvals.Tick `json:"ticks,omitempty"`
	// Used are the digests of the boxes that act once and have done so, so that a stale editor buffer cannot repeat them.
	Used []spec.Digest `json:"used,omitempty"`
	// Typed are the hand-typed lines that have counted, each with the digest that it was given.
	Typed []approvals.Tick `json:"typed,omitempty"`
	// ApprovedOnce are the phases that have had an approval. Fast-forward gives no second one.
	ApprovedOnce []ID `json:"passed,omitempty"`
	// Sources has, for each artifact, its own digest and those of the artifacts that it was written from.
	Sources map[ID]map[ID]spec.Digest `json:"basis,omitempty"`

	Runs map[ID]RunRecord `json:"runs,omitempty"`
	// RunsSinceDecision counts the runs since a person last ticked a box.
	RunsSinceDecision int `json:"spent,omitempty"`
	// PassedOver counts, for each open task, the runs of apply that have ended well and left it open.
	PassedOver map[spec.Digest]int `json:"passedOver,omitempty"`
	// Checks is the last run of the build and test commands.
	Checks *Checks `json:"checks,omitempty"`
	// Repairs counts the failed verifications that have gone back to apply.
	Repairs int `json:"repairs,omitempty"`
	// ReportIsOld is set while verify-report.md is from before the last work on the code.
	ReportIsOld bool `json:"reverify,omitempty"`

	// HasTableGoneBack is set once the verify agent has been asked to complete its present report's table.
	HasTableGoneBack bool `json:"tableGoneBack,omitempty"`

	// Baseline is the run of the commands on the untouched code, and Landing their last on the code as merged with the checkout.
	Baseline *Baseline `json:"baseline,omitempty"`
	Landing  *Landing  `json:"landing,omitempty"`
	// Asides are what runs in workspaces wrote to no effect.
	Asides []Aside `json:"asides,omitempty"`
	// OutsideEdits are the files of openspec/, other than the change's, that were edited while its agent worked in the
	// user's folder. Each has the digest from before, or "" if it was new. LastOutsideEdit is the run that last added any.
	OutsideEdits    map[string]spec.Digest `json:"outsideEdits,omitempty"`
	LastOutsideEdit RunID                  `json:"lastOutsideEdit,omitempty"`
	// MayBeAgents is set for a change that appeared while an agent worked in the user's folder, until a person ticks a box.
	MayBeAgents bool `json:"mayBeAgents,omitempty"`
}

// forNextDecision is a copy that a decision may alter. The ticks and sources are recorded anew each time.
func (l Local) forNextDecision() Local {
	l.Ticks = nil
	l.Sources = map[ID]map[ID]spec.Digest{}
	l.Used = slices.Clone(l.Used)
	l.Typed = slices.Clone(l.Typed)
	l.ApprovedOnce = slices.Clone(l.ApprovedOnce)
	l.Runs = maps.Clone(l.Runs)
	l.Asides = slices.Clone(l.Asides)
	l.OutsideEdits = maps.Clone(l.OutsideEdits)
	return l
}

func (l Local) findTick(label approvals.Label, digest spec.Digest) (approvals.Tick, bool) {
	for _, tick := range l.Ticks {
		if tick.Label == label && tick.Digest == digest {
			return tick, true
		}
	}
	return approvals.Tick{}, false
}

// unusedDigest gives a box that acts once a digest that has not been used.
func (l Local) unusedDigest(digest spec.Digest) spec.Digest {
	for slices.Contains(l.Used, digest) {
		digest = spec.DigestOf(digest)
	}
	return digest
}

// Begin notes that a job is under way, with its output in a log.
func (l *Local) Begin(job Job, active ActiveRun, log string) {
	active.Start = job.start
	run := l.Runs[job.Node.ID]
	run.Active, run.Log, run.Notes = &active, log, job.Notes
	run.Attempts++
	if active.Worker.IsAgent() {
		run.Runs++
	}
	l.RunsSinceDecision++
	l.setRun(job.Node.ID, run)
}

func (l *Local) setRun(id ID, run RunRecord) {
	if run == (RunRecord{}) {
		delete(l.Runs, id)
		return
	}
	if l.Runs == nil {
		l.Runs = map[ID]RunRecord{}
	}
	l.Runs[id] = run
}

// IsRunning reports whether any run is under way.
func (l Local) IsRunning() bool {
	for _, run := range l.Runs {
		if run.Active != nil {
			return true
		}
	}
	return false
}

// HasAgentInPlace reports whether an agent is working on the change in the user's own folder.
func (l Local) HasAgentInPlace() bool {
	for _, run := range l.Runs {
		if run.Active != nil && run.Active.IsAgentInPlace() {
			return true
		}
	}
	return false
}

// notePersonsDecision starts the count of runs again.
func (l *Local) notePersonsDecision() {
	l.RunsSinceDecision, l.MayBeAgents, l.HasPulledGoAhead = 0, false, false
}
