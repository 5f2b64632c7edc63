package openspec

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// deltaFolder is the folder of a change that holds its deltas, in any case.
const deltaFolder = "specs"

// looseNames are what a delta may be called that lies in the change's folder itself, the likeliest first.
var looseNames = []string{"spec", "specs", "delta"}

// stem is a file's name in lower case, without its folder and extension.
func stem(file string) string {
	return strings.ToLower(strings.TrimSuffix(path.Base(file), path.Ext(file)))
}

// belowDeltaFolder gives a file's path from the folder of deltas, if it lies there.
func belowDeltaFolder(file string) (string, bool) {
	top, rest, nested := strings.Cut(file, "/")
	return rest, nested && strings.EqualFold(top, deltaFolder)
}

func isLooseDelta(file string) bool {
	return path.Dir(file) == "." && IsMarkdown(file) && slices.Contains(looseNames, stem(file))
}

// MayBeDelta reports whether a file or folder of a change lies where the deltas do.
func MayBeDelta(file string) bool {
	_, below := belowDeltaFolder(file + "/")
	return below || isLooseDelta(file)
}

func isNamedAsDelta(file string) bool { return stem(file) == "spec" || stem(file) == "delta" }

// findDeltas picks the deltas, without their text, from the files of a change's folder.
// textOf is asked only for files that may be a marker for "no delta".
func findDeltas(dir string, files []string, textOf func(file string) string) (deltas []merge.Source, problems diag.Problems) {
	byFolder := map[string][]string{}
	var candidates []string
	for _, file := range files {
		_, below := belowDeltaFolder(file)
		if below && IsMarkdown(file) && stem(file) != "readme" && (isNamedAsDelta(file) || !spec.IsMarker(textOf(file))) {
			candidates = append(candidates, file)
			byFolder[path.Dir(file)] = append(byFolder[path.Dir(file)], file)
		}
	}
	for _, file := range candidates {
		siblings := byFolder[path.Dir(file)]
		domain, isDelta := domainByPlace(file, siblings)
		if isDelta {
			deltas = append(deltas, merge.Source{File: path.Join(dir, file), Domain: domain})
			continue
		}
		text := fmt.Sprintf("this is kept with the change but not merged, since %s is the delta", path.Base(deltaAmong(siblings)))
		problems = append(problems, diag.Warning(diag.Attachment, 0, text, "Move any requirements into that file.").In(path.Join(dir, file)))
	}
	loose := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !isLooseDelta(file) })
	slices.SortStableFunc(loose, func(a, b string) int {
		return slices.Index(looseNames, stem(a)) - slices.Index(looseNames, stem(b))
	})
	for _, file := range loose {
		switch {
		case stem(file) != "spec" && !spec.MayHoldRequirements(textOf(file)):
		case len(deltas) == 0:
			deltas = []merge.Source{{File: path.Join(dir, file)}}
		default:
			text := "this is kept with the change but not merged, since other files are its deltas"
			problems = append(problems, diag.Warning(diag.Attachment, 0, text, "Move any requirements into specs/<domain>/spec.md.").In(path.Join(dir, file)))
		}
	}
	return deltas, problems
}

// deltaAmong is the file of a domain's folder that is named as its delta, or "".
func deltaAmong(siblings []string) string {
	for _, name := range []string{"spec", "delta"} {
		if i := slices.IndexFunc(siblings, func(file string) bool { return stem(file) == name }); i >= 0 {
			return siblings[i]
		}
	}
	return ""
}

// domainByPlace is the domain that a file's path names; "" where it names none.
// It is false for a file that only lies beside a delta.
func domainByPlace(file string, siblings []string) (merge.Domain, bool) {
	below, _ := belowDeltaFolder(file)
	folder, named := path.Dir(below), deltaAmong(siblings)
	switch {
	case folder == "." && isNamedAsDelta(file):
		return "", true
	case folder == ".", named == "" && len(siblings) > 1:
		domain := strings.TrimSuffix(below, path.Ext(below))
		return merge.Domain(strings.TrimSuffix(strings.TrimSuffix(domain, ".spec"), ".delta")), true
	}
	return merge.Domain(folder), named == "" || named == file
}

// Among is some domains, in any spelling. The zero value is all of them.
type Among struct{ whole, top map[string]bool }

// AmongDomains is worked out once, for looking through thousands of changes.
func AmongDomains(domains ...merge.Domain) (a Among) {
	if len(domains) > 0 {
		a = Among{map[string]bool{}, map[string]bool{}}
	}
	for _, domain := range domains {
		top, _, _ := strings.Cut(string(domain), "/")
		a.whole[domainKey(string(domain))], a.top[domainKey(top)] = true, true
	}
	return a
}

// Deltas reads only the deltas of the change in a folder, active or archived.
// It passes over those that are for other domains than the wanted ones.
func (t *Tree) Deltas(dir string, wanted Among) []merge.Source {
	if wanted.top != nil && !wanted.mayInclude(t.reachOf(dir)) {
		return nil
	}
	entries, _ := t.List(dir) // Load reports one that cannot be listed
	return t.readDeltas(dir, entries, wanted)
}

// readDeltas is Deltas for a folder that has been listed.
func (t *Tree) readDeltas(dir string, entries []fs.DirEntry, wanted Among) []merge.Source {
	var files []string
	for _, e := range entries {
		if isLooseDelta(e.Name()) {
			files = append(files, e.Name())
		} else if MayBeDelta(e.Name()) {
			t.Visit(path.Join(dir, e.Name()), func(file string, _ fs.DirEntry) { files = append(files, e.Name()+"/"+file) })
		}
	}
	textOf := func(file string) string {
		f, _ := t.Read(path.Join(dir, file), disk.MaxParsed) // one that cannot be read says nothing
		return f.Text()
	}
	found, _ := findDeltas(dir, files, textOf)
	var sources []merge.Source
	for _, source := range found {
		if wanted.whole != nil && source.Domain != "" && !wanted.whole[domainKey(string(source.Domain))] {
			continue
		}
		if f, err := t.Read(source.File, disk.MaxParsed); err == nil && f.Data != nil {
			source.Text = f.Text()
			sources = append(sources, source)
		}
	}
	return sources
}

// reach is the domains that a change may have deltas for, judged by one look at its folder of deltas.
type reach struct {
	tops []string // the keys of their top folders
	// unknown is set where only the deltas themselves can say.
	unknown bool
}

func (t *Tree) reachOf(dir string) (r reach) {
	entries, _ := t.List(dir + "/" + deltaFolder) // Load reports one that cannot be listed
	r.unknown = len(entries) == 0
	for _, e := range entries {
		r.tops = append(r.tops, domainKey(e.Name()))
		r.unknown = r.unknown || !e.IsDir() && !Litter(e.Name())
	}
	return r
}

func (a Among) mayInclude(r reach) bool {
	return a.top == nil || r.unknown || slices.ContainsFunc(r.tops, func(top string) bool { return a.top[top] })
}

// IsPlacedAsDelta is MayBeDelta for a path from the project's root.
func IsPlacedAsDelta(file string) bool {
	inChanges, isInChanges := strings.CutPrefix(file, ChangesDir+"/")
	_, inChange, _ := strings.Cut(inChanges, "/")
	return isInChanges && MayBeDelta(inChange)
}

// LacksBase reports whether a change has a folder of deltas, and no record of what they were written against.
func (t *Tree) LacksBase(name Name) bool {
	return !t.Exists(name.Path(BaseFile)) && t.Exists(name.Path(deltaFolder))
}
