package merge

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Kind is a kind of question.
type Kind string

const (
	Existing    Kind = "existing"
	Omitted     Kind = "omitted"
	Unmatched   Kind = "unmatched"
	Retire      Kind = "retire"
	WhichDomain Kind = "domain"
	Conflict    Kind = "conflict"
	WhichOne    Kind = "which"
)

// Code is the code of an open question of this kind, as a problem.
func (k Kind) Code() diag.Code { return diag.Code(questionPrefix + k) }

const questionPrefix = "question_"

// IsQuestion reports whether a problem stands for an open question.
func IsQuestion(p diag.Problem) bool { return strings.HasPrefix(string(p.Code), questionPrefix) }

// Choice is an answer: one of the words below, a requirement's name or a domain.
type Choice string

const (
	Keep       Choice = "keep"
	Replace    Choice = "replace"
	Drop       Choice = "drop"
	Add        Choice = "add"
	Skip       Choice = "skip"
	Yes        Choice = "yes"
	No         Choice = "no"
	SpecWins   Choice = "spec"
	ChangeWins Choice = "change"
)

// choices are the fixed answers to each kind, the cautious one first.
var choices = map[Kind][]Choice{
	Existing:    {Keep, Replace},
	Omitted:     {Keep, Drop},
	Unmatched:   {Add, Skip},
	Retire:      {No, Yes},
	WhichDomain: nil,
	WhichOne:    nil,
	Conflict:    {SpecWins, ChangeWins},
}

// QuestionID names one question: "omitted:locker/hold-time".
type QuestionID string

// Question is a decision that only a person can take.
type Question struct {
	ID      QuestionID `json:"id"`
	Kind    Kind       `json:"kind"`
	Choices []Choice   `json:"choices"`
	Text    string     `json:"text"`
	File    string     `json:"file"`
	Line    int        `json:"line"`
	Answer  Choice     `json:"answer,omitempty"`
	Stakes  Stakes     `json:"-"`
	// Disputes are all that the answer decides, where the rest of the two texts is joined either way.
	Disputes []Dispute `json:"-"`
}

// Stakes are the texts that a question decides between. An answer holds while they do.
type Stakes struct{ Spec, Change string }

// Answerer gives the answer to a question, or "".
type Answerer func(Question) Choice

// Accept gives the choice that a person's words stand for, or "".
func (q Question) Accept(words Choice) Choice {
	if i := slices.IndexFunc(q.Choices, func(c Choice) bool { return spec.Fold(string(c)) == spec.Fold(string(words)) }); i >= 0 {
		return q.Choices[i]
	}
	if q.Kind == WhichDomain && Domain(words).Valid() {
		return words
	}
	return ""
}

// Problem is the question as a finding. It is a warning, except that a
// requirement which cannot be found makes the delta invalid.
func (q Question) Problem() diag.Problem { return q.ProblemFor("archive") }

// ProblemFor is Problem, with another command named as the one that takes the answer.
func (q Question) ProblemFor(command string) diag.Problem {
	words := make([]string, len(q.Choices))
	for i, c := range q.Choices {
		words[i] = string(c)
	}
	p := diag.Warning(q.Kind.Code(), q.Line, q.Text,
		fmt.Sprintf("Tick an answer in approvals.md, or %s with --answer %s=%s.", command, q.Kind, strings.Join(words, "|"))).In(q.File)
	if q.Kind == Unmatched {
		p.Level = diag.ErrorLevel
	}
	return p
}

// Answers are answers by question ID, or by kind for all of that kind.
type Answers map[string]Choice

// Set reads KIND=CHOICE or ID=CHOICE.
func (a Answers) Set(text string) error {
	key, choice, _ := strings.Cut(text, "=")
	key, choice = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(choice)
	kind, _, _ := strings.Cut(key, ":")
	fixed, known := choices[Kind(kind)]
	switch {
	case !known || choice == "":
		return fmt.Errorf("%q is not KIND=CHOICE or ID=CHOICE; the kinds are conflict, domain, existing, omitted, retire, unmatched and which", text)
	case Kind(kind) == WhichDomain && !Domain(choice).Valid():
		return fmt.Errorf("%q cannot be a folder below specs/", choice)
	case Kind(kind) == WhichOne && !slices.Contains(ordinals, Choice(strings.ToLower(choice))):
		return fmt.Errorf("which takes first, second and so on, not %q", choice)
	case fixed != nil && Kind(kind) != Unmatched && !slices.Contains(fixed, Choice(strings.ToLower(choice))):
		return fmt.Errorf("%s takes %s or %s, not %q", kind, fixed[0], fixed[1], choice)
	}
	a[key] = Choice(choice)
	return nil
}

// For is an Answerer.
func (a Answers) For(q Question) Choice {
	if choice := q.Accept(a[string(q.ID)]); choice != "" {
		return choice
	}
	return q.Accept(a[string(q.Kind)])
}

// ask records a question and gives its answer, or the cautious choice meanwhile.
func (m *merger) ask(q Question, subject string) Choice {
	q.Choices = append(slices.Clone(choices[q.Kind]), q.Choices...)
	q.ID = QuestionID(string(q.Kind) + ":" + strings.ToLower(strings.Join(strings.FieldsFunc(subject, func(r rune) bool { return r <= ' ' || r == '=' }), "-")))
	if m.asked[q.ID]++; m.asked[q.ID] > 1 {
		q.ID = QuestionID(fmt.Sprintf("%s.%d", q.ID, m.asked[q.ID]))
	}
	if m.Answer != nil {
		q.Answer = q.Accept(m.Answer(q))
	}
	m.Questions = append(m.Questions, q)
	if q.Answer == "" && q.Kind != WhichDomain {
		return q.Choices[0]
	}
	return q.Answer
}
