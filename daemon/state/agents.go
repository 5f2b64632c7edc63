package state

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"specwatch/phases"
)

// Preset names an agent program that specwatch knows how to call.
type Preset string

const (
	Claude   Preset = "claude"
	Codex    Preset = "codex"
	Gemini   Preset = "gemini"
	OpenCode Preset = "opencode"
	// NoAgent leaves a phase to people.
	NoAgent Preset = "none"
)

// Presets lists the agents that are known by name.
var Presets = []Preset{Claude, Codex, Gemini, OpenCode}

// PresetNames is that list, for a message.
func PresetNames() string {
	var names []string
	for _, preset := range Presets {
		names = append(names, string(preset))
	}
	return strings.Join(names, ", ")
}

// Program is an agent: a preset, any command, or one that speaks the Agent Client Protocol.
type Program struct {
	Name    Preset `json:"name,omitempty" yaml:"name"`
	Command string `json:"command,omitempty" yaml:"command"`
	ACP     string `json:"acp,omitempty" yaml:"acp"`
	Model   string `json:"model,omitempty" yaml:"model"`
	// Args are added to a preset's own.
	Args []string `json:"args,omitempty" yaml:"args"`
}

// Exists reports whether there is something to run.
func (p Program) Exists() bool { return p.Script() != "" || p.Name != "" && p.Name != NoAgent }

// Script is the shell command that starts a program which is no preset.
func (p Program) Script() string { return cmp.Or(p.Command, p.ACP) }

// Worker is what the program is called in the history and in messages.
func (p Program) Worker() phases.Worker { return phases.Worker(cmp.Or(p.Name, "agent")) }

// Over is the program that is left when p is laid over another. Naming another
// agent drops the first one's model and arguments.
func (p Program) Over(base Program) Program {
	if p.Script() != "" || p.Name != "" && p.Name != base.Name {
		return p
	}
	base.Model = cmp.Or(p.Model, base.Model)
	if p.Args != nil {
		base.Args = p.Args
	}
	return base
}

// Check finds a program that cannot be meant.
func (p Program) Check() error {
	if p.Name != "" && p.Name != NoAgent && !slices.Contains(Presets, p.Name) {
		return fmt.Errorf("there is no agent %q; the presets are %s", p.Name, PresetNames())
	}
	if p.Name != "" && p.Script() != "" || p.Command != "" && p.ACP != "" {
		return errors.New("an agent has only one of a name, a command and an acp command")
	}
	return nil
}

// Agents are a user's choice of agents. They never come from a repository.
type Agents struct {
	Program  `yaml:",inline"`
	Phases   map[phases.ID]Program `yaml:"phases"`
	Timeout  time.Duration         `yaml:"timeout"`
	Parallel int                   `yaml:"parallel"`
	// Allow are commands that an agent may run beside the project's trusted ones.
	Allow []string `yaml:"allow"`
}

// For is the agent of a phase.
func (a Agents) For(phase phases.ID) Program { return a.Phases[phase].Over(a.Program) }

// WithFlags lays a daemon's flags over the settings. An agent that they name takes every phase.
func (a Agents) WithFlags(flags Program) Agents {
	if flags.Name != "" || flags.Script() != "" {
		a.Phases = nil
	}
	a.Program = flags.Over(a.Program)
	return a
}

// Programs lists the default agent and each phase's.
func (a Agents) Programs() []Program {
	programs := []Program{a.Program}
	for _, phase := range slices.Sorted(maps.Keys(a.Phases)) {
		programs = append(programs, a.For(phase))
	}
	return programs
}

func (a Agents) check() error {
	for _, program := range a.Programs() {
		if err := program.Check(); err != nil {
			return err
		}
	}
	return nil
}

// TimeLimit is how long one run may take.
func (a Agents) TimeLimit() time.Duration {
	if a.Timeout <= 0 {
		return 30 * time.Minute
	}
	return a.Timeout
}

// MaxRuns is how many runs may go side by side.
func (a Agents) MaxRuns() int {
	if a.Parallel <= 0 {
		return 3
	}
	return a.Parallel
}
