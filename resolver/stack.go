package resolver

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
)

// Stack is what a project's manifests say of it.
type Stack struct {
	Build, Test openspec.Command

	languages []*tech
	// packages are the words of the manifests, among them the dependencies.
	packages map[string]bool
}

// manifests are the files that tell a language, with its usual commands.
var manifests = []struct {
	file, language string
	build, test    openspec.Command
}{
	{"go.mod", "go", "go build ./...", "go test ./..."},
	{"Cargo.toml", "rust", "cargo build", "cargo test"},
	{"pom.xml", "java", "mvn -q compile", "mvn -q test"},
	{"build.gradle", "java", "./gradlew assemble", "./gradlew test"},
	{"build.gradle.kts", "kotlin", "./gradlew assemble", "./gradlew test"},
	{"mix.exs", "elixir", "mix compile", "mix test"},
	{"pyproject.toml", "python", "", ""},
	{"requirements.txt", "python", "", ""},
	{"Gemfile", "ruby", "", ""},
	{"composer.json", "php", "", ""},
	{"pubspec.yaml", "dart", "", "dart test"},
	{"Package.swift", "swift", "swift build", "swift test"},
	{"*.sln", "c#", "dotnet build", "dotnet test"},
	{"*.csproj", "c#", "dotnet build", "dotnet test"},
	{"tsconfig.json", "typescript", "", ""},
	{"package.json", "javascript", "", ""},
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
			s.offer(m.build, m.test)
			if e.Name() == "package.json" {
				s.readPackageJSON(read(e.Name()), has)
			} else if e.Name() != "tsconfig.json" {
				for _, name := range packageName().FindAllString(strings.ToLower(read(e.Name())), -1) {
					s.packages[name] = true
				}
			}
		}
	}
	if s.packages["pytest"] {
		s.offer("", map[bool]openspec.Command{true: "uv run pytest", false: "python -m pytest"}[has("uv.lock")])
	}
	if s.packages["rspec"] || s.packages["rspec-rails"] {
		s.offer("", "bundle exec rspec")
	}
	if strings.Contains("\n"+read("Makefile"), "\ntest:") {
		s.offer("", "make test")
	}
	return s
}

// offer takes the first commands that are found.
func (s *Stack) offer(build, test openspec.Command) {
	if s.Build == "" && s.Test == "" {
		s.Build, s.Test = build, test
	} else if s.Test == "" {
		s.Test = test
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
	script := func(name string) openspec.Command {
		// npm init writes a test script that only fails.
		if text := manifest.Scripts[name]; text == "" || strings.Contains(text, "no test specified") {
			return ""
		}
		return openspec.Command(runner + " run " + name)
	}
	s.offer(script("build"), script("test"))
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
