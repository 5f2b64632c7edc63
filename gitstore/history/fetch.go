package history

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
)

const packFolder = "objects/pack"

// looks is how often an object is looked for. A repack or a git gc may be moving
// it, but makes the new copy before it removes the old, so looking again finds it.
const looks = 4

// fetch reads an object from wherever it is now.
func (s *store) fetch(id plumbing.Hash) (plumbing.EncodedObject, error) {
	for range looks {
		for i, p := range s.packs {
			if o, err := p.object(id); !errors.Is(err, plumbing.ErrObjectNotFound) {
				// The next object is likely to be in the same pack.
				s.packs[0], s.packs[i] = p, s.packs[0]
				return o, err
			}
		}
		if o, err := readLoose(filepath.Join(s.dir, loosePath(id))); !errors.Is(err, fs.ErrNotExist) {
			return o, err
		}
		if err := s.openPacks(); err != nil {
			return nil, err
		}
	}
	return nil, plumbing.ErrObjectNotFound
}

// starting lists the objects whose hash has the prefix, perhaps with repeats.
func (s *store) starting(prefix string) (ids []plumbing.Hash, err error) {
	for range looks {
		ids, err = s.lookForPrefix(prefix)
		if len(ids) > 0 || err != nil {
			break
		}
	}
	return ids, err
}

func (s *store) lookForPrefix(prefix string) ([]plumbing.Hash, error) {
	loose, err := folderNames(filepath.Join(s.dir, "objects", prefix[:2]))
	if err != nil {
		return nil, err
	}
	var ids []plumbing.Hash
	for _, name := range loose {
		if hash := prefix[:2] + name; strings.HasPrefix(hash, prefix) && plumbing.IsHash(hash) {
			ids = append(ids, plumbing.NewHash(hash))
		}
	}
	if err := s.openPacks(); err != nil {
		return nil, err
	}
	for _, p := range s.packs {
		packed, err := p.index.starting(prefix)
		if err != nil {
			return nil, err
		}
		ids = append(ids, packed...)
	}
	return ids, nil
}

// openPacks lists the packs again if one is gone by the time it is opened, since
// its objects are then in a pack that is newer than the list.
func (s *store) openPacks() error {
	dir := filepath.Join(s.dir, packFolder)
	var previous []string
	for {
		s.close()
		names, err := folderNames(dir)
		if err != nil {
			return err
		}
		names = slices.DeleteFunc(names, func(name string) bool { return filepath.Ext(name) != ".idx" })
		slices.Sort(names)
		for _, name := range names {
			p, err := openPack(filepath.Join(dir, strings.TrimSuffix(name, ".idx")))
			if err == nil {
				s.packs = append(s.packs, p)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if len(s.packs) == len(names) || slices.Equal(names, previous) {
			return nil
		}
		previous = names
	}
}

func (s *store) close() {
	for _, p := range s.packs {
		p.close()
	}
	s.packs = nil
}

func loosePath(id plumbing.Hash) string {
	hash := id.String()
	return filepath.Join("objects", hash[:2], hash[2:])
}

func readLoose(path string) (plumbing.EncodedObject, error) {
	compressed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r, err := objfile.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	kind, _, err := r.Header()
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(r)
	return newObject(kind, content), err
}

// folderNames lists a folder, which need not exist.
func folderNames(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}
