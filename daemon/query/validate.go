package query

import (
	"context"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
)

// ItemType is what is being validated or shown.
type ItemType string

const (
	ChangeItem  ItemType = "change"
	SpecItem    ItemType = "spec"
	ConfigItem  ItemType = "config"
	ArchiveItem ItemType = "archive"
	CodeItem    ItemType = "code"
	ProjectItem ItemType = "project"
)

// IssueLevel is OpenSpec's word for how grave an issue is.
type IssueLevel string

const (
	ErrorIssue   IssueLevel = "ERROR"
	WarningIssue IssueLevel = "WARNING"
	InfoIssue    IssueLevel = "INFO"
)

// Issue is a problem, with the fields that OpenSpec gives it.
type Issue struct {
	Level   IssueLevel `json:"level"`
	Path    string     `json:"path"`
	Line    int        `json:"line"`
	Message string     `json:"message"`
	Code    diag.Code  `json:"code"`
	Fix     string     `json:"fix"`
}

func issueOf(p diag.Problem) Issue {
	issue := Issue{Level: WarningIssue, Path: p.File, Line: p.Line, Message: p.Message, Code: p.Code, Fix: p.Fix}
	isError := p.Level == diag.ErrorLevel
	switch {
	case p.Code == diag.Overlap, p.Code == diag.Untrusted, p.Code == diag.AlreadyRemoved, p.Code == diag.NoTasks && !isError:
		issue.Level = InfoIssue // none is a fault in the files, so --strict lets them pass
	case isError:
		issue.Level = ErrorIssue
	}
	return issue
}

// Item is one change's or spec's issues.
type Item struct {
	ID     string   `json:"id"`
	Type   ItemType `json:"type"`
	Valid  bool     `json:"valid"`
	Issues []Issue  `json:"issues"`
	// DurationMs is for the caller to set. Items are checked side by side, so it is the time of them all.
	DurationMs int64         `json:"durationMs"`
	Problems   diag.Problems `json:"-"`
}

// Tally counts items.
type Tally struct {
	Items  int `json:"items"`
	Passed int `json:"passed"`
	Failed int `json:"failed"`
}

func (t Tally) with(item Item) Tally {
	t.Items++
	if item.Valid {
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
}

// judge says which items are valid, and counts them. With strict set, a warning fails too.
func judge(items []Item, strict bool) *Validation {
	v := &Validation{Items: []Item{}}
	v.Summary.ByType = map[ItemType]Tally{ChangeItem: {}, SpecItem: {}}
	for _, item := range items {
		item.Valid, item.Issues = true, []Issue{}
		for _, problem := range item.Problems {
			issue := issueOf(problem)
			item.Issues = append(item.Issues, issue)
			if issue.Level == ErrorIssue || issue.Level == WarningIssue && strict {
				item.Valid = false
			}
		}
		v.Items = append(v.Items, item)
		v.Summary.Totals = v.Summary.Totals.with(item)
		v.Summary.ByType[item.Type] = v.Summary.ByType[item.Type].with(item)
	}
	return v
}

// Scope chooses what to validate: one change or spec by its name, or else all of either kind.
type Scope struct {
	Name           string
	Changes, Specs bool
	// Archived has only the archived changes' tasks checked.
	Archived bool
	// Strict has warnings fail too.
	Strict bool
}

func (s Scope) String() string {
	switch {
	case s.Archived:
		return "archived"
	case s.Changes == s.Specs:
		return "all"
	case s.Changes:
		return "changes"
	}
	return "specs"
}

// Validate runs the same merge as the archive, and checks the main specs.
func (q *Queries) Validate(ctx context.Context, scope Scope) (*Validation, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (*Validation, error) {
		validate := validateAll
		if scope.Name != "" {
			validate = validateOne
		} else if scope.Archived {
			validate = validateArchived
		}
		items, err := validate(ctx, r, scope)
		return judge(items, scope.Strict), err
	})
}

func validateOne(ctx context.Context, r *change.Reader, scope Scope) ([]Item, error) {
	name, noChange := r.Find(scope.Name)
	if noChange == nil && !scope.Specs {
		v := r.Decide(ctx, r.Load(name))
		addOverlaps(append(r.Neighbours(ctx, v), v))
		return []Item{changeItem(v)}, nil
	}
	if main := r.FindSpec(scope.Name); main.Document != nil && (scope.Specs || !scope.Changes) {
		return append(configItem(r, nil), specItem(r, main.Domain)), nil
	}
	return nil, noSuchItem(r, scope.Name, noChange)
}

func validateAll(ctx context.Context, r *change.Reader, scope Scope) (items []Item, err error) {
	var views []*change.View
	if scope.Changes {
		var names []openspec.Name
		names, err = r.Tree.Changes()
		views = r.DecideAll(ctx, names, r.Load)
		addOverlaps(views)
	}
	var domains []merge.Domain
	if scope.Specs {
		domains = r.Specs.Domains()
		if problems := r.Specs.Problems(); len(problems) > 0 {
			items = append(items, Item{ID: openspec.SpecsDir, Type: SpecItem, Problems: problems})
		}
	}
	items = append(items, configItem(r, views)...)
	for _, v := range views {
		items = append(items, changeItem(v))
	}
	specs := openspec.Each(domains, func(domain merge.Domain) Item { return specItem(r, domain) })
	return append(items, specs...), err
}

func validateArchived(_ context.Context, r *change.Reader, _ Scope) ([]Item, error) {
	folders, err := r.Tree.Archives()
	return openspec.Each(folders, func(folder openspec.Name) Item {
		item := Item{ID: string(folder), Type: ChangeItem}
		name := "archive/" + folder
		for _, task := range tasksOf(r, name, r.Tree.Glance(name)).Open() {
			open := diag.Error(diag.OpenTask, task.Line, "this task is open: "+diag.Quote(task.Text), "Tick it, or take it out.")
			item.Problems = append(item.Problems, open.In(name.Path(task.File)))
		}
		return item
	}), err
}

// configItem has the config's problems, unless there are changes, each of which has them already.
func configItem(r *change.Reader, views []*change.View) []Item {
	if len(views) > 0 || r.Config.Problems == nil {
		return nil
	}
	return []Item{{ID: r.Config.File, Type: ConfigItem, Problems: r.Config.Problems}}
}

func changeItem(v *change.View) Item {
	return Item{ID: string(v.Change.Name), Type: ChangeItem, Problems: v.Decision.Invalid}
}

func specItem(r *change.Reader, domain merge.Domain) Item {
	main := r.Specs.Main(domain)
	var problems diag.Problems
	switch {
	case main.Document == nil:
		problems = diag.Problems{diag.Error(diag.Unreadable, 0, "this link leads nowhere", "Replace it with a file.")}
	case main.Document.Problems != nil:
		problems = main.Document.Problems
	default:
		problems = main.Document.Lint()
	}
	return Item{ID: string(domain), Type: SpecItem, Problems: problems.In(main.File)}
}
