package spec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// lines joins a text that is written with | for line breaks.
func lines(text string) string { return strings.ReplaceAll(text, "|", "\n") + "\n" }

func findings(problems diag.Problems) string {
	var found []string
	for _, p := range problems.Errors() {
		found = append(found, fmt.Sprintf("%s@%d", p.Code, p.Line))
	}
	return strings.Join(found, " ")
}

func TestRequirementForms(t *testing.T) {
	for text, want := range map[string]string{
		"### Requirement: A|#### Scenario: s|### Requirement: B":          "A[s] B[]",
		"## requirement : A|### Scenario: s":                              "A[s]",
		"##### Requirement ID: A ##":                                      "A[]",
		"###Requirement: A <!-- note -->":                                 "A[]",
		"### **Requirement: C#**":                                         "C#[]",
		"### 2.1 Requirement — A":                                         "A[]",
		"### Requirement 3: A|#### Scenario 1: s":                         "3: A[1: s]",
		"### REQ-01: A|### SC-01: s|### FR-UI-2 — B":                      "REQ-01: A[SC-01: s] FR-UI-2 — B[]",
		"### 需求：甲|#### 场景: 乙":                                             "甲[乙]",
		"### Requisito: A|#### Escenario: s":                              "A[s]",
		"### Requirement: A|**Scenario:** s|- **Scenario: t**":            "A[s t]",
		"### Requirement: A|#### Expiry|- **WHEN** x|#### Notes|y":        "A[Expiry]",
		"### Requirement: A|## Scenarios|### Scenario: stray":             "A[]",
		"### Requirement: A|#### AC-1: a criterion":                       "A[]",
		"## Requirements|### Alarm|It SHALL ring.|### Group|#### R1: B":   "Alarm[] R1: B[]",
		"## Notes|### Alarm|It SHALL ring.":                               "",
		"```|### Requirement: A|```|~~~md|### Requirement: B|~~~":         "",
		"<!--|### Requirement: A|-->|Use `<!--` so.|### Requirement: B":   "B[]",
		"---|title: x|# a comment|---|### Requirement: A":                 "A[]",
		"---|### Requirement: A|---":                                      "A[]",
		"### Requirement: A|````md|```|### Requirement: B|```|````|R1: x": "A[]",
	} {
		var got []string
		doc := spec.Parse(lines(text))
		for _, r := range doc.Requirements {
			var scenarios []string
			for _, part := range r.Parts {
				if part.Kind == spec.IsScenario {
					scenarios = append(scenarios, part.Name)
				}
			}
			got = append(got, fmt.Sprint(r.Name, scenarios))
		}
		if joined := strings.ReplaceAll(strings.Join(got, " "), " [", "["); joined != want || doc.Problems != nil {
			t.Errorf("%s: got %q %v, want %q", text, joined, doc.Problems, want)
		}
	}
}

func TestDeltaForms(t *testing.T) {
	for text, want := range map[string]string{
		"## 2. Added requirements (note)|### Requirement: A":                            "added A",
		"# ADDED|## Requirement: A|# MODIFIED|None.|# ADDED|## Requirement: B":          "added A, added B",
		"## 新增需求|### 需求: 甲|## 修改的需求|### 需求: 乙":                                          "added 甲, modified 乙",
		"## Requisitos añadidos|### Requisito: A":                                       "added A",
		"## ADDED Requirements|### Comfort|#### Requirement: A|### Safety|#### R2: B":   "added A, added R2: B",
		"## ADDED Requirements|### Alarm|It SHALL ring.":                                "added Alarm",
		"### MODIFIED Requirement: A|### REMOVED: B":                                    "modified A, removed B",
		"## REMOVED Requirements|- Door code|  - why|- **Reason**: old|- No retries":    "removed Door code, removed No retries",
		"## REMOVED Requirements|- `### Requirement: A`|### B|- not a name":             "removed A, removed B",
		"## REMOVED Requirements|- None|## RENAMED Requirements|_No renames._":          "",
		"## RENAMED Requirements|- FROM: `### Requirement: A`|- TO: `### REQ-1: B`":     "renamed A>REQ-1: B",
		"## RENAMED Requirements|**FROM:** A|**TO:** B|- `C` → `D`":                     "renamed A>B, renamed C>D",
		"## RENAMED Requirements|### Requirement: A -> B|Because x -> y.":               "renamed A>B",
		"## RENAMED Requirements|### Requirement: B|- FROM: A|- TO: B":                  "renamed A>B",
		"# X|## Purpose|p|## Requirements|### Requirement: A":                           "added A",
		"## ADDED Requirements|### Requirement: A|## Ideas|### Requirement: B":          "added A outside_section@4",
		"## ADDED Requirements|### Requirement: A|```|## REMOVED Requirements|- B":      "added A unclosed_fence@3",
		"## ADDED Requirements|### R1: A|```|### R2: B|```go|x|```":                     "added R1: A unclosed_fence@3",
		"## ADDED Requirements|<!-- note|### Requirement: A":                            "unclosed_comment@2",
		"## ADDED Requirements|**Requirement: A**|It SHALL.":                            "not_a_heading@2",
		"## MODIFIED Requirements|The locker SHALL hold for 7 days.":                    "no_requirement@1",
		"## REMOVED Requirements|The door code goes.":                                   "no_requirement@2",
		"## REMOVED Requirements|None. These stay:||- A":                                "",
		"## REMOVED Requirements|- A|Migration: use these:|- B":                         "removed A",
		"## REMOVED Requirements|These go:|- A|Reason: old|- B|- No requirements else":  "removed A, removed B",
		"### [REMOVED] Requirement: A|### Requirement: B (MODIFIED)":                    "removed A, modified B",
		"## ADDED Requirements|### Light|It shall shine.||**REMOVED Requirements**|- A": "added Light, removed A",
		"## ADDED Requirements|- **FR-1**: It MUST ring.|### Requirement: A":            "added A no_requirement@1",
		"## MODIFIED Requirements|### Requirement: A|#### REMOVED Scenarios|- s":        "modified A removed_scenario@3",
		"## RENAMED Requirements|- `A` → `B` (clearer)":                                 "renamed A>B",
		"## RENAMED Requirements|### Requirement: A -> B|It SHALL differ.":              "renamed A>B bad_rename@2",
		"## RENAMED Requirements|- FROM: A":                                             "bad_rename@2",
		"## ADDED Requirements|### Requirement: A|### Requirement: a":                   "added A, added a duplicate_requirement@3",
		"## MODIFIED Requirements|### Requirement: A|## REMOVED Requirements|- A":       "modified A, removed A contradiction@2",
		"## ADDED Requirements|### Requirement: A|<<<<<<< HEAD|x|=======|>>>>>>> next":  "added A conflict_marker@3 conflict_marker@6",
	} {
		delta := spec.ParseDelta(lines(text))
		var got []string
		for _, o := range delta.Operations {
			got = append(got, strings.TrimSuffix(fmt.Sprintf("%s %s>%s", o.Op, o.Name, o.To), ">"))
		}
		if joined := strings.TrimSpace(strings.Join(got, ", ") + " " + findings(delta.Problems)); joined != want {
			t.Errorf("%s:\n got %q\nwant %q", text, joined, want)
		}
	}
}

func TestOneFileForSeveralDomains(t *testing.T) {
	var got []string
	for _, d := range spec.ParseDeltas(lines("# Delta for Till|## ADDED Requirements|### R1: A|# Delta for locker|## REMOVED Requirements|- B")) {
		got = append(got, d.Subject+" "+d.Operations[0].Name)
	}
	if want := []string{"till R1: A", "locker B"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNotes(t *testing.T) {
	for text, want := range map[string]string{
		"New.|(Previously: old.)":                  "New.",
		"New.||(Previously: a (b)|and c)||More.":   "New.||More.",
		"New (Previously: old), and more.":         "New (Previously: old), and more.",
		"New. (Previously: old)|More.":             "New.|More.",
		"- THEN it shows $8 (previously: $10)":     "- THEN it shows $8 (previously: $10)",
		"It shows \"$8|(previously: $10)\" there.": "It shows \"$8|(previously: $10)\" there.",
		"(Previously: a :(|- WHEN b)":              "- WHEN b)",
		"So:||    (Previously: x)":                 "So:||    (Previously: x)",
		"New.|*(previously: old)*|More.":           "New.|More.",
		"- a|- (Previously: b)|- c":                "- a|- c",
		"(Previously: old)|New.":                   "New.",
		"New.|(Previously: never closed|More.":     "New.|More.",
		"Write `(Previously: x)` under it.":        "Write `(Previously: x)` under it.",
		"```|(Previously: x)|```":                  "```|(Previously: x)|```",
		"A file (previously saved) SHALL reopen.":  "A file (previously saved) SHALL reopen.",
	} {
		if got, _ := spec.CutNotes(lines(text)); got+"\n" != lines(want) {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestNames(t *testing.T) {
	for _, c := range []struct {
		a, b            string
		same, resembles bool
	}{
		{"Door  Code", "door code", true, true},
		{"`Café` “x”", "Cafe\u0301 \"x\"", true, true},
		{"REQ-1: Export", "Export", false, true},
		{"Export (CSV)", "Export", false, true},
		{"Export (CSV)", "Export (JSON)", false, false},
		{"REQ-1: Export", "REQ-2: Export", false, false},
		{"C", "C#", false, false},
	} {
		a, b := spec.SplitName(c.a), spec.SplitName(c.b)
		if (a == b) != c.same || a.Resembles(b) != c.resembles {
			t.Errorf("%q and %q: same %v, resembles %v", c.a, c.b, a == b, a.Resembles(b))
		}
	}
}

func TestTasks(t *testing.T) {
	for text, want := range map[string]string{
		"- [x] a|```|- [ ] sample|```":                                  "1/1",
		"- [x] a|<!--|- [ ] later|-->":                                  "1/1",
		"- [x] a||Like so:||    - [ ] sample":                           "1/1",
		"- [x] a|        - [ ] nested":                                  "1/2",
		"## One||    - [ ] indented|* [X] b":                            "1/2",
		"- [x] a|- [~] b":                                               "1/2",
		"- [x] a|- [WIP] b":                                             "1/2",
		"- [x] a|1) [ ] b":                                              "1/2",
		"-[x] a|+ [] b|> - [ ] c|• [ x ] d":                             "2/4",
		"- [x] a|- [the guide](g.md)|- [^1] n":                          "1/1",
		"- [x] a|- **[ ] b**|- 1.2 [ ] c|- \\[ ] d|### [x] e|- [1] ref": "2/5",
		"1. no boxes":                                                   "0/0 no_tasks@1",
		"- [x] a|```|- [ ] b":                                           "1/1 unclosed_fence@2",
	} {
		tasks, problems := spec.ParseTasks(lines(text))
		if got := strings.TrimSpace(fmt.Sprintf("%d/%d %s", tasks.Done(), len(tasks), findings(problems))); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	for text, want := range map[string]string{
		"Verdict: PASS|0 tests FAIL, and nothing is CRITICAL.":             "",
		"## Final Verdict||### ✅ **PASS WITH WARNINGS**":                   "",
		"```yaml|verdict: pass_with_warnings|critical_findings: []|```|x":  "",
		"---|verdict: pass|---|## CRITICAL|- None|## WARNING|- slow":       "",
		"# R|**Status: PASS**|## Security|Status: failed login is logged":  "",
		"**Verdict**: No concerns here.|## Verdict|PASS":                   "",
		"Previous verdict: FAIL|Verdict: ~~FAIL~~ PASS":                    "",
		"Verdict: PASS|## Previous verification|Verdict: FAIL":             "",
		"Verdict: PASS|**CRITICAL** (must fix):|**WARNING**: slow":         "",
		"Verdict: PASS|### CRITICAL|No critical issues.|### Critical path": "",
		"Verdict: PASS|### CRITICAL|- Lockout (RESOLVED)":                  "",
		"## 结论|通过": "",
		"Verdict: FAIL → PASS|### CRITICAL-1: Leak|Status: fixed":           "",
		"Verdict: PASS|## Critical Issues Found|- None of it can be undone": "critical_issue@3",
		"Verdict: PASS|- [CRITICAL] A leak, which must be FIXED":            "critical_issue@2",
		"Verdict: PASS|### CRITICAL-1: Leak|It leaks.":                      "critical_issue@2",
		"Verdict: PASS → FAIL":                                              "verification_failed@1",
		"## Verdict|PASS: 3, FAIL: 7":                                       "no_verdict@2",
		"Verdict: PASS|## Verdict (second run)|Regressions found":           "no_verdict@3",
		"Verdict: PASS|## After the original run|Verdict: FAIL":             "verdicts_disagree@3",
		"All tests PASS.":                                                          "no_verdict@1",
		"```|Verdict: PASS|```":                                                    "no_verdict@1",
		"## Verdict|PASS / FAIL":                                                   "no_verdict@2",
		"Status: PASS|## Verdict|Looks doubtful":                                   "no_verdict@3",
		"x||## Verdict|❌ FAIL":                                                     "verification_failed@4",
		"Verdict: NOT READY":                                                       "verification_failed@1",
		"Verdict: FAIL|Final verdict: PASS":                                        "verdicts_disagree@1",
		"Verdict: PASS|### CRITICAL|- No test covers the lockout":                  "critical_issue@3",
		"Verdict: PASS|### CRITICAL|- Lockout (RESOLVED)|- Data loss":              "critical_issue@4",
		"Verdict: PASS|### CRITICAL|- 0-byte uploads crash the server":             "critical_issue@3",
		"Verdict: PASS|### CRITICAL|- No validation issue is reported to the user": "critical_issue@3",
		"Verdict: PASS|### CRITICAL|None, but the lockout is untested":             "critical_issue@3",
		"Verdict: PASS|### CRITICAL|No issues are logged for a refund":             "critical_issue@3",
		"Verdict: PASS|### CRITICAL|- None|- Data loss":                            "critical_issue@4",
		"Verdict: PASS|### CRITICAL|None. Both earlier ones are mended.":           "",
		"Verdict: PASS|Critical issues: 0 (2 before)":                              "",
		"Verdict: PASS for the API, FAIL for the UI":                               "verification_failed@1",
		"Verdict: pass on Linux but fails on Windows":                              "verification_failed@1",
		"Verdict: PASS (was FAIL), with 0 FAILED":                                  "",
		"Verdict: PASS|Critical findings: 2":                                       "critical_issue@2",
	} {
		if got := findings(spec.CheckReport(lines(text))); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	table := "| Verdict | FAIL |\n| 1 | CRITICAL | A leak |\n| CRITICAL | 0 | none at all |\n| 2 | CRITICAL | A gap (fixed) |\n"
	if got := findings(spec.CheckReport(table)); got != "verification_failed@1 critical_issue@2" {
		t.Errorf("a table row: got %q", got)
	}
}
