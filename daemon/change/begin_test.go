package change

import (
	"os"
	"testing"

	"specwatch/openspec"
	"specwatch/phases"
)

// withCommandsDue gives a project whose one change waits for the build and test commands, and the step that says so.
func withCommandsDue(t *testing.T) (rig, Result) {
	t.Helper()
	r := newRig(t, withCommands)
	r.trust()
	r.writeFinished(hold)
	step := r.reconcile(hold, Input{Request: approvePlan()})
	equal(t, step.Effects, []Effect{runCommands})
	return r, step
}

func TestARunIsClaimedOnce(t *testing.T) {
	r, step := withCommandsDue(t)
	run := r.begin(step)
	equal(t, []openspec.Command{run.Build, run.Test}, []openspec.Command{"make", "make test"})
	equal(t, run.Begun.Status.CommandsRunning, true)
	equal(t, run.Paths.RunLock(hold, phases.Verify).IsHeld(), true)

	again, err := r.engine.Begin(t.Context(), runCommands)
	check(t, err)
	equal(t, again, nil)
	equal(t, r.reconcile(hold, Input{}).Effects, nil)
}

func TestARunThatIsNoLongerWantedDoesNotBegin(t *testing.T) {
	for name, meanwhile := range map[string]func(rig){
		"a file is saved":        func(r rig) { r.write(hold.Path("notes.md"), "One more thing.\n") },
		"the change is deleted":  func(r rig) { check(r.t, os.RemoveAll(r.path(hold.Dir()))) },
		"the trust is withdrawn": func(r rig) { check(r.t, r.engine.Trust(r.t.Context(), nil)) },
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := withCommandsDue(t)
			meanwhile(r)
			run, err := r.engine.Begin(t.Context(), runCommands)
			check(t, err)
			equal(t, run, nil)
			equal(t, r.engine.Paths().RunLock(hold, phases.Verify).IsHeld(), false)
		})
	}
}

func TestARunWhoseOwnerHasDiedIsCleanedUpAndAskedForAgain(t *testing.T) {
	r, step := withCommandsDue(t)
	run := r.begin(step)
	run.Lock.Release()
	equal(t, r.reconcile(hold, Input{}).Effects, []Effect{EndLeftovers{run.ID}, runCommands})
}
