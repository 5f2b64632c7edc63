package store_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"specwatch/daemon/state"
	"specwatch/daemon/store"
	"specwatch/openspec/diag"
)

const proposalKey = "sdd/longer-hold/proposal"

type row struct {
	ID      int    `json:"id"`
	Key     string `json:"topic_key"`
	Scope   string `json:"scope"`
	Content string `json:"content"`
	Tool    string `json:"tool_name"`
	Updated string `json:"updated_at"`
}

// engram stands in for Engram, for one project.
type engram struct {
	down  atomic.Bool
	mutex sync.Mutex
	// rows holds the row with the ID n at n-1. A deleted one is zero.
	rows []row
}

// withEngram makes a project in a store that syncs with a stand-in.
func withEngram(t *testing.T, mode state.StoreMode) (state.Project, *engram) {
	t.Helper()
	project, e := newProject(t), &engram{}
	server := httptest.NewServer(e)
	t.Cleanup(server.Close)
	write(t, project.User.Config, state.SettingsFile, "engram:\n  url: "+server.URL+"\n")
	if got := project.User.Settings().Engram.URL; got != server.URL {
		t.Fatalf("the settings have Engram at %q, and not at the stand-in", got)
	}
	must(t, project.SaveStoreLocation(state.StoreLocation{Chosen: mode, Current: mode}))
	return project, e
}

func (e *engram) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if e.down.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	_ = json.NewEncoder(w).Encode(e.answer(r))
}

func (e *engram) answer(r *http.Request) any {
	if r.URL.Path == "/observations" {
		var posted row
		_ = json.NewDecoder(r.Body).Decode(&posted)
		return e.save(posted)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	id, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/observations/"))
	switch {
	case r.URL.Path == "/observations/recent":
		return slices.DeleteFunc(slices.Clone(e.rows), func(other row) bool { return other.Scope != r.FormValue("scope") })
	case r.Method == http.MethodGet:
		return e.rows[id-1]
	case r.Method == http.MethodDelete:
		e.rows[id-1] = row{}
	}
	return struct{}{}
}

func (e *engram) save(saved row) row {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	saved.ID = 1 + slices.IndexFunc(e.rows, func(other row) bool { return other.Key == saved.Key })
	if saved.ID == 0 {
		e.rows = append(e.rows, row{})
		saved.ID = len(e.rows)
	}
	saved.Updated = time.Now().UTC().Format(time.DateTime)
	e.rows[saved.ID-1] = saved
	return saved
}

func (e *engram) saveAsAgent(key, content string) {
	e.save(row{Key: key, Scope: "project", Content: content})
}

func (e *engram) content(key string) string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, saved := range e.rows {
		if saved.Key == key {
			return saved.Content
		}
	}
	return ""
}

func syncOnce(t *testing.T, project state.Project) store.Report {
	t.Helper()
	report, err := open(t, project).Sync(t.Context(), nil)
	must(t, err)
	return report
}

func TestSyncCarriesEditsBothWays(t *testing.T) {
	project, e := withEngram(t, state.HybridStore)
	write(t, project.Root, proposal, "Ours\n")
	syncOnce(t, project)
	equal(t, "the row", e.content(proposalKey), "Ours")

	e.saveAsAgent(proposalKey, "Theirs")
	equal(t, "the events", syncOnce(t, project).Events, []string{"took " + proposalKey + " from Engram"})
	equal(t, "the file", read(t, project.Root, proposal), "Theirs\n")
	equal(t, "a third sync has nothing to tell", syncOnce(t, project).IsEmpty(), true)
}

func TestSyncKeepsBothVersionsOfAFileEditedOnBothSides(t *testing.T) {
	project, e := withEngram(t, state.HybridStore)
	write(t, project.Root, proposal, "Ours\n")
	e.saveAsAgent(proposalKey, "Theirs")
	problems := syncOnce(t, project).Problems
	if len(problems) != 1 || problems[0].Code != diag.OtherVersion {
		t.Fatalf("got %+v, want a warning of the other version", problems)
	}
	equal(t, "the file", read(t, project.Root, proposal), "Ours\n")
	equal(t, "the other version", read(t, project.Root, problems[0].File), "Theirs\n")
}

func TestFilesAreUnsavedUntilEngramAnswers(t *testing.T) {
	project, e := withEngram(t, state.HybridStore)
	write(t, project.Root, proposal, "Ours\n")
	e.down.Store(true)
	if _, err := open(t, project).Sync(t.Context(), nil); err == nil {
		t.Error("the sync has not failed")
	}
	files, problems := open(t, project).Unsaved()
	equal(t, "unsaved", files, []string{proposal})
	equal(t, "the problems", codesOf(problems), []diag.Code{diag.StoreDown})

	e.down.Store(false)
	syncOnce(t, project)
	files, problems = open(t, project).Unsaved()
	equal(t, "unsaved afterwards", files, nil)
	equal(t, "the problems afterwards", codesOf(problems), nil)
}

func TestALostWorkingFolderComesBackByteForByte(t *testing.T) {
	const text = "\r\n  Ours, as it is\r\n"
	project, e := withEngram(t, state.EngramStore)
	files := project.Paths().Files
	write(t, files, proposal, text)
	syncOnce(t, project)
	must(t, os.RemoveAll(files))

	e.down.Store(true)
	folder := open(t, project)
	folder.BringBackIfLost(t.Context())
	equal(t, "lost while Engram is down", codesOf(folder.Lost), []diag.Code{diag.StoreLost})

	e.down.Store(false)
	folder = open(t, project)
	folder.BringBackIfLost(t.Context())
	equal(t, "lost afterwards", codesOf(folder.Lost), nil)
	equal(t, "the file", read(t, files, proposal), text)
}

// isWaitingForTheProjectsLock reports whether any goroutine is. The kernel has no portable way to tell.
func isWaitingForTheProjectsLock() bool {
	stacks := make([]byte, 1<<20)
	return strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "state.Project.Lock(")
}

func TestSyncWritesAFileOnlyUnderTheProjectsLock(t *testing.T) {
	// With no config, the file is the first thing that the sync writes.
	for name, prepare := range map[string]func(*testing.T) state.Project{
		"an agent's text": func(t *testing.T) state.Project {
			project, e := withEngram(t, state.HybridStore)
			e.saveAsAgent(proposalKey, "Text")
			return project
		},
		"a lost file": func(t *testing.T) state.Project {
			project, _ := withEngram(t, state.EngramStore)
			write(t, project.Paths().Files, proposal, "Text\n")
			syncOnce(t, project)
			must(t, os.RemoveAll(project.Paths().Files))
			return project
		},
	} {
		t.Run(name, func(t *testing.T) {
			project := prepare(t)
			folder := open(t, project)
			_, held, err := project.Lock()
			must(t, err)
			defer held.Release()
			done := make(chan error, 1)
			go func() {
				_, err := folder.Sync(t.Context(), nil)
				done <- err
			}()
			for !isWaitingForTheProjectsLock() {
				select {
				case err := <-done:
					t.Fatalf("the sync has ended without the lock: %v", err)
				case <-time.After(time.Millisecond):
				}
			}
			equal(t, "written while the lock is held", state.Exists(filepath.Join(folder.Files, proposal)), false)
			held.Release()
			must(t, <-done)
			equal(t, "the file", read(t, folder.Files, proposal), "Text\n")
		})
	}
}
