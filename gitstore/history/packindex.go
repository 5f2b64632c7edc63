package history

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// A version 2 index has a signature and 256 running counts, then four tables:
// sorted hashes, checksums, offsets, and the offsets that need 64 bits.
const (
	indexSignature = "\xfftOc\x00\x00\x00\x02"
	indexHeadSize  = int64(len(indexSignature) + 256*4)
	hashSize       = int64(len(plumbing.ZeroHash))
	wideOffsetFlag = 1 << 31
)

// A packIndex is searched where it lies on disk.
type packIndex struct {
	file    *os.File
	counts  []byte
	buckets map[byte][]plumbing.Hash // those read so far
}

func openPackIndex(path string) (packIndex, error) {
	file, err := os.Open(path)
	if err != nil {
		return packIndex{}, err
	}
	head := make([]byte, indexHeadSize)
	_, err = file.ReadAt(head, 0)
	counts, ok := bytes.CutPrefix(head, []byte(indexSignature))
	if err != nil || !ok {
		return packIndex{}, errors.Join(fmt.Errorf("%s is not a version 2 pack index", path), err, file.Close())
	}
	return packIndex{file, counts, map[byte][]plumbing.Hash{}}, nil
}

// below counts the hashes whose first byte is less than first.
func (x packIndex) below(first int) int64 {
	if first == 0 {
		return 0
	}
	return int64(binary.BigEndian.Uint32(x.counts[(first-1)*4:]))
}

// bucket reads the hashes that share a first byte, a 256th of the index, and
// returns the row of the first.
func (x packIndex) bucket(first byte) (int64, []plumbing.Hash, error) {
	start, end := x.below(int(first)), x.below(int(first)+1)
	if ids, ok := x.buckets[first]; ok {
		return start, ids, nil
	}
	info, err := x.file.Stat()
	if err != nil {
		return 0, nil, err
	}
	if start > end || end*hashSize > info.Size() {
		return 0, nil, fmt.Errorf("%s has impossible counts", x.file.Name())
	}
	table := make([]byte, (end-start)*hashSize)
	if _, err := x.file.ReadAt(table, indexHeadSize+start*hashSize); err != nil {
		return 0, nil, err
	}
	ids := make([]plumbing.Hash, end-start)
	for i := range ids {
		copy(ids[i][:], table[int64(i)*hashSize:])
	}
	x.buckets[first] = ids
	return start, ids, nil
}

func (x packIndex) starting(prefix string) ([]plumbing.Hash, error) {
	_, ids, err := x.bucket(plumbing.NewHash(prefix[:2])[0])
	return slices.DeleteFunc(slices.Clone(ids), func(id plumbing.Hash) bool { return !strings.HasPrefix(id.String(), prefix) }), err
}

func (x packIndex) offset(id plumbing.Hash) (int64, error) {
	start, ids, err := x.bucket(id[0])
	if err != nil {
		return 0, err
	}
	i := slices.Index(ids, id)
	if i < 0 {
		return 0, plumbing.ErrObjectNotFound
	}
	total := x.below(256)
	offsets := indexHeadSize + total*(hashSize+4)
	var field [8]byte
	if _, err := x.file.ReadAt(field[:4], offsets+(start+int64(i))*4); err != nil {
		return 0, err
	}
	offset := int64(binary.BigEndian.Uint32(field[:]))
	if offset < wideOffsetFlag {
		return offset, nil
	}
	_, err = x.file.ReadAt(field[:], offsets+total*4+(offset-wideOffsetFlag)*8)
	return int64(binary.BigEndian.Uint64(field[:])), err
}
