package review

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// changePage is one change's page.
type changePage struct {
	query.Review
	// Across and Down are the graph, for a wide window and for a narrow one.
	Across, Down picture
	Files        []file
	// ArtifactsFirst is set unless the merge is what has to be read now.
	ArtifactsFirst bool
	// Open are the boxes that can be ticked, and Given those that have been.
	Open, Given []approvals.Box
	Asked       []question
}

type file struct {
	query.Document
	Name  string
	State phases.State
	// Unfolded is set for what is to be read now.
	Unfolded bool
}

type question struct {
	merge.Question
	Boxes []answer
}

// Compares reports whether the question has texts that are worth showing.
func (q question) Compares() bool {
	return q.Kind != merge.Unmatched && q.Kind != merge.WhichDomain && q.Stakes != merge.Stakes{}
}

// Undecided reports whether an effect is only what happens until a question has been answered.
func (c changePage) Undecided(e merge.Effect) bool {
	return slices.ContainsFunc(c.Questions, func(q change.Question) bool { return q.File == e.File && q.Line == e.Line })
}

func (f file) IsMarkdown() bool { return strings.EqualFold(path.Ext(f.Name), ".md") }

type answer struct {
	approvals.Box
	Choice string
}

func (s *Server) changeOf(ctx context.Context, p *project.Project, params url.Values) (c changePage, err error) {
	if c.Review, err = p.Review(ctx, params.Get("name")); err != nil {
		return c, err
	}
	states := map[phases.ID]phases.State{}
	if c.Status != nil {
		for _, phase := range c.Phases {
			states[phase.ID] = phase.State
		}
		c.Across, c.Down = draw(c.Graph, states, true), draw(c.Graph, states, false)
		c.sortBoxes()
		s.runDueCommands(p, c.Status)
		c.ArtifactsFirst = states[phases.Specs] != phases.Review && c.Current() != phases.Archive
		// A question is shown with its answers.
		c.Problems = slices.DeleteFunc(c.Problems, merge.IsQuestion)
	}
	for _, d := range c.Documents {
		_, name, _ := strings.Cut(d.Path, "/"+string(c.Name)+"/")
		state := states[d.Phase]
		c.Files = append(c.Files, file{d, name, state, state != phases.Done || d.Phase == phases.Proposal})
	}
	return c, nil
}

func (c *changePage) sortBoxes() {
	answers := map[merge.QuestionID][]answer{}
	for _, box := range c.Boxes {
		switch id, choice, _ := strings.Cut(box.Subject, "="); {
		case box.Verb == approvals.Answer && strings.Contains(id, ":"):
			answers[merge.QuestionID(id)] = append(answers[merge.QuestionID(id)], answer{box, choice})
		case box.Ticked && (box.Verb == approvals.Revise || !box.TakesNote() || box.Note() != ""):
			c.Given = append(c.Given, box)
		default:
			c.Open = append(c.Open, box)
		}
	}
	for _, q := range c.Preview.Questions {
		c.Asked = append(c.Asked, question{q, answers[q.ID]})
	}
}

// tick ticks one box, as an editor would, provided that it is still the box that was on the screen.
func (s *Server) tick(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
	ask := phases.Ask{
		Label:  approvals.Label{Verb: approvals.Verb(r.PostFormValue("verb")), Subject: r.PostFormValue("subject")},
		Digest: spec.Digest(r.PostFormValue("digest")), Note: strings.TrimSpace(r.PostFormValue("note")),
	}
	p, err := s.open(r)
	if err != nil || ask.Digest == "" {
		http.Error(w, "This is not a box of the page, or its note has more than 1 MiB.", http.StatusBadRequest)
		return
	}
	request := phases.Request{Ticks: []phases.Ask{ask}}
	if id, choice, _ := strings.Cut(ask.Subject, "="); ask.Verb == approvals.Answer {
		// A new answer replaces the old one.
		request.Answer = func(q merge.Question) merge.Choice {
			return map[merge.QuestionID]merge.Choice{merge.QuestionID(id): merge.Choice(choice)}[q.ID]
		}
	}
	// The step and its hooks go on if the reader leaves.
	outcome, err := p.Act(s.life, r.PostFormValue("change"), request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	s.runDueCommands(p, outcome.Status)
	told := outcome.Events
	for _, warning := range outcome.Warnings {
		told = append(told, warning.Error())
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = w.Write([]byte(strings.Join(told, "\n"))) // the reader may have left
}
