package markdown

import (
	"html"
	"maps"
	"slices"
	"strings"
	"unicode"

	"specwatch/openspec/spec"
)

// literal is text whose marks Markdown takes for its own: 2*3*4, 2~3, __init__.py and C:\dir\*.
var literal = spec.Pattern(`\d[*~]+\d|__\w+__[.(]\S|\w\\[*.]`)

// unshown gives the lines with something that the rendering lacks: a link's title or
// definition, the cells past a table's last column, the marks in a literal.
func unshown(text, rendered string) string {
	shown, missing := map[string]int{}, map[string]bool{}
	rendered = readable(rendered)
	for _, word := range wordsOf(rendered) {
		shown[word]++
	}
	left := maps.Clone(shown)
	for _, word := range wordsOf(text) {
		left[word]--
		missing[word] = left[word] < 0
	}
	var lines strings.Builder
	for line := range strings.Lines(text) {
		mayHide := strings.ContainsAny(line, "|]")
		isHidden := func(word string) bool { return missing[word] && (mayHide || shown[word] == 0) }
		isGarbled := func(found string) bool { return !strings.Contains(rendered, escape(found)) }
		mayGarble := strings.ContainsAny(line, `*~\`) || strings.Contains(line, "__")
		if slices.ContainsFunc(wordsOf(line), isHidden) || mayGarble && slices.ContainsFunc(literal().FindAllString(line, -1), isGarbled) {
			lines.WriteString(line)
		}
	}
	return lines.String()
}

// readable is what a reader can find out from our own HTML: its text, and the titles that say where links lead.
func readable(rendered string) string {
	var out strings.Builder
	for piece := range strings.SplitSeq(rendered, "<") {
		tag, text, _ := strings.Cut(piece, ">")
		_, title, _ := strings.Cut(tag, ` title="`)
		out.WriteString(" " + title + " " + text)
	}
	return out.String()
}

// wordsOf leaves out numbers and single letters, which lists and boxes use up.
func wordsOf(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(html.UnescapeString(text)), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.DeleteFunc(words, func(word string) bool { return len(word) == 1 })
}
