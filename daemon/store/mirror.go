package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// mirror keeps a tree in Engram, in up to two ways. Topics are the artifacts
// as text under the keys that Agent Teams Lite uses, for agents to read and
// write. Copies are every file byte for byte, less its private blocks, for when Engram is all there is.
type mirror struct {
	*Folder
	keepsCopies bool

	client *client
	// remote has the rows that agents see, by key, during a sync.
	remote map[string]observation
	saved  savedRows
	report Report
	// othersContext is what another tool's agent has noted of the project.
	othersContext string
}

// notes are texts that are not files of the tree, for other tools' agents to read.
type notes struct {
	context, registry string
	// describe says where a change stands. It may be nil.
	describe func(openspec.Name) string
}

const (
	savedRowsFile    = "engram.json"
	savedRowsVersion = 1
)

// savedRows is what is known to be in Engram. Unsaved work is whatever differs
// from it, so there is no queue to lose.
type savedRows struct {
	Version int `json:"version"`
	// For is the server and project; for any other, nothing is known.
	For spec.Digest `json:"for"`
	// Room is how many bytes a row holds; 0 until it has been measured.
	Room    int                   `json:"room"`
	Topics  map[string]topicEntry `json:"topics"`
	Copies  map[string]copyEntry  `json:"copies"`
	Edition edition               `json:"edition"`
	Failure string                `json:"failure,omitempty"`
	// AreCopiesRedacted is false for rows that were saved with their private blocks.
	AreCopiesRedacted bool `json:"redacted,omitempty"`
}

func (m *mirror) open() (stored []byte, err error) {
	m.saved = savedRows{}
	f, err := m.State.Read(savedRowsFile, 1<<30)
	_ = json.Unmarshal(f.Data, &m.saved) // one that is damaged only means saving everything again
	if m.saved.Version > savedRowsVersion {
		return nil, diag.Error(diag.NewerFormat, 0, "a newer specwatch wrote the local state "+savedRowsFile, "Upgrade specwatch.")
	}
	if own := spec.DigestOf(m.client.address(), m.client.project); m.saved.For != own || m.saved.Topics == nil || m.saved.Copies == nil {
		m.saved = savedRows{Version: savedRowsVersion, For: own, Topics: map[string]topicEntry{}, Copies: map[string]copyEntry{}}
	}
	if !m.saved.AreCopiesRedacted {
		// With no stamp, each file is read again, and its copy replaced if that has anything private.
		for file, entry := range m.saved.Copies {
			entry.Stamp = ""
			m.saved.Copies[file] = entry
		}
		m.saved.AreCopiesRedacted = true
	}
	return f.Data, err
}

// sync exchanges what has changed, and records how far it got.
func (m *mirror) sync(ctx context.Context, notes notes) error {
	stored, err := m.open()
	if err != nil {
		return err
	}
	err = m.exchange(ctx, notes)
	if errors.Is(err, errAltered) {
		m.saved.Room = 0 // a row may hold less than it did, if the server has been replaced
		err = m.exchange(ctx, notes)
	}
	m.saved.Failure = ""
	if err != nil {
		m.saved.Failure = err.Error()
	}
	data, _ := json.Marshal(m.saved) // plain maps always encode
	if slices.Equal(data, stored) {
		return err
	}
	return errors.Join(err, m.underLock(func() error { return m.State.Write(savedRowsFile, data) }))
}

func (m *mirror) exchange(ctx context.Context, notes notes) (err error) {
	m.remote, err = m.client.list(ctx, shared)
	if err == nil && m.saved.Room == 0 {
		m.saved.Room, err = m.client.measure(ctx)
	}
	if err == nil && m.keepsCopies {
		err = m.checkCopies(ctx)
	}
	if err != nil {
		return err
	}
	// A topic that cannot be saved must not keep the copies from being.
	if err = m.syncTopics(ctx); m.keepsCopies && (err == nil || errors.Is(err, errAltered)) {
		err = cmp.Or(m.saveCopies(ctx), err)
	}
	if err != nil {
		return err
	}
	return m.saveNotes(ctx, notes)
}

// unsaved lists what a sync has yet to save, and says why the last one failed, if it did.
func (m *mirror) unsaved() (paths []string, failure string) {
	if _, err := m.open(); err != nil {
		return nil, err.Error()
	}
	unsaved := map[string]bool{}
	if m.keepsCopies {
		changed, _ := m.scan()
		for _, file := range changed {
			unsaved[file] = true
		}
	}
	for _, t := range m.topics() {
		if text := t.read(m.Tree); text != "" && spec.DigestOf(text) != m.saved.Topics[t.key].Local {
			for _, file := range t.files(m.Tree) {
				unsaved[file] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(unsaved)), m.saved.Failure
}

// isFolderLost reports whether the working folder has to be brought back before it can be relied on.
func (m *mirror) isFolderLost() bool {
	if !m.keepsCopies || m.Tree.Exists(markerFile) {
		return false
	}
	_, err := m.open()
	return err != nil || len(m.saved.Copies) > 0
}

// keepBoth saves a version that must not replace a file beside that file, and says why.
func keepBoth(tree *openspec.Tree, file string, data []byte, why string) (diag.Problem, error) {
	other := openspec.OtherVersion(file, string(spec.DigestOf(string(data))))
	return diag.Warning(diag.OtherVersion, 0, why+", so that version is kept here", "Take what you need from it, then delete it.").In(other), tree.Write(other, data)
}
