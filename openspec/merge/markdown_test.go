package merge_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"specwatch/openspec/merge"
)

// blockKinds has each kind of block of CommonMark and of GitHub's extensions. Each @ becomes a word that is
// nowhere else, and each % a label. Headings of a requirement's own level or above are in sectionKinds.
var blockKinds = []string{
	"Plain @ text.",
	"Two lines @\nof text @.",
	"A hard break @  \nand more @.",
	"**Bold label @**",
	"**Note:** @ matters.",
	"_Slanted @_ and ~~struck @~~ at www.example.com/@",
	"It cost $8 (previously: $10) @",
	"![@](https://example.com/@.png)",
	"- @\n- @",
	"* @\n\n* @",
	"1. @\n2. @",
	"- @\n  - @\n\n    @ goes on",
	"- [ ] @\n- [x] @",
	"- @\n  ```\n  @\n  ```",
	"> @\n> @",
	"> @\nlazy @",
	"> ## Quoted @\n> - @",
	"> [!NOTE]\n> @",
	"```\n@\n\n@\n```",
	"```md\n### Requirement: Sample @\n[@]: x\n---\n```",
	"~~~go\n@()\n~~~",
	"    @ in code\n    @",
	"$$\n@\n$$",
	"| @ | @ |\n| --- | :-: |\n| @ | @ |",
	"@ | @\n--- | ---\n@ | @",
	"<div>\n@\n</div>",
	"<details>\n<summary>@</summary>\n\n@\n\n</details>",
	"<pre>\n@\n\n# @\n</pre>",
	"<script>\n@\n</script>",
	"<?php @ ?>",
	"<!DOCTYPE @>",
	"<![CDATA[\n@\n]]>",
	"<custom-tag>\n@",
	"<!-- @ -->",
	"<!--\n@\n\n@\n-->",
	"[%]: https://example.com/@",
	"[%]: <https://example.com/@>\n  \"@\"",
	"[^%]: @",
	"[^%]: @\nlazy @\n\n    @ too",
	"###### Deep @\n@",
}

// sectionKinds end the requirement above them.
var sectionKinds = []string{
	"## Section @", "# Chapter @ #", "Underlined @\n-----", "Underlined @\n===", "Long title @\nin two lines @\n---",
	"---\nFooter @", "***\n\n@", "___\n\n```\n@\n```", "## Removed (historical)\n### Paper @", "### Failure scenarios\nIt SHALL @.",
}

// writer grows a text, and remembers which of its words are where.
type writer struct {
	t      *rapid.T
	prefix string
	count  int
	text   strings.Builder
}

var marks = regexp.MustCompile(`[@%]`)

// write adds lines, and gives the words in them.
func (w *writer) write(pattern string) (words []string) {
	w.text.WriteString(marks.ReplaceAllStringFunc(pattern, func(string) string {
		w.count++
		words = append(words, fmt.Sprintf("%s%dx", w.prefix, w.count))
		return words[len(words)-1]
	}) + "\n")
	return words
}

func (w *writer) blocks(most int) (words []string) {
	for _, kind := range rapid.SliceOfN(rapid.SampledFrom(blockKinds), 0, most).Draw(w.t, "blocks") {
		words = append(words, w.write("\n"+kind)...)
	}
	return words
}

// grown is a spec and a delta for it.
type grown struct {
	spec, delta writer
	// named are the spec's words in the requirements that the delta replaces or removes.
	// trailing are those among them that follow the last step, and so stay.
	named, trailing []string
	// arriving are the words in the delta's requirements.
	arriving []string
}

func grow(t *rapid.T) *grown {
	g := &grown{spec: writer{t: t, prefix: "old"}, delta: writer{t: t, prefix: "new"}}
	g.spec.write("# Locker\n\n## Purpose\nIt holds @.")
	g.spec.blocks(2)
	g.spec.write("\n## Requirements")
	for i := range rapid.IntRange(1, 4).Draw(t, "requirements") {
		g.growRequirement(t, []string{"Alpha", "Bravo one", "Charlie two", "Délta"}[i])
		if rapid.IntRange(0, 2).Draw(t, "section") == 0 {
			g.spec.write("\n" + rapid.SampledFrom(sectionKinds).Draw(t, "kind"))
			g.spec.blocks(2)
			g.spec.write("\n## Requirements")
		}
	}
	g.delta.write("\n## ADDED Requirements")
	g.writeToDelta(t, "Bell", []string{"Ring", "Error", "Error"})
	return g
}

func (g *grown) growRequirement(t *rapid.T, name string) {
	scenarios := rapid.SliceOfN(rapid.SampledFrom([]string{"Usual", "Error"}), 0, 3).Draw(t, "scenarios")
	words := g.spec.write("\n### Requirement: " + name + "\nIt SHALL @.")
	for _, scenario := range scenarios {
		words = append(words, g.spec.blocks(2)...)
		words = append(words, g.spec.write("\n#### Scenario: "+scenario+"\n- **WHEN** @\n- **THEN** @")...)
	}
	// A deeper heading claims what is under it, so the passages before one are not last.
	last := rapid.SliceOfN(rapid.SampledFrom(blockKinds[:len(blockKinds)-1]), 0, 3).Draw(t, "last")
	var trailing []string
	for _, kind := range last {
		trailing = append(trailing, g.spec.write("\n"+kind)...)
	}
	switch rapid.IntRange(0, 3).Draw(t, "operation") {
	case 0:
		return
	case 1:
		g.delta.write("\n## RENAMED Requirements\n- " + name + " -> Other " + name)
		return
	case 2:
		g.delta.write("\n## REMOVED Requirements\n- " + name)
		g.trailing = append(g.trailing, trailing...)
	case 3:
		g.delta.write("\n## MODIFIED Requirements")
		g.writeToDelta(t, name, []string{"Usual", "Error", "Fresh"})
	}
	g.named = slices.Concat(g.named, words, trailing)
}

func (g *grown) writeToDelta(t *rapid.T, name string, scenarios []string) {
	words := g.delta.write("\n### Requirement: " + name + "\nIt SHALL @.")
	if rapid.Bool().Draw(t, "note") {
		words = append(words, g.delta.write("(Previously: @)")...)
	}
	words = append(words, g.delta.blocks(2)...)
	for _, scenario := range rapid.SliceOfN(rapid.SampledFrom(scenarios), 0, 3).Draw(t, "scenarios") {
		words = append(words, g.delta.write("\n#### Scenario: "+scenario)...)
		words = append(words, g.delta.blocks(1)...)
		words = append(words, g.delta.write("\n- **WHEN** @\n- **THEN** @")...)
		words = append(words, g.delta.blocks(2)...)
	}
	g.arriving = append(g.arriving, words...)
}

var anyWord = regexp.MustCompile(`(?:old|new)\d+x`)

// preview is what the effects show as going, and as left out.
func preview(r merge.Result) (going, leftOut string) {
	for _, e := range r.Effects {
		for _, line := range e.Going {
			going += line.Text + "\n"
		}
		for _, line := range e.LeftOut {
			leftOut += line.Text + "\n"
		}
	}
	return going, leftOut
}

func TestEveryWordIsKeptOrShownAsGoing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := grow(t)
		main, delta := g.spec.text.String(), g.delta.text.String()
		if rapid.Bool().Draw(t, "CRLF") {
			main = strings.ReplaceAll(main, "\n", "\r\n")
		}
		result := merge.Merge(input(main, delta, nil, rapid.SampledFrom([]string{"omitted=keep", "omitted=drop"}).Draw(t, "answer")))
		merged := outcome(main, result)
		fail := func(word, why string) {
			t.Fatalf("%s %s\n--- spec\n%s--- delta\n%s--- merged\n%s", word, why, main, delta, merged)
		}
		if !result.Ready() {
			fail("the merge is refused:", result.Findings().Errors().Error())
		}
		going, leftOut := preview(result)
		for _, word := range anyWord.FindAllString(main, -1) {
			mayGo := slices.Contains(g.named, word) && !slices.Contains(g.trailing, word)
			switch count := strings.Count(merged, word); {
			case count > 1:
				fail(word, "is there twice")
			case count == 0 && !mayGo:
				fail(word, "is gone, though the delta does not name it")
			case (count == 0) != strings.Contains(going, word):
				fail(word, "is not previewed as it is merged")
			}
		}
		for _, word := range g.arriving {
			isNote := strings.Contains(delta, "(Previously: "+word+")")
			if strings.Contains(merged, word) == isNote || strings.Contains(leftOut, word) != isNote {
				fail(word, "is a note that arrives or is not shown, or is none and does not arrive")
			}
		}
	})
}

// marked gives each line of prose or code in a text a word of its own. Other lines would lose their meaning by it.
func marked(text, prefix string) string {
	var out strings.Builder
	for i, line := range strings.SplitAfter(anyWord.ReplaceAllString(text, ""), "\n") {
		if markable.MatchString(line) && !strings.ContainsAny(line, "\r") {
			line = fmt.Sprintf("%s %s%dx\n", strings.TrimSuffix(line, "\n"), prefix, i)
		}
		out.WriteString(line)
	}
	return out.String()
}

var markable = regexp.MustCompile(`^[^#]*[A-Za-z][^#]*[a-z.|]\n$`)

// FuzzMerge holds that a merge which is accepted keeps every word of the spec or shows it as going,
// and that every word of an ADDED or MODIFIED requirement arrives or is shown as left out.
func FuzzMerge(f *testing.F) {
	f.Add(lines(base), lines(modified+holdTime+"|"+reminder+"|"+added+light+"|"+renamed+"Door code -> X"))
	f.Add(lines(base+"|```"), lines(removed+"- Hold time|"+added+"### R1: A|**Scenario:** s"))
	f.Add("", lines("# T|## Why|x|"+added+light))
	f.Add(lines("a|=|="), lines("Scenario: a|b| -"))
	for _, kind := range slices.Concat(blockKinds, sectionKinds) {
		block := marks.ReplaceAllString(kind, "word")
		f.Add(lines(base+"|")+block+"\n", lines(modified+doorCode+" twice|"+added+light+"|")+block+"\n")
	}
	f.Fuzz(func(t *testing.T, main, delta string) {
		main, delta = marked(main, "old"), marked(delta, "new")
		in := input(main, delta, nil, "omitted=drop", "unmatched=add", "existing=replace", "retire=yes", "which=second", "conflict=change")
		result := merge.Merge(in)
		result.Restated(in.Sources)
		if !result.Ready() {
			return
		}
		merged := outcome(main, result)
		going, leftOut := preview(result)
		for _, word := range anyWord.FindAllString(main, -1) {
			if !strings.Contains(merged+going, word) {
				t.Fatalf("%s is gone in silence from:\n%s\nby:\n%s\nwhich gives:\n%s", word, main, delta, merged)
			}
		}
		for _, o := range in.Sources[0].Deltas()[0].Operations {
			if o.Op != "added" && o.Op != "modified" {
				continue
			}
			for _, word := range anyWord.FindAllString(delta[o.Body:min(o.Last(), len(delta))], -1) {
				if !strings.Contains(merged+leftOut, word) {
					t.Fatalf("%s does not arrive in:\n%s\nfrom:\n%s\nwhich gives:\n%s", word, main, delta, merged)
				}
			}
		}
	})
}
