package daemon

import (
	"context"
	"path"
	"time"

	"specwatch/daemon/change"
	"specwatch/daemon/runner"
	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/watcher"
)

// gitPollInterval is how often the loop looks whether git has finished.
const gitPollInterval = 200 * time.Millisecond

// attempt works on one unit. An error holds up nothing else, and is tried again ever less often.
func (l *loop) attempt(ctx context.Context, unit watcher.Unit) {
	if operation := l.project.Paths().GitOperation(ctx); operation != "" {
		if operation != clone.IndexUpdate { // that one is too brief to be worth a message
			l.events.waitingForGit(operation)
		}
		l.queue.addLater(watcher.All, gitPollInterval) // git may replace any file
		return
	}
	l.events.waitingForGit("")
	err := runner.Guard(func() error {
		isNewClaim, err := l.ensureClaim()
		if isNewClaim {
			l.queue.addBehind(watcher.All)
		}
		if err != nil {
			return err
		}
		return l.work(ctx, unit)
	})
	l.retryIfFailed(task{unit: unit}, err)
}

// work does what a unit calls for. Its steps get a moment to finish when ctx ends, and its runs do not.
func (l *loop) work(ctx context.Context, unit watcher.Unit) error {
	stepCtx, cancel := runner.Linger(ctx, runner.StepGrace)
	defer cancel()
	var steps []change.Result
	var err error
	switch dir, name := path.Split(string(unit)); {
	case unit == watcher.All:
		l.queue.addBehind(inboxUnit, configUnit, specsUnit, skillsUnit)
	case unit == configUnit:
		err = l.reconfigure(stepCtx)
	case unit == skillsUnit:
		err = l.refreshSkills(stepCtx)
	case unit == inboxUnit:
		steps, err = l.takeInbox(stepCtx)
	case unit == specsUnit, dir == openspec.SpecsDir+"/":
		err = l.recordSpecs(stepCtx, change.Key(unit))
	case dir == openspec.ChangesDir+"/", dir == codeUnits:
		var step change.Result
		step, err = l.reconcile(stepCtx, openspec.Name(name), dir == codeUnits)
		steps = append(steps, step)
	default:
		// Another process, or a run's owner, has saved a change's local state.
		if name, isKnown := l.changes.withStateFile(string(unit)); isKnown {
			l.queue.add(changeUnit(name))
		}
	}
	for _, step := range steps {
		l.effects.Start(ctx, step)
	}
	return err
}

func (l *loop) reconcile(ctx context.Context, name openspec.Name, lookAtCode bool) (change.Result, error) {
	in := change.AfterSave(l.changes.beginStep(name))
	in.LookAtCode = lookAtCode
	step, err := l.project.Engine.Reconcile(ctx, name, in)
	if step.RequeueAfter > 0 {
		l.changes.putOff(name)
		l.queue.addLater(changeUnit(name), step.RequeueAfter)
	} else if err == nil {
		l.note(step)
	}
	return step, err
}

// note takes in a step that has been saved.
func (l *loop) note(step change.Result) {
	l.events.step(step)
	if isNews := l.changes.endStep(step); isNews {
		for _, name := range l.changes.dependingOn(change.Key(step.Change.Dir())) {
			if name != step.Change {
				l.queue.addBehind(changeUnit(name))
			}
		}
	}
	if step.Status == nil {
		l.retries.forget(task{unit: changeUnit(step.Change), isRun: true})
	}
	if step.LookAgainAfter > 0 {
		l.queue.addLater(codeUnit(step.Change), step.LookAgainAfter)
	}
	if l.isService && len(step.HookEvents) > 0 {
		go l.notifyDesktop(step) // a desktop that does not answer must not hold up a shutdown
	}
}

// reconfigure commits the config and the schemas, and looks again at every change.
func (l *loop) reconfigure(ctx context.Context) error {
	names, err := l.project.Engine.Known(ctx)
	if err != nil {
		return err
	}
	l.events.problemsOf(configUnit, l.project.ConfigProblems(ctx))
	for _, name := range names {
		l.queue.addBehind(changeUnit(name))
	}
	events, err := l.project.Engine.Record(ctx, openspec.ConfigFile, openspec.OtherConfigFile, openspec.SchemasDir)
	l.events.recorded(events)
	return err
}

func (l *loop) takeInbox(ctx context.Context) ([]change.Result, error) {
	inbox, err := l.project.Engine.TakeInbox(ctx)
	for _, step := range inbox.Taken {
		l.note(step)
	}
	l.events.problemsOf(inboxUnit, inbox.Problems)
	if inbox.RequeueAfter > 0 {
		l.queue.addLater(inboxUnit, inbox.RequeueAfter)
	}
	return inbox.Taken, err
}

// recordSpecs commits the main specs of a folder, and looks again at the changes that merge into them.
func (l *loop) recordSpecs(ctx context.Context, folder change.Key) error {
	for _, name := range l.changes.dependingOn(folder) {
		l.queue.addBehind(changeUnit(name))
	}
	events, err := l.project.Engine.Record(ctx, string(folder))
	l.events.recorded(events)
	if err != nil || len(events) == 0 && folder != change.AllSpecs {
		return err
	}
	undone, err := l.project.ArchiveWarnings(ctx)
	l.events.problemsOf(specsUnit, undone)
	return err
}

// runListener tells the loop what comes of the effects that it has set off.
type runListener struct{ *loop }

func (l runListener) Waiting(change.StartRun) {} // approvals.md says that the change waits for an agent

func (l runListener) Began(run *change.Run) {
	l.retryIfFailed(task{unit: changeUnit(run.Change), isRun: true}, nil)
	l.note(run.Begun)
}

func (l runListener) Ended(step change.Result) {
	l.note(step)
	signal(l.saved)
}

func (l runListener) Asked(step change.Result) { l.note(step) }

func (l runListener) Warned(name openspec.Name, warning diag.Problem) {
	l.events.warning(name, warning)
}

func (l runListener) Failed(name openspec.Name, err error) {
	l.retryIfFailed(task{unit: changeUnit(name), isRun: true}, err)
}
