package spec

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"specwatch/openspec/diag"
)

// Block is a heading and the text up to the next heading.
type Block struct {
	Meaning
	Level int    // 0 for the text before the first heading, and for a scenario in bold
	Title string // as written
	Line  int
	// The heading runs from Start to Body. End is past the last line of content.
	// Between End and Next, where the next block starts, there are only blank
	// lines, rules, comments and definitions.
	Start, Body, End, Next int
}

// HasText reports whether anything follows the heading.
func (b Block) HasText() bool { return b.End > b.Body }

// outline is a document cut at its headings.
type outline struct {
	blocks      []Block
	definitions []Definition
	problems    diag.Problems
	// stray is a fence or comment that is never closed but hides no heading.
	stray Line
}

// outliner builds an outline, one line at a time.
type outliner struct {
	outline
	text string
	open hiding
	// ruled is set once a horizontal rule has ended the last block's text.
	ruled    bool
	previous Line
	// title is the text that an underline would make a heading of: the paragraph
	// that ends with the previous line, or only that line if it follows a sentence.
	title     Line
	endBefore int // where the last block ends without the title
}

func outlineOf(text string) outline {
	o := outliner{text: text, blocks: make([]Block, 1, strings.Count(text, "\n#")+2)}
	o.blocks[0].Line = 1
	for line := range withDefinitions(Lines(text)) {
		end := o.last().End
		o.read(line)
		o.follow(line, end)
	}
	o.last().Next = len(text)
	if o.open.hidden != "" {
		o.problems = append(o.problems, o.open.problem())
	} else if o.open.opening.Opens {
		o.stray = o.open.opening
		o.last().End = max(o.open.end, o.last().Body)
		o.last().Next = o.stray.Start
	}
	return o.outline
}

// follow notes a line that has been read. end is where the last block ended before it.
func (o *outliner) follow(line Line, end int) {
	isOwnParagraph := o.endBefore < o.title.Start && o.last().Body <= o.title.Start
	mayGoOn := isOwnParagraph && line.Text != "" && o.previous.Zone == Prose && line.Number-o.title.Number < 3
	if mayGoOn && isPlainText(o.previous.Text) && !IsSentence(o.previous.Text) && isPlainText(line.Text) {
		o.title.Text, o.title.End = o.title.Text+" "+unindent(line.Text), line.End
	} else {
		o.title, o.endBefore = line, end
	}
	o.previous = line
}

func (o *outliner) last() *Block { return &o.blocks[len(o.blocks)-1] }

func (o *outliner) begin(block Block) {
	o.last().Next = block.Start
	o.blocks = append(o.blocks, block)
	o.ruled = false
}

func (o *outliner) read(line Line) {
	switch line.Zone {
	case FrontMatter:
		first := o.last()
		first.Start, first.Body, first.End = line.End, line.End, line.End
	case Defining:
		o.definitions = appendDefinitionLine(o.definitions, o.text, line)
	case Prose:
		o.readProse(line)
	case Fenced, Comment:
		o.readHidden(line)
	}
}

func (o *outliner) readHidden(line Line) {
	if line.Zone == Fenced && line.Opens && o.ruled {
		o.beginFooter(line)
	}
	if line.Opens {
		o.open = hiding{opening: line, end: o.last().End}
	}
	if line.Zone == Fenced {
		o.last().End = line.End
	}
	o.open.see(line)
	if !line.Closes {
		return
	}
	if o.open.overran {
		o.problems = append(o.problems, o.open.problem())
	}
	o.open = hiding{}
}

func (o *outliner) readProse(line Line) {
	if line.Text == "" {
		return
	}
	o.problems = append(o.problems, markerAt(line)...)
	if block, ok := blockAt(line); ok {
		o.begin(block)
		return
	}
	if level := underlineLevel(line.Text); level > 0 && o.underline(line, level) {
		return
	}
	if IsRule(line.Text) {
		o.ruled = true
		return
	}
	if o.ruled && !IsStep(line.Text) {
		o.beginFooter(line)
	}
	o.ruled = false
	o.last().End = line.End
}

// beginFooter starts the block for text below a rule, which belongs to no requirement.
func (o *outliner) beginFooter(line Line) {
	if o.last().Kind != IsFooter && len(o.blocks) > 1 {
		o.begin(Block{Kind: IsFooter, Line: line.Number - 1, Start: line.Start, Body: line.Start, End: line.Start})
	}
}

// underline makes a heading of the text above a row of - or =, and reports whether it did.
// People also put such a row straight under a statement or a step, and mean a rule by it.
func (o *outliner) underline(row Line, level int) bool {
	title, last := o.title, o.last()
	if o.previous.Zone != Prose || !isPlainText(title.Text) {
		return false
	}
	if last.Start == title.Start && last.Body == title.End {
		// The line has begun a block already, as "ADDED Requirements" does with no underline.
		last.Body, last.End = row.End, row.End
		return true
	}
	heading := Block{Level: level, Title: strings.TrimSpace(title.Text), Line: title.Number}
	heading.Start, heading.Body, heading.End = title.Start, row.End, row.End
	heading.Meaning = classify(level, heading.Title)
	if title.Start < last.Body || !o.isTitle(title, heading.Meaning) {
		return false
	}
	if last.Kind == IsFooter && last.Start == title.Start {
		o.blocks = o.blocks[:len(o.blocks)-1]
	} else {
		last.End = o.endBefore
	}
	o.begin(heading)
	return true
}

func (o *outliner) isTitle(line Line, meaning Meaning) bool {
	if meaning.Kind == IsRequirement || meaning.Kind == IsSection {
		return true
	}
	last := o.last()
	opensRequirementText := (last.Kind == IsRequirement || last.Kind == IsScenario) && o.endBefore == last.Body
	if opensRequirementText || IsSentence(line.Text) {
		return false
	}
	// With text straight above it, a line in lower case is the end of that text.
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(line.Text))
	return o.endBefore < line.Start || o.endBefore == last.Body || !unicode.IsLower(first)
}

// IsSentence reports whether a line reads as a part of a requirement, and so not as a title.
func IsSentence(line string) bool {
	last, _ := utf8.DecodeLastRuneInString(line)
	return strings.ContainsRune(".,;。，；", last) || Normative(line) || IsStep(line)
}

// underlineLevel is the level of heading that a row of = or - gives the line above it; 0 for any other line.
func underlineLevel(line string) int {
	row := unindent(line)
	switch {
	case row == "" || row[0] != row[len(row)-1] || isIndented(line):
		return 0
	case strings.Trim(row, "=") == "":
		return 1
	case strings.Trim(row, "-") == "":
		return 2
	}
	return 0
}

// isPlainText reports whether a line is one of a paragraph, and opens no other kind of block.
func isPlainText(line string) bool {
	if line == "" || isIndented(line) || IsRule(line) {
		return false
	}
	level, _ := heading(line)
	return level == 0 && !isListItem(line) && !strings.ContainsAny(unindent(line)[:1], "<>|")
}

func blockAt(line Line) (Block, bool) {
	block := Block{Line: line.Number, Start: line.Start, Body: line.End, End: line.End}
	block.Level, block.Title = line.Heading()
	if block.Level > 0 {
		block.Meaning = classify(block.Level, block.Title)
		return block, true
	}
	if title, ok := sectionInText(line.Text); ok {
		block.Level, block.Title, block.Meaning = 2, title, classify(2, title)
		return block, true
	}
	name, ok := labelled(kwScenario, line.Text)
	block.Title, block.Meaning = line.Text, Meaning{Kind: IsScenario, Name: name}
	return block, ok && line.Text[0] != ' '
}

// HeadingIn reads a line that its author means as a heading, whatever Markdown makes of it:
// "###Requirement: X", "**REMOVED Requirements**" or "**Scenario:** X", which has no level.
func HeadingIn(line string) (Block, bool) {
	return blockAt(Line{Text: line})
}

// sectionInText reads "REMOVED Requirements" where it is in bold or underlined, not a heading.
func sectionInText(line string) (title string, ok bool) {
	if len(line) > len("**MODIFIED Requirements:**") {
		return "", false
	}
	title = strings.Trim(line, "*_:")
	op, noun, _ := strings.Cut(title, " ")
	return title, strings.EqualFold(noun, "requirements") && op == strings.ToUpper(op) && opKeywords[Op(strings.ToLower(op))] != 0
}
