package history

import (
	"bytes"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// maxBaseDepth is how many deltas may lie under a new one, as in git.
const maxBaseDepth = 50

// deltify goes through commits, newest first, and stores what each has at a
// path as a delta on what the one before it in the list has there. That needs
// no search, and leaves whole the newest versions, which every commit reads.
// Whatever cannot be read stays as it is.
func (p *packer) deltify(s *store, commits []plumbing.Hash) {
	var newer plumbing.Hash
	for _, commit := range commits {
		older, err := s.root(commit)
		if err != nil {
			continue
		}
		if !newer.IsZero() {
			_ = s.compare("", folderEntry(older), folderEntry(newer), func(_ string, before, after entry) {
				if before.mode == after.mode {
					rebase(s, p.byID[before.id], p.byID[after.id])
				}
			})
		}
		newer = older
	}
}

// rebase turns a whole item into a delta on base, if that halves it.
func rebase(s *store, it, base *item) {
	if it == nil || base == nil || it.base != nil {
		return
	}
	for under, depth := base, 0; under != nil; under, depth = under.base, depth+1 {
		// An edit that was undone leads back to the item itself.
		if under == it || depth == maxBaseDepth {
			return
		}
	}
	from, err := s.blob(base.id)
	if err != nil || len(from) == 0 {
		return
	}
	to, err := s.blob(it.id)
	if err != nil {
		return
	}
	delta := packfile.DiffDelta(from, to)
	if len(delta) >= len(to)/2 {
		return
	}
	// The delta is about to be the only copy.
	if patched, err := packfile.PatchDelta(from, delta); err == nil && bytes.Equal(patched, to) {
		*it = item{id: it.id, kind: plumbing.OFSDeltaObject, base: base, size: uint64(len(delta)), data: delta}
	}
}
