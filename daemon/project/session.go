package project

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"specwatch/daemon/agent"
	"specwatch/daemon/store"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// session is one operation's view of the project.
type session struct {
	*Project
	places
	tree     *openspec.Tree
	state    disk.Disk
	commits  *history.History
	specs    *openspec.Specs
	config   openspec.Config
	policy   func() policy
	agents   func() (settings agent.Settings, broken bool)
	settings func() Settings
	// lost is set while the working folder cannot be brought back from its store.
	lost    diag.Problems
	schemas sync.Map // name -> func() (openspec.Schema, diag.Problems)
	// dirty, where set, is one answer from git for all changes.
	dirty   func() (map[string]bool, error)
	memos   memos
	writing bool
	// thorough is set for a preview, which looks through the whole archive, as a write does.
	thorough bool
	// unattended is set for the daemon, which may look while git is at work.
	unattended bool
	quiet      time.Duration
	// published are the steps to commit on the user's branch too.
	published []publication
	// ended is the run that this session is to judge.
	ended phases.Ending
	told  phases.Told
	// recovered tells of an interrupted transaction that this session finished.
	recovered *Outcome
}

func (p *Project) open(pl places) (*session, error) {
	s := &session{Project: p, places: pl, state: disk.At(pl.stateDir()), commits: history.Open(pl.history())}
	folder := pl.files
	if pl.home.Current == store.None && !exists(folder) {
		folder = p.Root // only until a new one is made
	} else if pl.home.Current == store.Engram {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	var err error
	if s.tree, err = openspec.Open(folder); err != nil {
		return nil, fmt.Errorf("cannot open the project: %w", err)
	}
	s.settings = sync.OnceValue(p.User.Settings)
	s.configure()
	return s, nil
}

// configure reads the config. The project's own goes before a working folder's.
func (s *session) configure() {
	s.rereadSpecs()
	s.config = s.tree.Config()
	if s.files != s.Root {
		if own, err := openspec.Open(s.Root); err == nil {
			if config := own.Config(); own.Exists(config.File) {
				s.config = config
			}
			_ = own.Close() // nothing was written
		}
	}
	if err := store.Mode(s.config.Store).Check(); err != nil {
		s.config.Problems = append(s.config.Problems, diag.Error(diag.BadConfig, s.config.StoreLine, err.Error(), "").In(s.config.File))
	}
	s.policy, s.agents = sync.OnceValue(s.readPolicy), sync.OnceValues(s.readAgents)
}

func (s *session) rereadSpecs() {
	s.specs = s.tree.Specs()
	if s.clone != nil {
		s.specs.Hidden = sync.OnceValues(func() ([]string, error) { return s.clone.Hidden(openspec.SpecsDir) })
	}
}

// peek runs an operation that writes neither to the project nor to its state.
func peek[T any](p *Project, operation func(*session) (T, error)) (result T, err error) {
	s, err := p.open(p.places())
	if err != nil {
		return result, err
	}
	defer s.tree.Close()
	defer s.saveMemo()
	return operation(s)
}

// read runs an operation that only looks. It lets a step that is under way
// end first, and finishes an archive that was left half done, but holds no lock.
func read[T any](p *Project, operation func(*session) (T, error)) (T, error) {
	p.places().awaitStep()
	return peek(p, func(s *session) (T, error) {
		if openspec.Pending(s.state) || s.misplaced() {
			return write(p, operation)
		}
		s.recoverFiles()
		return operation(s)
	})
}

// write runs an operation under the project's lock.
func write[T any](p *Project, operation func(*session) (T, error)) (result T, err error) {
	go p.identity() // git can answer while we read
	// Taking the lock would make state in the clone, which the stores outside it must leave untouched.
	if !exists(p.places().stateDir()) {
		if _, err := peek(p, (*session).rehouseIfDue); err != nil {
			return result, err
		}
	}
	pl, lock, err := p.lock()
	if err != nil {
		return result, err
	}
	defer lock.Close()
	s, err := p.open(pl)
	if err != nil {
		return result, err
	}
	defer s.tree.Close()
	s.writing = true
	if err = s.recover(); err == nil {
		s.recoverFiles()
	}
	if err == nil && s.misplaced() {
		if err = errors.Join(s.rehouse(), lock.Close()); err != nil {
			return result, err
		}
		return write(p, operation)
	} else if err == nil {
		result, err = operation(s)
	}
	// The user's git hooks may call specwatch, so they run with the lock released.
	_ = lock.Close()
	if warnings := s.commitOnBranch(); warnings != nil {
		if outcome, ok := any(&result).(*Outcome); ok {
			outcome.Warnings = append(outcome.Warnings, warnings...)
		}
	}
	return result, err
}

// named finds the change that a person means, by its name or its path.
func (s *session) named(text string) (openspec.Name, error) {
	name := openspec.Name(strings.TrimPrefix(strings.TrimRight(text, "/"), openspec.ChangesDir+"/"))
	for _, spelling := range []openspec.Name{name, openspec.Name(spec.Slug(string(name)))} {
		if s.tree.Has(spelling) {
			return spelling, nil
		}
	}
	if folder, ok := s.tree.FindArchived(name); ok {
		return "", diag.Error(diag.Archived, 0, fmt.Sprintf("%s has been archived, as %s", name, folder), "To work on it again, run specwatch unarchive "+string(name)+".")
	}
	names, err := s.tree.Changes()
	if err != nil {
		return "", err
	}
	return "", unknown("change", string(name), names, "Run specwatch list to see the changes.")
}

func numbered(name openspec.Name, n int) openspec.Name {
	if n == 1 {
		return name
	}
	return openspec.Name(fmt.Sprintf("%s-%d", name, n))
}

func unknown[T ~string](kind, name string, known []T, fix string) error {
	nearest := 0.5
	for _, other := range known {
		distance := spec.Distance(diag.Shorten(name, 100), string(other))
		if name != "" && strings.Contains(string(other), name) {
			distance /= 4
		}
		if distance < nearest {
			nearest, fix = distance, "Did you mean "+diag.Quote(string(other))+"?"
		}
	}
	return diag.Error(diag.UnknownItem, 0, fmt.Sprintf("there is no %s %s", kind, diag.Quote(name)), fix)
}
