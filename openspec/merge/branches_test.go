package merge_test

import (
	"regexp"
	"strings"
	"testing"

	"specwatch/openspec/merge"
	"specwatch/openspec/threeway"
)

const (
	forkHead = "# Locker\n\n## Purpose\nParcels.\n\n## Requirements\n\n"
	forkHold = "### Requirement: Hold\nIt SHALL hold.[^1]\n\n#### Scenario: Expiry\n- **WHEN** late\n- **THEN** it goes back\n\n"
	forkDoor = "### Requirement: Door\nIt SHALL open.\n\n"
	forkNote = "[^1]: For days.\n"
	forked   = forkHead + forkHold + forkDoor + forkNote
)

// An edit is some pairs of an old text and a new one.
type replacements []string

func (r replacements) on(text string) string {
	for i := 0; i < len(r); i += 2 {
		text = strings.Replace(text, r[i], r[i+1], 1)
	}
	return text
}

func joinForks(base string, ours, theirs replacements) (string, bool) {
	texts := threeway.Sides[string]{Base: base, Ours: ours.on(base), Theirs: theirs.on(base)}
	return threeway.Marked(func(winner threeway.Side) string { return merge.JoinBranches(texts, winner) })
}

func adding(name, statement string) replacements {
	return replacements{forkNote, "### Requirement: " + name + "\n" + statement + "\n\n" + forkNote}
}

func addingScenario(name string) replacements {
	return replacements{forkDoor, "#### Scenario: " + name + "\n- **WHEN** " + name + "\n\n" + forkDoor}
}

func TestBranchesWhoseEditsBothStand(t *testing.T) {
	for name, edits := range map[string][2]replacements{
		"two new requirements":     {adding("Bell", "It SHALL ring."), adding("Lamp", "It SHALL shine.")},
		"two new scenarios":        {addingScenario("Early"), addingScenario("Lost")},
		"neighbouring steps":       {{"late", "very late"}, {"goes back", "is returned"}},
		"a rename and an edit":     {{"Requirement: Hold", "Requirement: Keep"}, {"late", "very late"}},
		"a new one and a heading":  {adding("Bell", "It SHALL ring."), {forkNote, "## Removed\n\n### Requirement: Old\nIt SHALL go.\n\n" + forkNote}},
		"a removal and a new one":  {{forkDoor, ""}, adding("Bell", "It SHALL ring.")},
		"the purpose and a note":   {{"Parcels.", "Letters."}, {"For days", "For weeks"}},
		"a comment and an edit":    {{"late", "very late"}, {"goes back\n", "goes back\n<!-- Ask Legal. -->\n"}},
		"a hard break and an edit": {{"late", "very late"}, {"It SHALL hold.[^1]", "It SHALL hold.[^1]  \nAlways."}},
	} {
		want := edits[1].on(edits[0].on(forked))
		if got, isClean := joinForks(forked, edits[0], edits[1]); !isClean || got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
		if got, isClean := joinForks(forked, edits[1], edits[0]); !isClean || regexp.MustCompile(`(?s)Removed.*Bell`).MatchString(got) {
			t.Errorf("%s: the other way round gives\n%s", name, got)
		}
	}
}

func TestBranchesThatConflict(t *testing.T) {
	for name, edits := range map[string][2]replacements{
		"one line":               {{"late", "very late"}, {"late", "too late"}},
		"an edit and a removal":  {{"SHALL open", "SHALL close"}, {forkDoor, ""}},
		"one name, two texts":    {adding("Bell", "It SHALL ring."), adding("Bell", "It SHALL buzz.")},
		"two new names":          {{"Requirement: Door", "Requirement: Gate"}, {"Requirement: Door", "Requirement: Hatch"}},
		"a rename to a new name": {{"Requirement: Door", "Requirement: Bell"}, adding("Bell", "It SHALL ring.")},
	} {
		got, isClean := joinForks(forked, edits[0], edits[1])
		if isClean || !strings.HasPrefix(got, forkHead+"### Requirement: Hold") || !strings.HasSuffix(got, forkNote) {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestTwoBranchesStartOneSpec(t *testing.T) {
	got, isClean := joinForks("", replacements{"", forkHead + forkDoor}, replacements{"", strings.Replace(forkHead, "Parcels", "Letters", 1) + forkHold})
	if !isClean || !strings.Contains(got, "Parcels.\n\nLetters.\n\n## Requirements\n\n"+forkDoor+"### Requirement: Hold") {
		t.Errorf("got\n%s", got)
	}
}
