// Package merge applies a change's deltas to the main specs. It splices the
// source, so bytes that no delta names stay as they are, and where it would
// have to guess it asks. It does no I/O.
package merge

import (
	"slices"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge/account"
	"specwatch/openspec/spec"
)

// Domain is the path of a main spec's folder below specs/.
type Domain string

// Source is one delta file.
type Source struct {
	File   string
	Domain Domain // "" where the file's place does not say
	Text   string
}

// Main is a domain's main spec.
type Main struct {
	Domain   Domain
	File     string
	Document *spec.Document // nil where the domain has none yet
}

// Specs gives the main specs as they are needed.
type Specs interface {
	// Main forgives case and spacing in the domain's name.
	Main(Domain) Main
	Domains() []Domain
}

// Input is everything that decides a merge.
type Input struct {
	Change  string
	Layout  Layout
	Sources []Source
	// Others are the change's other texts, which are not merged and so must hold no requirement of their own.
	Others  []Other
	Purpose string // for a new spec whose delta gives none
	Base    Base
	Specs   Specs
	Answer  Answerer // may be nil
}

// Effect is what happens to one requirement.
type Effect struct {
	Domain Domain  `json:"domain"`
	Op     spec.Op `json:"op"`
	Name   string  `json:"name"`
	From   string  `json:"from,omitempty"` // the old name, for a rename
	// Idle is set where the spec stays as it is.
	Idle   bool     `json:"idle,omitempty"`
	Remark string   `json:"remark,omitempty"`
	Notes  []string `json:"notes,omitempty"` // the delta's "(Previously: …)" notes
	// Before and After are the requirement in its canonical form.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	// Going are the lines that leave the main spec, and LeftOut those of the delta that do not reach it.
	Going   []account.Line `json:"going,omitempty"`
	LeftOut []account.Line `json:"leftOut,omitempty"`

	// written is After with its hard breaks and the definitions that it needs.
	written string
}

// Subject is the name that the requirement has before the change.
func (e Effect) Subject() string {
	if e.From != "" {
		return e.From
	}
	return e.Name
}

// AlsoGoing are the lines that go and that Before does not show, such as comments and a retired spec's purpose.
func (e Effect) AlsoGoing() []account.Line {
	shown := map[string]bool{}
	for line := range spec.Split(e.Before) {
		shown[gist(line.Text)] = true
	}
	return slices.DeleteFunc(slices.Clone(e.Going), func(line account.Line) bool { return shown[gist(line.Text)] })
}

func (e Effect) String() string {
	text := string(e.Domain) + ": " + string(e.Op) + " " + diag.Quote(e.Subject())
	if e.From != "" {
		text += " to " + diag.Quote(e.Name)
	}
	if e.Remark != "" {
		text += " (" + e.Remark + ")"
	}
	return text
}

// Rewrite is a main spec before and after. Before is "" for a new spec, and
// After is "" for a retired one.
type Rewrite struct {
	Domain        Domain
	File          string
	Before, After string
}

// Result is the outcome of a merge. Until it is Ready, it shows what the
// most cautious answers would give.
type Result struct {
	Rewrites  []Rewrite
	Effects   []Effect
	Questions []Question
	Problems  diag.Problems
	// Base is the input's base, with the requirements that are named for the first time.
	Base Base
	// Domains are the specs that the result depends on.
	Domains []Domain
	// Absent are the requirements that the deltas modify, remove or rename, and the specs lack.
	Absent []Subject

	restated map[string][]spec.Splice
	renewed  Base
	unproven []unproven
	// meetsLaterEdit is set where a requirement that is modified has been edited in the spec to say something else.
	meetsLaterEdit bool
	// ownLinks are the addresses in the rewrites that lead into dir, the change's folder.
	ownLinks map[string]bool
	dir      string
}

// Open lists the questions that have no answer.
func (r Result) Open() []Question {
	return slices.DeleteFunc(slices.Clone(r.Questions), func(q Question) bool { return q.Answer != "" })
}

// Ready reports whether the rewrites may be saved.
func (r Result) Ready() bool { return !r.Problems.Block() && len(r.Open()) == 0 }

// Findings are the problems, and the open questions as problems.
func (r Result) Findings() diag.Problems {
	findings := slices.Clone(r.Problems)
	for _, q := range r.Open() {
		findings = append(findings, q.Problem())
	}
	return findings
}

type merger struct {
	Input
	Result
	// given is the input's base, and originals that with the requirements which have been named since.
	given, originals map[baseKey]Original
	asked            map[QuestionID]int
	// comparisons is what is left of the budget for finding near names.
	comparisons int
}

// Merge works out what archiving a change does. Validation, the preview and
// the archive all call it, so they agree.
func Merge(in Input) Result {
	m := newMerger(in)
	for _, source := range in.Sources {
		m.merge(source)
	}
	m.checkOthers()
	m.Rewrites = slices.DeleteFunc(m.Rewrites, func(r Rewrite) bool { return r.Before == r.After })
	return m.Result
}

func (m *merger) merge(source Source) {
	for _, delta := range source.Deltas() {
		m.Problems = append(m.Problems, delta.Problems.In(source.File)...)
		if domain := m.domainOf(source, delta); domain != "" {
			m.apply(m.current(domain), delta, source.File)
		}
	}
}

func newMerger(in Input) *merger {
	return &merger{
		Input: in,
		Result: Result{
			Base: slices.Clone(in.Base), restated: map[string][]spec.Splice{}, ownLinks: map[string]bool{}, dir: in.Layout.Dir,
		},
		given:       in.Base.index(),
		originals:   in.Base.index(),
		asked:       map[QuestionID]int{},
		comparisons: 1 << 18,
	}
}

// Deltas parses the file.
func (s Source) Deltas() []*spec.Delta {
	if s.Domain == "" {
		return spec.ParseDeltas(s.Text)
	}
	return []*spec.Delta{spec.ParseDelta(s.Text)}
}

// current is a main spec with the change's earlier files applied.
func (m *merger) current(domain Domain) Main {
	main := after{m.Specs, m.Rewrites}.Main(domain)
	if !slices.Contains(m.Domains, main.Domain) {
		m.Domains = append(m.Domains, main.Domain)
	}
	return main
}

func (m *merger) rewrite(main Main, text string) {
	if i := slices.IndexFunc(m.Rewrites, func(r Rewrite) bool { return r.Domain == main.Domain }); i >= 0 {
		m.Rewrites[i].After = text
		return
	}
	r := Rewrite{Domain: main.Domain, File: main.File, After: text}
	if main.Document != nil {
		r.Before = main.Document.Text
	}
	m.Rewrites = append(m.Rewrites, r)
}

// After is the main specs once some rewrites are saved.
func After(specs Specs, rewrites []Rewrite) Specs { return after{specs, rewrites} }

type after struct {
	Specs
	rewrites []Rewrite
}

func (a after) Main(domain Domain) Main {
	main := a.Specs.Main(domain)
	for _, r := range a.rewrites {
		if r.Domain == main.Domain {
			if main.Document = nil; r.After != "" {
				main.Document = spec.Parse(r.After)
			}
		}
	}
	return main
}

func (a after) Domains() []Domain {
	domains := slices.Clone(a.Specs.Domains())
	for _, r := range a.rewrites {
		if !slices.Contains(domains, r.Domain) {
			domains = append(domains, r.Domain)
		}
	}
	return domains
}
