// Package change takes a change one step further. Each step reads the files, has package
// phases decide, and saves the decision; its Result lists what is left for package runner to do.
//
// A step reads, asks git and decides without any lock. It then takes the project's lock,
// checks that what it read still holds, and writes. If that has changed, it starts again.
//
// Start at Reconcile, in reconcile.go.
package change

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"specwatch/daemon/state"
	"specwatch/daemon/store"
	"specwatch/gitstore"
	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// Engine works on one project's changes. It is safe to share between goroutines,
// and any number of processes may have an engine for the same project.
type Engine struct {
	state.Project
	notify Notifier

	archives openspec.ArchiveIndex
	memo     atomic.Pointer[memo]
	// writeTurn lets this process's writers have the project's lock in the order in which they came.
	writeTurn chan struct{}

	identityMutex sync.Mutex
	knownIdentity gitstore.Identity
}

// Notifier hears of what an operation has done before its own work: finishing an
// interrupted archive, or moving or bringing back the files. The result may have effects.
type Notifier func(context.Context, Result)

// NewEngine makes an engine. It does not touch the disk.
func NewEngine(project state.Project, notify Notifier) *Engine {
	return &Engine{Project: project, notify: notify, writeTurn: make(chan struct{}, 1)}
}

// identity is whose name the commits have. Git is asked once.
func (e *Engine) identity(ctx context.Context) gitstore.Identity {
	e.identityMutex.Lock()
	defer e.identityMutex.Unlock()
	if e.knownIdentity.Name != "" {
		return e.knownIdentity
	}
	identity := clone.Whoami(ctx, e.Root)
	if ctx.Err() == nil {
		e.knownIdentity = identity
	}
	return identity
}

// Peek opens the project exactly as it is, and writes nothing. The caller closes the reader.
func (e *Engine) Peek(ctx context.Context) (*Reader, error) {
	folder, err := store.Open(ctx, e.Paths())
	if err != nil {
		return nil, err
	}
	return newReader(e, folder), nil
}

// Open opens the project for reading. It lets a write that is under way end first, finishes an
// interrupted archive, and puts the files into the store that is wanted. The caller closes the reader.
func (e *Engine) Open(ctx context.Context) (*Reader, error) {
	e.Paths().AwaitWriter()
	return e.openInOrder(ctx, e.Peek)
}

// peekForWriting is Peek for an operation that will write, and must not once a read has failed.
func (e *Engine) peekForWriting(ctx context.Context) (*Reader, error) {
	go e.identity(ctx) // git can answer while we read
	r, err := e.Peek(ctx)
	if err != nil {
		return nil, err
	}
	e.memo.Store(nil)
	r.memo = sync.OnceValue(func() *memo { return newMemo(r.Clone) })
	disk.FailAfterReadError(r.ConfigProblems(), &r.Tree.Disk, &r.State)
	return r, nil
}

// openInOrder opens the project again until there is nothing left to put in order.
func (e *Engine) openInOrder(ctx context.Context, peek func(context.Context) (*Reader, error)) (*Reader, error) {
	for {
		r, err := peek(ctx)
		if err != nil {
			return nil, err
		}
		if openspec.Pending(r.State) {
			r.Close()
			if _, err := e.Recover(ctx); err != nil {
				return nil, err
			}
			continue
		}
		e.notifyOf(ctx, r.BringBackIfLost(ctx))
		if !r.NeedsMigration() {
			return r, nil
		}
		r.Close()
		if err := e.migrate(ctx, r.Lost); err != nil {
			return nil, err
		}
	}
}

func (e *Engine) notifyOf(ctx context.Context, report store.Report) {
	if !report.IsEmpty() {
		e.notify(ctx, Result{Events: report.Events, Warnings: report.Problems})
	}
}

// migrate moves the files to another store. It is the one long operation that holds the
// project's lock throughout, since no change may be worked on in the old place meanwhile.
func (e *Engine) migrate(ctx context.Context, lost diag.Problems) error {
	// Taking the lock would make local state in the clone, which the stores outside it must leave untouched.
	if state.Exists(e.Paths().StateDir()) {
		_, held, err := e.Lock()
		if err != nil {
			return err
		}
		defer held.Release()
	}
	r, err := e.peekForWriting(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	if !r.NeedsMigration() || openspec.Pending(r.State) {
		return nil // another process came first
	}
	r.Lost = lost
	report, err := r.Migrate(ctx, func(name openspec.Name) state.ChangeState {
		v := r.Observe(ctx, name)
		v.State.Seen = state.FingerprintOf(v.Change)
		return v.State
	})
	if err == nil {
		e.notifyOf(ctx, report)
	}
	return err
}

// maxAttempts bounds how often an operation starts again. Each time, another writer has got its work done.
const maxAttempts = 200

// transact runs an operation that writes. Whoever saves meanwhile wins, and the operation starts again from their text.
func transact[T any](ctx context.Context, e *Engine, attempt func(*Reader) (T, error)) (result T, err error) {
	once := func() (T, error) {
		r, err := e.openInOrder(ctx, e.peekForWriting)
		if err != nil {
			return result, err
		}
		defer r.Close()
		return attempt(r)
	}
	for range maxAttempts {
		result, err = once()
		if !errors.Is(err, disk.ErrChanged) {
			break
		}
	}
	return result, err
}

// IndexArchives looks into every archived folder, so that no later save has to.
func (e *Engine) IndexArchives(ctx context.Context) {
	r, err := e.Peek(ctx)
	if err != nil {
		return // a project that is gone has no archive
	}
	defer r.Close()
	e.archives.Fill(r.Tree)
}

// InBackground starts some work, and gives a function that waits for its result.
func InBackground[T any](work func() T) func() T {
	result := sync.OnceValue(work)
	go func() {
		defer func() { _ = recover() }() // whoever waits gets the panic
		result()
	}()
	return result
}
