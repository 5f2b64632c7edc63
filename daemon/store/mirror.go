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
	"specwatch/phases"
)

// mirror keeps a tree in Engram, in up to two ways. Topics are the artifacts
// as text under the keys that Agent Teams Lite uses, for agents to read and
// write. Copies are every file byte for byte, for when Engram is all there is.
type mirror struct {
	Place
	whole bool // it keeps copies too

	client *client
	// remote has the rows that agents see, by key, during a sync.
	remote map[string]observation
	ledger ledger
	report Report
}

const (
	ledgerFile    = "engram.json"
	ledgerVersion = 1
)

// ledger is what is known to be in Engram. Unsaved work is whatever differs
// from it, so there is no queue to lose.
type ledger struct {
	Version int `json:"version"`
	// For is the server and project; for any other, nothing is known.
	For phases.Digest `json:"for"`
	// Room is how many bytes a row holds; 0 until it has been measured.
	Room    int                   `json:"room"`
	Topics  map[string]topicEntry `json:"topics"`
	Copies  map[string]copyEntry  `json:"copies"`
	Edition edition               `json:"edition"`
	Failure string                `json:"failure,omitempty"`
}

func (m *mirror) open() (stored []byte, err error) {
	m.client, m.report, m.ledger = &client{Server: m.Server, project: m.Project}, Report{}, ledger{}
	f, err := m.State.Read(ledgerFile, 1<<30)
	_ = json.Unmarshal(f.Data, &m.ledger) // one that is damaged only means saving everything again
	if m.ledger.Version > ledgerVersion {
		return nil, diag.Error(diag.NewerFormat, 0, "a newer specwatch wrote the local state "+ledgerFile, "Upgrade specwatch.")
	}
	if own := phases.DigestOf(m.Server.address(), m.Project); m.ledger.For != own || m.ledger.Topics == nil || m.ledger.Copies == nil {
		m.ledger = ledger{Version: ledgerVersion, For: own, Topics: map[string]topicEntry{}, Copies: map[string]copyEntry{}}
	}
	return f.Data, err
}

func (m *mirror) Sync(ctx context.Context, notes Notes) (Report, error) {
	stored, err := m.open()
	if err != nil {
		return Report{}, err
	}
	// A row may hold less than it did, if the server has been replaced.
	if err = m.sync(ctx, notes); errors.Is(err, errAltered) {
		m.ledger.Room = 0
		err = m.sync(ctx, notes)
	}
	if m.ledger.Failure = ""; err != nil {
		m.ledger.Failure = err.Error()
	}
	if data, _ := json.Marshal(m.ledger); !slices.Equal(data, stored) { // plain maps always encode
		err = errors.Join(err, m.State.Write(ledgerFile, data))
	}
	return m.report, err
}

func (m *mirror) sync(ctx context.Context, notes Notes) (err error) {
	m.remote, err = m.client.list(ctx, shared)
	if err == nil && m.ledger.Room == 0 {
		m.ledger.Room, err = m.client.measure(ctx)
	}
	if err == nil && m.whole {
		err = m.checkCopies(ctx)
	}
	if err != nil {
		return err
	}
	// A topic that cannot be saved must not keep the copies from being.
	if err = m.syncTopics(ctx); m.whole && (err == nil || errors.Is(err, errAltered)) {
		err = cmp.Or(m.saveCopies(ctx), err)
	}
	if err != nil {
		return err
	}
	return m.saveNotes(ctx, notes)
}

func (m *mirror) Unsaved() (paths []string, why string) {
	if _, err := m.open(); err != nil {
		return nil, err.Error()
	}
	unsaved := map[string]bool{}
	if m.whole {
		changed, _ := m.scan()
		for _, file := range changed {
			unsaved[file] = true
		}
	}
	for _, t := range m.topics() {
		if text := t.read(m.Tree); text != "" && phases.DigestOf(text) != m.ledger.Topics[t.key].Local {
			for _, file := range t.files(m.Tree) {
				unsaved[file] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(unsaved)), m.ledger.Failure
}

func (m *mirror) Lost() bool {
	if !m.whole || m.Tree.Exists(markerFile) {
		return false
	}
	_, err := m.open()
	return err != nil || len(m.ledger.Copies) > 0
}

// keepBoth saves a version that must not replace a file beside that file, and says why.
func keepBoth(tree *openspec.Tree, file string, data []byte, why string) (diag.Problem, error) {
	other := openspec.OtherVersion(file, string(phases.DigestOf(string(data))))
	return diag.Warning(diag.OtherVersion, 0, why+", so that version is kept here", "Take what you need from it, then delete it.").In(other), tree.Write(other, data)
}
