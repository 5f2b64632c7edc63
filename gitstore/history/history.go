package history

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"specwatch/gitstore"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/spf13/afero"
)

// ErrDamaged is wrapped by every error that means the repository is corrupt.
var ErrDamaged = errors.New("the history is damaged")

// Hash names a commit by its 40 hex digits. The empty Hash stands for the
// state before the first commit.
type Hash string

// Files maps slash-separated paths to their content.
type Files map[string][]byte

// History is a bare repository with the one branch main. It is safe for
// concurrent use, and keeps nothing between calls, so other processes may
// commit to it, repack it or delete it at any time.
type History struct {
	dir     string
	disk    disk
	crowded int // the constant, but for tests
	writing sync.Mutex
}

// Open returns the history in dir without touching the disk. Until the first
// Commit creates it, it reads as empty.
func Open(dir string) *History {
	return &History{dir: dir, disk: disk{afero.NewOsFs()}, crowded: crowded}
}

// Dir is the path of the bare repository.
func (h *History) Dir() string { return h.dir }

// Head is the newest commit, or "" if there is none.
func (h *History) Head() (Hash, error) {
	head, err := readBranch(h.dir)
	return hashOf(head), err
}

// Changed lists what Commit would change, sorted by path, and writes nothing.
func (h *History) Changed(e Edit) ([]Difference, error) {
	s := &store{dir: h.dir}
	defer s.close()
	d, err := s.draft(e)
	if err != nil {
		return nil, err
	}
	return s.differences(d.before, d.after)
}

// Commit records the edit and returns once it is safe on disk. If the tree
// would not change, it writes nothing and returns "". The caller must keep
// other specwatch processes from committing at the same time.
//
// Every so often it goes on to pack the history, in a step of bounded size.
func (h *History) Commit(by gitstore.Identity, at time.Time, m gitstore.Message, e Edit) (Hash, error) {
	h.writing.Lock()
	defer h.writing.Unlock()
	s := &store{dir: h.dir}
	defer s.close()

	d, err := s.draft(e)
	if err != nil || d.before == d.after {
		return "", err
	}
	objects, err := s.missing(d)
	if err != nil {
		return "", err
	}
	by = by.Safe()
	signature := object.Signature{Name: by.Name, Email: by.Email, When: at}
	commit := object.Commit{Author: signature, Committer: signature, Message: m.String(), TreeHash: d.after}
	if d.after.IsZero() {
		commit.TreeHash = emptyTree
		objects = append(objects, newObject(plumbing.TreeObject, nil))
	}
	if !d.parent.IsZero() {
		commit.ParentHashes = []plumbing.Hash{d.parent}
	}
	encoded := &plumbing.MemoryObject{}
	if err := commit.Encode(encoded); err != nil {
		return "", err
	}
	objects, id := append(objects, encoded), encoded.Hash()

	if d.parent.IsZero() {
		err = h.disk.create(h.dir, objects, id)
	} else {
		err = h.disk.extend(h.dir, objects, d.parent, id)
	}
	if err != nil {
		return "", fmt.Errorf("commit to %s: %w", h.dir, err)
	}
	s.close() // Windows cannot remove a pack that is open
	// The commit is safe whatever becomes of this, and the next one tries again.
	_ = h.repack(id)
	return hashOf(id), nil
}

func hashOf(id plumbing.Hash) Hash {
	if id.IsZero() {
		return ""
	}
	return Hash(id.String())
}

func damaged(dir string, cause error) error {
	return fmt.Errorf("%w: %s: %w", ErrDamaged, dir, cause)
}
