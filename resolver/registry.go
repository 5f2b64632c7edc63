// Package resolver finds a project's skills and conventions, cuts each skill
// down to a few rules, picks the skills that fit some files and a task, and
// builds the prompt for a phase. No model is involved, so the same input always
// gives the same prompt.
package resolver

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// Registry is all that is known of a project's standards, apart from those of its subfolders.
type Registry struct {
	Skills      []*Skill      `json:"skills"`
	Conventions []Convention  `json:"conventions"`
	Problems    diag.Problems `json:"problems"`

	places      Places
	switchedOff map[string]bool
	// foreign is set where the registry file is someone else's.
	foreign bool
}

// Discover reads the skills and conventions. A skill that cannot be read is a
// problem, and the others still load.
func (p Places) Discover() *Registry {
	foreign := p.readForeign()
	r := &Registry{Skills: []*Skill{}, Problems: diag.Problems{}, places: p, switchedOff: p.switchedOff(), foreign: foreign.exists}
	r.Conventions = p.conventions(foreign)
	candidates := slices.Collect(p.candidates())
	for _, row := range foreign.rows {
		if path.Base(filepath.ToSlash(row.file)) == skillFile {
			candidates = append(candidates, candidate{file: row.file, scope: UserScope})
		}
	}
	byName := r.add(candidates)
	r.Skills = append(r.Skills, foreign.complete(byName)...)
	slices.SortStableFunc(r.Skills, func(a, b *Skill) int { return cmp.Compare(a.Name, b.Name) })
	r.Problems = slices.Compact(r.Problems)
	return r
}

// add loads some candidates, and keeps the first skill of each name. It gives them by
// their names in lower case, with those that are only for a person to call.
func (r *Registry) add(candidates []candidate) map[string]*Skill {
	byName := map[string]*Skill{}
	for _, found := range openspec.Each(candidates, r.places.load) {
		r.Problems = append(r.Problems, found.problems...)
		skill := found.skill
		if skill == nil || workflowSkill(skill.Name) {
			continue
		}
		name := strings.ToLower(skill.Name)
		key := name + found.rules.dir // a file of rules hides no skill
		if byName[key] != nil {
			continue
		}
		byName[key] = skill
		switch {
		case skill.use == onRequest || r.switchedOff[name] || r.switchedOff[skill.file]:
		case skill.use == always:
			r.Conventions = append(r.Conventions, Convention{skill.Path, cmp.Or(skill.Trigger, "Rules for all work")})
		default:
			r.Skills = append(r.Skills, skill)
		}
	}
	return byName
}

type loaded struct {
	candidate
	skill    *Skill
	problems diag.Problems
}

func (p Places) load(c candidate) loaded {
	f, err := wholeDisk.Read(c.file, disk.MaxParsed)
	if f.Data == nil && err == nil {
		return loaded{}
	}
	skill, problems := c.parse(f.Text())
	if c.rules != (ruleFolder{}) {
		if target, _ := filepath.EvalSymlinks(c.file); !isDocument(c.file, target) { // it has just been read
			problems = diag.Problems{diag.Error(diag.BadSkill, 0, "it is a link to a file that is no document", "")}
		}
	}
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
	skill.Path, skill.Scope, skill.file, skill.base = p.shown(c.file), c.scope, c.file, cmp.Or(c.base, p.Root)
	return loaded{candidate: c, skill: skill}
}

// around is the registry with what the folders above some files add: their own skills, which come first, and their conventions.
func (r *Registry) around(files []string) *Registry {
	near := &Registry{places: r.places, switchedOff: r.switchedOff, Conventions: slices.Clone(r.Conventions)}
	own := map[string]*Skill{}
	for _, dir := range foldersAbove(files) {
		var candidates []candidate
		full := filepath.Join(r.places.Root, dir)
		yieldIn(full, candidate{scope: ProjectScope, base: full}, func(c candidate) bool {
			candidates = append(candidates, c)
			return true
		})
		near.Conventions = append(near.Conventions, r.places.conventionsOfFolder(dir)...)
		maps.Copy(own, near.add(candidates))
	}
	for _, skill := range r.Skills {
		if own[strings.ToLower(skill.Name)] == nil {
			near.Skills = append(near.Skills, skill)
		}
	}
	return near
}

// foldersAbove lists the project's subfolders that hold some files, each after those above it.
func foldersAbove(files []string) (dirs []string) {
	for _, file := range files {
		for dir := path.Dir(file); dir != "." && filepath.IsLocal(dir); dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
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
