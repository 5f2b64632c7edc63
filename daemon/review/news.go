package review

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/watcher"
)

// stamp stands for how things were at one moment, in this process or another.
type stamp int64

// news tells the open pages that something has changed. A page carries the
// stamp that it was made at, and loads itself again on hearing of another.
type news struct {
	watcher *watcher.Watcher

	mutex   sync.Mutex
	stamp   stamp
	changed chan struct{}
	// facts are what pages have shown that can end with no file being written, each with a test of whether it holds.
	facts map[string]func() bool
}

func newNews() *news {
	files := watcher.New(watcher.Options{Ceiling: time.Second / 2})
	return &news{watcher: files, stamp: stamp(time.Now().UnixNano()), changed: make(chan struct{}), facts: map[string]func() bool{}}
}

// follow watches a project's files and local state. saved hears of each change whose files have been saved.
func (n *news) follow(paths state.Paths, saved func(openspec.Name)) (stop func()) {
	stopFiles := n.watcher.Add(watcher.Tree{
		Root:  filepath.Join(paths.Files, openspec.Dir),
		Enter: func(dir string) bool { return !strings.HasPrefix(openspec.Dir+"/"+dir, openspec.ArchiveDir+"/") },
		Unit:  unitOf,
		Settled: func(unit watcher.Unit) {
			n.tell()
			if name := openspec.Name(unit); name.Valid() {
				saved(name)
			}
		},
	})
	stopState := n.watcher.Add(watcher.Tree{
		Root:    paths.StateDir(),
		Enter:   func(dir string) bool { return dir == state.ChangesDir },
		Unit:    unitOf,
		Settled: func(watcher.Unit) { n.tell() },
	})
	return func() {
		stopFiles()
		stopState()
	}
}

// unitOf gives a change's name for its files, and one unit for all others.
func unitOf(file string) (watcher.Unit, bool) {
	const others = "."
	counts := !openspec.Litter(path.Base(file)) && !strings.HasSuffix(file, "lock")
	if parts := strings.Split(file, "/"); len(parts) > 2 && openspec.Dir+"/"+parts[0] == openspec.ChangesDir {
		return watcher.Unit(parts[1]), counts
	}
	return others, counts
}

func (n *news) tell() {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	close(n.changed)
	n.stamp, n.changed = n.stamp+1, make(chan struct{})
}

func (n *news) latest() (stamp, <-chan struct{}) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.stamp, n.changed
}

// recheck has a fact tested while any page is open. An earlier fact with that key stays until it has been found false.
func (n *news) recheck(key string, holds func() bool) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.facts[key] == nil {
		n.facts[key] = holds
	}
}

func (n *news) testFacts() {
	n.mutex.Lock()
	facts := maps.Clone(n.facts)
	n.mutex.Unlock()
	for key, holds := range facts {
		if !holds() {
			n.mutex.Lock()
			delete(n.facts, key)
			n.mutex.Unlock()
			n.tell()
		}
	}
}

// stream sends each new stamp as a server-sent event.
func (n *news) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	ticks := time.Tick(time.Second)
	for {
		stamp, changed := n.latest()
		_, err := fmt.Fprintf(w, "retry: 1000\ndata: %d\n\n", stamp)
		if err != nil || http.NewResponseController(w).Flush() != nil || !n.await(r.Context(), changed, ticks) {
			return
		}
	}
}

// await reports whether there was news before ctx ended.
func (n *news) await(ctx context.Context, changed <-chan struct{}, ticks <-chan time.Time) bool {
	for {
		select {
		case <-changed:
			return true
		case <-ctx.Done():
			return false
		case <-ticks:
			n.testFacts()
		}
	}
}
