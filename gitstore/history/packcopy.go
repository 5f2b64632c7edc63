package history

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

// addPack takes over all of a pack's objects without inflating them, or none.
// It returns the first commit in the pack, which by custom is its newest.
func (p *packer) addPack(base string) (newest plumbing.Hash, err error) {
	items, err := readItems(base)
	if err != nil {
		return newest, err
	}
	for _, it := range items {
		if it.base != nil {
			it.base = p.byID[it.base.id]
		}
		if it.kind == plumbing.CommitObject && newest.IsZero() {
			newest = it.id
		}
		p.add(it)
	}
	return newest, nil
}

// readItems cuts a pack up at the offsets in its index, and checks each piece.
func readItems(base string) ([]*item, error) {
	rows, err := readRows(base + ".idx")
	if err != nil {
		return nil, err
	}
	packed, err := os.ReadFile(base + ".pack")
	if err != nil {
		return nil, err
	}
	head := binary.BigEndian.AppendUint32([]byte(packSignature), uint32(len(rows)))
	if !bytes.HasPrefix(packed, head) || len(packed) < len(head)+int(hashSize) {
		return nil, fmt.Errorf("%s.pack does not match its index", base)
	}
	items := make([]*item, len(rows))
	bases := make([]int64, len(rows))
	rest := packed[:len(packed)-int(hashSize)]
	for i, row := range slices.Backward(rows) {
		if row.Offset >= uint64(len(rest)) || crc32.ChecksumIEEE(rest[row.Offset:]) != row.CRC32 {
			return nil, fmt.Errorf("%s.pack: object %s does not match its checksum", base, row.Hash)
		}
		if items[i], bases[i], err = parseItem(row.Hash, rest[row.Offset:]); err != nil {
			return nil, err
		}
		rest = rest[:row.Offset]
	}
	for i, it := range items {
		if it.kind.IsDelta() {
			at, found := slices.BinarySearchFunc(rows[:i], rows[i].Offset-uint64(bases[i]), func(row *idxfile.Entry, offset uint64) int {
				return cmp.Compare(row.Offset, offset)
			})
			if !found {
				return nil, fmt.Errorf("%s.pack: object %s does not give its base by offset", base, it.id)
			}
			it.base = items[at]
		}
	}
	return items, nil
}

// parseItem also returns how far back the item's base lies, or zero.
func parseItem(id plumbing.Hash, raw []byte) (it *item, back int64, err error) {
	r := bytes.NewReader(raw)
	header, err := binary.ReadUvarint(r)
	kind := plumbing.ObjectType(header >> 4 & 7)
	if err == nil && kind == plumbing.OFSDeltaObject {
		back, err = gitbinary.ReadVariableWidthInt(r)
	}
	return &item{id: id, kind: kind, size: header>>7<<4 | header&15, data: raw[len(raw)-r.Len():], deflated: true}, back, err
}

// readRows returns a whole index in the order of its pack.
func readRows(path string) ([]*idxfile.Entry, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	index := idxfile.NewMemoryIndex()
	if err := idxfile.NewDecoder(f).Decode(index); err != nil {
		return nil, err
	}
	entries, err := index.EntriesByOffset()
	if err != nil {
		return nil, err
	}
	defer entries.Close()
	var rows []*idxfile.Entry
	for {
		row, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
}
