package state_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"specwatch/daemon/state"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// changeFile is where the first release kept the state of the change longer-hold.
const changeFile = "changes/longer-hold-bf08f5469c13.json"

// changeV1 is what testdata/change-v1.json says. That file has every field that the first release wrote.
func changeV1() state.ChangeState {
	run := phases.RunRecord{
		Active: &phases.ActiveRun{
			ID: "run-1", Started: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC), Worker: "codex", Stopping: true,
			Start: phases.Start{
				Artifact: "before", Modified: time.Date(2026, 3, 4, 5, 0, 0, 0, time.UTC), TasksDone: 3, Repair: true,
			},
		},
		Attempts: 2, Failure: "timed out", Situation: "situation", Notes: "Stream the rows", Wrote: "wrote",
		Summary: "Half done", Risks: "Slow", Log: "apply.log", Tokens: 1234, Cost: 0.25,
	}
	return state.ChangeState{
		Live:              true,
		Ticks:             []approvals.Tick{{Label: phases.Proposal.Box(approvals.Approve), Digest: "tick", By: "Ada"}},
		Used:              []spec.Digest{"used"},
		Typed:             []approvals.Tick{{Label: phases.Design.Box(approvals.Skip), Digest: "typed"}},
		ApprovedOnce:      []phases.ID{"proposal"},
		Sources:           map[phases.ID]map[phases.ID]spec.Digest{"tasks": {"specs": "basis"}},
		Runs:              map[phases.ID]phases.RunRecord{"apply": run},
		RunsSinceDecision: 5,
		Checks:            &phases.Checks{Subject: "subject", Code: "code", Failure: "make test failed", Output: "1 of 9 failed"},
		Repairs:           1,
		ReportIsOld:       true,
		Seen:              state.Fingerprint{"proposal.md": "seen"},
		GitActivity:       "stamp",
		ReflogPosition:    4096,
		Shelved:           "shelved",
		ApprovedAt:        map[phases.ID]history.Hash{"proposal": "approved"},
		Parked:            true,
		Announced:         state.Announced{"specs": "blocked"},
		FromInbox:         &state.InboxFile{Path: "openspec/inbox/Longer hold.md", Digest: "dropped"},
	}
}

func TestAChangeStateOfTheFirstReleaseLoadsWhole(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, changeFile, read(t, "testdata", "change-v1.json"))
	got, err := state.Load[state.ChangeState](disk.At(dir), state.ChangeFile("longer-hold"))
	must(t, err)
	equal(t, "the state", got, changeV1())
}

func TestAChangeStateIsSavedAsTheFirstReleaseSavedIt(t *testing.T) {
	dir := t.TempDir()
	must(t, changeV1().Save(disk.At(dir), "longer-hold"))
	equal(t, "the file", read(t, dir, changeFile), strings.TrimSpace(read(t, "testdata", "change-v1.json")))

	loaded, err := state.LoadChange(disk.At(dir), "longer-hold")
	must(t, err)
	equal(t, "what is loaded", loaded.Local, changeV1().Local)
}

func TestStateOfANewerFormatIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		"the same shape": `{"version": 2, "data": {"live": true}}`,
		"another shape":  `{"version": 2, "data": ["live"]}`,
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, changeFile, text)
			loaded, err := state.LoadChange(disk.At(dir), "longer-hold")
			wantCode(t, err, diag.NewerFormat)
			equal(t, "live", loaded.Live, false)
			_, err = state.Load[state.ChangeState](disk.At(dir), changeFile)
			wantCode(t, err, diag.NewerFormat)
		})
	}
}

func TestAGarbledChangeStateCountsAsNone(t *testing.T) {
	for name, text := range map[string]string{
		"empty":           "",
		"not JSON":        "\x00\x00\x00",
		"cut short":       `{"version": 1, "data": {"live": true, "ti`,
		"one wrong field": `{"version": 1, "data": {"live": true, "spent": "five"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, changeFile, text)
			loaded, err := state.LoadChange(disk.At(dir), "longer-hold")
			must(t, err)
			equal(t, "the state", loaded.Local, phases.Local{})
			// Or no step could ever replace it.
			must(t, loaded.ExpectUnchanged(disk.At(dir), "longer-hold"))
		})
	}
}

func TestASaveSinceTheLoadIsNoticed(t *testing.T) {
	d := disk.At(t.TempDir())
	for _, stamp := range []string{"the first save", "a later save"} {
		loaded, err := state.LoadChange(d, "longer-hold")
		must(t, err)
		must(t, loaded.ExpectUnchanged(d, "longer-hold"))
		must(t, state.ChangeState{GitActivity: stamp}.Save(d, "longer-hold"))
		if err := loaded.ExpectUnchanged(d, "longer-hold"); !errors.Is(err, disk.ErrChanged) {
			t.Errorf("after %s: got %v, want ErrChanged", stamp, err)
		}
	}
}

func TestNamesWithOneSlugHaveFilesOfTheirOwn(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []openspec.Name{"longer-hold", "Longer-Hold", "longer hold", "longer/hold"} {
		file := state.ChangeFile(name)
		if seen[strings.ToLower(file)] || !state.IsChangeFile(file) {
			t.Errorf("%q has the file %s", name, file)
		}
		seen[strings.ToLower(file)] = true
	}
}

func TestFingerprintsDifferInAddedEditedAndRemovedFiles(t *testing.T) {
	before := state.Fingerprint{"same.md": "1", "edited.md": "2", "removed.md": "3"}
	after := state.Fingerprint{"same.md": "1", "edited.md": "4", "added.md": "5"}
	equal(t, "the differences", before.Differences(after), []string{"added.md", "edited.md", "removed.md"})
}
