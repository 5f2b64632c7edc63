// Package resolver finds a project's skills and conventions, cuts each skill
// down to a few rules, picks the skills that fit some files and a task, and
// builds the prompt for a phase. No model is involved, so the same input always
// gives the same prompt.
package resolver

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/afero"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// Scope is whose skill it is.
type Scope string

const (
	ProjectScope Scope = "project"
	UserScope    Scope = "user"
)

// Folders are where each scope keeps skills, in the order of preference.
var Folders = map[Scope][]string{
	ProjectScope: {
		".claude/skills", ".agents/skills", ".codex/skills", ".opencode/skills", ".opencode/skill",
		".gemini/skills", ".cursor/skills", ".github/skills", ".agent/skills", "skills",
	},
	UserScope: {
		".claude/skills", ".agents/skills", ".codex/skills", ".config/opencode/skills", ".config/opencode/skill",
		".gemini/skills", ".cursor/skills", ".copilot/skills", ".gemini/antigravity/skills",
	},
}

const skillFile = "SKILL.md"

// Places are a project's root and its user's home.
type Places struct{ Root, Home string }

// disk follows links wherever they lead, since skills are often shared that way.
var wholeDisk = disk.Disk{Fs: afero.NewOsFs()}

func (p Places) of(scope Scope) string {
	if scope == UserScope {
		return p.Home
	}
	return p.Root
}

// shown is a path as it is written down: from the root, or from ~/.
func (p Places) shown(file string) string {
	for _, base := range []struct{ dir, prefix string }{{p.Root, ""}, {p.Home, "~/"}} {
		if rel, err := filepath.Rel(base.dir, file); err == nil && filepath.IsLocal(rel) {
			return base.prefix + filepath.ToSlash(rel)
		}
	}
	return file
}

// Registry is all that is known of a project's standards.
type Registry struct {
	Skills      []*Skill      `json:"skills"`
	Conventions []Convention  `json:"conventions"`
	Problems    diag.Problems `json:"problems"`

	places Places
	stack  func() Stack
	// foreign is set where the registry file is someone else's.
	foreign bool
}

type candidate struct {
	file  string
	scope Scope
}

// candidates lists the folders that may be skills.
func (p Places) candidates() []candidate {
	var found []candidate
	for _, scope := range []Scope{ProjectScope, UserScope} {
		for _, folder := range Folders[scope] {
			dir := filepath.Join(p.of(scope), folder)
			entries, _ := wholeDisk.List(dir) // most of these folders are not there
			for _, e := range entries {
				if !e.Type().IsRegular() && !workflowSkill(e.Name()) {
					found = append(found, candidate{filepath.Join(dir, e.Name(), skillFile), scope})
				}
			}
		}
	}
	return found
}

// workflowSkill reports whether a skill drives the workflow itself, and so is no standard.
func workflowSkill(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "sdd-") || strings.HasPrefix(name, "openspec-") || name == "_shared" || name == "skill-registry"
}

// HasSkills is a quick look for any skill at all.
func (p Places) HasSkills() bool {
	return slices.ContainsFunc(p.candidates(), func(c candidate) bool { return wholeDisk.Exists(c.file) }) || len(p.readForeign().rows) > 0
}

// Discover reads the skills and conventions. A skill that cannot be read is a
// problem, and the others still load.
func (p Places) Discover() *Registry {
	r := &Registry{Skills: []*Skill{}, Problems: diag.Problems{}, places: p, stack: sync.OnceValue(func() Stack { return DetectStack(p.Root) })}
	foreign := p.readForeign()
	candidates := p.candidates()
	for _, row := range foreign.rows {
		if path.Base(filepath.ToSlash(row.file)) == skillFile {
			candidates = append(candidates, candidate{row.file, UserScope})
		}
	}
	taken := map[string]*Skill{}
	for _, found := range openspec.Each(candidates, p.load) {
		skill := found.skill
		r.Problems = append(r.Problems, found.problems...)
		if skill != nil && taken[strings.ToLower(skill.Name)] == nil && !workflowSkill(skill.Name) {
			r.Skills, taken[strings.ToLower(skill.Name)] = append(r.Skills, skill), skill
		}
	}
	r.Skills, r.foreign = append(r.Skills, foreign.complete(taken)...), foreign.exists
	slices.SortStableFunc(r.Skills, func(a, b *Skill) int { return cmp.Compare(a.Name, b.Name) })
	r.Problems, r.Conventions = slices.Compact(r.Problems), p.conventions(foreign)
	return r
}

type loaded struct {
	skill    *Skill
	problems diag.Problems
}

func (p Places) load(c candidate) loaded {
	f, err := wholeDisk.Read(c.file, disk.MaxParsed)
	if f.Data == nil && err == nil {
		return loaded{}
	}
	skill, problems := parseSkill(filepath.Base(filepath.Dir(c.file)), f.Text())
	if err != nil {
		problems = diag.Problems{disk.Unreadable(c.file, err)}
	}
	for i := range problems {
		problems[i].Level, problems[i].File = diag.WarningLevel, p.shown(c.file)
		problems[i].Message = "this skill is left out: " + problems[i].Message
	}
	if problems != nil {
		return loaded{problems: problems}
	}
	skill.Path, skill.Scope, skill.file = p.shown(c.file), c.scope, c.file
	return loaded{skill: skill}
}

// Linked lists the folders that skills really lie in, where links lead to them.
func (r *Registry) Linked() []string {
	var dirs []string
	for _, skill := range r.Skills {
		if actual, err := filepath.EvalSymlinks(skill.file); err == nil && skill.file != "" && actual != skill.file {
			dirs = append(dirs, filepath.Dir(actual))
		}
	}
	return dirs
}

// Concerns reports whether a path below a scope's folder can alter the
// registry, or is a folder on the way to one that can.
func (s Scope) Concerns(file string) bool {
	for _, folder := range Folders[s] {
		if rest, inside := strings.CutPrefix(file, folder+"/"); inside {
			_, name, _ := strings.Cut(rest, "/")
			return name == "" || name == skillFile
		} else if strings.HasPrefix(folder+"/", file+"/") {
			return true
		}
	}
	return s == ProjectScope && (conventionNotes(file) != "" || file == RegistryFile || file == path.Dir(RegistryFile))
}

// IsSkillFile reports whether a file in a skill's folder is the one that is read.
func IsSkillFile(name string) bool { return name == skillFile }
