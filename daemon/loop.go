package daemon

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"specwatch/daemon/project"
	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/merge"
	"specwatch/watcher"
)

// loop is the worker of one project.
type loop struct {
	*Daemon
	project *project.Project
	claim   *project.Claim
	queue   *queue
	story   *story
	runs    runs
	// changes holds what each change depended on when it was last reconciled.
	changes  map[openspec.Name]dependencies
	failures map[watcher.Unit]int
	waits    map[openspec.Name]int
	// inGit is set where the files are the project's own, and so can be git's.
	inGit bool
	// saved wakes the sync with the store.
	saved chan struct{}
	// linked ends the watch on each folder that a skill is linked to.
	linked map[string]func()
	// unwatchState ends the watch on the local state, which moves with the claim.
	unwatchState func()
}

type dependencies struct {
	domains []merge.Domain
	any     bool
}

// keep looks after a project, and follows its files when they move to another store.
func (d *Daemon) keep(ctx context.Context, p *project.Project) error {
	for ctx.Err() == nil {
		if err := d.keepInPlace(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (d *Daemon) keepInPlace(ctx context.Context, p *project.Project) error {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	l := &loop{
		Daemon: d, project: p, queue: newQueue(), saved: make(chan struct{}, 1), story: newStory(d.Log, p),
		changes: map[openspec.Name]dependencies{}, failures: map[watcher.Unit]int{}, waits: map[openspec.Name]int{}, linked: map[string]func(){},
		runs: runs{cancels: map[runKey]*context.CancelFunc{}},
	}
	p.OnNotice = l.story.notice
	if err := p.Prepare(); err != nil {
		return err
	}
	mode, files := p.Store(), p.Files()
	l.inGit = mode.InProject()
	if err := l.acquire(); err != nil {
		return err
	}
	defer l.release()
	defer l.queue.close()
	defer d.watcher.Add(watcher.Tree{
		Root: filepath.Join(files, openspec.Dir), Unit: unitOf, Enter: entered,
		Hold: func() bool { return l.busy() == clone.IndexUpdate }, Settled: l.queue.add, Polling: l.story.polling,
	})()
	defer l.watchSkills()()
	defer d.watchFile(p.User.Config, project.SettingsFile, func() { l.queue.add(configUnit) })()
	if !mode.InProject() {
		defer d.watchFile(filepath.Join(p.Root, openspec.Dir), path.Base(openspec.ConfigFile), func() { l.queue.add(configUnit) })()
	}
	if mode.Remote() {
		l.runs.children.Go(func() { l.syncStore(ctx) })
	}
	l.runs.children.Go(p.IndexArchives)
	l.story.started(mode, files)
	l.queue.add(watcher.All)
	for ctx.Err() == nil {
		if unit, ok := l.queue.take(); ok {
			if l.attempt(ctx, unit); p.Store() != mode || p.Files() != files {
				leave()
			}
			l.wakeStore()
		} else {
			l.queue.wait(ctx)
		}
	}
	l.runs.children.Wait()
	l.collect(ctx)
	l.story.stopped()
	return nil
}

func (l *loop) acquire() (err error) {
	if l.claim, err = l.project.Claim(project.Keeper{Service: l.serving, Agent: l.Agent}); err == nil {
		l.unwatchState = l.watcher.Add(watcher.Tree{Root: l.project.StateDir(), Unit: stateUnit, Enter: project.IsMemoryDir, Settled: l.queue.add})
	}
	return err
}

func (l *loop) release() {
	if l.claim != nil {
		l.unwatchState()
		l.claim.Release()
		l.claim = nil
	}
}

func (l *loop) busy() string {
	if clone := l.project.Git(); clone != nil && l.inGit {
		return clone.Busy()
	}
	return ""
}

// attempt works on one unit. An error holds up nothing else, and is tried again ever less often.
func (l *loop) attempt(ctx context.Context, unit watcher.Unit) {
	if operation := l.busy(); operation != "" {
		if operation != clone.IndexUpdate { // that one is too brief to be worth a message
			l.story.waiting(operation)
		}
		l.queue.addLater(watcher.All, 200*time.Millisecond)
		return
	}
	l.story.waiting("")
	err := l.reclaim()
	if err == nil {
		err = l.work(ctx, unit)
	}
	if l.story.failure(unit, err); err == nil {
		delete(l.failures, unit)
		return
	}
	l.queue.addLater(unit, min(250*time.Millisecond<<l.failures[unit], 15*time.Second))
	l.failures[unit] = min(l.failures[unit]+1, 8)
}

// reclaim takes the project again after its folder, or its local state, was deleted.
func (l *loop) reclaim() error {
	if l.claim != nil && l.claim.Holds() {
		return nil
	}
	l.release()
	if err := l.acquire(); err != nil {
		return err
	}
	l.queue.sweep(watcher.All)
	return nil
}

func (l *loop) work(ctx context.Context, unit watcher.Unit) error {
	dir, name := path.Split(string(unit))
	switch {
	case unit == watcher.All:
		l.queue.sweep(runsUnit, inboxUnit, configUnit, specsUnit, skillsUnit)
		return nil
	case unit == configUnit:
		return l.reconfigure()
	case unit == runsUnit:
		l.collect(ctx)
		return nil
	case unit == skillsUnit:
		return l.refreshSkills()
	case unit == inboxUnit:
		return l.takeInbox(ctx)
	case unit == specsUnit:
		return l.recordSpecs(unit, "")
	case dir == openspec.SpecsDir+"/":
		return l.recordSpecs(unit, name)
	case dir == openspec.ChangesDir+"/":
		return l.reconcile(ctx, openspec.Name(name))
	}
	for name := range l.changes {
		if project.MemoryFile(name) == string(unit) {
			l.queue.add(changeUnit(name))
		}
	}
	return nil
}

// A name can wait in the queue, or get there by other ways than a save, so the
// files must be quiet again when its turn comes; but not for ever.
const (
	quiet     = 20 * time.Millisecond
	mostWaits = 50
)

func (l *loop) reconcile(ctx context.Context, name openspec.Name) error {
	need := quiet
	if l.waits[name] >= mostWaits {
		need = 0
	}
	outcome, err := l.project.Reconcile(name, need)
	if errors.Is(err, project.ErrUnsettled) {
		l.waits[name]++
		l.queue.addLater(changeUnit(name), quiet)
		return nil
	}
	if delete(l.waits, name); err == nil {
		err = l.note(ctx, outcome)
	}
	return err
}

func (l *loop) note(ctx context.Context, o project.Outcome) error {
	if l.story.outcome(o); o.Status == nil {
		delete(l.changes, o.Change)
	} else {
		l.changes[o.Change] = dependencies{o.Domains, o.AnyDomain}
	}
	return l.dispatch(ctx, o)
}

func (l *loop) reconfigure() error {
	names, err := l.project.Known()
	if err != nil {
		return err
	}
	for _, name := range names {
		l.queue.sweep(changeUnit(name))
	}
	l.story.config(l.project.ConfigProblems())
	events, err := l.project.Record(openspec.ConfigFile, openspec.OtherConfigFile, openspec.SchemasDir)
	l.story.recorded(events)
	return err
}

func (l *loop) takeInbox(ctx context.Context) error {
	delivery, err := l.project.TakeInbox()
	for _, o := range delivery.Taken {
		err = errors.Join(err, l.note(ctx, o))
	}
	if l.story.inbox(delivery.Problems); delivery.Again > 0 {
		l.queue.addLater(inboxUnit, delivery.Again)
	}
	return err
}

// recordSpecs commits main specs, and looks again at the changes that merge
// into them. top is their folder below specs/, or "" for all.
func (l *loop) recordSpecs(unit watcher.Unit, top string) error {
	for name, on := range l.changes {
		if on.any || slices.ContainsFunc(on.domains, func(d merge.Domain) bool {
			own, _, _ := strings.Cut(string(d), "/")
			return top == "" || openspec.SameDomain(own, top)
		}) {
			l.queue.sweep(changeUnit(name))
		}
	}
	events, err := l.project.Record(string(unit))
	l.story.recorded(events)
	if err != nil || len(events) == 0 && top != "" {
		return err
	}
	undone, err := l.project.UndoneMerges()
	l.story.problems(l.story.log, specsUnit, undone)
	return err
}
