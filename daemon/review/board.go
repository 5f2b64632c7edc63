package review

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
)

// board is the changes of one project or of all, by what each needs.
type board struct {
	Projects []summary
	Groups   []group
}

// summary is one project. Its Problems say why, if it cannot be read.
type summary struct {
	query.Overview
	Name state.ProjectName
}

// group is the changes of which something holds. A change can run and wait for a person at once.
type group struct {
	ID, Title string
	Cards     []card
}

type card struct {
	*change.Status
	Project state.ProjectName
	// ShowsProject is set on the board of all.
	ShowsProject bool
}

// Faults counts the errors.
func (c card) Faults() int { return len(c.Problems.Errors()) }

// Overlaps are the requirements that other changes name too.
func (c card) Overlaps() diag.Problems {
	return slices.DeleteFunc(slices.Clone(c.Problems), func(p diag.Problem) bool { return p.Code != diag.Overlap })
}

func boardOver(projects []summary, showsProjects bool) board {
	// The changes that have been worked on in this clone come first.
	var live, others []card
	for _, p := range projects {
		for _, status := range p.Changes {
			if c := (card{status, p.Name, showsProjects}); c.Live {
				live = append(live, c)
			} else {
				others = append(others, c)
			}
		}
	}
	groupOf := func(id, title string, holds func(*change.Status) bool) group {
		g := group{ID: id, Title: title}
		for _, c := range slices.Concat(live, others) {
			if holds(c.Status) {
				g.Cards = append(g.Cards, c)
			}
		}
		return g
	}
	return board{Projects: projects, Groups: []group{
		groupOf("failed", "Failed", (*change.Status).HasFailed),
		groupOf("running", "Running", (*change.Status).Running),
		groupOf("waiting", "Waiting for you", (*change.Status).NeedsPerson),
		groupOf("queued", "About to run", func(s *change.Status) bool { return s.HasJob && !s.Running() }),
		groupOf("held", "Waiting for another change", (*change.Status).IsHeldByOthers),
	}}
}

// IsEmpty reports whether no project has a change.
func (b board) IsEmpty() bool {
	return !slices.ContainsFunc(b.Projects, func(p summary) bool { return len(p.Changes) > 0 })
}

func (s *Server) summaryOf(ctx context.Context, name state.ProjectName, p *project.Project) (summary, error) {
	overview, err := p.Overview(ctx)
	for _, status := range overview.Changes {
		s.lookAfter(p, status)
	}
	return summary{overview, name}, err
}

func (s *Server) boardOf(ctx context.Context, v visit) (board, error) {
	one, err := s.summaryOf(ctx, v.name, v.Project)
	return boardOver([]summary{one}, false), err
}

func (s *Server) allProjects(w http.ResponseWriter, r *http.Request) {
	stamp, _ := s.news.latest()
	roots, err := s.shownProjects(r.Context())
	if err != nil {
		render(w, http.StatusInternalServerError, frame[diag.Problems]{Stamp: stamp, View: "failure", Page: diag.ProblemsOf(err)})
		return
	}
	projects := openspec.Each(slices.Sorted(maps.Keys(roots)), func(name state.ProjectName) (one summary) {
		p, err := s.follow(roots[name])
		if err == nil {
			one, err = s.summaryOf(r.Context(), name, p)
		}
		if err != nil {
			one = summary{query.Overview{Root: roots[name], Problems: diag.ProblemsOf(err)}, name}
		}
		return one
	})
	render(w, http.StatusOK, frame[board]{Several: true, Stamp: stamp, View: "board", Page: boardOver(projects, true)})
}

// home leads to the only project, or else to all.
func (s *Server) home(w http.ResponseWriter, r *http.Request) {
	name := state.AllProjects
	if roots, _ := s.shownProjects(r.Context()); len(roots) == 1 { // the board says what is wrong
		name = slices.Collect(maps.Keys(roots))[0]
	}
	w.Header().Set("Location", "p/"+url.PathEscape(string(name))+"/")
	w.WriteHeader(http.StatusFound)
}
