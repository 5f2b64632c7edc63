package evidence

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// A cell of a report mixes tests with files, functions, commands and prose. Whatever is the name of a test that
// ran counts as a citation. But only what is certain to be meant as a test can be missing, since that blocks.

// citation is something in a report that may name a test.
type citation struct {
	name string
	// file is the file of tests that it is said to be in, if any.
	file      string
	isCertain bool
}

var (
	goTestName   = spec.Pattern(`^(?:Test|Fuzz)[\p{Lu}\d_]`)
	javaTestName = spec.Pattern(`^[A-Z]\w*Tests?(?:#\w+|\.[a-z]+[A-Z_]\w*)(?:\(\))?$`)
	inGoPackage  = spec.Pattern(`^[a-z]\w*\.(Test\p{Lu}.*)`)
	snakeName    = spec.Pattern(`^\w+(?:::\w+)*(?:\[.*\])?$`)
	testFileName = spec.Pattern(`(?i)(?:^|/)(?:test_[^/]*\.py|[^/]*(?:_test|\.test|\.spec|_spec|tests?)\.\w+)$|(?:^|/)(?:tests?|__tests__)/.*\.\w+$|\.rs$`)
	// fileName is a path, perhaps with lines.
	fileName = spec.Pattern(`^([\w@.()\[\]/\\-]+\.[a-z]{1,5})(?::L?\d[\d,:–-]*)?`)
	// quoted is a code span, or text in quotes.
	quoted = spec.Pattern("``(.+?)``|`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|(?:^|[\\s(])'([^']{8,})'")
	// bareName is a word that may be a file or a test.
	bareName = spec.Pattern(`[\p{L}\w@][\p{L}\w@./:#-]*(?:\{[^}]*\}\w*|\[[^\]]*\]|\*|…)?`)
	// leadsToName is what may stand between a file and the name of a test in it.
	leadsToName = spec.Pattern(`^\s*(?:>|›|->|→|::|#|—|-|:)?\s*`)
	// announcesName ends the prose before a test's name.
	announcesName = spec.Pattern(`(?i)(?:\btests?:?|\b(?:it|test)\()\s*$`)
	// filler is all that a cell which only lists tests has beside them.
	filler = spec.Pattern(`(?i)^(?:[\s,;.:+&()—–✅✓✔-]|and|tests?|pass(?:e[sd]|ing)?|ok|green|skipped|fail(?:s|ed)?)*$`)
	// isGone and wasGone surround the name of a test that is said not to exist.
	isGone  = spec.Pattern(`(?i)^\W*(?:(?:was|were|is|has been) )?(?:removed|deleted|renamed|replaced|dropped|no longer)\b`)
	wasGone = spec.Pattern(`(?i)\b(?:no|removed|deleted|replaces|formerly|previously|old|was|renamed from|instead of)\W*$`)
	command = spec.Pattern(`^(?:\w+=\S* )*(?:\$ |\./|(?:go|cargo|npm|npx|pnpm|yarn|bun|node|python3?|` +
		`pytest|uv|make|mvn|gradle|git|grep|rg|curl|cat|ls|sh|docker|jest|vitest|tsc) )`)
)

// helpers begin like tests and are none.
var helpers = []string{
	"TestMain", "TestCase", "TestClient", "TestServer", "TestSuite", "TestBed", "TestData", "TestHelper", "TestHelpers", "TestUtils",
	"TestNG", "TestFlight", "test_command", "test_data", "test_utils", "test_helpers", "test_client", "test_id", "test_mode",
}

func (c citation) isGo() bool {
	return goTestName().MatchString(c.name) && !strings.Contains(c.name, "::")
}

// languages are those that the cited test may be written in.
func (c citation) languages() []Language {
	switch {
	case c.file != "":
		return []Language{languageOf(c.file)}
	case javaTestName().MatchString(c.name):
		return []Language{JVM}
	case c.isGo():
		return []Language{Go, Python}
	case snakeName().MatchString(c.name):
		return []Language{Python, Rust}
	}
	return []Language{JavaScript}
}

func languageOf(file string) Language {
	switch path.Ext(file) {
	case ".go":
		return Go
	case ".rs":
		return Rust
	case ".py":
		return Python
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return JavaScript
	case ".java", ".kt":
		return JVM
	}
	return ""
}

// citer reads one cell.
type citer struct {
	cell  string
	found []citation
	// file is the last file of tests that the cell has named, and fileEnd where that mention ends.
	file      string
	fileEnd   int
	firstFile string
	// hasSpans is set where it has code spans or quotes, so that a bare word is less likely to be a test.
	hasSpans bool
}

func citationsIn(cell string) []citation {
	c := citer{cell: cell, fileEnd: -1}
	spans := quoted().FindAllStringSubmatchIndex(cell, -1)
	c.hasSpans = len(spans) > 0
	listsOnlyTests := filler().MatchString(quoted().ReplaceAllString(cell, " "))
	at := 0
	for _, span := range spans {
		c.readProse(at, span[0])
		for group := 2; group < len(span); group += 2 {
			if span[group] >= 0 {
				c.readQuoted(cell[span[group]:span[group+1]], span[0], span[1], listsOnlyTests)
			}
		}
		at = span[1]
	}
	c.readProse(at, len(cell))
	if len(spans) == 0 && len(c.found) == 0 {
		c.readPlainCell()
	}
	// A file may also follow the names that are in it.
	for i := range c.found {
		c.found[i].file = cmp.Or(c.found[i].file, c.firstFile)
	}
	return slices.Compact(c.found)
}

func (c *citer) add(name string, isCertain bool, start, end int) {
	const nearby = 30
	name = strings.TrimSpace(name)
	if match := inGoPackage().FindStringSubmatch(name); match != nil {
		name = match[1]
	}
	isGoCall := strings.HasSuffix(name, "()") && goTestName().MatchString(name)
	isCertain = isCertain && !isGoCall
	isDenied := wasGone().MatchString(c.cell[max(0, start-nearby):start]) || isGone().MatchString(c.cell[end:min(len(c.cell), end+nearby)])
	isCertain = isCertain && !isDenied && !slices.Contains(helpers, name)
	// A single word is as likely to be anything else.
	hasWords := strings.ContainsAny(name, " _:./#") || name != strings.ToLower(name) && name[1:] != strings.ToLower(name[1:])
	if name != "" && len(name) <= maxNameLength && (isCertain || hasWords) {
		c.found = append(c.found, citation{name, c.file, isCertain})
	}
}

// readProse finds the names that need no quotes.
func (c *citer) readProse(start, end int) {
	for _, at := range bareName().FindAllStringIndex(c.cell[start:end], -1) {
		from, to := start+at[0], start+at[1]
		word := c.cell[from:to]
		if !strings.HasSuffix(word, "...") {
			word = strings.TrimRight(word, ".:#/-")
		}
		if name, isFile := c.cutFile(word, to); !isFile || name != "" {
			c.add(name, isFile || looksLikeTest(name) && (!c.hasSpans || !strings.HasPrefix(name, "test_")), from, to)
		}
	}
}

// cutFile takes a file's name off the start of some text. The rest is "" unless that is a file of tests.
func (c *citer) cutFile(text string, end int) (rest string, isFile bool) {
	match := fileName().FindStringSubmatch(text)
	if match == nil || looksLikeTest(text) && strings.HasPrefix(text, "Test") && languageOf(match[1]) == "" {
		return text, false
	}
	rest = text[len(match[0]):]
	if rest != "" && !strings.ContainsAny(rest[:1], " :#>") && !strings.HasPrefix(rest, "›") {
		return text, false // only the start of a dotted name
	}
	if languageOf(match[1]) == "" && !testFileName().MatchString(match[1]) {
		return text, false
	}
	if !testFileName().MatchString(match[1]) {
		return "", true
	}
	c.file, c.fileEnd, c.firstFile = match[1], end, cmp.Or(c.firstFile, match[1])
	return rest[len(leadsToName().FindString(rest)):], true
}

func looksLikeTest(name string) bool {
	isPython := strings.HasPrefix(name, "test_") && !strings.Contains(name, "/")
	return isPython || strings.Contains(name, "tests::") || goTestName().MatchString(name) || javaTestName().MatchString(name)
}

func (c *citer) readQuoted(text string, start, end int, listsOnlyTests bool) {
	followsFile := c.fileEnd >= 0 && c.fileEnd <= start && leadsToName().FindString(c.cell[c.fileEnd:start]) == c.cell[c.fileEnd:start]
	text = strings.TrimPrefix(strings.TrimSpace(text), "::")
	name, isFile := c.cutFile(text, end)
	isCall := strings.HasPrefix(name, "it(") || strings.HasPrefix(name, "test(")
	if inner := quoted().FindStringSubmatch(name); inner != nil && (inner[0] == name || isCall) {
		name, isFile = strings.Join(inner[1:], ""), isFile || isCall
	}
	switch {
	case name == "":
	case command().MatchString(name) && !isFile:
		c.readCommand(name, start, end)
	case looksLikeTest(name) && !strings.Contains(name, nesting):
		c.readNames(name, start, end)
	default:
		isAnnounced := announcesName().MatchString(c.cell[max(0, start-10):start])
		isSentence := strings.Contains(name, " ") && !strings.ContainsAny(name, "=(){}") || strings.Contains(name, nesting)
		isSnake := snakeName().MatchString(name) && strings.Contains(name, "_") && name == strings.ToLower(name)
		isMeant := (followsFile || isAnnounced || listsOnlyTests) && (isSentence || isSnake)
		c.add(name, isFile && c.canHold(name) || isMeant && c.canHold(name), start, end)
	}
}

// readCommand finds the tests that a command picks. go test -run takes the start of their names.
func (c *citer) readCommand(text string, start, end int) {
	isPattern := strings.Contains(text, "go test") && strings.Contains(text, "-run")
	for _, word := range bareName().FindAllString(text, -1) {
		if !looksLikeTest(word) {
			continue
		}
		if isPattern && !strings.Contains(text, "$") {
			word = strings.TrimRight(word, ".*") + "*"
		}
		c.add(word, isPattern, start, end)
	}
}

// canHold is false for a name that the last file cannot have as a test's: in Go or Rust, it may be a table's case or a function under test.
func (c *citer) canHold(name string) bool {
	switch languageOf(c.file) {
	case Go:
		return false
	case Rust:
		return strings.Contains(c.file, "tests") && !strings.Contains(name, " ")
	default:
		return true
	}
}

var listSeparator = spec.Pattern(`\s*[,;+]\s+|\s+(?:and|/)\s+`)

// readNames reads a span that opens with a test's name, and may go on with others or with a remark.
func (c *citer) readNames(text string, start, end int) {
	if strings.ContainsAny(text, "{[") {
		c.add(text, true, start, end)
		return
	}
	for _, name := range listSeparator().Split(text, -1) {
		if first, _, hasRemark := strings.Cut(name, " "); hasRemark && !strings.Contains(first, "/") {
			name = first
		}
		c.add(name, looksLikeTest(name), start, end)
	}
}

var outcomeAtEnd = spec.Pattern(`(?i)[\s,:—–-]*\(?(?:pass(?:e[sd])?|ok|fail(?:s|ed)?|skipped)\)?\.?$`)

// readPlainCell is for a cell with no quotes, which may be one test's name in words.
func (c *citer) readPlainCell() {
	name := outcomeAtEnd().ReplaceAllString(c.cell, "")
	isCertain := strings.Contains(name, nesting) && !strings.ContainsAny(name, "0123456789")
	if c.fileEnd >= 0 && c.fileEnd <= len(name) {
		rest := name[c.fileEnd:]
		name = rest[len(leadsToName().FindString(rest)):]
		isCertain = strings.ContainsAny(rest[:len(rest)-len(name)], ">›") && c.canHold(name)
	}
	c.add(name, isCertain, 0, len(c.cell))
}
