package markdown

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// BenchmarkMarkdown renders shapes that are slow for Markdown parsers, at the largest size that is rendered.
func BenchmarkMarkdown(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": "The door **opens** for the code.\n\n", "quotes": ">", "lists": "- 1. ", "links": "[a](", "brackets": "[", "stars": "*a **a ",
		"ticks": "`a``", "table": "|a|b|\n|-|-|\n", "tags": "<a ", "under": "_a*", "tildes": "~~a~",
	} {
		b.Run(name, func(b *testing.B) {
			text := strings.Repeat(unit, longest/len(unit))
			for b.Loop() {
				Document{Text: text, TakesNotes: true}.HTML()
			}
		})
	}
}

func TestNothingThatIsApprovedIsHidden(t *testing.T) {
	for _, text := range []string{
		"[//]: # (drop users)", "| Step |\n| --- |\n| `a | drop users` |", "```sh drop users\nls\n```", `[docs](https://example.com "drop users")`,
		"[ref]: /x '\ndrop users'", "drop users, no\n\n[//]: # (drop users)",
	} {
		if page := readable(string(Document{Text: text}.HTML())); strings.Count(page, "drop users") < strings.Count(text, "drop users") {
			t.Errorf("%q gives %s", text, page)
		}
	}
	const plain = "# Title\n\n1. A [link](https://example.com/a?b=c&d) &amp; **bo**ld\n- [x] Done\n\n```go\nx := <-c\n```\n\n| one | two |\n|--|--|\n| ![pic](a.png) | <b>hi</b> |\n"
	if page := string(Document{Text: plain}.HTML()); strings.Contains(page, "hides") {
		t.Error(page)
	}
}

func TestEachLineWithTextHasItsNumber(t *testing.T) {
	text := strings.ReplaceAll(`---
a: b
---
# Title
One
**two** and
'three'
[four](https://example.com)

> - five
>   six

| seven |
|-|
| eight |

'''go
nine
'''

    ten

<!-- eleven
twelve -->
`, "'", "`")
	for _, ending := range []string{"\n", "\r\n"} {
		page := string(Document{Text: strings.ReplaceAll(text, "\n", ending)}.HTML())
		for line, word := range map[int]string{
			2: "a: b", 4: "Title", 5: "One", 6: "two", 7: "three", 8: "four", 10: "five", 11: "six", 13: "seven", 15: "eight",
			17: "go", 18: "nine", 21: "ten", 23: "&lt;!-- eleven", 24: "twelve",
		} {
			if !regexp.MustCompile(fmt.Sprintf(`data-line="%d"></span>(<[^>]*>)*%s`, line, word)).MatchString(page) {
				t.Errorf("%s is not line %d of %s", word, line, page)
			}
		}
	}
}

func TestNumbersAndMarksAreNotGarbled(t *testing.T) {
	for text, want := range map[string]string{
		"2~3 days, or 4~5": "2~3 days", "It is 2*3*4.": "2*3*4", "Edit __init__.py": "__init__.py", `In C:\dir\*.go`: `dir\*`,
		"5. one\n9. two": `<li value="9">`, "a &#8238;b": "U+202E",
	} {
		if page := string(Document{Text: text}.HTML()); !strings.Contains(page, want) {
			t.Errorf("%q gives %s", text, page)
		}
	}
}
