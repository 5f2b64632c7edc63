package merge_test

import (
	"reflect"
	"testing"

	"specwatch/openspec/merge"
)

func TestAMemoGivesWhatAFreshMergeGives(t *testing.T) {
	var memo merge.Memo
	longer := modified + with(holdTime, "3 days", "7 days") + "||" + expiry
	known := merge.Merge(input(base, longer, nil)).Base
	for i, in := range []merge.Input{
		input(base, added+light, nil),
		input(base, added+light, nil),
		input(with(base, "open", "unlock"), added+light, nil),
		input(base, added+with(light, "shine", "glow"), nil),
		input(base, longer, known),
		input(with(base, "3 days", "5 days"), longer, known),
		input(with(base, "3 days", "5 days"), longer, known, "conflict=change"),
		input(with(base, "3 days", "5 days"), longer, known, "conflict=spec"),
	} {
		if got, want := memo.Merge(in), merge.Merge(in); !reflect.DeepEqual(got, want) {
			t.Errorf("merge %d:\ngot  %+v\nwant %+v", i, got, want)
		}
	}
}
