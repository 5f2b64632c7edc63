package resolver

import (
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/afero"

	"specwatch/openspec/disk"
)

// Scope is whose skill it is.
type Scope string

const (
	ProjectScope Scope = "project"
	UserScope    Scope = "user"
)

// skillFolders are where each scope keeps skills, in the order of preference.
var skillFolders = map[Scope][]string{
	ProjectScope: {
		".claude/skills", ".agents/skills", ".codex/skills", ".opencode/skills", ".opencode/skill",
		".gemini/skills", ".cursor/skills", ".github/skills", ".agent/skills", "skills",
	},
	UserScope: {
		".claude/skills", ".agents/skills", ".codex/skills", ".config/opencode/skills", ".config/opencode/skill",
		".gemini/skills", ".cursor/skills", ".copilot/skills", ".gemini/antigravity/skills",
	},
}

// ruleFolder is where an agent keeps files of rules, which have that suffix.
type ruleFolder struct{ dir, suffix string }

var (
	claudeRules = ruleFolder{".claude/rules", ".md"}
	cursorRules = ruleFolder{".cursor/rules", ".mdc"}
	ruleFolders = map[Scope][]ruleFolder{
		ProjectScope: {claudeRules, cursorRules, {".github/instructions", ".instructions.md"}},
		UserScope:    {claudeRules, cursorRules, {".copilot/instructions", ".instructions.md"}},
	}
)

const skillFile = "SKILL.md"

// These limit the search below one folder of skills or rules, as the Agent Skills specification suggests.
const maxDepth, maxFolders = 6, 2000

// Places are a project's root and its user's home.
type Places struct{ Root, Home string }

// wholeDisk follows links wherever they lead, since skills are often shared that way.
var wholeDisk = disk.Disk{Fs: afero.NewOsFs()}

// above lists the folders from the root's parent up to the top of its repository. It is empty outside git.
func (p Places) above() (dirs []string) {
	for dir := p.Root; !wholeDisk.Exists(filepath.Join(dir, ".git")); {
		parent := filepath.Dir(dir)
		if parent == dir || parent == p.Home {
			return nil
		}
		dir, dirs = parent, append(dirs, parent)
	}
	return dirs
}

// shown is a path as it is written down: from the root for a file of its repository, or else from ~/.
func (p Places) shown(file string) string {
	fromRoot, err := filepath.Rel(p.Root, file)
	if err == nil && filepath.IsLocal(fromRoot) {
		return filepath.ToSlash(fromRoot)
	}
	if above := p.above(); err == nil && len(above) > 0 && isBelow(above[len(above)-1], file) {
		return filepath.ToSlash(fromRoot)
	}
	if fromHome, err := filepath.Rel(p.Home, file); err == nil && filepath.IsLocal(fromHome) {
		return "~/" + filepath.ToSlash(fromHome)
	}
	return file
}

func isBelow(dir, file string) bool { return strings.HasPrefix(file, dir+string(filepath.Separator)) }

// candidate is a skill's file, or a file of rules.
type candidate struct {
	file  string
	scope Scope
	// base is the folder that its globs start from. It is "" for the project's root.
	base string
	// rules is set for a file of rules.
	rules ruleFolder
}

// candidates yields all that hold wherever the work is: the project's, those above it, the user's and their plugins'.
func (p Places) candidates() iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		if !yieldIn(p.Root, candidate{scope: ProjectScope}, yield) {
			return
		}
		for _, dir := range p.above() {
			if !yieldIn(dir, candidate{scope: ProjectScope, base: dir}, yield) {
				return
			}
		}
		if !yieldIn(p.Home, candidate{scope: UserScope}, yield) {
			return
		}
		for _, dir := range p.pluginSkillFolders() {
			if !yieldSkills(dir, candidate{scope: UserScope}, yield) {
				return
			}
		}
	}
}

// yieldIn yields the candidates that one folder keeps for its scope. Like yield, it reports whether to go on.
func yieldIn(dir string, c candidate, yield func(candidate) bool) bool {
	for _, folder := range skillFolders[c.scope] {
		if !yieldSkills(filepath.Join(dir, folder), c, yield) {
			return false
		}
	}
	for _, c.rules = range ruleFolders[c.scope] {
		goesOn := true
		walk(filepath.Join(dir, c.rules.dir), func(file string, _ fs.DirEntry) bool {
			if c.file = file; goesOn && strings.HasSuffix(file, c.rules.suffix) {
				goesOn = yield(c)
			}
			return goesOn
		})
		if !goesOn {
			return false
		}
	}
	return true
}

// yieldSkills looks into the folders that only group skills, and not into a skill's own.
func yieldSkills(dir string, c candidate, yield func(candidate) bool) bool {
	goesOn := true
	walk(dir, func(folder string, entry fs.DirEntry) bool {
		if !goesOn || entry.Type().IsRegular() || workflowSkill(entry.Name()) {
			return false
		}
		c.file = filepath.Join(folder, skillFile)
		if !wholeDisk.Exists(c.file) {
			return true
		}
		goesOn = yield(c)
		return false
	})
	return goesOn
}

// walk visits what is below a folder, the nearest first, and enters what visit reports true for.
func walk(dir string, visit func(path string, entry fs.DirEntry) (enter bool)) {
	level, listed := []string{dir}, 0
	for range maxDepth {
		var next []string
		for _, folder := range level[:min(len(level), maxFolders-listed)] {
			listed++
			entries, _ := wholeDisk.List(folder) // most of these folders are not there
			for _, entry := range entries {
				below := filepath.Join(folder, entry.Name())
				if !isPassedOver(entry.Name()) && visit(below, entry) && !entry.Type().IsRegular() {
					next = append(next, below)
				}
			}
		}
		level = next
	}
}

func isPassedOver(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

// workflowSkill reports whether a skill drives the workflow itself, and so is no standard.
func workflowSkill(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "sdd-") || strings.HasPrefix(name, "openspec-") || name == "_shared" || name == "skill-registry"
}

// HasSkills is a quick look for any skill at all.
func (p Places) HasSkills() bool {
	for range p.candidates() {
		return true
	}
	return len(p.readForeign().rows) > 0
}

// Concerns reports whether a path below a scope's folder can alter the registry, or is a
// folder on the way to one that can. Skills that lie deeper are found at the next refresh.
func (s Scope) Concerns(file string) bool {
	const watchedDepth = 3
	folders := slices.Clone(skillFolders[s])
	for _, rules := range ruleFolders[s] {
		folders = append(folders, rules.dir)
	}
	for i, folder := range folders {
		rest, isInside := strings.CutPrefix(file, folder+"/")
		depth, name := strings.Count(rest, "/"), path.Base(rest)
		switch {
		case strings.HasPrefix(folder+"/", file+"/"):
			return true
		case isInside && i >= len(skillFolders[s]):
			return true
		case isInside:
			mayBeFolder := depth == 0 || depth < watchedDepth && path.Ext(name) == "" && !isPassedOver(name)
			return name == skillFile || mayBeFolder
		}
	}
	return s == ProjectScope && (conventionNotes(file) != "" || file == RegistryFile || file == path.Dir(RegistryFile))
}

// IsSkillFile reports whether a file in a skill's folder is the one that is read.
func IsSkillFile(name string) bool { return name == skillFile }
