package phases

import (
	"slices"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// checksFor identifies what a run of the commands would be evidence of.
func (d *decider) checksFor(n Node) Digest {
	digests := []Digest{d.Commands}
	for _, before := range d.Graph.Before(n.ID) {
		digests = append(digests, d.artifacts[before.ID].digest)
	}
	return DigestOf(digests...)
}

// unchecked reports whether the commands have yet to run.
func (d *decider) unchecked(n Node) bool {
	checks := d.Decision.Local.Checks
	return d.Commands != "" && (checks == nil || checks.For != d.checksFor(n))
}

// findings are what the verification has found wrong with the work. pending
// is set while it has yet to run, or to run again.
func (d *decider) findings(n Node) (faults diag.Problems, pending bool) {
	local := &d.Decision.Local
	if d.Commands != "" && !d.unchecked(n) {
		if d.evidence = local.Checks.Evidence; local.Checks.Failure != "" {
			return diag.Problems{diag.Error(diag.CommandFailed, 0, local.Checks.Failure, "specwatch status has the log's path.")}, false
		}
	}
	report, reported := d.Change.Files[openspec.VerifyReportFile]
	if reported {
		faults = spec.CheckReport(report.Text()).In(d.Change.Name.Path(openspec.VerifyReportFile))
	}
	unreadable := slices.ContainsFunc(faults, func(p diag.Problem) bool { return p.Code == diag.NoVerdict || p.Code == diag.VerdictsDisagree })
	if unreadable {
		d.faults[n.ID] = faults
	}
	if d.delegates(n) && (!reported || local.Reverify || unreadable) || local.Reverify && len(faults) > 0 {
		return nil, true
	}
	return faults, d.unchecked(n)
}

// repairing reports whether a failed verification goes back to apply.
func (d *decider) repairing(apply Node) bool {
	verify := d.Graph.Nodes[len(d.Graph.Nodes)-2]
	faults, pending := d.findings(verify)
	if pending || d.Untrusted || d.Request.Force {
		return false
	}
	d.faults[apply.ID] = faults
	return len(faults) > 0 && d.delegates(apply) && d.Decision.Local.Repairs < mostRepairs && (d.delegates(verify) || faults[0].Code == diag.CommandFailed)
}

func (d *decider) verify(n Node, reached bool) State {
	local := &d.Decision.Local
	faults, pending := d.findings(n)
	_, reported := d.Change.Files[openspec.VerifyReportFile]
	rerunnable := d.delegates(n) || len(faults) > 0 && faults[0].Code == diag.CommandFailed
	if reached && !pending && len(faults) > 0 && rerunnable && !d.Untrusted && !d.Request.Force && d.retried(n) {
		local.Repairs, local.Checks, local.Reverify = 0, nil, d.delegates(n)
		faults, pending = d.findings(n)
	}
	state, todo := Failed, "fix what the verification found, then verify again"
	switch {
	case d.Untrusted:
		state, todo = Blocked, "run specwatch trust, so that the build and test commands can run"
		faults = append(faults, diag.Error(diag.Untrusted, 0, "the build and test commands have not been trusted on this machine", "Run specwatch trust.").In(openspec.ConfigFile))
	case pending:
		state, todo = Ready, "verify"
		faults = append(faults, diag.Error(diag.Unverified, 0, "the verification has not run yet", "Wait for it, or archive with --force."))
	}
	switch {
	case len(faults) > 0 && d.Request.Force:
		for _, p := range faults {
			p.File, p.Fix = d.Change.Local(p.File), ""
			d.Waived = append(d.Waived, "verification: "+p.Error())
		}
	case len(faults) > 0:
		if digest, _ := d.everything(n); state == Ready {
			d.hold(n.ID, digest)
		}
		if d.wait(reached, todo, faults...); reached && state != Ready {
			d.Decision.Problems = append(d.Decision.Problems, faults...)
		}
		return state
	case !reported && d.Commands == "" && !slices.Contains(d.Gates, n.ID):
		if !reached {
			return Blocked
		}
		return Skipped
	default:
		local.Repairs = 0
	}
	return d.signOff(n, reached, slices.Contains(d.Gates, n.ID))
}

// OnlyWaiting reports whether all the obstacles are runs that have yet to start or to end.
func OnlyWaiting(obstacles diag.Problems) bool {
	return !slices.ContainsFunc(obstacles, func(p diag.Problem) bool { return p.Code != diag.Unverified && p.Code != diag.Running })
}
