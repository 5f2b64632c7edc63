package review

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/openspec"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// action is what a form does. Each calls the operation that the command of the same purpose calls.
type action func(ctx context.Context, p *project.Project, form url.Values) (change.Result, error)

var actions = map[string]action{
	"tick":   tick,
	"revise": revise,
	"new":    begin,
	"withdraw": func(ctx context.Context, p *project.Project, form url.Values) (change.Result, error) {
		ask := phases.Ask{Verb: approvals.Withdraw, Subject: form.Get("box")}
		ask.TakesBackNotes = true // the page hands them back to be edited
		return p.Act(ctx, form.Get("change"), phases.Request{Ticks: []phases.Ask{ask}})
	},
	"continue": func(ctx context.Context, p *project.Project, form url.Values) (change.Result, error) {
		return p.Act(ctx, form.Get("change"), phases.Request{})
	},
	"rebase": func(ctx context.Context, p *project.Project, form url.Values) (change.Result, error) {
		return p.Rebase(ctx, form.Get("change"), nil)
	},
	"drop": func(ctx context.Context, p *project.Project, form url.Values) (change.Result, error) {
		return p.Drop(ctx, form.Get("change"))
	},
	"restore": func(ctx context.Context, p *project.Project, form url.Values) (change.Result, error) {
		return p.Restore(ctx, form.Get("change"), form.Get("file"), form.Get("commit"))
	},
	"unarchive": func(ctx context.Context, p *project.Project, form url.Values) (change.Result, error) {
		return p.Unarchive(ctx, form.Get("change"))
	},
}

// outcome is the reply to a form.
type outcome struct {
	Told string `json:"told"`
	// Page is where the change is to be seen now.
	Page string `json:"page"`
}

var errNoBox = errors.New("this is not a box of the page")

func (s *Server) acting(act action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
		if err := r.ParseForm(); err != nil {
			http.Error(w, "This is not a form of the page, or it has more than 1 MiB.", http.StatusBadRequest)
			return
		}
		p, err := s.open(r)
		var result change.Result
		if err == nil {
			result, err = act(s.life, p, r.PostForm) // the step and its hooks go on if the reader leaves
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		s.lookAfter(p, result.Status)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(outcomeOf(result)) // the reader may have left
	}
}

func outcomeOf(result change.Result) outcome {
	told := result.Events
	for _, warning := range result.Warnings {
		told = append(told, warning.Error())
	}
	if len(result.Left) > 0 {
		told = append(told, "Its code stays in your folder: "+phases.SomeOf(result.Left))
	}
	page := changeLink(result.Change)
	if result.ArchivedTo != "" {
		page = changeLink(openspec.Name(path.Base(result.ArchivedTo)))
	} else if result.Status == nil {
		page = "history?name=" + url.QueryEscape(string(result.Change))
	}
	return outcome{strings.Join(told, "\n"), page}
}

// tick ticks one box, as an editor would, provided that it is still the box that was on the screen.
func tick(ctx context.Context, p *project.Project, form url.Values) (change.Result, error) {
	label := approvals.Label{Verb: approvals.Verb(form.Get("verb")), Subject: form.Get("subject")}
	if form.Get("digest") == "" {
		return change.Result{}, errNoBox
	}
	notes, err := notesIn(ctx, p, form)
	if err != nil {
		return change.Result{}, err
	}
	note := strings.TrimSpace(form.Get("note"))
	for _, phase := range slices.Sorted(maps.Keys(notes)) {
		note = strings.TrimSpace(note + "\n\n" + notes[phase])
	}
	request := phases.Request{Ticks: []phases.Ask{{Label: label, Digest: spec.Digest(form.Get("digest")), Note: note}}}
	if label.Choice() != "" {
		request.Answer = phases.AnswerRequest(label.QuestionID(), label.Choice()).Answer // a new answer replaces the old one
	}
	return p.Act(ctx, form.Get("change"), request)
}

// revise sends back each phase that has a note, in one step.
func revise(ctx context.Context, p *project.Project, form url.Values) (change.Result, error) {
	notes, err := notesIn(ctx, p, form)
	if err != nil {
		return change.Result{}, err
	}
	if len(notes) == 0 {
		return change.Result{}, errors.New("say what should change, here or on a line")
	}
	var request phases.Request
	for _, phase := range slices.Sorted(maps.Keys(notes)) {
		request.Ticks = append(request.Ticks, phases.Ask{Label: phase.Box(approvals.Revise), Note: notes[phase]})
	}
	result, err := p.Act(ctx, form.Get("change"), request)
	result.Events = []string{"Your notes have been sent."}
	return result, err
}

func begin(ctx context.Context, p *project.Project, form url.Values) (change.Result, error) {
	beginning := change.Beginning{Title: form.Get("title"), Idea: form.Get("idea"), IsFix: form.Get("kind") == openspec.FixSchema}
	if form.Get("kind") == openspec.DescribeSchema {
		code := strings.TrimSpace(form.Get("code"))
		if code == "" {
			return change.Result{}, errors.New("name the file or folder that is to be described")
		}
		beginning.Describe = filepath.Join(p.Root, code)
	}
	return p.New(ctx, beginning)
}
