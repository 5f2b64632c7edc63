package markdown

import (
	"fmt"
	"io"
	"net/url"
	"sort"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/text"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// QuoteLength is how much of a line its button carries, for a note to find it by.
const QuoteLength = 80

// rendering is one document on its way to HTML.
type rendering struct {
	Document
	// source is the text with blank lines for its front matter, and starts has where each of the lines begins in it.
	source      []byte
	lines       []string
	starts      []int
	frontMatter int
	// headings has the line of each, by its slug.
	headings map[string]int
	// numbered is the last line whose number has been written.
	numbered int
}

func (r *rendering) renderer() html.Renderer {
	own := html.NodeRendererFunc(r.renderSafely)
	return html.New(
		html.WithHardWraps(),
		html.WithExtensions(
			extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.NewStrikethroughHTMLRenderer(), extension.NewTaskListItemHTMLRenderer(),
		),
		html.WithNodeRenderers(map[ast.NodeKind]html.NodeRenderer{
			ast.KindHTMLBlock: own, ast.KindRawHTML: own, ast.KindImage: own, ast.KindLink: own, ast.KindAutoLink: own, ast.KindCodeBlock: own,
		}),
		html.WithNodeRendererDecorators(map[ast.NodeKind]html.NodeRendererDecorator{
			ast.KindText: r.numbering, ast.KindCodeSpan: r.numbering, ast.KindHeading: r.annotating, ast.KindParagraph: r.annotating,
			ast.KindListItem: r.keepingItsNumber,
		}),
	)
}

// lineAt is the number of the line that has a position of the source.
func (r *rendering) lineAt(position int) int { return sort.SearchInts(r.starts, position+1) }

// number is a line's number in the margin, or "" if that has been written.
func (r *rendering) number(line int) string {
	if line <= r.numbered || line > len(r.lines) {
		return ""
	}
	r.numbered = line
	digits := strconv.Itoa(line)
	attributes := `class="line" id="` + escape(r.Name) + ":" + digits + `" data-line="` + digits + `"`
	if !r.TakesNotes {
		return "<span " + attributes + "></span>"
	}
	quote := escape(diag.Shorten(strings.TrimSpace(r.lines[line-1]), QuoteLength))
	return "<button " + attributes + ` tabindex="-1" data-quote="` + quote + `" aria-label="Note on line ` + digits + `"></button>`
}

func (r *rendering) numbering(next html.NodeRenderer) html.NodeRenderer {
	return html.NodeRendererFunc(func(w io.Writer, source []byte, n ast.Node, entering bool, c renderer.Context) (ast.WalkStatus, error) {
		if _, err := io.WriteString(w, r.number(r.lineAt(n.Pos()))); err != nil {
			return ast.WalkStop, err
		}
		return next.Render(w, source, n, entering, c)
	})
}

func (r *rendering) annotating(next html.NodeRenderer) html.NodeRenderer {
	return html.NodeRendererFunc(func(w io.Writer, source []byte, n ast.Node, entering bool, c renderer.Context) (ast.WalkStatus, error) {
		status, err := next.Render(w, source, n, entering, c)
		if err == nil && !entering {
			_, err = io.WriteString(w, string(r.After[r.lineAt(n.Pos())]))
		}
		return status, err
	})
}

var itemNumber = spec.Pattern(`^[\s>]*(\d+)[.)]`)

// keepingItsNumber gives a list's item the number that was typed, where Markdown would count on from the first.
func (r *rendering) keepingItsNumber(next html.NodeRenderer) html.NodeRenderer {
	return html.NodeRendererFunc(func(w io.Writer, source []byte, n ast.Node, entering bool, c renderer.Context) (ast.WalkStatus, error) {
		if typed := itemNumber().FindStringSubmatch(r.lines[max(1, r.lineAt(n.Pos()))-1]); typed != nil {
			n.SetAttribute("value", text.NewMultiLineValue(typed[1], text.IdentityDecoder))
		}
		return next.Render(w, source, n, entering, c)
	})
}

// verbatim is a pre element with numbered lines.
func (r *rendering) verbatim(opening string, firstLine int, lines []string) string {
	var out strings.Builder
	out.WriteString(opening)
	for i, line := range lines {
		out.WriteString(r.number(firstLine+i) + escape(line) + "\n")
	}
	return out.String() + "</pre>"
}

// renderSafely renders the nodes that could run or load something. HTML is shown,
// not dropped, since a reviewer has to see all that an agent will read.
func (r *rendering) renderSafely(w io.Writer, source []byte, n ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	if !entering {
		_, closing := r.around(n)
		_, err := io.WriteString(w, closing)
		return ast.WalkContinue, err
	}
	var out string
	switch line := r.lineAt(n.Pos()); n := n.(type) {
	case *ast.HTMLBlock:
		out = r.verbatim(`<pre class="raw">`, line, linesOf(n.Value.Str(source)))
	case *ast.CodeBlock:
		out = r.codeBlock(n, line)
	default:
		opening, _ := r.around(n)
		out = r.number(line) + opening
	}
	_, err := io.WriteString(w, out)
	return ast.WalkContinue, err
}

func linesOf(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func (r *rendering) codeBlock(n *ast.CodeBlock, line int) string {
	label := strings.TrimSpace(n.Info.Value(r.source))
	if strings.EqualFold(label, "mermaid") {
		label = "Mermaid diagram, as its source"
	}
	if label != "" {
		label = `<div class="label">` + r.number(line) + escape(label) + "</div>"
	}
	if n.CodeBlockKind == ast.CodeBlockKindFenced {
		line++
	}
	return label + r.verbatim(`<pre class="fence">`, line, linesOf(n.Value.Str(r.source)))
}

// around gives what stands before and after the children of an inline node.
func (r *rendering) around(n ast.Node) (opening, closing string) {
	switch n := n.(type) {
	case *ast.RawHTML:
		return `<span class="raw">` + escape(n.Value.Value(r.source)) + "</span>", ""
	case *ast.AutoLink:
		label := escape(n.Label.Value(r.source))
		if opening, isLink := r.anchor(n.Destination.Value(r.source)); isLink {
			return opening + label, "</a>"
		}
		return label, ""
	case *ast.Link:
		address := n.Destination.Value(r.source)
		if opening, isLink := r.anchor(address); isLink {
			return opening, "</a>"
		}
		return "", ` <span class="raw">(` + escape(address) + ")</span>"
	case *ast.Image:
		address := n.Destination.Value(r.source)
		if local := resolve(address, r.Image); local != "" {
			return `<img alt="" src="` + escape(local) + `" title="` + escape(address) + `"><span class="caption">`, "</span>"
		}
		return `<span class="raw">[image: `, " (" + escape(address) + ")]</span>"
	}
	return "", ""
}

var outward = spec.Pattern(`(?i)^https?://`)

// anchor opens a link to the web, to a heading of this text, or to something else that the page shows.
func (r *rendering) anchor(address string) (opening string, isLink bool) {
	title := `" title="` + escape(address) + `">`
	if outward().MatchString(address) {
		return `<a rel="noreferrer" target="_blank" href="` + escape(address) + title, true
	}
	local := resolve(address, r.Link)
	if heading, isFragment := strings.CutPrefix(address, "#"); isFragment && r.headings[spec.Slug(heading)] > 0 {
		local = (&url.URL{Fragment: fmt.Sprint(r.Name, ":", r.headings[spec.Slug(heading)])}).String()
	}
	return `<a href="` + escape(local) + title, local != ""
}

// resolve hands the path of a relative address to find.
func resolve(address string, find func(path string) string) string {
	parsed, err := url.Parse(address)
	if err != nil || find == nil || parsed.Scheme != "" || parsed.Host != "" || parsed.Path == "" {
		return ""
	}
	return find(parsed.Path)
}
