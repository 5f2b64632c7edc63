package review

import (
	"bytes"
	"context"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"specwatch/daemon/project"
	"specwatch/daemon/state"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"words":   wordDiff,
		"excerpt": excerpt,
		"count":   count,
		"base":    filepath.Base,
		"lower":   func(op spec.Op) string { return strings.ToLower(string(op)) },
		"when":    func(t time.Time) string { return t.Local().Format("2 Jan 15:04") },
	}).ParseFS(embedded, "templates/*.html"))
})

// count is a number with its noun: "2 files".
func count(number int, noun string) string {
	if number != 1 {
		noun += "s"
	}
	return strconv.Itoa(number) + " " + noun
}

// frame is what every page has around its own content.
type frame[T any] struct {
	// Project is "" for the board of all.
	Project state.ProjectName
	Several bool
	Stamp   stamp
	// View is the name of its template.
	View string
	Page T
}

// visit is a request for a page of one project.
type visit struct {
	*project.Project
	name   state.ProjectName
	params url.Values
	// seen is what the reader's tab has been shown before, if this is a refresh.
	seen url.Values
}

// pageOf serves the template of that name with what read gives.
func pageOf[T any](s *Server, view string, read func(context.Context, visit) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f := frame[T]{Project: state.ProjectName(r.PathValue("project")), View: view}
		f.Stamp, _ = s.news.latest()
		roots, err := s.shownProjects(r.Context())
		p, err := s.openAmong(roots, f.Project, err)
		f.Several = len(roots) > 1 || err != nil
		if err == nil {
			seen, _ := url.ParseQuery(r.Header.Get(seenHeader)) // what cannot be read has not been seen
			f.Page, err = read(r.Context(), visit{p, f.Project, r.URL.Query(), seen})
		}
		if err != nil {
			render(w, http.StatusNotFound, frame[diag.Problems]{f.Project, f.Several, f.Stamp, "failure", diag.ProblemsOf(err)})
			return
		}
		render(w, http.StatusOK, f)
	}
}

func render[T any](w http.ResponseWriter, status int, f frame[T]) {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, f.View, f); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(page.Len())) // which spares sending it in chunks
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // the reader may have left
}

// pager leads to the other pages of a long list.
type pager struct{ Earlier, Later string }

// pageIn picks the items that the parameter "from" asks for.
func pageIn[T any](items []T, size int, params url.Values) (shown []T, p pager) {
	from := min(firstShown(params), len(items))
	linkTo := func(from int) string {
		other := maps.Clone(params)
		other.Set("from", strconv.Itoa(from))
		return "?" + other.Encode()
	}
	if from > 0 {
		p.Earlier = linkTo(max(0, from-size))
	}
	if from+size < len(items) {
		p.Later = linkTo(from + size)
	}
	return items[from:min(from+size, len(items))], p
}

func firstShown(params url.Values) int {
	from, _ := strconv.ParseUint(params.Get("from"), 10, 30) // anything else stands for the start
	return int(from)
}
