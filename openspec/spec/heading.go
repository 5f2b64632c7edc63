package spec

import (
	"cmp"
	"strings"
	"unicode"
)

// Op is what a delta does to a requirement.
type Op string

const (
	Added    Op = "added"
	Modified Op = "modified"
	Removed  Op = "removed"
	Renamed  Op = "renamed"
)

// Ops lists the operations in the order that they are applied.
var Ops = []Op{Renamed, Removed, Modified, Added}

var opKeywords = map[Op]keyword{Added: kwAdded, Modified: kwModified, Removed: kwRemoved, Renamed: kwRenamed}

// Kind is what a heading opens.
type Kind uint8

const (
	Other Kind = iota
	IsRequirement
	IsScenario
	IsSection      // ADDED Requirements and the like
	IsRequirements // a main spec's list of requirements
	IsScenarios
	IsPurpose
	IsFooter // text below a rule, which belongs to no requirement
)

// Form is how a requirement's heading is written.
type Form uint8

const (
	Keyword  Form = iota // Requirement: Hold time
	Numbered             // REQ-01: Hold time
	Implied              // Hold time, known by its place and its text
)

// Meaning is what a heading's title says.
type Meaning struct {
	Kind Kind
	Form Form
	Name string // of a requirement or scenario; the plain title of anything else
	Op   Op
	// Doubtful is set where the operation is an ordinary word, such as "Modified" with no "Requirements".
	Doubtful bool
}

const idPattern = `[A-Z][A-Z0-9]*(?:[-_][A-Z][A-Za-z0-9]*)*[-_]?\d+(?:[.-]\d+)*[a-z]?`

var (
	numbered   = Pattern(`^\[?(` + idPattern + `)\]?(?:\s*[:：]|\s*[—–]|\s+-\s)\s*\S`)
	scenarioID = Pattern(`(?:^|[-_])(?:S|SC|SCN|SCEN|ESC)[-_\d]`)
	// What may stand between the keyword and the name: "Requirement 3:", "Scenario Outline:".
	qualifier = Pattern(`^(?:(?i:id|outline)|([\w.-]*\d[\w.-]*|[A-Z]|[(\[][^)\]]{1,30}[)\]]))?\s*(?:[:：—–]|-\s)\s*`)
	ordinal   = Pattern(`^\d+(?:\.\d+)*(?:[.)、]\s*|\s+)`)
	tagged    = Pattern(`^[\[(](?i:(added|modified|removed|renamed))[\])]:?\s*(\S.*)`)
	comment   = Pattern(`\s*<!--.*?-->`)
)

// MeaningOf is what a heading's title says by itself.
func MeaningOf(level int, title string) Meaning { return classify(level, title) }

func classify(level int, title string) Meaning {
	text := plain(title)
	if name, ok := named(kwScenario, text); ok {
		return Meaning{Kind: IsScenario, Name: WithoutMarker(name)}
	}
	if name, ok := named(kwRequirement, text); ok && name != "" && level > 1 {
		return Meaning{Kind: IsRequirement, Name: name}
	}
	if number, ok := kwRequirement.cut(text); ok && level > 2 && number != "" && strings.Trim(number, "0123456789.") == "" {
		return Meaning{Kind: IsRequirement, Form: Numbered, Name: text}
	}
	if match := tagOf(text); match != nil && level > 1 {
		name, _ := named(kwRequirement, match[2])
		return Meaning{Kind: IsRequirement, Form: Implied, Name: cmp.Or(name, match[2]), Op: Op(strings.ToLower(match[1]))}
	}
	if meaning, ok := operation(level, text); ok {
		return meaning
	}
	if id := idOf(text); id != nil && level > 1 {
		if scenarioID().MatchString(id[1]) {
			return Meaning{Kind: IsScenario, Form: Numbered, Name: text}
		}
		return Meaning{Kind: IsRequirement, Form: Numbered, Name: text}
	}
	switch bare := strings.TrimRight(text, ":： "); {
	case level > 1 && kwRequirements.closes(bare):
		return Meaning{Kind: IsRequirements, Name: text}
	case kwScenarios.closes(bare):
		return Meaning{Kind: IsScenarios, Name: text}
	case kwPurpose.opens(bare):
		return Meaning{Kind: IsPurpose, Name: text}
	}
	return Meaning{Name: text}
}

var marker = Pattern(`\s+[(\[](?:NEW|ADDED|MODIFIED|UPDATED|CHANGED|(?i:unchanged))[)\]]$`)

// WithoutMarker is a scenario's title without a word on what a delta does to it: "(NEW)", "(unchanged)".
func WithoutMarker(title string) string {
	if !strings.HasSuffix(title, ")") && !strings.HasSuffix(title, "]") {
		return title
	}
	return marker().ReplaceAllString(title, "")
}

// tagOf and idOf look at one character before they try their patterns, which are slow beside the rest.
func tagOf(text string) []string {
	if !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "(") {
		return nil
	}
	return tagged().FindStringSubmatch(text)
}

func idOf(text string) []string {
	if !opensWithNumberedWord(text) {
		return nil
	}
	return numbered().FindStringSubmatch(text)
}

// opensWithNumberedWord reports whether there is a digit in the first word, as there is in any ID.
func opensWithNumberedWord(text string) bool {
	word, _, _ := strings.Cut(text, " ")
	return strings.ContainsAny(word, "0123456789")
}

// plain is a title without comments, bold marks, a leading emoji or a section number.
func plain(title string) string {
	if strings.Contains(title, "<!--") {
		title = comment().ReplaceAllString(title, "")
	}
	if strings.HasPrefix(title, "**") || strings.HasSuffix(title, "**") && strings.Count(title, "**") == 2 {
		title = strings.Replace(title, "**", "", 2)
	}
	title = strings.TrimLeftFunc(Composed(title), func(r rune) bool {
		return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.In(r, unicode.So, unicode.Sm, unicode.Mn, unicode.Cf)
	})
	if title != "" && unicode.IsDigit(rune(title[0])) {
		title = title[len(ordinal().FindString(title)):]
	}
	return strings.TrimSpace(title)
}

// named reads "Keyword: name". A number after the keyword is part of the name.
func named(k keyword, text string) (name string, ok bool) {
	rest, ok := k.cut(text)
	if !ok {
		return "", false
	}
	if name, ok = cutColon(rest); ok {
		return name, true
	}
	match := qualifier().FindStringSubmatch(rest)
	switch {
	case match == nil:
		return "", false
	case match[1] != "":
		return rest, true
	}
	return rest[len(match[0]):], true
}

// operation reads a delta section, such as "ADDED Requirements (note)" or
// "Requisitos añadidos", and a requirement that carries its own operation,
// such as "MODIFIED Requirement: Hold time".
func operation(level int, text string) (Meaning, bool) {
	subject, inverted := kwRequirements.cut(text)
	for _, op := range Ops {
		rest, ok := opKeywords[op].cut(subject)
		if !ok {
			continue
		}
		// "New" and "Updated" open many ordinary headings, so they need the noun.
		bare := inverted || len(subject) >= len(op) && strings.EqualFold(subject[:len(op)], string(op))
		rest = strings.TrimPrefix(rest, "的")
		name, isNamed := named(kwRequirement, rest)
		if isNamed && name != "" && level > 1 {
			return Meaning{Kind: IsRequirement, Form: Implied, Name: name, Op: op}, true
		}
		doubtful := !inverted && !strings.HasPrefix(subject, strings.ToUpper(string(op)))
		if name, ok := cutColon(rest); ok && bare && name != "" && level > 2 {
			return Meaning{Kind: IsRequirement, Form: Implied, Name: name, Op: op, Doubtful: doubtful}, true
		}
		if end := strings.IndexAny(rest, "(（:：—–["); end >= 0 {
			rest = rest[:end]
		}
		rest, _, _ = strings.Cut(rest, " - ")
		rest = strings.TrimSpace(rest)
		noun := kwRequirements.opens(rest) || len(strings.Fields(rest)) <= 2 && (kwRequirements.closes(rest) || kwRequirement.closes(rest))
		if noun || bare && rest == "" {
			return Meaning{Kind: IsSection, Name: text, Op: op, Doubtful: doubtful && !noun}, true
		}
	}
	return Meaning{}, false
}

// labelled reads a requirement or scenario that is a line of text, such as "**Scenario:** Expiry".
func labelled(k keyword, line string) (name string, ok bool) {
	text := strings.TrimLeft(line, "-*_+ ")
	if !k.opens(text) {
		return "", false
	}
	return named(k, strings.TrimSpace(strings.ReplaceAll(Composed(text), "**", "")))
}
