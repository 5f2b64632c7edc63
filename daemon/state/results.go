package state

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases/evidence"
)

// The results of the latest runs are files of their own, named by their content, since they can be large and are seldom needed.

const (
	resultsDir = "results"
	maxResults = 100
)

func resultsFile(id spec.Digest) string { return resultsDir + "/" + spec.Slug(string(id)) + ".json" }

// SaveResults keeps a run's results, and gives their ID. With none, that is "".
func (p Paths) SaveResults(results evidence.Results) (spec.Digest, error) {
	if results.IsEmpty() {
		return "", nil
	}
	// Runners report tests in the order in which they end.
	slices.SortFunc(results.Tests, evidence.Test.Compare)
	slices.Sort(results.Broken)
	data, err := json.Marshal(versioned[evidence.Results]{formatVersion, results})
	if err != nil {
		return "", err
	}
	id := spec.DigestOf(string(data))
	p.removeOldResults()
	return id, p.StateDisk().Write(resultsFile(id), data)
}

func (p Paths) removeOldResults() {
	dir := filepath.Join(p.StateDir(), resultsDir)
	entries, _ := os.ReadDir(dir) // then none is removed
	if len(entries) < maxResults {
		return
	}
	saved := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			saved[entry.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return saved[b.Name()].Compare(saved[a.Name()]) })
	for _, old := range entries[maxResults-1:] {
		_ = os.Remove(filepath.Join(dir, old.Name()))
	}
}

// Results reads them again, and reports whether they are still there.
func (p Paths) Results(id spec.Digest) (evidence.Results, bool) {
	if id == "" {
		return evidence.Results{}, true
	}
	const largest = 16 * disk.MaxAttachment
	file, _ := p.StateDisk().Read(resultsFile(id), largest) // then the commands run again
	results, _ := decode[evidence.Results](resultsFile(id), file.Data)
	return results, !results.IsEmpty()
}

// TraceRun is the last run of the commands for specwatch trace.
type TraceRun struct {
	At      time.Time   `json:"at"`
	Results spec.Digest `json:"results,omitempty"`
	// Archives are the archived changes that there were then. A later one's tests cannot be among its results.
	Archives []openspec.Name `json:"archives"`
	Failure  string          `json:"failure,omitempty"`
	Notes    []string        `json:"notes,omitempty"`
	Log      string          `json:"log"`
}

// TraceFile has it, in the local state.
const TraceFile = "trace.json"
