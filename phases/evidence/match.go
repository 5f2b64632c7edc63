package evidence

import (
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"specwatch/openspec/spec"
)

// Index finds the tests that a report means. Runners and people join, case and punctuate names
// differently, so a name is compared by the letters and digits of its parts.
type Index struct {
	Results
	parts [][]string
	// byPart lists the tests that have a part.
	byPart    map[string][]int32
	languages map[Language]bool

	mutex sync.Mutex
	found map[citation][]int32
}

// IndexOf indexes some results. They may be empty.
func IndexOf(results Results) *Index {
	x := &Index{Results: results, byPart: map[string][]int32{}, languages: map[Language]bool{}, found: map[citation][]int32{}}
	for _, language := range results.Runners {
		x.languages[language] = true
	}
	groups := map[string][]string{}
	for i, test := range results.Tests {
		if groups[test.Group] == nil {
			groups[test.Group] = groupParts(test)
		}
		parts := slices.Concat(groups[test.Group], partsOf(test.Name, test.Language == Go))
		for _, part := range parts {
			x.byPart[part] = append(x.byPart[part], int32(i))
		}
		x.parts = append(x.parts, parts)
		x.languages[test.Language] = true
	}
	return x
}

// groupParts are the names of a test's class and modules, which a citation may lead with. A path has none.
func groupParts(test Test) []string {
	if test.Language == Go || strings.Contains(test.Group, "/") || languageOf(test.Group) != "" {
		return []string{}
	}
	return append([]string{}, partsOf(strings.NewReplacer(".", nesting, "$", nesting).Replace(test.Group), false)...)
}

var (
	separator = spec.Pattern(`\s+(?:>|->|→)\s+|\s*›\s*|::|\[|\]|\(\)`)
	// javaTypes are those of a method's parameters, which JUnit puts in its name.
	javaTypes = spec.Pattern(`^([\w.#]+)\([A-Za-z][\w\[\]<>,. ]*\)(\[|$)`)
)

// partsOf splits a name where one test or suite lies within another, and before its parameters.
func partsOf(name string, isGo bool) (parts []string) {
	if isGo {
		name = strings.ReplaceAll(name, "/", nesting)
	}
	pieces := []string{name}
	if strings.ContainsAny(name, ">→›:[(") {
		pieces = separator().Split(javaTypes().ReplaceAllString(name, "$1$2"), -1)
	}
	for _, piece := range pieces {
		if key := keyOf(piece); key != "" {
			parts = append(parts, key)
		}
	}
	return parts
}

func keyOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, spec.Composed(text))
}

// find gives the tests that a citation means: one, or all those within a suite or with some parameter.
func (x *Index) find(c citation) []Test {
	x.mutex.Lock()
	positions, isKnown := x.found[c]
	x.mutex.Unlock()
	if !isKnown {
		positions = x.search(c)
		x.mutex.Lock()
		x.found[c] = positions
		x.mutex.Unlock()
	}
	var tests []Test
	for _, i := range positions {
		tests = append(tests, x.Tests[i])
	}
	// Names that differ only in their punctuation, or in their file, are told apart where the citation can.
	tests = preferring(tests, func(t Test) bool { return strings.HasSuffix(t.Name, c.name) })
	return preferring(tests, func(t Test) bool { return isInFile(t, c.file) })
}

func preferring(tests []Test, isPreferred func(Test) bool) []Test {
	if !slices.ContainsFunc(tests, isPreferred) {
		return tests
	}
	return slices.DeleteFunc(tests, func(t Test) bool { return !isPreferred(t) })
}

func isInFile(test Test, file string) bool {
	if test.Language == Go {
		return strings.Contains(file, "/") && strings.HasSuffix(test.Group, path.Dir(file))
	}
	return file != "" && strings.Contains(keyOf(test.Group), keyOf(strings.TrimSuffix(path.Base(file), path.Ext(file))))
}

// unfinished marks where a name has been cut short, or has a placeholder.
var unfinished = spec.Pattern(`\s*(?:\*|…|\.\.\.|%[sdifjop#]|\$\{?\w|\{)`)

func (x *Index) search(c citation) []int32 {
	name, isPrefix := c.name, false
	if at := unfinished().FindStringIndex(name); at != nil {
		exact := x.searchParts(c, partsOf(name, c.isGo()))
		if len(exact) > 0 && (at[1] < len(name) || strings.HasSuffix(x.Tests[exact[0]].Name, name[at[0]:])) {
			return exact
		}
		name, isPrefix = name[:at[0]], true
	}
	wanted := partsOf(name, c.isGo())
	if len(wanted) == 0 {
		return nil
	}
	if !isPrefix {
		if found := x.searchParts(c, wanted); len(found) > 0 {
			return found
		}
	}
	// The parts may have been joined by spaces or dots. A sentence may lack its parameters, or its first words.
	joined := strings.Join(wanted, "")
	words := len(strings.Fields(name))
	if found := x.filter(func(parts []string) bool { return hasRun(parts, joined, isPrefix, !c.isCertain) }); len(found) > 0 || !c.isCertain {
		return found
	}
	if c.isGo() {
		return x.searchGoSubtest(wanted)
	}
	if words < 2 {
		return nil
	}
	return x.filter(func(parts []string) bool {
		return hasRun(parts, joined, true, false) || words > 2 && strings.Contains(strings.Join(parts, ""), joined)
	})
}

// searchParts finds the tests that have some parts in that order. A citation that may be no test has to end with the test's own name.
func (x *Index) searchParts(c citation, wanted []string) (found []int32) {
	if len(wanted) == 0 {
		return nil
	}
	for _, i := range x.byPart[wanted[len(wanted)-1]] {
		parts := x.parts[i]
		rest := wanted
		for _, part := range parts {
			if len(rest) > 0 && part == rest[0] {
				rest = rest[1:]
			}
		}
		endsWithOwnName := parts[len(parts)-1] == wanted[len(wanted)-1] || strings.HasSuffix(x.Tests[i].Name, "]")
		if len(rest) == 0 && (c.isCertain || endsWithOwnName) {
			found = append(found, i)
		}
	}
	return slices.Compact(found)
}

// searchGoSubtest is for TestA/b where no subtest has just that name. b may be the start of one, or a
// case of a table that is not run as a subtest, or stand for another test, as in TestA_x/y.
func (x *Index) searchGoSubtest(wanted []string) []int32 {
	if len(wanted) < 2 {
		return nil
	}
	parent := slices.Compact(slices.Clone(x.byPart[wanted[0]]))
	if !slices.ContainsFunc(parent, func(i int32) bool { return len(x.parts[i]) > 1 }) {
		return parent
	}
	return slices.DeleteFunc(parent, func(i int32) bool { return !hasRun(x.parts[i], strings.Join(wanted, ""), true, false) })
}

func (x *Index) filter(matches func(parts []string) bool) (found []int32) {
	for i, parts := range x.parts {
		if matches(parts) {
			found = append(found, int32(i))
		}
	}
	return found
}

// hasRun reports whether some parts in a row spell a text, or with isPrefix begin with it. With toEnd, they have to be the last.
func hasRun(parts []string, text string, isPrefix, toEnd bool) bool {
	for start := range parts {
		rest := text
		for i, part := range parts[start:] {
			isLast := start+i == len(parts)-1
			if (part == rest || isPrefix && strings.HasPrefix(part, rest)) && (isLast || !toEnd) {
				return true
			}
			var goesOn bool
			if rest, goesOn = strings.CutPrefix(rest, part); !goesOn || rest == "" {
				break
			}
		}
	}
	return false
}

// nearest is the test whose name is most like a cited one, or "" if none is much like it.
func (x *Index) nearest(c citation) (name string) {
	wanted, least := keyOf(c.name), 0.5
	for i, parts := range x.parts {
		own := strings.Join(parts[max(0, len(parts)-len(partsOf(c.name, c.isGo()))):], "")
		if gap := len(own) - len(wanted); 2*max(gap, -gap) > max(len(own), len(wanted)) {
			continue
		}
		if distance := spec.Distance(own, wanted); distance < least {
			name, least = x.Tests[i].Name, distance
		}
	}
	return name
}

// endToEnd is a file of tests that usually has a runner of its own.
var endToEnd = spec.Pattern(`(?:^|[/.])(?:e2e|playwright|cypress|cy)[/.]`)

// couldHave reports whether a cited test would be among the results if it had run. It would not where another runner has it.
func (x *Index) couldHave(c citation) bool {
	if x.IsPartial || endToEnd().MatchString(c.file) && !slices.ContainsFunc(x.Tests, func(t Test) bool { return isInFile(t, c.file) }) {
		return false
	}
	if x.languages[""] {
		return true
	}
	return slices.ContainsFunc(c.languages(), func(language Language) bool { return x.languages[language] })
}
