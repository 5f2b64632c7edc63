package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type row struct {
	ID      int    `json:"id"`
	Session string `json:"session_id"`
	Type    string `json:"type"`
	Title   string `json:"title"`
	Content string `json:"content"`
	Tool    string `json:"tool_name"`
	Project string `json:"project"`
	Scope   string `json:"scope"`
	Key     string `json:"topic_key"`
	Updated string `json:"updated_at"`
}

// fakeEngram cuts, trims and redacts as Engram 1.7 does, and is now and then as busy. It is as strict about projects as Engram 3.
func fakeEngram() http.Handler {
	var mu sync.Mutex
	rows, sessions, byKey, last := map[int]row{}, map[string]string{}, map[[3]string]int{}, 0
	private := regexp.MustCompile(`(?is)<private>.*?</private>`)
	mux, calls := http.NewServeMux(), 0
	handle := func(pattern string, answer func(in row, id int, query url.Values) (any, int)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if calls++; calls%500 == 5 {
				http.Error(w, "database is locked", http.StatusInternalServerError)
				return
			}
			var in struct {
				row
				ID string `json:"id"`
			}
			_ = json.NewDecoder(r.Body).Decode(&in)
			in.Session = cmp.Or(in.ID, in.Session, r.PathValue("id"))
			id, _ := strconv.Atoi(r.PathValue("id"))
			out, status := answer(in.row, id, r.URL.Query())
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(out)
		})
	}
	found := map[bool]int{true: http.StatusOK, false: http.StatusNotFound}
	handle("POST /sessions", func(in row, _ int, _ url.Values) (any, int) {
		if sessions[in.Session] == "ended" {
			return nil, http.StatusConflict
		}
		sessions[in.Session] = cmp.Or(sessions[in.Session], in.Project)
		return struct{}{}, http.StatusCreated
	})
	handle("POST /sessions/{id}/end", func(in row, _ int, _ url.Values) (any, int) {
		sessions[in.Session] = "ended"
		return struct{}{}, http.StatusOK
	})
	handle("POST /observations", func(in row, _ int, _ url.Values) (any, int) {
		if sessions[in.Session] != in.Project || in.Content == "" {
			return nil, http.StatusBadRequest
		}
		if in.Content = strings.TrimSpace(private.ReplaceAllString(in.Content, "[REDACTED]")); len(in.Content) > 2000 {
			in.Content = in.Content[:2000] + "... [truncated]"
		}
		in.Key, in.Updated = strings.ToLower(in.Key[:min(len(in.Key), 120)]), time.Now().UTC().Format(time.DateTime)
		key := [3]string{in.Project, in.Scope, in.Key}
		if _, there := rows[byKey[key]]; !there {
			last++
			byKey[key] = last
		}
		in.ID = byKey[key]
		rows[in.ID] = in
		return map[string]int{"id": in.ID}, http.StatusCreated
	})
	handle("GET /observations/recent", func(_ row, _ int, query url.Values) (any, int) {
		if !slices.ContainsFunc(slices.Collect(maps.Values(rows)), func(r row) bool { return r.Project == query.Get("project") }) {
			return map[string]string{"code": "unknown_project"}, http.StatusNotFound
		}
		var all []row
		for _, r := range rows {
			if r.Project == query.Get("project") && r.Scope == query.Get("scope") {
				all = append(all, r)
			}
		}
		return all, http.StatusOK
	})
	handle("GET /observations/{id}", func(_ row, id int, _ url.Values) (any, int) { return rows[id], found[rows[id].ID != 0] })
	handle("DELETE /observations/{id}", func(_ row, id int, query url.Values) (any, int) {
		if rows[id].ID != 0 && rows[id].Project != query.Get("expected_project") {
			return nil, http.StatusBadRequest
		}
		delete(rows, id)
		return struct{}{}, http.StatusOK
	})
	return mux
}

// engram is the server that a workspace is set up with. It wants a token, and can be taken down.
type engram struct {
	*workspace
	url, project string
	down         atomic.Bool
}

// withEngram uses the stand-in, or the real Engram at $SPECWATCH_TEST_ENGRAM.
func (w *workspace) withEngram() *engram {
	// The project's name in Engram is its folder's, and a real server outlives the test.
	root := filepath.Join(filepath.Dir(w.root), fmt.Sprint("shop-", time.Now().UnixNano()))
	w.must(os.Rename(w.root, root))
	w.root = root
	e, behind := &engram{workspace: w, project: filepath.Base(root)}, fakeEngram()
	if address := os.Getenv("SPECWATCH_TEST_ENGRAM"); address != "" {
		target, err := url.Parse(address)
		w.must(err)
		behind = httputil.NewSingleHostReverseProxy(target)
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer secret":
			out.WriteHeader(http.StatusUnauthorized)
		case e.down.Load():
			panic(http.ErrAbortHandler)
		default:
			behind.ServeHTTP(out, r)
		}
	}))
	w.Cleanup(server.Close)
	e.url = server.URL
	w.put("../home/.config/specwatch/config.yaml", "engram:\n  url: "+e.url+"\n  token: secret\n")
	return e
}

func ask[Out, In any](e *engram, method, path string, in In) (out Out) {
	body, err := json.Marshal(in)
	e.must(err)
	request, err := http.NewRequest(method, e.url+path, bytes.NewReader(body))
	e.must(err)
	request.Header.Set("Authorization", "Bearer secret")
	response, err := http.DefaultClient.Do(request)
	e.must(err)
	defer response.Body.Close()
	if response.StatusCode == http.StatusInternalServerError {
		return ask[Out](e, method, path, in)
	}
	if response.StatusCode != http.StatusNotFound {
		e.must(json.NewDecoder(response.Body).Decode(&out))
	}
	return out
}

// save does what an Agent Teams Lite agent does.
func (e *engram) save(key, content string) {
	ask[struct{}](e, http.MethodPost, "/sessions", map[string]string{"id": "agent-" + e.project, "project": e.project})
	ask[struct{}](e, http.MethodPost, "/observations", row{Session: "agent-" + e.project, Type: "architecture", Title: key, Key: key, Content: content, Project: e.project, Scope: "project"})
}

// topics gives the rows that an agent can find, by key.
func (e *engram) topics() map[string]string {
	contents := map[string]string{}
	for _, r := range e.rowsIn("project") {
		contents[r.Key] = r.Content
	}
	return contents
}

func (e *engram) rowsIn(scope string) []row {
	return ask[[]row](e, http.MethodGet, "/observations/recent?limit=100000&scope="+scope+"&project="+e.project, 0)
}
