package threeway_test

import (
	"strings"
	"testing"

	"specwatch/openspec/threeway"
)

// words gives the three sides as lists of words.
func words(base, ours, theirs string) threeway.Sides[[]string] {
	return threeway.Map(threeway.Sides[string]{Base: base, Ours: ours, Theirs: theirs}, strings.Fields)
}

func TestTheWinnerCountsOnlyWhereBothSidesHaveChanged(t *testing.T) {
	for _, c := range []struct{ base, ours, theirs, want string }{
		{"old", "ours", "old", "ours"},
		{"old", "old", "theirs", "theirs"},
		{"old", "same", "same", "same"},
		{"old", "ours", "theirs", "theirs"},
	} {
		got := threeway.Pick(threeway.Sides[string]{Base: c.base, Ours: c.ours, Theirs: c.theirs}, threeway.Theirs)
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestASetTakesWhatEitherSideHasDone(t *testing.T) {
	for _, c := range []struct{ name, base, ours, theirs, want string }{
		{"both add", "a b", "a x b", "a b y", "a x b y"},
		{"both add the same", "a", "a x", "a x", "a x"},
		{"each removes one", "a b c", "b c", "a b", "b"},
		{"they rearrange while we add", "a b c", "a x b c", "c a b", "c a x b"},
		{"we rearrange while they add", "a b c", "c a b", "a x b c", "c a x b"},
	} {
		got := strings.Join(threeway.Set(words(c.base, c.ours, c.theirs)), " ")
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAUnionKeepsRepeatedLines(t *testing.T) {
	got := strings.Join(threeway.Union(words("a b", "a b a", "a c b")), " ")
	if got != "a c b a" {
		t.Errorf("got %q", got)
	}
}

func TestMarkersStandOnlyWhereTheWinnerMatters(t *testing.T) {
	text, isClean := threeway.Marked(func(winner threeway.Side) string { return "first\nby " + string(winner) + "\nlast\n" })
	if isClean || text != "first\n<<<<<<< ours\nby ours\n=======\nby theirs\n>>>>>>> theirs\nlast\n" {
		t.Errorf("a conflict gave %v and %q", isClean, text)
	}

	spaced := threeway.Sides[string]{Ours: "first\nlast\n", Theirs: "first\n\nlast\n"}
	text, isClean = threeway.Marked(spaced.Of)
	if !isClean || text != spaced.Ours {
		t.Errorf("a blank line gave %v and %q", isClean, text)
	}
}
