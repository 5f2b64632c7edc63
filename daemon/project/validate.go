package project

import (
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/phases"
)

// ItemType is what is being validated or shown.
type ItemType string

const (
	ChangeItem  ItemType = "change"
	SpecItem    ItemType = "spec"
	ConfigItem  ItemType = "config"
	ArchiveItem ItemType = "archive"
)

// Issue is a finding, with the fields that OpenSpec gives it.
type Issue struct {
	Level   string    `json:"level"` // ERROR, WARNING or INFO
	Path    string    `json:"path"`
	Line    int       `json:"line"`
	Message string    `json:"message"`
	Code    diag.Code `json:"code"`
	Fix     string    `json:"fix"`
}

// Item is one change's or spec's findings.
type Item struct {
	ID       string        `json:"id"`
	Type     ItemType      `json:"type"`
	Valid    bool          `json:"valid"`
	Issues   []Issue       `json:"issues"`
	Problems diag.Problems `json:"-"`
}

// Tally counts items.
type Tally struct {
	Items  int `json:"items"`
	Passed int `json:"passed"`
	Failed int `json:"failed"`
}

func (t Tally) with(item Item) Tally {
	if t.Items++; item.Valid {
		t.Passed++
	} else {
		t.Failed++
	}
	return t
}

// Validation is the result of Validate and Check.
type Validation struct {
	Items   []Item `json:"items"`
	Summary struct {
		Totals Tally              `json:"totals"`
		ByType map[ItemType]Tally `json:"byType"`
	} `json:"summary"`
	strict bool
}

func newValidation(strict bool) *Validation {
	v := &Validation{Items: []Item{}, strict: strict}
	v.Summary.ByType = map[ItemType]Tally{ChangeItem: {}, SpecItem: {}}
	return v
}

func (v *Validation) add(id string, kind ItemType, problems diag.Problems) {
	item := Item{ID: id, Type: kind, Valid: true, Issues: []Issue{}, Problems: problems}
	for _, p := range problems {
		issue := Issue{strings.ToUpper(string(p.Level)), p.File, p.Line, p.Message, p.Code, p.Fix}
		// Neither of these is a fault in the files, so --strict lets them pass.
		if p.Code == diag.Overlap || p.Code == diag.Untrusted {
			issue.Level = "INFO"
		} else if p.Level == diag.ErrorLevel || v.strict {
			item.Valid = false
		}
		item.Issues = append(item.Issues, issue)
	}
	v.Items = append(v.Items, item)
	v.Summary.Totals, v.Summary.ByType[kind] = v.Summary.Totals.with(item), v.Summary.ByType[kind].with(item)
}

// Scope chooses what to validate: one change or spec, or all of either kind.
type Scope struct {
	Name           string
	Changes, Specs bool
	Strict         bool // warnings fail too
}

// Validate runs the same merge as the archive, and checks the main specs.
func (p *Project) Validate(scope Scope) (*Validation, error) {
	return read(p, func(s *session) (*Validation, error) {
		result := newValidation(scope.Strict)
		var views []*view
		var domains []merge.Domain
		var err error
		if scope.Name != "" {
			name, missing := s.named(scope.Name)
			if main := s.mainSpec(scope.Name); missing == nil && !scope.Specs {
				views = []*view{s.decide(s.load(name), phases.Request{})}
				noteOverlaps(append(s.neighbours(views[0]), views...))
			} else if main.Document != nil {
				domains = []merge.Domain{main.Domain}
			} else {
				return nil, s.unknownItem(scope.Name, missing)
			}
		} else if scope.Changes {
			views, err = s.decideAll()
		}
		if scope.Name == "" && scope.Specs {
			var problems diag.Problems
			if domains, problems = s.specs.Listing(); problems != nil {
				result.add(openspec.SpecsDir, SpecItem, problems)
			}
		}
		if len(views) == 0 && s.config.Problems != nil {
			result.add(s.config.File, ConfigItem, s.config.Problems)
		}
		for _, v := range views {
			result.add(string(v.change.Name), ChangeItem, v.Invalid)
		}
		for i, problems := range openspec.Each(domains, s.lint) {
			result.add(string(domains[i]), SpecItem, problems)
		}
		return result, err
	})
}

func (s *session) lint(domain merge.Domain) diag.Problems {
	main := s.specs.Main(domain)
	if main.Document == nil || main.Document.Problems != nil {
		return s.specProblems(main)
	}
	return main.Document.Lint().In(main.File)
}

func (s *session) specProblems(main merge.Main) diag.Problems {
	if main.Document == nil {
		return diag.Problems{diag.Error(diag.Unreadable, 0, "this link leads nowhere", "Replace it with a file.").In(main.File)}
	}
	return main.Document.Problems.In(main.File)
}

func (s *session) decideAll() ([]*view, error) {
	names, err := s.tree.Changes()
	views := s.survey(names, s.load)
	noteOverlaps(views)
	return views, err
}

// Check is the gate for CI. It fails on invalid deltas, voided approvals and
// changes that conflict, and uses neither history nor local state.
func (p *Project) Check() (*Validation, error) {
	return peek(p, func(s *session) (*Validation, error) {
		s.memos.off = true
		result := newValidation(false)
		views, err := s.decideAll()
		if len(views) == 0 && s.config.Problems != nil {
			result.add(s.config.File, ConfigItem, s.config.Problems)
		}
		byName := map[string]*view{}
		effects := map[string][]merge.Effect{}
		for _, v := range views {
			byName[string(v.change.Name)], effects[string(v.change.Name)] = v, v.Merge.Effects
		}
		overlaps := merge.Overlaps(effects)
		for i, problems := range openspec.Each(views, func(v *view) diag.Problems {
			var others []string
			for _, o := range overlaps[string(v.change.Name)] {
				others = append(others, o.With...)
			}
			slices.Sort(others)
			problems := v.gateFaults()
			for _, other := range slices.Compact(others) {
				problems = append(problems, s.clashes(byName[other], v)...)
			}
			return problems
		}) {
			result.add(string(views[i].change.Name), ChangeItem, problems)
		}
		return result, err
	})
}

// gateFaults are the findings, with voided approvals and conflicts with the spec as errors.
func (v *view) gateFaults() diag.Problems {
	problems := slices.Concat(v.Invalid, slices.DeleteFunc(slices.Clone(v.Problems), func(p diag.Problem) bool { return p.Code != diag.ApprovalVoided }))
	for i, p := range problems {
		if p.Code == diag.ApprovalVoided || p.Code == merge.Conflict.Code() {
			problems[i].Level = diag.ErrorLevel
		}
	}
	return problems
}

func (s *session) clashes(first, second *view) diag.Problems {
	in := second.change.MergeInput(s.specs)
	answers := merge.Answers{}
	for _, q := range second.Merge.Questions {
		answers[string(q.ID)] = q.Answer
	}
	in.Answer = answers.For
	problems := merge.Clash(first.Merge, in)
	for i, p := range problems {
		problems[i] = diag.Error(diag.Conflict, p.Line, "this conflicts with "+string(first.change.Name)+": once that is archived, "+p.Message,
			"Agree on one text, or archive one change and rebase the other.").In(p.File)
	}
	return problems
}
