package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"specwatch/daemon/runner"
	"specwatch/daemon/state"
	"specwatch/openspec"
)

// Serve looks after all of a user's registered projects until ctx ends, and follows the list as it changes.
func (d *Daemon) Serve(ctx context.Context, user state.User) error {
	claim, err := user.ClaimForService()
	if err != nil {
		return err
	}
	defer claim.Release()
	w, stopWatcher := d.startWatcher(ctx)
	defer stopWatcher()
	s := shared{Daemon: d, watcher: w, isService: true}
	listChanged := make(chan struct{}, 1)
	unwatchList := s.watchFile(user.State, state.ProjectsFile, func() { signal(listChanged) })
	defer unwatchList()

	var loops sync.WaitGroup
	defer loops.Wait()
	stops := map[string]context.CancelFunc{}
	d.Log.Info().Msg("running; specwatch add DIR registers a project")
	for ctx.Err() == nil {
		roots, err := user.RegisteredRoots()
		if err != nil {
			d.Log.Error().Msg(err.Error())
		}
		for root, stop := range stops {
			if err == nil && !slices.Contains(roots, root) {
				stop()
				delete(stops, root)
			}
		}
		for _, root := range roots {
			if stops[root] == nil {
				projectCtx, stop := context.WithCancel(ctx)
				stops[root] = stop
				loops.Go(func() { s.keepTrying(projectCtx, user, root) })
			}
		}
		select {
		case <-listChanged:
		case <-ctx.Done():
		}
	}
	return nil
}

// keepTrying watches a project, tries again while it is missing or broken, and says why once.
func (s shared) keepTrying(ctx context.Context, user state.User, root string) {
	const firstDelay, longestDelay = 250 * time.Millisecond, 5 * time.Second
	delay, lastError := firstDelay, ""
	for {
		began := time.Now()
		err := runner.Guard(func() error { return s.watchUntilReplaced(ctx, user, root) })
		if time.Since(began) > longestDelay {
			delay, lastError = firstDelay, "" // it had been working
		}
		if ctx.Err() == nil && err != nil && err.Error() != lastError {
			lastError = err.Error()
			s.Log.Error().Str(projectField, root).Msg(lastError + " This will be tried again.")
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		delay = min(2*delay, longestDelay)
	}
}

func (s shared) watchUntilReplaced(ctx context.Context, user state.User, root string) error {
	project, err := user.RegisteredProject(root)
	if err != nil {
		return err
	}
	dir := root
	if paths := project.Paths(); paths.Store.Current.IsInProject() {
		dir = filepath.Join(paths.Files, openspec.Dir)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(awaitReplacement(ctx, dir)) }()
	err = s.watch(ctx, project)
	return errors.Join(err, context.Cause(ctx))
}

// awaitReplacement returns once a folder is no longer the same one. Mounting and unmounting send no event.
func awaitReplacement(ctx context.Context, dir string) error {
	was, _ := os.Stat(dir) // then it differs at the first look
	for ticks := time.Tick(5 * time.Second); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if now, err := os.Stat(dir); err != nil || !os.SameFile(was, now) {
			return fmt.Errorf("%s has gone, or has been replaced", dir)
		}
	}
}
