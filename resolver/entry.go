package resolver

import (
	"slices"
	"strings"
	"sync"

	"specwatch/openspec/spec"
)

// field is a part of a skill.
type field int

const (
	nameField field = iota
	actionsField
	triggerField
	headingsField
	bodyField
	fieldCount
)

// These are the parameters of BM25F. A field that is longer than usual, in words, has more terms by chance, so each counts less.
var (
	fieldWeights = [fieldCount]float64{nameField: 4, actionsField: 3, triggerField: 2, headingsField: 0.8, bodyField: 0.2}
	usualLengths = [fieldCount]float64{nameField: 3, actionsField: 30, triggerField: 50, headingsField: 50, bodyField: 800}
)

const saturation, lengthEffect = 1.2, 0.75

// entry is one skill, as far as a task's terms are in it.
type entry struct {
	profile
	// strength is from 0 to 1 for each term, and isStated says which are in its name, actions or trigger.
	strength []float64
	isStated []bool
	// isStandard is false for a skill that gives an agent some ability, such as making slides.
	isStandard func() bool
	name       []term
	// occasions are its actions, and the phrases of its trigger and of its "When to Use".
	occasions []occasion
}

type occasion struct {
	text     string
	terms    []term
	isAction bool
}

var clauses = strings.NewReplacer(
	",", "\n", ";", "\n", ":", "\n", "(", "\n", ")", "\n", "，", "\n", "、", "\n", ". ", "\n", " - ", "\n", " — ", "\n", " or ", "\n", " and ", "\n",
)

// entryOf reads the body of one of many skills only if its other fields have something of the task.
func entryOf(p profile, v *vocabulary, isOneOfMany bool) entry {
	e := entry{profile: p, strength: make([]float64, len(v.index)), isStated: make([]bool, len(v.index)), name: p.nameTerms()}
	headings, whenToUse := p.outline()
	texts := [fieldCount]string{
		actionsField:  strings.Join(p.actions, "\n"),
		triggerField:  p.description + "\n" + strings.Join(whenToUse, "\n"),
		headingsField: headings,
		bodyField:     p.body,
	}
	counts := make([]float64, len(v.index))
	for f := range fieldCount {
		if f == bodyField && isOneOfMany && !v.hasSubject(e.strength) {
			break
		}
		clear(counts)
		length := float64(v.count(texts[f], counts))
		if f == nameField {
			v.mark(append(terms(p.Name), e.name...), counts)
		}
		weight := fieldWeights[f] / max(1, 1-lengthEffect+lengthEffect*length/usualLengths[f])
		for i, count := range counts {
			e.strength[i] += weight * count
			e.isStated[i] = e.isStated[i] || count > 0 && f <= triggerField
		}
	}
	for i, frequency := range e.strength {
		e.strength[i] = frequency / (frequency + saturation)
	}
	e.isStandard = sync.OnceValue(func() bool { return p.isStandard(len(whenToUse) > 0) })
	if v.hasSubject(e.strength) {
		e.addOccasions(v, p.actions, true)
		e.addOccasions(v, append(strings.Split(clauses.Replace(p.Trigger), "\n"), whenToUse...), false)
	}
	return e
}

// addOccasions keeps only those that have a term of the task.
func (e *entry) addOccasions(v *vocabulary, texts []string, areActions bool) {
	counts := make([]float64, len(v.index))
	for _, text := range texts {
		clear(counts)
		v.count(text, counts)
		if v.hasSubject(counts) {
			e.occasions = append(e.occasions, occasion{strings.Trim(text, " ."), terms(text), areActions})
		}
	}
}

var (
	askedFor     = spec.Pattern(`(?i)\b(?:asked|asks|users? (?:wants?|requests?|mentions?))\b`)
	namesTrigger = spec.Pattern(`(?i)\btrigger`)
	namesWork    = spec.Pattern(`(?i)\b(?:use|load|apply)\b[^.]{0,20}\b(?:when|before|after|for) \w+ing\b`)
)

// isStandard tells a standard, which some kind of work sets off, from an ability that a person asks for.
func (p profile) isStandard(hasWhenToUse bool) bool {
	const briefDescription, longDescription = 22, 90 // words
	hasLabel := p.Trigger != p.description
	switch {
	case len(p.actions)+len(p.needs)+len(p.Globs) > 0 || p.hasPrefix || hasLabel && hasWhenToUse:
		return true
	case strings.Count(p.description, " ") < briefDescription:
		return true
	case askedFor().MatchString(p.description) || strings.Count(p.description, " ") > longDescription:
		return false
	}
	return hasWhenToUse || namesTrigger().MatchString(p.description) || len(p.products()) == 0 && namesWork().MatchString(p.description)
}

// products are the terms of its name that its description writes as a proper name or in capitals: Slack, PDF.
func (p profile) products() []term {
	found := termsOf(p.libraries)
	for _, t := range p.topics {
		if !t.isActivity() && strings.Contains(p.description, strings.ToUpper(string(t))) {
			found = append(found, t)
		}
	}
	return found
}

// outline gives a skill's headings, and what stands under "When to Use", up to any list of when not to.
func (s *Skill) outline() (headings string, whenToUse []string) {
	var all strings.Builder
	isListing, isFenced := false, false
	for line := range strings.Lines(s.body) {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "```"):
			isFenced = !isFenced
		case isFenced || line == "":
		case line[0] == '#':
			title := strings.TrimLeft(line, "# ")
			all.WriteString(title + "\n")
			isListing = isWhenToUse(title)
		case !isListing:
		case isException(strings.Trim(line, "*")):
			isListing = false
		case !strings.HasSuffix(line, ":"):
			whenToUse = append(whenToUse, strings.TrimLeft(line, "-* "))
		}
	}
	return all.String(), whenToUse
}

// isWhenToUse spares most headings the pattern.
func isWhenToUse(title string) bool {
	openings := []string{"when", "activ", "trigger", "keyword", "cu"}
	opensSo := func(start string) bool {
		return len(title) >= len(start) && strings.EqualFold(title[:len(start)], start)
	}
	return len(title) < 30 && slices.ContainsFunc(openings, opensSo) && whenToUseTitle().MatchString(title)
}
