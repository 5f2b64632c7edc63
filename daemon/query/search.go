package query

import (
	"context"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// These are for the page, so they keep to the files of openspec/.

// BlamedSpec is a main spec with the origin of each requirement.
type BlamedSpec struct {
	Domain merge.Domain
	// Opening is the text before the first requirement.
	Opening string
	Origins []Origin
}

// BlamedSpec reads a main spec for its page.
func (q *Queries) BlamedSpec(ctx context.Context, domain string) (BlamedSpec, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (BlamedSpec, error) {
		origins, err := blame(r, domain)
		if err != nil {
			return BlamedSpec{}, err
		}
		main := r.FindSpec(domain)
		if linksOut(r, main.File) {
			return BlamedSpec{Domain: main.Domain, Opening: withheld}, nil
		}
		opening := main.Document.Text
		if len(origins) > 0 {
			opening = opening[:main.Document.Requirements[0].Start]
		}
		return BlamedSpec{Domain: main.Domain, Opening: opening, Origins: origins}, nil
	})
}

// Hit is a requirement that a search has found.
type Hit struct {
	Domain merge.Domain
	Origin
}

// Found is the first few hits of a search, and the number of all.
type Found struct {
	Hits  []Hit
	Total int
}

// Search finds the requirements that hold every word, in their text or their domain, in any case.
func (q *Queries) Search(ctx context.Context, text string, most int) (Found, error) {
	words := strings.Fields(strings.ToLower(text))
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Found, error) {
		bySpec := openspec.Each(r.Specs.Domains(), func(domain merge.Domain) []Hit { return searchSpec(r, domain, words) })
		hits := slices.Concat(bySpec...)
		if len(hits) == 0 {
			return Found{}, nil
		}
		found := Found{Hits: hits[:min(len(hits), most)], Total: len(hits)}
		var domains []merge.Domain
		for _, hit := range found.Hits {
			domains = append(domains, hit.Domain)
		}
		archives, err := r.Archives(domains...)
		ledger := merge.LedgerOf(archives)
		for i, hit := range found.Hits {
			hit.Text = spec.Normalize(hit.Text)
			found.Hits[i].Origin = originIn(ledger, hit.Domain, hit.Requirement)
		}
		return found, err
	})
}

func searchSpec(r *change.Reader, domain merge.Domain, words []string) (hits []Hit) {
	main := r.Tree.ReadSpec(domain)
	if main.Document == nil {
		return nil
	}
	for _, requirement := range main.Document.Requirements {
		text := main.Document.Text[requirement.Start:requirement.Last()]
		searched := strings.ToLower(string(domain) + "\n" + text)
		lacksWord := slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(searched, word) })
		if !lacksWord {
			found := Requirement{Name: requirement.Name, Line: requirement.Line, Text: text}
			hits = append(hits, Hit{Domain: domain, Origin: Origin{Requirement: found}})
		}
	}
	if hits != nil && linksOut(r, main.File) {
		return nil
	}
	return hits
}
