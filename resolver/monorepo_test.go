package resolver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"specwatch/resolver"
)

// picks checks what some queries get. A query is files, a bar and a task.
func picks(t *testing.T, registry *resolver.Registry, wanted map[string]string) {
	t.Helper()
	for query, want := range wanted {
		files, task, _ := strings.Cut(query, "|")
		if got := strings.Join(names(registry.Resolve(resolver.Query{Files: strings.Fields(files), Task: task})), " "); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestATaskGetsItsStandardAndNoAbility(t *testing.T) {
	const slides = "Use this skill whenever the user wants to make, read or edit slides. That includes any deck, report, table, export or " +
		"template in that format, and asks about the design of a page or the data on it."
	list := strings.Repeat("Order the coffee\nDraw the chart for the report\nClean the table\n", 8)
	picks(t, placesWith(t, map[string]string{
		"skills/writing/SKILL.md":       skill("writing", "Trigger: When writing docs or guides."),
		"skills/storage/SKILL.md":       skill("storage", "Trigger: When changing tables, indexes or queries."),
		"skills/shipping/SKILL.md":      skill("shipping", "Ours.\nmetadata:\n  auto_invoke: [Bumping the version]"),
		"skills/voice/SKILL.md":         skill("voice", "Ours."),
		"skills/zh/SKILL.md":            skill("zh", "当需要数据库迁移时使用"),
		"skills/slides-design/SKILL.md": skill("slides-design", slides),
		"AGENTS.md":                     "| Action | Skill |\n|-|-|\n| Wording an error | `voice` |\n",
	}).Discover(), map[string]string{
		"|Write documentation for the export": "writing",
		"|Add an index to the orders table":   "storage",
		"|Bump the version to 3":              "shipping",
		"|Word the error for a full locker":   "voice",
		"|添加数据库迁移":                            "zh",
		"|Design the slides":                  "slides-design",
		"|Add CSV export to reports":          "",
		"|Design the database schema":         "",
		"|" + list:                            "",
	})
}

func TestCodeInAMonorepo(t *testing.T) {
	files := map[string]string{
		"api/pyproject.toml":               `dependencies = ["django"]`,
		"mcp_server/pyproject.toml":        `dependencies = ["fastmcp"]`,
		"ui/app/api/route.ts":              "",
		"skills/django/SKILL.md":           skill("django", "Django's ways."),
		"skills/acme-backend/SKILL.md":     skill("acme-backend", "Trigger: When working in api/ on Acme."),
		"skills/acme-test-api/SKILL.md":    skill("acme-test-api", "Trigger: When writing tests in api/."),
		"ui/.claude/skills/forms/SKILL.md": skill("forms", "Forms.\npaths: app/**"),
	}
	for _, name := range []string{"mcp", "checks", "compliance", "provider", "billing"} {
		files["skills/acme-"+name+"/SKILL.md"] = skill("acme-"+name, "Trigger: When working on Acme "+name+" in Python.")
	}
	picks(t, placesWith(t, files).Discover(), map[string]string{
		"api/src/views.py|":         "acme-backend django",
		"api/tests/test_views.py|":  "acme-test-api acme-backend django",
		"mcp_server/acme_mcp/x.py|": "acme-mcp",
		"ui/app/api/route.ts|":      "forms",
		"app/page.ts|":              "",
	})
}

func TestSkillsAreFoundWhereTheAgentsFindThem(t *testing.T) {
	const plugins = "~/.claude/plugins/"
	files := map[string]string{
		".git/HEAD": "", "~/.claude/settings.json": `{"enabledPlugins": {"off@m": false}, "skillOverrides": {"muted": "off"}}`,
		"~/.codex/config.toml":                           "[plugins.\"p@m\"]\nenabled = true\n[[skills.config]]\nname = \"unwanted\"\nenabled = false\n",
		"~/.gemini/extensions/extension-enablement.json": `{"off": {"overrides": ["!/*"]}}`,
		"shop/skills/deploy/SKILL.md":                    skill("deploy", "Deploy.\ndisable-model-invocation: true"),
		"shop/skills/explicit/agents/openai.yaml":        "policy:\n  allow_implicit_invocation: false\n",
	}
	for _, folder := range []string{
		".claude/skills/above", "shop/.agents/skills/backend/gears", "shop/.agents/skills/backend/gears/examples/inner", "shop/skills/explicit",
		"shop/skills/muted", "shop/skills/unwanted", "shop/skills/node_modules/stray", "~/.codex/skills/.system/hidden", "~/.claude/skills/deploy",
		plugins + "cache/on/skills/claude", plugins + "cache/off/skills/disabled", plugins + "cache/other/skills/elsewhere",
		"~/.codex/plugins/cache/m/p/1.0/skills/codex", "~/.gemini/extensions/on/skills/gemini", "~/.gemini/extensions/off/skills/gone",
		"~/.copilot/installed-plugins/m/p/skills/copilot",
	} {
		files[folder+"/SKILL.md"] = skill(filepath.Base(folder), "Ours.")
	}
	p := placesWith(t, files)
	cache := filepath.ToSlash(filepath.Join(p.Home, ".claude/plugins/cache"))
	installed := fmt.Sprintf(`{"version": 2, "plugins": {"on@m": [{"installPath": "%s/on"}], "off@m": [{"installPath": "%[1]s/off"}],
		"other@m": [{"installPath": "%[1]s/other", "projectPath": "/elsewhere"}]}}`, cache)
	must(t, os.WriteFile(filepath.Join(cache, "../installed_plugins.json"), []byte(installed), 0o666))
	p.Root = filepath.Join(p.Root, "shop")
	registry := p.Discover()
	var found []string
	for _, s := range registry.Skills {
		found = append(found, s.Name)
	}
	if got := strings.Join(found, " "); got != "above claude codex copilot gears gemini" || registry.Skills[0].Path != "../.claude/skills/above/SKILL.md" {
		t.Error(got, registry.Skills[0].Path)
	}
}

func TestRuleFilesAndConventionsApplyWhereTheySay(t *testing.T) {
	const rule = "---\n- Keep it all very tidy.\n"
	registry := placesWith(t, map[string]string{
		".cursor/rules/web/styles.mdc":               "---\ndescription:\nglobs: *.css, *.scss\nalwaysApply: false\n" + rule,
		".cursor/rules/always.mdc":                   "---\nglobs: *.css\nalwaysApply: true\n" + rule,
		".cursor/rules/manual.mdc":                   "---\nalwaysApply: false\n" + rule,
		".github/instructions/shell.instructions.md": "---\napplyTo: \"**/*.sh,**/*.bash\"\n" + rule,
		".claude/rules/handlers.md":                  "---\npaths:\n  - \"api/**/*.{ts,js}\"\n" + rule,
		".claude/rules/general.md":                   "Be brief.\n",
		"AGENTS.md":                                  "See api/AGENTS.md and ui/AGENTS.md.\n",
		"api/AGENTS.md":                              "", "ui/AGENTS.md": "", ".claude/CLAUDE.md": "", "openspec/project.md": "",
	}).Discover()
	picks(t, registry, map[string]string{"a/b.scss|": "styles", "run.sh|": "shell", "api/v1/a.ts|": "handlers", "ui/a.ts|manual": ""})
	var paths []string
	for _, c := range registry.Resolve(resolver.Query{Files: []string{"api/v1/a.ts"}}).Conventions {
		paths = append(paths, c.Path)
	}
	if got := strings.Join(paths, " "); got != "AGENTS.md .claude/CLAUDE.md openspec/project.md .claude/rules/general.md .cursor/rules/always.mdc api/AGENTS.md" {
		t.Error(got)
	}
}
