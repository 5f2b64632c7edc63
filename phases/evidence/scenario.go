package evidence

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// State is how far a scenario has been shown to hold.
type State string

const (
	// Passed is a scenario whose cited tests all ran and passed.
	Passed State = "passed"
	// Failed has a cited test that failed, or a row which says that it is not met.
	Failed State = "failed"
	// Missing cites a test that is not among the results, or was skipped.
	Missing State = "missing"
	// Manual has other evidence, or cites tests where no results could be read.
	Manual State = "manual"
	// None has no row.
	None State = "none"
)

// Blocks reports whether a scenario in that state keeps its change from the archive.
func (s State) Blocks() bool { return s == Failed || s == Missing }

// byWeight lists the states so that of several rows for one scenario, the last decides.
var byWeight = []State{None, Manual, Passed, Missing, Failed}

// Scenario is one of a spec, with what a report and the tests say of it.
type Scenario struct {
	Domain      string `json:"domain"`
	Requirement string `json:"requirement"`
	Name        string `json:"scenario"`
	State       State  `json:"state"`
	// Tests are those that its rows cite, as they name them.
	Tests []string `json:"tests"`
	// Why explains a state that blocks, and Line is that of its row.
	Why  string `json:"why,omitempty"`
	Line int    `json:"line,omitempty"`
	// Row identifies a row that says that it is not met.
	Row spec.Digest `json:"row,omitempty"`
	// Text identifies its steps and its requirement's statement.
	Text spec.Digest `json:"text,omitempty"`
}

// ScenariosIn lists those of a spec, or of a part of one, with no evidence yet.
func ScenariosIn(domain string, document *spec.Document) (scenarios []Scenario) {
	for _, r := range document.Requirements {
		if r.SetAside {
			continue
		}
		statement := Gist(document.Text[r.Body:max(r.Body, r.End)])
		for _, part := range r.Parts {
			if part.Kind == spec.IsScenario {
				text := spec.DigestOf(statement, Gist(document.Text[part.Body:max(part.Body, part.End)]))
				scenarios = append(scenarios, Scenario{Domain: domain, Requirement: r.Name, Name: part.Name, State: None, Tests: []string{}, Text: text})
			}
		}
	}
	return scenarios
}

var notProse = spec.Pattern(`(?s)<!--.*?-->|\]\([^)]*\)|(?m)^\W*\(Previously\b[^\n]*`)

// Gist is what a text says, without the layout, comments and link targets that a merge may alter.
func Gist(text string) string {
	if strings.Contains(text, "<!--") || strings.Contains(text, "](") || strings.Contains(text, "(Previously") {
		text = notProse().ReplaceAllString(text, "]")
	}
	gist := make([]byte, 0, len(text))
	for i := range len(text) {
		isBullet := text[i] == '-' && (i+1 == len(text) || text[i+1] == ' ')
		if text[i] > ' ' && text[i] != '*' && text[i] != ']' && !isBullet {
			gist = append(gist, text[i])
		}
	}
	return string(gist)
}

// Judge gives each scenario its state. A row that blocks and is about none of them is added, under its own words.
func Judge(scenarios []Scenario, rows []Row, index *Index) []Scenario {
	judged := slices.Clone(scenarios)
	for i, positions := range link(scenarios, rows) {
		found := rows[i].judge(index)
		for _, position := range positions {
			judged[position].take(found)
		}
		if len(positions) == 0 && rows[i].Scenario != "" && found.State.Blocks() {
			found.Requirement, found.Name = diag.Shorten(rows[i].Requirement, 100), diag.Shorten(rows[i].Scenario, 100)
			judged = append(judged, found)
		}
	}
	return judged
}

// Claim is what a report that specwatch never checked says of a scenario.
type Claim struct {
	Scenario
	rows []Row
}

// Claims finds those of a report. A scenario that it does not say is met is left out, since it never had a proof to lose.
func Claims(scenarios []Scenario, rows []Row) []Claim {
	claims := make([]Claim, len(scenarios))
	for i, positions := range link(scenarios, rows) {
		for _, position := range positions {
			if rows[i].says <= saysPartlyMet {
				claims[position] = Claim{scenarios[position], append(claims[position].rows, rows[i])}
			}
		}
	}
	return slices.DeleteFunc(claims, func(c Claim) bool { return len(c.rows) == 0 })
}

// Judge gives the scenario its tests, and its state by some results.
func (c Claim) Judge(index *Index) Scenario {
	for _, row := range c.rows {
		c.take(row.judge(index))
	}
	return c.Scenario
}

// IsWhole is false where the report itself says that the scenario is only partly covered.
func (c Claim) IsWhole() bool {
	return slices.ContainsFunc(c.rows, func(row Row) bool { return row.says == saysMet })
}

func (s *Scenario) take(row Scenario) {
	for _, test := range row.Tests {
		if !slices.Contains(s.Tests, test) {
			s.Tests = append(slices.Clip(s.Tests), test)
		}
	}
	if slices.Index(byWeight, row.State) > slices.Index(byWeight, s.State) {
		s.State, s.Why, s.Line, s.Row = row.State, row.Why, row.Line, row.Row
	}
}

func (r Row) judge(index *Index) Scenario {
	found := Scenario{State: Manual, Tests: []string{}, Line: r.Line}
	if r.says == saysNothing || strings.Join(r.evidence, "") == "" {
		found.State = None
	}
	isAllChecked := r.says == saysMet
	for _, c := range r.citations() {
		state, why := index.check(c)
		if state != None {
			found.take(Scenario{State: state, Why: why, Tests: []string{c.name}, Line: r.Line})
		}
		isAllChecked = isAllChecked && state != Manual
	}
	if found.State == Passed && !isAllChecked {
		found.State = Manual
	}
	if r.says == saysUnmet && found.State != Failed {
		found.State, found.Why, found.Row = Failed, "its row says that it is not met", spec.DigestOf(r.evidence...)
	}
	return found
}

// check says what has become of a cited test. It gives None for something that is no test.
func (x *Index) check(c citation) (state State, why string) {
	tests := x.find(c)
	withOutcome := func(outcome Outcome) int {
		return slices.IndexFunc(tests, func(t Test) bool { return t.Outcome == outcome })
	}
	switch {
	case withOutcome(TestFailed) >= 0:
		return Failed, "its test " + diag.Quote(tests[withOutcome(TestFailed)].Name) + " failed"
	case withOutcome(TestPassed) >= 0 && c.isGo() && strings.Contains(c.name, "/") && !slices.ContainsFunc(tests, isSubtest):
		return Manual, "" // it may be a case of a table, which the results cannot show
	case withOutcome(TestPassed) >= 0:
		return Passed, ""
	case len(tests) > 0:
		return Missing, "its test " + diag.Quote(c.name) + " was skipped"
	case !c.isCertain:
		return None, ""
	case !x.couldHave(c):
		return Manual, ""
	}
	why = "no test " + diag.Quote(c.name) + " ran"
	if len(x.Broken) > 0 {
		return Failed, why + ", and the tests of " + diag.Quote(x.Broken[0]) + " could not start"
	}
	if nearest := x.nearest(c); nearest != "" {
		why += "; the nearest is " + diag.Quote(nearest)
	}
	return Missing, why
}

func isSubtest(t Test) bool { return strings.Contains(t.Name, "/") || t.Language != Go }

// Recheck says what has become of the tests that once proved a scenario. It gives Manual where the results cannot tell.
func (x *Index) Recheck(tests []string) Scenario {
	found := Scenario{State: None}
	isAllChecked := true
	for _, name := range tests {
		state, why := x.check(citation{name: name, isCertain: true})
		found.take(Scenario{State: state, Why: why})
		isAllChecked = isAllChecked && state != Manual
	}
	if found.State == Passed && !isAllChecked {
		found.State = Manual
	}
	return found
}

// Summary counts some scenarios by their state, for people. It is "" with none.
func Summary(scenarios []Scenario) string {
	counts := map[State]int{}
	for _, s := range scenarios {
		counts[s.State]++
	}
	if len(scenarios) == 0 {
		return ""
	}
	parts := []string{fmt.Sprintf("%d of %d %s a passing test", counts[Passed], len(scenarios), plural(len(scenarios), "scenario has", "scenarios have"))}
	for _, state := range []struct {
		State
		one, many string
	}{
		{Manual, "was checked by reading", "were checked by reading"},
		{Failed, "has failed", "have failed"},
		{Missing, "cites a test that did not run", "cite a test that did not run"},
		{None, "has no evidence", "have no evidence"},
	} {
		if count := counts[state.State]; count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", plural(count, state.one, state.many)))
		}
	}
	return strings.Join(parts, ", ")
}

func plural(count int, one, many string) string {
	if count == 1 {
		return one
	}
	return many
}
