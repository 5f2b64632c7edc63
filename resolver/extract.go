package resolver

import (
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// How much a rule deserves a place. One that only fills up is taken where a skill would otherwise have too few.
const (
	fillsUp     = -1
	statement   = 0
	advice      = 1
	instruction = 2
	headline    = 3
)

var (
	stressed  = spec.Pattern(`(?i)\s*\((?:required|mandatory|critical|important)\)`)
	prohibits = spec.Pattern(`(?i)^(?:don['’]t|do not|never|avoid):?\s+\S`)
	checklist = spec.Pattern(`(?i)checklist`)
	notAdvice = spec.Pattern(`(?i)^(?:bad|wrong|incorrect|don['’]?t|do not|must not|avoid|never|anti-?pattern|not this)\b[^.,]{0,30}$|^before\W*$`)
	// denial is anywhere in a sentence whose list may be of what not to do, and remedy in an item that is what to do after all.
	denial = spec.Pattern(`(?i)\b(?:not|never|no circumstances|avoid|rejects?|forbidden|prohibited|nunca)\b|n['’]t\b|禁止|不要`)
	remedy = spec.Pattern(`(?i)\b(?:always|instead|rather than|before you)\b`)
	// restriction confines the rules under a heading or a sentence.
	restriction = spec.Pattern(`(?i)^only\b|\bonly\W*$|^(?:in|for) (?:tests|development|production)\b`)
	// banOfDeeds is a heading that the items below it finish with a verb.
	banOfDeeds = spec.Pattern(`(?i)^must not(?: do)?\W*$`)
	// conditions is a sentence whose list says when something holds, and not what to do.
	conditions = spec.Pattern(`(?i)\b(?:when|if|whenever|cuando|si|(?:wants?|needs?|asks?|asked) to):$|\bthis skill\b.*:$`)
)

// rules finds the statements in one section.
func (s section) rules() []rule {
	title := stressed().ReplaceAllString(s.title(), "")
	// Under a warning, what stands there is the bad way unless it is marked as good.
	isWarning := prohibits().MatchString(title) || s.isWarning()
	// Under a heading that is a ban itself, a list explains it.
	isExplainedBan := prohibits().MatchString(title) && !warning().MatchString(title)
	var rules []rule
	var samples []sample
	lead := ""
	for _, e := range s.elements {
		isBad := isWarning || notAdvice().MatchString(lead) || strings.ContainsAny(lead, badSigns)
		switch e.kind {
		case paragraph:
			var found []rule
			found, lead = s.paragraph(unbold(e.lines[0]))
			rules = append(rules, found...)
			continue
		case list:
			found := s.list(lead, e.lines, isBad && !isExplainedBan)
			if e.isNumbered && !s.under(central) {
				found = slices.DeleteFunc(found, rule.mayBeStep)
			}
			rules = append(rules, found...)
		case table:
			rules = append(rules, rows(e.lines, isBad)...)
		case code:
			samples = append(samples, samplesOf(e.lines[1:])...)
		}
		lead = ""
	}
	rules = slices.Concat(fromHeading(title, samples), fromSamples(samples), rules)
	if title != s.title() {
		for i := range rules {
			rules[i].weight++
		}
	}
	return rules
}

// unsigned strips a ✅, ❌ or ⚠, and says whether that marked the bad way.
func unsigned(text string) (rest string, isBad bool) {
	rest = strings.TrimLeft(text, goodSigns+badSigns+"⚠\ufe0f ")
	return rest, strings.ContainsAny(text[:len(text)-len(rest)], badSigns)
}

// paragraph also gives its last sentence, which may lead into a list.
func (s section) paragraph(text string) (rules []rule, last string) {
	if strings.HasPrefix(text, "Why") {
		return nil, "" // a reason, for a rule that stands above it
	}
	for _, last = range sentences(text) {
		sentence, isBad := unsigned(last)
		isAboutBadWay := s.isWarning() && !negative().MatchString(sentence) && !prohibits().MatchString(s.title())
		switch {
		case length(sentence) < 4 || strings.HasSuffix(sentence, ":") && !binding().MatchString(sentence):
		case strings.HasSuffix(sentence, ":") && length(sentence) < 6:
		case isBad:
			rules = append(rules, rule{forbid(sentence), instruction})
		case imperative(sentence) && !isAboutBadWay:
			rules = append(rules, rule{sentence, instruction})
		case modal().MatchString(sentence) && !strings.HasSuffix(sentence, ":"):
			rules = append(rules, rule{sentence, advice})
		case s.under(central) && !s.isWarning() && strings.HasSuffix(sentence, ".") && length(sentence) >= 6 && limiting().MatchString(sentence):
			rules = append(rules, rule{sentence, fillsUp})
		}
	}
	return rules, last
}

// list takes items that are statements one by one. Items that only finish the sentence before them are joined to it.
func (s section) list(lead string, items []string, isBad bool) (rules []rule) {
	opening, leads := strings.CutSuffix(strings.Replace(lead, "：", ":", 1), ":")
	isFinishedByItems := leads && !isBad && (imperative(opening) || modal().MatchString(opening))
	isInDoubt := denial().MatchString(lead)
	var endings []string
	for _, item := range items {
		text, isMarkedBad := unsigned(unbold(item))
		text = sentences(text)[0]
		isInstruction := imperative(text) || modal().MatchString(text) || negative().MatchString(text) || strings.ContainsFunc(text, wide)
		isUnmarked := !isMarkedBad && !negative().MatchString(text)
		if strings.HasSuffix(text, ":") {
			isInDoubt = denial().MatchString(text) // the items after it may be its own
		}
		switch {
		case text == "" || strings.HasSuffix(text, ":"):
		case isFinishedByItems && !isMarkedBad && (text >= "a" || conditions().MatchString(lead)):
			endings = append(endings, strings.TrimRight(text, ".,;"))
		case conditions().MatchString(lead):
		case isBad && isUnmarked && remedy().MatchString(text):
			// It may be the remedy as well as the mistake.
		case isBad && isUnmarked && imperative(text) && lead != "" && !notAdvice().MatchString(lead):
			// So may this, after a sentence of its own.
		case !isBad && isUnmarked && isInDoubt && !binding().MatchString(text):
			// Nothing tells whether it is to be done or not.
		case isBad && isUnmarked && banOfDeeds().MatchString(s.title()) && !strings.HasSuffix(firstWord(text), "ing") && startsWithWord(text):
			rules = append(rules, rule{"Don't " + strings.ToLower(text[:1]) + text[1:], advice})
		case isBad || isMarkedBad:
			rules = append(rules, rule{forbid(text), advice})
		case checklist().MatchString(s.title()):
			if length(text) >= 5 {
				rules = append(rules, rule{"Check: " + lowerFirst(text), fillsUp})
			}
		case isInstruction && leads && restriction().MatchString(opening):
			rules = append(rules, rule{opening + ": " + lowerFirst(text), advice})
		case restriction().MatchString(opening):
		case isInstruction:
			rules = append(rules, rule{s.withSubject(text), instruction})
		case !limiting().MatchString(text):
			// It only describes.
		case length(text) >= 7 && s.under(central) && !label().MatchString(text):
			rules = append(rules, rule{text, statement})
		case length(text) >= 5 && s.under(central) && !leads:
			rules = append(rules, rule{text, fillsUp})
		}
	}
	if len(endings) > 0 {
		rules = append(rules, rule{opening + ": " + strings.Join(endings, "; "), advice})
	}
	return rules
}

// startsWithWord is false for a text that opens with code or a name in capitals.
func startsWithWord(text string) bool { return plainWord().MatchString(text) }

var plainWord = spec.Pattern(`^[A-Za-z][a-z-]+ `)

// topic is the heading, if it is short and says what its rules are about.
func (s section) topic() string {
	title, _, _ := strings.Cut(s.title(), " (")
	title = strings.TrimLeftFunc(strings.TrimRight(title, ":"), func(r rune) bool { return !inWord(r) && r != '`' })
	isGeneric := central().MatchString(title) || warning().MatchString(title) || goodColumn().MatchString(title) || strings.EqualFold(title, "general")
	if length(title) > 4 || isGeneric || s.isWalkThrough() {
		return ""
	}
	return sentenceCase(title)
}

// withSubject puts the topic before an item that is too short to say what it is about.
func (s section) withSubject(text string) string {
	if length(text) >= 6 || s.topic() == "" || label().MatchString(text) {
		return text
	}
	return s.topic() + ": " + lowerFirst(text)
}

var (
	badColumn  = spec.Pattern(`(?i)anti|bad|don't|avoid|wrong|weak|instead of|mistake|[` + badSigns + `]`)
	goodColumn = spec.Pattern(`(?i)correct|good|^do\b|better|prefer|right|^instead$|^use|fix|[` + goodSigns + `]`)
	ruleColumn = spec.Pattern(`(?i)^(?:rule|regla|requirement|convention|use|solution|approach)s?$`)
)

// rows reads a table of good and bad ways, of rules, or of what to use for what.
func rows(lines []string, isBad bool) (rules []rule) {
	header := cells(unbold(lines[0]))
	wrong, right := slices.IndexFunc(header, badColumn().MatchString), slices.IndexFunc(header, goodColumn().MatchString)
	for _, line := range lines[1:] {
		row := cells(line)
		for i := range row {
			row[i] = strings.TrimSuffix(unbold(row[i]), ".")
		}
		switch {
		case len(row) != len(header) || len(row) < 2 || slices.Contains(row, ""):
		case wrong > 0 && right > 0 && wrong != right:
			rules = append(rules, rule{row[0] + ": " + lowerFirst(row[right]) + ", not " + lowerFirst(row[wrong]), statement})
		case wrong >= 0 && right >= 0 && wrong != right:
			rules = append(rules, rule{forbid(row[wrong]) + " (instead: " + lowerFirst(row[right]) + ")", statement})
		case wrong == 0:
			rules = append(rules, rule{forbid(row[0]) + " (" + lowerFirst(row[1]) + ")", statement})
		case isBad || wrong > 0:
		case strings.EqualFold(header[0], "rule") && imperative(row[0]) && length(row[0]) >= 4:
			rules = append(rules, rule{row[0], instruction})
		case strings.EqualFold(header[0], "rule") || ruleColumn().MatchString(header[1]):
			rules = append(rules, rule{row[0] + ": " + lowerFirst(row[1]), fillsUp})
		}
	}
	return rules
}
