package runner

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

const (
	noteChange = `echo $SPECWATCH_CHANGE >>out/ran`
	// untilReleased goes on until the test writes out/released.
	untilReleased = `until test -e out/released; do sleep 0.01; done`
)

func TestAPanicInARunIsReportedAndHarmsNothingElse(t *testing.T) {
	r := newRig(t, withTests(noteChange))
	faulty, sound := r.finishedStep("faulty"), r.finishedStep("sound")
	heard := newRecorder()
	work := r.newWork(heard)
	var faultyRun *change.Run
	heard.onBegan = func(run *change.Run) {
		if run.Change == "faulty" {
			faultyRun = run
			work.Start(t.Context(), sound) // it needs the locks that this run has
			panic("out of order")
		}
	}
	work.Start(t.Context(), faulty)
	work.Wait()

	equal(t, len(heard.failed), 1)
	problem, _ := errors.AsType[diag.Problem](heard.failed["faulty"])
	equal(t, problem.Code, diag.Internal)
	contains(t, problem.Message, "out of order")
	equal(t, r.read("out/ran"), "sound\n")
	equal(t, verifyState(heard.ended["sound"]), phases.Done)
	r.expectLocksFree("faulty")
	runtime.KeepAlive(faultyRun) // or the garbage collector might be what frees its lock

	// The next step finds the run dead, and the same runner takes it up again.
	again := r.finish(r.reconcile("faulty", nil), CommandRuns)
	equal(t, verifyState(again), phases.Done)
	equal(t, r.read("out/ran"), "sound\nfaulty\n")
}

func TestTheCommandsOfTwoChangesTakeTurns(t *testing.T) {
	for name, runnerOfSecond := range map[string]func(rig) *Runner{
		"in one runner":  func(r rig) *Runner { return r.runner },
		"in two runners": func(r rig) *Runner { return New(r.engine) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, withTests(noteChange+"; "+untilReleased+"; echo over >>out/ran"))
			first, second := r.finishedStep("first"), r.finishedStep("second")
			heard := newRecorder()
			work := r.newWork(heard)
			work.Start(t.Context(), first)
			r.awaitText("out/ran", "first")

			// The first run goes on until the second has either had to wait, or begun beside it.
			waitsOrBegins := make(chan struct{})
			tell := sync.OnceFunc(func() { close(waitsOrBegins) })
			heardOfSecond := newRecorder()
			heardOfSecond.onWaiting = func(change.StartRun) { tell() }
			heardOfSecond.onBegan = func(*change.Run) {
				if r.read("out/released") == "" {
					t.Error("the second run began beside the first")
				}
				tell()
			}
			secondWork := runnerOfSecond(r).NewWork(AllRuns, heardOfSecond)
			secondWork.Start(t.Context(), second)
			<-waitsOrBegins
			r.write("out/released", "yes")
			work.Wait()
			secondWork.Wait()

			equal(t, r.read("out/ran"), "first\nover\nsecond\nover\n")
			equal(t, verifyState(heard.ended["first"]), phases.Done)
			equal(t, verifyState(heardOfSecond.ended["second"]), phases.Done)
		})
	}
}

func TestARunThatIsAskedForTwiceRunsOnce(t *testing.T) {
	r := newRig(t, withTests(noteChange))
	step := r.finishedStep("hold")
	heard := newRecorder()
	work := r.newWork(heard)
	work.Start(t.Context(), step)
	work.Start(t.Context(), step)
	r.awaitText("out/ran", "hold")
	r.finish(step, AllRuns)
	work.Wait()
	equal(t, r.read("out/ran"), "hold\n")
	equal(t, len(heard.failed), 0)
}

func TestAScopeStartsOnlyItsOwnRuns(t *testing.T) {
	for _, c := range []struct {
		name  string
		scope Scope
		want  string
	}{
		{"no runs", NoRuns, ""},
		{"the commands", CommandRuns, "commands\n"},
		{"all runs", AllRuns, "commands\nagent\nagent\n"}, // a report with no table goes back once
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, withTests("echo commands >>out/ran"))
			r.useAgent(`echo agent >>"$SPECWATCH_CHECKOUT/out/ran"; echo "Verdict: PASS" >"$SPECWATCH_CHANGE_DIR/verify-report.md"`)
			r.finish(r.finishedStep("hold"), c.scope)
			equal(t, r.read("out/ran"), c.want)
		})
	}
}

func TestCommandsThatFailLeadToTheHookForFailures(t *testing.T) {
	r := newRig(t, withTests("exit 3")+"  hooks:\n    phase_failed: echo $SPECWATCH_PHASE >>out/failed\n")
	result := r.finish(r.finishedStep("hold"), CommandRuns)
	equal(t, verifyState(result), phases.Failed)
	equal(t, r.read("out/failed"), "verify\n")
	r.expectLocksFree("hold")
}

func TestARunThatIsCutShortHasItsEndSaved(t *testing.T) {
	for _, c := range []struct {
		name string
		cut  func(rig, context.CancelFunc)
		want phases.State
	}{
		{"specwatch is stopping", func(_ rig, cancel context.CancelFunc) { cancel() }, phases.Ready},
		{"stop is ticked", func(r rig, _ context.CancelFunc) { r.tick("hold", "stop") }, phases.Failed},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, withTests(noteChange+"; "+untilReleased))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			heard := newRecorder()
			work := r.newWork(heard)
			work.Start(ctx, r.finishedStep("hold"))
			r.awaitText("out/ran", "hold")
			c.cut(r, cancel)
			work.Wait()

			equal(t, len(heard.failed), 0)
			equal(t, verifyState(heard.ended["hold"]), c.want)
			equal(t, strings.Contains(r.read(openspec.Name("hold").Path(openspec.ApprovalsFile)), "[ ] stop"), false)
			r.expectLocksFree("hold")
		})
	}
}
