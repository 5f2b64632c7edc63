package merge

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// Layout says where a change lies, so that the relative links of its deltas can be made to work in
// the main specs. Paths are from the project's root. With the zero value, links stay as they are.
type Layout struct {
	// Dir is the change's folder, and Files are all the files in it.
	Dir   string
	Files []string
}

// relocation rewrites the links of one delta for one main spec.
type relocation struct {
	*merger
	source   string // the delta's file
	main     Main
	inSpec   map[string]bool
	original map[string]string // what each rewritten address was
}

// toSpec makes the links in text from the delta lead to the same files from the main spec.
func (r *relocation) toSpec(text string) string {
	return spec.MapLinks(text, func(address string) string {
		moved := r.relocate(address)
		if moved != address {
			r.original[moved] = address
		}
		return moved
	})
}

// toDelta undoes toSpec.
func (r *relocation) toDelta(text string) string {
	return spec.MapLinks(text, func(address string) string { return cmp.Or(r.original[address], address) })
}

func (r *relocation) relocate(address string) string {
	file, suffix := splitAddress(address)
	if r.Layout.Dir == "" || file == "" || r.isInSpec(address) {
		return address
	}
	target := path.Join(path.Dir(r.source), file)
	unescaped, _ := url.PathUnescape(target) // then no file has that name
	delta := slices.IndexFunc(r.Sources, func(s Source) bool { return s.File == unescaped && s.Domain != "" })
	switch {
	case delta >= 0:
		target = r.Specs.Main(r.Sources[delta].Domain).File
	case slices.ContainsFunc(r.Layout.Files, func(own string) bool { return isWithin(own, unescaped) }) && isWithin(unescaped, r.Layout.Dir):
		r.ownLinks[relative(r.main.File, target)+suffix] = true
	case isWithin(target, path.Dir(r.Layout.Dir)) && !isWithin(target, path.Dir(r.Layout.Dir)+"/archive"):
		// It leads nowhere from the delta, so it was written for the main spec.
		return address
	}
	return relative(r.main.File, target) + suffix
}

// isInSpec reports whether the main spec has that very address, from which the delta has copied it.
func (r *relocation) isInSpec(address string) bool {
	if r.inSpec == nil && r.main.Document != nil {
		r.inSpec = map[string]bool{}
		spec.MapLinks(r.main.Document.Text, func(address string) string {
			r.inSpec[address] = true
			return address
		})
	}
	return r.inSpec[address]
}

// splitAddress parts a relative address into its path and what follows. The path is "" for any other address.
func splitAddress(address string) (file, suffix string) {
	end := strings.IndexAny(address+"#", "#?")
	file = strings.TrimSuffix(address[:end], "/")
	firstName, _, _ := strings.Cut(file, "/")
	if firstName == "" || strings.Contains(firstName, ":") {
		return "", ""
	}
	return file, address[len(file):]
}

func isWithin(file, dir string) bool { return file == dir || strings.HasPrefix(file, dir+"/") }

// relative is the address of target in the file from.
func relative(from, target string) string {
	up, dir := "", path.Dir(from)
	for ; dir != "." && !strings.HasPrefix(target, dir+"/"); dir = path.Dir(dir) {
		up += "../"
	}
	return path.Clean(up + strings.TrimPrefix(target, dir+"/"))
}

// MovedTo is the result for a change whose folder moves to dir, as it does in the archive.
// Links from the main specs to the change's own files follow them there.
func (r Result) MovedTo(dir string) Result {
	if len(r.ownLinks) == 0 {
		return r
	}
	r.Rewrites, r.Effects = slices.Clone(r.Rewrites), slices.Clone(r.Effects)
	for i, rewrite := range r.Rewrites {
		follow := func(address string) string {
			file, suffix := splitAddress(address)
			own, isOwn := strings.CutPrefix(path.Join(path.Dir(rewrite.File), file), r.dir)
			if !isOwn || !r.ownLinks[address] {
				return address
			}
			return relative(rewrite.File, strings.ReplaceAll(dir, " ", "%20")+own) + suffix
		}
		r.Rewrites[i].After = spec.MapLinks(rewrite.After, follow)
		for e, effect := range r.Effects {
			if effect.Domain == rewrite.Domain {
				r.Effects[e].written = spec.MapLinks(effect.written, follow)
			}
		}
	}
	return r
}
