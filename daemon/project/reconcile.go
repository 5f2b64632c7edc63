package project

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"time"

	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// Outcome is what an operation did to a change.
type Outcome struct {
	Change openspec.Name `json:"change"`
	Events []string      `json:"events"`
	// Status is nil once the change is gone or archived.
	Status   *Status        `json:"state,omitempty"`
	Archived string         `json:"archivedTo,omitempty"`
	Effects  []merge.Effect `json:"effects,omitempty"`
	Warnings diag.Problems  `json:"warnings,omitempty"`
	// Jobs wait for a child process, and Stops are the phases whose child is to be ended.
	Jobs    []phases.Job `json:"-"`
	Stops   []phases.ID  `json:"-"`
	Moments []Moment     `json:"-"`
	// Domains are the main specs that the change depends on; AnyDomain is set
	// where a delta's domain has to be worked out from all of them.
	Domains   []merge.Domain `json:"-"`
	AnyDomain bool           `json:"-"`
}

// ErrUnsettled means that a change is still being saved.
var ErrUnsettled = errors.New("the change is still being saved")

// Reconcile brings one change up to date: approvals.md, the history, and the
// archive if it is approved. It is what the daemon does after every save.
// With quiet set, it gives ErrUnsettled for files that were saved more recently
// than that: an editor may be between emptying a file and filling it.
func (p *Project) Reconcile(name openspec.Name, quiet time.Duration) (Outcome, error) {
	outcome, err := write(p, func(s *session) (Outcome, error) {
		s.unattended, s.quiet = true, quiet
		if !s.tree.Has(name) {
			return s.forget(name)
		}
		return s.reconcile(name, nil)
	})
	outcome.Change = name
	return outcome, err
}

// Act ticks boxes, or with an empty request only makes the change live.
func (p *Project) Act(change string, request phases.Request) (Outcome, error) {
	if err := p.User.personOnly("tick a box"); err != nil {
		return Outcome{}, err
	}
	return write(p, func(s *session) (Outcome, error) {
		name, err := s.named(change)
		if err != nil {
			return Outcome{}, err
		}
		return s.reconcile(name, &order{Request: request})
	})
}

// order is a person's command, which makes the change live.
type order struct {
	phases.Request
	// archive refuses, and writes nothing, unless the change ends up archived.
	archive bool
}

func (s *session) reconcile(name openspec.Name, o *order) (outcome Outcome, err error) {
	s.tree.Sweep(name.Dir())
	if err := s.unshelve(name); err != nil {
		return outcome, err
	}
	// Someone who saves as we write wins, and we start again from their text.
	const tries = 20
	for range tries {
		if outcome, err = s.step(name, o); !errors.Is(err, disk.ErrChanged) {
			break
		}
		if o == nil && !s.tree.Has(name) {
			return s.forget(name)
		}
		s.rereadSpecs()
	}
	return outcome, err
}

func (s *session) step(name openspec.Name, o *order) (Outcome, error) {
	began := time.Now()
	v := s.observe(name)
	var request phases.Request
	switch {
	case o != nil:
		request, v.memory.Live, v.byGit = o.Request, true, false
	case v.edited && s.quiet > 0 && (v.emptied() || s.tree.TouchedSince(name, began.Add(-s.quiet))):
		return Outcome{}, ErrUnsettled
	case v.orphaned:
		return s.shelve(v)
	case s.echoes(v):
		return s.clear(v, "approvals.md was saved again after the archive; its text is in the history")
	}
	if s.decide(v, request); o == nil && s.movedUnder(v) {
		v.memory.Live = false
		s.decide(v, request)
	}
	if s.readMidSave(v) {
		return Outcome{}, disk.ErrChanged
	}
	if len(v.Refusals) == 0 && (v.Archive || o != nil && o.archive) && !request.Force && s.outdatedChecks(v) {
		return s.recheck(v, o)
	}
	switch {
	case len(v.Refusals) > 0:
		return Outcome{}, v.Refusals
	case v.Archive:
		return s.archive(v)
	case o != nil && o.archive:
		return Outcome{}, s.refuse(v)
	}
	return s.settle(v)
}

// emptied reports whether a file has lost all its text since the last look.
// A truncation shows in the size before it shows in the time.
func (v *view) emptied() bool {
	for file, f := range v.change.Files {
		if was, known := v.memory.Seen[file]; known && len(f.Data) == 0 && was != phases.DigestOf("") {
			return true
		}
	}
	return false
}

// readMidSave reports whether approvals.md or a main spec was read while an editor had it emptied.
func (s *session) readMidSave(v *view) bool {
	files := map[string]disk.File{v.change.Name.Path(openspec.ApprovalsFile): v.change.Files[openspec.ApprovalsFile]}
	for _, domain := range v.Merge.Domains {
		main := s.specs.Load(domain)
		files[main.File] = main.Saved
	}
	for name, f := range files {
		if f.Data != nil && len(f.Data) == 0 && s.tree.AwaitFilled(name) {
			return true
		}
	}
	return false
}

// settle saves a decision: the generated files, then the commit, then the local state.
func (s *session) settle(v *view) (Outcome, error) {
	outcome := Outcome{Change: v.change.Name, Status: s.status(v), Jobs: v.Jobs, Stops: v.Stops, Domains: v.Merge.Domains,
		AnyDomain: slices.ContainsFunc(v.change.Deltas, func(d merge.Source) bool { return d.Domain == "" })}
	var events []phases.Event
	if v.memory.Live {
		if err := s.keepOverwritten(v); err != nil {
			return outcome, err
		}
		for _, w := range v.generate() {
			if err := s.tree.Swap(w.Path, w.Before, w.After); disk.Absent(err) {
				return outcome, errors.Join(disk.ErrChanged, err) // git clean, say, has just taken the folder
			} else if err != nil {
				return outcome, err
			}
			v.change.Files[v.change.Local(w.Path)] = disk.File{Data: w.After}
		}
		events, v.memory.Local, outcome.Moments = v.Events, v.Local, v.moments()
	} else {
		v.memory.Runs = v.Local.Runs
	}
	recorded, err := s.recordChange(v, events)
	if err != nil {
		return outcome, err
	}
	if outcome.Events = recorded.events; recorded.commit == "" {
		for _, e := range events {
			outcome.Events = append(outcome.Events, e.Text)
		}
	}
	for _, e := range events {
		if e.Verb == phases.Approve {
			if v.memory.Approved == nil {
				v.memory.Approved = map[phases.ID]history.Hash{}
			}
			v.memory.Approved[e.Phase] = recorded.commit
		}
	}
	if slices.ContainsFunc(events, func(e phases.Event) bool { return e.Verb != "" }) {
		s.publish(recorded.message, v.change.Name.Dir())
	}
	if v.memory.Seen = fingerprint(v.change); s.clone != nil {
		if v.memory.Mark = v.mark; v.edited {
			v.memory.Stamp = v.stamp
		}
	}
	return outcome, remember(s.state, MemoryFile(v.change.Name), v.memory)
}

// generate lists the generated files that have to be written. One that could not be read is left alone.
func (v *view) generate() []openspec.Write {
	var writes []openspec.Write
	add := func(file string, data []byte) {
		w := openspec.Write{Path: v.change.Name.Path(file), Before: v.change.Files[file].Data, After: data}
		if !bytes.Equal(w.Before, w.After) && !slices.ContainsFunc(v.change.Problems, func(p diag.Problem) bool { return p.File == w.Path }) {
			writes = append(writes, w)
		}
	}
	if len(v.Merge.Base) > len(v.filed) {
		add(openspec.BaseFile, openspec.EncodeBase(v.Merge.Base))
	}
	found := v.change.Files[openspec.ApprovalsFile]
	was, now := phases.ParseSheet(found.Text()), phases.ParseSheet(v.Sheet.String())
	if !was.Means(now) || v.Asked {
		add(openspec.ApprovalsFile, saveLike(v.Sheet.String(), found))
	}
	return writes
}

// saveLike keeps a file's line endings and encoding.
func saveLike(text string, old disk.File) []byte {
	return disk.Encode(strings.ReplaceAll(text, "\n", spec.LineEnding(old.Text())), old.Data)
}

// keepOverwritten commits approvals.md as it was found, if someone has typed
// into the lines that are about to be written again.
func (s *session) keepOverwritten(v *view) error {
	found := v.change.Files[openspec.ApprovalsFile]
	head, err := s.commits.Head()
	if err != nil || found.Data == nil {
		return s.explain(err)
	}
	last, known, err := s.commits.File(head, v.change.Name.Path(openspec.ApprovalsFile))
	was, now := phases.ParseSheet(disk.Decode(last)), phases.ParseSheet(found.Text())
	typed := now.Next != was.Next || slices.ContainsFunc(now.Messages, func(m string) bool { return !slices.Contains(was.Messages, m) })
	if err == nil && known && typed {
		_, err = s.recordChange(v, nil)
	}
	return s.explain(err)
}

// forget records that a change's folder is gone.
func (s *session) forget(name openspec.Name) (Outcome, error) {
	outcome := Outcome{Change: name}
	removed, err := s.recordGone(name, s.identity().Name)
	if removed {
		outcome.Events = []string{"the folder is gone; specwatch restore can bring it back"}
	}
	if m, _ := recall[memory](s.state, MemoryFile(name)); err == nil && m.Shelved == "" {
		err = s.state.Delete(MemoryFile(name))
	}
	return outcome, err
}

// Known lists the changes in the tree, and those that the history still has as active.
func (p *Project) Known() ([]openspec.Name, error) {
	return read(p, func(s *session) ([]openspec.Name, error) {
		names, err := s.tree.Changes()
		if err != nil {
			return nil, err
		}
		// A damaged history is reported by each change that tries to commit.
		head, _ := s.commits.Head()
		recorded, _ := s.commits.List(head, openspec.ChangesDir)
		for _, name := range recorded {
			if openspec.Name(name).Valid() {
				names = append(names, openspec.Name(name))
			}
		}
		slices.Sort(names)
		return slices.Compact(names), nil
	})
}
