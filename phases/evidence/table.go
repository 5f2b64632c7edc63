package evidence

import (
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// Row is a line of a verify report's table that is about a scenario, or about a whole requirement.
type Row struct {
	Line                  int
	Requirement, Scenario string
	namesRequirement      bool
	// evidence are its other cells.
	evidence []string
	says     claim
}

// claim is what a row says of itself.
type claim int

const (
	saysMet claim = iota
	saysPartlyMet
	saysNothing
	saysUnmet
)

var (
	scenarioHeader    = spec.Pattern(`(?i)^(?:spec |covered )?(?:scenario|escenario|cenário|scénario|szenario|场景)`)
	requirementHeader = spec.Pattern(`(?i)^(?:spec |delta )?(?:requirement|req\b|requisito|requerimiento|exigence|anforderung|需求)`)
	resultHeader      = spec.Pattern(`(?i)^(?:met|result|status|verdict|complian|pass|ok\b|outcome|satisfied|verified|` +
		`holds|works|implemented|correct|covered\??$|estado|cumple|结果|状态)`)
	idleHeader   = spec.Pattern(`(?i)^(?:#|no\.?|id|domain|spec|capability|title|expected|given|when|then)$`)
	alsoEvidence = spec.Pattern(`evidence|test|coverage`)

	unmet = spec.Pattern(`(?i)^\W*(?:no\W*$|no\s*[,.:;(—–-]|false\b|n$|(?:not yet|never|nope|non|nein|não|否)\W*$|0/[1-9]|does(?: not|n.t) (?:hold|work|pass|comply)|` +
		`fail|unmet|not\W(?:met|satisf|implem|compl|pass|done|ok|cover)|` +
		`non.?compl|missing|violat|critical|falla|no cumple|未通过|失败|不通过)|^\s*[❌✗✘✖🔴⛔]|^\[ \]$`)
	partly   = spec.Pattern(`(?i)^\W*(?:partial|partly|parcial|部分)|^\s*[⚠🟡]`)
	untested = spec.Pattern(`(?i)^\W*(?:untested|not (?:tested|verified|checked|run)|unverified|pending|todo|deferred|unknown)`)
	// failsAsMeant opens like a failure, and is what the scenario asks for.
	failsAsMeant = spec.Pattern(`(?i)^\W*fails? (?:closed|open|fast|safe|gracefully|as (?:expected|specified))`)
	// hedged is a cell that is neither plainly met nor plainly not.
	hedged         = spec.Pattern(`(?i)^\[ \]|\b(?:no|not|fail\w*) (?:for|on)\b|\b(?:but|except)\b|^[^,.;:(—–]*\b(?:not|never)\b`)
	isOfEarlierRun = spec.Pattern(`(?i)red phase|before the (?:fix|change)|previous (?:verdict|run|findings|verification)`)
	emphasis       = strings.NewReplacer("**", "", "<br>", "; ", "<br/>", "; ", "<br />", "; ", "&gt;", ">", "&lt;", "<", `\_`, "_", "\u00a0", " ")
)

// RowsOf reads a report's tables of scenarios and of requirements: ours, Agent Teams Lite's, or any with such columns.
func RowsOf(report string) (rows []Row) {
	for _, table := range spec.ReportTables(report) {
		columns := columnsOf(table.Header)
		hasScenarios := slices.Contains(columns, ofScenarios) || slices.Contains(columns, ofScenariosOrCounts)
		hasRequirements := slices.Contains(columns, ofRequirements)
		if !hasScenarios && !hasRequirements || isOfEarlierRun().MatchString(table.Heading) {
			continue
		}
		above := Row{Requirement: table.Heading}
		for _, line := range table.Rows {
			row := Row{Line: line.Number, Requirement: above.Requirement}
			for i, cell := range line.Cells {
				kind := ofEvidence
				if i < len(columns) {
					kind = columns[i]
				}
				row.read(strings.TrimSpace(emphasis.Replace(cell)), kind)
			}
			// A row with no titles goes on with the one above.
			if hasScenarios && row.Scenario == "" && !row.namesRequirement && strings.Join(row.evidence, "") != "" {
				row.Scenario = above.Scenario
			}
			above = row
			if row.Scenario != "" || !hasScenarios && row.Requirement != table.Heading || len(row.evidence) > 0 && hasRequirements {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// column is what the cells under a title hold.
type column int

const (
	ofEvidence column = iota
	ofRequirements
	ofScenarios
	// ofScenariosOrCounts is titled in the plural, and may only say how many a requirement has.
	ofScenariosOrCounts
	ofResults
	ofNoInterest
)

func columnsOf(header []string) (columns []column) {
	for _, title := range header {
		title = strings.ToLower(strings.Trim(title, " *_`"))
		kind := ofEvidence
		switch {
		case title == "requirement" && slices.Contains(columns, ofRequirements):
			kind, columns[slices.Index(columns, ofRequirements)] = ofRequirements, ofNoInterest // "Req" has only numbered them
		case requirementHeader().MatchString(title) && !slices.Contains(columns, ofRequirements):
			kind = ofRequirements
		case scenarioHeader().MatchString(title) && !alsoEvidence().MatchString(title) && !slices.Contains(columns, ofScenarios):
			kind = ofScenarios
			if strings.HasSuffix(title, "s") {
				kind = ofScenariosOrCounts
			}
		case resultHeader().MatchString(title):
			kind = ofResults
		case idleHeader().MatchString(title):
			kind = ofNoInterest
		}
		columns = append(columns, kind)
	}
	return columns
}

func (r *Row) read(cell string, kind column) {
	isCount := kind == ofScenariosOrCounts && strings.Trim(cell, "0123456789/ ") == ""
	switch {
	case kind == ofRequirements && keyOf(cell) != "":
		r.Requirement, r.namesRequirement = cell, true // one that is left empty is as in the row above
	case kind == ofScenarios, kind == ofScenariosOrCounts && !isCount:
		r.Scenario = cell
	case kind == ofResults:
		r.says = max(r.says, claimOf(cell))
		r.evidence = append(r.evidence, cell)
	case kind == ofEvidence:
		r.evidence = append(r.evidence, cell)
	}
}

func claimOf(cell string) claim {
	switch {
	case strings.HasPrefix(cell, "✅"), cell == "yes", failsAsMeant().MatchString(cell):
		return saysMet
	case unmet().MatchString(cell):
		return saysUnmet
	case untested().MatchString(cell):
		return saysNothing
	case partly().MatchString(cell), hedged().MatchString(cell):
		return saysPartlyMet
	}
	return saysMet
}

func (r Row) citations() (all []citation) {
	for _, cell := range r.evidence {
		all = append(all, citationsIn(cell)...)
	}
	return all
}
