package project

import (
	"slices"
	"sync"

	"specwatch/daemon/agent"
	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/phases"
)

// view is one change, read and decided on.
type view struct {
	phases.Decision
	change   *openspec.Change
	schema   openspec.Schema
	graph    phases.Graph
	memory   memory
	filed    merge.Base    // what .base.json holds
	warnings diag.Problems // about the project, as it bears on this change

	// worker is the agent that was running at the last look, and so the author of what is new.
	worker string

	// mark and stamp are where git stood before the files were read, so that what it does meanwhile is news at the next look.
	mark  clone.Mark
	stamp string

	edited   bool // since the last look
	byGit    bool // and git did it
	orphaned bool // and left only generated files
}

// load reads a change's files and schema.
func (s *session) load(name openspec.Name) *view {
	v := &view{change: s.tree.Load(name)}
	v.filed = v.change.Base
	var problems diag.Problems
	v.schema, problems = s.schemaOf(name, v.change.Metadata)
	s.tree.Complete(v.change, v.schema)
	v.graph, v.warnings = phases.GraphOf(v.schema), slices.Concat(s.config.Problems, s.lost, problems)
	return v
}

// schemaOf is the schema that a change's metadata chooses, or else the config.
func (s *session) schemaOf(name openspec.Name, metadata openspec.Metadata) (openspec.Schema, diag.Problems) {
	schema, chosenIn := metadata.Schema, name.Path(openspec.MetadataFile)
	if schema == "" {
		schema, chosenIn = s.config.Schema, s.config.File
	}
	load, _ := s.schemas.LoadOrStore(schema, sync.OnceValues(func() (openspec.Schema, diag.Problems) { return s.tree.Schema(schema) }))
	found, problems := load.(func() (openspec.Schema, diag.Problems))()
	return found, problems.In(chosenIn)
}

// observe reads a change with its local state.
func (s *session) observe(name openspec.Name) *view {
	var mark clone.Mark
	var stamp string
	if s.writing && s.clone != nil {
		mark, stamp = s.clone.Mark(), s.clone.Stamp()
	}
	v := s.load(name)
	v.mark, v.stamp = mark, stamp
	var err error
	if v.memory, err = recall[memory](s.state, MemoryFile(name)); err != nil {
		v.warnings = append(v.warnings, disk.Unreadable(MemoryFile(name), err))
	}
	for _, run := range v.memory.Runs {
		if run.Active != nil {
			v.worker = max(v.worker, run.Active.By)
		}
	}
	s.trace(v)
	return v
}

// decide fills in where the change stands.
func (s *session) decide(v *view, request phases.Request) *view {
	if s.weigh(v, request); len(s.recoverBases([]*view{v})) > 0 {
		s.weigh(v, request)
	}
	return v
}

// survey decides on many changes, with one round of questions to git. get may give nil.
func (s *session) survey(names []openspec.Name, get func(openspec.Name) *view) []*view {
	weigh := func(v *view) *view { return s.weigh(v, phases.Request{}) }
	views := slices.DeleteFunc(openspec.Each(names, func(name openspec.Name) *view {
		if v := get(name); v != nil {
			return weigh(v)
		}
		return nil
	}), func(v *view) bool { return v == nil })
	openspec.Each(s.recoverBases(views), weigh)
	return views
}

func (s *session) weigh(v *view, request phases.Request) *view {
	gates, problems := s.policy().gates(v.graph)
	snapshot := phases.Snapshot{
		Change: v.change, Graph: v.graph, Gates: gates, Specs: s.specs, Local: v.memory.Local,
		Problems: slices.Concat(v.warnings, problems), Edited: v.edited, Request: request,
		Commands: s.policy().commands(), Untrusted: s.policy().untrusted, Ended: s.ended, Told: s.told,
		Inherited: sync.OnceValue(func() []phases.Tick { return s.inherited(v) }),
		Agents: func(id phases.ID) bool {
			agents, broken := s.agents()
			return broken || agents.For(string(id)).Exists()
		},
	}
	if id, died := s.orphan(v); died && snapshot.Ended.Phase == "" {
		if snapshot.Ended = (phases.Ending{Phase: id, Interrupted: true}); s.writing {
			agent.Reap(v.memory.Runs[id].Active.ID)
		}
	}
	if s.writing {
		snapshot.Actor = s.identity().Name
	}
	v.Decision = phases.Decide(snapshot)
	return v
}

// neighbours are the other changes with a delta for one of this change's specs.
func (s *session) neighbours(v *view) []*view {
	if len(v.Merge.Domains) == 0 {
		return nil
	}
	names, _ := s.tree.Changes() // the folder has just been read
	wanted := openspec.AmongDomains(v.Merge.Domains...)
	return s.survey(names, func(name openspec.Name) *view {
		if name == v.change.Name || len(s.tree.Deltas(name.Dir(), wanted)) == 0 {
			return nil
		}
		return s.load(name)
	})
}
