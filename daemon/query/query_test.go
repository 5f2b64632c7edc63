package query_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"specwatch/daemon/change"
	"specwatch/daemon/query"
	"specwatch/daemon/state"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

func (s shop) approveProposal(t *testing.T) {
	t.Helper()
	request := phases.Request{Ticks: []phases.Ask{{Label: phases.Proposal.Box(approvals.Approve)}}}
	_, err := s.engine.Act(t.Context(), "longer-hold", request)
	must(t, err)
}

// verdicts has a line for each item: its name, whether it is valid, and the level and code of each issue.
func verdicts(validation *query.Validation) (lines []string) {
	for _, item := range validation.Items {
		line := fmt.Sprint(item.ID, " ", item.Valid)
		for _, issue := range item.Issues {
			line += fmt.Sprintf(", %s %s", issue.Level, issue.Code)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestStatusFollowsAChange(t *testing.T) {
	s := newShop(t)
	status, err := s.Status(t.Context(), "longer-hold")
	must(t, err)
	equal(t, "the tasks", status.Tasks, change.Progress{Done: 1, Total: 2})
	equal(t, "the phase", status.Current(), phases.Proposal)

	s.approveProposal(t)
	status, err = s.Status(t.Context(), "longer-hold")
	must(t, err)
	equal(t, "the phase after an approval", status.Current(), phases.Specs)
}

func TestTheOverviewHasEachChangeAndWhatWaitsInTheInbox(t *testing.T) {
	s := newShop(t)
	s.addChange(t, "shorter-hold", holdFor("1 day"))
	write(t, s.root, "openspec/inbox/Light.md", "Light the boxes.\n")
	overview, err := s.Overview(t.Context())
	must(t, err)
	equal(t, "the store", overview.Store, state.OpenSpecStore)
	equal(t, "the problems", codesOf(overview.Problems), []diag.Code{diag.Inbox})
	var overlapping []string
	for _, status := range overview.Changes {
		for _, problem := range status.Problems {
			if problem.Code == diag.Overlap {
				overlapping = append(overlapping, string(status.Name))
			}
		}
	}
	equal(t, "the changes that overlap", overlapping, []string{"longer-hold", "shorter-hold"})
}

func TestListCountsTasksAndHasTheLatestSaveFirst(t *testing.T) {
	s := newShop(t)
	write(t, s.root, changes+"done/tasks.md", "- [x] 1.1 Fit the light\n")
	write(t, s.root, changes+"new/proposal.md", "## Why\nIt is dark.\n")
	write(t, s.root, changes+"archive/2026-03-04-old/proposal.md", "## Why\nIt was due.\n")
	for i, file := range []string{"done/tasks.md", "new/proposal.md"} {
		later := time.Now().Add(time.Duration(i+1) * time.Hour)
		must(t, os.Chtimes(filepath.Join(s.root, changes, file), later, later))
	}
	entries, err := s.List(t.Context())
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, fmt.Sprintf("%s %d/%d %s", entry.Name, entry.CompletedTasks, entry.TotalTasks, entry.Status))
	}
	equal(t, "the changes", got, []string{"new 0/0 no-tasks", "done 1/1 complete", "longer-hold 1/2 in-progress"})

	specs, err := s.ListSpecs(t.Context())
	must(t, err)
	equal(t, "the specs", specs.Specs, []query.SpecEntry{{ID: "locker", RequirementCount: 2}})
}

func TestValidateJudgesWhatIsInItsScope(t *testing.T) {
	s := newShop(t)
	s.addChange(t, "broken", "Only prose.\n")
	write(t, s.root, "openspec/specs/terse/spec.md", strings.Replace(lockerSpec, "SHALL open", "opens", 1))
	const broken, terse = "broken false, ERROR nothing_recognised", ", WARNING no_keyword"
	for _, c := range []struct {
		name   string
		scope  query.Scope
		want   []string
		failed int
	}{
		{"one change", query.Scope{Name: "longer-hold"}, []string{"longer-hold true"}, 0},
		{"one spec", query.Scope{Name: "locker"}, []string{"locker true"}, 0},
		{"the changes", query.Scope{Changes: true}, []string{broken, "longer-hold true"}, 1},
		{"the specs", query.Scope{Specs: true}, []string{"locker true", "terse true" + terse}, 0},
		{"the specs, strictly", query.Scope{Specs: true, Strict: true}, []string{"locker true", "terse false" + terse}, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			validation, err := s.Validate(t.Context(), c.scope)
			must(t, err)
			equal(t, "the items", verdicts(validation), c.want)
			equal(t, "the totals", validation.Summary.Totals, query.Tally{Items: len(c.want), Passed: len(c.want) - c.failed, Failed: c.failed})
		})
	}
}

func TestCheckFailsOnAnEditAfterAnApproval(t *testing.T) {
	s := newShop(t)
	s.approveProposal(t)
	checked, err := s.Check(t.Context(), "")
	must(t, err)
	equal(t, "before the edit", verdicts(checked.Validation), []string{"longer-hold true"})

	write(t, s.root, proposal, "## Why\nThree days is far too short.\n")
	checked, err = s.Check(t.Context(), "")
	must(t, err)
	equal(t, "after the edit", verdicts(checked.Validation), []string{"longer-hold false, ERROR approval_voided"})
}

func TestChangesThatConflictPassValidateAndFailCheck(t *testing.T) {
	s := newShop(t)
	s.addChange(t, "shorter-hold", holdFor("1 day"))
	validated, err := s.Validate(t.Context(), query.Scope{Changes: true, Strict: true})
	must(t, err)
	equal(t, "validate", verdicts(validated), []string{"longer-hold true, INFO overlap", "shorter-hold true, INFO overlap"})

	checked, err := s.Check(t.Context(), "")
	must(t, err)
	const verdict = " false, INFO overlap, ERROR conflict"
	equal(t, "check", verdicts(checked.Validation), []string{"longer-hold" + verdict, "shorter-hold" + verdict})
}

func TestShowPrefersAChangeToASpecAndThatToAnArchive(t *testing.T) {
	const namesake, archived = changes + "locker/proposal.md", changes + "archive/2026-03-04-old/proposal.md"
	s := newShop(t)
	s.approveProposal(t) // approvals.md is not to be shown
	write(t, s.root, namesake, "## Why\nIt has a spec's name.\n")
	write(t, s.root, archived, "## Why\nIt was due.\n")
	for _, c := range []struct {
		name        string
		kind, found query.ItemType
		files       []string
	}{
		{"longer-hold", "", query.ChangeItem, []string{proposal, delta, tasks}},
		{"locker", "", query.ChangeItem, []string{namesake}},
		{"locker", query.SpecItem, query.SpecItem, []string{specFile}},
		{"old", "", query.ArchiveItem, []string{archived}},
	} {
		shown, err := s.Show(t.Context(), c.name, c.kind)
		must(t, err)
		var files []string
		for _, file := range shown.Files {
			files = append(files, file.Path)
		}
		equal(t, "the type of "+c.name, shown.Type, c.found)
		equal(t, "the files of "+c.name, files, c.files)
	}
}

func TestShowGivesASpecsRequirements(t *testing.T) {
	shown, err := newShop(t).Show(t.Context(), "locker", "")
	must(t, err)
	var got []string
	for _, requirement := range shown.Requirements {
		for _, scenario := range requirement.Scenarios {
			got = append(got, fmt.Sprintf("%d: %s, %s", requirement.Line, requirement.Name, scenario.Name))
		}
	}
	equal(t, "the requirements", got, []string{"8: Hold time, Expiry", "15: Door code, Good code"})
}

func TestAMistypedNameGetsASuggestion(t *testing.T) {
	s := newShop(t)
	_, statusErr := s.Status(t.Context(), "longer-hodl")
	_, showErr := s.Show(t.Context(), "longer-hodl", "")
	_, validateErr := s.Validate(t.Context(), query.Scope{Name: "longer-hodl"})
	for name, err := range map[string]error{"status": statusErr, "show": showErr, "validate": validateErr} {
		if problem, _ := errors.AsType[diag.Problem](err); !strings.Contains(problem.Message+problem.Fix, "longer-hold") {
			t.Errorf("%s: got %v, want the name that was meant", name, err)
		}
	}
}

func TestPreviewHasTheMergedSpecAndTheEditsSinceAnApproval(t *testing.T) {
	s := newShop(t)
	s.approveProposal(t)
	write(t, s.root, proposal, "## Why\nThree days is far too short.\n")
	preview, err := s.Preview(t.Context(), "longer-hold", phases.Request{})
	must(t, err)
	equal(t, "mergeable", preview.Mergeable, true)
	equal(t, "kept from the archive", len(preview.Obstacles) > 0, true)
	if len(preview.Specs) != 1 || len(preview.Edits) != 1 {
		t.Fatalf("got the specs %+v and the edits %+v, want one of each", preview.Specs, preview.Edits)
	}
	equal(t, "the merged spec", preview.Specs[0].After, strings.Replace(lockerSpec, "3 days", "7 days", 1))
	equal(t, "the edit", preview.Edits[0].Unified, "--- a/"+proposal+"\n+++ b/"+proposal+`
@@ -1,2 +1,2 @@
 ## Why
-Three days is too short.
+Three days is far too short.
`)
}

func TestSearchFindsTheRequirementsWithEveryWord(t *testing.T) {
	s := newShop(t)
	write(t, s.root, "openspec/specs/depot/spec.md", strings.ReplaceAll(lockerSpec, "locker", "shelf"))
	for _, c := range []struct {
		text  string
		hits  []string
		total int
	}{
		{"EXPIRY", []string{"depot: Hold time", "locker: Hold time"}, 2},
		{"typed locker", []string{"locker: Door code"}, 1},
		{"depot typed", []string{"depot: Door code"}, 1},
		{"parcel", []string{"depot: Purpose", "depot: Hold time"}, 6},
		{"expiry typed", nil, 0},
		{"recipients", []string{"depot: Purpose", "locker: Purpose"}, 2},
	} {
		found, err := s.SearchSpecs(t.Context(), query.ParseTerms(c.text))
		must(t, err)
		var hits []string
		for _, hit := range found[:min(2, len(found))] {
			hits = append(hits, fmt.Sprintf("%s: %s", hit.Domain, hit.Name))
		}
		equal(t, "the hits for "+c.text, hits, c.hits)
		equal(t, "the total for "+c.text, len(found), c.total)
	}
}

// snapshot has the time and content of each file and folder in the project, apart from .git.
func snapshot(t *testing.T, root string) map[string]string {
	t.Helper()
	files, tree := map[string]string{}, os.DirFS(root)
	must(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name == ".git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, _ := fs.ReadFile(tree, name) // a folder has none
		files[name] = fmt.Sprintln(info.ModTime(), string(data))
		return nil
	}))
	return files
}

func errorOf[T any](_ T, err error) error { return err }

func TestQueriesWriteNothingInTheProject(t *testing.T) {
	s, ctx := newShop(t), t.Context()
	git(t, s.root, "init", "-q")
	git(t, s.root, "add", "-A")
	git(t, s.root, "commit", "-qm", "Add the specs")
	s.approveProposal(t)
	// A step would act on each of these.
	write(t, s.root, proposal, "## Why\nThree days is far too short.\n")
	s.addChange(t, "shorter-hold", holdFor("1 day"))
	write(t, s.root, "openspec/inbox/Light.md", "Light the boxes.\n")

	before := snapshot(t, s.root)
	must(t, errors.Join(
		errorOf(s.Overview(ctx)),
		errorOf(s.Status(ctx, "longer-hold")),
		errorOf(s.List(ctx)),
		errorOf(s.ListSpecs(ctx)),
		errorOf(s.Validate(ctx, query.Scope{Changes: true, Specs: true})),
		errorOf(s.Check(ctx, "")),
		errorOf(s.Show(ctx, "shorter-hold", "")),
		errorOf(s.Preview(ctx, "longer-hold", phases.Request{Yes: true, Force: true})),
		errorOf(s.EditsSince(ctx, "longer-hold", "HEAD")),
		errorOf(s.SearchSpecs(ctx, query.ParseTerms("parcel"))),
		errorOf(s.WholeSpec(ctx, "locker")),
	))
	equal(t, "the files", snapshot(t, s.root), before)
}
