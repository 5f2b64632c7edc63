package review

import (
	"context"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

// board is a project's changes: those that wait for the person, and the rest by phase.
type board struct {
	query.Overview
	Waiting []card
	Columns []column
}

type column struct {
	Phase phases.ID
	Cards []card
}

type card struct {
	*change.Status
	Overlaps diag.Problems
	Faults   int
}

func cardOf(s *change.Status) card {
	c := card{Status: s, Faults: len(s.Problems.Errors())}
	for _, p := range s.Problems {
		if p.Code == diag.Overlap {
			c.Overlaps = append(c.Overlaps, p)
		}
	}
	return c
}

// waits reports whether the change needs a decision.
func (c card) waits() bool {
	return len(c.AgentsQuestions()) > 0 || !c.Running() && (c.Has(phases.Review) || len(c.Questions) > 0 || c.Has(phases.Failed))
}

func (s *Server) boardOf(ctx context.Context, p *project.Project, _ url.Values) (b board, err error) {
	b.Overview, err = p.Overview(ctx)
	place := func(id phases.ID) int {
		return slices.IndexFunc(b.Columns, func(c column) bool { return c.Phase == id })
	}
	for _, status := range b.Changes {
		// Changes may have different schemas, so a new phase goes after the one before it.
		at := -1
		for _, phase := range status.Phases {
			if place(phase.ID) < 0 {
				b.Columns = slices.Insert(b.Columns, at+1, column{Phase: phase.ID})
			}
			at = place(phase.ID)
		}
		s.runDueCommands(p, status)
		c := cardOf(status)
		if c.waits() {
			b.Waiting = append(b.Waiting, c)
		}
		own := &b.Columns[place(status.Current())]
		own.Cards = append(own.Cards, c)
	}
	return b, err
}

// summary is one of several projects.
type summary struct {
	board
	Name, Root, Failure string
}

func (s *Server) projects(w http.ResponseWriter, r *http.Request) {
	f := frame[[]summary]{Several: true}
	f.Count, _ = s.news.latest()
	for _, root := range s.roots {
		one := summary{Name: filepath.Base(root), Root: root}
		p, err := s.follow(root)
		if err == nil {
			one.board, err = s.boardOf(r.Context(), p, nil)
		}
		if err != nil {
			one.Failure = err.Error()
		}
		f.Page = append(f.Page, one)
	}
	render(w, http.StatusOK, "projects", f)
}
