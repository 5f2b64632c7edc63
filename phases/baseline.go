package phases

import (
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Before an agent first works in a change's workspace, the set-up and the commands run there on
// the untouched code. No agent is then spent on a project that does not build, or blamed for an old failure.

// Baseline is that run.
type Baseline struct {
	Checks
	// IsBroken is set where it is not the tests that failed, but the set-up or the build, or where a command was not found.
	IsBroken bool `json:"broken,omitempty"`
}

// commandsSubject identifies the set-up and the commands that may run.
func (d *decider) commandsSubject() spec.Digest {
	if d.in.Untrusted {
		return spec.DigestOf(string(d.in.SetUp))
	}
	return spec.DigestOf(append([]string{string(d.in.SetUp), string(d.in.Commands)}, d.in.ResultFiles...)...)
}

// startsWorkspace reports whether apply's next agent would be the first to write code in a workspace.
func (d *decider) startsWorkspace(apply Node) bool {
	return d.isDelegated(apply) && d.isolates(apply, false) && !d.in.Code.IsApart()
}

// baselineDue reports whether there is something to run, and it has not yet run as it is now.
func (d *decider) baselineDue(apply Node) bool {
	baseline := d.out.Local.Baseline
	hasCommands := d.in.SetUp != "" || d.in.Commands != "" && !d.in.Untrusted
	return hasCommands && d.startsWorkspace(apply) && (baseline == nil || baseline.Subject != d.commandsSubject())
}

// awaitsSetUp reports whether an agent has to wait until a person has trusted the set-up command.
func (d *decider) awaitsSetUp(apply Node, reached bool) bool {
	if !d.in.SetUpUntrusted || !d.hasAgent(apply) || !d.isolates(apply, false) {
		return false
	}
	text := "a workspace needs the project's dependencies, and the set-up command " + diag.Quote(string(d.in.SetUp)) + " has not been trusted"
	const fix = `Run specwatch trust. For another command, set specwatch.verify.setup_command; "" means none.`
	untrusted := diag.Error(diag.Untrusted, 0, text, fix).In(openspec.ConfigFile)
	d.waitOnceReached(reached, "run specwatch trust, so that a workspace can be set up", untrusted)
	if reached {
		d.out.Problems = append(d.out.Problems, untrusted)
	}
	return true
}

// isBaselineInTheWay reports whether the baseline is broken, and that has been neither retried nor waived.
func (d *decider) isBaselineInTheWay(apply Node, reached bool) bool {
	baseline := d.out.Local.Baseline
	if baseline == nil || !baseline.IsBroken || baseline.Subject != d.commandsSubject() || d.in.Code.IsApart() {
		return false
	}
	isAtRest := reached && d.out.Local.Runs[apply.ID].Active == nil && d.out.Local.Runs[apply.ID].Failure == ""
	if isAtRest && d.isRetryTicked(apply) && d.offerRetry(apply) {
		d.out.Local.Baseline = nil
		return false
	}
	const fix = "specwatch status has the path of apply's log. Mend your folder, or the commands under specwatch.verify, and retry."
	finding := d.addFinding(BrokenBaseline, "before any agent has touched the code, "+baseline.Failure, fix)
	if !d.blocks(finding, reached) {
		return false
	}
	if isAtRest {
		d.offerRetry(apply)
	}
	return true
}

// baselineNote tells an agent what failed before it began.
func (d *decider) baselineNote() string {
	baseline := d.out.Local.Baseline
	if baseline == nil || baseline.Failure == "" {
		return ""
	}
	const note = "This failed before the change had any code. Mend it only if a task asks for that.\n\n"
	if baseline.AreFailuresNamed {
		return note + "- " + strings.Join(baseline.FailingTests(), "\n- ") + "\n\n"
	}
	return note + baseline.Output
}

// failsAsBefore reports whether the commands fail, and show nothing that they did not at the baseline.
func (d *decider) failsAsBefore(checks Checks) bool {
	baseline := d.out.Local.Baseline
	return baseline != nil && checks.failsOnlyAs(baseline.Checks)
}

// findOldFailure is a finding from the baseline on, until the commands pass. Where the failing tests are
// known by name, a new one cannot hide among them, so the gate only lists them.
func (d *decider) findOldFailure(verify Node) Finding {
	baseline, checks := d.out.Local.Baseline, d.out.Local.Checks
	if baseline == nil || baseline.Failure == "" || baseline.AreFailuresNamed {
		return Finding{}
	}
	hasRun := checks != nil && !d.commandsDue(verify)
	passes := hasRun && checks.Failure == ""
	if passes || d.in.Commands == "" || baseline.IsBroken && !d.in.Code.IsApart() && !hasRun {
		return Finding{}
	}
	const fix = "specwatch status has the log's path."
	return d.addFinding(OldFailure, baseline.Failure+" before this change had any code, so it cannot vouch for the change", fix)
}
