package store

import (
	"context"
	"path"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
)

// topicEntry is a topic as it was at its last sync.
type topicEntry struct {
	Local  spec.Digest `json:"local"`  // our text
	Remote spec.Digest `json:"remote"` // the text of its rows
	// Updated is the first row's time. An earlier one means that Engram has been put back.
	Updated string `json:"updated"`
	// Change is set while the topic is an active change's.
	Change openspec.Name `json:"change,omitempty"`
}

// isNews reports whether someone else has saved the key since we last saw it.
func (m *mirror) isNews(key string) bool {
	text, ours := m.joined(key)
	row, entry := m.remote[key], m.saved.Topics[key]
	return row.Key != "" && !ours && spec.DigestOf(text) != entry.Remote && row.Updated >= entry.Updated
}

// predatesArchive reports whether a row is left from an archived change.
func (m *mirror) predatesArchive(key string) bool {
	return m.remote[key].Updated <= m.remote[path.Dir(key)+"/"+archiveReport].Updated
}

func (m *mirror) syncTopics(ctx context.Context) error {
	active := map[string]bool{}
	topics := m.topics()
	for i, t := range topics {
		diag.Progress{Done: i, Total: len(topics), Things: "artifacts synced"}.Tell(ctx)
		if err := m.syncTopic(ctx, t); err != nil {
			return err
		}
		active[t.key] = t.change() != ""
	}
	for key, entry := range m.saved.Topics {
		if entry.Change == "" || active[key] {
			continue
		}
		entry.Change = ""
		if m.saved.Topics[key] = entry; m.remote[path.Dir(key)+"/"+stateKey].ours() {
			if err := m.drop(ctx, path.Dir(key)+"/"+stateKey); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *mirror) syncTopic(ctx context.Context, t topic) (err error) {
	row, entry, text := m.remote[t.key], m.saved.Topics[t.key], t.read(m.Tree)
	// An earlier change of this name may have left rows that the new one has nothing for yet.
	if text == "" && !t.sealed && m.predatesArchive(t.key) {
		if row.ours() && t.file != openspec.ArchiveReportFile {
			return m.drop(ctx, t.key)
		}
		return nil
	}
	if m.isNews(t.key) && !t.sealed {
		theirs, _ := m.joined(t.key)
		editedHere := text != "" && spec.DigestOf(text) != entry.Local
		taken := false
		err := m.underLock(func() (err error) {
			taken, err = m.take(t, text, theirs, editedHere)
			return err
		})
		if err != nil {
			return err
		}
		if entry.Local, entry.Remote, entry.Updated = "", spec.DigestOf(theirs), row.Updated; taken {
			text = t.read(m.Tree)
			entry.Local = spec.DigestOf(text)
		}
		m.saved.Topics[t.key] = entry
	}
	if text == "" {
		return nil
	}
	if spec.DigestOf(text) != entry.Local || row.Key == "" || row.Updated < entry.Updated {
		if err = m.saveText(ctx, t.key, redactorFor(m.Tree, t.dir+"/"+t.file)(text)); err == nil {
			entry.Local = spec.DigestOf(text)
		}
		// Our own text, even damaged or half saved, must not come back as someone's news.
		saved, _ := m.joined(t.key)
		entry.Remote, entry.Updated = spec.DigestOf(saved), m.remote[t.key].Updated
	}
	entry.Change = t.change()
	m.saved.Topics[t.key] = entry
	return err
}

// take brings in what someone else has saved. A damaged text never replaces a
// good one, and neither does one that was edited at the same time.
func (m *mirror) take(t topic, ours, theirs string, editedHere bool) (taken bool, err error) {
	theirs = spec.Normalize(theirs)
	texts, fits := t.split(m.Tree, theirs)
	why := ""
	switch {
	case theirs == redact(ours):
		return true, nil
	case strings.HasSuffix(theirs, cutMark):
		why = "what an agent saved as " + t.key + " was cut short by Engram"
	case redact(ours) != ours:
		why = "what an agent saved as " + t.key + " lacks the private parts"
	case editedHere:
		why = t.key + " was edited in Engram and here at the same time"
	case !fits:
		why = "what an agent saved as " + t.key + " does not say which delta is which"
	}
	if why != "" {
		problem, err := keepBoth(m.Tree, t.dir+"/"+t.file, []byte(theirs+"\n"), why)
		m.report.Problems = append(m.report.Problems, problem)
		return false, err
	}
	// A save that comes in between is met at the next sync, as an edit on both sides.
	old := map[string][]byte{}
	for file := range texts {
		f, _ := m.Tree.Read(file, disk.MaxParsed) // Swap fails on one that cannot be read
		old[file] = f.Data
	}
	if t.read(m.Tree) != ours {
		return false, disk.ErrChanged
	}
	for file, text := range texts {
		if err = m.Tree.MakeDir(path.Dir(file)); err == nil {
			err = m.Tree.Swap(file, old[file], []byte(text+"\n"))
		}
		if err != nil {
			return false, err
		}
	}
	m.report.Events = append(m.report.Events, "took "+t.key+" from Engram")
	return true, nil
}

// saveNotes writes the rows that are no files. One that another tool has written is left to that tool.
func (m *mirror) saveNotes(ctx context.Context, notes notes) error {
	projectKey := "sdd-init/" + keyPart(m.client.project)
	if row := m.remote[projectKey]; row.Key != "" && !row.ours() {
		m.othersContext = row.Content
	}
	texts := map[string]string{projectKey: notes.context, "skill-registry": notes.registry}
	names, _ := m.Tree.Changes() // a folder that cannot be listed is reported by status
	for _, name := range names {
		if notes.describe != nil {
			texts[changeKey(name, stateKey)] = notes.describe(name)
		}
	}
	for key, text := range texts {
		if row := m.remote[key]; strings.TrimSpace(text) != "" && (row.Key == "" || row.ours()) {
			if err := m.saveText(ctx, key, strings.TrimSpace(text)); err != nil {
				return err
			}
		}
	}
	return nil
}
