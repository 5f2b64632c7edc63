package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"specwatch/daemon/workspace"
	"specwatch/openspec"
	"specwatch/phases/approvals"
)

// archiveReport is the text of archive-report.md.
func (r *Reader) archiveReport(ctx context.Context, v *View, plan *workspace.Plan, now time.Time) string {
	var report strings.Builder
	fmt.Fprintf(&report, "# Archive report: %s\n\n", approvals.OneLine(string(v.Change.Name)))
	fmt.Fprintf(&report, "Archived at %s by %s.", now.Format(openspec.ReportTime), approvals.OneLine(r.engine.identity(ctx).Name))
	if tasks := v.Decision.Tasks; len(tasks) > 0 {
		fmt.Fprintf(&report, " %d of %d tasks were done.", tasks.Done(), len(tasks))
	}
	report.WriteString("\n")
	section := func(title string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&report, "\n## %s\n\n", title)
		}
		for _, item := range items {
			report.WriteString("- " + approvals.OneLine(item) + "\n")
		}
	}
	section("Specs", v.reportMerge())
	section("Answers", v.reportAnswers())
	section("Code", r.reportCode(v, plan))
	section("Scenarios", v.reportScenarios())
	section("Commands that passed on the final code", r.reportCommands(v, plan))
	section("Approvals", v.reportTicks())
	section("Waived", v.reportWaivers())
	section("Waived at the archive", v.Decision.Waived)
	section("Set aside", v.reportAsides())
	section("Warnings", v.reportWarnings())
	return report.String()
}

func (v *View) reportMerge() (lines []string) {
	for _, effect := range v.Decision.Merge.Effects {
		lines = append(lines, strings.Join(append([]string{effect.String()}, effect.Notes...), " "))
	}
	for _, rewrite := range v.Decision.Merge.Rewrites {
		if rewrite.Before == "" {
			lines = append(lines, "created "+rewrite.File)
		} else if rewrite.After == "" {
			lines = append(lines, "deleted "+rewrite.File)
		}
	}
	if len(lines) == 0 {
		return []string{"No spec changed."}
	}
	return lines
}

func (v *View) reportAnswers() (lines []string) {
	for _, q := range v.Decision.Merge.Questions {
		lines = append(lines, fmt.Sprintf("%s=%s: %s", q.ID, q.Answer, q.Text))
	}
	for _, q := range v.Decision.Answers() {
		lines = append(lines, fmt.Sprintf("%s asked: %s The answer: %s", q.Phase, q.Text, q.Answer))
	}
	return lines
}

func (r *Reader) reportCode(v *View, plan *workspace.Plan) []string {
	if plan == nil && v.Code.IsMissing {
		return []string{"The clone that archived the change did not have its code, so none has landed."}
	}
	if plan == nil {
		return fileLines(v.Code.Code)
	}
	later, uncommitted := r.untested(plan)
	lines := append(fileLines(plan.Code), later, uncommitted)
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

func (v *View) reportScenarios() []string {
	lines := slices.Clone(v.Decision.EvidenceLines)
	for _, s := range v.Decision.Scenarios {
		line := fmt.Sprintf("%s / %s / %s: %s", s.Domain, s.Requirement, s.Name, s.State)
		if len(s.Tests) > 0 {
			line += " (" + strings.Join(s.Tests, ", ") + ")"
		}
		lines = append(lines, strings.TrimLeft(line, " /"))
	}
	return lines
}

func (v *View) reportWaivers() (lines []string) {
	for _, finding := range v.Decision.Findings {
		if finding.Waived {
			lines = append(lines, fmt.Sprintf("%s: %s. The reason given: %s", finding.ID, finding.Text, finding.Note))
		}
	}
	return lines
}

func (v *View) reportAsides() (lines []string) {
	for _, aside := range v.Decision.Local.Asides {
		lines = append(lines, aside.Lines()...)
	}
	return lines
}

func (r *Reader) reportCommands(v *View, plan *workspace.Plan) (lines []string) {
	checks := v.Decision.Local.Checks
	if plan != nil {
		checks = &v.Decision.Local.Landing.Checks
	}
	if checks == nil || checks.Failure != "" || r.Policy().CommandsAwaitTrust() {
		return nil
	}
	for _, command := range r.Policy().Commands() {
		lines = append(lines, string(command))
	}
	return lines
}

// reportTicks says who ticked what. Git is not asked, since a squash or a rebase has another author than the tick.
func (v *View) reportTicks() (lines []string) {
	for _, tick := range v.Decision.Local.Ticks {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", tick.Label, tick.Digest, cmp.Or(tick.By, "unknown, as the tick has no name")))
	}
	return lines
}

func (v *View) reportWarnings() (lines []string) {
	for _, problem := range v.Decision.Invalid {
		lines = append(lines, v.Change.Local(problem.Where())+": "+problem.Message)
	}
	return lines
}
