package review

import (
	"bytes"
	"context"
	"html/template"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"markdown": markdown, "words": wordDiff, "excerpt": excerpt, "base": path.Base, "lower": func(op spec.Op) string { return strings.ToLower(string(op)) },
		"when": func(t time.Time) string { return t.Local().Format("2 Jan 15:04") },
		"body": func(requirement string) string { _, rest, _ := strings.Cut(requirement, "\n"); return rest },
	}).ParseFS(embedded, "templates/*.html"))
})

// frame is what every page has around its own content.
type frame[T any] struct {
	Name    string // the project's
	Several bool
	Count   int
	Page    T
}

func (s *Server) open(r *http.Request) (*project.Project, error) {
	i, err := strconv.Atoi(r.PathValue("project"))
	if err != nil || i < 0 || i >= len(s.roots) {
		return nil, diag.Error(diag.NoProject, 0, "there is no such project", "")
	}
	return s.follow(s.roots[i])
}

// pageOf serves the template of that name with what read gives.
func pageOf[T any](s *Server, name string, read func(context.Context, *project.Project, url.Values) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p, err := s.open(r)
		f := frame[T]{Several: len(s.roots) > 1}
		if f.Count, _ = s.news.latest(); err == nil {
			f.Name = filepath.Base(p.Root)
			f.Page, err = read(r.Context(), p, r.URL.Query())
		}
		if err != nil {
			render(w, http.StatusNotFound, "failure", frame[diag.Problems]{f.Name, f.Several, f.Count, diag.ProblemsOf(err)})
			return
		}
		render(w, http.StatusOK, name, f)
	}
}

func render[T any](w http.ResponseWriter, status int, name string, f frame[T]) {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, name, f); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // the reader may have left
}

// specs is the list of main specs, or what a search has found in them.
type specs struct {
	Query   string
	Domains []merge.Domain
	query.Found
}

func specsOf(ctx context.Context, p *project.Project, params url.Values) (page specs, err error) {
	const most = 30
	page.Query = strings.TrimSpace(params.Get("q"))
	if page.Query == "" {
		page.Domains, err = p.Domains(ctx)
	} else {
		page.Found, err = p.Search(ctx, page.Query, most)
	}
	return page, err
}

func specOf(ctx context.Context, p *project.Project, params url.Values) (query.BlamedSpec, error) {
	return p.BlamedSpec(ctx, params.Get("domain"))
}
