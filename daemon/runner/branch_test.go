package runner

import (
	"testing"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

const commitsOnBranch = "specwatch:\n  commit: branch\n"

// archiveStep archives a finished change. The step asks for a commit, and for the hook if there is one.
func (r rig) archiveStep(name openspec.Name) change.Result {
	r.t.Helper()
	r.writeFinished(name)
	in := change.Input{Request: &phases.Request{Yes: true}, MustArchive: true}
	step, err := r.engine.Reconcile(r.t.Context(), name, in)
	check(r.t, err)
	return step
}

func codesOf(problems diag.Problems) (codes []diag.Code) {
	for _, problem := range problems {
		codes = append(codes, problem.Code)
	}
	return codes
}

func TestACommitThatGitRefusesIsAWarning(t *testing.T) {
	for name, warningsOf := range map[string]func(rig, change.Result) diag.Problems{
		"for the caller of Finish": func(r rig, step change.Result) diag.Problems {
			return r.finish(step, NoRuns).Warnings
		},
		"for a listener": func(r rig, step change.Result) diag.Problems {
			heard := newRecorder()
			work := r.newWork(heard)
			work.Start(r.t.Context(), step)
			work.Wait()
			equal(r.t, len(heard.failed), 0)
			return heard.warned[step.Change]
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, commitsOnBranch)
			r.setPreCommitHook("echo not on a Friday >&2; exit 1")
			warnings := warningsOf(r, r.finishedStep("hold"))
			equal(t, codesOf(warnings), []diag.Code{diag.BranchCommit})
			contains(t, warnings[0].Message, "not on a Friday")
			contains(t, warnings[0].Fix, "openspec/changes/hold")
			equal(t, r.git("log", "--format=%s"), "Start")
			equal(t, r.engine.Paths().BranchLock().IsHeld(), false)
		})
	}
}

func TestAWarningOutlastsTheRunThatFollowsIt(t *testing.T) {
	r := newRig(t, withTests("true")+"  commit: branch\n")
	r.setPreCommitHook("exit 1")
	result := r.finish(r.finishedStep("hold"), CommandRuns)
	equal(t, verifyState(result), phases.Done)
	equal(t, codesOf(result.Warnings), []diag.Code{diag.BranchCommit})
}

func TestCommitsAreMadeInTheOrderOfTheirSteps(t *testing.T) {
	r := newRig(t, commitsOnBranch)
	steps := []change.Result{r.finishedStep("one"), r.finishedStep("two"), r.finishedStep("three")}
	work := r.newWork(newRecorder())
	for _, step := range steps {
		work.Start(t.Context(), step)
	}
	work.Wait()
	const format = "--format=%(trailers:key=Change,valueonly,separator=)"
	equal(t, r.git("log", "--reverse", format), "one\ntwo\nthree")
	equal(t, r.git("status", "--porcelain"), "")
}

func TestAHookRunsAfterTheCommit(t *testing.T) {
	r := newRig(t, commitsOnBranch+"  hooks:\n    archived: git log -1 --format=%s >out/seen\n")
	// The slow commit gives a hook that does not wait every chance to come first.
	r.setPreCommitHook("sleep 0.2")
	result := r.finish(r.archiveStep("hold"), NoRuns)
	equal(t, codesOf(result.Warnings), nil)
	contains(t, r.read("out/seen"), "hold: archive")
}

func TestAHookRunsThoughTheCommitFailsAndItsOwnFailureIsAWarning(t *testing.T) {
	r := newRig(t, commitsOnBranch+"  hooks:\n    archived: exit 7\n")
	r.setPreCommitHook("exit 1")
	warnings := r.finish(r.archiveStep("hold"), NoRuns).Warnings
	equal(t, codesOf(warnings), []diag.Code{diag.BranchCommit, diag.HookFailed})
	contains(t, warnings[1].Message, "exit status 7")
}
