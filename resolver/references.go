package resolver

import (
	"fmt"
	"strings"

	"specwatch/openspec/diag"
)

// Reference is a store whose specs the project only reads. Trouble says why it has none here.
type Reference struct {
	Store   string
	Specs   []ReferencedSpec
	Trouble string
}

// ReferencedSpec is one of its main specs.
type ReferencedSpec struct{ Domain, Summary string }

// references is an index, so that a prompt stays small and the agent fetches what it needs.
func (b Brief) references() string {
	const mostSpecs, longestSummary = 100, 120
	var out strings.Builder
	for _, reference := range b.References {
		if reference.Trouble != "" {
			fmt.Fprintf(&out, "The store %s cannot be read: %s.\n\n", reference.Store, reference.Trouble)
			continue
		}
		const lead = "Another team owns these. Keep to them, and read one with `specwatch show NAME --type spec --store %s`.\n"
		fmt.Fprintf(&out, lead, reference.Store)
		for _, s := range reference.Specs[:min(len(reference.Specs), mostSpecs)] {
			fmt.Fprintf(&out, "- %s: %s\n", s.Domain, diag.Shorten(squeeze(s.Summary), longestSummary))
		}
		if more := len(reference.Specs) - mostSpecs; more > 0 {
			fmt.Fprintf(&out, "- and %d more, which `specwatch list --specs --store %s` lists\n", more, reference.Store)
		}
		out.WriteString("\n")
	}
	return out.String()
}
