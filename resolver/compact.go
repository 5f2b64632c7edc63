package resolver

import (
	"cmp"
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// The budget of one skill.
const (
	fewestRules  = 5
	mostRules    = 15
	fewestTokens = 50
	mostTokens   = 150
	longestRule  = 45 // tokens
)

// rule is a candidate. Weight says how much it deserves a place.
type rule struct {
	text   string
	weight int
}

// mayBeStep is false for a rule that says what must always or never be done. A step makes sense only in its place.
func (r rule) mayBeStep() bool {
	return !binding().MatchString(r.text) && !negative().MatchString(r.text)
}

var (
	ownRules       = spec.Pattern(`(?i)^compact rules`)
	whenToUseTitle = spec.Pattern(`(?i)^(?:when to (?:use|apply|load|activate|invoke)(?: this(?: skill)?| it)?|activation.*|triggers?|keywords|cuándo usar(?:lo)?)\W*$`)
	noRules        = spec.Pattern(`(?i)^(?:resources|references?|see also|links|further reading|related.*|(?:table of )?contents|changelog|license|overview|when not to use(?: this skill)?)\W*$`)
	central        = spec.Pattern(`(?i)critical|rule|required|mandatory|must|standard|convention|principle|guideline|protocol|practice|anti-?pattern|breaking|loop|规则|规范|reglas`)
	warning        = spec.Pattern(`(?i)anti-?patterns?|mistakes|smells|forbidden|prohibi|red flags|deprecated|out of scope|bad practices|禁止|` +
		`^(?:don['’]?ts?|do not|must not|never|nunca|avoid|bad|wrong|incorrect|what not to do|things to avoid)(?: do)?(?: this| these)?\W*$|^[` + badSigns + `]`)
	approval = spec.Pattern(`(?i)^\W*(?:do|always|good|correct|right|better|prefer|instead|solution|fix|siempre)\b|[` + goodSigns + `]`)
	marginal = spec.Pattern(`(?i)reference|example|command|output|decision`)
)

// compact cuts a skill's text down to its rules. The author's own section wins.
func compact(body string) []string {
	sections := sectionsOf(body)
	if own := ownSection(sections, func(s section) bool { return s.under(ownRules) }); own != nil {
		return own
	}
	var candidates []rule
	for _, s := range sections {
		if s.under(whenToUseTitle) || s.under(noRules) {
			continue
		}
		isWalkThrough, condition := s.isWalkThrough(), ""
		if restriction().MatchString(s.title()) && !imperative(s.title()) {
			condition = sentenceCase(s.title()) + ": "
		}
		for _, r := range s.rules() {
			if isWalkThrough && r.mayBeStep() {
				continue
			}
			if s.under(central) {
				r.weight += 2
			} else if s.under(marginal) {
				r.weight--
			}
			if binding().MatchString(r.text) {
				r.weight++
			}
			candidates = append(candidates, rule{condition + tidy(r.text), r.weight})
		}
	}
	return choose(candidates)
}

var walkThrough = spec.Pattern(`(?i)\b(?:steps?|phases?|stages?|workflows?|process|procedure|quick ?start|set ?up|install\w*|examples?|usage|` +
	`how to|migrating|templates?|purpose|prop[oó]sito|commands|instructions|pasos?|troubleshooting|pitfalls|gotchas|output|cycle|flow)\b`)

// isWarning reports whether what stands in it is the bad way, by the nearest heading that says either.
func (s section) isWarning() bool {
	for _, title := range slices.Backward(s.trail) {
		if warning().MatchString(title) {
			return true
		}
		if approval().MatchString(title) && !prohibits().MatchString(title) {
			return false
		}
	}
	return false
}

// isWalkThrough goes by the nearest heading that says what kind of section it is.
func (s section) isWalkThrough() bool {
	for _, title := range slices.Backward(s.trail) {
		if central().MatchString(title) || warning().MatchString(title) {
			return false
		}
		if walkThrough().MatchString(title) {
			return true
		}
	}
	return false
}

// ownSection takes rules as an author has listed them, as far as the budget goes.
func ownSection(sections []section, wanted func(section) bool) []string {
	var rules []string
	for _, s := range sections {
		for _, e := range s.elements {
			for _, line := range e.lines {
				if line = unbold(line); wanted(s) && e.kind <= list && len(rules) < mostRules && Tokens(append(slices.Clip(rules), line)...) <= mostTokens {
					rules = append(rules, line)
				}
			}
		}
	}
	return rules
}

func tidy(text string) string {
	text = strings.TrimRight(squeeze(text), ":：;, ")
	if strings.HasSuffix(text, "..") {
		return upperFirst(text)
	}
	return upperFirst(strings.TrimSuffix(text, "."))
}

// choose fills the budget with the weightiest rules, and gives them in the author's order.
func choose(candidates []rule) []string {
	order := make([]int, len(candidates))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(candidates[b].weight, candidates[a].weight) })
	var chosen []int
	var texts []string
	var said [][]term
	for _, i := range order {
		r := candidates[i]
		if r.weight <= fillsUp && len(texts) >= fewestRules && Tokens(texts...) >= fewestTokens || len(texts) == mostRules {
			break
		}
		// Long rules must leave room for the fewest that a skill should have.
		reserve := 15 * max(0, min(fewestRules, len(candidates))-len(texts)-1)
		fits := Tokens(r.text) <= longestRule && Tokens(append(slices.Clip(texts), r.text)...) <= mostTokens-reserve
		if !fits || slices.Contains(texts, r.text) {
			continue
		}
		says := terms(r.text)
		isRepeated := slices.ContainsFunc(said, func(other []term) bool { return repeats(says, other) })
		if !isRepeated && standsAlone(r.text) {
			chosen, texts, said = append(chosen, i), append(texts, r.text), append(said, says)
		}
	}
	slices.Sort(chosen)
	for n, i := range chosen {
		texts[n] = candidates[i].text
	}
	return texts
}

// repeats reports whether most of what a rule says is in another.
func repeats(own, others []term) bool {
	shared := 0
	for _, term := range own {
		if slices.Contains(others, term) {
			shared++
		}
	}
	return len(own) > 1 && 4*shared >= 3*len(own)
}
