package query

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Terms are the words and quoted phrases of a search. Case, accents, the shape of quotes, emphasis and line breaks do not count.
type Terms []string

// ParseTerms reads what a person has typed.
func ParseTerms(text string) (terms Terms) {
	for i, piece := range strings.Split(fold(text), `"`) {
		if isQuoted := i%2 == 1; !isQuoted {
			terms = append(terms, strings.Fields(piece)...)
		} else if phrase := strings.TrimSpace(piece); phrase != "" {
			terms = append(terms, phrase)
		}
	}
	return terms
}

// areAllIn reports whether each term is in one of some texts.
func (t Terms) areAllIn(texts ...string) bool {
	folded := fold(strings.Join(texts, "\x00"))
	return !slices.ContainsFunc(t, func(term string) bool { return !strings.Contains(folded, term) })
}

// Span is a stretch of a text, in bytes.
type Span struct{ Start, End int }

// Find gives the places in a text that have a term, in order and apart.
func (t Terms) Find(text string) (spans []Span) {
	// Each byte of the folded text knows where its character starts in the original.
	var folded []byte
	var origins []int
	for at, r := range text {
		folded = appendFolded(folded, r)
		for len(origins) < len(folded) {
			origins = append(origins, at)
		}
	}
	origins = append(origins, len(text))
	var all []Span
	searched := string(folded)
	for _, term := range t {
		for from := 0; strings.Contains(searched[from:], term); {
			start := from + strings.Index(searched[from:], term)
			from = start + len(term)
			all = append(all, Span{origins[start], origins[from]})
		}
	}
	slices.SortFunc(all, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, span := range all {
		if last := len(spans) - 1; last >= 0 && span.Start <= spans[last].End {
			spans[last].End = max(spans[last].End, span.End)
		} else {
			spans = append(spans, span)
		}
	}
	return spans
}

func fold(text string) string {
	folded := make([]byte, 0, len(text))
	for _, r := range text {
		if 'a' <= r && r <= 'z' {
			folded = append(folded, byte(r)) // most of any text takes this short way
		} else {
			folded = appendFolded(folded, r)
		}
	}
	return string(folded)
}

func appendFolded(folded []byte, r rune) []byte {
	switch {
	case r == '*' || r == '`':
		return folded
	case unicode.IsSpace(r) && len(folded) > 0 && folded[len(folded)-1] == ' ':
		return folded
	case unicode.IsSpace(r):
		return append(folded, ' ')
	case r < utf8.RuneSelf:
		return append(folded, byte(unicode.ToLower(r)))
	case strings.ContainsRune("‘’ʼ´", r):
		return append(folded, '\'')
	case strings.ContainsRune("“”„«»", r):
		return append(folded, '"')
	}
	for _, part := range norm.NFKD.String(string(r)) {
		if !unicode.Is(unicode.Mn, part) {
			folded = utf8.AppendRune(folded, unicode.ToLower(unicode.ToUpper(part)))
		}
	}
	return folded
}
