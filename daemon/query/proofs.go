package query

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases/evidence"
)

// tracer gathers what the archived changes say of the main specs' scenarios.
type tracer struct {
	*change.Reader
	domains []merge.Domain
	// scenarios are those of each main spec, and proofs what has been said of any, oldest first.
	scenarios map[merge.Domain][]evidence.Scenario
	proofs    map[merge.Domain][]proof
	// byName finds the main specs that have a requirement and a scenario of some names.
	byName map[[2]string][]merge.Domain
	// index has the last run's results, and hasRunSince the archives that were there for it.
	index       *evidence.Index
	hasRunSince map[openspec.Name]bool
}

// proof is a scenario as an archived change left it.
type proof struct {
	evidence.Scenario
	folder openspec.Name
	// claim is set where it comes from a report alone.
	claim *evidence.Claim
}

func newTracer(r *change.Reader, domains []merge.Domain, index *evidence.Index, archives []openspec.Name) *tracer {
	t := &tracer{
		Reader: r, domains: domains, index: index,
		scenarios: map[merge.Domain][]evidence.Scenario{}, proofs: map[merge.Domain][]proof{}, hasRunSince: map[openspec.Name]bool{},
	}
	for _, folder := range archives {
		t.hasRunSince[folder] = true
	}
	scenariosOf := func(domain merge.Domain) []evidence.Scenario {
		if document := r.Specs.Main(domain).Document; document != nil {
			return evidence.ScenariosIn(string(domain), document)
		}
		return nil
	}
	for i, scenarios := range openspec.Each(domains, scenariosOf) {
		t.scenarios[domains[i]] = scenarios
	}
	return t
}

func (t *tracer) readArchives(folders []openspec.Name) {
	byLowerCase := map[string]merge.Domain{}
	for _, domain := range t.domains {
		byLowerCase[strings.ToLower(string(domain))] = domain
	}
	for _, proofs := range t.inOrder(openspec.Each(folders, t.proofsIn)) {
		for _, p := range proofs {
			if domain, isTraced := byLowerCase[strings.ToLower(p.Domain)]; isTraced {
				t.proofs[domain] = append(t.proofs[domain], p)
				continue
			}
			// A delta's place may name no domain, or one that has since been merged into another.
			for _, domain := range t.domainsWith(p) {
				t.proofs[domain] = append(t.proofs[domain], p)
			}
		}
	}
}

// inOrder sorts the archives that have proofs. Their folders give only the day, so those of one day that have the same scenario go by their receipts.
func (t *tracer) inOrder(archives [][]proof) [][]proof {
	archives = slices.DeleteFunc(archives, func(proofs []proof) bool { return len(proofs) == 0 })
	type subject struct{ date, domain, requirement string }
	first := map[subject]openspec.Name{}
	times := map[openspec.Name]time.Time{}
	for _, proofs := range archives {
		folder := proofs[0].folder
		date, _ := openspec.SplitDate(folder)
		for _, p := range proofs {
			key := subject{date, p.Domain, p.Requirement}
			if other, isShared := first[key]; !isShared {
				first[key] = folder
			} else if other != folder && times[folder].IsZero() {
				times[other], times[folder] = t.Tree.Receipt(other).ArchivedAt, t.Tree.Receipt(folder).ArchivedAt
			}
		}
	}
	slices.SortStableFunc(archives, func(a, b []proof) int {
		dateOfA, _ := openspec.SplitDate(a[0].folder)
		dateOfB, _ := openspec.SplitDate(b[0].folder)
		return cmp.Or(cmp.Compare(dateOfA, dateOfB), times[a[0].folder].Compare(times[b[0].folder]))
	})
	return archives
}

func (t *tracer) domainsWith(p proof) []merge.Domain {
	if t.byName == nil {
		t.byName = map[[2]string][]merge.Domain{}
		for _, domain := range t.domains {
			for _, s := range t.scenarios[domain] {
				key := [2]string{s.Requirement, s.Name}
				t.byName[key] = append(t.byName[key], domain)
			}
		}
	}
	if p.Domain != "" && t.Specs.Main(merge.Domain(p.Domain)).Document != nil {
		return nil // it is that spec's, which is not being traced
	}
	return t.byName[[2]string{p.Requirement, p.Name}]
}

// proofsIn reads an archived change's .evidence.json, or else the table of its report. What cannot be read proves nothing.
func (t *tracer) proofsIn(folder openspec.Name) (proofs []proof) {
	file, _ := t.Tree.Read(folder.Archived(openspec.EvidenceFile), disk.MaxParsed)
	if record, _ := evidence.Parse(file.Text()); record.Links != nil {
		for _, s := range record.Links.Scenarios {
			if s.State != evidence.None {
				proofs = append(proofs, proof{Scenario: s, folder: folder})
			}
		}
		return proofs
	}
	report, _ := t.Tree.Read(folder.Archived(openspec.VerifyReportFile), disk.MaxParsed)
	rows := evidence.RowsOf(report.Text())
	if len(rows) == 0 {
		return nil
	}
	var scenarios []evidence.Scenario
	for _, source := range t.Tree.Deltas(folder.ArchivedDir(), openspec.Among{}) {
		scenarios = append(scenarios, evidence.ScenariosIn(string(source.Domain), spec.Parse(source.Text))...)
	}
	for _, claim := range evidence.Claims(scenarios, rows) {
		proofs = append(proofs, proof{Scenario: claim.Scenario, folder: folder, claim: &claim})
	}
	return proofs
}

// withTests reads the row of a proof that comes from a report. Most are never needed, since a later one stands for them.
func (t *tracer) withTests(p proof) proof {
	switch {
	case p.claim == nil:
	case t.hasRunSince[p.folder]:
		p.Scenario = p.claim.Judge(t.index)
	default:
		p.Scenario = p.claim.Judge(noResults)
	}
	return p
}

var noResults = evidence.IndexOf(evidence.Results{})
