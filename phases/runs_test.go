package phases_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

const (
	report       = openspec.VerifyReportFile
	passing      = "Verdict: PASS\n"
	failing      = "Verdict: FAIL\n"
	delta        = "specs/a/spec.md"
	invalidDelta = "## MODIFIED Requirements\n### Requirement: A\n### Requirement: A\n"
)

// withAgents gives just those phases an agent.
func (d *desk) withAgents(ids ...phases.ID) *desk {
	d.Helper()
	d.Agents = ids
	return d.decide()
}

// proposed is a change with an approved proposal, and nothing else.
func proposed(t *testing.T) *desk {
	return newDesk(t, "proposal.md", "Why.").tick("approve proposal").decide()
}

// approved is a change with an approved plan of that many tasks, none of them done.
func approved(t *testing.T, tasks int) *desk {
	d := newDesk(t, planned...).save("tasks.md", taskList(tasks, 0)).decide()
	return d.tick("approve proposal", "approve specs", "approve design", "approve tasks").decide()
}

// implemented is a change whose tasks are all done.
func implemented(t *testing.T) *desk {
	return approved(t, 1).save("tasks.md", taskList(1, 1)).decide()
}

// tested is an implemented change in a project that has build and test commands.
func tested(t *testing.T) *desk {
	d := implemented(t)
	d.Commands = "make test"
	return d.decide()
}

func taskList(count, done int) string {
	var list strings.Builder
	for i := range count {
		mark := " "
		if i < done {
			mark = "x"
		}
		fmt.Fprintf(&list, "- [%s] Task %d\n", mark, i+1)
	}
	return list.String()
}

// handsOut holds that the jobs are just these: each a phase, or "commands".
func (d *desk) handsOut(want ...phases.ID) *desk {
	d.Helper()
	var got []phases.ID
	for _, job := range d.last.Jobs {
		if job.RunsCommands {
			got = append(got, commands)
		} else {
			got = append(got, job.Node.ID)
		}
	}
	if !slices.Equal(got, want) {
		d.Fatalf("the jobs are %v, want %v:\n%s", got, want, d.text())
	}
	return d
}

const commands phases.ID = "commands"

func (d *desk) job(id phases.ID) phases.Job {
	d.Helper()
	i := slices.IndexFunc(d.last.Jobs, func(job phases.Job) bool { return job.Node.ID == id })
	if i < 0 {
		d.Fatalf("no job for %s:\n%s", id, d.text())
	}
	return d.last.Jobs[i]
}

// begin starts the job that a phase has been handed.
func (d *desk) begin(id phases.ID) *desk {
	d.Helper()
	job := d.job(id)
	active := phases.ActiveRun{ID: phases.RunID(d.clock.String()), Worker: "robot"}
	if job.RunsCommands {
		active.Worker = phases.Commands
	}
	d.Local.Begin(job, active, "run.log")
	return d.decide().is(id, phases.Running)
}

func (d *desk) end(id phases.ID, ending phases.Ending) *desk {
	d.Helper()
	ending.Phase = id
	d.Ended = &ending
	return d.decide()
}

// run has an agent do a phase's job, save some files and exit without trouble.
func (d *desk) run(id phases.ID, files ...string) *desk {
	d.Helper()
	d.begin(id)
	for pair := range slices.Chunk(files, 2) {
		d.save(pair[0], pair[1])
	}
	return d.end(id, phases.Ending{})
}

// runCommands runs the build and test commands. They pass if failure is "".
func (d *desk) runCommands(failure string) *desk {
	d.Helper()
	d.handsOut(commands)
	checks := &phases.Checks{Subject: d.job(phases.Verify).ChecksSubject, Failure: failure, Output: "the output"}
	return d.begin(phases.Verify).end(phases.Verify, phases.Ending{Checks: checks})
}

func (d *desk) hasFailure(id phases.ID, want string) *desk {
	d.Helper()
	if got := d.Local.Runs[id].Failure; got != want {
		d.Fatalf("the failure of %s is %q, want %q", id, got, want)
	}
	return d
}

func (d *desk) records(text string) *desk {
	d.Helper()
	if !slices.ContainsFunc(d.last.Events, func(e phases.Event) bool { return e.Text == text }) {
		d.Fatalf("no event %q in %v", text, d.last.Events)
	}
	return d
}

func hasCode(problems diag.Problems, code diag.Code) bool {
	return slices.ContainsFunc(problems, func(p diag.Problem) bool { return p.Code == code })
}

func TestWhichJobIsHandedOut(t *testing.T) {
	type ids = []phases.ID
	with := func(files ...string) func(*testing.T) *desk {
		return func(t *testing.T) *desk { return newDesk(t, files...) }
	}
	everyPhase := ids{
		phases.Explore, phases.Proposal, phases.Specs, phases.Design, phases.Tasks, phases.Apply, phases.Verify, phases.Archive,
	}
	for _, c := range []struct {
		name         string
		change       func(*testing.T) *desk
		agents, want ids
	}{
		{"an idea is explored", with("idea.md", "Lights?"), everyPhase, ids{phases.Explore}},
		{"an exploration is proposed from", with("explore.md", "Options."), everyPhase, ids{phases.Proposal}},
		{"there is nothing to propose from", with("proposal.md", ""), everyPhase, nil},
		{"a gate holds up what follows", with("proposal.md", "Why."), everyPhase, nil},
		{"specs and design go side by side", proposed, everyPhase, ids{phases.Specs, phases.Design}},
		{"only one phase has an agent", proposed, ids{phases.Design}, ids{phases.Design}},
		{"no phase has an agent", proposed, nil, nil},
		{"open tasks are applied", func(t *testing.T) *desk { return approved(t, 1) }, everyPhase, ids{phases.Apply}},
		{"finished tasks are verified", implemented, everyPhase, ids{phases.Verify}},
		{"the commands come before the agent", tested, everyPhase, ids{commands}},
		{"the commands need no agent", tested, nil, ids{commands}},
		{"the archive is no agent's", func(t *testing.T) *desk {
			return implemented(t).tick("approve archive").decide().is(phases.Archive, phases.Ready)
		}, ids{phases.Archive}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := c.change(t).withAgents(c.agents...).handsOut(c.want...)
			d.Local.Live = false
			d.decide().handsOut()
		})
	}
}

func TestAnErrorInTheProjectHoldsBackJobsButAWarningDoesNot(t *testing.T) {
	d := proposed(t)
	d.Problems = diag.Problems{diag.Warning(diag.BadConfig, 1, "odd", "")}
	d.withAgents(phases.Design).handsOut(phases.Design)
	d.Problems = diag.Problems{diag.Error(diag.BadConfig, 1, "broken", "")}
	d.decide().handsOut()
}

func TestUntrustedCommandsAreNotRun(t *testing.T) {
	d := tested(t)
	d.Untrusted = true
	d.withAgents(phases.Apply, phases.Verify).is(phases.Verify, phases.Blocked).handsOut().shows("specwatch trust", true)
}

func TestApplyIsGivenEightTasksAtATime(t *testing.T) {
	const count = 19
	d := approved(t, count).withAgents(phases.Apply)
	for _, batch := range []struct{ first, last, doneAfter int }{{1, 8, 8}, {9, 16, 9}, {10, 17, 17}, {18, 19, 19}} {
		var want []string
		for n := batch.first; n <= batch.last; n++ {
			want = append(want, fmt.Sprintf("Task %d (line %d)", n, n))
		}
		if got := d.job(phases.Apply).TaskLines(); !slices.Equal(got, want) {
			t.Fatalf("the batch is %q, want %q", got, want)
		}
		d.run(phases.Apply, "tasks.md", taskList(count, batch.doneAfter))
	}
	d.is(phases.Apply, phases.Done).handsOut()
}

func TestHowAnEndingIsJudged(t *testing.T) {
	const template = "# Design\n<!-- Say how. -->\n"
	trouble := phases.Ending{Trouble: "exited with 3"}
	for _, c := range []struct {
		name, wrote      string
		ending           phases.Ending
		state            phases.State
		outcome, failure string
	}{
		{"wrote it", "How.", phases.Ending{}, phases.Review, "finished", ""},
		{"wrote nothing", "", phases.Ending{}, phases.Failed, "failed", "robot wrote nothing new in design.md"},
		{"wrote a template", template, phases.Ending{}, phases.Failed, "failed", "robot wrote nothing new in design.md"},
		{
			"only said so", "", phases.Ending{HasResult: true, Report: phases.Report{Summary: "All done"}},
			phases.Failed, "failed", `robot wrote nothing new in design.md, and said "All done"`,
		},
		{"had trouble", "", trouble, phases.Failed, "failed", "robot exited with 3"},
		{"had trouble after writing", "How.", trouble, phases.Review, "finished", ""},
		{"was interrupted", "", phases.Ending{Interrupted: true, Trouble: "was killed"}, phases.Ready, "was interrupted", ""},
		{"was stopped", "", phases.Ending{Interrupted: true, Stopped: true}, phases.Failed, "was stopped", "robot was stopped"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := proposed(t).withAgents(phases.Design).begin(phases.Design).handsOut()
			if c.wrote != "" {
				d.save("design.md", c.wrote)
			}
			d.end(phases.Design, c.ending).is(phases.Design, c.state).hasFailure(phases.Design, c.failure)
			d.records("design: robot "+c.outcome).shows(`^- \[ \] retry design`, c.state == phases.Failed)
			d.shows("It may be unfinished: robot exited with 3", c.wrote != "" && c.ending.Trouble != "" && !c.ending.Interrupted)
			if runsAgain := len(d.last.Jobs) > 0; runsAgain != (c.state == phases.Ready) {
				t.Errorf("the jobs are %v", d.last.Jobs)
			}
		})
	}
}

func TestTasksThatTwoRunsLeaveOpenWaitForAPersonAndHoldUpNoOther(t *testing.T) {
	d := approved(t, 9).withAgents(phases.Apply).run(phases.Apply).run(phases.Apply)
	if tasks := d.last.Jobs[0].Tasks; len(tasks) != 1 || tasks[0].Line != 9 {
		t.Fatalf("the third run has %v", tasks)
	}
	d.run(phases.Apply).run(phases.Apply).is(phases.Apply, phases.Ready).handsOut().shows("left for you", true)
	if d.tick("retry apply").decide(); len(d.last.Jobs[0].Tasks) != 8 {
		t.Fatal(d.last.Jobs)
	}
}

func TestAnAgentThatTicksOneTaskARunGetsThemAll(t *testing.T) {
	d := approved(t, 5).withAgents(phases.Apply)
	for done := range 5 {
		d.run(phases.Apply, "tasks.md", taskList(5, done+1))
	}
	d.is(phases.Apply, phases.Done)
}

func TestTasksWithOneTextAreToldApart(t *testing.T) {
	d := approved(t, 1).save("tasks.md", strings.Repeat("- [ ] Run the tests\n", 4)).decide().tick("approve tasks").withAgents(phases.Apply)
	for range 4 {
		d.run(phases.Apply, "tasks.md", strings.Replace(d.files["tasks.md"].Text(), "[ ]", "[x]", 1))
	}
	d.is(phases.Apply, phases.Done)
}

func TestApplyFailsIfItCrashesAndTicksNoTask(t *testing.T) {
	d := approved(t, 2).withAgents(phases.Apply).run(phases.Apply, "tasks.md", taskList(2, 1))
	d.begin(phases.Apply).end(phases.Apply, phases.Ending{Trouble: "exited with 3"})
	d.is(phases.Apply, phases.Failed).hasFailure(phases.Apply, "robot exited with 3").handsOut()
	if !hasCode(d.last.Problems, diag.RunFailed) {
		t.Fatal(d.last.Problems)
	}
}

func TestInterruptionsDoNotGoOnForEver(t *testing.T) {
	d := proposed(t).withAgents(phases.Design)
	for range 3 {
		d.begin(phases.Design).end(phases.Design, phases.Ending{Interrupted: true})
	}
	d.is(phases.Design, phases.Failed).hasFailure(phases.Design, "3 attempts in a row did not finish it")
}

func TestCostsAddUpOverRuns(t *testing.T) {
	d := proposed(t).withAgents(phases.Design)
	for range 2 {
		d.begin(phases.Design).end(phases.Design, phases.Ending{Interrupted: true, Report: phases.Report{Spending: phases.Spending{Tokens: 10, Cost: 0.25}}})
	}
	if run := d.Local.Runs[phases.Design]; run.Tokens != 20 || run.Cost != 0.5 {
		t.Fatalf("%+v", run)
	}
}

func TestWhatStopsARun(t *testing.T) {
	for name, stop := range map[string]func(*desk){
		"its box":              func(d *desk) { d.tick("stop design") },
		"a command":            func(d *desk) { d.Request.Ticks = []phases.Ask{{Label: phases.Design.Box(approvals.Stop)}} },
		"no longer being live": func(d *desk) { d.Local.Live = false },
	} {
		t.Run(name, func(t *testing.T) {
			d := proposed(t).withAgents(phases.Design).begin(phases.Design)
			if len(d.last.Stops) > 0 {
				t.Fatal("it is stopped unasked")
			}
			stop(d)
			d.decide().decide()
			if !slices.Equal(d.last.Stops, []phases.ID{phases.Design}) {
				t.Fatalf("the stops are %v", d.last.Stops)
			}
		})
	}
}

func TestAStopDoesNotCarryOverToTheNextRun(t *testing.T) {
	d := proposed(t).withAgents(phases.Design).begin(phases.Design).tick("stop design")
	buffer := d.text()
	d.decide().end(phases.Design, phases.Ending{}).hasFailure(phases.Design, "robot was stopped")
	d.tick("retry design").decide().begin(phases.Design).save(sheet, buffer).decide()
	if len(d.last.Stops) > 0 {
		t.Fatal("an old tick has stopped a new run")
	}
}

func TestAnInvalidArtifactGoesBackTwiceAtMost(t *testing.T) {
	for name, suffixes := range map[string][]string{"rewritten": {"One.\n", "Two.\n"}, "left as it was": {"", ""}} {
		t.Run(name, func(t *testing.T) {
			d := proposed(t).withAgents(phases.Specs).run(phases.Specs, delta, invalidDelta)
			for _, suffix := range suffixes {
				if !d.job(phases.Specs).Problems.Block() {
					t.Fatal("the agent is not told what is wrong")
				}
				d.run(phases.Specs, delta, invalidDelta+suffix)
			}
			d.is(phases.Specs, phases.Failed).hasFailure(phases.Specs, "3 attempts in a row did not finish it").handsOut()
		})
	}
}

func TestTheLastAttemptCanStillMendAnArtifact(t *testing.T) {
	d := proposed(t).withAgents(phases.Specs).run(phases.Specs, delta, invalidDelta).run(phases.Specs)
	d.run(phases.Specs, delta, "### Requirement: A\nIt SHALL.\n#### Scenario: s\n").is(phases.Specs, phases.Review)
	d.tick("revise specs").decide().handsOut(phases.Specs)
}

func TestTheNotesOfARevisionReachEachAttempt(t *testing.T) {
	d := newDesk(t, planned...).tick("approve proposal", "revise specs").note("revise specs", "  Shorter.").withAgents(phases.Specs)
	for attempt := range 2 {
		if got := d.job(phases.Specs).Notes; got != "Shorter." {
			t.Fatalf("attempt %d has the notes %q", attempt+1, got)
		}
		d.run(phases.Specs, delta, invalidDelta)
	}
}

func TestARetryCountsOnce(t *testing.T) {
	d := proposed(t).withAgents(phases.Design).shows("retry", false).run(phases.Design).tick("retry design")
	buffer := d.text()
	d.decide().records("retry design").handsOut(phases.Design).shows("retry", false)
	d.run(phases.Design).save(sheet, buffer).decide().is(phases.Design, phases.Failed).handsOut()
	d.tick("retry design").decide().handsOut(phases.Design)
}

func TestARetryIsRefusedWhereNothingHasFailed(t *testing.T) {
	d := proposed(t).withAgents(phases.Design)
	d.Request.Ticks = []phases.Ask{{Label: phases.Design.Box(approvals.Retry)}}
	d.decide()
	if !hasCode(d.last.Refusals, diag.NotOffered) {
		t.Fatal(d.last.Refusals)
	}
}

func TestWhatClearsAFailure(t *testing.T) {
	for _, c := range []struct {
		name string
		act  func(*desk)
		want phases.State
	}{
		{"nothing", func(*desk) {}, phases.Failed},
		{"other line endings", func(d *desk) { d.save("design.md", "How.\r\n") }, phases.Failed},
		{"an edit", func(d *desk) { d.save("design.md", "Otherwise.").decide().tick("approve design") }, phases.Ready},
		{"a task done by hand", func(d *desk) { d.save("tasks.md", taskList(2, 1)) }, phases.Ready},
		{"other commands", func(d *desk) { d.Commands = "make check" }, phases.Ready},
		{"a retry", func(d *desk) { d.tick("retry apply") }, phases.Ready},
	} {
		for name, agents := range map[string][]phases.ID{"with the agent": {phases.Apply}, "with the agent gone": nil} {
			t.Run(c.name+" "+name, func(t *testing.T) {
				d := approved(t, 2).withAgents(phases.Apply).begin(phases.Apply).end(phases.Apply, phases.Ending{Trouble: "exited with 3"}).withAgents(agents...).is(phases.Apply, phases.Failed)
				c.act(d)
				d.decide().is(phases.Apply, c.want).shows(`^- \[ \] retry apply`, c.want == phases.Failed)
				if c.want == phases.Failed {
					agents = nil
				}
				d.handsOut(agents...)
			})
		}
	}
}

func TestAFailedVerifierIsNotSkippedWhenItsAgentIsGone(t *testing.T) {
	d := implemented(t).withAgents(phases.Verify).run(phases.Verify).withAgents()
	d.is(phases.Verify, phases.Failed).is(phases.Archive, phases.Blocked)
	d.tick("retry verify").decide().is(phases.Verify, phases.Skipped)
}

func TestRunsAreLimitedUntilAPersonDecidesSomething(t *testing.T) {
	for _, c := range []struct{ tasks, limit int }{{3, 23}, {250, 220}} {
		d := approved(t, c.tasks)
		d.Local.RunsSinceDecision = c.limit - 1
		d.withAgents(phases.Apply).run(phases.Apply, "tasks.md", taskList(c.tasks, 1)).is(phases.Apply, phases.Failed).handsOut()
		d.hasFailure(phases.Apply, fmt.Sprintf("there have been %d runs since a person last decided anything", c.limit))
		d.tick("retry apply").decide().run(phases.Apply, "tasks.md", taskList(c.tasks, 2)).handsOut(phases.Apply)
	}
}

func TestOnlyAPersonsTickResetsTheCountOfRuns(t *testing.T) {
	d := proposed(t).withAgents(phases.Design).run(phases.Design, "design.md", "How.").tick("approve design").decide()
	if got := d.Local.RunsSinceDecision; got != 0 {
		t.Errorf("the count is %d after an approval", got)
	}
	d = proposed(t).tick("fast-forward").withAgents(phases.Design).run(phases.Design, "design.md", "How.")
	d.decide().is(phases.Design, phases.Done)
	if got := d.Local.RunsSinceDecision; got != 1 {
		t.Errorf("the count is %d after an approval by fast-forward", got)
	}
}

func TestAFailedVerificationGoesBackToApplyTwiceAtMost(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*testing.T) *desk
		fail   func(*desk)
		code   diag.Code
		output string
	}{
		{"the commands", tested, func(d *desk) { d.runCommands("make test failed") }, diag.CommandFailed, "the output"},
		{"the report", implemented, func(d *desk) { d.run(phases.Verify, report, failing) }, diag.VerificationFailed, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := c.change(t).withAgents(phases.Apply, phases.Verify)
			for range 2 { // a retry allows as many repairs again
				for range 2 {
					c.fail(d)
					job := d.handsOut(phases.Apply).job(phases.Apply)
					if !hasCode(job.Problems, c.code) || job.CommandOutput != c.output || len(job.Tasks) > 0 {
						t.Fatalf("the repair is %+v", job)
					}
					d.run(phases.Apply)
				}
				c.fail(d)
				d.is(phases.Apply, phases.Done).is(phases.Verify, phases.Failed).is(phases.Archive, phases.Blocked).handsOut()
				d.tick("retry verify").decide()
			}
		})
	}
}

func TestARepairIsVerifiedFromTheStart(t *testing.T) {
	d := tested(t).withAgents(phases.Apply, phases.Verify).runCommands("").records("verify: the commands passed")
	d.run(phases.Verify, report, failing).run(phases.Apply).runCommands("").run(phases.Verify, report, passing+"\n\n|Scenario|Evidence|\n|-|-|\n|s|read|\n")
	d.is(phases.Verify, phases.Done).is(phases.Archive, phases.Review).handsOut()
	if d.Local.Repairs != 0 {
		t.Errorf("%d repairs still count after a pass", d.Local.Repairs)
	}
}

func TestARepairThatDoesNotFinishIsNotVerified(t *testing.T) {
	d := tested(t).withAgents(phases.Apply).runCommands("make test failed")
	d.begin(phases.Apply).end(phases.Apply, phases.Ending{Interrupted: true}).handsOut(phases.Apply)
	d.begin(phases.Apply).end(phases.Apply, phases.Ending{Trouble: "timed out"}).handsOut()
	d.is(phases.Apply, phases.Failed).hasFailure(phases.Apply, "robot timed out")
	if d.Local.Repairs != 0 {
		t.Errorf("%d repairs are counted", d.Local.Repairs)
	}
}

func TestARepairNeedsAnAgentAndAWayToVerifyIt(t *testing.T) {
	tested(t).withAgents(phases.Verify).runCommands("make test failed").is(phases.Verify, phases.Failed).handsOut()
	d := implemented(t).save(report, failing).withAgents(phases.Apply)
	d.is(phases.Verify, phases.Failed).handsOut().shows("retry", false)
}

func TestAReportWithoutAVerdictGoesBackToTheVerifier(t *testing.T) {
	d := implemented(t).withAgents(phases.Apply, phases.Verify).run(phases.Verify, report, "I looked.\n").handsOut(phases.Verify)
	if problems := d.job(phases.Verify).Problems; !hasCode(problems, diag.NoVerdict) {
		t.Fatal(problems)
	}
}

func TestCommandsThatDoNotFinishHaveFailed(t *testing.T) {
	d := tested(t).withAgents(phases.Apply).run(phases.Verify)
	d.is(phases.Verify, phases.Failed).hasFailure(phases.Verify, "the commands did not finish").handsOut()
}

func TestWhatHasTheCommandsRunAgain(t *testing.T) {
	for name, act := range map[string]func(*desk){
		"other commands":     func(d *desk) { d.Commands = "make check" },
		"an edit":            func(d *desk) { d.save("design.md", "Otherwise.").decide().tick("approve design") },
		"a sub-agent's work": func(d *desk) { d.Reported = &phases.SubAgentResult{Phase: phases.Apply} },
	} {
		t.Run(name, func(t *testing.T) {
			d := tested(t).runCommands("").is(phases.Verify, phases.Done).handsOut()
			act(d)
			d.decide().handsOut(commands)
		})
	}
}

func TestForceRunsTheCommandsBeforeItWaivesThem(t *testing.T) {
	d := approved(t, 2)
	d.Commands, d.Agents = "make test", []phases.ID{phases.Apply}
	force := func() phases.Decision {
		return phases.Decide(d.Snapshot, phases.News{Request: phases.Request{Force: true, Yes: true}})
	}
	d.last = force()
	if d.last.Archive || !phases.OnlyWaiting(d.last.Obstacles) {
		t.Fatalf("archive is %v, with the obstacles %v", d.last.Archive, d.last.Obstacles)
	}
	d.runCommands("make test failed")

	d.last = force()
	d.handsOut()
	waived := strings.Join(d.last.Waived, "\n")
	if !d.last.Archive || !strings.Contains(waived, "2 of 2 tasks were open") || !strings.Contains(waived, "make test failed") {
		t.Fatalf("archive is %v, with the obstacles %v and the waivers %q", d.last.Archive, d.last.Obstacles, waived)
	}
}
