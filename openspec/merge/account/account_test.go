package account_test

import (
	"fmt"
	"strings"
	"testing"

	"specwatch/openspec/merge/account"
)

// lines joins a text that is written with | for line breaks.
func lines(text string) string { return strings.ReplaceAll(text, "|", "\n") + "\n" }

func numbers(found []account.Line) []int {
	all := []int{}
	for _, line := range found {
		all = append(all, line.Number)
	}
	return all
}

// Each case is a merge, right or wrong, that claims all of the old spec below its title.
func TestCheck(t *testing.T) {
	const (
		opens   = "### Requirement: Door|It SHALL open."
		unlocks = "### Requirement: Door|It SHALL unlock."
		good    = "|#### Scenario: Good|- WHEN typed"
	)
	for name, c := range map[string]struct {
		old, delta, merged string
		whole              bool
		want               string
	}{
		"a statement":            {opens + good, unlocks, unlocks + good, false, "going [3], left out [], lost [], missing []"},
		"a step":                 {opens + good, opens + good + " twice", opens + good + " twice", false, "going [5], left out [], lost [], missing []"},
		"a scenario is lost":     {opens + good, unlocks, unlocks, false, "going [3 4], left out [], lost [5], missing []"},
		"a scenario is dropped":  {opens + good, unlocks, unlocks, true, "going [3 4 5], left out [], lost [], missing []"},
		"a namesake is lost too": {opens + good + good + " too", opens + good + " twice", opens + good + " twice", false, "going [5 6], left out [], lost [7], missing []"},
		"an underlined section":  {opens + "||Questions|---|Who?", opens, opens, true, "going [], left out [], lost [5 7], missing []"},
		"a footer":               {opens + "||---|Owner", opens, opens, true, "going [], left out [], lost [6], missing []"},
		"a footnote":             {opens + "||[^1]: Why", opens, opens, true, "going [], left out [], lost [5], missing []"},
		"a neighbour":            {opens + "|### Jam scenarios|It SHALL log.", opens, opens, true, "going [], left out [], lost [4 5], missing []"},
		"a sample":               {opens + "|```|## Not one|```", opens, opens, false, "going [4 5 6], left out [], lost [], missing []"},
		"steps do not arrive":    {opens + good, opens + "|#### Scenario: Good|Note: new|- WHEN held", opens + good, false, "going [], left out [], lost [], missing [4 5]"},
		"a line is cut":          {opens, opens + "|- THEN $8 (previously: $10)", opens + "|- THEN $8", false, "going [], left out [], lost [], missing [3]"},
		"a note":                 {opens, unlocks + " (Previously: it|opened.)", unlocks, false, "going [3], left out [2 3], lost [], missing []"},
		"a placeholder":          {opens, "### Requirement: Door|(unchanged)", opens, false, "going [], left out [2], lost [], missing []"},
		"another level":          {opens + good, "## Requirement: Door|It SHALL open.|### Scenario: Good|- WHEN typed", opens + good, false, "going [], left out [], lost [], missing []"},
	} {
		t.Run(name, func(t *testing.T) {
			const title = "# Locker\n"
			m := account.Merge{Old: title + lines(c.old), New: title + lines(c.merged), Delta: lines(c.delta)}
			m.Claims = []account.Claim{{
				Spec: account.Range{Start: len(title), End: len(m.Old)}, Delta: account.Range{End: len(m.Delta)}, After: lines(c.merged), Whole: c.whole,
			}}
			a := account.Check(m)
			got := fmt.Sprintf("going %v, left out %v, lost %v, missing %v",
				numbers(a.Entries[0].Going), numbers(a.Entries[0].LeftOut), numbers(a.Lost), numbers(a.Missing))
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestALineOutsideEveryClaimMustStayInItsPlace(t *testing.T) {
	for merged, want := range map[string]string{"a|b|c|d": "[]", "a|c": "[2]", "a|B|c": "[2]", "b|a|c": "[2]"} {
		if got := fmt.Sprint(numbers(account.Check(account.Merge{Old: lines("a|b|c"), New: lines(merged)}).Lost)); got != want {
			t.Errorf("%s: lost %s, want %s", merged, got, want)
		}
	}
}

func TestRetire(t *testing.T) {
	for rest, want := range map[string]string{
		"# T|## Purpose|Why.|## Requirements":               "[]",
		"---|a: b|---|T|===|## Requirements":                "[]",
		"# T|## Purpose|Why.|### Costs|High.":               "[4 5]",
		"# T|An introduction.|## Requirements|<!-- why -->": "[2 4]",
	} {
		if _, lost := account.Retire(lines(rest), lines(rest)); fmt.Sprint(numbers(lost)) != want {
			t.Errorf("%s: lost %v, want %s", rest, lost, want)
		}
	}
}
