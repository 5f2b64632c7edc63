package resolver

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
)

// Stack is what a project's manifests say of it.
type Stack struct {
	Commands

	languages []*tech
	// packages are the words of the manifests, among them the dependencies.
	packages map[string]bool
}

// manifests are the files that tell a language, with its usual commands.
var manifests = []struct {
	file, language string
	commands       Commands
}{
	{"go.mod", "go", goCommands},
	{"Cargo.toml", "rust", cargoCommands},
	{"pom.xml", "java", mavenCommands},
	{"build.gradle", "java", gradleCommands},
	{"build.gradle.kts", "kotlin", gradleCommands},
	{"mix.exs", "elixir", Commands{Build: "mix compile", Test: "mix test"}},
	{"pyproject.toml", "python", Commands{}},
	{"requirements.txt", "python", Commands{}},
	{"Gemfile", "ruby", Commands{}},
	{"composer.json", "php", Commands{}},
	{"pubspec.yaml", "dart", Commands{Test: "dart test"}},
	{"Package.swift", "swift", Commands{Build: "swift build", Test: "swift test"}},
	{"*.sln", "c#", Commands{Build: "dotnet build", Test: "dotnet test"}},
	{"*.csproj", "c#", Commands{Build: "dotnet build", Test: "dotnet test"}},
	{"tsconfig.json", "typescript", Commands{}},
	{"package.json", "javascript", Commands{}},
}

var packageName = spec.Pattern(`@?[a-z][\w/-]*`)

// DetectStack reads the manifests at a project's root.
func DetectStack(root string) Stack {
	s := Stack{packages: map[string]bool{}}
	entries, _ := wholeDisk.List(root) // a root that cannot be read has no stack
	has := func(file string) bool { return wholeDisk.Exists(filepath.Join(root, file)) }
	read := func(file string) string {
		f, _ := wholeDisk.Read(filepath.Join(root, file), disk.MaxParsed)
		return f.Text()
	}
	for _, m := range manifests {
		for _, e := range entries {
			if !fits(e.Name(), []string{m.file}) {
				continue
			}
			if !slices.Contains(s.languages, techNamed[m.language]) {
				s.languages = append(s.languages, techNamed[m.language])
			}
			s.offer(m.commands)
			if e.Name() == "package.json" {
				s.readPackageJSON(read(e.Name()), has)
			} else if e.Name() != "tsconfig.json" {
				for _, name := range packageName().FindAllString(strings.ToLower(read(e.Name())), -1) {
					s.packages[name] = true
				}
			}
		}
	}
	if s.packages["pytest"] || has("pytest.ini") || has("conftest.py") || has("tests/conftest.py") {
		s.offer(pytestCommands(has("uv.lock")))
	}
	if s.packages["rspec"] || s.packages["rspec-rails"] {
		s.offer(Commands{Test: "bundle exec rspec"})
	}
	if strings.Contains("\n"+read("Makefile"), "\ntest:") {
		s.offer(Commands{Test: "make test"})
	}
	return s
}

// stackNearest reads the manifests of a folder of the project, or else of the nearest above it that has one.
// Node looks for a package in the folders above too. known keeps what has been read.
func (p Places) stackNearest(dir string, known map[string]Stack) Stack {
	if stack, isKnown := known[dir]; isKnown {
		return stack
	}
	stack := DetectStack(filepath.Join(p.Root, dir))
	if dir != "." && filepath.IsLocal(dir) && (len(stack.languages) == 0 || stack.isNode()) {
		above := p.stackNearest(path.Dir(dir), known)
		if len(stack.languages) == 0 {
			stack = above
		} else if above.isNode() {
			maps.Copy(stack.packages, above.packages)
		}
	}
	known[dir] = stack
	return stack
}

func (s Stack) isNode() bool {
	return slices.Contains(s.languages, techNamed["javascript"]) || slices.Contains(s.languages, techNamed["typescript"])
}

// offer takes the first commands that are found.
func (s *Stack) offer(found Commands) {
	if s.Build == "" && s.Test == "" {
		s.Commands = found
	} else if s.Test == "" {
		s.Test, s.Results = found.Test, found.Results
	}
}

func (s *Stack) readPackageJSON(text string, has func(string) bool) {
	var manifest struct{ Scripts, Dependencies, DevDependencies map[string]string }
	_ = json.Unmarshal([]byte(text), &manifest) // whatever could be read is used
	for _, names := range []map[string]string{manifest.Dependencies, manifest.DevDependencies} {
		for name := range names {
			s.packages[name] = true
		}
	}
	runner := "npm"
	for _, lock := range [][2]string{{"yarn.lock", "yarn"}, {"pnpm-lock.yaml", "pnpm"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}} {
		if has(lock[0]) {
			runner = lock[1]
		}
	}
	var found Commands
	// npm init writes a test script that only fails.
	if script := manifest.Scripts["test"]; script != "" && !strings.Contains(script, "no test specified") {
		found = nodeTestCommands(runner, script)
	}
	if manifest.Scripts["build"] != "" {
		found.Build = openspec.Command(runner + " run build")
	}
	s.offer(found)
}

func (s Stack) dependsOn(t *tech) bool {
	for name := range s.packages {
		for _, wanted := range t.packages {
			if name == wanted || len(wanted) > len("next") && (strings.HasPrefix(name, wanted+"-starter") || strings.HasPrefix(name, wanted+"/")) {
				return true
			}
		}
	}
	return false
}

func (s Stack) uses(t *tech) bool {
	return slices.Contains(s.languages, t) || s.dependsOn(t) || t.names[0] != "go" && s.packages[t.names[0]]
}

// Names lists the languages and frameworks.
func (s Stack) Names() []string {
	return namesOf(slices.DeleteFunc(slices.Clone(techs), func(t *tech) bool { return !s.uses(t) }))
}

var importLine = spec.Pattern(`(?m)^\s*(?:import|from|use|using|require|alias|\} from|#include)\b.*|require\(.*|^\t(?:\w+ )?"[\w./-]+"$`)

// importsOf gives the lines by which a source file names what it uses.
func importsOf(file string) string {
	const largest, head = 1 << 20, 4 << 10
	f, _ := wholeDisk.Read(file, largest) // a file that is still to be written has none
	return strings.Join(importLine().FindAllString(string(f.Data[:min(len(f.Data), head)]), -1), "\n")
}
