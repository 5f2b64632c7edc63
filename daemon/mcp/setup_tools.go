package mcp

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Tool is a chat agent that SetUp knows.
type Tool string

// Tools lists them by name.
func Tools() []Tool { return slices.Sorted(maps.Keys(setUps)) }

//go:embed setup.md
var orchestration string

// decisions are the commands that only a person may run.
var decisions = []string{"approve", "skip", "revise", "answer", "withdraw", "retry", "waive", "land", "archive", "drop", "ui", "trust"}

// each fills in the format for every decision, as a list with commas.
func each(format string) string {
	var items []string
	for _, command := range decisions {
		items = append(items, fmt.Sprintf(format, command))
	}
	return strings.Join(items, ", ")
}

func in(r rewrite, files ...string) edit { return edit{files: files, rewrite: r} }

var (
	instruct = markdown.with(orchestration)
	register = withJSON(`{"mcpServers": {"specwatch": {"type": "stdio", "command": "specwatch", "args": ["mcp"]}}}`)
)

// setUps only ever adds rules that deny or ask, so that it loosens nothing.
var setUps = map[Tool][]edit{
	"claude": {
		in(register, ".mcp.json"),
		{files: []string{"CLAUDE.md", ".claude/CLAUDE.md"}, rewrite: instruct, hides: "AGENTS.md"},
		// Edit covers every tool that writes. The second path is for a working folder outside the project.
		in(withJSON(`{"permissions": {"deny": ["Edit(**/openspec/changes/*/approvals.md)", "Edit(//**/openspec/changes/*/approvals.md)", `+
			each(`"Bash(specwatch %s:*)"`)+`]}}`), ".claude/settings.json"),
	},
	"codex": {
		in(withTable("mcp_servers.specwatch", "command = \"specwatch\"\nargs = [\"mcp\"]\n"), ".codex/config.toml"),
		in(instruct, "AGENTS.md"),
		in(hashed.with(`prefix_rule(
    pattern = ["specwatch", [`+each("%q")+`]],
    decision = "forbidden",
    justification = "Ask the person to do this.",
)
`), ".codex/rules/specwatch.rules"),
	},
	"copilot": {
		in(register, ".mcp.json"),
		in(instruct, ".github/copilot-instructions.md"),
		// VS Code cannot deny. false makes it ask each time.
		in(withJSON(`{"chat.tools.edits.autoApprove": {"**/openspec/changes/*/approvals.md": false},
			"chat.tools.terminal.autoApprove": {`+each(`"specwatch %s": false`)+`}}`), ".vscode/settings.json"),
	},
	"cursor": {
		in(register, ".cursor/mcp.json"),
		in(instruct, "AGENTS.md"),
		// Cursor refuses a file that has no allow list.
		in(withJSON(`{"permissions": {"allow": [], "deny": ["Write(**/openspec/changes/*/approvals.md)", `+
			each(`"Shell(specwatch:%s*)"`)+`]}}`), ".cursor/cli.json"),
	},
	"gemini": {
		// It does not load a project's policies by itself, and policyPaths would displace the user's own.
		in(withJSON(`{"mcpServers": {"specwatch": {"command": "specwatch", "args": ["mcp"]}},
			"adminPolicyPaths": [".gemini/policies/specwatch.toml"]}`), ".gemini/settings.json"),
		in(instruct, "GEMINI.md"),
		in(hashed.with(`[[rule]]
toolName = "run_shell_command"
commandPrefix = [`+each(`"specwatch %s"`)+`]
decision = "deny"
priority = 999

[[rule]]
toolName = ["write_file", "replace"]
argsPattern = '"file_path":"[^"]*openspec[/\\]+changes[/\\][^"]*approvals\.md"'
decision = "deny"
priority = 999
`), ".gemini/policies/specwatch.toml"),
	},
	"opencode": {
		in(all(
			// Version 2 reads the forms of version 1, and has its own, which win.
			where("/mcp/servers", withJSON(`{"mcp": {"servers": `+openCodeServer+`}}`), withJSON(`{"mcp": `+openCodeServer+`}`)),
			where("/permissions",
				withJSON(`{"permissions": [{"action": "edit", "resource": "*openspec/changes/*/approvals.md", "effect": "deny"}, `+
					each(`{"action": "shell", "resource": "specwatch %s*", "effect": "deny"}`)+`]}`),
				// Plain "edit" and "bash" would displace a global "bash": "ask". As patterns they
				// are new keys, which come last and so win. Version 2 calls bash shell.
				all(spelledOut("/permission"), withJSON(`{"permission": {"edit*": {"*openspec/changes/*/approvals.md": "deny"},
					"bash*": {`+each(`"specwatch %s*": "deny"`)+`}, "shell*": {`+each(`"specwatch %s*": "deny"`)+`}}}`))),
		), "opencode.json", "opencode.jsonc"),
		in(instruct, "AGENTS.md"),
	},
}

const openCodeServer = `{"specwatch": {"type": "local", "command": ["specwatch", "mcp"]}}`
