package phases

import (
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// Objections are why code may not be merged with the change as it stands. They rest on its files
// alone, so CI finds the same as any clone. Each is the end of a sentence, and its file is one of the change's.
func (d Decision) Objections(graph Graph) (objections diag.Problems) {
	add := func(code diag.Code, file, message, fix string) {
		objections = append(objections, diag.Error(code, 0, message, fix).In(file))
	}
	var unfinished, revised []ID
	for _, n := range graph.Nodes {
		if slices.ContainsFunc(d.Approvals.Ticks(), func(tick approvals.Tick) bool { return tick.Label == n.ID.Box(approvals.Revise) }) {
			revised = append(revised, n.ID)
		} else if n.Kind == Planning && !n.FollowsCode && !d.ownStates[n.ID].IsOver() {
			unfinished = append(unfinished, n.ID)
		}
	}
	if len(unfinished) > 0 {
		const fix = "Have each written and approved, or skipped, and commit approvals.md."
		add(diag.NotApproved, openspec.ApprovalsFile, "its plan is not approved: "+SomeOf(unfinished), fix)
	}
	if len(revised) > 0 {
		const fix = "Revise it and commit approvals.md; for code, run specwatch withdraw NAME apply once the notes are met."
		add(diag.RevisionRequested, openspec.ApprovalsFile, "a revision of "+SomeOf(revised)+" has been asked for", fix)
	}
	if d.reportFailure != "" {
		add(diag.VerificationFailed, openspec.VerifyReportFile, "its report fails: "+strings.TrimSuffix(d.reportFailure, "."), "Mend that and verify again, or waive it.")
	}
	return objections
}

// noteReportFailure keeps the first thing that the report has against the change, unless that is waived.
func (d *decider) noteReportFailure() {
	if len(d.found.reportFaults) > 0 && !d.found.report.Waived {
		d.out.reportFailure = d.found.reportFaults[0].Message
		return
	}
	if i := slices.IndexFunc(d.out.Scenarios, func(s evidence.Scenario) bool { return s.State.Blocks() }); i >= 0 && d.hasBlockingScenario() {
		d.out.reportFailure = describeScenario(d.out.Scenarios[i]) + ": " + d.out.Scenarios[i].Why
	}
}
