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

// plainPath has no character that means something to a shell, apart from the space.
var plainPath = spec.Pattern(`^\w[\w ./-]*$`)

// Packages lists the folders that have a manifest of their own, at most two below a project's root.
func Packages(root string) (folders []string) {
	const deepest = 2
	walk(root, func(dir string, entry fs.DirEntry) bool {
		below := filepath.ToSlash(strings.TrimPrefix(dir, root+string(filepath.Separator)))
		if !entry.IsDir() || notPackages[entry.Name()] {
			return false
		}
		if len(DetectStack(dir).languages) == 0 {
			return strings.Count(below, "/")+1 < deepest
		}
		folders = append(folders, below)
		return false
	})
	return folders
}

// DetectWholeStack adds the packages in the folders below a project's root. Where the root has no commands, it joins theirs.
func DetectWholeStack(root string) Stack {
	whole := DetectStack(root)
	var builds, tests, results []string
	for _, folder := range Packages(root) {
		own := DetectStack(filepath.Join(root, folder))
		whole.languages = slices.Concat(whole.languages, own.languages)
		maps.Copy(whole.packages, own.packages)
		builds, tests = AppendIn(builds, folder, own.Build), AppendIn(tests, folder, own.Test)
		if own.Results != "" && plainPath().MatchString(folder) {
			results = append(results, path.Join(folder, own.Results))
		}
	}
	joined := Commands{Build: openspec.Command(strings.Join(builds, " && ")), Test: openspec.Command(strings.Join(tests, " && "))}
	joined.Results = strings.Join(results, ",")
	if len(results) > 1 {
		joined.Results = "{" + joined.Results + "}"
	}
	whole.offer(joined)
	return whole
}

// AppendIn adds a command that runs in a folder, unless the folder's name would mean something to a shell.
func AppendIn(commands []string, dir string, command openspec.Command) []string {
	if command == "" || !plainPath().MatchString(dir) {
		return commands
	}
	if strings.Contains(dir, " ") {
		dir = `"` + dir + `"`
	}
	return append(commands, "(cd "+dir+" && "+string(command)+")")
}
