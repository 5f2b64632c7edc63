package resolver

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/spec"
)

// Convention is a file that says how work is done in the project.
type Convention struct {
	Path  string `json:"path"`
	Notes string `json:"notes"`
}

var conventionFiles = map[string]string{
	"agents.md":                       "Index of the project's conventions",
	"agents.override.md":              "Instructions that override AGENTS.md",
	"claude.md":                       "Instructions for Claude Code",
	".claude/claude.md":               "Instructions for Claude Code",
	"gemini.md":                       "Instructions for Gemini CLI",
	".cursorrules":                    "Rules for Cursor",
	"copilot-instructions.md":         "Instructions for Copilot",
	".github/copilot-instructions.md": "Instructions for Copilot",
	openspec.Dir + "/project.md":      "The project's context and conventions",
}

// conventionNotes describes a convention file by its path from a folder; it is "" for any other.
func conventionNotes(file string) string { return conventionFiles[strings.ToLower(file)] }

func isIndex(file string) bool { return strings.EqualFold(path.Base(file), "agents.md") }

var reference = spec.Pattern(`[\pL\pN_.~/-]*[\pL\pN_-]\.(?:md|mdc|mdx|txt|rst|adoc)\b`)

// conventionList has each file once, though CLAUDE.md is often a link to AGENTS.md.
type conventionList struct {
	root    string
	found   []Convention
	targets []string
}

func (l *conventionList) add(file, notes string) bool {
	actual, err := filepath.EvalSymlinks(filepath.Join(l.root, file))
	if err != nil || slices.Contains(l.targets, actual) || !isDocument(file, actual) {
		return false
	}
	l.found, l.targets = append(l.found, Convention{file, notes}), append(l.targets, actual)
	return true
}

// isDocument is false for a link that makes some other kind of file, such as .env, pass for one.
func isDocument(link, target string) bool {
	return filepath.Base(link) == filepath.Base(target) || reference().MatchString(filepath.Base(target))
}

// conventions are those that hold for the whole project: its own, and those of the folders above it.
func (p Places) conventions(foreign foreignRegistry) []Convention {
	list := conventionList{root: p.Root, found: []Convention{}}
	for _, file := range conventionFilesIn(p.Root, ".claude", ".github", openspec.Dir) {
		if list.add(file, conventionNotes(file)) && isIndex(file) {
			list.addReferencesOf(file)
		}
	}
	for _, dir := range p.above() {
		for _, file := range conventionFilesIn(dir, ".claude", ".github") {
			list.add(p.shown(filepath.Join(dir, file)), "Conventions of the whole repository")
		}
	}
	for _, c := range foreign.conventions {
		if filepath.IsLocal(c.Path) {
			list.add(c.Path, c.Notes)
		}
	}
	if foreign.general {
		list.add(RegistryFile, "Project-wide rules, under Compact Rules")
	}
	return list.found
}

// addReferencesOf leaves out skills, and a subfolder's own conventions: those are listed where they apply.
func (l *conventionList) addReferencesOf(index string) {
	const most = 20
	for _, target := range reference().FindAllString(textOf(l.root, index), -1) {
		target = path.Clean(strings.TrimPrefix(target, "/"))
		name := path.Base(target)
		isListedElsewhere := name == skillFile || target == RegistryFile || name != target && conventionNotes(name) != ""
		if len(l.found) < most && filepath.IsLocal(target) && !isListedElsewhere {
			l.add(target, "Referenced by "+index)
		}
	}
}

func (p Places) conventionsOfFolder(dir string) []Convention {
	if dir == openspec.Dir {
		return nil // its AGENTS.md is OpenSpec's own workflow
	}
	list := conventionList{root: p.Root}
	for _, file := range conventionFilesIn(filepath.Join(p.Root, dir)) {
		list.add(path.Join(dir, file), "Conventions of "+dir+"/")
	}
	return list.found
}

// conventionFilesIn looks in a folder and some of its subfolders. AGENTS.md comes first.
func conventionFilesIn(dir string, subfolders ...string) (files []string) {
	for _, subfolder := range append(subfolders, ".") {
		entries, _ := wholeDisk.List(filepath.Join(dir, subfolder)) // it may not be there
		for _, entry := range entries {
			if file := path.Join(subfolder, entry.Name()); conventionNotes(file) != "" {
				files = append(files, file)
			}
		}
	}
	order := func(file string) string { return strings.ToLower(strings.TrimPrefix(file, ".")) }
	slices.SortStableFunc(files, func(a, b string) int { return strings.Compare(order(a), order(b)) })
	return files
}

// listedActions gives the actions that tables in AGENTS.md list for each skill, by its name in lower case.
func (r *Registry) listedActions() map[string][]string {
	actions := map[string][]string{}
	for _, c := range r.Conventions {
		if !isIndex(c.Path) && !strings.EqualFold(path.Base(c.Path), "claude.md") {
			continue
		}
		for _, s := range sectionsOf(textOf(r.places.Root, c.Path)) {
			for _, e := range s.elements {
				if e.kind == table {
					addListedActions(actions, e.lines)
				}
			}
		}
	}
	return actions
}

var (
	actionColumn = spec.Pattern(`(?i)action|acci[oó]n|trigger|when|task|context`)
	skillColumn  = spec.Pattern(`(?i)skill`)
	skillName    = spec.Pattern(`[\pL\pN][\pL\pN_.-]*`)
)

func addListedActions(actions map[string][]string, rows []string) {
	header := cells(rows[0])
	action, skill := slices.IndexFunc(header, actionColumn().MatchString), slices.IndexFunc(header, skillColumn().MatchString)
	if action < 0 || skill < 0 || action == skill {
		return
	}
	for _, line := range rows[1:] {
		row := cells(line)
		if len(row) != len(header) {
			continue
		}
		for _, name := range skillName().FindAllString(strings.ToLower(unbold(row[skill])), -1) {
			actions[name] = append(actions[name], unbold(row[action]))
		}
	}
}
