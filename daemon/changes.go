package daemon

import (
	"slices"
	"sync"

	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/spec"
)

// changeTable is what the loop knows of the active changes, so that a save wakes only those that it concerns.
type changeTable struct {
	mutex sync.Mutex
	// byStateFile has each change under the name of its file in the local state.
	byStateFile map[string]knownChange
}

type knownChange struct {
	name      openspec.Name
	dependsOn []change.Key
	offer     spec.Digest
	// timesPutOff counts the steps in a row that found its files still being saved.
	timesPutOff int
}

func newChangeTable() *changeTable { return &changeTable{byStateFile: map[string]knownChange{}} }

func (t *changeTable) update(name openspec.Name, edit func(*knownChange)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	known := t.byStateFile[state.ChangeFile(name)]
	known.name = name
	edit(&known)
	t.byStateFile[state.ChangeFile(name)] = known
}

// beginStep has any spec or change wake a change until its step says which ones it has read.
func (t *changeTable) beginStep(name openspec.Name) (timesPutOff int) {
	t.update(name, func(known *knownChange) {
		known.dependsOn = []change.Key{change.AllSpecs, change.AllChanges}
		timesPutOff = known.timesPutOff
	})
	return timesPutOff
}

func (t *changeTable) putOff(name openspec.Name) {
	t.update(name, func(known *knownChange) { known.timesPutOff++ })
}

// endStep reports whether the step is news to the changes that build on its own.
func (t *changeTable) endStep(step change.Result) (isNews bool) {
	if step.Status != nil {
		t.update(step.Change, func(known *knownChange) {
			isNews = known.offer != step.Offer
			known.dependsOn, known.offer, known.timesPutOff = step.DependsOn, step.Offer, 0
		})
		return isNews
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	isNews = t.byStateFile[state.ChangeFile(step.Change)].offer != ""
	delete(t.byStateFile, state.ChangeFile(step.Change))
	return isNews
}

func (t *changeTable) withStateFile(file string) (openspec.Name, bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	known, isKnown := t.byStateFile[file]
	return known.name, isKnown
}

func (t *changeTable) dependingOn(folder change.Key) (names []openspec.Name) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, known := range t.byStateFile {
		if slices.ContainsFunc(known.dependsOn, folder.Overlaps) {
			names = append(names, known.name)
		}
	}
	return names
}
