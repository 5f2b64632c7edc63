package query

import (
	"context"

	"specwatch/daemon/change"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// Audit compares the main specs with all archived changes.
func (q *Queries) Audit(ctx context.Context) (change.Findings, error) {
	return ask(ctx, q.engine.Open, (*change.Reader).Audit)
}

// ArchiveWarnings warns of the recent merges that a main spec has lost.
func (q *Queries) ArchiveWarnings(ctx context.Context) (diag.Problems, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (diag.Problems, error) { return r.ArchiveWarnings(), nil })
}

// Origin is a requirement and the archived change that last touched it, if one did.
type Origin struct {
	Requirement
	Last *merge.Mention `json:"last"`
}

// Blame gives the origin of each requirement of a main spec.
func (q *Queries) Blame(ctx context.Context, domain string) ([]Origin, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]Origin, error) {
		main := r.FindSpec(domain)
		if main.Document == nil {
			return nil, r.NoSuchSpec(domain)
		}
		archives, err := r.Archives(main.Domain)
		return originsOf(main.Domain, main.Document, archives), err
	})
}

func originsOf(domain merge.Domain, document *spec.Document, archives []*merge.Archived) []Origin {
	ledger := merge.LedgerOf(archives)
	origins := []Origin{}
	for _, requirement := range requirementsOf(document) {
		origins = append(origins, originIn(ledger, domain, requirement))
	}
	return origins
}

func originIn(ledger *merge.Ledger, domain merge.Domain, requirement Requirement) Origin {
	origin := Origin{Requirement: requirement}
	if last, isKnown := ledger.Last(domain, requirement.Name); isKnown {
		origin.Last = &last
	}
	return origin
}
