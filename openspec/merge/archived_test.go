package merge_test

import (
	"fmt"
	"strings"
	"testing"

	"specwatch/openspec/merge"
)

// archive merges deltas one after another, and gives the spec and what the archive holds of them.
func archive(t *testing.T, main string, deltas ...string) (string, []*merge.Archived) {
	t.Helper()
	var archives []*merge.Archived
	for i, delta := range deltas {
		in := input(main, lines(delta), nil, "omitted=drop")
		result := merge.Merge(in)
		if !result.Ready() {
			t.Fatal(result.Findings())
		}
		a := &merge.Archived{Folder: fmt.Sprint("change-", i+1), Base: result.Base, Receipt: result.Receipt()}
		a.Read(in.Sources)
		main, archives = outcome(main, result), append(archives, a)
	}
	return main, archives
}

func TestADeltaWithNoBaseDoesNotPutBackOldText(t *testing.T) {
	week := modified + with(holdTime, "3 days", "7 days")
	whole := modified + holdTime + "||" + expiry
	reminding := whole + "||" + reminder
	for name, c := range map[string]struct {
		since               []string
		delta, answer, want string
	}{
		"the statement":     {[]string{week}, reminding, "", "conflict?[spec change]"},
		"it is old":         {[]string{week}, reminding, "conflict=spec", with(base, "3 days", "7 days", expiry, expiry+"||"+reminder)},
		"it is meant":       {[]string{week}, reminding, "conflict=change", with(base, expiry, expiry+"||"+reminder)},
		"two archives ago":  {[]string{week, with(week, "7", "9")}, reminding, "conflict=spec", with(base, "3 days", "9 days", expiry, expiry+"||"+reminder)},
		"a step":            {[]string{with(whole, "goes back", "returns")}, with(whole, "it is time", "late"), "conflict=spec", with(base, "it is time", "late", "goes back", "returns")},
		"a step added":      {[]string{whole + "|- AND it tells"}, with(whole, "3 days", "7 days"), "conflict=spec", with(base, "3 days", "7 days", "goes back", "goes back|- AND it tells")},
		"a scenario's name": {[]string{with(whole, "Expiry", "Timeout")}, with(whole, "3 days", "7 days"), "conflict=spec", with(base, "3 days", "7 days", "Expiry", "Timeout")},
		"a scenario":        {[]string{modified + holdTime + "|" + reminder}, with(reminding, "3 days", "7 days"), "conflict=spec", with(base, "3 days", "7 days", expiry, reminder)},
		"a renamed one":     {[]string{week, renamed + "Hold time -> Stay"}, with(reminding, "Hold time", "Stay"), "", "conflict?[spec change]"},
		"an old full spec":  {[]string{removed + "- Door code"}, base, "", "conflict?[spec change]"},
		"it stays removed":  {[]string{removed + "- Door code"}, base, "conflict=spec", head + holdTime + "||" + expiry},
		"a longer line":     {[]string{week}, modified + with(holdTime, "SHALL", "**SHALL**") + " It MUST|tell.", "conflict=spec", with(base, "3 days", "7 days")},
		"beside a new step": {[]string{whole + "|- AND a fee is charged"}, with(whole, "is time", "is time now"), "conflict=spec", with(base, "is time", "is time now", "goes back", "goes back|- AND a fee is charged")},
		"new text":          {[]string{week}, with(week, "7", "9"), "", with(base, "3 days", "9 days")},
		"today's text":      {[]string{week}, with(reminding, "3 days", "7 days"), "", with(base, "3 days", "7 days", expiry, expiry+"||"+reminder)},
	} {
		t.Run(name, func(t *testing.T) {
			main, archives := archive(t, lines(base), c.since...)
			in := input(main, lines(c.delta), nil, strings.Fields(c.answer)...)
			in.Base = merge.Merge(in).WithEvidence(nil, func(merge.Domain) []*merge.Archived { return archives })
			result := merge.Merge(in)
			if got := outcome(main, result); got != lines(c.want) {
				t.Fatalf("got:\n%s\nwant:\n%s", got, lines(c.want))
			}
			// The base that is then recorded holds the evidence.
			in.Base = result.Base
			if got := outcome(main, merge.Merge(in)); got != lines(c.want) {
				t.Errorf("with its base it gives:\n%s", got)
			}
		})
	}
}

func TestAnotherToolsArchivesAreEvidenceToo(t *testing.T) {
	main, archives := archive(t, lines(head+doorCode), added+holdTime, modified+with(holdTime, "3 days", "7 days"))
	for _, a := range archives {
		a.Base, a.Receipt = nil, nil
	}
	in := input(main, lines(modified+holdTime+"|"+reminder), nil)
	in.Base = merge.Merge(in).WithEvidence(nil, func(merge.Domain) []*merge.Archived { return archives })
	if open := merge.Merge(in).Open(); len(open) != 1 || !strings.Contains(open[0].Text, "that change-2 replaced") {
		t.Error(open)
	}
}

func TestReapply(t *testing.T) {
	week := modified + with(holdTime, "3 days", "7 days")
	noted := added + light + "[^1]  |It is white.||[^1]: At night."
	for name, c := range map[string]struct {
		deltas []string
		// saved is the spec as it is found, and want what it should be; "" for what the archives made of it.
		saved, want, undone string
	}{
		"nothing":             {[]string{week, noted}, "", "", "[]"},
		"an edit":             {[]string{week}, base, "", "[Hold time]"},
		"all four":            {[]string{week + "|" + noted, removed + "- Door code|" + renamed + "Hold time -> Stay"}, base, "", "[Stay Door code Light]"},
		"two edits":           {[]string{week, with(week, "7", "9")}, base, "", "[Hold time]"},
		"beside a new edit":   {[]string{week}, with(base, "goes back", "returns"), with(base, "goes back", "returns", "3 days", "7 days"), "[Hold time]"},
		"an edit by hand":     {[]string{week}, with(base, "3 days", "5 days"), with(base, "3 days", "5 days"), "[]"},
		"a revert by a delta": {[]string{week, modified + holdTime}, "", "", "[]"},
		"added and removed":   {[]string{added + light, removed + "- Light"}, "", "", "[]"},
		"added and renamed":   {[]string{added + light, renamed + "Light -> Lamp", modified + "### Requirement: Lamp|It SHALL glow."}, "", "", "[]"},
		"removed and added":   {[]string{removed + "- Door code", added + doorCode}, "", "", "[]"},
		"retitled by hand":    {[]string{added + light}, base + "||" + with(light, "Light", "Lamp"), base + "||" + with(light, "Light", "Lamp"), "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			merged, archives := archive(t, lines(base), c.deltas...)
			saved, want := merged, merged
			if c.saved != "" {
				saved = lines(c.saved)
			}
			if c.want != "" {
				want = lines(c.want)
			}
			if merge.Intact("locker", saved, archives) != (c.saved == "") {
				t.Error("the digests misjudge it")
			}
			result := merge.Reapply(specs{"locker": saved}, "locker", archives)
			names := []string{}
			for _, u := range result.Undone {
				names, saved = append(names, u.Name), result.Text
			}
			if fmt.Sprint(names) != c.undone || saved != want || result.Problems != nil {
				t.Errorf("%v are undone, %v, and it gives:\n%s\nwant:\n%s", names, result.Problems, saved, want)
			}
		})
	}
}

func TestReapplyLeavesWhatIsAcceptedOrAnotherToolHasArchived(t *testing.T) {
	_, archives := archive(t, lines(base), modified+with(holdTime, "3 days", "7 days")+"|"+added+light, removed+"- Light")
	archives[0].Accepted = []merge.Subject{{Domain: "locker", Name: "Hold time"}}
	archives[1].Receipt = nil
	if result := merge.Reapply(specs{"locker": lines(base)}, "locker", archives); result.Undone != nil {
		t.Error(result.Undone)
	}
}

func TestALaterArchiveDoesNotHideAnUndoneMerge(t *testing.T) {
	_, archives := archive(t, lines(base), modified+with(holdTime, "3 days", "7 days"))
	saved, later := archive(t, lines(base), renamed+"Hold time -> Stay", modified+"### Requirement: Stay|"+expiry+"|"+reminder)
	result := merge.Reapply(specs{"locker": saved}, "locker", append(archives, later...))
	if want := with(saved, "3 days", "7 days"); result.Text != want {
		t.Errorf("%v gives:\n%s", result.Undone, result.Text)
	}
}

func TestARequirementThatHasBeenMovedIsNotUndone(t *testing.T) {
	_, archives := archive(t, lines(base), added+light)
	if result := merge.Reapply(specs{"locker": lines(base), "lamp": lines(light)}, "locker", archives); result.Undone != nil {
		t.Error(result.Undone)
	}
}

func TestUndoingAnArchiveLeavesNearbyText(t *testing.T) {
	noted := lines(head + holdTime + "||Note: law.||" + doorCode)
	removedIt, _ := archive(t, noted, removed+"- Hold time")
	got, problems := merge.Transfer(specs{"locker": removedIt + lines("|"+light)}.Main("locker"), removedIt, noted)
	if strings.Count(got, "Note: law.") != 1 || !strings.Contains(got, "Hold time") || problems != nil {
		t.Errorf("%v:\n%s", problems, got)
	}
	got, problems = merge.Transfer(specs{"locker": lines(base + "||" + light + "||By hand.")}.Main("locker"), lines(base+"||"+light), lines(base))
	if got != lines(base+"||By hand.") || problems != nil {
		t.Errorf("%v:\n%s", problems, got)
	}
}
