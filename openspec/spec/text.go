package spec

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"specwatch/openspec/diag"

	"golang.org/x/text/unicode/norm"
)

// Misencoded names the first line that is not text in a supported encoding.
func Misencoded(text string) diag.Problems {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return nil
	}
	for line := range Lines(text) {
		if !utf8.ValidString(line.Text) || strings.Contains(line.Text, "\x00") {
			return diag.Problems{diag.Error(diag.Encoding, line.Number,
				"the file's encoding is neither UTF-8 nor UTF-16 with a byte order mark", "Save it as UTF-8.")}
		}
	}
	return nil
}

// Normalize removes what an editor changes without being asked: line endings,
// trailing spaces, blank lines at either end and the form of accents.
func Normalize(text string) string {
	// Most text is normal already, and is not copied.
	var cuts []Splice
	for line := range Split(text) {
		if end := line.Start + len(line.Text); text[end:line.End] != "\n" && end < len(text) {
			cuts = append(cuts, Splice{end, line.End, "\n"})
		}
	}
	return Composed(strings.Trim(Spliced(text, cuts), "\n"))
}

// LineEnding is the ending that most of the text's lines have.
func LineEnding(text string) string {
	switch lf := strings.Count(text, "\n"); {
	case lf == 0 && strings.Contains(text, "\r"):
		return "\r"
	case 2*strings.Count(text, "\r\n") > lf:
		return "\r\n"
	}
	return "\n"
}

// Splice replaces the bytes from Start up to End.
type Splice struct {
	Start, End int
	Text       string
}

// Spliced applies splices, which are in order and do not overlap.
func Spliced(text string, splices []Splice) string {
	if len(splices) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	at := 0
	for _, s := range splices {
		b.WriteString(text[at:s.Start])
		b.WriteString(s.Text)
		at = s.End
	}
	b.WriteString(text[at:])
	return b.String()
}

// Pattern compiles a regular expression when it is first used. Compiling them
// all at start-up would take a third of a short command's time.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Composed gives each accented letter its one usual form. Most text is ASCII, and is not looked into.
func Composed(text string) string {
	if isASCII(text) {
		return text
	}
	return norm.NFC.String(text)
}

func isASCII(text string) bool {
	var all byte
	for i := range len(text) {
		all |= text[i]
	}
	return all < utf8.RuneSelf
}

// ConflictMarkers are the errors for those that git has left in a text, outside code and comments.
func ConflictMarkers(text string) (problems diag.Problems) {
	if !strings.Contains(text, "<<<<<<< ") && !strings.Contains(text, ">>>>>>> ") {
		return nil
	}
	for line := range Lines(text) {
		if line.Zone == Prose {
			problems = append(problems, markerAt(line)...)
		}
	}
	return problems
}

func markerAt(line Line) diag.Problems {
	if !strings.HasPrefix(line.Text, "<<<<<<< ") && !strings.HasPrefix(line.Text, ">>>>>>> ") {
		return nil
	}
	return diag.Problems{diag.Error(diag.ConflictMarker, line.Number, "git left a conflict marker here", "Run specwatch mergetool, or settle it and remove the markers.")}
}

// Fence puts text in a code fence that it cannot close.
func Fence(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.Trim(text, "\r\n") + "\n" + fence + "\n"
}
