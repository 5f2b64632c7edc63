package markdown

import (
	"html"
	"iter"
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
	rendered = readable(rendered)
	shown, missing := map[string]int{}, map[string]bool{}
	for word := range wordsOf(rendered) {
		shown[word]++
	}
	left := maps.Clone(shown)
	for word := range wordsOf(text) {
		left[word]--
		if left[word] < 0 {
			missing[word] = true
		}
	}
	hidesWord := func(line string) bool {
		mayHide := strings.ContainsAny(line, "|]")
		for word := range wordsOf(line) {
			if missing[word] && (mayHide || shown[word] == 0) {
				return true
			}
		}
		return false
	}
	isGarbled := func(found string) bool { return !strings.Contains(rendered, escape(found)) }
	var lines strings.Builder
	for line := range strings.Lines(text) {
		if len(missing) > 0 && hidesWord(line) || slices.ContainsFunc(literalsIn(line), isGarbled) {
			lines.WriteString(line)
		}
	}
	return lines.String()
}

// literalsIn spares most lines the pattern.
func literalsIn(line string) []string {
	hasDigitAndMark := strings.ContainsAny(line, "*~") && strings.ContainsAny(line, "0123456789")
	if !hasDigitAndMark && !strings.Contains(line, `\`) && !strings.Contains(line, "__") {
		return nil
	}
	return literal().FindAllString(line, -1)
}

// readable is what a reader can find out from our own HTML: its text, and the titles that say where links lead.
func readable(rendered string) string {
	var out strings.Builder
	for piece := range strings.SplitSeq(rendered, "<") {
		tag, text, _ := strings.Cut(piece, ">")
		_, title, _ := strings.Cut(tag, ` title="`)
		for _, part := range []string{" ", title, " ", text} {
			out.WriteString(part)
		}
	}
	return out.String()
}

// wordsOf leaves out numbers and single letters, which lists and boxes use up.
func wordsOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(strings.ToLower(html.UnescapeString(text)), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if len(word) > 1 && !yield(word) {
				return
			}
		}
	}
}
