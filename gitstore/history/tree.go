package history

import (
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

var emptyTree = plumbing.NewHash("4b825dc642cb6eb9a060e54bf8d69288fbee4904")

// An entry is what a tree holds under a name. With a zero id it is nothing.
type entry struct {
	mode filemode.FileMode
	id   plumbing.Hash
}

func fileEntry(id plumbing.Hash) entry   { return entry{filemode.Regular, id} }
func folderEntry(id plumbing.Hash) entry { return entry{filemode.Dir, id} }
func (e entry) isFile() bool             { return e.mode.IsFile() }
func (e entry) isFolder() bool           { return e.mode == filemode.Dir }

// A node is an entry being edited. Only the folders on the way to an edit are
// opened; the rest keep their id and are neither read nor written.
type node struct {
	entry
	children map[string]*node // nil until opened
}

// open makes n a folder that can be edited, replacing a file.
func (s *store) open(n *node) error {
	if n.children != nil {
		return nil
	}
	entries, err := s.entries(n.entry)
	if err != nil {
		return err
	}
	*n = node{folderEntry(plumbing.ZeroHash), make(map[string]*node, len(entries))}
	for name, e := range entries {
		n.children[name] = &node{entry: e}
	}
	return nil
}

func (s *store) put(n *node, names []string, file entry) error {
	for _, name := range names {
		if err := s.open(n); err != nil {
			return err
		}
		if n.children[name] == nil {
			n.children[name] = &node{}
		}
		n = n.children[name]
	}
	*n = node{entry: file}
	return nil
}

// remove empties the node at path, if there is one and it is of the right kind.
func (s *store) remove(n *node, path string, rightKind func(entry) bool) error {
	names, err := treeNamesOrRoot(path)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !n.isFolder() {
			return nil
		}
		if err := s.open(n); err != nil {
			return err
		}
		if n = n.children[name]; n == nil {
			return nil
		}
	}
	if rightKind(n.entry) {
		*n = node{}
	}
	return nil
}

// seal encodes the opened folders and returns n's id, which is zero if no file
// is left in it.
func (s *store) seal(n *node) (plumbing.Hash, error) {
	if n.children == nil {
		return n.id, nil
	}
	var tree object.Tree
	for name, child := range n.children {
		id, err := s.seal(child)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		if !id.IsZero() {
			tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: child.mode, Hash: id})
		}
	}
	if len(tree.Entries) == 0 {
		return plumbing.ZeroHash, nil
	}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	encoded := &plumbing.MemoryObject{}
	if err := tree.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return s.add(encoded), nil
}
