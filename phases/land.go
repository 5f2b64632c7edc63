package phases

import (
	"slices"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// Code that is apart lands in two steps. A run merges it with the checkout and tests the
// result; the step that ends that run then writes the files, with the archive or alone.

// Landing is such a run.
type Landing struct {
	Checks
	// Onto is the tree of the checkout that the code was merged with, and Checks.Tree the result.
	Onto string `json:"onto"`
	// Landings counts the changes that had landed by then.
	Landings int `json:"landings,omitempty"`
	// Obstacle says why the result could not be tested or written. Unlike a failure of the commands, it cannot be waived.
	Obstacle string `json:"obstacle,omitempty"`
	// Conflicts are the files that did not merge.
	Conflicts []string `json:"conflicts,omitempty"`
}

// HasConflicts reports whether there is no result, and the workspace has the conflicts.
func (l Landing) HasConflicts() bool { return len(l.Conflicts) > 0 }

// HasFailed reports whether the run found anything wrong.
func (l Landing) HasFailed() bool { return l.Failure != "" || l.Obstacle != "" || l.HasConflicts() }

func (d *decider) landingSubject() spec.Digest {
	return spec.DigestOf(d.commandsSubject(), d.covered.Digest())
}

// readLand offers to land the code without the archive, while no agent is to work on it. It reports whether that is ticked.
func (d *decider) readLand() bool {
	apply := d.in.Graph.NodeOfKind(Applying).ID
	isBeingApplied := d.out.State(apply) == Running || slices.ContainsFunc(d.out.Jobs, func(job Job) bool { return job.Node.ID == apply })
	if !d.in.Code.IsApart() || !d.out.HasReachedCode || isBeingApplied || d.hasConflict {
		return false
	}
	digest := spec.DigestOf(string(approvals.Land), string(d.covered.Digest()), d.covered.Branch)
	land := d.readBox(approvals.Label{Verb: approvals.Land}, digest, anyTime)
	if len(land.stale) > 0 && !land.Ticked {
		d.addNotice(notice{`"land" was ticked for other code, or another branch`, "Read it and tick again."})
	}
	land.Details = []string{"Puts the code into your folder without the archive, as for a pull request."}
	if !d.hasShownCode {
		land.Details = append(land.Details, d.codeDetails()...)
	}
	d.offer(land.Box)
	return land.Ticked
}

// awaitLanding is for code that a person wants landed. It reports whether the files can be written now, and else the phase's state.
func (d *decider) awaitLanding(n Node) (isReady bool, state State) {
	landing := d.out.Local.Landing
	if landing != nil && landing.Subject != d.landingSubject() {
		landing = nil
	}
	if landing != nil && d.isLandingInTheWay(n, *landing) {
		return false, Failed
	}
	if landing != nil && d.out.Local.Landing != nil {
		return true, Ready
	}
	if d.in.Untrusted && !d.force {
		d.waitFor(trustAction, untrustedCommands())
		return false, Blocked
	}
	d.isLandingDue = true
	const text = "the code has yet to be merged with your folder, and tested there"
	d.waitFor("land the code", diag.Error(diag.Unverified, 0, text, "Wait for it, or run specwatch archive."))
	return false, Ready
}

// isLandingInTheWay reports whether a landing has failed, and that has been neither retried nor waived.
func (d *decider) isLandingInTheWay(n Node, landing Landing) bool {
	hasFailed := landing.HasFailed() && !d.isFailureExcused(landing.Checks)
	scenarios, lost := d.judgeScenariosAfter(landing)
	if !hasFailed && len(lost) == 0 {
		return false
	}
	if d.isRetryTicked(n) && d.offerRetry(n) {
		d.out.Local.Landing = nil
		return false
	}
	retry := diag.Quote(n.ID.Box(approvals.Retry).String())
	if hasFailed && landing.Failure == "" {
		problem := diag.Error(diag.CannotLand, 0, "the code cannot land: "+landing.Obstacle, "Mend that, then tick "+retry+".")
		d.out.Problems = append(d.out.Problems, problem)
		d.waitFor("clear the way for the code, then retry", problem)
	} else {
		fix := "specwatch status has the log's path. Tick " + retry + `, or send the code back with "revise apply".`
		cause := SomeOf(lost)
		if hasFailed {
			cause = landing.describeFailure()
		}
		text := "once the code is merged with your folder, " + cause
		if !d.blocks(d.addFinding(FailedLanding, text, fix, landing.Subject, landing.Symptoms.Digest(), spec.DigestOf(lost...)), true) {
			if len(lost) > 0 {
				d.out.Scenarios, d.out.Evidence.Links.Scenarios = scenarios, scenarios
				d.out.EvidenceLines = d.evidenceDetails()
			}
			return false
		}
	}
	d.offerRetry(n)
	return true
}

// conflictProblems are what is left to resolve in the workspace, for an agent or a person.
func (d *decider) conflictProblems() (problems diag.Problems) {
	code := d.in.Code
	for _, file := range code.Markers {
		const fix = "Keep what both sides mean, and remove the markers."
		problems = append(problems, diag.Error(diag.CodeConflict, 0, "this has conflict markers", fix).In(file))
	}
	for _, file := range d.conflictsWithoutMarkers() {
		const text = "this change and the checkout have both changed it, in a way that git cannot merge"
		problems = append(problems, diag.Error(diag.CodeConflict, 0, text, "See that it is as both need it; git log has the change's own version.").In(file))
	}
	return problems
}

func (d *decider) conflictsWithoutMarkers() []string {
	hasMarkers := func(file string) bool { return slices.Contains(d.in.Code.Markers, file) }
	return slices.DeleteFunc(slices.Clone(d.in.Code.Conflicts), hasMarkers)
}

// awaitResolution deals with conflicts in the workspace. It reports whether there are any, and apply's state if so.
func (d *decider) awaitResolution(apply Node, reached bool) (hasConflict bool, state State) {
	code, problems := d.in.Code, d.conflictProblems()
	if len(problems) == 0 {
		return false, ""
	}
	files := SomeOf(slices.Concat(code.Markers, d.conflictsWithoutMarkers()))
	fix := "Resolve it in " + code.Workspace + "."
	// Markers that our own merge has written are never waived. Others may be meant, as in a test's data.
	hasOurMarkers := len(d.conflictsWithoutMarkers()) < len(code.Conflicts)
	var finding Finding
	if !hasOurMarkers {
		finding = d.addFinding(MergeConflict, "the code has a conflict in "+files, fix, d.covered.Digest())
	}
	isAgentsTurn := d.isDelegated(apply) && (len(code.Markers) > 0 || !code.HasAgentSeenConflicts)
	if !finding.Waived && !d.force && isAgentsTurn && d.out.Local.Repairs < maxRepairs {
		d.out.toFix[apply.ID] = problems
		d.waitOnceReached(reached, "resolve the conflict", problems...)
		return true, Ready
	}
	if !hasOurMarkers {
		return d.blocks(finding, reached), Review
	}
	conflict := diag.Error(diag.CodeConflict, 0, "the code conflicts with your folder in "+files, fix)
	d.out.Problems = append(d.out.Problems, conflict)
	d.waitOnceReached(reached, "resolve the conflict in the workspace", conflict)
	return true, Review
}
