package project

import (
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/resolver"
)

func (p *Project) skillPlaces() resolver.Places {
	return resolver.Places{Root: p.Root, Home: p.User.Home}
}

// RefreshSkills reads the skills and conventions, and brings the registry file up to date.
func (p *Project) RefreshSkills() (registry *resolver.Registry, changed bool, err error) {
	registry = p.skillPlaces().Discover()
	changed, err = read(p, func(s *session) (bool, error) { return registry.Save(s.tree.Disk) })
	return registry, changed, err
}

// Resolve picks the standards for some files, named from dir, and a task. It
// reads the skills afresh, so it never depends on the registry file.
func (p *Project) Resolve(dir string, files []string, task string) (resolver.Resolution, diag.Problems) {
	query := resolver.Query{Task: task}
	for _, file := range files {
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		if rel, err := filepath.Rel(p.Root, file); err == nil {
			query.Files = append(query.Files, filepath.ToSlash(rel))
		}
	}
	registry := p.skillPlaces().Discover()
	return registry.Resolve(query), registry.Problems
}

// Prompt is the text for one phase's agent.
type Prompt struct {
	Change openspec.Name `json:"change"`
	Phase  phases.ID     `json:"phase"`
	State  phases.State  `json:"state"`
	Text   string        `json:"prompt"`
	Skills []string      `json:"skills"`
}

// Prompts gives the prompt of the phase named, or else of each phase that is ready.
func (p *Project) Prompts(change, phase string) ([]Prompt, error) {
	return read(p, func(s *session) ([]Prompt, error) {
		name, err := s.named(change)
		if err != nil {
			return nil, err
		}
		v := s.decide(s.observe(name), phases.Request{})
		if v.warnings.Block() {
			return nil, v.warnings.Errors()
		}
		nodes := slices.DeleteFunc(slices.Clone(v.graph.Nodes), func(n phases.Node) bool { return !v.wantsWork(n) })
		if n, ok := v.graph.Node(phase); ok && n.Kind != phases.Archiving {
			nodes = []phases.Node{n}
		} else if phase != "" {
			names := v.graph.Names()
			return nil, diag.Error(diag.UnknownPhase, 0, "there is no prompt for "+diag.Quote(phase), "There is one for "+strings.Join(names[:len(names)-1], ", ")+".")
		} else if len(nodes) == 0 {
			return nil, diag.Error(diag.NothingReady, 0, "no phase of "+string(name)+" is ready for an agent", "Next: "+v.Sheet.Next)
		}
		registry := p.skillPlaces().Discover()
		var prompts []Prompt
		for _, n := range nodes {
			prompt, err := s.prompt(registry, v, v.JobFor(n))
			if err != nil {
				return nil, err
			}
			prompts = append(prompts, prompt)
		}
		return prompts, nil
	})
}

// wantsWork is true for apply too while a verification has failed, and for a
// verification that the archive could do without.
func (v *view) wantsWork(n phases.Node) bool {
	state := v.State(n.ID)
	if n.Kind == phases.Verifying && len(n.Files(v.change)) == 0 && v.State(phases.Apply) == phases.Done && state != phases.Running {
		return true
	}
	return n.Kind != phases.Archiving && (state == phases.Ready || state == phases.Failed || state == phases.Done && len(v.JobFor(n).Problems) > 0)
}

func (s *session) prompt(registry *resolver.Registry, v *view, job phases.Job) (Prompt, error) {
	brief := resolver.Brief{Project: s.tree.Disk, Config: s.config, Schema: v.schema, Graph: v.graph, Change: v.change, Job: job}
	if folder := s.elsewhere(); folder != "" {
		brief.Prefix = filepath.ToSlash(folder) + "/"
	}
	if brief.Config.Context == "" {
		brief.Config.Context, _ = recall[string](s.state, contextFile) // there may be none
	}
	for _, domain := range v.Merge.Domains {
		if main := s.specs.Main(domain); main.Document != nil {
			brief.Specs = append(brief.Specs, main.File)
		}
	}
	text, standards, err := registry.Prompt(brief)
	prompt := Prompt{v.change.Name, job.Node.ID, v.State(job.Node.ID), text, []string{}}
	for _, skill := range standards.Skills {
		prompt.Skills = append(prompt.Skills, skill.Name)
	}
	return prompt, err
}
