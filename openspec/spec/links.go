package spec

import "strings"

// Each alternative captures one address: of a link or image, of a definition, and of an HTML tag.
// The first one passes over a code span.
var linkAddress = Pattern("`[^`]*`" +
	`|\]\(\s*<([^<>]*)>|\]\(\s*([^\s()<>]+)` +
	`|^ {0,3}\[[^\]^][^\]]*\]:\s*<([^<>]*)>|^ {0,3}\[[^\]^][^\]]*\]:\s*(\S+)(?:$|\s+["'(])` +
	`|\b(?:src|href)="([^"]*)"|\b(?:src|href)='([^']*)'`)

// MapLinks replaces the address of each link and image, outside code and comments.
func MapLinks(text string, replace func(address string) string) string {
	if !mayHaveLink(text) {
		return text
	}
	var splices []Splice
	for line := range lines(text, 0) {
		if line.Zone != Prose || !mayHaveLink(line.Text) {
			continue
		}
		for _, match := range linkAddress().FindAllStringSubmatchIndex(line.Text, -1) {
			for group := 2; group < len(match); group += 2 {
				if start, end := match[group], match[group+1]; start >= 0 {
					splices = append(splices, Splice{line.Start + start, line.Start + end, replace(line.Text[start:end])})
				}
			}
		}
	}
	return Spliced(text, splices)
}

func mayHaveLink(text string) bool {
	return strings.Contains(text, "](") || strings.Contains(text, "]:") || strings.Contains(text, "=")
}
