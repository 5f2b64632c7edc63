package merge_test

import (
	"fmt"
	"strings"
	"testing"

	"specwatch/openspec/merge"
)

// mergeCase is a spec, a delta and the answers, each with | for line breaks, and what they give.
type mergeCase struct{ main, delta, answers, want string }

func runCases(t *testing.T, cases map[string]mergeCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			main := strings.TrimPrefix(lines(c.main), "\n")
			result := merge.Merge(input(main, lines(c.delta), nil, strings.Fields(c.answers)...))
			if got := outcome(main, result); got != lines(c.want) {
				t.Errorf("got:\n%s\nwant:\n%s\n%v", got, lines(c.want), result.Problems)
			}
		})
	}
}

func TestTextAfterTheLastRequirementStays(t *testing.T) {
	for _, ending := range []string{
		"|Open questions|-----|Who pays?",
		"|Open questions|=====|Who pays?",
		"Open questions|-----|Who pays?",
		"|[^1]: Six digits.",
		"|[^1]: Six digits,|    or more.",
		"|[guide]: docs/guide.md 'The guide'",
		"|Last reviewed in May.",
		"|When in doubt, call the depot.",
		"> Owned by the depot.",
		"|**Open questions**|- Who pays?|- When do we ship?",
		"|Y axis is height.||WHEN in doubt, ask.",
		"|<details>|<summary>Why</summary>||Because.||</details>",
		"|<pre>|### Requirement: Sample|</pre>",
		"|```|make test|```",
		"---|Made by hand.",
		"|### Open scenarios|Nobody knows yet.",
	} {
		main := base + "|" + ending
		runCases(t, map[string]mergeCase{
			"modified " + ending: {main, modified + with(doorCode, "typed", "scanned"), "", with(main, "typed", "scanned")},
			"dropped " + ending: {
				main, modified + with(doorCode, "Good code", "Card", "typed", "held"), "omitted=drop",
				with(main, "Good code", "Card", "typed", "held"),
			},
			"replaced " + ending: {main, added + with(doorCode, "typed", "scanned"), "existing=replace", with(main, "typed", "scanned")},
			"removed " + ending: {
				main, removed + "- Door code", "", head + holdTime + "||" + expiry + "||" + strings.TrimPrefix(ending, "|"),
			},
		})
	}
}

func TestTailsAndDefinitions(t *testing.T) {
	scanned := with(doorCode, "typed", "scanned")
	cited := with(base, "3 days.", "3 days.[^1]") + "||[^1]: By law."
	runCases(t, map[string]mergeCase{
		"a rewritten note": {base + "||Note: codes last five minutes.", modified + doorCode + "||Note: codes last ten minutes.", "", base + "||Note: codes last ten minutes."},
		"another note":     {base + "||Owner: depot", modified + doorCode + "||See the guide.", "", base + "||See the guide.||Owner: depot"},
		"the same label":   {base + "||**Priority:** High", modified + doorCode + "||**Priority:** Low", "", base + "||**Priority:** Low"},
		"one of two samples": {
			base + "||```json|{request: 1}|```||```json|{response: 3}|```", modified + doorCode + "||```json|{response: 7}|```", "",
			base + "||```json|{response: 7}|```||```json|{request: 1}|```",
		},
		"another callout": {base + "||> [!NOTE]|> Legal.", modified + doorCode + "||> [!NOTE]|> Fast.", "", base + "||> [!NOTE]|> Fast.||> [!NOTE]|> Legal."},
		"a tag around scenarios": {
			with(base, "open.", "open.||<details>") + "||</details>", modified + "### Requirement: Door code|It SHALL shut.", "",
			with(base, "open.", "shut.||<details>") + "||</details>",
		},
		"a sample of a step": {
			base + ":||```|1234|```", modified + scanned, "", with(base, "typed", "scanned"),
		},
		"a rule under a statement": {head + holdTime + "|---", modified + with(holdTime, "3", "7"), "", head + with(holdTime, "3", "7") + "|---"},
		"steps below a rule":       {base, added + light + "|#### Scenario: Night||---|- WHEN dark", "", base + "||" + light + "||#### Scenario: Night|---|- WHEN dark"},
		"a definition in a statement": {
			with(base, "SHALL open.", "SHALL open.||[a]: b.md||More."), modified + with(doorCode, "open", "unlock"), "",
			with(base, "open", "unlock") + "||[a]: b.md",
		},
		"a footnote arrives":     {base, added + light + "[^l]||## Notes|[^l]: White.", "", base + "||" + light + "[^l]||[^l]: White."},
		"a footnote is there":    {cited, modified + with(holdTime, "3 days.", "7 days.[^1]") + "||[^1]: By law.", "", with(cited, "3 days", "7 days")},
		"a label is taken":       {cited, added + light + "[^1]||[^1]: White.", "", "label_taken@5"},
		"a footnote is edited":   {cited, modified + holdTime + "[^1]||[^1]: By custom.", "", "conflict?[spec change]"},
		"the edit is meant":      {cited, modified + holdTime + "[^1]||[^1]: By custom.", "conflict=change", with(cited, "law", "custom")},
		"the edit is not meant":  {cited, modified + holdTime + "[^1]||[^1]: By custom.", "conflict=spec", cited},
		"comments arrive":        {base, added + light + "|<!-- LK-4 -->||" + reminder + "|<!-- t1 -->", "", base + "||" + light + "|<!-- LK-4 -->||" + reminder + "|<!-- t1 -->"},
		"a comment stays behind": {base + "|<!-- t1 -->", added + light, "", base + "|<!-- t1 -->||" + light},
		"an unclosed comment":    {base, added + light + "|<!-- later|It is white.", "", "unclosed_comment@4"},
		"a hard break":           {base, added + light + "  |It is white.  ", "", base + "||" + light + "  |It is white."},
		"the spec's hard break": {
			with(base, "3 days.", "3 days.  |No more."), modified + holdTime + "|No less.", "", with(base, "3 days.", "3 days.  |No less."),
		},
	})
}

func TestNotesAndNamesakes(t *testing.T) {
	wrong := "#### Scenario: Error|- WHEN the code is wrong|- THEN it beeps"
	jammed := "#### Scenario: Error|- WHEN the door is jammed|- THEN it calls the depot"
	errors := head + light + "||" + wrong + "||" + jammed
	alarms := with(jammed, "calls the depot", "rings")
	other := with(doorCode, "open", "lock")
	twice := base + "||" + other
	shuts := modified + "### Requirement: Door code|It SHALL shut."
	runCases(t, map[string]mergeCase{
		"a note before new steps":    {base, modified + with(doorCode, "- WHEN typed", "**Note:** six digits.|- WHEN scanned"), "", with(base, "- WHEN typed", "**Note:** six digits.|- WHEN scanned")},
		"another keyword":            {with(base, "Scenario:", "Escenario:"), added + doorCode, "", with(base, "Scenario:", "Escenario:")},
		"a note alone":               {base, modified + with(doorCode, "- WHEN typed", "**Note:** six digits."), "", base + "||**Note:** six digits."},
		"a longer placeholder":       {base, modified + with(doorCode, "- WHEN typed", "*(Steps unchanged from the current spec)*"), "", base},
		"a step is elided":           {base, modified + with(doorCode, "- WHEN typed", "- WHEN (unchanged)|- THEN it opens"), "", "partial_text@5"},
		"dots among steps":           {base, modified + with(doorCode, "- WHEN typed", "- ...|- AND it tells"), "", "partial_text@5"},
		"a step that says unchanged": {base, modified + doorCode + "|- THEN the text remains unchanged", "", base + "|- THEN the text remains unchanged"},
		"the other scenarios":        {base, modified + with(holdTime, "3", "7") + "||(All existing scenarios remain unchanged.)", "", with(base, "3 days", "7 days")},
		"markers on titles":          {base, modified + with(doorCode, "Good code", "Good code (MODIFIED)", "typed", "held") + "|" + with(reminder, "Reminder", "Reminder (NEW)"), "", with(base, "typed", "held") + "||" + reminder},
		"one scenario is removed":    {errors, removed + "### Requirement: Light|" + jammed, "omitted=keep", head + light + "||" + wrong},
		"or is it all":               {errors, removed + "### Requirement: Light|" + jammed, "", "omitted?[keep drop]"},
		"what is not affected":       {base, removed + "- Door code||Not affected:|- Hold time", "", head + holdTime + "||" + expiry},
		"a reason alone":             {base, modified + with(doorCode, "It SHALL open.", "**Reason**: cards", "typed", "held"), "", with(base, "typed", "held")},
		"a price in a step":          {base, added + light + `|- THEN it shows "$8 (previously: $10)"`, "", base + "||" + light + `|- THEN it shows "$8 (previously: $10)"`},
		"the second Error":           {errors, modified + light + "|" + alarms, "omitted=keep", with(errors, jammed, alarms)},
		"the other Error goes":       {errors, modified + light + "|" + alarms, "omitted=drop", head + light + "||" + alarms},
		"a third Error":              {errors, modified + light + "|#### Scenario: Error|- WHEN power fails", "omitted=keep", errors + "||#### Scenario: Error|- WHEN power fails"},
		"an Error before the one":    {head + light + "||" + jammed, modified + light + "|" + wrong + "|" + alarms, "", head + light + "||" + wrong + "||" + alarms},
		"a name held twice":          {twice, shuts, "", "which?[first second]"},
		"the first of two":           {twice, shuts, "which=first", with(twice, "open", "shut")},
		"the second of two":          {twice, shuts, "which=second", with(twice, "SHALL lock", "SHALL shut")},
		"one of two is removed":      {twice, removed + "- Door code", "which=second", base},
		"one of two is renamed":      {twice, renamed + "Door code -> Lock", "which=second", base + "||" + with(other, "Door code", "Lock")},
		"renamed and removed":        {base, renamed + "Door code -> Pin|" + removed + "- Door code", "", "contradiction@4"},
		"the new name is removed":    {base, renamed + "Door code -> Pin|" + removed + "- Pin: unused", "", "contradiction@4"},
		"modified by both names": {
			base, renamed + "Door code -> Pin|" + modified + doorCode + " twice|" + with(doorCode, "Door code", "Pin", "open", "shut"),
			"", "line_not_merged@5",
		},
	})
}

func TestHeadingsThatMislead(t *testing.T) {
	history := "||## Removed (historical)|### Paper slip|It went."
	failures := "### Failure scenarios|It SHALL log them.||#### Scenario: Jam|- WHEN jammed"
	budget := base + "||## Data model|### Modified: Budget|It MUST have a limit.||## Changelog|### Added|- Limits"
	runbook := head + light + "||## Runbook|Call the depot."
	runCases(t, map[string]mergeCase{
		"a history of removals":     {base + history, added + light, "", base + "||" + light + history},
		"a removed one comes back":  {base + "||## Removed|" + light, added + light, "", base + "||" + light + "||## Removed|" + light},
		"future requirements":       {base + "||## Future Requirements|### R9: Camera", added + light, "", base + "||" + light + "||## Future Requirements|### R9: Camera"},
		"a name with scenarios":     {base + "||" + failures, removed + "- Door code", "", head + holdTime + "||" + expiry + "||" + failures},
		"that name is removed":      {base + "||" + failures, removed + "### Failure scenarios", "", base},
		"a name with requirements":  {base, added + with(failures, "Failure scenarios", "Pin requirements"), "", base + "||" + with(failures, "Failure scenarios", "Requirement: Pin requirements")},
		"a name like a scenario's":  {base + "||### S3: Storage|It SHALL keep logs.", removed + "- Door code", "", head + holdTime + "||" + expiry + "||### S3: Storage|It SHALL keep logs."},
		"a full spec's data model":  {"", budget, "", budget},
		"that spec is there":        {base, budget, "", base},
		"a new requirement":         {base, "## NEW Requirement: Light|It SHALL shine.|" + reminder[1:], "", base + "||" + light + "||" + reminder},
		"a section in the singular": {base, "## ADDED Requirement: Comfort|" + light, "", base + "||" + light},
		"underlined headings":       {base, "ADDED Requirements|---|Requirement: Light|---|It SHALL shine.", "", base + "||" + light},
		"beside the sections":       {base, added + "None|## Security Requirements|" + light, "", "unmatched?[add skip]"},
		"a rule that opens with No": {base, added + "No parcel SHALL be lost.", "", "no_requirement@1"},
		"retiring a runbook":        {runbook, removed + "- Light", "retire=yes", "line_lost@8"},
		"keeping a runbook":         {runbook, removed + "- Light", "retire=no", "# Locker||## Requirements||## Runbook|Call the depot."},
	})
}

func TestARetiredSpecShowsWhatGoes(t *testing.T) {
	result := merge.Merge(input(lines("# Locker|## Purpose|Parcels.|## Requirements|"+light), lines(removed+"- Light"), nil, "retire=yes"))
	if !result.Ready() || result.Rewrites[0].After != "" {
		t.Fatal(result.Problems, result.Rewrites)
	}
	if got := fmt.Sprint(result.Effects[0].AlsoGoing()); got != "[{1 # Locker} {2 ## Purpose} {3 Parcels.} {4 ## Requirements}]" {
		t.Error(got)
	}
}

func TestAScenarioWithNoStepsIsAWarning(t *testing.T) {
	for delta, want := range map[string]string{
		added + light + "|#### Scenario: Return":                                   "[no_steps@4]",
		modified + doorCode + "|#### Scenario: Return":                             "[no_steps@7]",
		modified + "### Requirement: Door code|It SHALL.|#### Scenario: Good code": "[]",
	} {
		var got []string
		for _, p := range merge.Merge(input(lines(base), lines(delta), nil)).Problems {
			got = append(got, fmt.Sprintf("%s@%d", p.Code, p.Line))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", delta, got, want)
		}
	}
}

// placedSpecs are main specs at their real paths.
type placedSpecs struct{ specs }

func (s placedSpecs) Main(domain merge.Domain) merge.Main {
	main := s.specs.Main(domain)
	main.File = "openspec/specs/" + string(domain) + "/spec.md"
	return main
}

func TestLinksWorkInTheMainSpec(t *testing.T) {
	const dir = "openspec/changes/c"
	for written, want := range map[string]string{
		"[a](../../../../../docs/bell.md#tone)":  "[a](../../../docs/bell.md#tone)",
		"![a](<../../../../../a b.png> 'title')": "![a](<../../../a b.png> 'title')",
		`<img src="../../../../../a.png">`:       `<img src="../../../a.png">`,
		"[a]||[a]: ../../../../../a.md":          "[a]||[a]: ../../../a.md",
		"[a](../../../../specs/till/spec.md)":    "[a](../till/spec.md)",
		"[a](../../design.md) ![b](bell.png)":    "[a](../../changes/archive/2030-01-01-c/design.md) ![b](../../changes/archive/2030-01-01-c/specs/locker/bell.png)",
		"[a](../till/spec.md)":                   "[a](../till/spec.md)",
		"[a](../../../docs/bell.md)":             "[a](../../../docs/bell.md)",
		"[a](#tone) [b](/a) [c](https://a.b/c)":  "[a](#tone) [b](/a) [c](https://a.b/c)",
		"`[a](../../../../../a.md)`":             "`[a](../../../../../a.md)`",
	} {
		in := merge.Input{
			Sources: []merge.Source{{File: dir + "/specs/locker/spec.md", Domain: "locker", Text: lines(added + light + " " + written)}},
			Layout:  merge.Layout{Dir: dir, Files: []string{dir + "/design.md", dir + "/specs/locker/bell.png"}},
		}
		for _, main := range []specs{{"locker": lines(base)}, {}} {
			in.Specs = placedSpecs{main}
			got := outcome("", merge.Merge(in).MovedTo("openspec/changes/archive/2030-01-01-c"))
			if !strings.HasSuffix(got, lines(light+" "+want)) {
				t.Errorf("%s gives:\n%s", written, got)
			}
		}
	}
}

func TestFilesThatAreNotMerged(t *testing.T) {
	alarm := with(light, "Light", "Alarm", "shine", "ring")
	for name, c := range map[string]struct {
		other merge.Other
		want  string
	}{
		"more requirements":    {merge.Other{File: "more.md", Text: added + alarm}, "unmerged_file@2"},
		"a removal":            {merge.Other{File: "more.md", Text: removed + "- Door code"}, "unmerged_file@2"},
		"another text":         {merge.Other{File: "more.md", Text: light + "|It is white."}, "unmerged_file@3"},
		"a copy":               {merge.Other{File: "more.md", Text: "# All of it|" + added + light}, ""},
		"tasks":                {merge.Other{File: "plan.md", Text: "## New work|### T1: Wire it|It MUST be done."}, ""},
		"a design's own delta": {merge.Other{File: "design.md", Text: added + alarm, IsArtifact: true}, "unmerged_file@2"},
		"a report":             {merge.Other{File: "verify-report.md", Text: added + light + "|Met.", IsArtifact: true}, ""},
		"a proposal's lists":   {merge.Other{File: "proposal.md", Text: "### Removed|- Old code", IsArtifact: true}, ""},
		"an overview":          {merge.Other{File: "spec.md", Text: added + alarm + "|See d.md."}, "omitted?[keep drop]"},
	} {
		in := input(lines(base), lines(added+light), nil)
		c.other.Text = lines(c.other.Text)
		in.Others = []merge.Other{c.other}
		want := lines(c.want)
		if c.want == "" {
			want = lines(base + "||" + light)
		}
		if got := outcome("", merge.Merge(in)); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
