package state

import (
	"path/filepath"

	"specwatch/openspec/diag"
)

// Daemon is what other processes need to know of a project's daemon.
type Daemon struct {
	IsService bool `json:"service"`
	// Agent comes from its flags.
	Agent Program `json:"agent"`
	// Project is the root that its agents work in. Others may share its store.
	Project string `json:"project,omitempty"`
}

const daemonFile = "daemon.json"

// WakeFile is the file of local state that changes when every change needs another look.
// The daemon watches the local state, and not the user's folders.
const WakeFile = "wake.json"

func (p Paths) daemonLock() Lock { return p.lock("daemon.lock") }

// IsWatched reports whether a daemon has the project.
func (p Paths) IsWatched() bool {
	if !p.daemonLock().IsHeld() {
		return false
	}
	root := p.Daemon().Project
	return root == "" || root == p.Root || root == p.CheckoutOfWorkspace()
}

// Daemon describes the project's daemon, or its last. With no record, it is no service and has no flags.
func (p Paths) Daemon() Daemon {
	daemon, _ := Load[Daemon](p.StateDisk(), daemonFile)
	return daemon
}

// ClaimForDaemon makes the caller the project's one daemon, until it releases the lock.
func (p Project) ClaimForDaemon(daemon Daemon) (*Held, error) {
	paths, writing, err := p.Lock()
	if err != nil {
		return nil, err
	}
	defer writing.Release()
	claim, err := paths.daemonLock().takeSoon(paths.alreadyWatched())
	if err != nil {
		return nil, err
	}
	daemon.Project = p.Root
	if err := Save(paths.StateDisk(), daemonFile, daemon); err != nil {
		claim.Release()
		return nil, err
	}
	// A killed process may have left files half written.
	paths.StateDisk().Sweep(".")
	paths.StateDisk().Sweep(ChangesDir)
	return claim, nil
}

func (p Paths) alreadyWatched() error {
	if root := p.Daemon().Project; root != "" && root != p.Root {
		const fix = "Use that one, or stop it first: a store has one daemon, whose agents work in one project."
		return diag.Error(diag.AlreadyWatched, 0, "another specwatch is watching this store already, for "+root, fix)
	}
	if p.Daemon().IsService {
		const fix = "See specwatch service logs, or take it off the list with specwatch remove."
		return diag.Error(diag.AlreadyWatched, 0, "the specwatch service is watching "+p.Root+" already", fix)
	}
	const fix = "Use that one, or stop it first."
	return diag.Error(diag.AlreadyWatched, 0, "another specwatch is watching "+p.Root+" already", fix)
}

func (u User) serviceLock() Lock { return Lock(filepath.Join(u.State, "run.lock")) }

// IsServed reports whether a process is looking after the user's registered projects.
func (u User) IsServed() bool { return u.serviceLock().IsHeld() }

// ClaimForService makes the caller that process, until it releases the lock.
func (u User) ClaimForService() (*Held, error) {
	const message = "specwatch is running for your registered projects already"
	return u.serviceLock().takeSoon(diag.Error(diag.AlreadyRunning, 0, message, "See specwatch service status."))
}
