package resolver

import (
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// sample is a stretch of code that a comment marks as the good way or the bad.
type sample struct {
	isBad bool
	// isStrict is set for ALWAYS and NEVER.
	isStrict bool
	// says is the rest of the comment.
	says  string
	lines []string
}

var (
	commentLine = spec.Pattern(`^(?://+|#+|--|;+|\{?/\*+|<!--)\s*(.*?)\s*(?:\*/\}?|-->)?$`)
	trailing    = spec.Pattern(`\s+(?://|#)\s.*$`)
	// A verdict is a word in capitals, or one with a colon or dash after it.
	badWord = spec.Pattern(`^(?:(?:BAD|WRONG|NEVER|AVOID|DON'T|INCORRECTO?|DANGEROUS)\b|` +
		`(?i:bad|wrong|never|avoid|don't|incorrect|dangerous)\s*(?:[:–—-]|$))\s*[:–—-]?\s*`)
	goodWord = spec.Pattern(`^(?:(?:GOOD|CORRECTO?|ALWAYS|DO|BETTER|BEST|RIGHT|OK)\b|` +
		`(?i:good|correct|always|do|better|right|safe|ok|prefer(?:red)?)\s*(?:[:–—-]|$))\s*[:–—-]?\s*`)
	banLabel = spec.Pattern(`^(\S+(?: not)?):\s+`)
	dated    = spec.Pattern(`(?i)\b(?:old|new|before|after|legacy|deprecated)\b`)
)

// samplesOf cuts code at the comments that give a verdict.
func samplesOf(lines []string) (samples []sample) {
	for _, line := range lines {
		match := commentLine().FindStringSubmatch(line)
		if match == nil {
			if line = trailing().ReplaceAllString(line, ""); line != "" && len(samples) > 0 {
				samples[len(samples)-1].lines = append(samples[len(samples)-1].lines, line)
			}
			continue
		}
		says, isMarkedBad := unsigned(match[1])
		isStrict := strings.HasPrefix(says, "ALWAYS") || strings.HasPrefix(says, "NEVER")
		if isMarkedBad || badWord().MatchString(says) {
			samples = append(samples, sample{isBad: true, isStrict: isStrict, says: badWord().ReplaceAllString(says, "")})
		} else if strings.ContainsAny(line, goodSigns) || goodWord().MatchString(says) {
			samples = append(samples, sample{isStrict: isStrict, says: goodWord().ReplaceAllString(says, "")})
		}
	}
	return samples
}

// rule words a sample's comment. It is "" where that says too little without its code.
func (s sample) rule() string {
	says := strings.TrimPrefix(s.says, "Just ")
	opensWithVerb := verbs[firstWord(says)]
	switch {
	case length(says) < 2 || dated().MatchString(says):
		return ""
	case s.isStrict && s.isBad && opensWithVerb:
		return "Never " + lowerFirst(says)
	case s.isStrict && s.isBad:
		return "Never: " + lowerFirst(says)
	case s.isStrict && !opensWithVerb:
		return "Always: " + lowerFirst(says)
	case length(says) < 3 || !opensWithVerb && !modal().MatchString(says):
		return ""
	case s.isBad && length(says) > 7 && !negative().MatchString(says):
		return "" // it explains what goes wrong
	case s.isBad:
		return forbid(says)
	}
	return says
}

// fromSamples takes the comments that are rules by themselves, or else pairs an old way with a new one.
func fromSamples(samples []sample) (rules []rule) {
	if len(samples) == 2 && samples[0].isBad != samples[1].isBad {
		if samples[0].isBad {
			rules = replacements(samples[0], samples[1])
		} else {
			rules = replacements(samples[1], samples[0])
		}
	}
	for _, one := range samples {
		if text := one.rule(); text != "" {
			rules = append(rules, rule{text, advice})
		}
	}
	return rules
}

// replacements are for two lists of one length, which answer each other line by line.
func replacements(bad, good sample) (rules []rule) {
	isPair := len(good.lines) == 1 || dated().MatchString(good.says+" "+bad.says)
	if !isPair || len(good.lines) != len(bad.lines) || slices.ContainsFunc(slices.Concat(good.lines, bad.lines), isFragment) {
		return nil
	}
	quoted := func(line string) string { return "`" + strings.TrimSuffix(line, ";") + "`" }
	for i, line := range good.lines {
		if line != bad.lines[i] {
			rules = append(rules, rule{"Write " + quoted(line) + ", not " + quoted(bad.lines[i]), advice})
		}
	}
	return rules
}

// isFragment reports whether a line of code is long, or needs those around it.
func isFragment(line string) bool {
	isUnbalanced := func(pair string) bool { return strings.Count(line, pair[:1]) != strings.Count(line, pair[1:]) }
	goesOn := strings.HasSuffix(line, ",") || strings.HasSuffix(line, ":") || strings.HasSuffix(line, " do")
	return len(line) > 70 || goesOn || strings.Contains(line, "`") || slices.ContainsFunc([]string{"()", "{}", "[]"}, isUnbalanced)
}

// fromHeading takes a heading that is a rule itself. One that only instructs counts if its code shows a good or a bad way.
func fromHeading(title string, samples []sample) []rule {
	isBan := prohibits().MatchString(title) || strings.HasPrefix(title, "No ") && length(title) > 2
	switch {
	case strings.Contains(title, "(") && length(title) < 5:
	case isBan || strings.HasPrefix(strings.ToLower(title), "always "):
		return []rule{{sentenceCase(banLabel().ReplaceAllString(title, "$1 ")), headline}}
	case imperative(title) && length(title) >= 4 && len(samples) > 0 && !marginal().MatchString(title):
		return []rule{{sentenceCase(title), advice}}
	}
	return nil
}

// sentenceCase undoes a heading's Title Case.
func sentenceCase(title string) string {
	words := strings.Fields(title)
	for i := 1; i < len(words); i++ {
		words[i] = lowerFirst(words[i])
	}
	return strings.Join(words, " ")
}
