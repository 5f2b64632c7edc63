package review

import (
	"fmt"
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

// news counts the times that files have changed. A page carries the count
// that it was made at, and loads itself again on hearing of another.
type news struct {
	watcher *watcher.Watcher

	mu      sync.Mutex
	count   int
	changed chan struct{}

	followedMutex sync.Mutex
	followed      map[string]bool
}

func newNews() *news {
	// The ceiling is the pace of a live log.
	files := watcher.New(watcher.Options{Ceiling: time.Second / 2})
	return &news{watcher: files, changed: make(chan struct{}), followed: map[string]bool{}}
}

// follow watches a project's files and local state, wherever its store has them now.
// saved hears of each change whose files have been saved.
func (n *news) follow(paths state.Paths, saved func(openspec.Name)) {
	n.watch(watcher.Tree{
		Root:  filepath.Join(paths.Files, openspec.Dir),
		Enter: func(dir string) bool { return openspec.Dir+"/"+dir != openspec.ArchiveDir },
		Unit:  unitOf,
		Settled: func(unit watcher.Unit) {
			n.tell(unit)
			if name := openspec.Name(unit); name.Valid() {
				saved(name)
			}
		},
	})
	n.watch(watcher.Tree{
		Root:    paths.StateDir(),
		Enter:   func(dir string) bool { return dir == state.ChangesDir || dir == state.LogsDir },
		Unit:    unitOf,
		Settled: n.tell,
	})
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

func (n *news) watch(tree watcher.Tree) {
	n.followedMutex.Lock()
	defer n.followedMutex.Unlock()
	if !n.followed[tree.Root] {
		n.followed[tree.Root] = true
		n.watcher.Add(tree)
	}
}

func (n *news) tell(watcher.Unit) {
	n.mu.Lock()
	defer n.mu.Unlock()
	close(n.changed)
	n.count, n.changed = n.count+1, make(chan struct{})
}

func (n *news) latest() (count int, changed <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.count, n.changed
}

// stream sends the count as server-sent events.
func (n *news) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		count, changed := n.latest()
		if _, err := fmt.Fprintf(w, "data: %d\n\n", count); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}
