package resolver

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// vocabulary finds a task's terms in long texts. It stems only the words that start as one of them can.
type vocabulary struct {
	// index numbers the terms from 0, and subjects are the numbers of those that are no filler.
	index    map[term]int
	subjects []int
	// asWritten has the numbers by the task's own words, which spares stemming most of those that are found.
	asWritten map[string]int
	openings  [1 << 15]bool
	// pairs are the terms of the scripts that have no spaces.
	pairs []term
}

// opening is a number for a word's first three bytes, in any case.
func opening(word string) (number int) {
	if len(word) >= 3 {
		return int(word[0]&31)<<10 | int(word[1]&31)<<5 | int(word[2]&31)
	}
	for i := range len(word) {
		number = number<<5 | int(word[i]&31)
	}
	return number
}

func (v *vocabulary) add(t term, word string) {
	v.openings[opening(word)] = true
	if _, isKnown := v.index[t]; isKnown {
		return
	}
	v.index[t] = len(v.index)
	if termOf(word) == t {
		v.asWritten[word] = v.index[t]
	}
	if !t.isFiller() {
		v.subjects = append(v.subjects, v.index[t])
	}
	if first, _ := utf8.DecodeRuneInString(string(t)); wide(first) {
		v.pairs = append(v.pairs, t)
	}
	spellings := []string{string(t)}
	for other, activity := range activities() {
		if activity == t {
			spellings = append(spellings, string(other))
		}
	}
	if named := techNamed[string(t)]; named != nil {
		spellings = append(spellings, named.names...)
	}
	if t == pullRequest {
		spellings = append(spellings, "request")
	}
	for _, spelling := range spellings {
		v.openings[opening(spelling)] = true
	}
}

// hasSubject reports whether some counts have a term that is no filler.
func (v *vocabulary) hasSubject(counts []float64) bool {
	return slices.ContainsFunc(v.subjects, func(i int) bool { return counts[i] > 0 })
}

// mark sets the count of each of some terms to 1.
func (v *vocabulary) mark(present []term, counts []float64) {
	for _, t := range present {
		if i, isWanted := v.index[t]; isWanted {
			counts[i] = 1
		}
	}
}

// mayBeInWord is true for letters and digits, and for every byte of a character beyond ASCII.
var mayBeInWord = func() (table [256]bool) {
	for b := range table {
		table[b] = b >= utf8.RuneSelf || inWord(rune(b))
	}
	return table
}()

// count adds up how often a text has each term, and gives its length in words. It goes
// through every skill's whole text, so it looks at bytes until a word may be wanted.
func (v *vocabulary) count(text string, counts []float64) (length int) {
	previous := ""
	for end := 0; end < len(text); end++ {
		start, allBits := end, byte(0)
		for ; end < len(text) && mayBeInWord[text[end]]; end++ {
			allBits |= text[end]
		}
		if start == end {
			continue
		}
		run := text[start:end]
		if allBits >= utf8.RuneSelf {
			for word := range words(run) {
				v.countWord("", word, counts)
			}
		} else if v.openings[opening(run)] {
			v.countWord(previous, run, counts)
		}
		previous = run
		length++
	}
	for _, pair := range v.pairs {
		counts[v.index[pair]] += float64(strings.Count(text, string(pair)))
	}
	return length
}

func (v *vocabulary) countWord(previous, word string, counts []float64) {
	if isPullRequest(previous, word) {
		word = pullRequest
	}
	i, isWanted := v.asWritten[word]
	if !isWanted {
		i, isWanted = v.index[termOf(word)]
	}
	if isWanted {
		counts[i]++
	}
}
