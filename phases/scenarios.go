package phases

import (
	"fmt"
	"slices"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/evidence"
)

// judgeScenarios ties each scenario that the change adds or modifies to the tests that its report cites.
func (d *decider) judgeScenarios(verify Node) {
	for _, effect := range d.out.Merge.Effects {
		if effect.Op == spec.Added || effect.Op == spec.Modified {
			d.out.Scenarios = append(d.out.Scenarios, evidence.ScenariosIn(string(effect.Domain), spec.Parse(effect.After))...)
		}
	}
	report := d.artifacts[verify.ID]
	if len(report.files) == 0 {
		return
	}
	subject := []string{string(report.digest)}
	for _, s := range d.out.Scenarios {
		subject = append(subject, s.Domain, s.Requirement, s.Name, string(s.Text))
	}
	links := evidence.Links{Subject: spec.DigestOf(subject...)}
	isDue := d.commandsDue(verify)
	if d.in.Commands != "" && !isDue {
		links.Results = d.out.Local.Checks.Results
	}
	// Until the commands have run here, the last results stand, from whichever clone.
	recorded := d.in.Recorded.Links
	if recorded != nil && recorded.Subject == links.Subject && (isDue || recorded.Results == links.Results) {
		links = *recorded
	} else if index, isKept := d.in.Results(links.Results); isKept {
		links.Scenarios = evidence.Judge(d.out.Scenarios, evidence.RowsOf(d.reportText()), index)
	} else {
		d.out.Local.Checks = nil // its results have been deleted, so the commands run again
		return
	}
	d.out.Evidence.Links, d.out.Scenarios = &links, links.Scenarios
}

// judgeScenariosAfter judges them again by the tests of a landing, and says which have lost their proof in the merge.
func (d *decider) judgeScenariosAfter(landing Landing) (scenarios []evidence.Scenario, lost []string) {
	links := d.out.Evidence.Links
	if links == nil || landing.Results == "" || landing.Results == links.Results {
		return nil, nil
	}
	index, isKept := d.in.Results(landing.Results)
	if !isKept {
		return nil, nil
	}
	scenarios = slices.Clone(links.Scenarios)
	for i, s := range scenarios {
		if s.State != evidence.Passed {
			continue
		}
		if now := index.Recheck(s.Tests); now.State.Blocks() {
			scenarios[i].State, scenarios[i].Why = now.State, now.Why
			lost = append(lost, describeScenario(s)+" has lost its proof: "+now.Why)
		}
	}
	return scenarios, lost
}

// findBlockingScenarios gives a finding for each scenario that has failed or lacks its test. Past a few, they share one.
func (d *decider) findBlockingScenarios() (findings []scenarioFinding) {
	const most = 20
	const fix = "Mend the code, the test or the report's row."
	blocking := slices.DeleteFunc(slices.Clone(d.out.Scenarios), func(s evidence.Scenario) bool { return !s.State.Blocks() })
	taken := map[FindingID]bool{}
	for _, s := range blocking[:min(len(blocking), most)] {
		id := FindingID(spec.Slug("scenario " + diag.Shorten(s.Name, 40)))
		for base, n := id, 2; taken[id]; n++ {
			id = FindingID(fmt.Sprint(base, "-", n))
		}
		taken[id] = true
		findings = append(findings, scenarioFinding{d.addFinding(id, describeScenario(s)+": "+s.Why, fix, s.Text, s.Row), s})
	}
	if rest := blocking[min(len(blocking), most):]; len(rest) > 0 {
		var reasons []string
		for _, s := range rest {
			reasons = append(reasons, s.Name, s.Why)
		}
		text := fmt.Sprintf("%d more scenarios have failed or cite a test that did not run; specwatch status --json lists them", len(rest))
		findings = append(findings, scenarioFinding{d.addFinding(MoreScenarios, text, fix, spec.DigestOf(reasons...)), rest[0]})
	}
	return findings
}

type scenarioFinding struct {
	Finding
	scenario evidence.Scenario
}

func describeScenario(s evidence.Scenario) string {
	if s.Requirement == "" || s.Domain == "" {
		return "the scenario " + diag.Quote(s.Name)
	}
	return "the scenario " + diag.Quote(s.Name) + " of " + diag.Quote(s.Requirement)
}

// tableProblems are what a verify agent can put right by itself: scenarios with no row, and tests that did not run.
func (d *decider) tableProblems() (problems diag.Problems) {
	for _, s := range d.out.Scenarios {
		if s.State == evidence.None {
			text := describeScenario(s) + " has no row in the table"
			problems = append(problems, d.errorIn(openspec.VerifyReportFile, 0, diag.Unproven, text, "Add one, under the spec's own title."))
		}
	}
	for _, found := range d.found.scenarios {
		if found.scenario.State == evidence.Missing && !found.Waived {
			const fix = "Cite a test that ran, or say that the scenario is not met."
			problems = append(problems, d.errorIn(openspec.VerifyReportFile, found.scenario.Line, diag.Unproven, found.Text, fix))
		}
	}
	return problems
}

// evidenceDetails are the lines in which a gate says how far the change has been shown to work.
func (d *decider) evidenceDetails() (lines []string) {
	if summary := evidence.Summary(d.out.Scenarios); summary != "" {
		lines = append(lines, summary+".")
	}
	if checks := d.out.Checked; checks != nil {
		lines = append(lines, checks.remarks(d.failsAsBefore(*checks))...)
	}
	const most = 10
	warnings := spec.ReportWarnings(d.reportText())
	for _, warning := range warnings[:min(len(warnings), most)] {
		lines = append(lines, "The report warns: "+diag.Shorten(warning, 300))
	}
	if len(warnings) > most {
		lines = append(lines, fmt.Sprintf("The report has %d more warnings.", len(warnings)-most))
	}
	return lines
}
