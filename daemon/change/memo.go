package change

import (
	"slices"
	"sync"
	"time"

	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/merge"
)

// memo spares a server the work of showing the same changes again. It lasts until git has done anything or
// a step is taken. An operation that writes has a new one, so nothing that is saved rests on an earlier reading.
type memo struct {
	// past is nil outside git.
	past   *clone.Past
	merges merge.Memo

	archivesMutex sync.Mutex
	archives      []archivesRead
	// recent are the latest archived folders, as they were when the archive had that time.
	recent      []openspec.Name
	archiveTime time.Time
}

// archivesRead is what some archived folders say of some domains.
type archivesRead struct {
	folders  []openspec.Name
	domains  []merge.Domain
	archives []*merge.Archived
}

func newMemo(c *clone.Clone) *memo {
	if c == nil {
		return &memo{}
	}
	return &memo{past: c.Past()}
}

// sharedMemo is the one for operations that only read. Outside git, nothing says how long it would hold.
func (e *Engine) sharedMemo(c *clone.Clone) *memo {
	known := e.memo.Load()
	if c != nil && known != nil && known.past != nil && known.past.HoldsFor(c) {
		return known
	}
	fresh := newMemo(c)
	e.memo.Store(fresh)
	return fresh
}

// readPastArchives reads each folder of an earlier day once. One of today may yet be unarchived, edited and archived again.
func (r *Reader) readPastArchives(folders []openspec.Name, domains []merge.Domain) []*merge.Archived {
	today := time.Now().Format(time.DateOnly)
	var earlier, others []openspec.Name
	for _, folder := range folders {
		if date, _ := openspec.SplitDate(folder); date != "" && date < today {
			earlier = append(earlier, folder)
		} else {
			others = append(others, folder)
		}
	}
	read := func(folders []openspec.Name) []*merge.Archived {
		return r.Tree.ReadArchives(&r.engine.archives, folders, openspec.AmongDomains(domains...))
	}
	m := r.memo()
	m.archivesMutex.Lock()
	defer m.archivesMutex.Unlock()
	i := slices.IndexFunc(m.archives, func(known archivesRead) bool {
		return slices.Equal(known.folders, earlier) && slices.Equal(known.domains, domains)
	})
	if i < 0 {
		const mostKept = 8
		m.archives = append(m.archives[max(0, len(m.archives)-mostKept):], archivesRead{earlier, domains, read(earlier)})
		i = len(m.archives) - 1
	}
	return slices.Concat(m.archives[i].archives, read(others))
}

// recentFolders are the latest archived folders, which are all that status, validate and check look at.
func (r *Reader) recentFolders() []openspec.Name {
	const most = 200
	m := r.memo()
	m.archivesMutex.Lock()
	defer m.archivesMutex.Unlock()
	info, err := r.Tree.Stat(openspec.ArchiveDir)
	if err != nil {
		return nil // audit reports an archive that cannot be listed
	}
	if m.recent == nil || !info.ModTime().Equal(m.archiveTime) {
		folders, _ := r.Tree.Archives() // as above
		m.recent, m.archiveTime = folders[max(0, len(folders)-most):], info.ModTime()
	}
	return m.recent
}
