package state

import (
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/resolver"
)

// installer is how the dependencies are installed where a file of some name lies.
type installer struct{ file, command string }

// Of each list, the first that applies is taken.
var (
	nodeInstallers = []installer{
		{"pnpm-lock.yaml", "pnpm install --frozen-lockfile"},
		{"yarn.lock", "yarn install --frozen-lockfile"},
		{"bun.lock", "bun install --frozen-lockfile"},
		{"bun.lockb", "bun install --frozen-lockfile"},
		{"package-lock.json", "npm ci"},
		{"npm-shrinkwrap.json", "npm ci"},
	}
	pythonInstallers = []installer{
		{"uv.lock", "uv sync --frozen"},
		{"poetry.lock", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"},
		{"Pipfile.lock", "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"},
		{"pyproject.toml", "python3 -m venv .venv && .venv/bin/pip install -e ."},
		{"setup.py", "python3 -m venv .venv && .venv/bin/pip install -e ."},
		{"requirements.txt", "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt"},
	}
)

// proposeSetUp is a command that installs a project's Node and Python dependencies. Where its
// root has none, it takes those of its packages. Other languages' tools fetch their own.
func proposeSetUp(root string) openspec.Command {
	commands := installCommands(root)
	if len(commands) > 0 {
		return openspec.Command(strings.Join(commands, " && "))
	}
	for _, folder := range resolver.Packages(root) {
		own := strings.Join(installCommands(filepath.Join(root, folder)), " && ")
		commands = resolver.AppendIn(commands, folder, openspec.Command(own))
	}
	return openspec.Command(strings.Join(commands, " && "))
}

func installCommands(dir string) (commands []string) {
	if Exists(filepath.Join(dir, "package.json")) {
		commands = append(commands, nodeCommand(dir))
	}
	if command, applies := firstThatApplies(pythonInstallers, dir); applies {
		commands = append(commands, command)
	}
	return commands
}

// nodeCommand goes by the nearest lockfile, which for a package of a monorepo lies further up.
func nodeCommand(dir string) string {
	for {
		if command, applies := firstThatApplies(nodeInstallers, dir); applies {
			return command
		}
		if Exists(filepath.Join(dir, ".git")) || dir == filepath.Dir(dir) {
			return "npm install --no-package-lock"
		}
		dir = filepath.Dir(dir)
	}
}

func firstThatApplies(installers []installer, dir string) (command string, applies bool) {
	i := slices.IndexFunc(installers, func(i installer) bool { return Exists(filepath.Join(dir, i.file)) })
	if i < 0 {
		return "", false
	}
	return installers[i].command, true
}

// Manifests are the names of the files that say what a set-up installs.
func Manifests() []string {
	names := []string{"package.json", "requirements*.txt", "setup.cfg", "Pipfile", "Gemfile.lock", "composer.lock", "mix.lock", "pubspec.lock"}
	for _, i := range slices.Concat(nodeInstallers, pythonInstallers) {
		names = append(names, i.file)
	}
	return names
}
