package resolver

import (
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/spec"
)

// profile is what a skill is about, as far as its name and triggers tell.
type profile struct {
	*Skill
	// needs are the technologies in its name, and every one must be in play. With
	// none there, any of those that its trigger mentions will do.
	needs, mentions []*tech
	// libraries are proper names in its name that the table of technologies lacks.
	libraries []string
	// topics are the other terms of its name.
	topics []term
	// actions are those that its author or AGENTS.md lists for it.
	actions []string
	// hasPrefix is set where its name starts as many of the project's do.
	hasPrefix bool
}

// profilesOf leaves out of the names the words that the project puts before many, such as its own.
func (r *Registry) profilesOf() []profile {
	listed, prefixes := r.listedActions(), sharedPrefixes(r.Skills)
	return openspec.Each(r.Skills, func(s *Skill) profile {
		name := wordsOf(s.Name)
		for i := len(name) - 1; i > 0; i-- {
			if prefixes[strings.Join(name[:i], "-")] {
				name = name[i:]
				break
			}
		}
		return profileOf(s, name, listed[strings.ToLower(s.Name)])
	})
}

func sharedPrefixes(skills []*Skill) map[string]bool {
	const fewest, share = 3, 4
	counts, own := map[string]int{}, 0
	for _, s := range skills {
		name := wordsOf(s.Name)
		if s.Scope != ProjectScope || len(name) == 0 || techNamed[strings.ToLower(name[0])] != nil || termOf(name[0]).isActivity() {
			continue
		}
		own++
		for i := 1; i < len(name); i++ {
			counts[strings.Join(name[:i], "-")]++
		}
	}
	shared := map[string]bool{}
	for prefix, count := range counts {
		shared[prefix] = count >= fewest && share*count >= own
	}
	return shared
}

func profileOf(s *Skill, name, listedActions []string) profile {
	p := profile{Skill: s, hasPrefix: len(name) < len(wordsOf(s.Name)), actions: slices.Concat(s.triggers, listedActions)}
	var rest []string
	p.needs, rest = techsIn(name, false)
	trigger := wordsOf(s.Trigger)
	for _, word := range rest {
		// "Zustand" in the middle of the trigger is a library; "hexagonal" is a topic.
		isProper := slices.ContainsFunc(trigger[min(1, len(trigger)):], func(other string) bool {
			return strings.EqualFold(other, word) && other != strings.ToLower(other) && other != strings.ToUpper(other)
		})
		switch t := termOf(word); {
		case t == "" || t.isFiller():
		case isProper && !t.isActivity():
			p.libraries = append(p.libraries, strings.ToLower(word))
		default:
			p.topics = append(p.topics, t)
		}
	}
	if len(p.needs)+len(p.libraries) == 0 {
		p.mentions, _ = techsIn(trigger, true)
	}
	return p
}

// nameTerms are all the terms of its name that tell it from others.
func (p profile) nameTerms() []term {
	found := slices.Concat(p.topics, termsOf(p.libraries))
	for _, t := range p.needs {
		found = append(found, t.term())
	}
	return found
}

var globInText = spec.Pattern("(?:^|[\\s(`])((?:[\\w.*-]+/)*\\*[\\w.*{},/-]*|\\.[a-z]{2,6}(?: files))")

// globs are those of its front matter, or else any in its trigger.
func (p profile) globs() []string {
	if p.Globs != nil || !strings.Contains(p.Trigger, "*") && !strings.Contains(p.Trigger, " files") {
		return p.Globs
	}
	var globs []string
	for _, match := range globInText().FindAllStringSubmatch(p.Trigger, -1) {
		glob := strings.TrimRight(match[1], ".,")
		isEmphasis := strings.Trim(glob, "*") == "" || strings.HasSuffix(glob, "**")
		if extension, isKind := strings.CutSuffix(glob, " files"); isKind {
			globs = append(globs, "*"+extension)
		} else if !isEmphasis || strings.Contains(glob, "/") {
			globs = append(globs, glob)
		}
	}
	return globs
}

// folders are those that its trigger and actions name: "api/", or "src/components" if that exists.
func (p profile) folders() (found []string) {
	for _, text := range append([]string{p.Trigger}, p.actions...) {
		for word := range strings.FieldsSeq(text) {
			word = strings.TrimPrefix(strings.TrimLeft(strings.TrimRight(word, "`'\").,;:"), "`'\"("), "./")
			folder := strings.Trim(word, "/")
			if !strings.Contains(word, "/") || !filepath.IsLocal(folder) {
				continue
			}
			if info, err := wholeDisk.Stat(filepath.Join(p.base, folder)); err == nil && info.IsDir() || strings.HasSuffix(word, "/") {
				found = append(found, folder)
			}
		}
	}
	return found
}
