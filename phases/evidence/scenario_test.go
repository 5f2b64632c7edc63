package evidence

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"specwatch/openspec/spec"
)

var ran = IndexOf(Results{Tests: []Test{
	{"shop/locker", "TestOpens", TestPassed, Go},
	{"shop/locker", "TestOpensLate", TestFailed, Go},
	{"shop/locker", "TestAlarm", TestSkipped, Go},
	{"shop/locker", "TestSizes", TestPassed, Go},
	{"shop/locker", "TestSizes/small_box", TestPassed, Go},
	{"shop/locker", "TestShared", TestPassed, Go},
	{"shop/keypad", "TestShared", TestFailed, Go},
	{"src/door.test.ts", "Door > when cold > opens for its code", TestPassed, JavaScript},
}})

const tableStart = "| Requirement | Scenario | Evidence | Met |\n|---|---|---|---|\n"

func scenariosNamed(titles ...string) (scenarios []Scenario) {
	for _, title := range titles {
		requirement, name, _ := strings.Cut(title, "/")
		scenarios = append(scenarios, Scenario{Domain: "locker", Requirement: requirement, Name: name, State: None})
	}
	return scenarios
}

var rowCases = map[string]State{
	"`TestOpens` | yes": Passed,
	"**TestOpens** (locker_test.go:12) | ✅ COMPLIANT":   Passed,
	"`locker_test.go > TestSizes/small box` | yes":      Passed,
	"`door.test.ts` > \"opens for its code\" | yes":     Passed,
	"`Door when cold opens for its code` | yes":         Passed,
	"`locker/locker_test.go > TestShared` | yes":        Passed,
	"`TestOpens`, which replaces `TestOld` | yes":       Passed,
	"`TestOpens` calls `Open` and sees \"no room\" | y": Passed,
	"`TestShared` | yes":                                Failed,
	"`TestOpens*` | yes":                                Failed,
	"`TestOpens`, `TestOpensLate` | yes":                Failed,
	"`TestOpens` | no":                                  Failed,
	"`TestOpens` | **No**, it is slow":                  Failed,
	"read it | ❌ UNTESTED":                              Failed,
	"`TestOpen` | yes":                                  Missing,
	"`TestOpens` and `TestAlarm` | yes":                 Missing,
	"`TestSizes/huge_box` | yes":                        Missing,
	"`door.test.ts > shuts at night` | yes":             Missing,
	"`locker.go:12` | yes":                              Manual,
	"the label is `\"no such door\"` | yes":             Manual,
	"`TestOpens/early` | yes":                           Manual,
	"`TestOpens` | does not hold":                       Failed,
	"`TestOpens` | 0/1 passed":                          Failed,
	"`TestOpens` | yes for the API, no for the UI":      Manual,
	"`TestOpens` | Fails closed, as specified":          Passed,
	"`TestShared` (locker/locker_test.go:5) | yes":      Passed,
	"`go test -run TestNothing ./locker` | yes":         Missing,
	"`go test -run TestSize ./locker` | yes":            Passed,
	"`locker.TestAlarm` | yes":                          Missing,
	"`TestOpens` logs in as test_user | yes":            Passed,
	"read `TestConnection()` in db.go:40 | yes":         Manual,
	"`e2e/door.spec.ts > opens by hand` | yes":          Manual,
	"|":                           None,
	"`go test ./...` | yes":       Manual,
	"`TestMain` sets it up | yes": Manual,
	"`tests/test_api.py::test_opens_late_again` | yes": Manual, // no Python was among the results
	"`TestOpens` | ⚠️ PARTIAL":                         Manual,
	"read it | no issues":                              Manual,
	"| not verified":                                   None,
}

func TestARowGivesItsScenarioAState(t *testing.T) {
	for row, want := range rowCases {
		report := tableStart + "| Door | Opens | " + row + " |\n"
		if got := Judge(scenariosNamed("Door/Opens"), RowsOf(report), ran); len(got) != 1 || got[0].State != want {
			t.Errorf("%s\ngives %+v, not %s", row, got, want)
		}
	}
}

func TestJavaTestsAreCitedInTheirOwnWays(t *testing.T) {
	results := collect(`<testsuite name="shop.DoorTest"><testcase classname="shop.DoorTest" name="opensWide"/>
		<testcase classname="shop.DoorTest" name="fitsBox(int)[1]"/><testcase classname="shop.DoorTest$Keypad" name="takesCode()"/></testsuite>`).Results()
	for cell, want := range map[string]State{
		"`DoorTest#opensWide`": Passed, "`DoorTest.opensWide()`": Passed, "`opensWide`": Passed, "`DoorTest.java > fitsBox`": Passed,
		"`DoorTest.Keypad.takesCode`": Passed, "`DoorTest#opensNever`": Missing, "`Door#open`": Manual,
	} {
		got := Judge(scenariosNamed("Door/Opens"), RowsOf(tableStart+"| Door | Opens | "+cell+" | yes |\n"), IndexOf(results))
		if got[0].State != want {
			t.Errorf("%s gives %+v", cell, got)
		}
	}
}

func TestAMissSuggestsTheNearestTestAndWithoutWholeResultsIsNoMiss(t *testing.T) {
	rows := RowsOf(tableStart + "| Door | Opens | `TestOpened` | yes |\n")
	if got := Judge(scenariosNamed("Door/Opens"), rows, ran)[0]; !strings.HasSuffix(got.Why, `the nearest is "TestOpens"`) || got.Line != 3 {
		t.Errorf("got %+v", got)
	}
	for _, results := range []Results{{}, {Tests: ran.Tests, IsPartial: true}} {
		if got := Judge(scenariosNamed("Door/Opens"), rows, IndexOf(results))[0]; got.State != Manual {
			t.Errorf("got %+v", got)
		}
	}
}

func TestRowsFindTheirScenarios(t *testing.T) {
	scenarios := scenariosNamed("Door/Usual", "Alarm/Usual", "Door/Valid code is typed", "Door/Invalid code is typed")
	for rows, want := range map[string]string{
		"| Alarm | Usual | `TestOpens` | yes |":                                      "none passed none none",
		"| REQ-1: door | Scenario 2: usual | `TestOpens` | yes |":                    "passed none none none",
		"| Alarm | Usual | read | yes |\n| | Usual | `TestOpensLate` | yes |":        "none failed none none",
		"| Door | S3 valid code typed | `TestOpens` | yes |":                         "none none passed none",
		"| Door | | `TestOpens` | yes |\n| Door | Usual | read | yes |":              "manual none passed passed",
		"| Door | Something else | `TestOpens` | yes |":                              "none none none none",
		"\n|Req|Requirement|Scenarios|Evidence|\n|-|-|-|-|\n|1|Alarm|1/1|TestOpens|": "none passed none none",
		"| Alarm | Usual | `TestOpens` | yes |\n| | | `TestNothing` | yes |":         "none missing none none",
		"\n## Red phase\n\n" + tableStart + "| Door | Usual | `TestOpens` | FAIL |":  "none none none none",
		"| Door | Something else | read | no |":                                      "none none none none failed",
		"\n```\n" + tableStart + "| Door | Usual | an example | no |\n```":           "none none none none",
		"\n<!--\n" + tableStart + "| Door | Usual | an example | no |\n-->":          "none none none none",
		"\n### Alarm\n\nScenario | Test | Result\n-|-|-\nUsual | TestOpens | PASS":   "none passed none none",
	} {
		var states []string
		for _, s := range Judge(scenarios, RowsOf(tableStart+rows+"\n"), ran) {
			states = append(states, string(s.State))
		}
		if got := strings.Join(states, " "); got != want {
			t.Errorf("%s\ngives %s, not %s", rows, got, want)
		}
	}
}

func TestAScenariosTextChangesWithItsWordsOrItsRequirementsAndNotWithItsLayout(t *testing.T) {
	const text = "## Requirements\n### Requirement: Door\nIt SHALL open.\n\n#### Scenario: Usual\n- **WHEN** asked\n- **THEN** it opens\n"
	digest := func(from, to string) spec.Digest {
		return ScenariosIn("locker", spec.Parse(strings.ReplaceAll(text, from, to)))[0].Text
	}
	same := digest("", "")
	if digest("\n", "\r\n") != same || digest("- **", "* **") != same || digest("SHALL", "SHALL NOT") == same || digest("asked", "told") == same {
		t.Error("the digest does not go by the words")
	}
}

func TestSummary(t *testing.T) {
	got := Summary([]Scenario{{State: Passed}, {State: Passed}, {State: Manual}, {State: None}})
	if got != "2 of 4 scenarios have a passing test, 1 was checked by reading, 1 has no evidence" {
		t.Error(got)
	}
}

func FuzzTable(f *testing.F) {
	for row := range rowCases {
		f.Add(tableStart + "| Door | Opens | " + row + " |\n")
	}
	scenarios := scenariosNamed("Door/Opens", "Door/Shuts")
	f.Fuzz(func(t *testing.T, report string) {
		rows := RowsOf(report)
		for _, s := range Judge(scenarios, rows, IndexOf(ran.Results)) {
			if s.State == Passed && len(s.Tests) == 0 || s.State.Blocks() && (s.Why == "" || s.Line == 0) {
				t.Errorf("got %+v", s)
			}
		}
		isChecked := func(s Scenario) bool { return s.State == Passed || s.State == Missing }
		if unchecked := Judge(scenarios, rows, IndexOf(Results{})); slices.ContainsFunc(unchecked, isChecked) {
			t.Errorf("with no results, got %+v", unchecked)
		}
	})
}

func TestOnlyFilesThatChangeInEveryRunAreTheCommandsOwn(t *testing.T) {
	output := Touch{Path: "coverage.txt", HasChanged: true}
	edit := Touch{Path: "a.go", HasChanged: true, IsTracked: true}
	var writes Writes
	var holds []bool
	for _, touches := range [][]Touch{{output}, {output, edit}, {output}, {edit}} {
		holds = append(holds, writes.Note(touches))
	}
	if fmt.Sprint(holds) != "[false false true false]" {
		t.Error(holds)
	}
}
