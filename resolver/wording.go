package resolver

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"specwatch/openspec/spec"
)

func set(words string) map[string]bool {
	found := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		found[word] = true
	}
	return found
}

// verbs open an instruction.
var verbs = set(`add adopt aim allow always annotate apply ask assert avoid await begin bind break build bump cache call cancel catch chain check
	choose clean close collect commit compare compose configure confirm convert copy count cover create declare define delegate delete depend deploy derive
	describe disable do document don't drop emit enable encode enforce ensure escape exclude explain export expose extract fail favor favour fetch fix flag follow
	format give group guard handle hash identify implement import include index inject install isolate keep label let limit link list load lock log make mark
	measure merge migrate minimize mock move name never open pass pin place prefer prefix preload preserve prevent provide push put raise read rebase record
	refactor register reject remove rename replace report request require rerun reset resolve respect retry return reuse review revoke roll rotate run sanitize save
	scope select send separate set share sign skip sort specify split squash start state stop store tag test throw track treat try turn update upgrade use validate
	verify wait wrap write leverage maintain organize assume bypass duplicate generate hard-code hardcode ignore inline manage mix modify mutate
	omit output rely swallow tolerate trust usa usar evita evitar nunca siempre crea crear escribe escribir mantén prefiere`)

const (
	goodSigns = "✅✓✔👍"
	badSigns  = "❌✗✘🚫⛔👎"
)

var (
	binding  = spec.Pattern(`(?i)\b(?:always|never|must|don't|do not|avoid|required|forbidden|nunca|siempre)\b|必须|禁止|不要`)
	modal    = spec.Pattern(`(?i)\b(?:always|never|must|should|shall|don't|do not|avoid|prefer|debe|nunca|siempre)\b`)
	negative = spec.Pattern(`(?i)^(?:no|not|never|don't|do not|avoid|nunca|evita|evitar)\b|^(?:不要|禁止|避免)`)
	// pointing words only make sense beside the rest of the skill.
	pointing = spec.Pattern(`(?i)\b(?:the following|as follows|below|above|like so|see also|you are|for that|here|` +
		`(?:option|step|phase) \d|which one|(?:the|that) (?:gate|table|(?:decision )?trees?|list|checklist|files)|skip sections|all (?:two|three|four|five)|that file|the result|those)\b|\b(?:this|these)\b(?: \w+)?|` +
		`^(?:see|why|impact|note|that|it|its|they|both|otherwise|then|now|also|once \w+ed|esto|complement)\b|^(?:don't |do not )?\w+ (?:it|them)\b|` +
		`^if \w+, (?:it|they)\b|\bthen:?$|https?://|你是|` +
		`^avoid: not\b|^(?:purpose|goal|example|result|why|problem|reason|code):|^(?:don't |do not |never )?(?:use|define|call|apply) (?:for|if|once|in|with|to|when|on)\b`)
	// limiting words make a plain statement a rule.
	limiting = spec.Pattern(`(?i)\b(?:only|no|not|required|optional|mandatory|max(?:imum)?|min(?:imum)?|at (?:least|most)|every|each|all|use|before|default)\b`)
	// fragment is a line of a legend, an example's caption, or a sentence that has lost its subject.
	fragment = spec.Pattern(`(?i)^(?:[\w ]+: )?\w+ [-–—] |^(?:bad|good|wrong|correct)\b[^:]{0,12}:|^(?:must|should) be\b|^when to use\b|^"`)
	aside    = spec.Pattern(`\s*\([^()]*\)`)
	// titled is a name in capitals that opens with what could be a verb, such as "Merge Commit".
	titled     = spec.Pattern(`^[A-Z][a-z]+(?: and| or)? [A-Z][a-z]+(?:$|:| \()`)
	ownPlace   = spec.Pattern(`(?i)^this (?:project|repo|repository|codebase|app)$`)
	quotedCode = spec.Pattern("`[^`]*`")
	// condition opens "If x, do y".
	condition = spec.Pattern(`(?i)^(?:if|when|for|before|after|on|in|unless|once)\b[^,:]{2,80}[,:]\s+(.*)`)
	label     = spec.Pattern(`^[^:.]{2,40}:\s+(.*)`)
)

func firstWord(text string) string {
	word, _, _ := strings.Cut(strings.ReplaceAll(text, "’", "'"), " ")
	return strings.ToLower(strings.TrimRight(word, ":,"))
}

// standsAlone is false for a text that points at others, asks, or is a piece of a diagram or a numbered list.
func standsAlone(text string) bool {
	if strings.Contains(text, "Glob(") || strings.Contains(text, "Read(") || strings.Contains(text, "references/") {
		return false // it tells an agent how to look through the skill's own files
	}
	prose := quotedCode().ReplaceAllString(text, "code")
	if saysTooLittle(prose) || strings.HasSuffix(prose, "?") || unicode.IsDigit(rune(prose[0])) || fragment().MatchString(prose) || lacksSubject(prose) {
		return false
	}
	isPiece := strings.ContainsAny(prose, goodSigns+badSigns+"│├└─") || strings.Contains(prose, "->")
	return !isPiece && !slices.ContainsFunc(pointing().FindAllString(prose, -1), func(found string) bool { return !ownPlace().MatchString(found) })
}

// saysTooLittle does not count what is in brackets, or a label that only names a topic.
func saysTooLittle(prose string) bool {
	prose = aside().ReplaceAllString(prose, "")
	if topic, rest, isLabelled := strings.Cut(prose, ": "); isLabelled && length(topic) <= 3 && !binding().MatchString(topic) {
		return length(rest) < 3 && !imperative(rest)
	}
	return length(prose) < 3
}

// lacksSubject is true for a line such as "Validates the input".
func lacksSubject(prose string) bool {
	verb, isThirdPerson := strings.CutSuffix(firstWord(prose), "s")
	return isThirdPerson && verbs[verb] && !label().MatchString(prose) && !modal().MatchString(prose) && !strings.Contains(prose, " are ")
}

// imperative reports whether text tells the reader to do something.
func imperative(text string) bool {
	for _, lead := range []*regexp.Regexp{condition(), label()} {
		if match := lead.FindStringSubmatch(text); match != nil && verbs[firstWord(match[1])] && strings.Contains(match[1], " ") {
			return true
		}
	}
	word, _, hasMore := strings.Cut(text, " ")
	isLabel := strings.HasSuffix(word, ":") && !binding().MatchString(word) // as in "Fix: a bug fix"
	return verbs[firstWord(text)] && hasMore && !isLabel && !titled().MatchString(text)
}

// length counts words, and two ideographs as one.
func length(text string) int {
	ideographs := 0
	for _, r := range text {
		if wide(r) {
			ideographs++
		}
	}
	return max(len(strings.Fields(text)), ideographs/2)
}

func wide(r rune) bool {
	return r > 0x2E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// Tokens estimates what lines cost in a prompt: one token for each four bytes,
// which is near what English and code take, and one for each ideograph.
func Tokens(lines ...string) int {
	bytes, ideographs := 0, 0
	for _, line := range lines {
		bytes += len("- \n")
		for _, r := range line {
			if wide(r) {
				ideographs++
			} else {
				bytes += utf8.RuneLen(r)
			}
		}
	}
	return (bytes+3)/4 + ideographs
}

// lowerFirst lets a phrase go on a sentence, unless it opens with a name.
func lowerFirst(text string) string {
	word, rest, _ := strings.Cut(text, " ")
	isTitled := rest != "" && unicode.IsUpper(rune(rest[0])) && !verbs[strings.ToLower(word)] // "Server Component"
	if _, isName := techNamed[strings.ToLower(word)]; isName || isTitled || len(word) < 2 || word[1:] != strings.ToLower(word[1:]) || word[0] >= utf8.RuneSelf {
		return text
	}
	return strings.ToLower(text[:1]) + text[1:]
}

func upperFirst(text string) string {
	if word, _, _ := strings.Cut(text, " "); verbs[strings.TrimRight(word, ":,")] || negative().MatchString(word) && word[0] < utf8.RuneSelf {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

// forbid words a bad practice so that nobody takes it for advice.
func forbid(text string) string {
	switch {
	case negative().MatchString(text) && !strings.EqualFold(firstWord(text), "no") && !strings.EqualFold(firstWord(text), "not"):
		return text
	case strings.Contains(text, " NOT "):
		return text // it says itself what is wrong
	case verbs[firstWord(text)]:
		return "Don't " + lowerFirst(text)
	}
	return "Avoid: " + lowerFirst(text)
}
