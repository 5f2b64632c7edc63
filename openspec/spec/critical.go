package spec

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// criticalIssue finds an open critical issue that the first entry announces or is.
func criticalIssue(label string, entries []entry) (entry, bool) {
	e := entries[0]
	if settled().MatchString(e.text) {
		return e, false
	}
	if e.cells != nil {
		return e, slices.ContainsFunc(e.cells, func(cell string) bool { return strings.Trim(cell, " *`🔴") == "CRITICAL" }) &&
			!slices.ContainsFunc(e.cells, func(cell string) bool {
				return words(cell) != "" && isNothing(words(cell)) || otherLevel().MatchString(words(cell))
			}) &&
			slices.ContainsFunc(e.cells, func(cell string) bool { return len(strings.Fields(cell)) > 1 })
	}
	rest, ok := kwCritical.cut(label)
	if !ok {
		return e, false
	}
	value, found := valueOf(rest[len(findings().FindString(rest)):], entries)
	if value.line == e.line {
		// An issue with a heading of its own may be marked as settled under it.
		for _, below := range entries[1:min(len(entries), 8)] {
			if e.level == 0 || below.level > 0 {
				break
			}
			found = found && !settled().MatchString(below.text)
		}
		return value, found && !isNothing(value.text)
	}
	// In a list of issues, the first that is not marked as settled counts.
	for i := 2; found && (settled().MatchString(value.text) || value.listed && isNothing(value.text)) && i < len(entries) && entries[i].listed; i++ {
		value = entries[i]
	}
	nextSection := otherLevel().MatchString(value.text) || value.level > 0 && (e.level == 0 || value.level <= e.level)
	return value, found && !nextSection && !isNothing(value.text) && !settled().MatchString(value.text)
}

var (
	// ofNothing are the words that may follow "none" or "no" in a way of saying that there are no issues.
	ofNothing = Pattern(`(?i)^(?:(?:found|identified|detected|observed|noted|open|new|remain\w*|outstanding|unresolved|known|further|other|` +
		`critical|issues?|findings?|blockers?|blocking|problems?|warnings?|items?|were|was|are|left|or|to report|reported|so far|` +
		`(?:at|in|for) this (?:time|point|stage|run|change|pass|round|cycle|verification)|` +
		`hay|se|encontraron|encontrad[oa]s?|detectad[oa]s?|problemas?|críticos?|hallazgos?)\b\W*)*`) //nolint:misspell // it is Spanish
	// exception turns what follows "None" from a remark into an issue.
	exception = Pattern(`(?i)\b(?:but|except|apart from|other than|however|besides|although|salvo|excepto)\b`)
	zero      = Pattern(`^0(?:$|\s+|[.,;:)]\s*$|[.,;:)]\s+)`)
)

// isNothing is true of "None found" and "No critical issues", but not of "No test covers the lockout" or "0-byte files crash it".
// A sentence of its own may follow, as in "None. Both earlier ones are fixed."
func isNothing(text string) bool {
	rest, saysNone := kwNone.cut(text)
	if count := zero().FindString(text); count != "" {
		rest, saysNone = text[len(strings.TrimRight(count, " .,;:)")):], true
	}
	if !saysNone || text[0] >= utf8.RuneSelf {
		return saysNone || text == ""
	}
	opening, remark := rest, ""
	if at := strings.IndexAny(rest, ".;:(—–"); at >= 0 {
		opening, remark = rest[:at], rest[at:]
	} else if before, after, hasDash := strings.Cut(" "+rest, " - "); hasDash {
		opening, remark = before, after
	}
	opening = words(opening)
	return ofNothing().FindString(opening) == opening && !exception().MatchString(remark)
}
