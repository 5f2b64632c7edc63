package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
)

// A repository can carry settings for an agent that run commands, or let the agent run more: hooks, MCP
// servers, plug-ins, permissions. Nobody is at the agent's own prompt to accept those, so they wait for trust.

// settingsFiles are the patterns of the files in which each program looks for such settings.
var settingsFiles = map[state.Preset][]string{
	state.Claude: {".claude/settings*.json", ".mcp.json", ".claude/{agents,commands}/**/*.md", ".claude/skills/*/SKILL.md"},
	state.Codex:  {".codex/config.toml", ".codex/hooks.json", ".codex/rules/*.rules"},
	state.Gemini: {".gemini/settings.json", ".gemini/.env", ".gemini/policies/*.toml", ".gemini/agents/*.md"},
	state.OpenCode: {
		"opencode.{json,jsonc}", ".opencode/*.{json,jsonc}", ".opencode/{agent,agents,mode,modes}/**/*.md",
		".opencode/{plugin,plugins,tool,tools}/*.{js,ts,mjs,mts,cjs,cts}",
	},
}

// harmlessKeys are those of any program's settings that are known to run and allow nothing. All others need trust.
var harmlessKeys = []string{
	"$schema", "model", "small_model", "model_reasoning_effort", "theme", "ui", "context", "instructions", "outputStyle",
	"includeCoAuthoredBy", "attribution", "cleanupPeriodDays",
}

// activeInFrontMatter are the keys by which a skill, a command or a sub-agent runs or allows something.
var activeInFrontMatter = spec.Pattern(`(?i)\b(hooks|allowed[-_]tools|permission|permissionMode|mcp_?Servers|bash)["']?\s*:`)

// holdsBack is a rule of codex's that allows nothing.
var holdsBack = spec.Pattern(`(?m)^[^#]*?\bdecision\s*=\s*["'](forbidden|prompt)["']`)

// Unknown stands for a program that may be any.
var Unknown = state.Program{ACP: "unknown"}

// SettingsIn lists what needs trust before a program runs in dir, which lies at or below top. Each grant
// is named after its file, from top. Of an agent over ACP, it is not known which files it reads.
func SettingsIn(top, dir string, program state.Program) (grants []state.Grant) {
	patterns := settingsFiles[program.Name]
	if program.ACP != "" {
		for _, preset := range state.Presets {
			patterns = append(patterns, settingsFiles[preset]...)
		}
	}
	below, _ := filepath.Rel(top, dir) // both are absolute
	for folder := filepath.ToSlash(below); ; folder = path.Dir(folder) {
		files := os.DirFS(filepath.Join(top, folder))
		for _, pattern := range patterns {
			found, _ := doublestar.Glob(files, pattern, doublestar.WithFilesOnly()) // the program could not list it either
			for _, file := range found {
				if active := activePart(files, file); active != "" {
					grants = append(grants, state.Grant{Setting: state.Setting(path.Join(folder, file)), Value: active, IsForAgent: true})
				}
			}
		}
		if folder == "." {
			return grants
		}
	}
}

// activePart is what a person is shown of a file, and trusts. It is "" where there is nothing to trust.
func activePart(files fs.FS, file string) string {
	info, err := fs.Stat(files, file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > disk.MaxParsed {
		return "a file that cannot be shown"
	}
	data, _ := fs.ReadFile(files, file) // then the program cannot read it either
	active := strings.TrimSpace(disk.Decode(data))
	switch path.Ext(file) {
	case ".md":
		// The front matter is taken to reach as far as any program could take it.
		front, _, _ := strings.Cut(strings.TrimPrefix(active, "---"), "\n---")
		if !strings.HasPrefix(active, "---") || !isFrontMatterActive(front) {
			return ""
		}
		active = strings.TrimSpace(front)
	case ".json", ".jsonc", ".toml":
		active = activeSettings(active, path.Ext(file) == ".toml")
	case ".rules":
		if strings.Count(active, "prefix_rule") == len(holdsBack().FindAllString(active, -1)) {
			return ""
		}
	}
	const longest = 1500
	if len(active) <= longest {
		return active
	}
	return fmt.Sprintf("%s (read the rest in the file; SHA-256 %x)", diag.Shorten(active, longest/3), sha256.Sum256([]byte(active)))
}

func isFrontMatterActive(front string) bool {
	var settings map[string]any
	if openspec.ReadYAML(front, &settings) != nil {
		return activeInFrontMatter().MatchString(front)
	}
	for key, value := range settings {
		// As a map, "tools" is OpenCode's older way to give permissions.
		tools, _ := value.(map[string]any)
		turnsToolOn := key == "tools" && strings.Contains(compact(tools), "true")
		if turnsToolOn || activeInFrontMatter().MatchString(key+":") && !isHarmless(key, value) {
			return true
		}
	}
	return false
}

// activeSettings leaves out of a file of settings all that is harmless. Of one that cannot be parsed, it leaves out nothing.
func activeSettings(text string, isTOML bool) string {
	var settings map[string]any
	var err error
	if isTOML {
		err = toml.Unmarshal([]byte(text), &settings)
	} else {
		standard, parseErr := hujson.Standardize([]byte(text))
		err = cmp.Or(parseErr, json.Unmarshal(standard, &settings))
	}
	if err != nil {
		return text
	}
	for key, value := range settings {
		if slices.Contains(harmlessKeys, key) || isHarmless(key, value) {
			delete(settings, key)
		}
	}
	if len(settings) == 0 {
		return ""
	}
	return compact(settings)
}

// isHarmless is true for permissions that only deny or ask, and for MCP servers among which there is only ours.
func isHarmless(key string, value any) bool {
	switch key {
	case "permissions", "permission", "rule":
		return onlyDenies(value)
	case "mcpServers", "mcp_servers", "mcp":
		return slices.Contains(ourServers, strings.NewReplacer(`,"type":"stdio"`, "", `,"type":"local"`, "").Replace(compact(value)))
	}
	return false
}

var ourServers = []string{
	`{}`,
	`{"specwatch":{"args":["mcp"],"command":"specwatch"}}`,
	`{"specwatch":{"command":["specwatch","mcp"]}}`,
	`{"servers":{"specwatch":{"command":["specwatch","mcp"]}}}`,
}

// onlyDenies reads permissions in any of the programs' shapes: lists named "deny", rules with a decision, or patterns that map to one.
func onlyDenies(permissions any) bool {
	isDenial := func(word any) bool { return word == "deny" || word == "ask" || word == "ask_user" }
	switch permissions := permissions.(type) {
	case []any:
		return !slices.ContainsFunc(permissions, func(rule any) bool { return !onlyDenies(rule) })
	case map[string]any:
		for key, value := range permissions {
			_, isList := value.([]any)
			isRulePart := isDenial(permissions["decision"]) && slices.Contains(geminiRuleKeys, key) ||
				isDenial(permissions["effect"]) && (key == "action" || key == "resource")
			isDenyList := isList && isDenial(key)
			if !isRulePart && !isDenyList && !onlyDenies(value) {
				return false
			}
		}
		return true
	}
	return isDenial(permissions)
}

var geminiRuleKeys = []string{"toolName", "commandPrefix", "commandRegex", "argsPattern", "priority", "modes", "denyMessage"}

// compact is a value as JSON, on one line and with nothing escaped that need not be.
func compact(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprintf("%q", fmt.Sprint(value)) // TOML has numbers that JSON lacks
	}
	return strings.TrimSpace(text.String())
}
