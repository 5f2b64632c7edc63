package history

import (
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Kind is the way in which a file differs.
type Kind string

// The kinds of Difference.
const (
	Added    Kind = "added"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
)

// Difference is one file that is not the same in two trees.
type Difference struct {
	Path string
	Kind Kind
}

// Diff lists the files that differ between two commits, sorted by path.
func (h *History) Diff(from, to Hash) ([]Difference, error) {
	s := &store{dir: h.dir}
	defer s.close()
	before, err := s.lookup(from, "")
	if err != nil {
		return nil, err
	}
	after, err := s.lookup(to, "")
	if err != nil {
		return nil, err
	}
	return s.differences(before.id, after.id)
}

func (s *store) differences(from, to plumbing.Hash) ([]Difference, error) {
	var found []Difference
	err := s.compare("", folderEntry(from), folderEntry(to), func(path string, before, after entry) {
		switch {
		case before.isFile() && after.isFile():
			found = append(found, Difference{path, Modified})
		case before.isFile():
			found = append(found, Difference{path, Deleted})
		case after.isFile():
			found = append(found, Difference{path, Added})
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b Difference) int { return strings.Compare(a.Path, b.Path) })
	return found, nil
}

// compare visits every file and folder that differs, in no order, and reads
// none of the folders that are the same.
func (s *store) compare(at string, before, after entry, visit func(path string, before, after entry)) error {
	if before == after {
		return nil
	}
	visit(at, before, after)
	was, err := s.entries(before)
	if err != nil {
		return err
	}
	is, err := s.entries(after)
	if err != nil {
		return err
	}
	for name, e := range is {
		if was[name] != e {
			if err := s.compare(path.Join(at, unescape(name)), was[name], e, visit); err != nil {
				return err
			}
		}
	}
	for name, e := range was {
		if _, kept := is[name]; !kept {
			if err := s.compare(path.Join(at, unescape(name)), e, entry{}, visit); err != nil {
				return err
			}
		}
	}
	return nil
}
