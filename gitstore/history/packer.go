package history

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

const packSignature = "PACK\x00\x00\x00\x02"

// A packer builds one pack in memory. go-git's encoder is passed over because
// it would compress and search again all that an older pack has ready to copy.
type packer struct {
	items []*item
	byID  map[plumbing.Hash]*item
}

// An item is an object as a pack holds it: whole, or as a delta on its base.
type item struct {
	id       plumbing.Hash
	kind     plumbing.ObjectType
	base     *item
	size     uint64 // of data, inflated
	data     []byte
	deflated bool
	offset   int // zero until written
}

// add keeps the first item of each id. So an item's base never comes from a
// later source than the item, and the deltas of two packs cannot form a loop.
func (p *packer) add(it *item) {
	if p.byID == nil {
		p.byID = map[plumbing.Hash]*item{}
	}
	if p.byID[it.id] == nil {
		p.byID[it.id] = it
		p.items = append(p.items, it)
	}
}

func (p *packer) addWhole(o plumbing.EncodedObject) error {
	content, err := contentOf(o)
	if err == nil {
		p.add(&item{id: o.Hash(), kind: o.Type(), size: uint64(len(content)), data: content})
	}
	return err
}

// encode returns a pack and then its index, the order in which they must
// appear: git gc deletes an index that has no pack.
func (p *packer) encode() ([]repoFile, error) {
	var w packWriter
	w.packed.Write(binary.BigEndian.AppendUint32([]byte(packSignature), uint32(len(p.items))))
	w.deflater = zlib.NewWriter(&w.packed)
	for _, it := range p.items {
		if err := w.write(it); err != nil {
			return nil, err
		}
	}
	sum := plumbing.Hash(sha1.Sum(w.packed.Bytes()))
	w.packed.Write(sum[:])
	index, err := w.encodeIndex(sum)
	base := filepath.Join(packFolder, "pack-"+sum.String())
	return []repoFile{{base + ".pack", w.packed.Bytes()}, {base + ".idx", index}}, err
}

type packWriter struct {
	packed   bytes.Buffer
	deflater *zlib.Writer
	index    idxfile.Writer
}

// write appends an item after its base, since a delta can only point back.
func (w *packWriter) write(it *item) (err error) {
	if it.offset != 0 {
		return nil
	}
	if it.base != nil {
		if err := w.write(it.base); err != nil {
			return err
		}
	}
	it.offset = w.packed.Len()
	// The header is a varint of the size, with the kind above its lowest four bits.
	w.packed.Write(binary.AppendUvarint(w.packed.AvailableBuffer(), it.size>>4<<7|uint64(it.kind)<<4|it.size&15))
	if it.base != nil {
		if err := gitbinary.WriteVariableWidthInt(&w.packed, int64(it.offset-it.base.offset)); err != nil {
			return err
		}
	}
	if it.deflated {
		w.packed.Write(it.data)
	} else {
		w.deflater.Reset(&w.packed)
		_, err = w.deflater.Write(it.data)
		err = errors.Join(err, w.deflater.Close())
	}
	w.index.Add(it.id, uint64(it.offset), crc32.ChecksumIEEE(w.packed.Bytes()[it.offset:]))
	return err
}

func (w *packWriter) encodeIndex(sum plumbing.Hash) ([]byte, error) {
	if err := w.index.OnFooter(sum); err != nil {
		return nil, err
	}
	index, err := w.index.Index()
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	_, err = idxfile.NewEncoder(&encoded).Encode(index)
	return encoded.Bytes(), err
}
