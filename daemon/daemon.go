// Package daemon is the loop. Events only put a unit, such as a change, in a queue; a
// worker then reads its files again and brings everything in line with them, so a missed
// event or a restart does no harm. Each unit has one worker at a time, and none waits for another.
package daemon

import (
	"context"
	"sync"

	"github.com/rs/zerolog"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/watcher"
)

// Daemon watches projects. They share one watcher, and so one inotify instance.
type Daemon struct {
	Log  zerolog.Logger
	Poll bool
	// Agent, from the flags, goes before the user's config.
	Agent state.Program
	// OpenChange, if set, is what a click on a notification does.
	OpenChange func(root string, name openspec.Name)
}

// shared is a daemon that is running, with what its projects have in common.
type shared struct {
	*Daemon
	watcher *watcher.Watcher
	// isService is set for the service, which has no terminal.
	isService bool
}

// startWatcher runs a watcher until stop is called.
func (d *Daemon) startWatcher(ctx context.Context) (w *watcher.Watcher, stop func()) {
	w = watcher.New(watcher.Options{Poll: d.Poll})
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { w.Run(ctx) })
	return w, func() {
		cancel()
		running.Wait()
	}
}

// Watch looks after one project until ctx ends. It finishes the steps that it is in first.
func (d *Daemon) Watch(ctx context.Context, project state.Project) error {
	w, stop := d.startWatcher(ctx)
	defer stop()
	return shared{Daemon: d, watcher: w}.watch(ctx, project)
}

// watchFile calls changed when one file of a folder does. The folder need not exist yet.
func (s shared) watchFile(dir, name string, changed func()) (stop func()) {
	return s.watcher.Add(watcher.Tree{
		Root:    dir,
		Enter:   func(string) bool { return false },
		Unit:    func(file string) (watcher.Unit, bool) { return watcher.Unit(name), file == name },
		Settled: func(watcher.Unit) { changed() },
	})
}

// signal wakes whoever waits on a channel with room for one, and never waits itself.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
