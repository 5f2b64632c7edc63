package history

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// Read returns the files under dir, with paths relative to it. There are none
// if dir is absent or a file.
func (h *History) Read(at Hash, dir string) (Files, error) {
	s := &store{dir: h.dir}
	defer s.close()
	folder, err := s.lookup(at, folderPath(dir))
	if err != nil {
		return nil, err
	}
	files := Files{}
	if err := s.collect(files, "", folder); err != nil {
		return nil, err
	}
	return files, nil
}

// File returns one file, or false if path is absent or a folder.
func (h *History) File(at Hash, path string) ([]byte, bool, error) {
	s := &store{dir: h.dir}
	defer s.close()
	file, err := s.lookup(at, path)
	if err != nil || !file.isFile() {
		return nil, false, err
	}
	content, err := s.blob(file.id)
	return content, err == nil, err
}

// List returns the sorted names of the files and folders directly inside dir.
func (h *History) List(at Hash, dir string) ([]string, error) {
	s := &store{dir: h.dir}
	defer s.close()
	folder, err := s.lookup(at, folderPath(dir))
	if err != nil {
		return nil, err
	}
	entries, err := s.entries(folder)
	var names []string
	for name := range entries {
		names = append(names, unescape(name))
	}
	slices.Sort(names)
	return names, err
}

func (s *store) collect(files Files, dir string, folder entry) error {
	entries, err := s.entries(folder)
	if err != nil {
		return err
	}
	for name, e := range entries {
		inside := path.Join(dir, unescape(name))
		if e.isFile() {
			files[inside], err = s.blob(e.id)
		} else {
			err = s.collect(files, inside, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lookup finds what a commit has at path, which may be nothing.
func (s *store) lookup(at Hash, path string) (entry, error) {
	names, err := treeNamesOrRoot(path)
	if err != nil || at == "" {
		return entry{}, err
	}
	if !plumbing.IsHash(string(at)) {
		return entry{}, fmt.Errorf("%q is not the full hash of a commit", at)
	}
	root, err := s.root(plumbing.NewHash(string(at)))
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		// A hash kept from a history that was since deleted is no sign of damage.
		switch head, err := readBranch(s.dir); {
		case err != nil || head.IsZero():
			return entry{}, err
		case hashOf(head) != at:
			return entry{}, fmt.Errorf("the history has no commit %s", at)
		}
	}
	if err != nil {
		return entry{}, err
	}
	found := folderEntry(root)
	for _, name := range names {
		entries, err := s.entries(found)
		if err != nil {
			return entry{}, err
		}
		found = entries[name]
	}
	return found, nil
}
