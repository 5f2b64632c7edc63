package review

import (
	"context"
	"html/template"
	"net/url"
	"strings"

	"specwatch/daemon/query"
)

// search is one page of hits. It has no Query where nothing has been asked.
type search struct {
	Query string
	Total int
	Hits  []hit
	pager
}

type hit struct {
	query.Hit
	// Excerpt has the lines with a term, which is marked.
	Excerpt template.HTML
}

func searchWith(ctx context.Context, find func(context.Context, query.Terms) ([]query.Hit, error), params url.Values) (search, error) {
	const size = 30
	terms := query.ParseTerms(params.Get("q"))
	if len(terms) == 0 {
		return search{}, nil
	}
	all, err := find(ctx, terms)
	found := search{Query: strings.TrimSpace(params.Get("q")), Total: len(all)}
	all, found.pager = pageIn(all, size, params)
	for _, one := range all {
		found.Hits = append(found.Hits, hit{one, marked(one.Text, terms.Find(one.Text))})
	}
	return found, err
}

// marked gives the first stretches of a text that have one of some spans, or else its start.
func marked(text string, spans []query.Span) template.HTML {
	const mostSpans, around = 12, 160
	escape := func(from, to int) string { return template.HTMLEscapeString(strings.ToValidUTF8(text[from:to], "")) }
	if len(spans) == 0 {
		return template.HTML(escape(0, min(len(text), 2*around)))
	}
	spans = spans[:min(len(spans), mostSpans)]
	var out strings.Builder
	written := 0
	for i, span := range spans {
		start := max(written, span.Start-around, strings.LastIndexByte(text[:span.Start], '\n')+1)
		if start > written && i > 0 {
			out.WriteString("\n")
		}
		restOfLine, _, _ := strings.Cut(text[span.End:], "\n")
		written = span.End + min(len(restOfLine), around)
		if i+1 < len(spans) {
			written = min(written, spans[i+1].Start)
		}
		out.WriteString(escape(start, span.Start) + "<mark>" + escape(span.Start, span.End) + "</mark>" + escape(span.End, written))
	}
	return template.HTML(out.String())
}
