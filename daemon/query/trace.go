package query

import (
	"context"
	"slices"
	"time"

	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases/evidence"
)

// Standing is how far a scenario of a main spec is proven today.
type Standing string

const (
	// Proven has tests that passed when its change was archived, and at the last run since.
	Proven Standing = "proven"
	// Failing and Gone have lost that proof: a test fails, or no longer runs.
	Failing Standing = "failing"
	Gone    Standing = "gone"
	// Edited was proven for other text.
	Edited Standing = "edited"
	// Read was checked by reading, and has no test.
	Read     Standing = "manual"
	Unproven Standing = "unproven"
)

// Standings lists them, the best first.
var Standings = []Standing{Proven, Read, Edited, Gone, Failing, Unproven}

// TracedScenario is one of a main spec, with its proof.
type TracedScenario struct {
	Requirement string   `json:"requirement"`
	Scenario    string   `json:"scenario"`
	State       Standing `json:"state"`
	Tests       []string `json:"tests"`
	// Change is the archived folder that has the proof, and Why says how that was lost.
	Change openspec.Name `json:"change,omitempty"`
	Why    string        `json:"why,omitempty"`
	// IsChecked is false for tests that a report from before specwatch cites, and that no run has confirmed.
	IsChecked bool `json:"checked"`
}

// TracedDomain is one main spec.
type TracedDomain struct {
	Domain    merge.Domain     `json:"domain"`
	Scenarios []TracedScenario `json:"scenarios"`
}

// Count is how many of its scenarios stand so.
func (d TracedDomain) Count(standings ...Standing) (count int) {
	for _, s := range d.Scenarios {
		if slices.Contains(standings, s.State) {
			count++
		}
	}
	return count
}

// Trace ties the main specs to their tests.
type Trace struct {
	Domains []TracedDomain `json:"domains"`
	// Run is the last run of the commands for a trace, if there has been one.
	Run *TraceRun `json:"run,omitempty"`
}

// TraceRun is such a run.
type TraceRun struct {
	At      time.Time `json:"at"`
	Tests   int       `json:"tests"`
	Failure string    `json:"failure,omitempty"`
	Notes   []string  `json:"notes,omitempty"`
	Log     string    `json:"log"`
}

// HasLostProof reports whether a test that proved a scenario fails or is gone, or the commands failed before any could tell.
func (t Trace) HasLostProof() bool {
	isUnknown := t.Run != nil && t.Run.Failure != "" && t.Run.Tests == 0
	return isUnknown || slices.ContainsFunc(t.Domains, func(d TracedDomain) bool { return d.Count(Failing, Gone) > 0 })
}

// Trace reads the proofs of one main spec, or with "" of all.
func (q *Queries) Trace(ctx context.Context, domain string) (Trace, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Trace, error) {
		if domain == "" {
			folders, err := r.Tree.Archives()
			return traceOf(r, r.Specs.Domains(), folders), err
		}
		main := r.FindSpec(domain)
		if main.Document == nil {
			return Trace{Domains: []TracedDomain{}}, r.NoSuchSpec(domain)
		}
		folders, err := r.ArchivesBearingOn(main.Domain)
		return traceOf(r, []merge.Domain{main.Domain}, folders), err
	})
}

// traceOf looks for the proofs of some main specs in some archived folders.
func traceOf(r *change.Reader, domains []merge.Domain, folders []openspec.Name) Trace {
	var trace Trace
	last, _ := state.Load[state.TraceRun](r.State, state.TraceFile) // without it, there are only the archives' own results
	results, isKept := r.Results(last.Results)
	if !last.At.IsZero() && isKept {
		trace.Run = &TraceRun{At: last.At, Tests: len(results.Tests), Failure: last.Failure, Notes: last.Notes, Log: last.Log}
	}
	t := newTracer(r, domains, evidence.IndexOf(results), last.Archives)
	t.readArchives(folders)
	trace.Domains = change.NotNil(openspec.Each(domains, t.trace))
	return trace
}

// trace gives each scenario of a main spec the latest proof of its text, or else the latest of any text.
func (t *tracer) trace(domain merge.Domain) TracedDomain {
	traced := TracedDomain{Domain: domain, Scenarios: []TracedScenario{}}
	byName := map[string][]proof{}
	for _, p := range t.proofs[domain] {
		byName[spec.Fold(p.Name)] = append(byName[spec.Fold(p.Name)], p)
	}
	for _, s := range t.scenarios[domain] {
		found := TracedScenario{Requirement: s.Requirement, Scenario: s.Name, State: Unproven, Tests: []string{}}
		for _, p := range slices.Backward(byName[spec.Fold(s.Name)]) {
			if p.Text == s.Text {
				p = t.withTests(p)
				found.State, found.Why, found.IsChecked = t.standingOf(p)
				found.Tests, found.Change = p.Tests, p.folder
				break
			}
			if found.State != Unproven || p.State.Blocks() || !t.couldBeEarlierName(domain, p.Requirement, s) {
				continue
			}
			if p = t.withTests(p); len(p.Tests) > 0 {
				found.State, found.Tests, found.Change = Edited, p.Tests, p.folder
			}
		}
		traced.Scenarios = append(traced.Scenarios, found)
	}
	return traced
}

// couldBeEarlierName reports whether a scenario may have been under a requirement of some name. One that is gone may have been renamed.
func (t *tracer) couldBeEarlierName(domain merge.Domain, requirement string, s evidence.Scenario) bool {
	if requirement == s.Requirement || spec.SplitName(requirement).Resembles(spec.SplitName(s.Requirement)) {
		return true
	}
	return !slices.ContainsFunc(t.scenarios[domain], func(other evidence.Scenario) bool {
		return other.Requirement == requirement || other.Name == s.Name && other.Requirement != s.Requirement
	})
}

func (t *tracer) standingOf(p proof) (standing Standing, why string, isChecked bool) {
	now, isOnlyCited := p.Scenario, p.claim != nil
	if !isOnlyCited && p.State.Blocks() {
		return Unproven, "at its archive, " + p.Why, false
	}
	if !isOnlyCited && len(p.Tests) > 0 && t.hasRunSince[p.folder] {
		if again := t.index.Recheck(p.Tests); again.State != evidence.Manual {
			now = again
		}
	}
	switch {
	case now.State == evidence.Failed:
		return Failing, now.Why, true
	case now.State == evidence.Missing:
		return Gone, now.Why, true
	case now.State == evidence.Passed && (p.State == evidence.Passed || isOnlyCited):
		return Proven, "", true
	case isOnlyCited && len(p.Tests) > 0 && p.claim.IsWhole():
		return Proven, "", false
	}
	return Read, "", false
}
