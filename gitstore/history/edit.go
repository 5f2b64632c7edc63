package history

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// Edit describes a commit by what it changes. A file replaces a folder of the
// same name, and the reverse.
type Edit struct {
	// Folders gives the whole new content of each folder, with paths relative
	// to it. Empty Files removes the folder, and "" or "." is the root.
	Folders map[string]Files
	// Files are applied after Folders. Nil content removes the file.
	Files Files
}

// A draft is an edit applied in memory. A tree without files is the zero hash.
type draft struct {
	parent        plumbing.Hash // the commit it builds on
	before, after plumbing.Hash // root trees
}

func (s *store) draft(e Edit) (d draft, err error) {
	if d.parent, err = readBranch(s.dir); err != nil {
		return d, err
	}
	if d.before, err = s.root(d.parent); err != nil {
		return d, err
	}
	root := &node{entry: folderEntry(d.before)}
	// A folder is shorter than those inside it, which must be laid over it.
	shortestFirst := func(a, b string) int { return cmp.Compare(len(folderPath(a)), len(folderPath(b))) }
	for _, dir := range slices.SortedFunc(maps.Keys(e.Folders), shortestFirst) {
		if err := s.replaceFolder(root, folderPath(dir), e.Folders[dir]); err != nil {
			return d, err
		}
	}
	written := Files{}
	for name, content := range e.Files {
		if content != nil {
			written[name] = content
		} else if err := s.remove(root, name, entry.isFile); err != nil {
			return d, err
		}
	}
	if err := s.putFiles(root, "", written); err != nil {
		return d, err
	}
	d.after, err = s.seal(root)
	return d, err
}

func (s *store) replaceFolder(root *node, dir string, files Files) error {
	if err := s.remove(root, dir, entry.isFolder); err != nil {
		return err
	}
	if dir != "" {
		dir += "/"
	}
	return s.putFiles(root, dir, files)
}

func (s *store) putFiles(root *node, prefix string, files Files) error {
	for name, content := range files {
		names, err := treeNames(prefix + name)
		if err != nil {
			return err
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, clash := files[dir]; clash {
				return fmt.Errorf("%q cannot be both a file and a folder", prefix+dir)
			}
		}
		if err := s.put(root, names, fileEntry(s.add(newObject(plumbing.BlobObject, content)))); err != nil {
			return err
		}
	}
	return nil
}

// missing lists the objects of a draft that its parent is not known to hold, so
// a rewritten or moved folder costs only the files in it that are new. Merely
// being on disk would prove nothing: a killed process may not have synced it.
func (s *store) missing(d draft) ([]plumbing.EncodedObject, error) {
	held, needed := map[plumbing.Hash]bool{}, map[plumbing.Hash]bool{}
	err := s.compare("", folderEntry(d.before), folderEntry(d.after), func(_ string, before, after entry) {
		held[before.id], needed[after.id] = true, true
	})
	var objects []plumbing.EncodedObject
	for id, o := range s.unsaved {
		if needed[id] && !held[id] {
			objects = append(objects, o)
		}
	}
	return objects, err
}
