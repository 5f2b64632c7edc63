package daemon

import (
	"context"
	"path"
	"path/filepath"
	"sync"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/runner"
	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/watcher"
)

// loop looks after one project, for as long as its files stay in one place.
type loop struct {
	shared
	project *project.Project
	// paths are where the files were when the loop began.
	paths   state.Paths
	queue   *queue
	events  *eventLog
	changes *changeTable
	retries *retries
	// effects are the runs, hooks and commits that the loop's steps have set off.
	effects *runner.Work
	// saved wakes the sync with the store.
	saved chan struct{}
	// linkedSkills ends the watch on each folder that a skill is linked to. Only the worker of the skills uses it.
	linkedSkills map[string]func()

	claimMutex sync.Mutex
	claim      *state.Held
	// unwatchState ends the watch on the local state, which moves with the claim.
	unwatchState func()
}

// watch looks after a project, and follows its files when they move to another store.
func (s shared) watch(ctx context.Context, at state.Project) error {
	for ctx.Err() == nil {
		events := newEventLog(s.Log, at.Root)
		p := project.New(at, events.notice)
		if err := p.Engine.Prepare(ctx); err != nil {
			return err
		}
		l := &loop{
			shared: s, project: p, paths: p.Paths(), queue: newQueue(), events: events, changes: newChangeTable(),
			retries: newRetries(), saved: make(chan struct{}, 1), linkedSkills: map[string]func(){},
		}
		l.effects = p.Runner.NewWork(runner.AllRuns, runListener{l})
		if err := l.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// run gives each unit that comes up a worker, until ctx ends or the files move.
func (l *loop) run(ctx context.Context) error {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	if _, err := l.ensureClaim(); err != nil {
		return err
	}
	defer l.releaseClaim()
	defer l.queue.close()
	stopWatching := l.watchFiles()
	defer stopWatching()

	var workers sync.WaitGroup
	if l.paths.Store.Current.IsRemote() {
		l.inBackground(&workers, func() { l.syncStore(ctx) })
	}
	l.inBackground(&workers, func() { l.project.Engine.IndexArchives(ctx) })
	l.events.started(l.paths)
	l.effects.Start(ctx, change.Result{Effects: []change.Effect{change.SweepWorkspaces{}}}) // a crash may have left some
	l.queue.add(watcher.All)
	for {
		unit, ok := l.queue.next(ctx)
		if !ok {
			break
		}
		workers.Go(func() {
			defer l.queue.done(unit)
			l.attempt(ctx, unit)
			signal(l.saved)
			if l.haveFilesMoved() {
				leave()
			}
		})
	}
	workers.Wait()
	l.effects.Wait()
	l.events.stopped()
	return nil
}

// inBackground does work beside the units. A panic in it is logged, and ends nothing else.
func (l *loop) inBackground(group *sync.WaitGroup, work func()) {
	group.Go(func() {
		err := runner.Guard(func() error {
			work()
			return nil
		})
		if err != nil {
			l.events.log.Error().Msg(err.Error())
		}
	})
}

func (l *loop) haveFilesMoved() bool {
	now := l.project.Paths()
	return now.Store.Current != l.paths.Store.Current || now.Files != l.paths.Files
}

// watchFiles watches all that a step depends on, apart from the local state.
func (l *loop) watchFiles() (stop func()) {
	reconfigure := func() { l.queue.add(configUnit) }
	stops := []func(){
		l.watcher.Add(watcher.Tree{
			Root:    filepath.Join(l.paths.Files, openspec.Dir),
			Unit:    unitOf,
			Enter:   isWatched,
			Hold:    func() bool { return l.project.Paths().IsGitUpdatingIndex() },
			Settled: l.queue.add,
			Polling: l.events.polling,
		}),
		l.watchSkills(),
		l.watchFile(l.project.User.Config, state.SettingsFile, reconfigure),
	}
	if l.paths.FilesElsewhere() != "" {
		stops = append(stops, l.watchFile(filepath.Join(l.project.Root, openspec.Dir), path.Base(openspec.ConfigFile), reconfigure))
	}
	return func() {
		for _, stop := range stops {
			stop()
		}
	}
}

// ensureClaim makes this the project's one daemon. It has to do so anew after the
// project's folder, or its local state, has been deleted, and reports whether it did.
func (l *loop) ensureClaim() (isNew bool, err error) {
	l.claimMutex.Lock()
	defer l.claimMutex.Unlock()
	if l.claim != nil && l.claim.IsIntact() {
		return false, nil
	}
	l.releaseClaim()
	l.claim, err = l.project.ClaimForDaemon(state.Daemon{IsService: l.isService, Agent: l.Agent})
	if err != nil {
		return false, err
	}
	l.unwatchState = l.watcher.Add(watcher.Tree{
		Root:    l.project.Paths().StateDir(),
		Unit:    stateUnitOf,
		Enter:   func(dir string) bool { return dir == state.ChangesDir },
		Settled: l.queue.add,
	})
	return true, nil
}

func (l *loop) releaseClaim() {
	if l.claim != nil {
		l.unwatchState()
		l.claim.Release()
		l.claim = nil
	}
}
