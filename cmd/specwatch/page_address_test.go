package main

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
)

const pageFile = "../home/.local/state/specwatch/page/page.json"

// answers reports whether anything serves an address.
func (w *workspace) answers(address string) bool {
	response, err := http.Get(address)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func TestThePageIsGuarded(t *testing.T) {
	t.Parallel()
	w, second := newWorkspace(t), newWorkspace(t)
	second.change("elsewhere", nil)
	w.run("specwatch", "add", second.root)
	address := w.serve("--all")
	parsed, err := url.Parse(address)
	w.must(err)
	origin := "http://" + parsed.Host
	response, body := w.fetch(http.MethodGet, address, nil)
	hasPolicy := strings.HasPrefix(response.Header.Get("Content-Security-Policy"), "default-src 'none'")
	if parsed.Hostname() != "127.0.0.1" || !strings.Contains(body, "elsewhere") || !hasPolicy {
		t.Error(response.Header, body)
	}
	for _, c := range []struct {
		method, address string
		headers         map[string]string
		status          int
	}{
		{http.MethodGet, origin + "/", nil, http.StatusForbidden},
		{http.MethodGet, origin + "/wrong/p/shop/", nil, http.StatusForbidden},
		{http.MethodGet, address, map[string]string{"Host": "rebound.example:" + parsed.Port()}, http.StatusForbidden},
		{http.MethodGet, address, map[string]string{"Origin": "http://other.example"}, http.StatusForbidden},
		{http.MethodPost, address + "p/shop/drop", nil, http.StatusForbidden},
		{http.MethodPost, address + "p/shop/tick", map[string]string{"Origin": "http://127.0.0.1:1"}, http.StatusForbidden},
		{http.MethodPost, address + "p/shop/tick", map[string]string{"Origin": origin}, http.StatusConflict}, // it has no digest
		{http.MethodPost, address + "p/shop/trust", map[string]string{"Origin": origin}, http.StatusNotFound},
		{http.MethodGet, address + "p/other/", nil, http.StatusNotFound},
	} {
		if response, body := w.fetch(c.method, c.address, c.headers); response.StatusCode != c.status {
			t.Error(c, response.StatusCode, body)
		}
	}
	if info, err := os.Stat(w.path(pageFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Error(info, err)
	}
	inAgent := w.command("specwatch", "ui", "--no-open")
	inAgent.Env = append(inAgent.Env, "SPECWATCH_PHASE=apply")
	if out, err := inAgent.CombinedOutput(); err == nil || !strings.Contains(string(out), "only a person") {
		t.Error(string(out))
	}
}

func TestTheAddressLastsUntilItIsChanged(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	address, first := w.serveProcess()
	again, second := w.serveProcess()
	if !strings.HasSuffix(address, "/p/shop/") || again != address {
		t.Fatal(address, again)
	}
	w.kill(first)
	w.await("the second to take over", func() bool { return w.answers(address) })

	fresh, third := w.serveProcess("--new-token")
	if !w.answers(fresh) || w.answers(address) {
		t.Fatal(address, fresh)
	}
	w.kill(third)
	w.kill(second)

	// Whatever has taken the port may have been sent the token.
	parsed, err := url.Parse(fresh)
	w.must(err)
	squatter, err := net.Listen("tcp", parsed.Host)
	w.must(err)
	defer squatter.Close()
	if moved := w.serve(); strings.Contains(moved, parsed.Path) || !w.answers(moved) {
		t.Error(fresh, moved)
	}
}
