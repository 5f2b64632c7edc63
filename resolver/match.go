package resolver

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec"
)

// mostSkills is how many skills go into one prompt.
const mostSkills = 5

// Context is what made a skill match.
type Context string

const (
	ByCode Context = "code"
	ByTask Context = "task"
)

// Query is the work that rules are wanted for.
type Query struct {
	Files []string // from the project's root
	Task  string   // each line is matched by itself
}

// Match is a skill that was taken.
type Match struct {
	Name      string   `json:"name"`
	MatchedBy Context  `json:"matchedBy"`
	Tokens    int      `json:"tokens"`
	Rules     []string `json:"rules"`
	Path      string   `json:"path"`
}

// Reason says why a skill was taken or left.
type Reason struct {
	Name  string `json:"name"`
	Taken bool   `json:"taken"`
	Why   string `json:"why"`
}

// Resolution is the standards for one piece of work.
type Resolution struct {
	Skills      []Match      `json:"skills"`
	Conventions []Convention `json:"conventions"`
	Reasons     []Reason     `json:"explain,omitempty"`
}

type verdict struct {
	skill *Skill
	by    Context // "" for no match
	score int
	why   string
}

// Resolve picks the skills for a query: code matches first, the more specific
// before the less, the project's before the user's, and then by name.
func (r *Registry) Resolve(q Query) Resolution {
	verdicts := openspec.Each(r.Skills, r.cluesFor(q).judge)
	rank := map[Context]int{ByCode: 0, ByTask: 1, "": 2}
	slices.SortStableFunc(verdicts, func(a, b verdict) int {
		return cmp.Or(rank[a.by]-rank[b.by], b.score-a.score, cmp.Compare(a.skill.Scope, b.skill.Scope))
	})
	// Each skill keeps its rules, so this works them out side by side for the loop below.
	openspec.Each(verdicts[:min(len(verdicts), mostSkills)], func(v verdict) bool { return v.by != "" && v.skill.Rules() != nil })
	resolution := Resolution{Skills: []Match{}, Conventions: r.Conventions}
	for _, v := range verdicts {
		reason := Reason{Name: v.skill.Name, Why: v.why}
		switch {
		case v.by == "":
		case len(resolution.Skills) == mostSkills:
			reason.Why += fmt.Sprintf(", but %d skills rank higher", mostSkills)
		case len(v.skill.Rules()) == 0:
			reason.Why += ", but no rule could be found for it"
		default:
			reason.Taken = true
			resolution.Skills = append(resolution.Skills, Match{v.skill.Name, v.by, Tokens(v.skill.Rules()...), v.skill.Rules(), v.skill.Path})
		}
		resolution.Reasons = append(resolution.Reasons, reason)
	}
	return resolution
}

// clues are what a query and the project say of the work.
type clues struct {
	files   []fileEvidence
	lines   [][]string // the terms of each line of the task
	task    string
	words   map[string]bool // of the task, in lower case
	named   []*tech         // by the task
	project Stack
}

type fileEvidence struct {
	path  string
	techs []*tech
	// words are those of its path and its imports.
	words map[string]bool
}

func (r *Registry) cluesFor(q Query) clues {
	e := clues{task: strings.ToLower(q.Task), words: lowerWords(q.Task), project: r.stack()}
	for line := range strings.Lines(q.Task) {
		named, _ := techsIn(wordsOf(line), true)
		e.named, e.lines = append(e.named, named...), append(e.lines, terms(line))
	}
	for _, file := range q.Files {
		f := fileEvidence{path: file, words: lowerWords(file + "\n" + importsOf(filepath.Join(r.places.Root, file)))}
		for _, t := range append(slices.Clip(techs), testing) {
			if fits(file, t.files) || fits(file, t.within) && (e.project.dependsOn(t) || f.words[t.names[0]]) {
				f.techs = append(f.techs, t)
			}
		}
		e.files = append(e.files, f)
	}
	return e
}

func lowerWords(text string) map[string]bool {
	return set(strings.ToLower(strings.Join(wordsOf(text), " ")))
}

func (e clues) judge(s *Skill) verdict {
	p := s.profile()
	for _, f := range e.files {
		if score, why := p.fitsFile(f); score > 0 {
			return verdict{s, ByCode, score, why}
		}
	}
	if missing := e.lacks(p); missing != "" {
		return verdict{skill: s, why: "it is for " + missing + ", which neither the files nor the task involve"}
	}
	if score, why := e.fitsTask(s, p); score > 0 {
		return verdict{s, ByTask, score, why}
	}
	return verdict{skill: s, why: "no file or word of the task fits its name or triggers"}
}

func (p profile) fitsFile(f fileEvidence) (score int, why string) {
	if len(p.globs) > 0 {
		return map[bool]int{true: 100}[fits(f.path, p.globs)], f.path + " fits its globs"
	}
	has := func(t *tech) bool { return slices.Contains(f.techs, t) }
	needs, topics := p.all, p.topics
	if i := slices.IndexFunc(p.any, has); i >= 0 {
		needs = p.any[i : i+1]
	} else if len(p.any) > 0 {
		return 0, ""
	}
	if slices.Contains(topics, "test") {
		needs = append(slices.Clip(needs), testing)
	}
	// A skill for one action, such as deploying, is not for every file of its language.
	action := slices.ContainsFunc(topics, func(topic string) bool {
		return isAction(topic) && topic != "test" && !f.words[topic] && !f.words[topic+"s"]
	})
	if len(needs)+len(p.libraries) == 0 || action && (len(p.all) == 0 || slices.ContainsFunc(topics, occasional)) ||
		slices.ContainsFunc(needs, func(t *tech) bool { return !has(t) }) || slices.ContainsFunc(p.libraries, func(name string) bool { return !f.words[name] }) {
		return 0, ""
	}
	return 20*(len(needs)+len(p.libraries)) + 5*len(p.all) - min(len(topics), 9), f.path + " involves " + strings.Join(append(namesOf(needs), p.libraries...), " and ")
}

// occasional are the actions that are an event, not a quality of all code.
func occasional(term string) bool {
	return slices.Contains([]string{"pr", "commit", "review", "bug", "deploy", "release", "migration", "issue", "doc", "refactor"}, term)
}

func namesOf(techs []*tech) []string {
	var names []string
	for _, t := range techs {
		names = append(names, t.names[0])
	}
	return names
}

// lacks names a technology that the skill is for and the work does not involve.
func (e clues) lacks(p profile) string {
	// With nothing else to go by, the work may involve whatever the project uses.
	unplaced := len(e.named) == 0 && !slices.ContainsFunc(e.files, func(f fileEvidence) bool { return len(f.techs) > 0 })
	absent := func(t *tech) bool {
		return !slices.Contains(e.named, t) && !slices.ContainsFunc(e.files, func(f fileEvidence) bool { return slices.Contains(f.techs, t) }) &&
			(!unplaced || !e.project.uses(t))
	}
	if i := slices.IndexFunc(p.all, absent); i >= 0 {
		return p.all[i].names[0]
	}
	if i := slices.IndexFunc(p.libraries, func(name string) bool { return !e.words[name] }); i >= 0 {
		return p.libraries[i]
	}
	if len(p.any) > 0 && !unplaced && !slices.ContainsFunc(p.any, func(t *tech) bool { return !absent(t) }) {
		return strings.Join(namesOf(p.any), " or ")
	}
	return ""
}

func (e clues) fitsTask(s *Skill, p profile) (score int, why string) {
	if len(e.lines) == 0 {
		return 0, ""
	}
	var named []string
	for _, topic := range p.topics {
		if slices.ContainsFunc(e.lines, func(line []string) bool { return slices.Contains(line, topic) }) {
			named = append(named, topic)
		}
	}
	subject := slices.DeleteFunc(slices.Concat(p.all, p.any), func(t *tech) bool { return !slices.Contains(e.named, t) })
	if len(subject)+len(p.libraries) > 0 && (len(named) > 0 || !slices.ContainsFunc(p.topics, isAction)) || slices.ContainsFunc(named, isAction) ||
		len(named) > 0 && len(named) == len(p.topics) {
		score, why = 10*(len(subject)+len(p.libraries)+len(named))-len(p.topics), "the task names "+strings.Join(slices.Concat(namesOf(subject), p.libraries, named), " and ")
	}
	for _, phrase := range s.phrases() {
		if e.says(phrase) {
			score, why = score+2, cmp.Or(why, fmt.Sprintf("the task fits its trigger %q", strings.Trim(phrase, " .")))
		}
	}
	return score, why
}

// says reports whether a line of the task has the gist of a trigger's phrase.
func (e clues) says(phrase string) bool {
	if phrase = strings.TrimSpace(phrase); strings.ContainsFunc(phrase, wide) {
		return strings.Contains(e.task, strings.ToLower(phrase))
	}
	_, words := techsIn(wordsOf(phrase), true)
	wanted := termsOf(words)
	return slices.ContainsFunc(e.lines, func(line []string) bool {
		shared := slices.DeleteFunc(slices.Clone(wanted), func(term string) bool { return !slices.Contains(line, term) })
		return len(shared) > 0 && len(shared) == len(wanted) || len(shared) >= 2 && 2*len(shared) > len(wanted) ||
			len(wanted) == 2 && len(shared) == 1 && shared[0] == wanted[1] && occasional(shared[0]) // "chained PRs" are PRs
	})
}
