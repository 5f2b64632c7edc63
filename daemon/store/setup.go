package store

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"specwatch/daemon/state"
	"specwatch/resolver"
)

// FoundCommands says how a first config has the build and test commands that are found in a project.
type FoundCommands string

const (
	// UseCommands sets them, so that they have to be trusted before an archive.
	UseCommands FoundCommands = "use"
	// SuggestCommands leaves them commented out, so that an editor alone is still enough.
	SuggestCommands FoundCommands = "suggest"
)

// SetUp makes the tree's folders and a config, and lists the files that it wrote. It overwrites nothing.
func (f *Folder) SetUp(ctx context.Context, commands FoundCommands) (written []string, err error) {
	if f.Store.Current == state.EngramStore {
		// Engram may have this project already, from another machine. status says if it is down.
		_, _ = f.Sync(ctx, nil)
	}
	if err := f.Tree.Prepare(); err != nil {
		return nil, err
	}
	if f.Tree.Exists(f.Config.File) || state.Exists(filepath.Join(f.Root, f.Config.File)) {
		return nil, nil
	}
	config := firstConfig(resolver.DetectWholeStack(f.Root), commands)
	written = []string{filepath.Join(f.FilesElsewhere(), f.Config.File)}
	return written, f.Tree.Swap(f.Config.File, nil, []byte(config))
}

const firstConfigFormat = `schema: spec-driven

# What every agent should know of this project.
%s
%s

# Rules for one phase: proposal, specs, design or tasks.
# rules:
#   specs:
#     - Give every limit as a number

# Whether apply writes each test before its code.
# strict_tdd: true

specwatch:
  # The phases that wait for a person. Removing one takes "specwatch trust".
  # gates: [proposal, specs, design, tasks, archive]

  # "branch" also commits approvals and archives on your current branch.
  commit: history

  # These must pass before an archive. They run only after "specwatch trust".
  %s
  %s
  %s
%s`

func firstConfig(stack resolver.Stack, commands FoundCommands) string {
	names := strings.Join(stack.Names(), ", ")
	builds := commands == UseCommands && stack.Build != ""
	tests := commands == UseCommands && stack.Test != ""
	results := ""
	if stack.Results != "" {
		results = "  " + commentUnless(tests, fmt.Sprintf("  results: %q", stack.Results)) + "\n"
	}
	return fmt.Sprintf(firstConfigFormat,
		commentUnless(names != "", "context: |"),
		commentUnless(names != "", "  Stack: "+cmp.Or(names, "the languages and frameworks")),
		commentUnless(builds || tests, "verify:"),
		commentUnless(builds, fmt.Sprintf("  build_command: %q", cmp.Or(stack.Build, "make"))),
		commentUnless(tests, fmt.Sprintf("  test_command: %q", cmp.Or(stack.Test, "make test"))),
		results,
	)
}

func commentUnless(isSet bool, line string) string {
	if isSet {
		return line
	}
	return "# " + line
}
