package resolver

import (
	"cmp"
	"encoding/json"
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

	file     string
	triggers []string // from a list in the front matter
	body     string
	// rules are worked out only for a skill that is used.
	rules func() []string
}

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
	if at := triggerLabel().FindStringIndex(description); at != nil {
		return sentences(description[at[1]:])[0]
	}
	return description
}

func parseSkill(folder, text string) (*Skill, diag.Problems) {
	front, body := spec.CutFrontMatter(strings.TrimLeft(text, "\r\n"))
	if front == "" {
		return nil, diag.Problems{diag.Error(diag.BadSkill, 1, "it has no front matter, or that is never closed", "Start it with name and description, between two lines of ---.")}
	}
	root, problems := openspec.ParseYAML(quoteLooseValues(front))
	if problems != nil {
		return nil, problems
	}
	s := &Skill{Name: squeeze(cmp.Or(root.At("name").Text(), folder)), Trigger: triggerIn(squeeze(root.At("description").Text())), body: body}
	for _, section := range []openspec.Node{root, root.At("metadata")} {
		for _, key := range []string{"globs", "paths", "applyTo"} {
			for _, item := range section.At(key).Items() {
				s.Globs = append(s.Globs, splitGlobs(item.Text())...)
			}
		}
		for _, key := range []string{"trigger", "triggers", "when_to_use", "auto_invoke"} {
			for _, item := range section.At(key).Items() {
				s.triggers = append(s.triggers, squeeze(item.Text()))
			}
		}
	}
	s.rules = sync.OnceValue(func() []string { return compact(body) })
	return s, nil
}

// quoteLooseValues mends what agents' own readers let pass though YAML does
// not: "description: Does this. Trigger: that", and "globs: *.tsx".
func quoteLooseValues(front string) string {
	lines := strings.Split(front, "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ": ")
		if value = strings.TrimSpace(value); value != "" && !strings.ContainsAny(key, " \t#") &&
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

var sentenceEnd = spec.Pattern(`[.!?]\s+[A-Z¿]|[。！？]`)

// sentences cuts a paragraph, but not inside code or after "e.g.". There is always at least one.
func sentences(text string) []string {
	var found []string
	start := 0
	for _, at := range sentenceEnd().FindAllStringIndex(text, -1) {
		end := at[0] + 1
		if text[at[0]] >= 0x80 {
			end = at[1]
		}
		before := text[start:end]
		if strings.Count(before, "`")%2 == 0 && !strings.HasSuffix(before, "e.g.") && !strings.HasSuffix(before, "i.e.") && !strings.HasSuffix(before, "vs.") {
			found, start = append(found, strings.TrimSpace(before)), end
		}
	}
	if rest := strings.TrimSpace(text[start:]); rest != "" || found == nil {
		found = append(found, rest)
	}
	return found
}
