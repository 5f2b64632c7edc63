package resolver

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sourcegraph/conc/iter"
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
	// isOnDisk is false for a skill that only someone else's registry has.
	isOnDisk bool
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

// verdict is how well one skill fits the work.
type verdict struct {
	skill *Skill
	by    Context // "" for no match
	score float64
	why   string
}

// Resolve picks the skills for a query: code matches first, the better
// before the worse, the project's before the user's, and then by name.
func (r *Registry) Resolve(q Query) Resolution {
	r = r.around(q.Files)
	verdicts := r.judge(q)
	rank := map[Context]int{ByCode: 0, ByTask: 1, "": 2}
	slices.SortStableFunc(verdicts, func(a, b verdict) int {
		return cmp.Or(rank[a.by]-rank[b.by], cmp.Compare(b.score, a.score), cmp.Compare(a.skill.Scope, b.skill.Scope))
	})
	// Each skill keeps its rules, so this works them out side by side for the loop below.
	iter.ForEach(verdicts[:min(len(verdicts), mostSkills)], func(v *verdict) {
		if v.by != "" {
			v.skill.Rules()
		}
	})
	resolution := Resolution{Skills: []Match{}, Conventions: r.Conventions}
	for _, v := range verdicts {
		reason := Reason{Name: v.skill.Name, Why: v.why}
		switch {
		case v.by == "":
		case len(resolution.Skills) == mostSkills:
			reason.Why += fmt.Sprintf(", but %d skills rank higher", mostSkills)
		case len(v.skill.Rules()) == 0 && v.skill.file == "":
			reason.Why += ", but it has neither rules nor a file"
		default:
			reason.Taken = true
			rules := append([]string{}, v.skill.Rules()...)
			resolution.Skills = append(resolution.Skills, Match{v.skill.Name, v.by, Tokens(rules...), rules, v.skill.Path, v.skill.file != ""})
		}
		resolution.Reasons = append(resolution.Reasons, reason)
	}
	return resolution
}

func (r *Registry) judge(q Query) []verdict {
	profiles, files, lines := r.profilesOf(), r.places.describeFiles(q.Files), linesOf(q.Task)
	verdicts := codeVerdicts(profiles, files)
	forTask := taskVerdicts(profiles, lines, settingOf(files, lines, DetectStack(r.places.Root)).exclusion)
	for i, p := range profiles {
		if verdicts[i].by == "" {
			verdicts[i] = forTask[i]
		} else if forTask[i].by != "" {
			// Of the skills for the files, those for the task too go first.
			verdicts[i].score += byFolder + forTask[i].score
		}
		verdicts[i].skill = p.Skill
		verdicts[i].why = cmp.Or(verdicts[i].why, "neither the files nor the task fit it well")
	}
	return verdicts
}
