package spec_test

import (
	"strings"
	"testing"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

func seed(f *testing.F) {
	for _, text := range []string{
		"---|a: b|---|# T|## Requirements|### Requirement: A|It SHALL.|(Previously: x)||#### Scenario: s|- WHEN x|```|#|```|---|### R1: B",
		"## ADDED Requirements|### 需求：甲|**Scenario:** s|## REMOVED|- `x`: y|## RENAMED|- FROM: a|- TO: b|c -> d|<!--|```",
		"- [x] a|  1) [WIP] b|> - [ ] c||p||    - [ ] d",
		"## Final verdict|**PASS** ~~x~~|### CRITICAL|- None|```yaml|verdict: fail|```",
	} {
		f.Add(lines(text))
		f.Add(strings.ReplaceAll(lines(text), "\n", "\r\n"))
	}
}

func checkLines(t *testing.T, text string, problems diag.Problems) {
	for _, p := range problems {
		if p.Line < 0 || p.Line > strings.Count(text, "\n")+strings.Count(text, "\r")+1 || p.Message == "" {
			t.Fatalf("%+v is not in the text", p)
		}
	}
}

func FuzzSpec(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		doc, end := spec.Parse(text), 0
		for _, r := range doc.Requirements {
			for _, b := range append([]spec.Block{r.Block}, r.Parts...) {
				if b.Start < end || b.Body < b.Start || b.End < b.Body || b.End > len(text) {
					t.Fatalf("%+v overlaps its neighbour or the end", b)
				}
				end = b.End
				doc.BodyOf(b)
			}
		}
		doc.Summary()
		checkLines(t, text, append(doc.Lint(), doc.Problems...))
	})
}

func FuzzDelta(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range spec.ParseDeltas(text) {
			checkLines(t, d.Text+text, d.Problems)
			for _, o := range d.Operations {
				if o.Op == "" || o.Start > o.Last() || o.Last() > len(d.Text) {
					t.Fatalf("%+v is not in the text", o)
				}
			}
		}
	})
}

func FuzzTasks(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		tasks, problems := spec.ParseTasks(text)
		checkLines(t, text, problems)
		if len(tasks) == 0 && problems == nil {
			t.Fatal("no tasks and no problem")
		}
		if after, _ := spec.ParseTasks(spec.Unticked(text)); problems == nil && (after.Done() > 0 || len(after) != len(tasks)) {
			t.Fatalf("%d tasks became %d of %d", len(tasks), after.Done(), len(after))
		}
	})
}

func FuzzVerdict(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		checkLines(t, text, spec.CheckReport(text))
		if spec.CheckReport("Verdict: FAIL\n"+text) == nil {
			t.Fatal("a failing report passes")
		}
	})
}
