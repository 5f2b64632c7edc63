package resolver

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
)

// Convention is a file that says how work is done in the project.
type Convention struct {
	Path  string `json:"path"`
	Notes string `json:"notes"`
}

// conventionNotes describes a convention file; it is "" for any other.
func conventionNotes(file string) string {
	return map[string]string{
		"agents.md": "Index of the project's conventions", "claude.md": "Instructions for Claude Code", "gemini.md": "Instructions for Gemini CLI",
		".cursorrules": "Rules for Cursor", "copilot-instructions.md": "Instructions for Copilot", ".github/copilot-instructions.md": "Instructions for Copilot",
	}[strings.ToLower(file)]
}

var reference = spec.Pattern(`[\pL\pN_.~/-]*[\pL\pN_-]\.(?:md|mdc|mdx|txt|rst|adoc)\b`)

func (p Places) conventions(foreign foreignRegistry) []Convention {
	found := []Convention{}
	var targets []string
	add := func(file, notes string) bool {
		// CLAUDE.md is often a link to AGENTS.md.
		actual, err := filepath.EvalSymlinks(filepath.Join(p.Root, file))
		fresh := err == nil && filepath.IsLocal(file) && !slices.Contains(targets, actual)
		if fresh {
			found, targets = append(found, Convention{file, notes}), append(targets, actual)
		}
		return fresh
	}
	var files []string
	for _, dir := range []string{".", ".github"} {
		entries, _ := wholeDisk.List(filepath.Join(p.Root, dir)) // there may be no .github
		for _, e := range entries {
			if file := path.Join(dir, e.Name()); conventionNotes(file) != "" {
				files = append(files, file)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b string) int {
		return strings.Compare(strings.ToLower(strings.TrimPrefix(a, ".")), strings.ToLower(strings.TrimPrefix(b, ".")))
	})
	for _, file := range files {
		if !add(file, conventionNotes(file)) || !strings.EqualFold(file, "agents.md") {
			continue
		}
		const most = 20
		index, _ := wholeDisk.Read(filepath.Join(p.Root, file), disk.MaxParsed) // then it points to nothing
		for _, target := range reference().FindAllString(index.Text(), -1) {
			if target = path.Clean(strings.TrimPrefix(target, "/")); len(found) < most && path.Base(target) != skillFile && target != RegistryFile {
				add(target, "Referenced by "+file)
			}
		}
	}
	for _, c := range foreign.conventions {
		add(c.Path, c.Notes)
	}
	if foreign.general {
		add(RegistryFile, "Project-wide rules, under Compact Rules")
	}
	return found
}
