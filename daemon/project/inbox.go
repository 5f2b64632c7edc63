package project

import (
	"slices"
	"strings"
	"time"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
)

// stillGrowing is how long after its last write a dropped file may get more.
const stillGrowing = 400 * time.Millisecond

// dropped is the inbox file that a change's proposal or idea came from.
type dropped struct {
	Path   string        `json:"path"`
	Digest phases.Digest `json:"digest"`
}

// Delivery is what became of the inbox.
type Delivery struct {
	Taken    []Outcome
	Problems diag.Problems // why the rest stays
	// Again is how soon to look again, for a file that may still be growing; 0 for no need.
	Again time.Duration
}

// TakeInbox turns what has been dropped into changes.
func (p *Project) TakeInbox() (Delivery, error) {
	return write(p, func(s *session) (d Delivery, err error) {
		drops, problems := s.inbox()
		d.Problems = problems
		for _, drop := range drops {
			if wait := stillGrowing - time.Since(drop.Modified).Abs(); wait > 0 {
				d.Again = max(d.Again, wait)
				continue
			}
			outcome, err := s.take(drop)
			if err != nil {
				return d, err
			}
			d.Taken = append(d.Taken, outcome)
		}
		return d, s.tree.ReadFailure()
	})
}

// inbox leaves out what git has put there, since a pull must not dirty the work tree.
func (s *session) inbox() ([]openspec.Drop, diag.Problems) {
	drops, problems := s.tree.Inbox()
	if s.clone == nil || len(drops) == 0 {
		return drops, problems
	}
	dirty, err := s.clone.Dirty([]string{openspec.InboxDir})
	if err != nil {
		return nil, append(problems, diag.Warning(diag.GitFailed, 0, "git cannot tell which of these files are new: "+err.Error(), "Mend git.").In(openspec.InboxDir))
	}
	local := map[string]bool{}
	for file := range dirty {
		entry, _, _ := strings.Cut(strings.TrimPrefix(file, openspec.InboxDir+"/"), "/")
		local[openspec.InboxDir+"/"+entry] = true
	}
	return slices.DeleteFunc(drops, func(drop openspec.Drop) bool {
		if !local[drop.Path] {
			problems = append(problems, diag.Warning(diag.Inbox, 0, "this came through git, so it waits", "Edit or rename it to start the change in this clone.").In(drop.Path))
		}
		return !local[drop.Path]
	}), problems
}

func (s *session) take(drop openspec.Drop) (Outcome, error) {
	name := drop.Name
	for n := 2; !name.Valid() || s.tree.Exists(name.Dir()) && !s.updates(drop, name); n++ {
		name = numbered(drop.Name, n)
	}
	// The move replaces the last version, which an interrupted run may not have committed.
	if s.tree.Exists(name.Path(drop.File)) {
		if _, err := s.recordChange(s.load(name), nil); err != nil {
			return Outcome{}, err
		}
	}
	if err := s.tree.Take(drop, name); err != nil {
		return Outcome{}, err
	}
	m, err := recall[memory](s.state, MemoryFile(name))
	if f, _ := s.tree.Read(name.Path(drop.File), disk.MaxParsed); err == nil && !drop.Folder {
		m.Dropped = &dropped{drop.Path, phases.DigestOf(string(f.Data))}
		err = remember(s.state, MemoryFile(name), m)
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := s.reconcile(name, &order{})
	outcome.Events = append([]string{"taken from " + drop.Path}, outcome.Events...)
	return outcome, err
}

// updates reports whether a drop is a new version of the one that made a
// change, whose file is still as it arrived and not approved.
func (s *session) updates(drop openspec.Drop, name openspec.Name) bool {
	if entries, err := s.tree.List(name.Dir()); err == nil && len(entries) == 0 && !drop.Folder && s.tree.Has(name) {
		return true // a move that was cut off leaves the empty folder
	}
	v := s.observe(name)
	if drop.Folder || v.memory.Dropped == nil || *v.memory.Dropped != (dropped{drop.Path, phases.DigestOf(string(v.change.Files[drop.File].Data))}) {
		return false
	}
	return !slices.ContainsFunc(s.decide(v, phases.Request{}).Sheet.Ticks(), func(t phases.Tick) bool { return t.Verb == phases.Approve })
}
