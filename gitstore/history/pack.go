package history

import (
	"bytes"
	"errors"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// maxDeltaChain is the longest that git makes; a longer one is a loop.
const maxDeltaChain = 4095

// A pack reads single objects from a pack file.
type pack struct {
	index   packIndex
	file    *os.File
	scanner *packfile.Scanner
}

func openPack(base string) (*pack, error) {
	index, err := openPackIndex(base + ".idx")
	if err != nil {
		return nil, err
	}
	file, err := os.Open(base + ".pack")
	if err != nil {
		return nil, errors.Join(err, index.file.Close())
	}
	return &pack{index, file, packfile.NewScanner(file)}, nil
}

func (p *pack) close() {
	_, _ = p.file.Close(), p.index.file.Close() // nothing was written
}

func (p *pack) object(id plumbing.Hash) (plumbing.EncodedObject, error) {
	offset, err := p.index.offset(id)
	if err != nil {
		return nil, err
	}
	kind, content, err := p.inflate(offset, 0)
	return newObject(kind, content), err
}

func (p *pack) inflate(offset int64, depth int) (plumbing.ObjectType, []byte, error) {
	if depth > maxDeltaChain {
		return plumbing.InvalidObject, nil, errors.New("its deltas form a loop")
	}
	header, err := p.scanner.SeekObjectHeader(offset)
	if err != nil {
		return plumbing.InvalidObject, nil, err
	}
	var content bytes.Buffer
	if _, _, err := p.scanner.NextObject(&content); err != nil || !header.Type.IsDelta() {
		return header.Type, content.Bytes(), err
	}
	baseOffset := header.OffsetReference
	if header.Type == plumbing.REFDeltaObject {
		if baseOffset, err = p.index.offset(header.Reference); err != nil {
			return plumbing.InvalidObject, nil, err
		}
	}
	kind, base, err := p.inflate(baseOffset, depth+1)
	if err != nil {
		return plumbing.InvalidObject, nil, err
	}
	patched, err := packfile.PatchDelta(base, content.Bytes())
	return kind, patched, err
}
