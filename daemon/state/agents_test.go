package state_test

import (
	"testing"
	"time"

	"specwatch/daemon/state"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

func TestOneProgramOverAnother(t *testing.T) {
	args := []string{"--fast"}
	base := state.Program{Name: state.Claude, Model: "large", Args: args}
	for _, c := range []struct {
		name      string
		top, want state.Program
	}{
		{"nothing", state.Program{}, base},
		{"the same agent", state.Program{Name: state.Claude}, base},
		{"a model", state.Program{Model: "small"}, state.Program{Name: state.Claude, Model: "small", Args: args}},
		{"no arguments", state.Program{Args: []string{}}, state.Program{Name: state.Claude, Model: "large", Args: []string{}}},
		{"another agent", state.Program{Name: state.Codex}, state.Program{Name: state.Codex}},
		{"a command", state.Program{Command: "./agent"}, state.Program{Command: "./agent"}},
	} {
		equal(t, c.name, c.top.Over(base), c.want)
	}
}

func TestEachPhaseHasItsAgentFromTheSettingsAndTheFlags(t *testing.T) {
	user := newProject(t).User
	write(t, user.Config, state.SettingsFile, `agent:
  name: claude
  model: large
  timeout: 5m
  parallel: 2
  phases:
    design: {model: small}
    apply: {name: codex}
    verify: {name: none}
`)
	settings := user.Settings()
	equal(t, "the problems", codesOf(settings.Problems), nil)
	equal(t, "the time limit", settings.Agent.TimeLimit(), 5*time.Minute)
	equal(t, "the slots", len(user.Slots()), 2)
	equal(t, "verify has an agent", settings.Agent.For(phases.Verify).Exists(), false)

	claude := func(model string) state.Program { return state.Program{Name: state.Claude, Model: model} }
	codex, gemini, command := state.Program{Name: state.Codex}, state.Program{Name: state.Gemini}, state.Program{Command: "./agent"}
	for _, c := range []struct {
		name                           string
		flags, proposal, design, apply state.Program
	}{
		{"no flags", state.Program{}, claude("large"), claude("small"), codex},
		{"a model", state.Program{Model: "tiny"}, claude("tiny"), claude("small"), codex},
		{"the same agent", claude(""), claude("large"), claude("large"), claude("large")},
		{"another agent", gemini, gemini, gemini, gemini},
		{"a command", command, command, command, command},
	} {
		t.Run(c.name, func(t *testing.T) {
			agents := settings.Agent.WithFlags(c.flags)
			equal(t, "proposal", agents.For(phases.Proposal), c.proposal)
			equal(t, "design", agents.For(phases.Design), c.design)
			equal(t, "apply", agents.For(phases.Apply), c.apply)
		})
	}
}

func TestSettingsThatCannotBeMeantAreErrors(t *testing.T) {
	for _, text := range []string{
		"agent: {name: clyde}",
		"agent: {name: codex, command: ./agent}",
		"agent: {phases: {apply: {name: clyde}}}",
		"artifact_store: {mode: cloud}",
	} {
		user := newProject(t).User
		write(t, user.Config, state.SettingsFile, text)
		problems := user.Settings().Problems
		equal(t, text, codesOf(problems), []diag.Code{diag.BadConfig})
		equal(t, text+" blocks", problems.Block(), true)
	}
}
