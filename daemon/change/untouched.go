package change

import (
	"fmt"
	"slices"

	"specwatch/openspec"
	"specwatch/openspec/diag"
)

// isUntouched reports whether a change has only ever been worked on with other tools.
func (v *View) isUntouched() bool { return !v.State.Live && !v.Change.Has(openspec.ApprovalsFile) }

// nextForUntouched goes by how far the work has got. None of its gates has a tick, so by those it would always be the first.
func (v *View) nextForUntouched() string {
	decision, name := v.Decision, string(v.Change.Name)
	open := len(decision.Tasks.Open())
	hasFailingReport := slices.ContainsFunc(decision.Objections(v.Graph), func(p diag.Problem) bool { return p.Code == diag.VerificationFailed })
	switch {
	case decision.Invalid.Block():
		return "fix its errors, which specwatch validate " + name + " lists"
	case decision.Tasks.Done() == 0 || len(v.foundation.direct) > 0:
		return decision.Approvals.Next
	case open == 1:
		return "do its last open task"
	case open > 1:
		return fmt.Sprintf("do its %d open tasks", open)
	case hasFailingReport:
		return "mend what " + openspec.VerifyReportFile + " found, or run specwatch archive " + name + " --force"
	case len(decision.Merge.Open()) > 0:
		return "run specwatch archive " + name + ", and answer its questions"
	}
	return "run specwatch archive " + name
}
