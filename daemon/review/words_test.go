package review

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAWordDiffHoldsBothTexts(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"door", "code", " ", "\n", "柜", "é", "-", "\xff"})), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		var old, fresh strings.Builder
		for _, p := range wordDiff(before, after) {
			if !p.Added {
				old.WriteString(p.Text)
			}
			if !p.Removed {
				fresh.WriteString(p.Text)
			}
		}
		if old.String() != before || fresh.String() != after {
			t.Fatalf("%q and %q", old.String(), fresh.String())
		}
	})
}
