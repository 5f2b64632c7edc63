package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

func (f manifest) unpack(rows map[string]observation) (data []byte, ids []int64, err error) {
	var text strings.Builder
	for i := range min(f.Parts, len(rows)) {
		text.WriteString(rows[f.partKey(i)].Content)
		ids = append(ids, rows[f.partKey(i)].ID)
	}
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text.String())))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(zipped, disk.MaxAttachment))
	}
	if err == nil && hashOf(data) != f.Hash {
		err = errAltered
	}
	return data, ids, err
}

const editionKey = "specwatch/edition"

// edition is a row that changes whenever anyone saves copies, so that one
// request tells whether the saved rows are still true. Later ones sort later.
type edition struct {
	Row  int64  `json:"row"`
	Text string `json:"text"`
}

func (m *mirror) nextEdition(ctx context.Context) error {
	var last int64
	_, _ = fmt.Sscanf(m.saved.Edition.Text, "%d", &last) // there may be none; another clone's clock may be ahead
	saved, err := m.client.save(ctx, personal, editionKey, fmt.Sprintf("%020d %s", max(time.Now().UnixNano(), last+1), rand.Text()))
	if err == nil {
		m.saved.Edition = edition{saved.ID, saved.Content}
	}
	return err
}

// checkCopies reads all the copies if the working folder has been lost, if another
// clone has saved, or if Engram has been wiped or put back to an older state.
func (m *mirror) checkCopies(ctx context.Context) error {
	if known := m.saved.Edition; known.Row != 0 && m.Tree.Exists(markerFile) {
		row, err := get[observation](ctx, m.client, fmt.Sprint("/observations/", known.Row))
		if err == nil && row.Content == known.Text || err != nil && !errors.Is(err, errMissing) {
			return err
		}
	}
	rows, err := m.client.list(ctx, personal)
	if err != nil {
		return err
	}
	r := rebuild{mirror: m, rows: rows, found: map[string]copyEntry{}, lost: !m.Tree.Exists(markerFile), newer: rows[editionKey].Content > m.saved.Edition.Text}
	if err := m.underLock(r.run); err != nil {
		return err
	}
	if m.saved.Copies, m.saved.Edition = r.found, (edition{rows[editionKey].ID, rows[editionKey].Content}); m.saved.Edition.Row == 0 {
		return m.nextEdition(ctx)
	}
	return nil
}

// rebuild joins Engram's copies with the working folder. The saved rows say what both had.
type rebuild struct {
	*mirror
	rows  map[string]observation
	found map[string]copyEntry
	// lost is set where the folder has been, and newer where Engram has moved on from the saved rows, not back.
	lost, newer bool
	brought     []string
}

func (r *rebuild) run() error {
	for key, row := range r.rows {
		if !strings.HasPrefix(key, manifestPrefix) {
			continue
		}
		if err := r.take(row); err != nil {
			return err
		}
	}
	return r.finish()
}

func (r *rebuild) take(row observation) error {
	var record manifest
	if _ = json.Unmarshal([]byte(row.Content), &record); record.Version > manifestVersion { // a garbled one has no path
		return diag.Error(diag.NewerFormat, 0, "a newer specwatch saved this project in Engram", "Upgrade specwatch.")
	}
	file := record.Path
	data, ids, err := record.unpack(r.rows)
	if err != nil || !fs.ValidPath(file) || !strings.HasPrefix(file, openspec.Dir+"/") {
		if !r.Tree.Exists(file) {
			r.report.Problems = append(r.report.Problems, diag.Warning(diag.DamagedCopy, 0, "the copy in Engram is damaged, so it was not brought back", "specwatch restore may have it.").In(file))
		}
		return nil
	}
	known := r.saved.Copies[file]
	r.found[file] = copyEntry{Hash: record.Hash, Row: row.ID, Parts: ids}
	now, _ := r.Tree.Read(file, disk.MaxAttachment) // one that cannot be read is kept beside the copy
	switch {
	case r.isCopyOf(file, now.Data, record.Hash), !r.lost && (known.Hash == record.Hash || !r.newer):
		return nil
	case !r.Tree.Exists(file):
		r.brought = append(r.brought, file)
		return r.Tree.Write(file, r.withPrivateParts(file, data))
	case r.newer && r.isCopyOf(file, now.Data, known.Hash) && (isOurs(file) || bytes.Equal(shareable(r.Tree, file, now.Data), now.Data)):
		r.brought = append(r.brought, file)
		return r.Tree.Swap(file, now.Data, data)
	}
	problem, err := keepBoth(r.Tree, file, data, "Engram has another version of "+file)
	r.report.Problems = append(r.report.Problems, problem)
	return err
}

// isCopyOf reports whether a hash is that of a file's content, with its private parts or without.
func (r *rebuild) isCopyOf(file string, data []byte, hash string) bool {
	return data != nil && (hashOf(data) == hash || hashOf(shareable(r.Tree, file, data)) == hash)
}

// withPrivateParts gives the history's version of a file, if the copy is that one redacted.
func (r *rebuild) withPrivateParts(file string, data []byte) []byte {
	if !strings.Contains(disk.Decode(data), redacted) {
		return data
	}
	head, _ := r.History.Head() // without a history, there is only the copy
	if whole, _, _ := r.History.File(head, file); r.isCopyOf(file, whole, hashOf(data)) {
		return whole
	}
	return data
}

// finish deals with the files that Engram no longer has. They are saved again,
// unless they are as they were and another clone has deleted them or archived their change.
func (r *rebuild) finish() error {
	archived, gone := map[openspec.Name]string{}, 0
	for _, file := range r.brought {
		if dir, name := path.Split(file); name == openspec.ArchiveReportFile && strings.HasPrefix(dir, openspec.ArchiveDir+"/") {
			_, change := openspec.SplitDate(openspec.Name(path.Base(dir)))
			archived[change] = dir
		}
	}
	for file, known := range r.saved.Copies {
		if _, kept := r.found[file]; kept {
			continue
		}
		name := changeOf(file)
		isDeleted := r.newer && r.rows[deletionKey(file)].Content == known.Hash
		switch now, _ := r.Tree.Read(file, disk.MaxAttachment); {
		case now.Data == nil && r.lost && archived[name] == "" && !isDeleted:
			gone++
		case (archived[name] != "" || isDeleted) && r.isCopyOf(file, now.Data, known.Hash):
			if err := r.remove(file, now.Data, archived[name]); err != nil {
				return err
			}
			if name != "" {
				r.Tree.Prune(name.Dir())
			}
		}
	}
	if gone > 0 || r.lost && !r.newer && r.rows[editionKey].Content != r.saved.Edition.Text {
		r.report.Problems = append(r.report.Problems, diag.Warning(diag.StoreBehind, 0, "the working folder was lost, and Engram does not have all that was saved in it",
			"specwatch log lists what the history has, and specwatch restore brings it back."))
	}
	if len(r.brought) > 0 {
		r.report.Events = append(r.report.Events, fmt.Sprintf("files brought back from Engram: %d", len(r.brought)))
	}
	return errors.Join(r.Tree.Prepare(), r.Tree.Write(markerFile, []byte("This folder is kept in Engram.\n")))
}

// remove deletes a file that another clone has deleted, or archived into a folder. That clone has never
// seen its private parts, so they go into the archived file, or else are kept beside where it was.
func (r *rebuild) remove(file string, data []byte, archivedIn string) (err error) {
	public := shareable(r.Tree, file, data)
	moved := archivedIn + strings.TrimPrefix(file, changeOf(file).Dir()+"/")
	switch {
	case isOurs(file) || bytes.Equal(public, data):
	case archivedIn != "" && r.Tree.Expect(moved, data) == nil:
	case archivedIn != "" && r.Tree.Expect(moved, public) == nil:
		err = r.Tree.Swap(moved, public, data)
	default:
		var problem diag.Problem
		problem, err = keepBoth(r.Tree, file, data, "another clone has deleted "+file+", which had private parts here")
		r.report.Problems = append(r.report.Problems, problem)
	}
	if err != nil {
		return err
	}
	return r.Tree.Swap(file, data, nil)
}
