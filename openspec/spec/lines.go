package spec

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Zone says how a line is to be read.
type Zone uint8

const (
	Prose Zone = iota
	Fenced
	Comment
	FrontMatter
	// Defining is for footnotes and link definitions. Only the reading of a spec tells them from prose.
	Defining
)

// Line is one line of a document.
type Line struct {
	Text       string // without its ending and trailing spaces
	Number     int
	Start, End int // End is past the line ending
	Zone       Zone
	// Opens and Closes mark the first and last line of a fence or comment.
	Opens, Closes bool
}

// Lines walks a document once, in linear time. A Markdown parser would not
// do: it closes a forgotten fence in silence, where that has to be an error.
func Lines(text string) iter.Seq[Line] {
	return lines(text, frontMatterEnd(text))
}

func lines(text string, front int) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var open fence
		inComment := false
		closingTag := "" // of the <pre> or the like that is open
		tags := closingTags{text: text}
		for line := range Split(text) {
			bare := unindent(line.Text)
			switch {
			case line.Start < front:
				line.Zone = FrontMatter
			case open.mark != "":
				line.Zone = Fenced
				if line.Closes = open.closedBy(fenceOf(line.Text)); line.Closes {
					open = fence{}
				}
			case closingTag != "":
				line.Zone, line.Closes = Fenced, strings.Contains(bare, closingTag)
				if line.Closes {
					closingTag = ""
				}
			case inComment || strings.HasPrefix(bare, "<!--"):
				line.Zone, line.Opens, line.Closes = Comment, !inComment, strings.Contains(bare, "-->")
				inComment = !line.Closes
			case tags.comesAfter(closingTagOf(bare), line):
				closingTag = closingTagOf(bare)
				line.Zone, line.Opens = Fenced, true
			default:
				if open = fenceOf(line.Text); open.mark != "" {
					line.Zone, line.Opens = Fenced, true
				}
			}
			if !yield(line) {
				return
			}
		}
	}
}

// verbatimTags hold text that is not Markdown, as a fence does.
var verbatimTags = []string{"pre", "script", "style", "textarea"}

// closingTagOf is the tag that ends the verbatim HTML which a line leaves open, or "".
func closingTagOf(line string) string {
	if !strings.HasPrefix(line, "<") {
		return ""
	}
	for _, name := range verbatimTags {
		opens := strings.HasPrefix(line[1:], name+">") || strings.HasPrefix(line[1:], name+" ")
		if closing := "</" + name + ">"; opens && !strings.Contains(line, closing) {
			return closing
		}
	}
	return ""
}

// closingTags remembers where in a text each closing tag is last found.
type closingTags struct {
	text string
	last map[string]int
}

func (c *closingTags) comesAfter(tag string, line Line) bool {
	if tag == "" {
		return false
	}
	if c.last == nil {
		c.last = map[string]int{}
	}
	if _, known := c.last[tag]; !known {
		c.last[tag] = strings.LastIndex(c.text, tag)
	}
	return c.last[tag] >= line.End
}

// Split walks the lines of a text, and knows nothing of their zones.
func Split(text string) iter.Seq[Line] {
	ending := byte('\n')
	if !strings.Contains(text, "\n") {
		ending = '\r'
	}
	return func(yield func(Line) bool) {
		for start, number := 0, 1; start < len(text); number++ {
			end := len(text)
			if i := strings.IndexByte(text[start:], ending); i >= 0 {
				end = start + i + 1
			}
			if !yield(Line{Text: withoutTrailingSpace(text[start:end]), Number: number, Start: start, End: end}) {
				return
			}
			start = end
		}
	}
}

func withoutTrailingSpace(line string) string {
	line = strings.TrimSuffix(line, "\n")
	if line == "" || ' ' < line[len(line)-1] && line[len(line)-1] < utf8.RuneSelf {
		return line // as most are
	}
	return strings.TrimRightFunc(line, unicode.IsSpace)
}

func unindent(line string) string {
	for line != "" && (line[0] == ' ' || line[0] == '\t') {
		line = line[1:]
	}
	return line
}

// isIndented reports whether a line is indented as far as a block of code.
func isIndented(line string) bool {
	return strings.HasPrefix(line, "    ") || strings.HasPrefix(strings.TrimLeft(line, " "), "\t")
}

var yamlKey = Pattern(`^[\w-]+:`)

// frontMatterEnd is where the front matter ends, or 0. The first entry must
// be a key, or else the dashes are a horizontal rule.
func frontMatterEnd(text string) int {
	if !strings.HasPrefix(text, "---") {
		return 0
	}
	keyed := false
	for line := range Split(text) {
		switch {
		case line.Number == 1 && line.Text == "---", line.Text == "":
		case line.Text == "---", line.Text == "...":
			return line.End
		case strings.HasPrefix(line.Text, "##"), !keyed && line.Text[0] != '#' && !yamlKey().MatchString(line.Text):
			return 0
		default:
			keyed = keyed || line.Text[0] != '#'
		}
	}
	return 0
}

// CutFrontMatter separates a document's front matter, without its dashes, from the rest.
func CutFrontMatter(text string) (front, rest string) {
	end := frontMatterEnd(text)
	if end == 0 {
		return "", text
	}
	front = strings.TrimSpace(text[:end])
	return front[3 : len(front)-3], text[end:]
}

type fence struct {
	mark, info string
	indent     int
	listed     bool // it follows a bullet on the same line
}

func fenceOf(line string) fence {
	rest := unindent(line)
	if strings.IndexByte(rest, '`') < 0 && strings.IndexByte(rest, '~') < 0 {
		return fence{}
	}
	item, listed := CutBullet(rest)
	if listed {
		rest = item
	}
	if !strings.HasPrefix(rest, "```") && !strings.HasPrefix(rest, "~~~") {
		return fence{}
	}
	info := strings.TrimLeft(rest, rest[:1])
	if strings.Contains(info, rest[:1]) {
		return fence{} // a code span or struck text
	}
	return fence{rest[:len(rest)-len(info)], strings.TrimSpace(info), len(line) - len(rest), listed}
}

func (f fence) closedBy(other fence) bool {
	return strings.HasPrefix(other.mark, f.mark) && other.info == "" && !other.listed && other.indent < f.indent+4
}

// Language is the language that a fence's opening line names.
func (l Line) Language() string {
	language, _, _ := strings.Cut(fenceOf(l.Text).info, " ")
	return strings.ToLower(language)
}

// CutBullet returns what follows a list marker: -, *, +, • or a number.
func CutBullet(line string) (item string, ok bool) {
	line = strings.TrimLeftFunc(line, unicode.IsSpace)
	rest := strings.TrimLeftFunc(line, func(r rune) bool { return '0' <= r && r <= '9' })
	markers := []string{"-", "*", "+", "•"}
	if len(rest) < len(line) {
		markers = []string{".", ")"}
	}
	for _, marker := range markers {
		if after, found := strings.CutPrefix(rest, marker); found {
			item = strings.TrimLeftFunc(after, unicode.IsSpace)
			// People leave out the space before a box.
			return item, len(item) < len(after) || strings.HasPrefix(item, "[")
		}
	}
	return "", false
}

// Heading gives the level and title of a heading line; the level is 0 for any other line.
func (l Line) Heading() (level int, title string) {
	if l.Zone != Prose {
		return 0, ""
	}
	return heading(l.Text)
}

func heading(line string) (level int, title string) {
	bare := unindent(line)
	if !strings.HasPrefix(bare, "#") {
		return 0, ""
	}
	rest := strings.TrimLeft(bare, "#")
	if level = len(bare) - len(rest); level == 0 || level > 6 || isIndented(line) {
		return 0, ""
	}
	title = strings.TrimLeftFunc(rest, unicode.IsSpace)
	// "###Requirement: X" is a heading to its author; "#12 is fixed" is not.
	if title != "" && title == rest && (level == 1 || classify(level, title).Kind == Other) {
		return 0, ""
	}
	if open := strings.TrimRight(title, "#"); strings.HasSuffix(open, " ") {
		title = strings.TrimSpace(open)
	}
	return level, title
}

// IsRule reports whether a line is a horizontal rule.
func IsRule(line string) bool {
	line = unindent(line)
	if len(line) < 3 || line[0] != line[len(line)-1] {
		return false
	}
	return strings.ContainsAny(line[:1], "-*_=") && strings.Trim(line, line[:1]+" ") == ""
}
