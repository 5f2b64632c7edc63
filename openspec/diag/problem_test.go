package diag_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"specwatch/openspec/diag"
)

var (
	missing = diag.Error(diag.Missing, 3, "it is missing", "Write it.").In("a.md")
	empty   = diag.Warning(diag.Empty, 0, "it is empty", "")
)

func TestAMessageHasAsMuchAsIsKnown(t *testing.T) {
	for want, err := range map[string]error{
		"a.md:3: it is missing. Write it.":               missing,
		"it is missing. Write it.":                       missing.In(""),
		"b.md: it is empty.":                             empty.In("b.md"),
		"it is empty.":                                   empty,
		"it is empty.\na.md:3: it is missing. Write it.": diag.Problems{empty, missing},
	} {
		if got := err.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestJSONHasEveryFieldEvenIfEmpty(t *testing.T) {
	const want = `{"severity":"warning","code":"empty","file":"","line":0,"message":"it is empty","fix":""}`
	got, err := json.Marshal(empty)
	if err != nil || string(got) != want {
		t.Fatalf("got %s, %v", got, err)
	}
}

func TestOnlyErrorsBlock(t *testing.T) {
	for _, c := range []struct{ all, errors diag.Problems }{
		{nil, nil},
		{diag.Problems{empty}, nil},
		{diag.Problems{empty, missing, empty}, diag.Problems{missing}},
	} {
		before := slices.Clone(c.all)
		if got := c.all.Errors(); !slices.Equal(got, c.errors) {
			t.Errorf("the errors of %q are %q", before, got)
		}
		if !slices.Equal(c.all, before) {
			t.Errorf("%q has become %q", before, c.all)
		}
		if got := c.all.Block(); got != (len(c.errors) > 0) {
			t.Errorf("Block of %q is %v", before, got)
		}
	}
}

func TestInPlacesOnlyProblemsWithoutAFile(t *testing.T) {
	problems := diag.Problems{missing, empty}
	placed := problems.In("b.md")
	if placed[0].File != "a.md" || placed[1].File != "b.md" {
		t.Errorf("got %q", placed)
	}
	if problems[1].File != "" {
		t.Error("the original is altered")
	}
}

func TestShortenCountsCharacters(t *testing.T) {
	for text, want := range map[string]string{"": "", "abc": "abc", "abcd": "abc…", "設計書": "設計書", "設計書類": "設計書…"} {
		if got := diag.Shorten(text, 3); got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
}

func TestQuoteCutsALongName(t *testing.T) {
	longest := strings.Repeat("a", 120)
	for name, want := range map[string]string{longest: `"` + longest + `"`, longest + "b": `"` + longest + `…"`} {
		if got := diag.Quote(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnyErrorIsGivenAsProblems(t *testing.T) {
	both := diag.Problems{missing, empty}
	failed := func(message string) diag.Problems { return diag.Problems{diag.Error(diag.Failed, 0, message, "")} }
	for _, c := range []struct {
		name string
		err  error
		want diag.Problems
	}{
		{"a list", both, both},
		{"a wrapped list", fmt.Errorf("archive: %w", both), both},
		{"a problem", missing, diag.Problems{missing}},
		{"a problem joined to nothing", errors.Join(missing, nil), diag.Problems{missing}},
		{"a problem with more words", fmt.Errorf("archive: %w", empty), failed("archive: it is empty")},
		{"a plain error", errors.New("it broke"), failed("it broke")},
	} {
		if got := diag.ProblemsOf(c.err); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %#v, want %#v", c.name, got, c.want)
		}
	}
}
