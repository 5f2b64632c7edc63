package change

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/phases"
)

const hold openspec.Name = "hold"

const (
	holdProposal  = "openspec/changes/hold/proposal.md"
	holdApprovals = "openspec/changes/hold/approvals.md"

	withCommands = "specwatch:\n  verify:\n    build_command: make\n    test_command: make test\n"
)

var runCommands = StartRun{Change: hold, Phase: phases.Verify, TakesTurns: true, RunsCommands: true}

func TestATickIsCommittedAndASecondStepDoesNothing(t *testing.T) {
	r := newRig(t, "")
	r.write(holdProposal, "Hold parcels for longer.\n")
	equal(t, r.reconcile(hold, Input{}).Events, []string{"add proposal.md"})

	r.tick(hold, "approve proposal")
	step := r.reconcile(hold, Input{})
	equal(t, step.Events, []string{"approve proposal"})
	equal(t, step.Status.Current(), phases.Specs)
	equal(t, step.Effects, nil)
	log, text := r.log(), r.read(holdApprovals)
	equal(t, log[0].Subject, "hold: approve proposal")
	equal(t, log[0].Trailer(ActorTrailer), "Ada")
	contains(t, text, "[x] approve proposal")
	equal(t, r.recorded(holdApprovals), text)

	again := r.reconcile(hold, Input{})
	equal(t, again.Events, nil)
	equal(t, again.Effects, nil)
	equal(t, r.log(), log)
	equal(t, r.read(holdApprovals), text)
}

func TestAStepIsPutOffWhileAFileIsBeingSaved(t *testing.T) {
	r := newRig(t, "")
	r.write(holdProposal, "Hold parcels for longer.\n")
	equal(t, r.reconcile(hold, Input{SettleTime: time.Hour}), Result{Change: hold, RequeueAfter: time.Hour})
	equal(t, r.log(), nil)
	equal(t, r.read(holdApprovals), "")

	equal(t, r.reconcile(hold, Input{}).RequeueAfter, 0)
	// The step's own writes are no saves to wait for.
	equal(t, r.reconcile(hold, Input{SettleTime: time.Hour}).RequeueAfter, 0)

	// An emptied file is waited for however old it is, but not for ever.
	r.write(holdProposal, "")
	equal(t, r.reconcile(hold, Input{SettleTime: time.Nanosecond}).RequeueAfter, time.Nanosecond)
	equal(t, r.reconcile(hold, AfterSave(1000)).Events, []string{"update proposal.md"})
}

func TestAChangeDependsOnTheSpecsThatItsDeltasName(t *testing.T) {
	for _, c := range []struct {
		name  string
		files []string
		want  []Key
	}{
		{"no delta", nil, nil},
		{"two domains", []string{"specs/a/spec.md", "specs/b/spec.md"}, []Key{"openspec/specs/a", "openspec/specs/b"}},
		{"a nested domain", []string{"specs/locker/door/spec.md"}, []Key{"openspec/specs/locker"}},
		{"a delta with no domain", []string{"spec.md"}, []Key{AllSpecs}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, "")
			r.write(holdProposal, "Hold parcels for longer.\n")
			for _, file := range c.files {
				r.write(hold.Path(file), "## ADDED Requirements\n\n"+requirement("Remind"))
			}
			equal(t, r.reconcile(hold, Input{}).DependsOn, c.want)
		})
	}
}

func TestTheCommandsAreAskedForOnlyWhileTheyAreTrusted(t *testing.T) {
	r := newRig(t, withCommands)
	r.writeFinished(hold)
	equal(t, r.reconcile(hold, Input{Request: approvePlan()}).Effects, nil)

	r.trust()
	equal(t, r.reconcile(hold, Input{}).Effects, []Effect{runCommands})

	r.write(openspec.ConfigFile, strings.Replace(withCommands, "make test", "make check", 1))
	equal(t, r.reconcile(hold, Input{}).Effects, nil)
}

func TestATrustedHookIsAskedForOnceWhenAGateOpens(t *testing.T) {
	r := newRig(t, "specwatch:\n  hooks:\n    gate_opened: ring\n")
	opened := HookEvent{Hook: openspec.OnGate, Phase: phases.Proposal}
	r.write("openspec/changes/early/proposal.md", "Before the trust.\n")
	untrusted := r.reconcile("early", Input{})
	equal(t, untrusted.HookEvents, []HookEvent{opened})
	equal(t, untrusted.Effects, nil)

	r.trust()
	r.write(holdProposal, "Hold parcels for longer.\n")
	equal(t, r.reconcile(hold, Input{}).Effects, []Effect{RunHook{opened, "ring", r.path(hold.Dir())}})
	equal(t, r.reconcile(hold, Input{}).Effects, nil)
}

func TestATickAsksForACommitOnTheBranchAndASaveDoesNot(t *testing.T) {
	r := newRig(t, "specwatch:\n  commit: branch\n")
	head := r.git("rev-parse", "HEAD")
	r.write(holdProposal, "Hold parcels for longer.\n")
	equal(t, r.reconcile(hold, Input{}).Effects, nil)

	r.tick(hold, "approve proposal")
	commits := effectsOf[CommitOnBranch](r.reconcile(hold, Input{}))
	equal(t, len(commits), 1)
	equal(t, commits[0].Message, r.log()[0])
	equal(t, commits[0].Paths, []string{hold.Dir()})
	// The commit is the runner's to make.
	equal(t, r.git("rev-parse", "HEAD"), head)
}

func TestTickingStopAsksForTheRunToEnd(t *testing.T) {
	r := newRig(t, "")
	r.useAgent("never-started")
	r.write(hold.Path(openspec.IdeaFile), "Hold parcels for longer.\n")
	run := r.begin(r.reconcile(hold, Input{}))
	equal(t, run.StartRun, StartRun{Change: hold, Phase: phases.Explore})
	equal(t, r.reconcile(hold, Input{}).Effects, nil)

	r.tick(hold, "stop")
	equal(t, r.reconcile(hold, Input{}).Effects, []Effect{StopRun{run.ID}})
	equal(t, r.log()[0].Trailer(ActorTrailer), "Ada")
}

func TestAChangeThatCameThroughGitIsNotLive(t *testing.T) {
	teammate := newRig(t, "")
	teammate.writeFinished(hold)
	teammate.reconcile(hold, Input{Request: approvePlan()})
	teammate.tick(hold, "approve archive")
	teammate.commitAll()

	r := emptyRig(t)
	r.git("clone", "-q", teammate.engine.Root, ".")
	step := r.reconcile(hold, Input{})
	equal(t, step.ArchivedTo, "")
	equal(t, step.Status.Live, false)
	equal(t, step.HookEvents, nil)
	equal(t, r.git("status", "--porcelain"), "")
	equal(t, r.log()[0].Trailer(ActorTrailer), "git")

	// A person's command makes it live, and only then does the teammate's approval take effect.
	contains(t, r.reconcile(hold, Input{Request: &phases.Request{}}).ArchivedTo, openspec.ArchiveDir)
}

func TestAfterACheckoutNoRunIsAskedForUntilTheNextSave(t *testing.T) {
	r := newRig(t, withCommands)
	r.trust()
	r.writeFinished(hold)
	equal(t, r.reconcile(hold, Input{Request: approvePlan()}).Effects, []Effect{runCommands})
	r.commitAll()
	r.git("branch", "other")
	r.write(hold.Path("notes.md"), "Only on main.\n")
	r.commitAll()
	equal(t, r.reconcile(hold, Input{}).Status.Live, true)

	r.git("checkout", "-q", "other")
	checkedOut := r.reconcile(hold, Input{})
	equal(t, checkedOut.Status.Live, false)
	equal(t, checkedOut.Effects, nil)

	r.write(hold.Path("notes.md"), "Typed here.\n")
	step := r.reconcile(hold, Input{})
	equal(t, step.Status.Live, true)
	equal(t, step.Effects, []Effect{runCommands})
}

func TestAnApprovedArchiveMergesMovesAndAsksForItsCommitAndHook(t *testing.T) {
	r := newRig(t, "specwatch:\n  commit: branch\n  hooks:\n    archived: ring\n")
	r.trust()
	r.writeFinished(hold)
	equal(t, r.reconcile(hold, Input{Request: approvePlan()}).ArchivedTo, "")

	r.tick(hold, "approve archive")
	step := r.reconcile(hold, Input{})
	equal(t, step.Status, nil)
	equal(t, state.Exists(r.path(hold.Dir())), false)
	equal(t, r.read(step.ArchivedTo+"/design.md"), "Plain.\n")
	equal(t, r.recorded(step.ArchivedTo+"/design.md"), "Plain.\n")
	equal(t, r.recorded(holdProposal), "")
	contains(t, r.read(lockerSpec), requirement("Door code"))
	contains(t, r.read(lockerSpec), requirement("hold"))
	equal(t, r.recorded(lockerSpec), r.read(lockerSpec))

	archived := HookEvent{Hook: openspec.OnArchive, Phase: phases.Archive}
	equal(t, effectsOf[RunHook](step), []RunHook{{archived, "ring", r.path(step.ArchivedTo)}})
	commits := effectsOf[CommitOnBranch](step)
	equal(t, len(commits), 1)
	equal(t, slices.Sorted(slices.Values(commits[0].Paths)), []string{step.ArchivedTo, hold.Dir(), lockerSpec})

	log := r.log()
	equal(t, r.reconcile(hold, Input{}).Effects, nil)
	equal(t, r.log(), log)
}

func TestAnArchiveThatIsRefusedWritesNothing(t *testing.T) {
	r := newRig(t, "")
	r.writeFinished(hold)
	r.write(hold.Path("tasks.md"), "- [ ] 1.1 Build it\n")
	_, err := r.engine.Reconcile(t.Context(), hold, Input{Request: &phases.Request{Yes: true}, MustArchive: true})
	contains(t, fmt.Sprint(err), "task")
	equal(t, r.read(holdApprovals), "")
	equal(t, r.log(), nil)
}

func TestAnArchiveWaitsForTheCommandsAndAgainOnceTheCodeHasChanged(t *testing.T) {
	r := newRig(t, withCommands)
	r.trust()
	r.writeFinished(hold)
	archive := Input{Request: &phases.Request{Yes: true}, MustArchive: true}
	step := r.reconcile(hold, archive)
	equal(t, step.RequeueAfter > 0, true)
	run := r.begin(step)
	equal(t, run.ForArchive, archive.Request)

	meanwhile := r.reconcile(hold, archive)
	equal(t, meanwhile.RequeueAfter > 0, true)
	equal(t, meanwhile.Effects, nil)

	pass := func(run *Run) Input {
		checks := &phases.Checks{Subject: run.Job.ChecksSubject, Code: r.engine.CodeDigest(t.Context())}
		ending := phases.Ending{Phase: run.Phase, Checks: checks}
		return Input{Request: run.ForArchive, MustArchive: true, Ended: &ending}
	}
	passed := pass(run)
	r.write("main.c", "int main;\n")
	step = r.reconcile(hold, passed)
	run.Lock.Release()
	equal(t, step.ArchivedTo, "")

	contains(t, r.reconcile(hold, pass(r.begin(step))).ArchivedTo, openspec.ArchiveDir)
}

func TestChangesThatAreReconciledAtOnceLoseNothing(t *testing.T) {
	r := newRig(t, "")
	names := []openspec.Name{"alarm", "badge", "code", "door", "email", "fee"}
	// The second engine stands for another process, which shares only the file locks.
	engines := []*Engine{r.engine, NewEngine(r.engine.Project, r.engine.notify)}
	reconcileAll := func() {
		var steps sync.WaitGroup
		for i, name := range names {
			steps.Go(func() {
				if _, err := engines[i%2].Reconcile(t.Context(), name, Input{Request: approvePlan()}); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			})
		}
		steps.Wait()
	}
	for _, name := range names {
		r.writeFinished(name)
	}
	reconcileAll()
	equal(t, len(r.log()), len(names))
	for _, name := range names {
		contains(t, r.recorded(name.Path(openspec.ApprovalsFile)), "[x] approve tasks")
		r.tick(name, "approve archive")
	}

	// Now they all merge into one spec.
	reconcileAll()
	for _, name := range names {
		equal(t, strings.Count(r.read(lockerSpec), requirement(string(name))), 1)
		equal(t, state.Exists(r.path(name.Dir())), false)
	}
	equal(t, r.recorded(lockerSpec), r.read(lockerSpec))
}
