// Package markdown renders a text that anyone may have written, so that all of it is seen and none of it runs.
package markdown

import (
	"html/template"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"

	"specwatch/openspec/spec"
)

// longest is how much text is rendered. A longer one is shown as it was typed.
const longest = 512 << 10

// Document is a text, and how it is to be shown.
type Document struct {
	Text string
	// Name begins the ID of each line: "design.md:12".
	Name string
	// TakesNotes makes a button of each line's number.
	TakesNotes bool
	// Link and Image give the address on the page for a relative one in the text, or "" if there is none.
	Link, Image func(address string) string
	// After is what to show after the headings and paragraphs that start on some lines.
	After map[int]template.HTML
}

var sharedParser = sync.OnceValue(func() parser.Parser { return parser.New(parser.WithExtensions(extension.NewGFMParser())) })

// HTML renders the document. Each line of the text stays a line, with its number.
func (d Document) HTML() template.HTML {
	if len(d.Text) > longest {
		return d.AsTyped()
	}
	r := newRendering(d)
	var out strings.Builder
	if r.frontMatter > 0 {
		out.WriteString(r.verbatim(`<pre class="raw">`, 1, r.lines[:r.frontMatter]))
	}
	tree := sharedParser().Parse(r.source)
	for block := range tree.Children() {
		setDirection(block)
	}
	if err := r.renderer().Render(&out, r.source, tree); err != nil {
		return d.AsTyped()
	}
	if lines := unshown(d.Text, out.String()); lines != "" {
		out.WriteString(`<p class="quiet">Markdown hides a part of these lines:</p><pre class="raw">` + escape(lines) + "</pre>")
	}
	return template.HTML(reorderingMarks.Replace(out.String()))
}

// AsTyped shows the lines with their numbers, and takes nothing in them for Markdown.
func (d Document) AsTyped() template.HTML {
	r := newRendering(d)
	return template.HTML(reorderingMarks.Replace(r.verbatim("<pre>", 1, r.lines)))
}

// reorderingMarks names the two characters that would show letters in another order than an agent reads them.
var reorderingMarks = strings.NewReplacer("\u202d", "⟨U+202D⟩", "\u202e", "⟨U+202E⟩")

// setDirection lets a block run from right to left if its text does.
func setDirection(block ast.Node) {
	block.SetAttribute("dir", text.NewMultiLineValue("auto", text.IdentityDecoder))
}

func newRendering(d Document) *rendering {
	r := &rendering{Document: d, headings: map[string]int{}}
	for line := range spec.Lines(d.Text) {
		r.lines, r.starts = append(r.lines, line.Text), append(r.starts, len(r.source))
		if level, title := line.Heading(); level > 0 && r.headings[spec.Slug(title)] == 0 {
			r.headings[spec.Slug(title)] = line.Number
		}
		if line.Zone == spec.FrontMatter {
			r.frontMatter = line.Number
		} else {
			r.source = append(r.source, line.Text...)
		}
		r.source = append(r.source, '\n')
	}
	return r
}

func escape(text string) string { return template.HTMLEscapeString(text) }
