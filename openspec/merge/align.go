package merge

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"specwatch/openspec/spec"
)

// alignedTo gives each part the key of the part of base that it is a version of.
// The name decides, except between parts of one name and for a scenario that has only been retitled.
func (v version) alignedTo(base version) version {
	v.parts = slices.Clone(v.parts)
	own, inBase := v.byName(), base.byName()
	for name, indexes := range own {
		for nth, i := range indexes {
			v.parts[i].key = name + "\nnew " + strconv.Itoa(nth)
		}
		for i, match := range pairNamesakes(v, indexes, base, inBase[name]) {
			v.parts[i].key = base.parts[match].key
		}
	}
	v.followRetitled(base)
	return v
}

// byName lists the indexes of the parts that have each folded name.
func (v version) byName() map[string][]int {
	indexes := make(map[string][]int, len(v.parts))
	for i, p := range v.parts {
		name := spec.Fold(p.name)
		indexes[name] = append(indexes[name], i)
	}
	return indexes
}

// pairNamesakes matches some parts of one name with the parts of that name in base, by their text.
// A part that is not clearly a version of one of them stays unmatched, and so replaces nothing.
func pairNamesakes(v version, own []int, base version, candidates []int) map[int]int {
	if len(own) == 1 && len(candidates) == 1 {
		return map[int]int{own[0]: candidates[0]}
	}
	pairs, taken := map[int]int{}, map[int]bool{}
	byBody := map[string][]int{}
	for _, c := range candidates {
		byBody[base.parts[c].body] = append(byBody[base.parts[c].body], c)
	}
	for _, i := range own {
		if same := byBody[v.parts[i].body]; len(same) > 0 {
			pairs[i], taken[same[0]] = same[0], true
			byBody[v.parts[i].body] = same[1:]
		}
	}
	const mostComparisons = 400
	for _, i := range own {
		if _, paired := pairs[i]; paired || len(own)*len(candidates) > mostComparisons {
			continue
		}
		if c, ok := mostAlike(v.parts[i], base, candidates); ok && !taken[c] {
			pairs[i], taken[c] = c, true
		}
	}
	// With as many on both sides, those that are left have kept their places.
	for nth, i := range own {
		if _, paired := pairs[i]; !paired && len(own) == len(candidates) && !taken[candidates[nth]] {
			pairs[i] = candidates[nth]
		}
	}
	return pairs
}

// mostAlike finds the one candidate that is more like the piece than any other is.
func mostAlike(p piece, base version, candidates []int) (best int, found bool) {
	const least = 0.3
	top := least
	for _, c := range candidates {
		score := likeness(p.body, base.parts[c].body)
		if score >= top {
			best, found, top = c, score > top, score
		}
	}
	return best, found
}

// likeness is the share of their words that two texts have in common. Keywords, which are in capitals, do not count.
func likeness(a, b string) float64 {
	inA, inB := wordsOf(a), wordsOf(b)
	common := 0
	for word := range inA {
		if inB[word] {
			common++
		}
	}
	return 2 * float64(common) / float64(max(len(inA)+len(inB), 1))
}

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range splitWords(text) {
		if lower := strings.ToLower(word); word == lower || word != strings.ToUpper(word) {
			words[lower] = true
		}
	}
	return words
}

// splitWords lists a text's words. In Chinese, which has no spaces, each character is one.
func splitWords(text string) []string {
	words := make([]string, 0, len(text)/4)
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxLatin1 && unicode.Is(unicode.Han, r) }) {
			words = append(words, strings.Split(word, "")...)
		} else {
			words = append(words, word)
		}
	}
	return words
}

// followRetitled gives a scenario with a new title and the same steps the key that it has in base.
func (v version) followRetitled(base version) {
	own, inBase := v.byKey(), base.byKey()
	lost := map[string]string{} // steps -> key
	for _, p := range slices.Backward(base.parts) {
		if _, kept := own[p.key]; !kept && p.body != "" {
			lost[p.steps()] = p.key
		}
	}
	for i, p := range v.parts {
		if _, known := inBase[p.key]; known || len(lost) == 0 {
			continue
		}
		if steps := p.steps(); lost[steps] != "" {
			v.parts[i].key = lost[steps]
			delete(lost, steps)
		}
	}
}

// steps is a piece's folded text, without its tail.
func (p piece) steps() string {
	core, _ := p.cutTail()
	return spec.Fold(core)
}
