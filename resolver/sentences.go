package resolver

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// sentences cuts a paragraph, but not inside code or after "e.g.". There is always at least one.
func sentences(text string) (found []string) {
	start := 0
	for at, r := range text {
		end := at + utf8.RuneLen(r)
		isEnd := r == '。' || r == '！' || r == '？' || (r == '.' || r == '!' || r == '?') && opensSentence(text[end:])
		if isEnd && isWhole(text[start:end]) {
			found, start = append(found, strings.TrimSpace(text[start:end])), end
		}
	}
	if rest := strings.TrimSpace(text[start:]); rest != "" || found == nil {
		found = append(found, rest)
	}
	return found
}

// opensSentence reports whether a text starts with a space and then a capital.
func opensSentence(text string) bool {
	rest := strings.TrimLeft(text, " \t\r\n")
	first, _ := utf8.DecodeRuneInString(rest)
	return len(rest) < len(text) && ('A' <= first && first <= 'Z' || first == '¿')
}

func isWhole(sentence string) bool {
	endsInAbbreviation := slices.ContainsFunc([]string{"e.g.", "i.e.", "vs."}, func(end string) bool { return strings.HasSuffix(sentence, end) })
	return strings.Count(sentence, "`")%2 == 0 && !endsInAbbreviation
}
