package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// serve starts specwatch ui, and gives the address that it prints.
func (w *workspace) serve(args ...string) string {
	address, _ := w.serveProcess(args...)
	return address
}

func (w *workspace) serveProcess(args ...string) (address string, process *exec.Cmd) {
	process = w.start(append([]string{"ui", "--no-open"}, args...)...)
	w.awaitText("../log", "Ctrl")
	return regexp.MustCompile(`http://\S+`).FindString(w.read("../log")), process
}

// kill ends a process that the test has started, with no chance to clean up.
func (w *workspace) kill(process *exec.Cmd) {
	w.must(process.Process.Kill())
	_ = process.Wait() // it says that it was killed
}

type reply struct {
	StatusCode int
	Header     http.Header
}

func (w *workspace) fetch(method, address string, headers map[string]string) (reply, string) {
	request, err := http.NewRequest(method, address, nil)
	w.must(err)
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	request.Host = headers["Host"]
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	w.must(err)
	return reply{response.StatusCode, response.Header}, string(body)
}

// driver works a real browser with real clicks and keys.
type driver interface {
	navigate(address string) error
	evaluate(expression string) (string, error)
	click(selector string) error
	press(keys string) error
}

// tab is a page in a headless browser.
type tab struct {
	*workspace
	driver driver
}

func (t tab) open(address string) {
	t.Helper()
	t.must(t.driver.navigate(address))
}

func (t tab) eval(script string) string {
	value, _ := t.driver.evaluate("String(" + script + ")") // a page that is loading has no answer yet
	return value
}

func (t tab) until(script string) {
	t.Helper()
	if !eventually(func() bool { return t.eval(script) == "true" }) {
		t.Fatalf("gave up waiting for %s in:\n%s", script, strings.ReplaceAll(t.eval("document.body.innerText"), "\n", " | "))
	}
}

func (t tab) sees(pattern string) {
	t.Helper()
	t.until("/" + pattern + "/si.test(document.body.innerText)")
}

// has waits until the texts of the elements that a selector picks, joined by "|", match a pattern.
func (t tab) has(selector, pattern string) {
	t.Helper()
	t.until(fmt.Sprintf(`/%s/s.test([...document.querySelectorAll(%q)].map(e => e.textContent).join("|"))`, pattern, selector))
}

func (t tab) lacks(selector string) {
	t.Helper()
	t.until(fmt.Sprintf("!document.querySelector(%q)", selector))
}

func (t tab) click(id string) {
	t.Helper()
	t.clickOn(fmt.Sprintf("[id=%q]", id))
}

func (t tab) clickOn(selector string) {
	t.Helper()
	t.until(fmt.Sprintf(`(document.querySelector(%q).scrollIntoView({block: "center"}), true)`, selector))
	t.awaitCalm()
	t.must(t.driver.click(selector))
}

// awaitCalm waits until the buttons work.
func (t tab) awaitCalm() {
	t.Helper()
	t.until(`document.readyState == "complete" && !document.body.className`)
}

func (t tab) press(keys string) {
	t.Helper()
	t.must(t.driver.press(keys))
}

// confirm clicks a button that asks first, and says yes.
func (t tab) confirm(id string) {
	t.Helper()
	t.click(id)
	t.until(`document.querySelector("#confirm").open`)
	t.click("confirm-yes")
}

type chromium struct{ ctx context.Context }

func (w *workspace) browse(address string) tab {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	w.Cleanup(cancel)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(tool(w, "chromium")), chromedp.NoSandbox, chromedp.WindowSize(1280, 900))
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	w.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx)
	w.Cleanup(closeTab)
	t := tab{w, chromium{ctx}}
	t.open(address)
	return t
}

// do takes steps that only Chromium has.
func (t tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	t.must(chromedp.Do(t.driver.(chromium).ctx, steps...))
}

func (c chromium) navigate(address string) error {
	return chromedp.Do(c.ctx, chromedp.Navigate(address))
}
func (c chromium) press(keys string) error { return chromedp.Do(c.ctx, chromedp.KeyEvent(keys)) }
func (c chromium) click(selector string) error {
	return chromedp.Do(c.ctx, chromedp.Click(chromedp.CSS(selector)))
}

func (c chromium) evaluate(expression string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](expression))
}

// firefox speaks Marionette, in which each message is its length, a colon and JSON.
type firefox struct {
	conn    net.Conn
	replies *bufio.Reader
}

func (w *workspace) browseInFirefox(address string) tab {
	program := tool(w, "firefox-esr")
	w.put("../firefox/user.js", `user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);`)
	process := w.command(program, "--headless", "--marionette", "--profile", w.path("../firefox"))
	w.must(process.Start())
	w.awaitText("../firefox/MarionetteActivePort", `\d`)
	conn, err := net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(w.read("../firefox/MarionetteActivePort")))
	w.must(err)
	f := firefox{conn, bufio.NewReader(conn)}
	w.Cleanup(func() {
		if _, err := f.call("Marionette:Quit", "{}"); err != nil {
			w.must(process.Process.Kill())
		}
		w.must(errors.Join(process.Wait(), conn.Close()))
	})
	_, greetingErr := f.read()
	_, err = f.call("WebDriver:NewSession", "{}")
	w.must(errors.Join(greetingErr, err))
	t := tab{w, f}
	t.open(address)
	return t
}

func (f firefox) read() ([]byte, error) {
	digits, err := f.replies.ReadString(':')
	length, _ := strconv.Atoi(strings.TrimSuffix(digits, ":"))
	message := make([]byte, length)
	_, readErr := io.ReadFull(f.replies, message)
	return message, errors.Join(err, readErr)
}

// call gives the value of the reply.
func (f firefox) call(command, params string) (json.RawMessage, error) {
	message := fmt.Sprintf(`[0,1,%q,%s]`, command, params)
	_, writeErr := fmt.Fprintf(f.conn, "%d:%s", len(message), message)
	data, readErr := f.read()
	var parts [4]json.RawMessage
	var result struct{ Value json.RawMessage }
	if err := errors.Join(writeErr, readErr, json.Unmarshal(data, &parts)); err != nil || string(parts[2]) != "null" {
		return nil, errors.Join(err, fmt.Errorf("%s: %s", command, parts[2]))
	}
	err := json.Unmarshal(parts[3], &result)
	return result.Value, err
}

func (f firefox) navigate(address string) error {
	_, err := f.call("WebDriver:Navigate", fmt.Sprintf(`{"url": %q}`, address))
	return err
}

func (f firefox) evaluate(expression string) (text string, err error) {
	value, callErr := f.call("WebDriver:ExecuteScript", fmt.Sprintf(`{"script": %q}`, "return "+expression))
	err = json.Unmarshal(value, &text)
	return text, errors.Join(callErr, err)
}

func (f firefox) click(selector string) error {
	element, findErr := f.call("WebDriver:FindElement", fmt.Sprintf(`{"using": "css selector", "value": %q}`, selector))
	const steps = `[{"type": "pointerMove", "origin": %s, "x": 0, "y": 0}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]`
	_, err := f.call("WebDriver:PerformActions", fmt.Sprintf(`{"actions": [{"type": "pointer", "id": "mouse", "actions": `+steps+`}]}`, element))
	return errors.Join(findErr, err)
}

func (f firefox) press(keys string) error {
	var steps []string
	for _, key := range strings.ReplaceAll(keys, kb.Enter, "\uE007") {
		steps = append(steps, fmt.Sprintf(`{"type": "keyDown", "value": %q}, {"type": "keyUp", "value": %[1]q}`, string(key)))
	}
	_, err := f.call("WebDriver:PerformActions", `{"actions": [{"type": "key", "id": "keys", "actions": [`+strings.Join(steps, ",")+`]}]}`)
	return err
}
