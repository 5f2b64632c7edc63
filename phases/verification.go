package phases

import (
	"slices"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/evidence"
)

// verification is what the build and test commands and the verify report say so far.
type verification struct {
	// faults are what is wrong with the work, and has not been waived.
	faults []fault
	// commandFailed is set where the faults are a command's, and not the report's.
	commandFailed bool
	// blocker is a finding that no repair can mend: an old failure, or a stale report.
	blocker Finding
	// pending is set while the commands or the agent have yet to run, or to run again.
	pending bool
}

// fault is a problem, with the finding whose waiver would let it pass.
type fault struct {
	diag.Problem
	finding FindingID
}

func (v verification) problems() (problems diag.Problems) {
	for _, f := range v.faults {
		problems = append(problems, f.Problem)
	}
	return problems
}

// obstacles are the problems, as a person is told of them.
func (v verification) obstacles() (problems diag.Problems) {
	for _, f := range v.faults {
		f.Fix += f.finding.howToWaive()
		problems = append(problems, f.Problem)
	}
	return problems
}

// verificationFindings are those of the commands and the report.
type verificationFindings struct {
	oldFailure, commands, report, oldReport Finding
	scenarios                               []scenarioFinding
	// reportFaults are why the report does not pass.
	reportFaults diag.Problems
}

// checksSubject identifies what a run of the commands is a check of: the commands, the artifacts before verify, and code that is apart.
func (d *decider) checksSubject(n Node) spec.Digest {
	digests := []spec.Digest{d.in.Commands, spec.DigestOf(d.in.ResultFiles...)}
	for _, before := range d.in.Graph.Before(n.ID) {
		digests = append(digests, d.artifacts[before.ID].digest)
	}
	if d.in.Code.IsApart() {
		digests = append(digests, d.in.Code.Digest(), d.commandsSubject())
	}
	return spec.DigestOf(digests...)
}

// commandsDue reports whether there are build and test commands, and they have yet to run.
func (d *decider) commandsDue(n Node) bool {
	checks := d.out.Local.Checks
	return d.in.Commands != "" && (checks == nil || checks.Subject != d.checksSubject(n) || !checks.Saw.Holds(d.covered))
}

// gatherEvidence judges the scenarios and offers the verification's findings, once the plan is approved.
func (d *decider) gatherEvidence(isPlanApproved bool) {
	verify := d.in.Graph.NodeOfKind(Verifying)
	_, hasReport := d.in.Change.Files[openspec.VerifyReportFile]
	if isPlanApproved || hasReport {
		d.judgeScenarios(verify)
	}
	if hasReport {
		d.found.reportFaults = spec.CheckReport(d.reportText()).In(d.in.Change.Name.Path(openspec.VerifyReportFile))
	}
	d.found.oldFailure = d.findOldFailure(verify)
	// With tasks still to do, or on a retry, all this is about to be found out again.
	if len(d.out.Tasks.Open()) > 0 && !d.force || d.isRetryTicked(verify) && d.hasAgent(verify) {
		return
	}
	checks, haveRun := d.out.Local.Checks, d.in.Commands != "" && !d.commandsDue(verify)
	if haveRun && checks.Failure != "" && !d.failsAsBefore(*checks) && !d.isRetryTicked(verify) {
		d.found.commands = d.addFinding(FailedCommands, checks.Failure, "", checks.Subject, checks.Symptoms.Digest())
	}
	stale := d.whyReportIsStale()
	if (stale != "" || d.out.Local.ReportIsOld) && d.isDelegated(verify) {
		return
	}
	if stale != "" {
		text := openspec.VerifyReportFile + " is out of date: " + stale + " changed since it was written"
		seen := d.covered.Seen().Digest
		d.found.oldReport = d.addFinding(OldReport, text, "Verify again and say so in it, or delete it.", d.artifacts[verify.ID].digest, d.specsDigest(), seen)
	}
	if len(d.found.reportFaults) > 0 {
		d.found.report = d.addFinding(FailedReport, "the verify report does not pass", "", d.artifacts[verify.ID].digest)
	}
	d.found.scenarios = d.findBlockingScenarios()
}

// readVerification reads the result of the commands, and then the report.
func (d *decider) readVerification(n Node) verification {
	if d.in.Commands != "" && !d.commandsDue(n) {
		d.out.Checked, d.out.commandOutput = d.out.Local.Checks, d.out.Local.Checks.Output
		d.out.failures = d.out.Checked.Failures
		if found, isInTheWay := d.readChecks(*d.out.Checked); isInTheWay {
			return found
		}
	}
	faults := d.faultsOfReport()
	if d.isVerifierDue(n) || d.out.Local.ReportIsOld && len(faults) > 0 && !d.isDelegated(n) {
		return verification{pending: true}
	}
	found := verification{faults: faults, pending: d.commandsDue(n)}
	if !d.found.oldReport.Waived {
		found.blocker = d.found.oldReport
	}
	return found
}

func (d *decider) readChecks(checks Checks) (found verification, isInTheWay bool) {
	switch {
	case checks.Failure == "" || d.isFailureExcused(checks):
		return verification{}, false
	case d.failsAsBefore(checks):
		return verification{commandFailed: true, blocker: d.found.oldFailure}, true
	}
	failure := diag.Error(diag.CommandFailed, 0, checks.describeFailure(), "specwatch status has the log's path.")
	return verification{faults: []fault{{failure, FailedCommands}}, commandFailed: true}, true
}

// isFailureExcused reports whether a run has failed only in a way that has been waived, or in tests that failed before the change.
func (d *decider) isFailureExcused(checks Checks) bool {
	if d.failsAsBefore(checks) {
		return checks.AreFailuresNamed || d.found.oldFailure.Waived
	}
	return d.found.commands.Waived && d.out.Local.Checks != nil && checks.failsOnlyAs(*d.out.Local.Checks)
}

func (d *decider) faultsOfReport() (faults []fault) {
	if !d.found.report.Waived {
		for _, problem := range d.found.reportFaults {
			faults = append(faults, fault{problem, FailedReport})
		}
	}
	for _, found := range d.found.scenarios {
		if !found.Waived {
			problem := d.errorIn(openspec.VerifyReportFile, found.scenario.Line, diag.Finding, found.Text, found.Fix)
			faults = append(faults, fault{problem, found.ID})
		}
	}
	return faults
}

// isVerifierDue reports whether the verify agent has to write its report, or to mend it. It notes what is to be mended.
func (d *decider) isVerifierDue(n Node) bool {
	hasNoClearVerdict := !d.found.report.Waived && slices.ContainsFunc(d.found.reportFaults, func(p diag.Problem) bool {
		return p.Code == diag.NoVerdict || p.Code == diag.VerdictsDisagree
	})
	if hasNoClearVerdict {
		d.out.toFix[n.ID] = d.found.reportFaults
	}
	_, hasReport := d.in.Change.Files[openspec.VerifyReportFile]
	isUnusable := !hasReport || d.out.Local.ReportIsOld || d.whyReportIsStale() != "" || d.isReportsAuthor(evidence.ByOtherAgent)
	if isUnusable || hasNoClearVerdict {
		return d.isDelegated(n)
	}
	// No form is demanded of a report, so its table goes back only once, and not if there is code to repair first.
	problems := d.tableProblems()
	if len(problems) == 0 || len(d.found.reportFaults) > 0 {
		return false
	}
	d.isTableDue = d.hasAgent(n) && d.isReportsAuthor(evidence.ByVerifier) && !d.out.Local.HasTableGoneBack
	if d.isTableDue || d.hasBlockingScenario() {
		d.out.toFix[n.ID] = problems
	}
	return d.isTableDue
}
