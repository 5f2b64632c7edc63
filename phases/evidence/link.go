package evidence

import (
	"slices"
	"strings"
	"unicode"

	"specwatch/openspec/spec"
)

// Reports number, shorten and reword the titles of scenarios. A row goes to the one whose title is the
// same, or else clearly the most alike; where several have that title, the requirement decides.

// title is a name, ready for comparing.
type title struct {
	key   string
	words []string
}

var label = spec.Pattern(`(?i)^\W*(?:scenario|requirement|escenario|requisito)\s*[\d.]*\s*:\s*`)

func titleOf(name string) title {
	if strings.Contains(name, ":") {
		name = label().ReplaceAllString(name, "")
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return title{key: strings.Join(words, ""), words: words}
}

// negations turn a title into its opposite, however alike the rest is.
var negations = []string{"no", "not", "non", "never", "without", "invalid", "cannot"}

// likeness is 1 for the same title, and 0 for unrelated ones.
func (t title) likeness(other title) float64 {
	if t.key == other.key {
		return 1
	}
	shared := 0
	for _, word := range t.words {
		if slices.Contains(other.words, word) {
			shared++
		}
	}
	shorter, longer := min(len(t.words), len(other.words)), max(len(t.words), len(other.words))
	isNegated := func(word string) bool { return slices.Contains(t.words, word) != slices.Contains(other.words, word) }
	switch {
	case shared == 0 || slices.ContainsFunc(negations, isNegated):
		return 0
	case shared >= shorter && (shorter > 1 || longer <= 3):
		// One has all the words of the other, and an ID or a remark beside them.
		return leastLikeness + 0.25*float64(shorter)/float64(longer)
	}
	return min(0.95, 2*float64(shared)/float64(shorter+longer))
}

const leastLikeness = 0.7

// link gives, for each row, the positions of the scenarios that it is about.
func link(scenarios []Scenario, rows []Row) [][]int {
	names, requirements := make([]title, len(scenarios)), make([]title, len(scenarios))
	byKey := map[string][]int{}
	for i, s := range scenarios {
		names[i], requirements[i] = titleOf(s.Name), titleOf(s.Requirement)
		byKey[names[i].key] = append(byKey[names[i].key], i)
	}
	links := make([][]int, len(rows))
	hasRow := make([]bool, len(scenarios))
	// The exact titles go first, so that no reworded row takes their scenarios.
	for _, isExact := range []bool{true, false} {
		for i, row := range rows {
			if row.Scenario == "" || links[i] != nil {
				continue
			}
			name := titleOf(row.Scenario)
			candidates := byKey[name.key]
			if !isExact {
				candidates = mostAlike(names, name, func(i int) bool { return !hasRow[i] })
			}
			if position, isClear := pick(candidates, requirements, titleOf(row.Requirement), hasRow, isExact); isClear {
				links[i], hasRow[position] = []int{position}, true
			}
		}
	}
	// A row for a whole requirement speaks for those of its scenarios that have none, and against all of them.
	for i, row := range rows {
		if row.Scenario == "" {
			links[i] = mostAlike(requirements, titleOf(row.Requirement), func(int) bool { return true })
			links[i] = slices.DeleteFunc(links[i], func(position int) bool { return hasRow[position] && row.says != saysUnmet })
		}
	}
	return links
}

// mostAlike gives the positions of the titles that are most like one, if any is much like it.
func mostAlike(titles []title, wanted title, isFree func(int) bool) (best []int) {
	most := leastLikeness
	for i, t := range titles {
		if !isFree(i) {
			continue
		}
		switch likeness := t.likeness(wanted); {
		case likeness > most:
			most, best = likeness, []int{i}
		case likeness == most:
			best = append(best, i)
		}
	}
	return best
}

// pick chooses among the scenarios that a row's title fits, by their requirements.
func pick(candidates []int, requirements []title, named title, hasRow []bool, isExact bool) (position int, isClear bool) {
	if len(candidates) == 0 {
		return 0, false
	}
	fitting := mostAlike(requirements, named, func(i int) bool { return slices.Contains(candidates, i) })
	namesAnother := len(fitting) == 0 && slices.ContainsFunc(requirements, func(t title) bool { return t.key == named.key })
	if len(fitting) > 0 {
		candidates = fitting
	}
	if namesAnother && (!isExact || len(candidates) > 1) || len(candidates) > 1 && !isExact {
		return 0, false
	}
	// Rows that cannot be told apart are taken to be in the spec's order.
	free := slices.IndexFunc(candidates, func(i int) bool { return !hasRow[i] })
	return candidates[max(free, 0)], true
}
