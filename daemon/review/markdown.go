package review

import (
	entities "html"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"

	"specwatch/openspec/spec"
)

var (
	markdownParser = sync.OnceValue(func() parser.Parser {
		return parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewTaskListItemParser()))
	})
	markdownRenderer = sync.OnceValue(func() html.Renderer {
		asText := html.NodeRendererFunc(inert)
		return html.New(html.WithExtensions(extension.NewGFMHTMLRenderer()), html.WithNodeRenderers(map[ast.NodeKind]html.NodeRenderer{
			ast.KindHTMLBlock: asText, ast.KindRawHTML: asText, ast.KindImage: asText, ast.KindLink: asText, ast.KindAutoLink: asText,
		}))
	})
	// tag keeps what a reader can find out: where a link leads, and a fence's language.
	tag     = spec.Pattern(`<(?:(?:a [^>]* title="|code class="language-)([^"]*))?[^>]*>`)
	outward = spec.Pattern(`(?i)^https?://`)
)

// longest is how much text is rendered. A longer one is shown as it was typed.
const longest = 512 << 10

// markdown renders a text that anyone may have written.
func markdown(text string) template.HTML {
	var out strings.Builder
	source := []byte(text)
	if len(text) > longest || markdownRenderer().Render(&out, source, markdownParser().Parse(source)) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(text) + "</pre>")
	}
	if lines := unshown(text, out.String()); lines != "" {
		out.WriteString(`<p class="quiet">Markdown hides a part of these lines:</p><pre class="raw">` + template.HTMLEscapeString(lines) + "</pre>")
	}
	return template.HTML(out.String())
}

// unshown gives the lines with words that the rendering lacks: a link's title or
// definition, the cells past a table's last column, the rest of a fence's first line.
func unshown(text, rendered string) string {
	shown, missing := map[string]int{}, map[string]bool{}
	for _, w := range wordsOf(tag().ReplaceAllString(rendered, " $1 ")) {
		shown[w]++
	}
	left := maps.Clone(shown)
	for _, w := range wordsOf(text) {
		left[w]--
		missing[w] = left[w] < 0
	}
	var lines strings.Builder
	for line := range strings.Lines(text) {
		hiding := strings.ContainsAny(line, "|]") || strings.Contains(line, "```") || strings.Contains(line, "~~~")
		if slices.ContainsFunc(wordsOf(line), func(w string) bool { return missing[w] && (hiding || shown[w] == 0) }) {
			lines.WriteString(line)
		}
	}
	return lines.String()
}

// wordsOf leaves out numbers and single letters, which lists and boxes use up.
func wordsOf(text string) []string {
	return slices.DeleteFunc(strings.FieldsFunc(entities.UnescapeString(text), func(r rune) bool { return !unicode.IsLetter(r) }), func(w string) bool { return len(w) == 1 })
}

// inert renders the nodes that could run or load something. HTML is shown,
// not dropped, since a reviewer has to see all that an agent will read.
func inert(w io.Writer, source []byte, n ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	escaped := template.HTMLEscapeString
	var open, end string
	switch n := n.(type) {
	case *ast.HTMLBlock:
		open = `<pre class="raw">` + escaped(n.Value.Str(source)) + "</pre>"
	case *ast.RawHTML:
		open = `<span class="raw">` + escaped(n.Value.Value(source)) + "</span>"
	case *ast.Image:
		open, end = `<span class="raw">[image: `, " ("+escaped(n.Destination.Value(source))+")]</span>"
	case *ast.AutoLink:
		open = escaped(n.Label.Value(source))
	case *ast.Link:
		to := n.Destination.Value(source)
		if end = ` <span class="raw">(` + escaped(to) + ")</span>"; outward().MatchString(to) {
			open, end = `<a rel="noreferrer" target="_blank" href="`+escaped(to)+`" title="`+escaped(to)+`">`, "</a>"
		}
	}
	tag := end
	if entering {
		tag = open
	}
	_, err := io.WriteString(w, tag)
	return ast.WalkContinue, err
}
