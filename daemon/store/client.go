package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"specwatch/daemon/state"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

func (c *client) address() string {
	return strings.TrimRight(cmp.Or(c.server.URL, "http://127.0.0.1:7437"), "/")
}

type scope string

const (
	// shared is where agents look. Our exact copies lie apart, out of their way.
	shared   scope = "project"
	personal scope = "personal"
)

// observation is one row of Engram.
type observation struct {
	ID      int64  `json:"id,omitempty"`
	Session string `json:"session_id"`
	Type    string `json:"type"`
	Title   string `json:"title"`
	Content string `json:"content"`
	Tool    string `json:"tool_name"`
	Project string `json:"project"`
	Scope   scope  `json:"scope"`
	Key     string `json:"topic_key"`
	Updated string `json:"updated_at,omitempty"`
}

// signature goes in the tool's name. It stops fitting when anyone else edits the content.
func signature(content string) string { return "specwatch:" + string(spec.DigestOf(content)) }

func (o observation) ours() bool { return o.Tool == signature(o.Content) }

// client speaks Engram's HTTP API for one project.
type client struct {
	server  state.EngramServer
	project string
	// session is "" until one has been opened.
	session string
}

// web follows no redirect, so that the token goes nowhere else.
var web = &http.Client{Timeout: 10 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

var (
	errMissing        = errors.New("not found")
	errConflict       = errors.New("a conflict in Engram")
	errUnknownProject = fmt.Errorf("the project in Engram: %w", errMissing)
)

// errBusy is any failure inside Engram. The usual one is that another writer holds its database.
var errBusy = errors.New("a failure in Engram")

// call tries again while Engram is busy. Each of our requests can be repeated without harm.
func call[Out, In any](ctx context.Context, c *client, method, path string, in *In) (out Out, err error) {
	for pause := 5 * time.Millisecond; ; pause *= 2 {
		if out, err = callOnce[Out](ctx, c, method, path, in); !errors.Is(err, errBusy) || pause > time.Second/2 {
			return out, err
		}
		time.Sleep(pause)
	}
}

func callOnce[Out, In any](ctx context.Context, c *client, method, path string, in *In) (out Out, err error) {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return out, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.address()+path, &body)
	if err != nil {
		return out, errors.New("engram.url in your config is not an address")
	}
	request.Header.Set("Content-Type", "application/json")
	if c.server.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.server.Token)
	}
	response, err := web.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return out, fmt.Errorf("no answer from Engram at %s: %w", request.URL.Host, failure.Err)
	} else if err != nil {
		return out, err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound:
		if said, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)); bytes.Contains(said, []byte(`"unknown_project"`)) { // else it says nothing more
			return out, errUnknownProject
		}
		return out, fmt.Errorf("%s in Engram: %w", request.URL.Path, errMissing)
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		return out, errors.New("the token was refused by Engram; set engram.token in your config")
	case response.StatusCode >= 300:
		said, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // the status says enough
		words := approvals.OneLine(strings.TrimSpace(string(said)))
		if response.StatusCode == http.StatusInternalServerError {
			return out, fmt.Errorf("%w: %s", errBusy, words)
		}
		if response.StatusCode == http.StatusConflict {
			return out, fmt.Errorf("%w: %s", errConflict, words)
		}
		return out, fmt.Errorf("%s from Engram: %s", response.Status, words)
	}
	return out, json.NewDecoder(io.LimitReader(response.Body, 1<<30)).Decode(&out)
}

func get[Out any](ctx context.Context, c *client, path string) (Out, error) {
	return call[Out, struct{}](ctx, c, http.MethodGet, path, nil)
}

// list gives the latest row under each key. There is no get by key, and a search gives 20 at most.
func (c *client) list(ctx context.Context, in scope) (map[string]observation, error) {
	query := url.Values{"project": {c.project}, "scope": {string(in)}, "limit": {"1000000"}}
	all, err := get[[]observation](ctx, c, "/observations/recent?"+query.Encode())
	if errors.Is(err, errUnknownProject) {
		err = nil // it has no rows yet
	}
	byKey := make(map[string]observation, len(all))
	for _, o := range all {
		if old, ok := byKey[o.Key]; o.Key != "" && (!ok || o.Updated > old.Updated) {
			byKey[o.Key] = o
		}
	}
	return byKey, err
}

// openSession takes the project's usual one, which no project with a like name has. Engram refuses that once it has been ended.
func (c *client) openSession(ctx context.Context) (err error) {
	usual := "specwatch-" + state.FileName(c.project, c.project)
	forToday := usual + "-" + time.Now().Format(time.DateOnly)
	for _, id := range []string{usual, forToday} {
		_, err = call[struct{}](ctx, c, http.MethodPost, "/sessions", &map[string]string{"id": id, "project": c.project})
		if err == nil {
			c.session = id
		}
		if !errors.Is(err, errConflict) {
			break
		}
	}
	return err
}

// put saves content under a key, and gives the row as Engram now has it.
func (c *client) put(ctx context.Context, in scope, key, content string) (observation, error) {
	if c.session == "" {
		if err := c.openSession(ctx); err != nil {
			return observation{}, err
		}
	}
	// Engram folds rows with one title and equal content into one, so the key is the title too.
	saved, err := call[observation](ctx, c, http.MethodPost, "/observations", &observation{
		Session: c.session, Type: "architecture", Title: key, Key: key, Content: content, Tool: signature(content), Project: c.project, Scope: in,
	})
	if err != nil {
		return saved, err
	}
	return get[observation](ctx, c, fmt.Sprint("/observations/", saved.ID))
}

var errAltered = errors.New("what Engram gave back is not what was saved")

// save is put for content that has to arrive whole.
func (c *client) save(ctx context.Context, in scope, key, content string) (observation, error) {
	saved, err := c.put(ctx, in, key, content)
	if err == nil && (saved.Content != content || saved.Key != key) {
		err = fmt.Errorf("%s: %w", key, errAltered)
	}
	return saved, err
}

// delete removes rows for good. Engram would otherwise only hide them.
func (c *client) delete(ctx context.Context, ids ...int64) error {
	query := url.Values{"hard": {"true"}, "expected_project": {c.project}}
	for _, id := range ids {
		_, err := call[struct{}, struct{}](ctx, c, http.MethodDelete, fmt.Sprint("/observations/", id, "?", query.Encode()), nil)
		if err != nil && !errors.Is(err, errMissing) {
			return err
		}
	}
	return nil
}

// measure finds how much one row holds. Engram cuts the rest and says nothing.
func (c *client) measure(ctx context.Context) (int, error) {
	const most, least = 64 << 10, 1000
	probe, err := c.put(ctx, personal, "specwatch/probe", strings.Repeat("x", most))
	if err != nil {
		return 0, err
	}
	kept := len(probe.Content) - len(strings.TrimLeft(probe.Content, "x"))
	if kept < least {
		return 0, fmt.Errorf("only %d bytes fit in one of Engram's rows", kept)
	}
	return kept, c.delete(ctx, probe.ID)
}
