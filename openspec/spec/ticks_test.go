package spec_test

import (
	"testing"

	"specwatch/openspec/spec"
)

func TestWhichTicksOfALaterListComeBack(t *testing.T) {
	for name, c := range map[string]struct{ list, later, want string }{
		"a tick":             {"- [ ] a|- [ ] b", "- [ ] a|- [x] b", "- [ ] a|- [x] b"},
		"a tick taken back":  {"- [x] a", "- [] a", "- [ ] a"},
		"another mark":       {"- [ ] a", "- [~] a", "- [~] a"},
		"another order":      {"- [ ] a|- [ ] b", "- [x] b|- [ ] a", "- [ ] a|- [x] b"},
		"the same text":      {"- [ ] a|- [ ] a", "- [ ] a|- [x] a", "- [ ] a|- [x] a"},
		"a new task":         {"- [ ] a|- [ ] b", "- [x] new|- [ ] a|- [x] b", "- [ ] a|- [x] b"},
		"reworded":           {"- [ ] a|- [ ] b", "- [x] a, done|- [ ] b", "- [x] a|- [ ] b"},
		"reworded and added": {"- [ ] a", "- [x] a, done|- [x] new", "- [ ] a"},
		"another in a place": {"- [ ] a|- [ ] b", "- [x] b|- [ ] new", "- [ ] a|- [x] b"},
		"an emptied list":    {"- [x] a", "", "- [x] a"},
		"a sample in code":   {"```|- [ ] a|```|- [ ] a", "- [x] a", "```|- [ ] a|```|- [x] a"},
		"other brackets":     {"# [T]\r|  1. [ ] see [a](b)\r", "- [x] see [a](b)", "# [T]\r|  1. [x] see [a](b)\r"},
	} {
		t.Run(name, func(t *testing.T) {
			list := lines(c.list)
			if got := spec.Marked(list, spec.MarksIn(list, lines(c.later))); got != lines(c.want) {
				t.Errorf("got %q, want %q", got, lines(c.want))
			}
		})
	}
}

func TestMarksFindTheirTasksInAListThatHasBeenEdited(t *testing.T) {
	marks := spec.MarksIn(lines("- [ ] a|- [ ] b"), lines("- [x] a|- [x] b"))
	got := spec.Marked(lines("- [ ] new|- [ ] a, but more|- [ ] b"), marks)
	if want := lines("- [ ] new|- [ ] a, but more|- [x] b"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
