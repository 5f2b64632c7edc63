package account

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"specwatch/openspec/spec"
)

// role is what CommonMark makes of a line.
type role uint8

const (
	plain role = iota
	code
	comment
	heading
	underline
	rule
)

// marked is a line with its role.
type marked struct {
	spec.Line
	role role
	// level, kind and name are a heading's. A scenario in bold is a heading with no level.
	level int
	kind  spec.Kind
	name  string // of a scenario or subsection, folded
}

func (line *marked) becomeHeading(level int, title string) {
	meaning := spec.MeaningOf(level, title)
	line.role, line.level = heading, level
	line.kind, line.name = meaning.Kind, spec.Fold(meaning.Name)
}

// blockParser leaves out the inline syntax, which takes longer and says nothing of structure.
var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewHTMLBlockParser(), 900),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	))
})

// marker gives the lines of one requirement their roles.
type marker struct {
	lines []marked
	// starts are the offsets of the lines in the text that the parser was given.
	starts []int
}

func markRoles(lines []spec.Line) []marked {
	m := marker{lines: make([]marked, len(lines))}
	for i, line := range lines {
		m.lines[i].Line = line
	}
	if slices.ContainsFunc(lines, needsParser) {
		var source []byte
		for _, line := range lines {
			m.starts = append(m.starts, len(source))
			source = append(append(source, flattened(line.Text)...), '\n')
		}
		_ = ast.Walk(blockParser().Parse(source), m.visit) // visit gives no error
	}
	for i := range m.lines {
		m.markInformalHeading(i)
	}
	return m.lines
}

// needsParser reports whether a line may be code, HTML, a rule or an underline.
// Among lines that are none of these, each line says by itself what it is.
func needsParser(line spec.Line) bool {
	rest := strings.TrimLeft(line.Text, blockMarks)
	return line.Text != "" && (rest == "" || strings.ContainsAny(rest[:1], "`~<=_") || strings.ContainsAny(line.Text[:1], " \t"))
}

// blockMarks are the characters that open quotes and list items, and indent them.
const blockMarks = " \t>-*+.)0123456789"

// flattened cuts deep nesting short, since the parser's time grows with the cube of the depth.
func flattened(line string) string {
	const deepest = 24 // characters
	rest := strings.TrimLeft(line, blockMarks)
	if len(line)-len(rest) <= deepest {
		return line
	}
	return line[:deepest] + rest
}

// at is the index of the line that holds an offset of the parsed text.
func (m marker) at(offset int) int {
	next, _ := slices.BinarySearch(m.starts, offset+1)
	return max(next-1, 0)
}

func (m marker) visit(node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	switch n := node.(type) {
	case *ast.CodeBlock:
		m.markAll(n.Value.Segments(), code)
	case *ast.HTMLBlock:
		switch n.HTMLBlockKind {
		case ast.HTMLBlockKind1: // <pre> and the like
			m.markAll(n.Value.Segments(), code)
		case ast.HTMLBlockKind2:
			m.markAll(n.Value.Segments(), comment)
		default:
		}
	case *ast.ThematicBreak:
		if n.Parent().Kind() == ast.KindDocument {
			m.lines[m.at(n.Pos())].role = rule
		}
	case *ast.Heading:
		if n.Parent().Kind() == ast.KindDocument {
			m.markHeading(n)
		}
	}
	return ast.WalkContinue, nil
}

func (m marker) markAll(segments []text.Segment, r role) {
	for _, segment := range segments {
		m.lines[m.at(segment.Start)].role = r
	}
}

func (m marker) markHeading(n *ast.Heading) {
	if n.HeadingKind == ast.HeadingKindATX {
		line := &m.lines[m.at(n.Pos())]
		line.becomeHeading(n.Level, keyOf(line.Text))
		return
	}
	last := m.at(n.Pos()) + len(n.Source()) - 1
	line, row := &m.lines[last], &m.lines[last+1]
	// Under a statement or a step, its author means the row as a rule.
	if last > 0 && (spec.IsSentence(line.Text) || m.opensText(last)) && spec.MeaningOf(n.Level, line.Text).Kind == spec.Other {
		row.role = rule
		return
	}
	line.becomeHeading(n.Level, keyOf(line.Text))
	row.role = underline
}

// opensText reports whether there is nothing between a line and the heading above it.
func (m marker) opensText(i int) bool {
	for _, above := range slices.Backward(m.lines[:i]) {
		if above.Text != "" {
			return above.role == heading || above.role == underline
		}
	}
	return false
}

// markInformalHeading finds what people mean as a heading or a rule, though CommonMark does not.
func (m marker) markInformalHeading(i int) {
	line := &m.lines[i]
	if line.role != plain {
		return
	}
	if block, ok := spec.HeadingIn(line.Text); ok {
		line.role, line.level, line.kind, line.name = heading, block.Level, block.Kind, spec.Fold(block.Name)
	} else if spec.IsRule(line.Text) {
		line.role = rule
	}
}

// namesScenario reports whether a heading says that it is a scenario, or the title of some.
func (line marked) namesScenario() bool {
	return line.kind == spec.IsScenario || line.kind == spec.IsScenarios
}

// endOf is the index of the first line that is past the requirement which the lines open with.
func endOf(lines []marked) int {
	ruleAt := 0 // a rule that no scenario or step has followed yet
	previous := 0
	for i := 1; i < len(lines); i++ {
		line := lines[i]
		switch {
		case line.Text == "" || line.role == comment:
			continue
		case line.role == heading && endsRequirement(lines[i:], lines[0].level):
			return cmp.Or(ruleAt, i)
		case line.role == heading && (line.namesScenario() || previous == ruleAt):
			ruleAt = 0
		case line.role == plain && spec.IsStep(line.Text):
			ruleAt = 0
		case line.role == rule && ruleAt == 0:
			ruleAt = i
		}
		previous = i
	}
	return cmp.Or(ruleAt, len(lines))
}

// endsRequirement reports whether the heading that the lines open with is outside a requirement of that level.
func endsRequirement(lines []marked, level int) bool {
	head := lines[0]
	if head.level == 0 || head.level > level {
		return false
	}
	if head.kind != spec.IsScenarios {
		return !head.namesScenario()
	}
	if head.level < level {
		return true
	}
	// A title of scenarios that has a SHALL under it is the name of a requirement.
	for _, line := range lines[1:] {
		if line.Text != "" {
			return line.role == plain && spec.Normative(line.Text) && !spec.IsStep(line.Text)
		}
	}
	return false
}
