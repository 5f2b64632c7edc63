package store

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
)

// markerFile is there in a working folder that is whole. Without it, a
// missing file has been lost, not deleted.
const markerFile = openspec.Dir + "/.specwatch-store"

const (
	manifestPrefix  = "specwatch/file/"
	manifestVersion = 1
)

// manifest is the row that stands for a file. The content is gzip in base64,
// which Engram has no reason to touch, in rows that are named by its path and hash. They
// are saved before the manifest, so a cut-off save leaves the old version whole.
type manifest struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
	Hash    string `json:"sha256"`
	Parts   int    `json:"parts"`
}

func (f manifest) key() string { return manifestPrefix + string(spec.DigestOf(f.Path)) }

func (f manifest) partKey(i int) string {
	return fmt.Sprintf("specwatch/part/%s/%.32s/%d-of-%d", spec.DigestOf(f.Path), f.Hash, i+1, f.Parts)
}

// deletionKey is the row that has the hash of a file when it was deleted. A copy that is only missing may have been lost.
func deletionKey(file string) string { return "specwatch/deleted/" + string(spec.DigestOf(file)) }

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// copyEntry is a file that Engram has.
type copyEntry struct {
	Hash string `json:"hash"`
	// Stamp is its size and time, to spare reading it again.
	Stamp string  `json:"stamp"`
	Row   int64   `json:"row"`
	Parts []int64 `json:"parts"`
}

// stampOf is "" for a file so fresh that another save could get the same time.
func stampOf(info fs.FileInfo) string {
	if time.Since(info.ModTime()).Abs() < 2*time.Second {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// scan compares the tree with the saved rows.
func (m *mirror) scan() (changed, missing []string) {
	present := map[string]bool{}
	m.Tree.Visit(openspec.Dir, func(name string, e fs.DirEntry) {
		file := openspec.Dir + "/" + name
		info, err := e.Info()
		entry, stamp := m.saved.Copies[file], ""
		if present[file] = true; err == nil {
			stamp = stampOf(info)
		}
		if stamp != "" && stamp == entry.Stamp {
			return
		}
		f, _ := m.Tree.Read(file, disk.MaxAttachment) // status reports what cannot be read
		if f.Data != nil && hashOf(shareable(m.Tree, file, f.Data)) != entry.Hash {
			changed = append(changed, file)
		} else if entry.Hash != "" {
			entry.Stamp = stamp
			m.saved.Copies[file] = entry
		}
	})
	return changed, slices.DeleteFunc(slices.Sorted(maps.Keys(m.saved.Copies)), func(file string) bool { return present[file] })
}

func (m *mirror) saveCopies(ctx context.Context) (err error) {
	changed, missing := m.scan()
	if len(changed)+len(missing) == 0 {
		return nil
	}
	// Before, in case we are cut off; and after, for a clone that has looked meanwhile.
	if err := m.nextEdition(ctx); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, m.nextEdition(ctx)) }()
	for i, file := range changed {
		diag.Progress{Done: i, Total: len(changed), Things: "files saved"}.Tell(ctx)
		if err := m.saveCopy(ctx, file); err != nil {
			return err
		}
	}
	// Deleting comes last, and only once it is clear that the whole folder is not on its way out.
	areDeleted := len(missing) > 0 && !m.moved(missing)
	if areDeleted {
		time.Sleep(300 * time.Millisecond)
		if _, still := m.scan(); !slices.Equal(still, missing) || !m.Tree.Exists(markerFile) {
			return nil
		}
	}
	for _, file := range missing {
		entry := m.saved.Copies[file]
		if areDeleted {
			if _, err := m.client.save(ctx, personal, deletionKey(file), entry.Hash); err != nil {
				return err
			}
		}
		if err := m.client.delete(ctx, append([]int64{entry.Row}, entry.Parts...)...); err != nil {
			return err
		}
		delete(m.saved.Copies, file)
	}
	return nil
}

// moved reports whether each missing file has only gone to the archive.
func (m *mirror) moved(missing []string) bool {
	archived := map[string]bool{}
	for file, entry := range m.saved.Copies {
		if strings.HasPrefix(file, openspec.ArchiveDir+"/") {
			archived[entry.Hash] = true
		}
	}
	return !slices.ContainsFunc(missing, func(file string) bool {
		return strings.HasPrefix(file, openspec.ArchiveDir+"/") || !archived[m.saved.Copies[file].Hash] && !strings.HasSuffix(file, "/"+openspec.ApprovalsFile)
	})
}

func (m *mirror) saveCopy(ctx context.Context, file string) error {
	f, err := m.Tree.Read(file, disk.MaxAttachment)
	if f.Data == nil {
		return err
	}
	data := shareable(m.Tree, file, f.Data)
	parts := slices.Collect(slices.Chunk(pack(data), m.saved.Room))
	record, ids := manifest{manifestVersion, file, hashOf(data), len(parts)}, []int64{}
	for i, part := range parts {
		saved, err := m.client.save(ctx, personal, record.partKey(i), string(part))
		if ids = append(ids, saved.ID); err != nil {
			return err
		}
	}
	text, _ := json.Marshal(record) // it escapes <, so a path cannot look private
	saved, err := m.client.save(ctx, personal, record.key(), string(text))
	if err != nil {
		return err
	}
	old := slices.DeleteFunc(m.saved.Copies[file].Parts, func(id int64) bool { return slices.Contains(ids, id) })
	m.saved.Copies[file] = copyEntry{Hash: record.Hash, Row: saved.ID, Parts: ids}
	return m.client.delete(ctx, old...)
}

func pack(data []byte) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, _ = zipper.Write(data) // a buffer takes everything
	_ = zipper.Close()
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes())
}
