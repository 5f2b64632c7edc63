package merge

import (
	"hash/maphash"
	"slices"
)

// phrases are the runs of three words in a text, as hashes in order. They stay the same when it is wrapped anew or put in bold.
type phrases []uint64

var phraseSeed = maphash.MakeSeed()

// phraseBook works out each text's phrases once.
type phraseBook map[string]phrases

func (b phraseBook) of(text string) phrases {
	if b[text] == nil {
		b[text] = phrasesOf(text)
	}
	return b[text]
}

func phrasesOf(text string) phrases {
	words := splitWords(text)
	found := make(phrases, len(words))
	var run [3]uint64
	for i, word := range words {
		run = [3]uint64{run[1], run[2], maphash.String(phraseSeed, word)}
		found[i] = maphash.Comparable(phraseSeed, run)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (p phrases) has(phrase uint64) bool {
	_, has := slices.BinarySearch(p, phrase)
	return has
}

// overlap is the share of their phrases that two texts have in common.
func (p phrases) overlap(other phrases) float64 {
	common, _ := p.takesFrom(other, nil)
	return 2 * float64(common) / float64(max(len(p)+len(other), 1))
}

// takesFrom counts the phrases that one text has and another has not, and how many of those are in p.
func (p phrases) takesFrom(one, other phrases) (taken, all int) {
	for _, phrase := range one {
		if other.has(phrase) {
			continue
		}
		all++
		if p.has(phrase) {
			taken++
		}
	}
	return taken, all
}

// predates reports whether a text looks written from old and not from now: it is
// like old, has most of what has gone since, and has little of what has come since.
func (b phraseBook) predates(text, oldText, nowText string) bool {
	const alike = 0.4
	written, old := b.of(text), b.of(oldText)
	likeness := written.overlap(old)
	if likeness < alike {
		return false
	}
	now := b.of(nowText)
	kept, gone := written.takesFrom(old, now)
	adopted, come := written.takesFrom(now, old)
	differs := gone > 0 || come >= 3 // a word or two more is too little to go by
	return differs && 2*kept >= gone && 4*adopted <= come && likeness > written.overlap(now)
}
