package project

import (
	"specwatch/openspec"
	"specwatch/openspec/merge"
)

// ledger reads the archived changes; with domains given, only their deltas for those.
func (s *session) ledger(domains ...merge.Domain) (*merge.Ledger, error) {
	folders, err := s.tree.Archives()
	return merge.LedgerOf(s.tree.ReadArchives(&s.archives, folders, openspec.AmongDomains(domains...))), err
}

// IndexArchives looks into every archived folder, so that no later save has to.
func (p *Project) IndexArchives() {
	_, _ = peek(p, func(s *session) (struct{}, error) { // a project that is gone has no archive
		p.archives.Fill(s.tree)
		return struct{}{}, nil
	})
}

// Findings are what the main specs lack of the archived changes.
type Findings struct {
	// Missing are in no main spec, and Undone are back to how they were before a merge.
	Missing []merge.Mention `json:"missing"`
	Undone  []merge.Undone  `json:"undone"`
}

// Count is the number of findings.
func (f Findings) Count() int { return len(f.Missing) + len(f.Undone) }

// Audit compares the main specs with all archived changes.
func (p *Project) Audit() (Findings, error) { return read(p, (*session).audit) }

func (s *session) audit() (Findings, error) {
	folders, err := s.tree.Archives()
	archives := s.tree.ReadArchives(&s.archives, folders, openspec.Among{})
	openspec.Each(s.specs.Domains(), s.specs.Main)
	found := Findings{Missing: listed(merge.LedgerOf(archives).Lost(s.specs)), Undone: []merge.Undone{}}
	for _, r := range s.specs.Undone(archives) {
		found.Undone = append(found.Undone, r.Undone...)
	}
	return found, err
}

// Origin is a requirement and the archived change that last touched it, if one did.
type Origin struct {
	Requirement
	Last *merge.Mention `json:"last"`
}

// Blame traces each requirement of a main spec.
func (p *Project) Blame(domain string) ([]Origin, error) {
	return read(p, func(s *session) ([]Origin, error) { return s.blame(domain) })
}

func (s *session) blame(domain string) ([]Origin, error) {
	main := s.mainSpec(domain)
	if main.Document == nil {
		return nil, unknown("spec", domain, s.specs.Domains(), "Run specwatch list --specs.")
	}
	ledger, err := s.ledger(main.Domain)
	origins := []Origin{}
	for _, r := range requirementsOf(main.Document) {
		origins = append(origins, originIn(ledger, main.Domain, r))
	}
	return origins, err
}

func originIn(ledger *merge.Ledger, domain merge.Domain, r Requirement) Origin {
	if last, ok := ledger.Last(domain, r.Name); ok {
		return Origin{r, &last}
	}
	return Origin{Requirement: r}
}
