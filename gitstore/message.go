package gitstore

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Trailer is a "Key: Value" line at the end of a commit message.
type Trailer struct{ Key, Value string }

// Message is a commit message. Any text is safe in any of its fields.
type Message struct {
	Subject, Body string
	Trailers      []Trailer
}

// Trailer returns the first value for key, in any case, or "".
func (m Message) Trailer(key string) string {
	for _, t := range m.Trailers {
		if strings.EqualFold(t.Key, key) {
			return t.Value
		}
	}
	return ""
}

// meaningful matches the body lines that git would take for a trailer or for
// the end of the message. They are written with a space in front, and so are
// those that have spaces there already, which lets the space be taken off again.
var meaningful = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ *([A-Za-z0-9-]+[ \t]*:|---|\S+ -+ >8 -|\(cherry picked from)`)
})

// String is the message as git stores it. Control characters become spaces,
// except in a trailer's value, which is quoted so that it reads back exactly.
func (m Message) String() string {
	var text strings.Builder
	text.WriteString(cmp.Or(oneLine(m.Subject), "(no subject)") + "\n")
	if body := strings.Trim(printable(strings.ReplaceAll(m.Body, "\r\n", "\n"), "\n\t"), "\n"); strings.TrimSpace(body) != "" {
		text.WriteString("\n")
		for line := range strings.SplitSeq(body, "\n") {
			if meaningful().MatchString(line) {
				text.WriteString(" ")
			}
			text.WriteString(line + "\n")
		}
	}
	if len(m.Trailers) > 0 {
		text.WriteString("\n")
	}
	for _, t := range m.Trailers {
		value := t.Value
		if value != oneLine(value) || strings.HasPrefix(value, `"`) {
			value = strconv.Quote(value)
		}
		text.WriteString(trailerKey(t.Key) + ": " + value + "\n")
	}
	return text.String()
}

// ParseMessage reads what String has written.
func ParseMessage(text string) Message {
	subject, rest, _ := strings.Cut(strings.TrimRight(text, "\n"), "\n")
	m := Message{Subject: subject}
	rest = "\n" + rest
	if last := strings.LastIndex(rest, "\n\n"); last >= 0 {
		if m.Trailers = parseTrailers(rest[last+2:]); m.Trailers != nil {
			rest = rest[:last]
		}
	}
	lines := strings.Split(strings.Trim(rest, "\n"), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, " ") && meaningful().MatchString(line) {
			lines[i] = line[1:]
		}
	}
	m.Body = strings.Join(lines, "\n")
	return m
}

// parseTrailers returns nil unless every line of the paragraph is a trailer.
func parseTrailers(paragraph string) []Trailer {
	var trailers []Trailer
	for line := range strings.SplitSeq(paragraph, "\n") {
		key, value, ok := strings.Cut(line, ":")
		if !ok || key != trailerKey(key) {
			return nil
		}
		value = strings.TrimSpace(value)
		if unquoted, err := strconv.Unquote(value); err == nil && value[0] == '"' {
			value = unquoted
		}
		trailers = append(trailers, Trailer{key, value})
	}
	return trailers
}

func trailerKey(key string) string {
	return cmp.Or(strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return r
		}
		return '-'
	}, key), "-")
}

func isAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func oneLine(text string) string { return strings.TrimSpace(printable(text, "")) }

// printable makes text valid UTF-8 with no control characters but those in keep.
func printable(text, keep string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) && !strings.ContainsRune(keep, r) {
			return ' '
		}
		return r
	}, text)
}
