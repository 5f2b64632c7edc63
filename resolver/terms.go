package resolver

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
	"github.com/kljensen/snowball/spanish"
)

// term is a word's stem, or the one that stands for several words with one meaning.
type term string

// words yields the runs of letters and digits, so that "go" is not in "django".
func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) })
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	}
	return !wide(r) && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r))
}

// wordsOf is words, except that names such as C# and Next.js are one word, and so is "pull request".
func wordsOf(text string) []string {
	var found []string
	for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) && r != '.' && r != '#' && r != '+' }) {
		if token = strings.TrimRight(token, "."); techNamed[strings.ToLower(token)] != nil {
			found = append(found, token)
			continue
		}
		for word := range words(token) {
			if last := len(found) - 1; last >= 0 && isPullRequest(found[last], word) {
				found[last] = pullRequest
			} else {
				found = append(found, word)
			}
		}
	}
	return found
}

const pullRequest = "pr"

func isPullRequest(first, second string) bool {
	return strings.EqualFold(strings.TrimSuffix(second, "s"), "request") && (strings.EqualFold(first, "pull") || strings.EqualFold(first, "merge"))
}

// stems remembers the stem of each word in lower case.
var stems sync.Map

func stem(word string) term {
	if known, isKnown := stems.Load(word); isKnown {
		return known.(term)
	}
	found := term(english.Stem(word, true))
	stems.Store(strings.Clone(word), found)
	return found
}

// filler are the stems of words that any task or trigger may have, beside those that any sentence may.
var filler = sync.OnceValue(func() map[term]bool {
	found := map[term]bool{}
	for word := range strings.FieldsSeq(`add also always app application apply ask best build change code create crear edit ensure etc every existing file general
		guide guideline handle help implement include inside like make manage mention modify modificar need never new one pattern practice project related run
		set touch trigger update use user via want whenever within without work write`) {
		found[stem(word)] = true
	}
	return found
})

// synonyms joins the words for one activity, which no stemmer can. The first of each stands for the rest.
var synonyms = []string{
	"pr prs mr", "commit", "review", "test tdd coverage", "bug bugfix debug crash", "doc documentation readme", "deploy rollout",
	"release changelog", "migration", "security vulnerability", "performance slow optimize optimise latency", "accessibility a11y",
	"refactor", "i18n translation internationalization", "api endpoint", "log logger", "issue ticket", "architecture",
	"database db", "auth authentication", "config configuration",
}

// activities has, for the stem of each of those words, the term that stands for it.
var activities = sync.OnceValue(func() map[term]term {
	joined := map[term]term{}
	for _, group := range synonyms {
		all := strings.Fields(group)
		for _, word := range all {
			joined[stem(word)] = stem(all[0])
		}
	}
	return joined
})

func (t term) isActivity() bool { return activities()[t] == t }

func (t term) isFiller() bool { return filler()[t] }

// termOf is "" for a word that any sentence may have.
func termOf(word string) term {
	if acronym, isPlural := strings.CutSuffix(word, "s"); isPlural && len(acronym) > 1 && acronym == strings.ToUpper(acronym) {
		word = acronym
	}
	word = strings.ToLower(word)
	if t := techNamed[word]; t != nil {
		return t.term()
	}
	if len(word) < 2 || english.IsStopWord(word) || spanish.IsStopWord(word) || strings.Trim(word, "v0123456789") == "" {
		return ""
	}
	return cmp.Or(activities()[stem(word)], stem(word))
}

// terms are those that say what a text is about, each once.
func terms(text string) []term { return appendPairs(termsOf(wordsOf(text)), text) }

func termsOf(all []string) (found []term) {
	for _, word := range all {
		if t := termOf(word); t != "" && !t.isFiller() && !slices.Contains(found, t) {
			found = append(found, t)
		}
	}
	return found
}

// appendPairs adds each two neighbouring characters of the scripts that have no spaces.
func appendPairs(found []term, text string) []term {
	previous := rune(0)
	for _, r := range text {
		if wide(previous) && wide(r) && !slices.Contains(found, term([]rune{previous, r})) {
			found = append(found, term([]rune{previous, r}))
		}
		previous = r
	}
	return found
}
