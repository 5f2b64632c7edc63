package notes_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"specwatch/phases/notes"
)

func finding(file, text string) notes.Finder {
	return func(name string) (string, string, bool) { return file, text, name == file }
}

func TestWaysToNameALine(t *testing.T) {
	for _, written := range []string{
		"my app.go:2 Why?", "my app.go:2: Why?", "- `my app.go:2` Why?", "1. **my app.go:2** - Why?", "`my app.go`:2, Why?",
		"my app.go:2:7: Why?", "my app.go:2-3 Why?", "my app.go#L2 Why?", "my app.go:2\n  Why?", "my app.go:2:Why?",
	} {
		all := notes.Parse(written, finding("my app.go", "one\r\ntwo\r\nthree\r\n"))
		if len(all) != 1 || all[0].Quote() != "two" || all[0].Text != "Why?" {
			t.Errorf("%q gives %+v", written, all)
		}
	}
}

func TestNotesAreToldApart(t *testing.T) {
	const written = "At 10:30 it broke.\nAgain.\na.go:1 First\n```\na.go:1 quoted\n\n```\na.go:9 Past the end\nb.go:1 No such file\n\nIn general."
	var got []string
	for _, note := range notes.Parse(written, finding("a.go", "one\n")) {
		got = append(got, fmt.Sprint(note.File, " ", note.IsOnLine(), " ", strings.Count(note.Text, "\n")))
	}
	if want := []string{" false 1", "a.go true 4", "a.go false 0", "b.go false 0", " false 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func follow(before []string, line int, after []string) notes.Placed {
	note := notes.Parse(fmt.Sprintf("f.go:%d Why?", line), finding("f.go", strings.Join(before, "\n")))[0]
	return notes.Follow(note, strings.Join(after, "\n"))
}

func TestFollowing(t *testing.T) {
	functions := func(names string) (lines []string) {
		for _, name := range names {
			lines = append(lines, fmt.Sprintf("func %c() error {", name), "\tif err != nil {", "\t\treturn err", "\t}", "\treturn nil", "}", "")
		}
		return lines
	}
	before := functions("abcde")
	const line = 17 // c's "return err"
	with := func(first, last int, lines ...string) []string {
		return slices.Replace(slices.Clone(before), first-1, last, lines...)
	}
	for name, c := range map[string]struct {
		after []string
		want  string
	}{
		"untouched":           {before, "17 false [ \t\treturn err]"},
		"moved down":          {functions("xyabcde"), "31 false [ \t\treturn err]"},
		"moved past others":   {functions("abdefghijklmc"), "87 false"},
		"an edit at the edge": {with(9, 9), "16 false [ \t\treturn err]"},
		"indented":            {with(17, 17, "return err"), "17 false [ \t\treturn err]"},
		"edited":              {with(17, 17, "wrap"), "17 true [-\t\treturn err +wrap]"},
		"a line put above it": {with(17, 16, "log"), "18 false [+log  \t\treturn err]"},
		"removed":             {with(16, 18), "16 true"},
		"the file gone":       {nil, "0 true [-\t\treturn err]"},
	} {
		placed := follow(before, line, c.after)
		if got := fmt.Sprint(placed.Now, placed.IsOutdated, placed.Change); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if placed := follow([]string{"6"}, 1, []string{"7"}); !placed.IsOutdated || !slices.Equal(placed.Change, []string{"-6", "+7"}) {
		t.Errorf("a file of one line gives %+v", placed)
	}
}

func TestANoteNeverLandsOnOtherText(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "}", "", "c", "d"}), 0, 60)
		above, below := lines.Draw(t, "above"), lines.Draw(t, "below")
		newAbove, newBelow := lines.Draw(t, "new above"), lines.Draw(t, "new below")
		own := rapid.SampledFrom([]string{"only here", "}"}).Draw(t, "own")
		after := slices.Concat(newAbove, []string{own}, newBelow)
		placed := follow(slices.Concat(above, []string{own}, below), len(above)+1, after)
		if !placed.IsOutdated && after[placed.Now-1] != own || placed.IsOutdated && own != "}" {
			t.Fatalf("%+v", placed)
		}
	})
}
