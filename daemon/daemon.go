// Package daemon is the loop. Events only put a name in a queue; the worker
// then reads the files again and brings everything in line with them, so a
// missed event or a restart does no harm.
package daemon

import (
	"context"
	"sync"

	"github.com/rs/zerolog"

	"specwatch/daemon/agent"
	"specwatch/daemon/project"
	"specwatch/watcher"
)

// Daemon watches projects. They share one watcher, and so one inotify instance.
type Daemon struct {
	Log  zerolog.Logger
	Poll bool
	// Agent, from the flags, goes before the user's config.
	Agent agent.Program

	watcher *watcher.Watcher
	// serving is set for the service, which has no terminal.
	serving bool
	slots   slots
}

// with runs the watcher for as long as work does.
func (d *Daemon) with(ctx context.Context, work func(context.Context) error) error {
	d.watcher = watcher.New(watcher.Options{Poll: d.Poll})
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { d.watcher.Run(ctx) })
	defer running.Wait()
	defer cancel()
	return work(ctx)
}

// Watch looks after one project until ctx ends. It finishes the step that it is in first.
func (d *Daemon) Watch(ctx context.Context, p *project.Project) error {
	return d.with(ctx, func(ctx context.Context) error { return d.keep(ctx, p) })
}
