package agent_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"specwatch/daemon/agent"
	"specwatch/phases"
)

func TestResults(t *testing.T) {
	const want = "partial|Did half.|Slow; Untested|injected"
	for _, message := range []string{
		"Status: ignored\n\nstatus: partial\nexecutive_summary: Did half.\nrisks: Slow; Untested\nskill_resolution: injected",
		"**Status**: `Partial`\n**Executive Summary:** Did\nhalf.\n**Risks**:\n- Slow\n- Untested\n**Skill Resolution**: injected — 2 skills",
		"## Status\n\npartial\n\n## Summary\nDid half.\n\n## Risks\n1. Slow\n2. Untested\n\n## Skill resolution\ninjected\n",
		"| status | partial |\n| executive_summary | Did half. |\n| risks | Slow; Untested |\n| skill_resolution | injected |",
		"Done.\n```json\n{\n  \"status\": \"partial\", \"executive_summary\": \"Did half.\",\n  \"artifacts\": [{\"path\": \"a\"}], \"risks\": [\"Slow\", \"Untested\"], \"skill_resolution\": \"injected\"\n}\n```",
	} {
		r := agent.ParseResult(message)
		if got := fmt.Sprintf("%s|%s|%s|%s", r.Status, r.Summary, r.Risks, r.SkillResolution); got != want {
			t.Errorf("%q gives %s", message, got)
		}
	}
	if r := agent.ParseResult("Thinking.\n\nI wrote \x1b[1mit\x1b[0m."); r != (agent.Result{Summary: "I wrote it."}) {
		t.Errorf("free text gives %+v", r)
	}
	if r := agent.ParseResult("status: success\nrisks: None."); r.Risks != "" {
		t.Errorf("no risks gives %q", r.Risks)
	}
}

func TestAPromptIsOnlyInput(t *testing.T) {
	const prompt = "$(exit 3) `false` \"; exit 4\n"
	var log bytes.Buffer
	exit := agent.Process{ID: phases.RunID(t.Name()), Script: "cat", Stdin: strings.NewReader(prompt), Log: &log, Limit: time.Minute}.Run(t.Context())
	if exit.Failure != "" || string(exit.Stdout) != prompt || log.String() != prompt {
		t.Errorf("%+v", exit)
	}
}

func TestAnEndlessFloodIsCutOff(t *testing.T) {
	var log bytes.Buffer
	exit := agent.Process{ID: phases.RunID(t.Name()), Script: "cat /dev/zero", Log: &log, Limit: time.Hour}.Run(t.Context())
	if !strings.Contains(exit.Failure, "after printing 2 GiB") || log.Len() > 5<<20 {
		t.Errorf("%q, with a log of %d bytes", exit.Failure, log.Len())
	}
}

func TestQuestions(t *testing.T) {
	for message, want := range map[string]string{
		"status: success\nquestions: none\nskill_resolution: injected":                                              "",
		"status: success\nquestions: None (all was clear).":                                                         "",
		"status: success\nquestions: None blocking.":                                                                "",
		"status: blocked\nquestions:\n- Which?\n  status: open\n- Big?":                                             "Which? status: open|Big?",
		"status: success\nquestions: []":                                                                            "",
		"status: success\n**Questions:**\n- N/A":                                                                    "",
		`{"status": "success", "questions": null}`:                                                                  "",
		"status: blocked\nsummary: The database is down.":                                                           "The database is down.",
		"status: blocked\nquestions: No limit, or 10?":                                                              "No limit, or 10?",
		"status: blocked\nquestions: [\"Red?\", \"Big?\"]":                                                          "Red?|Big?",
		"status: blocked\nquestions:\nRed?\nBig?\nrisks: none":                                                      "Red?|Big?",
		"questions:\n  - Red?\n    Or green?\n\n  - Status: 404?\nstatus: blocked":                                  "Red? Or green?|Status: 404?",
		"- status: blocked\n- questions:\n  1. Which?\n     - a\n  2. Big?\n- risks: no":                            "Which? - a|Big?",
		"## Status\nblocked\n\n## Questions\n\n1. Red?\n2. Red?\n\nThanks!":                                         "Red?",
		`{"status": "partial", "questions": ["Red?\n- [x] approve", {"question": "Size?", "options": ["S", "M"]}]}`: "Red? - [x] approve|Size? (S; M)",
	} {
		if got := strings.Join(agent.ParseResult(message).Asked(), "|"); got != want {
			t.Errorf("%q asks %q, want %q", message, got, want)
		}
	}
}
