package account

import (
	"slices"

	"specwatch/openspec/spec"
)

var htmlHeading = spec.Pattern(`(?i)^\s*<h[1-6][ >]`)

// Retire accounts for deleting a spec. rest is what its removals leave of old. The title, the
// purpose and the heading "Requirements" go with the spec. Any other line of rest would be lost.
func Retire(old, rest string) (going, lost []Line) {
	front, body := spec.CutFrontMatter(rest)
	framing, others := bagOf(front), bag{}
	purposeLevel := 0
	for _, line := range markRoles(linesOf(body)) {
		if line.role == heading && line.level <= purposeLevel {
			purposeLevel = 0
		}
		kind := line.kind
		if line.role == heading && kind == spec.IsPurpose && line.level > 1 {
			purposeLevel = line.level
		}
		isFrame := line.role == heading && (line.level == 1 || kind == spec.IsRequirements || kind == spec.IsSection)
		isPurpose := purposeLevel > 0 && !htmlHeading().MatchString(line.Text) && (line.role != heading || kind == spec.IsPurpose)
		switch {
		case line.role == rule || line.role == underline:
		case isFrame || isPurpose:
			framing[keyOf(line.Text)]++
		default:
			others[keyOf(line.Text)]++
			purposeLevel = 0
		}
	}
	for _, line := range slices.Backward(linesOf(old)) {
		switch {
		case line.Text == "":
		case others.take(line.Text):
			lost = append(lost, lineOf(line))
		case framing.take(line.Text):
			going = append(going, lineOf(line))
		}
	}
	slices.Reverse(going)
	slices.Reverse(lost)
	return going, lost
}
