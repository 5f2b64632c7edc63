package resolver

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"specwatch/openspec"
)

// How sure a match by code is. Within a kind, the more specific comes first.
const (
	byGlob   = 400
	byFolder = 300
	byName   = 200
	byTech   = 100
	// byMention is only a language that the trigger mentions. It counts where no skill is for the file's folder.
	byMention = 50
)

// sourceFile is what can be told of a file that the work touches.
type sourceFile struct {
	path, fullPath string
	techs          []*tech
	// words are those of its path and its imports, in lower case, and folderTerms those of its folders.
	words       map[string]bool
	folderTerms []term
}

func (p Places) describeFiles(files []string) (described []sourceFile) {
	stacks := map[string]Stack{}
	for _, file := range files {
		full := filepath.Join(p.Root, file)
		f := sourceFile{path: file, fullPath: full, words: lowerWords(file + "\n" + importsOf(full)), folderTerms: terms(path.Dir(file))}
		stack := p.stackNearest(path.Dir(file), stacks)
		for _, t := range append(slices.Clip(techs), testing) {
			if fits(file, t.files) || fits(file, t.within) && (stack.dependsOn(t) || f.words[t.names[0]]) {
				f.techs = append(f.techs, t)
			}
		}
		if f.uses(testing) {
			f.folderTerms = append(f.folderTerms, testing.term())
		}
		described = append(described, f)
	}
	return described
}

func lowerWords(text string) map[string]bool {
	return set(strings.ToLower(strings.Join(wordsOf(text), " ")))
}

func (f sourceFile) uses(t *tech) bool { return slices.Contains(f.techs, t) }

// codeVerdicts gives each skill's best verdict over some files.
func codeVerdicts(profiles []profile, files []sourceFile) []verdict {
	best := make([]verdict, len(profiles))
	if len(files) == 0 {
		return best
	}
	bySkill := openspec.Each(profiles, func(p profile) (verdicts []verdict) {
		place := placeOf(p)
		for _, f := range files {
			score, why := place.fit(f)
			verdicts = append(verdicts, verdict{by: ByCode, score: float64(score), why: f.path + why})
		}
		return verdicts
	})
	for file := range files {
		hasOwnSkill := slices.ContainsFunc(bySkill, func(verdicts []verdict) bool { return byName <= verdicts[file].score && verdicts[file].score < byGlob })
		for i, verdicts := range bySkill {
			if v := verdicts[file]; v.score > best[i].score && (v.score >= byTech || !hasOwnSkill) {
				best[i] = v
			}
		}
	}
	return best
}

// place is where in the code a skill applies.
type place struct {
	profile
	globs, folders []string
	// packages are the folders that its scope confines it to, if it does.
	packages []string
}

func placeOf(p profile) place {
	found := place{profile: p, globs: p.globs(), folders: p.folders()}
	isFolder := func(name string) bool { return filepath.IsLocal(name) && wholeDisk.Exists(filepath.Join(p.base, name)) }
	others := slices.DeleteFunc(slices.Clone(p.scopes), func(name string) bool { return name == "root" })
	if len(others) == len(p.scopes) && !slices.ContainsFunc(others, func(name string) bool { return !isFolder(name) }) {
		found.packages = others
	}
	return found
}

// fit scores a file, with 0 for no match.
func (p place) fit(f sourceFile) (score int, why string) {
	fromBase, err := filepath.Rel(p.base, f.fullPath)
	if err != nil || !filepath.IsLocal(fromBase) {
		return 0, ""
	}
	fromBase = filepath.ToSlash(fromBase)
	isIn := func(folder string) bool { return p.holds(folder, fromBase) }
	switch {
	case fits(fromBase, p.globs):
		return byGlob, " fits its globs"
	case len(p.Globs) > 0 || len(p.packages) > 0 && !slices.ContainsFunc(p.packages, isIn):
		return 0, ""
	case slices.ContainsFunc(p.needs, func(t *tech) bool { return !f.uses(t) }) || p.isForAnotherActivity(f):
		return 0, ""
	}
	if i := slices.IndexFunc(p.folders, isIn); i >= 0 {
		return byFolder + strings.Count(p.folders[i], "/") + len(p.topics), " is in " + p.folders[i] + "/, which its trigger names"
	}
	subject := slices.Concat(p.topics, termsOf(p.libraries))
	isElsewhere := len(p.folders)+len(p.globs) > 0 && len(p.needs) == 0
	fitsLanguage := len(p.mentions) == 0 || slices.ContainsFunc(p.mentions, f.uses)
	isNamed := len(subject) > 0 && !slices.ContainsFunc(subject, func(t term) bool { return !slices.Contains(f.folderTerms, t) })
	if isNamed && fitsLanguage && !isElsewhere && p.Scope == ProjectScope {
		return byName + len(subject), " is in a folder that has its name"
	}
	if isElsewhere {
		return 0, ""
	}
	return p.fitByTech(f)
}

// holds takes a folder from the skill's base if it is there, and otherwise at any depth.
func (p place) holds(folder, file string) bool {
	if strings.HasPrefix(file, folder+"/") {
		return true
	}
	return strings.Contains(file, "/"+folder+"/") && !wholeDisk.Exists(filepath.Join(p.base, folder))
}

// occasions are the activities that are an event, and not a quality of all code.
var occasions = sync.OnceValue(func() []term { return terms("pr commit review bug deploy release migration issue doc refactor test") })

// isForAnotherActivity reports whether the skill is for something such as testing or deploying, of which the file shows no sign.
func (p place) isForAnotherActivity(f sourceFile) bool {
	return slices.ContainsFunc(p.topics, func(topic term) bool {
		return slices.Contains(occasions(), topic) && !slices.Contains(f.folderTerms, topic) && !slices.Contains(terms(path.Base(f.path)), topic)
	})
}

func (p place) fitByTech(f sourceFile) (score int, why string) {
	if slices.ContainsFunc(p.libraries, func(name string) bool { return !f.words[name] }) {
		return 0, ""
	}
	specificity := 20 - min(len(p.topics), 9)
	if slices.Contains(p.topics, testing.term()) {
		specificity += 10
	}
	if named := append(namesOf(p.needs), p.libraries...); len(named) > 0 {
		return byTech + specificity + 15*min(len(named), 4), " involves " + strings.Join(named, " and ")
	}
	isForOtherWork := slices.ContainsFunc(p.topics, func(topic term) bool { return topic.isActivity() && !slices.Contains(f.folderTerms, topic) })
	if i := slices.IndexFunc(p.mentions, f.uses); i >= 0 && !isForOtherWork {
		return byMention + specificity, " involves " + p.mentions[i].names[0]
	}
	return 0, ""
}

func namesOf(techs []*tech) []string {
	var names []string
	for _, t := range techs {
		names = append(names, t.names[0])
	}
	return names
}
