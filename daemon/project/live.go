package project

import (
	"maps"
	"slices"
	"time"

	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
)

func generated(file string) bool { return file == openspec.ApprovalsFile || file == openspec.BaseFile }

// fingerprint digests what counts as work on a change: its files and its ticks.
func fingerprint(c *openspec.Change) map[string]phases.Digest {
	seen := make(map[string]phases.Digest, len(c.Files))
	for file, f := range c.Files {
		if !generated(file) {
			seen[file] = phases.DigestOf(string(f.Data))
		}
	}
	if ticks := ticksOf(c.Files[openspec.ApprovalsFile].Data); len(ticks) > 0 {
		var parts []string
		for _, t := range ticks {
			parts = append(parts, t.String(), string(t.Digest))
		}
		seen[openspec.ApprovalsFile] = phases.DigestOf(parts...)
	}
	return seen
}

func ticksOf(sheet []byte) []phases.Tick { return phases.ParseSheet(disk.Decode(sheet)).Ticks() }

func differing(a, b map[string]phases.Digest) []string {
	all := maps.Clone(b)
	maps.Copy(all, a)
	return slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(file string) bool { return a[file] == b[file] })
}

// trace finds out whose work the changes since the last look are: a person's
// in this clone, which makes the change live, or git's, which ends that.
func (s *session) trace(v *view) {
	m, name := &v.memory, v.change.Name
	now := fingerprint(v.change)
	changed := differing(m.Seen, now)
	v.edited = len(changed) > 0
	if s.clone == nil {
		m.Live = m.Live || v.edited || !m.Parked
		return
	}
	if !v.edited || m.Live && m.Stamp == s.clone.Stamp() {
		return
	}
	dirty, err := s.dirtyFiles(v, now)
	if err != nil {
		v.warnings = append(v.warnings, diag.Warning(diag.GitFailed, 0, "git cannot tell whether this change has local edits: "+err.Error(),
			"Mend git, or run specwatch continue "+string(name)+"."))
		return
	}
	moves := s.clone.MovesSince(m.Mark)
	local, clean := false, false
	var elsewhere map[string]bool
	if s.unattended {
		var edited []string
		for _, file := range changed {
			if _, exists := v.change.Files[file]; exists && dirty[name.Path(file)] {
				edited = append(edited, name.Path(file))
			}
		}
		elsewhere, _ = s.clone.FromElsewhere(name.Dir(), edited) // then they differ from what is committed, and that decides
	}
	for _, file := range changed {
		_, exists := now[file]
		switch isDirty := dirty[name.Path(file)] && !elsewhere[name.Path(file)]; {
		case isDirty && file == openspec.ApprovalsFile:
			local = local || !slices.Equal(s.inherited(v), ticksOf(v.change.Files[file].Data))
		case isDirty:
			local = true
		case exists || moves == clone.Replaced:
			clean = true
		}
	}
	// Files that equal what is committed came from git, unless they were edited and committed here.
	v.byGit = !local && clean && (moves != clone.Committed || !m.Live)
	if m.Seen == nil || v.byGit {
		m.Ticks = s.ticksThroughGit(v, dirty[name.Path(openspec.ApprovalsFile)])
	}
	m.Live = local || m.Live && !v.byGit
	v.orphaned = v.byGit && len(v.change.Attachments) == 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(v.change.Files)), func(file string) bool {
		return !generated(file) || !dirty[name.Path(file)]
	})
}

func (s *session) dirtyIn(name openspec.Name) (map[string]bool, error) {
	if s.dirty != nil {
		return s.dirty()
	}
	dirty, err := s.clone.Dirty([]string{name.Dir()})
	if wait := s.clone.Unsettled(); len(dirty) > 0 && wait > 0 && s.unattended {
		time.Sleep(wait)
		return s.clone.Dirty([]string{name.Dir()})
	}
	return dirty, err
}

// ticksThroughGit are the ticks that nobody in this clone has just made.
func (s *session) ticksThroughGit(v *view, dirty bool) []phases.Tick {
	ticks := ticksOf(v.change.Files[openspec.ApprovalsFile].Data)
	if dirty && !v.byGit {
		ticks = s.inherited(v)
	}
	for i, t := range ticks {
		for _, known := range v.memory.Ticks {
			if known.Label == t.Label && known.Digest == t.Digest {
				ticks[i] = known
			}
		}
	}
	return ticks
}

// inherited are the ticks that git has committed.
func (s *session) inherited(v *view) []phases.Tick {
	if s.clone == nil {
		return nil
	}
	committed, _, err := s.clone.Committed(v.change.Name.Path(openspec.ApprovalsFile))
	if err != nil {
		// Where git cannot say, no tick is known to be local.
		committed = v.change.Files[openspec.ApprovalsFile].Data
	}
	return ticksOf(committed)
}

// movedUnder reports whether a checkout or pull, though it left the change's
// own files alone, is why there is now something to write or to archive.
func (s *session) movedUnder(v *view) bool {
	if s.clone == nil || !v.memory.Live || v.edited || !v.Archive && len(v.generate()) == 0 || s.clone.MovesSince(v.memory.Mark) != clone.Replaced {
		return false
	}
	dirty, err := s.dirtyIn(v.change.Name)
	return v.Archive || err == nil && !dirty[v.change.Name.Path(openspec.ApprovalsFile)]
}

// echoes reports whether a folder is only an editor's buffer of approvals.md, saved after its change was archived.
func (s *session) echoes(v *view) bool {
	if _, sheet := v.change.Files[openspec.ApprovalsFile]; !sheet || len(v.change.Files)+len(v.change.Attachments) > 1 || v.memory.Seen != nil || v.byGit {
		return false
	}
	_, archived := s.tree.FindArchived(v.change.Name)
	return archived
}

// shelve removes a folder that a branch switch has left with only generated files.
func (s *session) shelve(v *view) (Outcome, error) {
	_, err := s.recordChange(v, nil)
	if v.memory.Live = false; err == nil {
		v.memory.Shelved, err = s.commits.Head()
	}
	if err == nil {
		err = remember(s.state, MemoryFile(v.change.Name), v.memory)
	}
	if err != nil {
		return Outcome{}, err
	}
	return s.clear(v, "left with its branch")
}

// clear removes a folder of generated files, once the history has them.
func (s *session) clear(v *view, why string) (Outcome, error) {
	name := v.change.Name
	_, err := s.recordChange(v, nil)
	for file, f := range v.change.Files {
		if err == nil {
			err = s.tree.Swap(name.Path(file), f.Data, nil)
		}
	}
	if err == nil {
		s.tree.Prune(name.Dir())
		_, err = s.recordGone(name, s.identity().Name)
	}
	return Outcome{Change: name, Events: []string{why}}, err
}

// unshelve brings the generated files back once their change has returned.
func (s *session) unshelve(name openspec.Name) error {
	m, err := recall[memory](s.state, MemoryFile(name))
	if err != nil || m.Shelved == "" {
		return err
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(s.tree.Load(name).Files)), func(file string) bool { return !generated(file) }) {
		return nil
	}
	// A history that has been deleted since has nothing to bring back.
	files, _ := s.commits.Read(m.Shelved, name.Dir())
	for file, data := range files {
		if !s.tree.Exists(name.Path(file)) {
			if err := s.tree.Swap(name.Path(file), nil, data); err != nil {
				return err
			}
		}
	}
	m.Shelved = ""
	return remember(s.state, MemoryFile(name), m)
}
