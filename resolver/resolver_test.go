package resolver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"specwatch/openspec"
	"specwatch/resolver"
)

// placesWith makes a project and a home; a name that starts with ~/ is in the home.
func placesWith(t *testing.T, files map[string]string) resolver.Places {
	t.Helper()
	dir := t.TempDir()
	p := resolver.Places{Root: filepath.Join(dir, "project"), Home: filepath.Join(dir, "home")}
	must(t, os.MkdirAll(p.Root, 0o777))
	for name, text := range files {
		file := filepath.Join(p.Root, name)
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			file = filepath.Join(p.Home, rest)
		}
		must(t, os.MkdirAll(filepath.Dir(file), 0o777))
		must(t, os.WriteFile(file, []byte(text), 0o666))
	}
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func skill(name, description string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n## Rules\n- Keep %s tidy.\n", name, description, name)
}

func names(r resolver.Resolution) []string {
	var found []string
	for _, s := range r.Skills {
		found = append(found, s.Name)
	}
	return found
}

func rowsOf(t *testing.T, file string) [][]string {
	data, err := os.ReadFile(filepath.Join("testdata", file))
	must(t, err)
	var rows [][]string
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "#") {
			rows = append(rows, append(strings.Split(strings.TrimSuffix(line, "\n"), "\t"), "", ""))
		}
	}
	return rows
}

func TestPrecisionAndRecall(t *testing.T) {
	files := map[string]string{
		"package.json":     `{"dependencies": {"tailwindcss": "4", "zustand": "5"}}`,
		"requirements.txt": "Django==5.0\n",
	}
	for _, row := range rowsOf(t, "skills.tsv") {
		files["skills/"+row[0]+"/SKILL.md"] = skill(row[0], row[1]+"\nglobs: "+row[2])
	}
	registry := placesWith(t, files).Discover()
	var right, taken, wanted float64
	queries := rowsOf(t, "queries.tsv")
	for _, row := range queries {
		got, want := names(registry.Resolve(resolver.Query{Files: strings.Fields(row[0]), Task: row[1]})), strings.Fields(row[2])
		hits := len(slices.DeleteFunc(slices.Clone(got), func(name string) bool { return !slices.Contains(want, name) }))
		if hits != len(got) || hits != len(want) {
			t.Logf("%s | %s: got %v, want %v", row[0], row[1], got, want)
		}
		right, taken, wanted = right+float64(hits), taken+float64(len(got)), wanted+float64(len(want))
	}
	t.Logf("%d queries: precision %.2f, recall %.2f", len(queries), right/taken, right/wanted)
	if len(queries) < 60 || right/taken < 0.9 || right/wanted < 0.9 || len(registry.Problems) > 0 {
		t.Error(registry.Problems)
	}
}

func TestFiveAtMostAndCodeFirst(t *testing.T) {
	files := map[string]string{"skills/a-commit/SKILL.md": skill("a-commit", "Trigger: committing."), "~/.claude/skills/go-a/SKILL.md": skill("go-a", "Go.")}
	for _, name := range []string{"go-e", "go-d", "go-c", "go-b"} {
		files["skills/"+name+"/SKILL.md"] = skill(name, "Go.")
	}
	r := placesWith(t, files).Discover().Resolve(resolver.Query{Files: []string{"x.go"}, Task: "Commit it"})
	if got := fmt.Sprint(names(r), r.Reasons[5].Why); got != "[go-b go-c go-d go-e go-a]it is about commit, but 5 skills rank higher" {
		t.Error(got)
	}
}

func TestAnImportTellsOfALibrary(t *testing.T) {
	registry := placesWith(t, map[string]string{
		"skills/valibot/SKILL.md": skill("valibot", "Trigger: When validating with Valibot."),
		"a.ts":                    "import * as v from 'valibot';\n", "b.ts": "// not valibot\n",
	}).Discover()
	for file, want := range map[string]int{"a.ts": 1, "b.ts": 0} {
		if got := names(registry.Resolve(resolver.Query{Files: []string{file}})); len(got) != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
}

func TestDiscovery(t *testing.T) {
	p := placesWith(t, map[string]string{
		".claude/skills/shared/SKILL.md":           skill("shared", "The project's."),
		"~/.codex/skills/shared/SKILL.md":          skill("shared", "The user's."),
		"~/.config/opencode/skills/crlf/SKILL.md":  "\ufeff" + strings.ReplaceAll(skill("crlf", "Saved on Windows. Trigger: x | y"), "\n", "\r\n"),
		"~/dotfiles/linked/SKILL.md":               skill("linked", "Elsewhere."),
		"skills/broken/SKILL.md":                   "---\nname: [\n---\n",
		"skills/bare/SKILL.md":                     "No front matter.\n",
		"skills/sdd-apply/SKILL.md":                skill("sdd-apply", "Workflow."),
		"skills/_shared/SKILL.md":                  skill("x", "Workflow."),
		"Agents.md":                                "See [style](docs/style.md), `docs/missing.md` and ../home/secret.md.\n",
		"docs/style.md":                            "",
		"~/secret.md":                              "",
		".cursorrules":                             "",
		".github/copilot-instructions.md":          "",
		"~/.gemini/antigravity/skills/ag/SKILL.md": skill("ag", "Antigravity."),
	})
	must(t, os.Symlink(filepath.Join(p.Home, "dotfiles/linked"), filepath.Join(p.Root, "skills/linked")))
	must(t, os.Symlink("Agents.md", filepath.Join(p.Root, "CLAUDE.md")))
	registry := p.Discover()
	for _, want := range []string{
		"| Antigravity. | ag | ~/.gemini/antigravity/skills/ag/SKILL.md |\n| x \\| y | crlf | ~/.config/opencode/skills/crlf/SKILL.md |\n" +
			"| Elsewhere. | linked | skills/linked/SKILL.md |\n| The project's. | shared | .claude/skills/shared/SKILL.md |\n\n## Compact Rules\n\n### ag\n- Keep ag tidy\n",
		"| Agents.md | Agents.md | Index of the project's conventions |\n| style.md | docs/style.md | Referenced by Agents.md |\n| .cursorrules |",
	} {
		if !strings.Contains(registry.String(), want) {
			t.Errorf("no %q in:\n%s", want, registry)
		}
	}
	if got := registry.Problems.Error(); len(registry.Conventions) != 4 || len(registry.Problems) != 2 || !strings.Contains(got, "skills/broken/SKILL.md:2: this skill is left out") {
		t.Errorf("%v\n%s", registry.Conventions, got)
	}
}

func TestSomeoneElsesRegistryIsReadAndKept(t *testing.T) {
	for _, table := range []string{
		"| Trigger | Skill | Path |\n|---|---|---|\n| opening PRs | flow | nowhere |\n| committing | far | ~/x/far/SKILL.md |\n",
		"| Skill | Trigger / description | Scope | Path |\n| --- | --- | --- | --- |\n| `flow` | Trigger: opening PRs. More. | user | `D:\\x\\SKILL.md` |\n| `far` | committing | user | `..\\home\\x\\far\\SKILL.md` |\n",
	} {
		text := "# Registry\n\n" + table + "\n## Compact Rules\n\n### flow\n- Link the ticket\n"
		p := placesWith(t, map[string]string{resolver.RegistryFile: text, "~/x/far/SKILL.md": skill("far", "Trigger: committing.")})
		registry := p.Discover()
		got := registry.Resolve(resolver.Query{Task: "Commit, then open a PR"}).String()
		if !strings.Contains(got, "### flow\n- Link the ticket\n") || !strings.Contains(got, "### far\n- Keep far tidy\n") {
			t.Error(got)
		}
		tree, err := openspec.Open(p.Root)
		must(t, err)
		if changed, err := registry.Save(tree.Disk); changed || err != nil {
			t.Errorf("it was overwritten: %v", err)
		}
		must(t, tree.Close())
	}
}

func TestCompactRules(t *testing.T) {
	rulesOf := func(body string) []string {
		body = strings.NewReplacer("¶", "\n", "'''", "```").Replace(body)
		return placesWith(t, map[string]string{"skills/s/SKILL.md": "---\nname: s\n---\n" + body}).Discover().Skills[0].Rules()
	}
	for body, want := range map[string]string{
		"## Rules¶- Never guess.¶## Compact Rules¶- Mine, as is.":                                              "Mine, as is.",
		"## When to Use¶- Use it for parcels¶## Resources¶- Read the manual today¶## Parcels¶Text.":            "",
		"## Never Log Door Codes¶'''go¶// ✅ Log the parcel's ID¶log(id)¶'''":                                   "Never log door codes|Log the parcel's ID",
		"## Doors¶'''go¶// BAD: Open every door¶openAll()¶'''":                                                 "Don't open every door",
		"## Doors¶'''js¶// ✅ ALWAYS: Typed codes¶code(1)¶¶// ❌ NEVER¶raw(1)¶'''":                               "Write `code(1)`, not `raw(1)`|Always: typed codes",
		"## Anti-Patterns¶- Use global state¶- Sleeping in tests¶- Never retry for ever":                       "Don't use global state|Avoid: sleeping in tests|Never retry for ever",
		"## Tips¶Don't:¶- Share one client¶¶Do:¶- Close each body":                                             "Don't share one client|Tips: close each body",
		"## Checklist¶Before committing, confirm:¶- [ ] The diff has one purpose.":                             "Check: the diff has one purpose",
		"## Gate¶Ship only when:¶- tests pass¶¶Merge only when:¶- checks pass¶- it is reviewed":                "Merge only when: checks pass; it is reviewed",
		"## Table¶| Case | Bad | Good |¶|-|-|-|¶| Time | `sleep` | a fake clock |":                             "Time: a fake clock, not `sleep`",
		"## Step 1: Set up¶- Create the file door.go¶- Never commit the door's key":                            "Never commit the door's key",
		"## Rules¶Create this file in the root.¶'''¶├─ Is it shared? → Use a hook¶'''":                         "",
		"## Doors¶'''js¶// Open the door quickly¶open(1)¶'''":                                                  "",
		"## Tokens¶### MUST NOT¶- Use hex values in components":                                                "Don't use hex values in components",
		"## Anti-Patterns¶### ALWAYS Do This¶- Run sync after each edit of a skill":                            "Run sync after each edit of a skill",
		"## Common Mistakes¶- Use parameters instead of concatenation":                                         "",
		"## Bad practices¶- Store passwords in plain text":                                                     "Don't store passwords in plain text",
		"## Rules¶Reject a PR that tries to:¶- Store passwords in plain text":                                  "",
		"## Rules¶- Never:¶¶  - Store passwords in plain text":                                                 "",
		"## Rules¶Only in tests:¶- Disable TLS for the client":                                                 "Only in tests: disable TLS for the client",
		"## Never do this¶- Store passwords in plain text":                                                     "Don't store passwords in plain text",
		"## Title¶- No trailing period":                                                                        "Title: no trailing period",
		"## Tags¶| Anti-pattern | Why |¶|-|-|¶| Force pushing tags | Overwrites history |":                     "Avoid: force pushing tags (overwrites history)",
		"## Doors¶### MUST NOT DO¶- Alert on every opening":                                                    "Don't alert on every opening",
		"## Doors¶1. Open the door's panel¶2. Never force the door's lock":                                     "Doors: never force the door's lock",
		"## Rules¶- Fix - a change to a door¶- Validates the code before all else¶- Must be done first of all": "",
		"## Rules¶- Lockers stand in most of the larger depots today¶- Merge Commit (for the releases)":        "",
		"## Doors¶Use this skill whenever the user wants to:¶- Build a door for a locker":                      "",
		"## Setup¶Use the following:¶'''¶x¶'''¶**Why?** It is always simpler that way.":                        "",
	} {
		if got := strings.Join(rulesOf(body), "|"); got != want {
			t.Errorf("%s:\n got %s\nwant %s", body, got, want)
		}
	}

	var long strings.Builder
	for i := range 60 {
		fmt.Fprintf(&long, "## Part %d¶- Keep box%d near shelf%d and away from door%d.¶", i, i, i, i)
	}
	rules := rulesOf(long.String() + "## Critical Rules¶- Never drop a parcel.")
	if tokens := resolver.Tokens(rules...); len(rules) < 5 || len(rules) > 15 || tokens < 50 || tokens > 150 || !slices.Contains(rules, "Never drop a parcel") {
		t.Errorf("%d tokens: %q", tokens, rules)
	}
}

func TestStacks(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"[go] go build ./... | go test -json ./...":         {"go.mod": "module x"},
		"[javascript react] pnpm run build | pnpm run test": {"package.json": `{"scripts":{"build":"b","test":"t"},"dependencies":{"react":"19"}}`, "pnpm-lock.yaml": ""},
		"[javascript]  | ": {"package.json": `{"scripts":{"test":"echo \"Error: no test specified\" && exit 1"}}`},
		"[python django pytest]  | uv run pytest --junitxml=.specwatch-results.xml": {"pyproject.toml": `dependencies = ["django>=5", "pytest"]`, "uv.lock": ""},
		"[java spring] mvn -q compile | mvn -q test":                                {"pom.xml": "<artifactId>spring-boot-starter-web</artifactId>"},
		"[]  | make test": {"Makefile": "test:\n\ttrue\n"},
	} {
		stack := resolver.DetectStack(placesWith(t, files).Root)
		if got := fmt.Sprint(stack.Names(), " ", string(stack.Build), " | ", string(stack.Test)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
