package spec

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold is a name without its case, spacing, quoting and Unicode form. Other
// punctuation stays, so that C and C# are two names.
func Fold(name string) string {
	name = strings.ReplaceAll(name, "**", "")
	if !isASCII(name) {
		name = cases.Fold().String(norm.NFKC.String(name))
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r), r == '`', r == '"', r == '\'':
			return -1
		case r <= unicode.MaxASCII:
			return unicode.ToLower(r)
		case unicode.In(r, unicode.Quotation_Mark, unicode.Cf):
			return -1
		case unicode.Is(unicode.Dash, r):
			return '-'
		}
		return r
	}, name)
}

var (
	idPrefix = Pattern(`^\[?(` + idPattern + `|\d+(?:\.\d+)*)\]?(?:\s*[:：—–]\s*|\.?\s+(?:-\s+)?)`)
	aside    = Pattern(`\s*[(（][^()（）]*[)）]$`)
)

// Name is a requirement's name in its folded parts: "REQ-1: Export (CSV)".
type Name struct{ ID, Core, Aside string }

// SplitName finds the parts of a name.
func SplitName(name string) Name {
	var parts Name
	if opensWithNumberedWord(name) {
		if id := idPrefix().FindStringSubmatch(name); id != nil && len(id[0]) < len(name) {
			parts.ID, name = Fold(id[1]), name[len(id[0]):]
		}
	}
	if strings.HasSuffix(name, ")") || strings.HasSuffix(name, "）") {
		if closing := aside().FindString(name); len(closing) < len(name) {
			parts.Aside, name = Fold(closing), name[:len(name)-len(closing)]
		}
	}
	parts.Core = Fold(name)
	return parts
}

// Resembles reports whether two names differ only in parts that one of them lacks.
func (n Name) Resembles(other Name) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return n.Core == other.Core && agree(n.ID, other.ID) && agree(n.Aside, other.Aside)
}

// Slug is a name fit for a folder: lower-case words, in any script, joined by hyphens.
func Slug(name string) string {
	parts := strings.FieldsFunc(strings.ToLower(Composed(name)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || unicode.Is(unicode.Variation_Selector, r)
	})
	// File systems allow 255 bytes, and an archive adds a date and a suffix.
	const limit = 200
	slug := strings.Join(parts, "-")
	if len(slug) > limit {
		slug = strings.ToValidUTF8(slug[:limit], "")
	}
	return strings.TrimRight(slug, "-")
}

// Distance is the share of the longer name that must be retyped to get the other.
func Distance(a, b string) float64 {
	longer := max(utf8.RuneCountInString(a), utf8.RuneCountInString(b), 1)
	return float64(levenshtein.ComputeDistance(a, b)) / float64(longer)
}
