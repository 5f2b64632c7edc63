package resolver

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec/disk"
)

// RegistryFile is where Agent Teams Lite's agents look for the registry.
const RegistryFile = ".atl/skill-registry.md"

// signature marks a registry file as ours to rewrite.
const signature = "<!-- Written by specwatch, format 1. Remove this line to keep your own edits. -->"

func (r *Registry) String() string {
	cell := strings.NewReplacer("|", `\|`, "\n", " ").Replace
	var out strings.Builder
	out.WriteString("# Skill Registry\n\n" + signature + "\n\n## User Skills\n\n| Trigger | Skill | Path |\n| --- | --- | --- |\n")
	for _, s := range r.Skills {
		fmt.Fprintf(&out, "| %s | %s | %s |\n", cell(s.Trigger), cell(s.Name), cell(s.Path))
	}
	out.WriteString("\n## Compact Rules\n")
	for _, s := range r.Skills {
		if len(s.Rules()) > 0 {
			out.WriteString("\n### " + s.Name + "\n" + bullets(s.Rules()))
		}
	}
	out.WriteString("\n## Project Conventions\n\n| File | Path | Notes |\n| --- | --- | --- |\n")
	for _, c := range r.Conventions {
		fmt.Fprintf(&out, "| %s | %s | %s |\n", cell(path.Base(c.Path)), cell(c.Path), cell(c.Notes))
	}
	return out.String()
}

func bullets(items []string) string {
	var out strings.Builder
	for _, item := range items {
		out.WriteString("- " + strings.ReplaceAll(item, "\n", "\n  ") + "\n")
	}
	return out.String()
}

// Save writes the registry file, and reports whether it changed. It leaves
// alone one that someone else wrote, and makes none where there is nothing to list.
func (r *Registry) Save(project disk.Disk) (bool, error) {
	old, err := project.Read(RegistryFile, disk.MaxAttachment)
	text := []byte(r.String())
	if err != nil || r.foreign || bytes.Equal(old.Data, text) || old.Data == nil && len(r.Skills)+len(r.Conventions) == 0 {
		return false, err
	}
	// The file has this user's own skills, so git must not see it, nor what hides it.
	ignore := path.Dir(RegistryFile) + "/.gitignore"
	if !project.Exists(ignore) {
		if err := project.Write(ignore, []byte("/.gitignore\n/"+path.Base(RegistryFile)+"\n")); err != nil {
			return false, err
		}
	}
	return true, project.Swap(RegistryFile, old.Data, text)
}

// foreignRegistry is a registry file that another tool or a person wrote.
type foreignRegistry struct {
	exists      bool
	rows        []foreignRow
	rules       map[string][]string // by a skill's name in lower case
	conventions []Convention
	// general is set where it has compact rules that belong to no skill.
	general bool
}

type foreignRow struct{ name, trigger, file, shown string }

func (p Places) readForeign() foreignRegistry {
	f, _ := wholeDisk.Read(filepath.Join(p.Root, RegistryFile), disk.MaxAttachment) // Save reports one that cannot be read
	if f.Data == nil || strings.Contains(f.Text(), signature) {
		return foreignRegistry{}
	}
	r := foreignRegistry{exists: true, rules: map[string][]string{}}
	sections := sectionsOf(f.Text())
	for _, s := range sections {
		if n := len(s.trail); n > 1 && ownRules().MatchString(s.trail[n-2]) {
			r.rules[strings.ToLower(strings.Trim(s.title(), "`"))] = ownSection([]section{s}, func(section) bool { return true })
		}
		for _, e := range s.elements {
			if e.kind == table {
				r.readTable(p, e.lines)
			}
		}
	}
	for name := range r.rules {
		r.general = r.general || !slices.ContainsFunc(r.rows, func(row foreignRow) bool { return strings.EqualFold(row.name, name) })
	}
	return r
}

// readTable finds the columns by their headings, since tools order them differently.
func (r *foreignRegistry) readTable(p Places, lines []string) {
	header := cells(strings.ToLower(lines[0]))
	for _, line := range lines[1:] {
		row := cells(line)
		column := func(name string) string {
			if i := slices.IndexFunc(header, func(h string) bool { return strings.HasPrefix(h, name) }); i >= 0 && i < len(row) {
				return strings.Trim(unbold(row[i]), "`")
			}
			return ""
		}
		shown := column("path")
		file := strings.ReplaceAll(shown, `\`, "/")
		switch name := column("skill"); {
		case name != "" && !workflowSkill(name):
			if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
				file = filepath.Join(p.Home, rest)
			} else if !filepath.IsAbs(file) {
				file = filepath.Join(p.Root, file)
			}
			r.rows = append(r.rows, foreignRow{name, column("trigger"), file, shown})
		case column("file") != "" && file != "":
			r.conventions = append(r.conventions, Convention{file, cmp.Or(column("notes"), "Listed in the skill registry")})
		}
	}
}

// complete gives the skills found on disk the registry's own rules for them,
// and lists those that are only in the registry.
func (r foreignRegistry) complete(found map[string]*Skill) []*Skill {
	var only []*Skill
	for _, row := range r.rows {
		key := strings.ToLower(row.name)
		skill, rules := found[key], r.rules[key]
		if skill == nil {
			skill = &Skill{Name: row.name, Trigger: triggerIn(row.trigger), Path: row.shown, Scope: UserScope, description: row.trigger}
			only, found[key] = append(only, skill), skill
		}
		if rules != nil || skill.rules == nil {
			skill.rules = func() []string { return rules }
		}
	}
	return only
}
