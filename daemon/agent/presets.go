package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/state"
)

type preset struct {
	// args let it edit the project's files. They never turn off the program's own sandbox,
	// permission checks or folder trust: that is for its user to do.
	args []string
	// model and folder are the flags that choose a model, and open a folder beside the project.
	model, folder string
	// permit lets it run the job's commands.
	permit func(Job, *Process) error
	// last are the arguments that must come last.
	last []string
	read func(Exit) Reply
}

var presets = map[state.Preset]preset{
	state.Claude: {
		args:  []string{"-p", "--permission-mode", "acceptEdits", "--output-format", "json"},
		model: "--model", folder: "--add-dir", permit: permitClaude, read: readClaude,
	},
	state.Codex: {
		args:  []string{"exec", "--sandbox", "workspace-write", "--json"},
		model: "--model", folder: "--add-dir", permit: permitCodex, last: []string{"-"}, read: readCodex,
	},
	state.Gemini: {
		args:  []string{"--approval-mode", "auto_edit", "--output-format", "json"},
		model: "--model", folder: "--include-directories", permit: permitGemini, read: readGemini,
	},
	state.OpenCode: {
		args:  []string{"run", "--format", "json"},
		model: "--model", permit: permitOpenCode, read: readOpenCode,
	},
}

// IsHeldToPermits reports whether a program has tools for files, and is refused a command that it has no permit for.
// codex does everything through commands, so its sandbox is its limit.
func IsHeldToPermits(p state.Program) bool {
	return p.Exists() && p.Command == "" && p.Name != state.Codex
}

// Prepared is the job's process, with the program's arguments and environment.
func (j Job) Prepared() (Process, error) {
	process, program := j.Process, j.Program
	process.Env = slices.Clone(process.Env)
	if j.InWorkspace && (program.Name == state.Gemini || program.ACP != "") {
		process.Env = append(process.Env, geminiTrustIn(j.Project)...)
	}
	if program.ACP != "" {
		process.Env = append(process.Env, openCodePermissions(nil, "ask")...) // left to itself, it would ask for nothing
	}
	known, isPreset := presets[program.Name]
	if !isPreset {
		process.Script = program.Script()
		return process, nil
	}
	process.Args = append([]string{string(program.Name)}, known.args...)
	err := known.permit(j, &process)
	if program.Model != "" {
		process.Args = append(process.Args, known.model, program.Model)
	}
	if j.FilesElsewhere != "" && known.folder != "" {
		process.Args = append(process.Args, known.folder, j.FilesElsewhere)
	}
	process.Args = slices.Concat(process.Args, program.Args, known.last)
	return process, err
}

// permitClaude adds to the user's own rules, in which a denial still wins.
func permitClaude(job Job, process *Process) error {
	literal := strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`, `*`, `\*`)
	var rules []string
	for _, permit := range job.Permits {
		rule := literal.Replace(permit.Command)
		if permit.TakesMore {
			rule += " *"
		}
		rules = append(rules, compact("Bash("+rule+")"))
	}
	process.Args = append(process.Args, "--settings", `{"permissions":{"allow":[`+strings.Join(rules, ",")+`]}}`)
	return nil
}

// permitCodex gives Go a build cache that the sandbox can write. It is not the user's own, which an agent could poison.
func permitCodex(job Job, process *Process) error {
	runsGo := slices.ContainsFunc(job.Permits, func(p Permit) bool { return strings.HasPrefix(p.Command, "go ") })
	if !runsGo && !state.Exists(filepath.Join(job.Dir, "go.mod")) {
		return nil
	}
	cache := filepath.Join(job.Project.WorkspacesDir(), "go-cache")
	process.Args = append(process.Args, "--add-dir", cache)
	process.Env = append(process.Env, "GOCACHE="+cache)
	return os.MkdirAll(cache, 0o700)
}

func permitOpenCode(job Job, process *Process) error {
	process.Env = append(process.Env, openCodePermissions(job.Permits, "deny")...)
	return nil
}

// openCodePermissions has all but the permits denied, or asked for. It leaves a user's own variable alone.
func openCodePermissions(permits Permits, otherwise string) []string {
	const variable = "OPENCODE_PERMISSION"
	if os.Getenv(variable) != "" {
		return nil
	}
	// The last rule that matches wins, so the order of the keys matters.
	rules := []string{`"*":` + compact(otherwise)}
	for _, permit := range permits {
		pattern := strings.ReplaceAll(permit.Command, "*", "?") // there is no way to escape it
		if permit.TakesMore {
			pattern += " *"
		}
		rules = append(rules, compact(pattern)+`:"allow"`)
	}
	// As patterns, the tools' names are new keys, which come after those of any config.
	commands, web := "{"+strings.Join(rules, ",")+"}", compact(otherwise)
	return []string{variable + `={"bash**":` + commands + `,"shell**":` + commands + `,"webfetch*":` + web + `,"websearch*":` + web + "}"}
}
