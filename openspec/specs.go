package openspec

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// SpecFile is where a domain's main spec lies.
func SpecFile(domain merge.Domain) string { return SpecsDir + "/" + string(domain) + "/spec.md" }

// Specs reads each main spec once, when it is first needed. It is a
// merge.Specs, and is safe to share between goroutines.
type Specs struct {
	tree    *Tree
	listing func() specListing

	// Hidden, if set, lists what git tracks below specs/ but has left out of the work tree.
	Hidden func() ([]string, error)

	mu    sync.Mutex
	loads map[merge.Domain]func() Loaded
}

// Loaded is a main spec with the file that it came from.
type Loaded struct {
	merge.Main
	Saved disk.File
}

// Specs gives a fresh view of the main specs.
func (t *Tree) Specs() *Specs {
	return &Specs{tree: t, loads: map[merge.Domain]func() Loaded{}, listing: sync.OnceValue(t.listSpecs)}
}

// specListing is what lies below specs/.
type specListing struct {
	domains []merge.Domain
	// others are the Markdown files that are no spec.md.
	others     []string
	unreadable diag.Problems
}

func (t *Tree) listSpecs() (l specListing) {
	l.unreadable = t.walk(SpecsDir, func(file string, e fs.DirEntry) {
		switch {
		case e.Name() == "spec.md" && file != e.Name():
			l.domains = append(l.domains, merge.Domain(path.Dir(file)))
		case e.Type()&fs.ModeSymlink != 0 && !parsed(file) && t.Exists(SpecFile(merge.Domain(file))):
			l.domains = append(l.domains, merge.Domain(file))
		case IsMarkdown(file) && stem(file) != "readme":
			l.others = append(l.others, file)
		}
	})
	return l
}

// Problems name the folders that cannot be listed, and the files that look like a main spec but are not placed as one.
func (s *Specs) Problems() diag.Problems {
	l := s.listing()
	problems := slices.Clone(l.unreadable)
	for _, file := range l.others {
		if slices.Contains(l.domains, merge.Domain(path.Dir(file))) {
			continue // it belongs to the spec beside it
		}
		f, _ := s.tree.Read(SpecsDir+"/"+file, disk.MaxParsed) // nothing says that one which cannot be read is a spec
		if len(spec.Parse(f.Text()).Requirements) == 0 {
			continue
		}
		const message = "this has requirements, but only a file named spec.md, in a domain's folder, is a main spec"
		problems = append(problems, diag.Warning(diag.LooseSpec, 0, message, "Move it to "+SpecFile(domainMeantBy(file))+".").In(SpecsDir+"/"+file))
	}
	return problems
}

func domainMeantBy(file string) merge.Domain {
	switch {
	case stem(file) != "spec":
		return merge.Domain(strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), ".spec"))
	case path.Dir(file) == ".":
		return "<domain>"
	}
	return merge.Domain(path.Dir(file))
}

// Domains lists the domains that have a main spec.
func (s *Specs) Domains() []merge.Domain { return s.listing().domains }

// Main gives a domain's main spec.
func (s *Specs) Main(domain merge.Domain) merge.Main { return s.Load(domain).Main }

// Load gives a domain's main spec, and its file.
func (s *Specs) Load(domain merge.Domain) Loaded {
	s.mu.Lock()
	load, ok := s.loads[domain]
	if !ok {
		load = sync.OnceValue(func() Loaded { return s.read(domain) })
		s.loads[domain] = load
	}
	s.mu.Unlock()
	return load()
}

func (s *Specs) read(domain merge.Domain) Loaded {
	loaded := s.tree.ReadSpec(domain)
	if loaded.Document == nil {
		if actual := s.respell(domain); actual != domain {
			return s.Load(actual)
		}
		if problem, hidden := s.whyHidden(domain); hidden {
			loaded.Document = &spec.Document{Problems: diag.Problems{problem.In(loaded.File)}}
		}
	}
	return loaded
}

// whyHidden keeps a spec that is only not checked out from being taken for one that does not exist.
func (s *Specs) whyHidden(domain merge.Domain) (diag.Problem, bool) {
	if s.Hidden == nil {
		return diag.Problem{}, false
	}
	hidden, err := s.Hidden()
	if err != nil {
		return diag.Error(diag.GitFailed, 0, "git cannot tell whether it has this spec: "+err.Error(), "Mend git."), true
	}
	wanted := domainKey(SpecFile(domain)) + "/"
	for _, tracked := range hidden {
		if strings.HasPrefix(wanted, domainKey(tracked)+"/") {
			return diag.Error(diag.NotCheckedOut, 0, "git tracks "+tracked+", but has not checked it out",
				"Run git sparse-checkout add "+SpecsDir+", or for a submodule git submodule update --init."), true
		}
	}
	return diag.Problem{}, false
}

// ReadSpec reads the spec of exactly this domain. A file that cannot be read
// gives a document with that problem, never a missing one.
func (t *Tree) ReadSpec(domain merge.Domain) Loaded {
	loaded := Loaded{Domain: domain, File: SpecFile(domain)}
	var err error
	if loaded.Saved, err = t.Read(loaded.File, disk.MaxParsed); err != nil {
		loaded.Document = &spec.Document{Problems: diag.Problems{disk.Unreadable(loaded.File, err)}}
	} else if loaded.Saved.Data != nil {
		loaded.Document = spec.Parse(loaded.Saved.Text())
	}
	return loaded
}

// respell spells each folder of a domain as it is on disk, so that "Locker"
// does not start a second spec beside "locker".
func (s *Specs) respell(domain merge.Domain) merge.Domain {
	dir := SpecsDir
	for folder := range strings.SplitSeq(string(domain), "/") {
		if !s.tree.Exists(dir + "/" + folder) {
			entries, _ := s.tree.List(dir)
			for _, e := range entries {
				if e.IsDir() && SameDomain(e.Name(), folder) {
					folder = e.Name()
				}
			}
		}
		dir += "/" + folder
	}
	return merge.Domain(strings.TrimPrefix(dir, SpecsDir+"/"))
}

var separators = strings.NewReplacer("_", "-", " ", "-")

// SameDomain reports whether two spellings name one domain.
func SameDomain(a, b string) bool { return a == b || domainKey(a) == domainKey(b) }

func domainKey(name string) string { return spec.Fold(separators.Replace(name)) }
