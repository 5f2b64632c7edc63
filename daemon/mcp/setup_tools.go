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

// decisions are the commands that only a person may run. OpenSpec's own archive would pass every gate.
var decisions = map[string][]string{
	"specwatch": {"approve", "skip", "revise", "answer", "withdraw", "retry", "waive", "land", "archive", "drop", "ui", "trust"},
	"openspec":  {"archive"},
}

// each fills in the format with the program and the command of every decision, as a list with commas.
func each(format string) string {
	var items []string
	for _, program := range []string{"specwatch", "openspec"} {
		for _, command := range decisions[program] {
			items = append(items, fmt.Sprintf(format, program, command))
		}
	}
	return strings.Join(items, ", ")
}

func codexRule(program string) string {
	const format = "prefix_rule(\n    pattern = [%q, [\"%s\"]],\n    decision = \"forbidden\",\n    justification = \"Ask the person to do this.\",\n)\n"
	return fmt.Sprintf(format, program, strings.Join(decisions[program], `", "`))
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
			each(`"Bash(%s %s:*)"`)+`]}}`), ".claude/settings.json"),
	},
	"codex": {
		in(withTable("mcp_servers.specwatch", "command = \"specwatch\"\nargs = [\"mcp\"]\n"), ".codex/config.toml"),
		in(instruct, "AGENTS.md"),
		in(hashed.with(codexRule("specwatch")+codexRule("openspec")), ".codex/rules/specwatch.rules"),
	},
	"copilot": {
		in(register, ".mcp.json"),
		in(instruct, ".github/copilot-instructions.md"),
		// VS Code cannot deny. false makes it ask each time.
		in(withJSON(`{"chat.tools.edits.autoApprove": {"**/openspec/changes/*/approvals.md": false},
			"chat.tools.terminal.autoApprove": {`+each(`"%s %s": false`)+`}}`), ".vscode/settings.json"),
	},
	"cursor": {
		in(register, ".cursor/mcp.json"),
		in(instruct, "AGENTS.md"),
		// A project's deny list takes the place of the user's own, so only one that it has already is added to.
		in(where("/permissions/deny", withJSON(`{"permissions": {"deny": ["Write(**/openspec/changes/*/approvals.md)", `+
			each(`"Shell(%s:%s*)"`)+`]}}`), all()), ".cursor/cli.json"),
	},
	"gemini": {
		// It loads no policy of a project by itself. policyPaths would displace the user's own, and adminPolicyPaths outrank them.
		in(all(withoutElement("/adminPolicyPaths", geminiPolicy), withJSON(`{"mcpServers": {"specwatch": {"command": "specwatch", "args": ["mcp"]}}}`)),
			".gemini/settings.json"),
		in(instruct, "GEMINI.md"),
		in(hashed.with(`[[rule]]
toolName = "run_shell_command"
commandPrefix = [`+each(`"%s %s"`)+`]
decision = "deny"
priority = 999

[[rule]]
toolName = ["write_file", "replace"]
argsPattern = '"file_path":"[^"]*openspec[/\\]+changes[/\\][^"]*approvals\.md"'
decision = "deny"
priority = 999
`), geminiPolicy),
	},
	"opencode": {
		in(all(
			// Version 2 reads the forms of version 1, and has its own, which win.
			where("/mcp/servers", withJSON(`{"mcp": {"servers": `+openCodeServer+`}}`), withJSON(`{"mcp": `+openCodeServer+`}`)),
			where("/permissions",
				withJSON(`{"permissions": [{"action": "edit", "resource": "*openspec/changes/*/approvals.md", "effect": "deny"}, `+
					each(`{"action": "shell", "resource": "%s %s*", "effect": "deny"}`)+`]}`),
				// Plain "edit" and "bash" would displace a global "bash": "ask". As patterns they
				// are new keys, which come last and so win. Version 2 calls bash shell.
				all(spelledOut("/permission"), withJSON(`{"permission": {"edit*": {"*openspec/changes/*/approvals.md": "deny"},
					"bash*": {`+each(`"%s %s*": "deny"`)+`}, "shell*": {`+each(`"%s %s*": "deny"`)+`}}}`))),
		), "opencode.json", "opencode.jsonc"),
		in(instruct, "AGENTS.md"),
	},
}

const geminiPolicy = ".gemini/policies/specwatch.toml"

const openCodeServer = `{"specwatch": {"type": "local", "command": ["specwatch", "mcp"]}}`
