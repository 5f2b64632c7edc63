package daemon

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rs/zerolog"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/state"
	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/watcher"
)

// eventLog tells what happens in a project, and says each thing once. It is safe to share between goroutines.
type eventLog struct {
	log  zerolog.Logger
	root string

	mutex sync.Mutex
	// What has been said last: each live change's next step, each unit's problems, and what git is busy with.
	nextSteps    map[openspec.Name]string
	problems     map[watcher.Unit]diag.Problems
	gitOperation clone.Operation
}

func newEventLog(log zerolog.Logger, root string) *eventLog {
	return &eventLog{
		log:       log.With().Str(projectField, root).Logger(),
		root:      root,
		nextSteps: map[openspec.Name]string{},
		problems:  map[watcher.Unit]diag.Problems{},
	}
}

func (e *eventLog) started(paths state.Paths) {
	e.log.Info().Msg("watching " + e.root)
	if mode := paths.Store.Current; mode != state.OpenSpecStore {
		e.log.Info().Msg(fmt.Sprintf("the store is %s, and the files are in %s", mode, filepath.Join(paths.Files, openspec.Dir)))
	}
	e.log.Info().Msg("history: git --git-dir " + ShellWord(paths.HistoryDir()) + " log --stat")
	if paths.Shared.ID != "" {
		e.log.Info().Msg(fmt.Sprintf("the files are in the store %s, at %s", paths.Shared.ID, paths.Files))
	}
	inbox := filepath.Join(paths.Files, openspec.InboxDir)
	e.log.Info().Msg("to start a change, save a proposal in " + inbox + "; then tick the boxes in its approvals.md")
}

func (e *eventLog) stopped() { e.log.Info().Msg("stopped watching " + e.root) }

func (e *eventLog) polling(reason error) {
	e.log.Warn().Msg("polling for edits, since notifications cannot be used: " + reason.Error())
}

// waitingForGit takes "" once git has finished.
func (e *eventLog) waitingForGit(operation clone.Operation) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if operation != "" && operation != e.gitOperation {
		e.log.Info().Msg("waiting until git has finished its " + string(operation))
	}
	e.gitOperation = operation
}

func (e *eventLog) notice(notice project.Notice) {
	for _, event := range notice.Events {
		e.log.Info().Msg(event)
	}
	for _, warning := range notice.Warnings {
		e.log.Warn().Msg(warning.Error())
	}
}

func (e *eventLog) warning(name openspec.Name, warning diag.Problem) {
	e.log.Warn().Str(changeField, string(name)).Msg(warning.Error())
}

func (e *eventLog) recorded(events []string) {
	if len(events) > 0 {
		e.log.Info().Msg("recorded: " + strings.Join(events, ", "))
	}
}

func (e *eventLog) failed(unit watcher.Unit, err error) {
	e.log.Error().Msg(about(unit, strings.TrimSuffix(err.Error(), ".")+". This will be tried again."))
}

func (e *eventLog) workingAgain(unit watcher.Unit) { e.log.Info().Msg(about(unit, "working again")) }

func about(unit watcher.Unit, text string) string {
	if unit == watcher.All {
		return text
	}
	return string(unit) + ": " + text
}

// step tells what a step has done, and what is new of the change's problems and of what comes next.
func (e *eventLog) step(step change.Result) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	fields := e.log.With().Str(changeField, string(step.Change))
	if step.Status != nil {
		fields = fields.Str(phaseField, string(step.Status.Current()))
	}
	log := fields.Logger()
	if len(step.Events) > 0 {
		log.Info().Msg(strings.Join(step.Events, ", "))
	}
	for _, effect := range step.Merged {
		log.Info().Msg(effect.String())
	}
	if step.ArchivedTo != "" {
		log.Info().Msg("archived as " + step.ArchivedTo)
	}

	unit := changeUnit(step.Change)
	_, wasLive := e.nextSteps[step.Change]
	switch {
	case step.Status == nil:
		e.tellNewProblems(log, unit, step.Warnings)
		delete(e.problems, unit)
		delete(e.nextSteps, step.Change)
	case step.Status.Live:
		isOfConfig := func(p diag.Problem) bool { return slices.Contains(e.problems[configUnit], p) }
		e.tellNewProblems(log, unit, slices.DeleteFunc(slices.Concat(step.Status.Problems, step.Warnings), isOfConfig))
		e.tellNextStep(log, step)
	case wasLive:
		log.Info().Msg("git has replaced its files, so it waits for an edit, a tick or specwatch continue")
		delete(e.nextSteps, step.Change)
	}
}

// tellNextStep leaves out waiting for a run, which the run's own lines make plain.
func (e *eventLog) tellNextStep(log zerolog.Logger, step change.Result) {
	next := step.Status.Next
	last, isKnown := e.nextSteps[step.Change]
	e.nextSteps[step.Change] = next
	startsRun := slices.ContainsFunc(step.Effects, func(effect change.Effect) bool {
		_, isStart := effect.(change.StartRun)
		return isStart
	})
	if !isKnown {
		log.Info().Msg("next: " + next + " The boxes are in " + strings.TrimPrefix(step.Status.Approvals, e.root+string(filepath.Separator)))
	} else if next != last && !startsRun && !step.Status.Running() {
		log.Info().Msg("next: " + next)
	}
}

// problemsOf tells those of a unit's problems that it did not have the last time.
func (e *eventLog) problemsOf(unit watcher.Unit, problems diag.Problems) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.tellNewProblems(e.log, unit, problems)
}

func (e *eventLog) tellNewProblems(log zerolog.Logger, unit watcher.Unit, problems diag.Problems) {
	const most = 20
	problems = problems[:min(len(problems), most)]
	for _, problem := range problems {
		switch {
		case slices.Contains(e.problems[unit], problem):
		case problem.Level == diag.ErrorLevel:
			log.Error().Msg(problem.Error())
		default:
			log.Warn().Msg(problem.Error())
		}
	}
	e.problems[unit] = slices.Clone(problems)
}
