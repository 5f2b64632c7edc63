// Package project holds the operations on one project. The daemon, the
// commands and every other front end call these, under one file lock, so each
// works the same with or without a daemon.
package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"specwatch/gitstore"
	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
)

// Project is a folder with an openspec/ tree. It keeps nothing between
// operations, and is safe to share between goroutines.
type Project struct {
	Root string
	User User
	// OnNotice, if set, hears what an operation has done on the way: finishing
	// an interrupted archive, or moving or bringing back the files.
	OnNotice func(Outcome)
	// OnRun, if set, hears of the commands that an archive runs first.
	OnRun func(*Run)

	identity func() gitstore.Identity
	archives openspec.ArchiveIndex
}

// At is the project whose root is dir, whether or not it has been set up.
func At(dir string, user User) (*Project, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return nil, diag.Error(diag.NoFolder, 0, "there is no folder "+diag.Quote(dir), "Check the path.")
	}
	return &Project{Root: root, User: user, identity: sync.OnceValue(func() gitstore.Identity { return clone.Whoami(root) })}, nil
}

// Find is the nearest project at or above dir.
func Find(dir string, user User) (*Project, error) {
	p, err := At(dir, user)
	if err != nil {
		return nil, err
	}
	for dir := p.Root; ; dir = filepath.Dir(dir) {
		if (&Project{Root: dir, User: user}).Exists() {
			return At(dir, user)
		} else if dir == filepath.Dir(dir) {
			return nil, diag.Error(diag.NoProject, 0, fmt.Sprintf("there is no openspec/ tree in %s or above it", p.Root), "Run specwatch init, or pick a project with -C DIR.")
		}
	}
}

func (p *Project) notice(o Outcome) {
	if p.OnNotice != nil {
		p.OnNotice(o)
	}
}

// Git is the clone that holds the project, or nil.
func (p *Project) Git() *clone.Clone { return clone.Find(p.Root) }

// History is the path of the project's bare repository.
func (p *Project) History() string { return p.places().history() }

// StateDir is the folder of the project's local state.
func (p *Project) StateDir() string { return p.places().stateDir() }

// ConfigProblems says what is wrong with the project's config and the user's.
func (p *Project) ConfigProblems() diag.Problems {
	problems, _ := peek(p, func(s *session) (diag.Problems, error) {
		return slices.Concat(s.config.Problems, p.User.Settings().Problems), nil
	}) // a missing folder has no config
	return problems
}
