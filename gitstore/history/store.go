package history

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// A store is one call's view of the objects: those on disk and those that the
// call has made. go-git's own storage is passed over because it loads and
// checksums every pack index in full, which would make each call cost the size
// of the history.
type store struct {
	dir     string
	packs   []*pack
	unsaved map[plumbing.Hash]plumbing.EncodedObject
}

func newObject(kind plumbing.ObjectType, content []byte) plumbing.EncodedObject {
	o := &plumbing.MemoryObject{}
	o.SetType(kind)
	_, _ = o.Write(content) // memory does not fail
	return o
}

func contentOf(o plumbing.EncodedObject) ([]byte, error) {
	r, err := o.Reader()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	content := make([]byte, o.Size())
	_, err = io.ReadFull(r, content)
	return content, err
}

func (s *store) add(o plumbing.EncodedObject) plumbing.Hash {
	if s.unsaved == nil {
		s.unsaved = map[plumbing.Hash]plumbing.EncodedObject{}
	}
	s.unsaved[o.Hash()] = o
	return o.Hash()
}

func (s *store) object(id plumbing.Hash) (plumbing.EncodedObject, error) {
	if o, ok := s.unsaved[id]; ok {
		return o, nil
	}
	o, err := s.fetch(id)
	if err == nil && o.Hash() != id {
		err = errors.New("its content does not match its hash")
	}
	if _, refused := errors.AsType[*fs.PathError](err); refused {
		return nil, err // no permission or no descriptors, say, which is not damage
	}
	return o, s.blame(id, err)
}

func (s *store) blame(id plumbing.Hash, err error) error {
	if err == nil {
		return nil
	}
	return damaged(s.dir, fmt.Errorf("object %s: %w", id, err))
}

func (s *store) blob(id plumbing.Hash) ([]byte, error) {
	o, err := s.object(id)
	if err != nil {
		return nil, err
	}
	return contentOf(o)
}

func (s *store) commit(id plumbing.Hash) (*object.Commit, error) {
	o, err := s.object(id)
	if err != nil {
		return nil, err
	}
	c := &object.Commit{}
	return c, s.blame(id, c.Decode(o))
}

// root is a commit's tree, or zero if there is no commit or it has no files.
func (s *store) root(commit plumbing.Hash) (plumbing.Hash, error) {
	if commit.IsZero() {
		return plumbing.ZeroHash, nil
	}
	c, err := s.commit(commit)
	if err != nil || c.TreeHash == emptyTree {
		return plumbing.ZeroHash, err
	}
	return c.TreeHash, nil
}

// entries is what a folder holds, by stored name. Anything else holds nothing.
func (s *store) entries(folder entry) (map[string]entry, error) {
	if !folder.isFolder() || folder.id.IsZero() {
		return nil, nil
	}
	o, err := s.object(folder.id)
	if err != nil {
		return nil, err
	}
	var tree object.Tree
	if err := tree.Decode(o); err != nil {
		return nil, s.blame(folder.id, err)
	}
	entries := make(map[string]entry, len(tree.Entries))
	for _, e := range tree.Entries {
		entries[e.Name] = entry{e.Mode, e.Hash}
	}
	return entries, nil
}
