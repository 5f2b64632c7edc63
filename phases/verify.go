package phases

import (
	"slices"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases/evidence"
)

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
	case !found.pending && !d.in.Untrusted && d.blocks(found.blocker, reached):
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
	hasFailed := !found.pending && (len(found.faults) > 0 || found.commandFailed || d.hasBlockingScenario())
	canChange := d.hasAgent(n) || found.commandFailed || d.in.Commands != "" && d.hasBlockingScenario()
	return hasFailed && canChange && !d.in.Untrusted && !d.force && !d.isAsking(n.ID)
}

// hasBlockingScenario reports whether one stands in the way, and has not been waived.
func (d *decider) hasBlockingScenario() bool {
	isWaived := len(d.found.scenarios) > 0 && !slices.ContainsFunc(d.found.scenarios, func(f scenarioFinding) bool { return !f.Waived })
	return !isWaived && slices.ContainsFunc(d.out.Scenarios, func(s evidence.Scenario) bool { return s.State.Blocks() })
}

// judgeVerification gives the state and the next action that go with the obstacles, where there are any.
func (d *decider) judgeVerification(found verification) (state State, action string, obstacles diag.Problems) {
	// A scenario's state may change with the next run of the commands, so it does not keep that from happening.
	lasting := slices.DeleteFunc(found.obstacles(), func(p diag.Problem) bool { return p.Code == diag.Finding })
	switch {
	case d.in.Untrusted:
		return Blocked, trustAction, append(lasting, untrustedCommands())
	case found.pending:
		return Ready, "verify", append(lasting, notVerifiedYet())
	}
	return Failed, "fix what the verification found, then verify again", found.obstacles()
}

const trustAction = "run specwatch trust, so that the build and test commands can run"

func untrustedCommands() diag.Problem {
	const text = "the build and test commands have not been trusted on this machine, as the config has them now"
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
