package phases

import (
	"fmt"
	"slices"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// apply is the rule for the phase that works through the task list.
func (d *decider) apply(n Node, reached bool) State {
	d.out.HasReachedCode, d.out.baselineNote = reached, d.baselineNote()+d.asidesNote(n)
	d.gatherEvidence(reached)
	if len(d.in.WaitsFor) > 0 {
		others := SomeOf(d.in.WaitsFor)
		obstacle := diag.Error(diag.WaitsForOther, 0, "this change builds on "+others, "Archive that first.")
		d.waitOnceReached(reached, "wait for the archive of "+others, obstacle)
	}
	if d.in.Graph.OnlyDescribes {
		return Skipped
	}
	revise := d.readCodeRevision(n)
	if !reached && d.out.Tasks.Done() == 0 && !d.in.Code.IsApart() {
		delete(d.sheet.served, revise.Label) // there is no code to send back, so a command that does is refused
	}
	d.recordRound(n, revise)
	state, isFinished := d.awaitWork(n, reached, revise.Ticked)
	isRunning := d.out.Local.Runs[n.ID].Active != nil
	switch {
	case !isFinished && d.in.Code.IsMissing:
		d.keepApproval(n.ID, d.workContent(n))
	case !isFinished || isRunning:
	case d.hasNoTasksToGoBy(n):
		state = d.signOff(n, reached)
	case d.artifacts[n.ID].hasText:
		state = d.signOffIfGated(n, reached)
	case reached:
		state = Skipped // as the tasks phase was
	default:
		state = Blocked
	}
	isAgentDone := state != Ready && len(d.out.Tasks.Open()) == 0 || d.awaitsPersonsTasks
	canSendBack := reached && !isRunning && isAgentDone && (d.covered.ByAgent || d.hasAgent(n))
	d.offerIf(revise.Ticked || canSendBack && d.artifacts[n.ID].hasText && !d.in.Code.IsMissing, revise.Box)
	return state
}

// awaitWork reports whether the work on the code is finished, and the phase's state if it is not.
func (d *decider) awaitWork(n Node, reached, isSentBack bool) (state State, isFinished bool) {
	if d.blocks(d.findMissingCode(), reached) {
		return Review, false
	}
	if len(d.in.WaitsFor) > 0 {
		return Blocked, false
	}
	d.hasConflict, state = d.awaitResolution(n, reached)
	if d.hasConflict && !isSentBack {
		return state, false
	}
	if !d.artifacts[n.ID].hasText {
		return Ready, true
	}
	open := d.out.Tasks.Open()
	switch {
	case d.taskProblems.Block():
		d.waitOnceReached(reached, "fix the problems in "+d.in.Change.Local(d.taskProblems[0].File), d.taskProblems...)
		return Ready, false
	case len(open) > 0 && d.force:
		waiver := fmt.Sprintf("%d of %d tasks were open, the first on line %d of %s", len(open), len(d.out.Tasks), open[0].Line, open[0].File)
		d.out.Waived = append(d.out.Waived, waiver)
	case len(open) > 0 && (!isSentBack || len(d.out.nextBatch()) > 0):
		return d.awaitTasks(n, reached, open), false
	case isSentBack:
		return d.awaitRevision(n, reached), false
	case reached && d.sendBackForRepair(n):
		d.waitFor("repair what the verification found", d.out.toFix[n.ID]...)
		return Ready, false
	}
	return Ready, true
}

func (d *decider) awaitTasks(n Node, reached bool, open spec.Tasks) State {
	d.addObstacles(d.openTaskErrors(open)...)
	d.awaitsPersonsTasks = d.areTasksLeftToPerson(n, reached)
	switch {
	case d.awaitsPersonsTasks && d.hasAgent(n):
		d.waitOnceReached(reached, fmt.Sprintf("do the tasks that are left for you, from line %d of %s, and tick them", open[0].Line, open[0].File))
	case d.awaitsSetUp(n, reached):
		return Blocked
	case d.isBaselineInTheWay(n, reached):
		return Failed
	case d.in.Code.IsApart():
		d.waitOnceReached(reached, "do the tasks in the change's workspace, and tick them in "+open[0].File+" here")
	default:
		d.waitOnceReached(reached, "do the tasks and tick them in "+open[0].File)
	}
	return Ready
}

// awaitRevision is for code that a person has sent back. The agent also gets what failed when it was to land.
func (d *decider) awaitRevision(n Node, reached bool) State {
	const text, fix = "the code has been sent back", "Have it revised, or untick the box."
	d.addObstacles(d.errorAtBox(n.ID.Box(approvals.Revise), diag.RevisionRequested, text, fix))
	switch {
	case d.awaitsSetUp(n, reached):
		return Blocked
	case d.isBaselineInTheWay(n, reached):
		return Failed
	}
	d.waitOnceReached(reached, "revise the code as the notes ask")
	d.readVerification(d.in.Graph.NodeOfKind(Verifying))
	if landing := d.out.Local.Landing; landing != nil && landing.Failure != "" {
		d.out.commandOutput, d.out.failures = landing.Output, landing.Failures
	}
	return Ready
}

// hasNoTasksToGoBy reports whether only a person can say that the work is done: the task list has no boxes, or the schema has no such list.
func (d *decider) hasNoTasksToGoBy(apply Node) bool {
	if d.artifacts[apply.ID].hasText {
		return len(d.out.Tasks) == 0
	}
	return !slices.ContainsFunc(d.in.Graph.Nodes, d.in.Graph.WritesTasks)
}

func (d *decider) openTaskErrors(open spec.Tasks) (errors diag.Problems) {
	const most = 10
	for _, task := range open[:min(len(open), most)] {
		text := "this task is open: " + diag.Quote(task.Text)
		errors = append(errors, d.errorIn(task.File, task.Line, diag.OpenTask, text, "Do it and tick it, or archive with --force."))
	}
	return errors
}

// sendBackForRepair gives apply the problems that the verification found.
// It reports whether an agent is to repair them, and not a person.
func (d *decider) sendBackForRepair(apply Node) bool {
	verify := d.in.Graph.NodeOfKind(Verifying)
	found := d.readVerification(verify)
	if found.pending || found.blocker.ID != "" || d.in.Untrusted || d.force || d.isAsking(verify.ID) {
		return false
	}
	d.out.toFix[apply.ID] = found.problems()
	// A repair is of no use unless something can tell whether it has worked.
	canVerifyAgain := d.isDelegated(verify) || found.commandFailed
	return len(found.faults) > 0 && d.isDelegated(apply) && canVerifyAgain && d.out.Local.Repairs < maxRepairs
}
