package resolver

import (
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/spec"
)

// notPackages are folders whose manifests are not the project's own.
var notPackages = set("vendor third_party testdata fixtures examples example docs dist build target venv " + openspec.Dir)

var plainPath = spec.Pattern(`^\w[\w./-]*$`)

// DetectWholeStack adds the packages in the folders below a project's root. Where the root has no commands, it joins theirs.
func DetectWholeStack(root string) Stack {
	const deepest = 2
	whole := DetectStack(root)
	var builds, tests, results []string
	walk(root, func(dir string, entry fs.DirEntry) bool {
		below := filepath.ToSlash(strings.TrimPrefix(dir, root+string(filepath.Separator)))
		if !entry.IsDir() || notPackages[entry.Name()] {
			return false
		}
		own := DetectStack(dir)
		if len(own.languages) == 0 {
			return strings.Count(below, "/")+1 < deepest
		}
		whole.languages = slices.Concat(whole.languages, own.languages)
		maps.Copy(whole.packages, own.packages)
		builds, tests = appendIn(builds, below, own.Build), appendIn(tests, below, own.Test)
		if own.Results != "" && plainPath().MatchString(below) {
			results = append(results, path.Join(below, own.Results))
		}
		return false
	})
	joined := Commands{Build: openspec.Command(strings.Join(builds, " && ")), Test: openspec.Command(strings.Join(tests, " && "))}
	joined.Results = strings.Join(results, ",")
	if len(results) > 1 {
		joined.Results = "{" + joined.Results + "}"
	}
	whole.offer(joined)
	return whole
}

// appendIn adds a command that runs in a folder, unless the folder's name would mean something to a shell.
func appendIn(commands []string, dir string, command openspec.Command) []string {
	if command == "" || !plainPath().MatchString(dir) {
		return commands
	}
	return append(commands, "(cd "+dir+" && "+string(command)+")")
}
