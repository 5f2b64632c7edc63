package merge

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sourcegraph/conc/iter"

	"specwatch/openspec/spec"
)

// heir is a requirement of a main spec whose title no archived change gave, so that it may be another under a new one.
type heir struct {
	domain       Domain
	title, words wordSet
	phrases      phrases
}

// withoutRetitled drops the lost requirements that a main spec still has under another title:
// in any spec with most of their text, or in their own with most of their words.
func (l *Ledger) withoutRetitled(lost []Mention, specs Specs) []Mention {
	if len(lost) == 0 {
		return nil
	}
	heirs := slices.Concat(iter.Map(specs.Domains(), func(domain *Domain) []heir { return l.heirsIn(specs.Main(*domain)) })...)
	byPhrase, byDomain := map[uint64][]int32{}, map[Domain][]heir{}
	for i, h := range heirs {
		byDomain[h.domain] = append(byDomain[h.domain], h)
		for _, phrase := range h.phrases {
			byPhrase[phrase] = append(byPhrase[phrase], int32(i))
		}
	}
	const batch = 256
	return slices.Concat(iter.Map(slices.Collect(slices.Chunk(lost, batch)), func(some *[]Mention) []Mention {
		shared := make([]int32, len(heirs))
		return slices.DeleteFunc(*some, func(m Mention) bool {
			text := l.textOf(m)
			return hasItsWords(byDomain[m.Domain], m.Name, text) || hasItsText(heirs, byPhrase, shared, phrasesOf(text))
		})
	})...)
}

// hasItsText counts in shared the phrases that each heir has in common with a text.
func hasItsText(heirs []heir, byPhrase map[uint64][]int32, shared []int32, written phrases) bool {
	// The shorter text counts, since a requirement often gains scenarios with its new title.
	const leastShare, fewest = 0.6, 6
	clear(shared)
	for _, phrase := range written {
		for _, i := range byPhrase[phrase] {
			shared[i]++
			if shared[i] >= fewest && float64(shared[i]) >= leastShare*float64(min(len(written), len(heirs[i].phrases))) {
				return true
			}
		}
	}
	return false
}

func hasItsWords(heirs []heir, name, text string) bool {
	const alike, nearlyAlike, fewest = 0.5, 0.4, 12
	if len(heirs) == 0 {
		return false
	}
	title, words := wordSetOf(name), wordSetOf(name+" "+text)
	return len(words) >= fewest && slices.ContainsFunc(heirs, func(h heir) bool {
		likeness := words.likeness(h.words)
		return likeness >= alike || likeness >= nearlyAlike && title.likeness(h.title) >= alike
	})
}

func (l *Ledger) heirsIn(main Main) (heirs []heir) {
	if main.Document == nil {
		return nil
	}
	for _, r := range main.Document.Requirements {
		if _, isExplained := l.Last(main.Domain, r.Name); !isExplained {
			text := main.Document.Text[r.Body:r.Last()]
			heirs = append(heirs, heir{main.Domain, wordSetOf(r.Name), wordSetOf(r.Name + " " + text), phrasesOf(text)})
		}
	}
	return heirs
}

// textOf is what a mention's delta has below the requirement's heading.
func (l *Ledger) textOf(m Mention) string {
	for _, o := range l.byFolder[m.Folder].operations {
		if o.Line == m.Line && o.Name == m.Name && o.Op != spec.Renamed {
			return o.delta.Text[o.Body:o.Last()]
		}
	}
	return ""
}

// wordSet has a text's words, each once and in order, without the short ones that any text has.
type wordSet []string

func wordSetOf(text string) wordSet {
	words := slices.DeleteFunc(splitWords(strings.ToLower(text)), func(word string) bool { return len(word) < 4 && word[0] < utf8.RuneSelf })
	slices.Sort(words)
	return slices.Compact(words)
}

// likeness is the share of all their words that both have.
func (s wordSet) likeness(other wordSet) float64 {
	both := 0
	for _, word := range s {
		if _, isShared := slices.BinarySearch(other, word); isShared {
			both++
		}
	}
	return float64(both) / float64(max(1, len(s)+len(other)-both))
}
