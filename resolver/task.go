package resolver

import (
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// taskLine is one line of a task: its terms, and for each the word that it was.
type taskLine struct {
	terms []term
	words []string
	techs []*tech
	// subjects counts the terms that are no filler.
	subjects int
}

func linesOf(task string) (lines []taskLine) {
	for text := range strings.Lines(task) {
		if line := lineOf(text); line.subjects > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

var humps = spec.Pattern(`[A-Z][a-z]+`)

func lineOf(text string) (line taskLine) {
	var rest []string
	line.techs, rest = techsIn(wordsOf(text), true)
	for _, t := range line.techs {
		line.add(t.term(), t.names[0])
		for word := range words(t.names[0]) {
			line.add(termOf(word), word)
		}
	}
	for _, word := range rest {
		if techNamed[strings.ToLower(word)] != nil {
			continue // it is "go" or "spring" in its everyday sense
		}
		line.add(termOf(word), word)
		// An identifier such as RefundQueueService is about its parts too.
		if isLong := len(word) > 12; isLong {
			for _, part := range humps().FindAllString(word, -1) {
				line.add(termOf(part), part)
			}
		}
	}
	for _, pair := range appendPairs(nil, text) {
		line.add(pair, string(pair))
	}
	return line
}

func (l *taskLine) add(t term, word string) {
	if t == "" || slices.Contains(l.terms, t) {
		return
	}
	l.terms, l.words = append(l.terms, t), append(l.words, strings.ToLower(word))
	if !t.isFiller() {
		l.subjects++
	}
}

// shareOf is how many of some terms the line has, from 0 to 1.
func (l taskLine) shareOf(wanted []term) float64 {
	found := 0
	for _, t := range wanted {
		if slices.Contains(l.terms, t) {
			found++
		}
	}
	return float64(found) / float64(max(1, len(wanted)))
}

// taskVerdicts gives each skill's verdict on a task. One that some reason excludes has that as its why.
func taskVerdicts(profiles []profile, lines []taskLine, exclusion func(profile) string) []verdict {
	verdicts := make([]verdict, len(profiles))
	r := rankingFor(profiles, lines)
	for i, e := range r.entries {
		verdicts[i].why = exclusion(e.profile)
	}
	least := leastRelevance(len(lines))
	for _, line := range lines {
		fits, best := make([]fit, len(r.entries)), fit{}
		for i, e := range r.entries {
			if isExcluded := verdicts[i].by == "" && verdicts[i].why != ""; !isExcluded {
				fits[i] = r.fit(e, line)
			}
			if fits[i].relevance >= least && fits[i].score > best.score {
				best = fits[i]
			}
		}
		for i, f := range fits {
			if f.relevance < least || !f.goesWith(best) {
				continue
			}
			if verdicts[i].by == "" {
				verdicts[i] = verdict{by: ByTask, why: f.why()}
			}
			verdicts[i].score += f.score
		}
	}
	return verdicts
}

// setting is the technologies that the work involves.
type setting struct {
	inFiles, inTask []*tech
	project         Stack
}

func settingOf(files []sourceFile, lines []taskLine, project Stack) setting {
	s := setting{project: project}
	for _, f := range files {
		s.inFiles = append(s.inFiles, f.techs...)
	}
	for _, line := range lines {
		s.inTask = append(s.inTask, line.techs...)
	}
	return s
}

// exclusion says why a skill cannot be for the work, whatever words they share, or is "".
func (s setting) exclusion(p profile) string {
	isAbsent := func(t *tech) bool {
		switch {
		case slices.Contains(s.inFiles, t) || slices.Contains(s.inTask, t):
			return false
		case len(s.inFiles) > 0:
			return true
		}
		// With no file to go by, the work may involve whatever the project uses or keeps a skill for.
		return p.Scope != ProjectScope && !s.project.uses(t)
	}
	const ending = ", which neither the files nor the task involve"
	if i := slices.IndexFunc(p.needs, isAbsent); i >= 0 {
		return "it is for " + p.needs[i].names[0] + ending
	}
	if len(s.inFiles) > 0 && len(p.mentions) > 0 && !slices.ContainsFunc(p.mentions, func(t *tech) bool { return !isAbsent(t) }) {
		return "it is for " + strings.Join(namesOf(p.mentions), " or ") + ending
	}
	return ""
}
