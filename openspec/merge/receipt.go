package merge

import (
	"slices"

	"specwatch/openspec/spec"
)

// Receipt says what a merge did to each main spec. It is kept with the archived
// change, so that a spec which loses the merge is noticed and can get it back.
type Receipt []Merged

// Merged is what a merge did to one main spec.
type Merged struct {
	Domain Domain `json:"domain"`
	// Before and After are digests of the whole spec.
	Before SpecDigest `json:"before"`
	After  SpecDigest `json:"after"`
	Steps  []Step     `json:"steps"`
}

// Step is what a merge did to one requirement, with its text before and after.
type Step struct {
	Op     spec.Op `json:"op"`
	Name   string  `json:"name"`
	From   string  `json:"from,omitempty"` // the old name, for a rename
	Before string  `json:"before,omitempty"`
	After  string  `json:"after,omitempty"`
}

// SpecDigest identifies a spec's text, whatever its line endings.
type SpecDigest string

// DigestOf gives a spec's digest.
func DigestOf(text string) SpecDigest { return SpecDigest(fingerprint(spec.Normalize(text))) }

// Receipt is the record of the merge.
func (r Result) Receipt() Receipt {
	receipt := Receipt{}
	for _, rewrite := range r.Rewrites {
		merged := Merged{Domain: rewrite.Domain, Before: DigestOf(rewrite.Before), After: DigestOf(rewrite.After)}
		for _, e := range r.Effects {
			if e.Domain == rewrite.Domain && !e.Idle {
				merged.Steps = append(merged.Steps, Step{Op: e.Op, Name: e.Name, From: e.From, Before: e.Before, After: e.written})
			}
		}
		receipt = append(receipt, merged)
	}
	return receipt
}

// For finds the part of a receipt that is about a domain.
func (r Receipt) For(domain Domain) (Merged, bool) {
	i := slices.IndexFunc(r, func(m Merged) bool { return m.Domain == domain })
	if i < 0 {
		return Merged{}, false
	}
	return r[i], true
}

// Intact reports whether a spec is just what the archives, oldest first, have made
// of it, with no edit after or between them. Then none of their merges can be undone.
func Intact(domain Domain, text string, archives []*Archived) bool {
	expected := DigestOf(text)
	for _, a := range slices.Backward(archives) {
		if merged, ok := a.Receipt.For(domain); ok {
			if merged.After != expected {
				return false
			}
			expected = merged.Before
		}
	}
	return true
}
