package phases

import (
	"fmt"
	"slices"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// apply is the rule for the phase that works through the task list.
func (d *decider) apply(n Node, reached bool) State {
	if !d.artifacts[n.ID].hasText {
		return d.applyWithoutTasks(n, reached)
	}
	list, open := d.in.Graph.TaskList, d.out.Tasks.Open()
	switch {
	case d.taskProblems.Block():
		d.waitOnceReached(reached, "fix the problems in "+list, d.taskProblems...)
		return Ready
	case len(open) > 0 && d.force:
		waiver := fmt.Sprintf("%d of %d tasks were open, the first on line %d of %s", len(open), len(d.out.Tasks), open[0].Line, list)
		d.out.Waived = append(d.out.Waived, waiver)
	case len(open) > 0:
		d.waitOnceReached(reached, "do the tasks and tick them in "+list, d.openTaskErrors(open)...)
		return Ready
	case reached && d.sendBackForRepair(n):
		d.waitFor("repair what the verification found", d.out.toFix[n.ID]...)
		return Ready
	}
	return d.signOffIfGated(n, reached)
}

// applyWithoutTasks is the rule where there is no task list.
func (d *decider) applyWithoutTasks(n Node, reached bool) State {
	schemaHasTaskPhase := slices.ContainsFunc(d.in.Graph.Nodes, func(other Node) bool {
		return other.Kind == Planning && other.Artifact.Matches(d.in.Graph.TaskList)
	})
	switch {
	case !schemaHasTaskPhase:
		return d.signOff(n, reached) // only a person can say that the work is done
	case reached:
		return Skipped // as the tasks phase was
	}
	return Blocked
}

func (d *decider) openTaskErrors(open spec.Tasks) (errors diag.Problems) {
	const most = 10
	for _, task := range open[:min(len(open), most)] {
		text := "this task is open: " + diag.Quote(task.Text)
		errors = append(errors, d.errorIn(d.in.Graph.TaskList, task.Line, diag.OpenTask, text, "Do it and tick it, or archive with --force."))
	}
	return errors
}

// sendBackForRepair gives apply the problems that the verification found.
// It reports whether an agent is to repair them, and not a person.
func (d *decider) sendBackForRepair(apply Node) bool {
	verify := d.in.Graph.NodeOfKind(Verifying)
	found := d.readVerification(verify)
	if found.pending || d.in.Untrusted || d.force {
		return false
	}
	d.out.toFix[apply.ID] = found.faults
	// A repair is of no use unless something can tell whether it has worked.
	canVerifyAgain := d.isDelegated(verify) || found.commandFailed
	return len(found.faults) > 0 && d.isDelegated(apply) && canVerifyAgain && d.out.Local.Repairs < maxRepairs
}
