package resolver

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Skill is one SKILL.md.
type Skill struct {
	Name    string
	Trigger string // when it applies, in its author's words
	Path    string
	Scope   Scope
	Globs   []string

	// base is the folder that its globs and folders start from.
	file, base string
	use        use
	// description leaves out what the skill is said not to be for.
	description string
	// triggers and scopes are lists in the front matter: its occasions, and the packages that it is for.
	triggers, scopes []string
	body             string
	// rules are worked out only for a skill that is used.
	rules func() []string
}

// use is when a skill or a file of rules applies.
type use uint8

const (
	whenItFits use = iota
	always
	// onRequest is for one that only a person may call, such as a deployment.
	onRequest
)

// Rules are the skill's compact rules.
func (s *Skill) Rules() []string { return s.rules() }

// MarshalJSON adds the rules and their size.
func (s *Skill) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Name    string   `json:"name"`
		Trigger string   `json:"trigger"`
		Path    string   `json:"path"`
		Scope   Scope    `json:"scope"`
		Tokens  int      `json:"tokens"`
		Rules   []string `json:"rules"`
	}{s.Name, s.Trigger, s.Path, s.Scope, Tokens(s.Rules()...), append([]string{}, s.Rules()...)})
}

var triggerLabel = spec.Pattern(`(?i)\btriggers?(?: on| when)?\s*:\s*`)

// triggerIn is a description's "Trigger:" sentence, or all of it.
func triggerIn(description string) string {
	from := max(strings.Index(description, "rigger"), strings.Index(description, "RIGGER")) - 1 // which spares most texts the pattern
	if from < 0 {
		return description
	}
	if at := triggerLabel().FindStringIndex(description[from:]); at != nil {
		return sentences(description[from+at[1]:])[0]
	}
	return description
}

// isException reports whether a sentence says what a skill is not for.
func isException(sentence string) bool {
	opening := strings.ToLower(sentence[:min(len(sentence), 10)])
	denials := []string{"do not ", "don't ", "never ", "not for ", "skip "}
	return slices.ContainsFunc(denials, func(words string) bool { return strings.HasPrefix(opening, words) })
}

// withoutExceptions drops the sentences of a description that say what a skill is not for.
func withoutExceptions(description string) string {
	return strings.Join(slices.DeleteFunc(sentences(description), isException), " ")
}

// parse reads a skill, or a file of rules, which need not have front matter.
func (c candidate) parse(text string) (*Skill, diag.Problems) {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	front, body := spec.CutFrontMatter(strings.TrimLeft(text, "\r\n"))
	isSkill := c.rules == ruleFolder{}
	if front == "" && isSkill {
		const fix = "Start it with name and description, between two lines of ---."
		return nil, diag.Problems{diag.Error(diag.BadSkill, 1, "it has no front matter, or that is never closed", fix)}
	}
	root, problems := openspec.ParseYAML(quoteLooseValues(front))
	if problems != nil {
		return nil, problems
	}
	s := &Skill{Name: strings.TrimSuffix(filepath.Base(c.file), c.rules.suffix), body: body}
	if isSkill {
		s.Name = squeeze(cmp.Or(root.At("name").Text(), filepath.Base(filepath.Dir(c.file))))
	}
	s.description = withoutExceptions(squeeze(root.At("description").Text()))
	s.Trigger, s.scopes = triggerIn(s.description), listed(root, "scope")
	s.triggers = listed(root, "trigger", "triggers", "when_to_use", "auto_invoke")
	for _, globs := range listed(root, "globs", "paths", "applyTo") {
		s.Globs = append(s.Globs, splitGlobs(globs)...)
	}
	s.use = c.useOf(s, root)
	s.rules = sync.OnceValue(func() []string { return compact(body) })
	return s, nil
}

// listed gives the values of some keys, at the top of the front matter or under its metadata.
func listed(root openspec.Node, keys ...string) (values []string) {
	for _, section := range []openspec.Node{root, root.At("metadata")} {
		for _, key := range keys {
			for _, item := range section.At(key).Items() {
				values = append(values, squeeze(item.Text()))
			}
		}
	}
	return values
}

// useOf follows the agent whose file it is.
func (c candidate) useOf(s *Skill, root openspec.Node) use {
	isTrue := func(key string) bool {
		return slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(root.At(key).Text()))
	}
	isForAllFiles := slices.ContainsFunc(s.Globs, func(glob string) bool { return glob == "**" || glob == "**/*" })
	switch {
	case isTrue("disable-model-invocation"):
		return onRequest
	case c.rules == ruleFolder{}:
		if isExplicitForCodex(filepath.Dir(c.file)) {
			return onRequest
		}
	case isTrue("alwaysApply") || isForAllFiles || c.rules == claudeRules && s.Globs == nil:
		return always
	case s.Globs == nil && s.description == "":
		return onRequest
	}
	return whenItFits
}

func isExplicitForCodex(folder string) bool {
	file := filepath.Join(folder, "agents", "openai.yaml")
	if !wholeDisk.Exists(file) {
		return false
	}
	settings, _ := openspec.ParseYAML(textOf(file)) // Codex reports one that it cannot read
	return settings.At("policy").At("allow_implicit_invocation").Text() == "false"
}

// quoteLooseValues mends what agents' own readers let pass though YAML does
// not: "description: Does this. Trigger: that", and "globs: *.tsx".
func quoteLooseValues(front string) string {
	lines := strings.Split(front, "\n")
	for i, line := range lines {
		if indent, glob, isItem := strings.Cut(line, "- *"); isItem && strings.TrimSpace(indent) == "" {
			lines[i] = indent + "- " + strconv.Quote("*"+strings.TrimSpace(glob))
		}
		key, value, _ := strings.Cut(line, ": ")
		if value = strings.TrimSpace(value); strings.HasPrefix(value, "[*") {
			value = strings.Trim(value, "[]")
		}
		if value != "" && !strings.ContainsAny(key, " \t#") &&
			(value[0] == '*' || strings.Contains(value, ": ") && !strings.ContainsAny(value[:1], `"'[{|>&#`)) {
			lines[i] = key + ": " + strconv.Quote(value)
		}
	}
	return strings.Join(lines, "\n")
}

// splitGlobs cuts at the commas that are not inside braces.
func splitGlobs(text string) []string {
	depth := 0
	return strings.FieldsFunc(text, func(r rune) bool {
		depth += strings.Count(string(r), "{") - strings.Count(string(r), "}")
		return r == ' ' || r == ',' && depth == 0
	})
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
