package store

import (
	"strings"

	"specwatch/openspec/spec"
)

var privateTag = spec.Pattern(`(?i)</?private>`)

// redact takes out the private blocks. They may nest, and one that is never closed runs to the end.
func redact(text string) string {
	var cuts []spec.Splice
	depth := 0
	for _, at := range privateTag().FindAllStringIndex(text, -1) {
		if !strings.HasPrefix(text[at[0]:], "</") {
			if depth++; depth == 1 {
				cuts = append(cuts, spec.Splice{Start: at[0], End: len(text), Text: "[REDACTED]"})
			}
		} else if depth > 0 {
			if depth--; depth == 0 {
				cuts[len(cuts)-1].End = at[1]
			}
		}
	}
	return spec.Spliced(text, cuts)
}
