package history

import (
	"bytes"
	"errors"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
)

// packFrom is the number of objects from which a commit is written as a pack.
// A pack takes two syncs however large it is, but every later read has to look
// in it, so everyday commits stay loose.
const packFrom = 100

// A repoFile is a file to be written, with its path inside the repository.
type repoFile struct {
	path    string
	content []byte
}

func encodeObjects(objects []plumbing.EncodedObject) ([]repoFile, error) {
	if len(objects) >= packFrom {
		return encodePack(objects)
	}
	files := make([]repoFile, len(objects))
	for i, o := range objects {
		content, err := contentOf(o)
		if err != nil {
			return nil, err
		}
		var compressed bytes.Buffer
		w := objfile.NewWriter(&compressed)
		if err := w.WriteHeader(o.Type(), o.Size()); err != nil {
			return nil, err
		}
		_, err = w.Write(content)
		if err := errors.Join(err, w.Close()); err != nil {
			return nil, err
		}
		files[i] = repoFile{loosePath(o.Hash()), compressed.Bytes()}
	}
	return files, nil
}

func encodePack(objects []plumbing.EncodedObject) ([]repoFile, error) {
	var p packer
	for _, o := range objects {
		if err := p.addWhole(o); err != nil {
			return nil, err
		}
	}
	return p.encode()
}
