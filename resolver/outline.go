package resolver

import (
	"regexp"
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

type elementKind uint8

const (
	paragraph elementKind = iota
	list
	table
	code
)

// element is a paragraph, a list's items, a table's rows or a sample's lines.
type element struct {
	kind  elementKind
	lines []string
	// isNumbered is set for a list that opens with a number.
	isNumbered bool
}

// section is a heading, with the headings above it, and what stands under it.
type section struct {
	trail    []string
	elements []element
	// known has what under has found, since it is asked for each line.
	known map[*regexp.Regexp]bool
}

func (s section) title() string {
	if len(s.trail) == 0 {
		return ""
	}
	return s.trail[len(s.trail)-1]
}

// under reports whether its heading, or one above that, fits a pattern.
func (s section) under(pattern func() *regexp.Regexp) bool {
	isUnder, isKnown := s.known[pattern()]
	if !isKnown {
		isUnder = slices.ContainsFunc(s.trail, pattern().MatchString)
		s.known[pattern()] = isUnder
	}
	return isUnder
}

var numberedTitle = spec.Pattern(`(?i)^(?:(?:pattern|rule|principle)\s*\d+\s*[:.]|\d+[.)])\s*`)

// sectionsOf outlines a Markdown text. The document's own title is in no trail.
func sectionsOf(text string) []section {
	sections := []section{{known: map[*regexp.Regexp]bool{}}}
	var levels []int
	open := false // the last element may go on
	for line := range spec.Lines(text) {
		s := &sections[len(sections)-1]
		add := func(kind elementKind, text string, continues bool) {
			if n := len(s.elements); continues && n > 0 && s.elements[n-1].kind == kind {
				s.elements[n-1].lines = append(s.elements[n-1].lines, text)
			} else {
				s.elements = append(s.elements, element{kind, []string{text}, strings.HasPrefix(line.Text, "1.")})
			}
			open = true
		}
		bare := strings.TrimLeft(line.Text, "> \t")
		item, listed := spec.CutBullet(bare)
		switch level, title := line.Heading(); {
		case line.Zone == spec.Fenced:
			if !line.Closes {
				add(code, strings.TrimSpace(line.Text), !line.Opens)
			}
			open = false
		case line.Zone != spec.Prose || bare == "" || strings.Trim(bare, "-*_ ") == "":
			open = false
		case level > 0:
			trail := s.trail
			for len(levels) > 0 && levels[len(levels)-1] >= level {
				levels, trail = levels[:len(levels)-1], trail[:len(trail)-1]
			}
			if level > 1 || len(sections) > 1 {
				levels, trail = append(levels, level), append(slices.Clip(trail), numberedTitle().ReplaceAllString(unbold(title), ""))
			}
			sections, open = append(sections, section{trail: trail, known: map[*regexp.Regexp]bool{}}), false
		case bare[0] == '|':
			if strings.Trim(bare, "|-: ") != "" {
				add(table, bare, open)
			}
		case listed:
			if box, ok := spec.BoxOf(bare); ok && len(box.Mark) <= 1 {
				item = box.Text
			}
			add(list, item, true)
		case open && s.elements[len(s.elements)-1].kind <= list && !strings.ContainsAny(string([]rune(bare)[:1]), goodSigns+badSigns):
			last := s.elements[len(s.elements)-1].lines
			last[len(last)-1] += " " + bare
		default:
			add(paragraph, bare, false)
		}
	}
	return sections
}

var (
	link     = spec.Pattern(`\[([^\]]*)\]\([^)]*\)`)
	codeSpan = spec.Pattern("`[^`]*`|\\*\\*")
)

// unbold leaves the words and code of some Markdown.
func unbold(text string) string {
	if !strings.Contains(text, "**") && !strings.Contains(text, "](") {
		return squeeze(text)
	}
	return squeeze(codeSpan().ReplaceAllStringFunc(link().ReplaceAllString(text, "$1"), func(found string) string {
		if found == "**" {
			return ""
		}
		return found
	}))
}

// cells splits a table's row.
func cells(row string) []string {
	found := strings.Split(strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(row, "|"), "|"), `\|`, "\x00"), "|")
	for i, cell := range found {
		found[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
	}
	return found
}
