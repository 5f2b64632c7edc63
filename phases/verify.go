package phases

import (
	"slices"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// verification is what the build and test commands and the verify report say so far.
type verification struct {
	faults diag.Problems
	// commandFailed is set where the faults are a command's, and not the report's.
	commandFailed bool
	// failsAsBefore is set where the commands fail just as they did at the baseline. That is a finding, and no fault.
	failsAsBefore bool
	// pending is set while the commands or the agent have yet to run, or to run again.
	pending bool
}

// checksSubject identifies what a run of the commands is a check of: the commands, the artifacts before verify, and code that is apart.
func (d *decider) checksSubject(n Node) spec.Digest {
	digests := []spec.Digest{d.in.Commands}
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
	return d.in.Commands != "" && (checks == nil || checks.Subject != d.checksSubject(n))
}

// readVerification reads the result of the commands, and then the report.
func (d *decider) readVerification(n Node) verification {
	local := d.out.Local
	if d.in.Commands != "" && !d.commandsDue(n) {
		d.out.Checked, d.out.commandOutput = local.Checks, local.Checks.Output
		if d.failsAsBefore(*local.Checks) && !d.oldFailure.Waived {
			return verification{commandFailed: true, failsAsBefore: true}
		}
		if local.Checks.Failure != "" && !d.failsAsBefore(*local.Checks) {
			failure := diag.Error(diag.CommandFailed, 0, local.Checks.Failure, "specwatch status has the log's path.")
			return verification{faults: diag.Problems{failure}, commandFailed: true}
		}
	}
	var faults diag.Problems
	report, hasReport := d.in.Change.Files[openspec.VerifyReportFile]
	if hasReport {
		faults = spec.CheckReport(report.Text()).In(d.in.Change.Name.Path(openspec.VerifyReportFile))
	}
	hasNoClearVerdict := slices.ContainsFunc(faults, func(p diag.Problem) bool {
		return p.Code == diag.NoVerdict || p.Code == diag.VerdictsDisagree
	})
	if hasNoClearVerdict {
		d.out.toFix[n.ID] = faults
	}
	agentIsDue := d.isDelegated(n) && (!hasReport || local.ReportIsOld || hasNoClearVerdict)
	if agentIsDue || local.ReportIsOld && len(faults) > 0 {
		return verification{pending: true}
	}
	return verification{faults: faults, pending: d.commandsDue(n)}
}

// verify is the rule for the phase that checks the work.
func (d *decider) verify(n Node, reached bool) State {
	d.warnOfEditsAfterReport(n)
	found := d.readVerification(n)
	if reached && d.canRetryVerification(n, found) && d.offerRetry(n) {
		d.out.Local.Repairs, d.out.Local.Checks, d.out.Local.ReportIsOld = 0, nil, d.hasAgent(n)
		found = d.readVerification(n)
	}
	state, action, obstacles := d.judgeVerification(found)
	// --force waives what the commands find, but not running them.
	mustRunFirst := d.commandsDue(n) && !d.in.Untrusted
	_, hasReport := d.in.Change.Files[openspec.VerifyReportFile]
	switch {
	case d.force && mustRunFirst:
		return d.awaitVerification(n, reached, action, diag.Problems{notVerifiedYet()})
	case found.failsAsBefore && !d.in.Untrusted && d.blocks(d.oldFailure, reached):
		return Review
	case d.force && len(obstacles) > 0:
		d.waive(obstacles)
	case state == Ready:
		return d.awaitVerification(n, reached, action, obstacles)
	case len(obstacles) > 0:
		if d.in.Untrusted {
			d.keepApproval(n.ID, d.workContent(n))
		}
		d.waitOnceReached(reached, action, obstacles...)
		if reached {
			d.out.Problems = append(d.out.Problems, obstacles...)
		}
		return state
	case !hasReport && d.in.Commands == "" && !d.isGated(n.ID):
		if !reached {
			return Blocked
		}
		return Skipped // there is nothing to verify with
	case reached:
		d.out.Local.Repairs = 0
	}
	return d.signOffIfGated(n, reached)
}

// canRetryVerification reports whether it has failed, in a way that another run could change.
func (d *decider) canRetryVerification(n Node, found verification) bool {
	hasFailed := !found.pending && (len(found.faults) > 0 || found.failsAsBefore)
	return hasFailed && (d.hasAgent(n) || found.commandFailed) && !d.in.Untrusted && !d.force
}

// judgeVerification gives the state and the next action that go with the obstacles, where there are any.
func (d *decider) judgeVerification(found verification) (state State, action string, obstacles diag.Problems) {
	switch {
	case d.in.Untrusted:
		return Blocked, trustAction, append(found.faults, untrustedCommands())
	case found.pending:
		return Ready, "verify", append(found.faults, notVerifiedYet())
	}
	return Failed, "fix what the verification found, then verify again", found.faults
}

const trustAction = "run specwatch trust, so that the build and test commands can run"

func untrustedCommands() diag.Problem {
	const text = "the build and test commands have not been trusted on this machine"
	return diag.Error(diag.Untrusted, 0, text, "Run specwatch trust.").In(openspec.ConfigFile)
}

func notVerifiedYet() diag.Problem {
	return diag.Error(diag.Unverified, 0, "the verification has not run yet", "Wait for it, or run specwatch archive.")
}

// awaitVerification is for a verification that has yet to run. An approval of its result waits for it.
func (d *decider) awaitVerification(n Node, reached bool, action string, obstacles diag.Problems) State {
	d.keepApproval(n.ID, d.workContent(n))
	if reached {
		d.waitFor(action, obstacles...)
	}
	return Ready
}

func (d *decider) waive(obstacles diag.Problems) {
	for _, p := range obstacles {
		p.File, p.Fix = d.in.Change.Local(p.File), ""
		d.out.Waived = append(d.out.Waived, "verification: "+p.Error())
	}
}
