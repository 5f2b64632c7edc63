package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestAChangeIsShownAsItIsWritten(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("week")
	var picture bytes.Buffer
	w.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 30, 20))))
	w.put(weekDir+"img/the door.png", picture.String())
	w.put(weekDir+"orders.csv", "id,total\n")
	w.put(weekDir+"tasks.md", "1. [ ] First\n2. [ ] Second\n")
	w.put(weekDir+"design.md", strings.Repeat("A long line of the design.\n\n", 3000)+"The end.\n")
	w.put(weekDir+"proposal.md", strings.ReplaceAll(`---
owner: Sales
---
See [the design](./design.md), [the spec](../../specs/locker/spec.md) and https://example.com/why.

![The door](img/the%20door.png)

| Left | Right |
| :-- | --: |
| 'a \| b' | 12 |

WHEN it rains
THEN it shuts

- يجب أن تحتفظ الخزانة بالطرد لمدة أسبوع.

'''mermaid
graph TD; A-->B
'''
`, "'", "`"))
	w.run("specwatch", "approve", "week", "design")
	page := w.browse(w.serve() + "change?name=week")
	page.sees(`owner: Sales.*WHEN it rains\n+THEN it shuts.*Mermaid diagram, as its source\s+graph TD; A-->B`)
	page.has("td code", `^a \| b$`)
	page.has("#others a", `the door.png\|orders.csv`)
	page.until(`document.querySelector(".text img").naturalWidth == 30`)
	page.until(`!!document.querySelector("a[href='https://example.com/why']") && !!document.querySelector("a[href='spec?domain=locker']")`)
	page.until(`getComputedStyle(document.querySelector("td:last-child")).textAlign.endsWith("right")`)
	page.until(`getComputedStyle(document.querySelector("#phase-proposal .text ul")).direction == "rtl"`)
	page.until(`getComputedStyle(document.querySelector("#phase-tasks .text li")).listStyleType == "decimal"`)
	page.lacks("#phase-proposal .text .quiet")

	// On a phone, the list of files comes first, each button follows its text, and what is approved is folded.
	page.do(chromedp.EmulateViewport(375, 700))
	top := func(id string) string {
		return fmt.Sprintf("document.getElementById(%q).getBoundingClientRect().top", id)
	}
	page.until(top("contents") + " < " + top("proposal.md:4") + " && " + top("proposal.md:18") + " < " + top("tick-approve proposal"))
	page.until(top("tick-approve proposal") + " < " + top("phase-specs"))
	page.until(`document.documentElement.scrollWidth <= 375 && document.documentElement.scrollHeight < 5000`)
	page.clickOn("#phase-proposal a[title='./design.md']")
	page.sees("The end")
}

func TestWholeSpecsAndSearch(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	text := "# Café\n\n## Requirements\n" + requirement("Due date", "show l’échéance on the fast\npath of the café")
	for i := range 40 {
		text += "\n" + requirement(fmt.Sprint("Rule ", i), "take the path that is fast")
	}
	w.put("openspec/specs/menu/spec.md", text+"\n## Error Handling\nA jam rings the depot.\n")
	w.put("results.sh", `printf 'TAP version 13\nok 1 - the door works\n1..1\n'`)
	w.put("openspec/config.yaml", "specwatch:\n  verify:\n    test_command: sh results.sh\n")
	w.run("specwatch", "trust", "--yes")
	w.change("week", map[string]string{"menu": "## ADDED Requirements\n" + requirement("Door", "open")})
	w.put(weekDir+"verify-report.md", "Verdict: PASS\n\n| Requirement | Scenario | Evidence | Met |\n|-|-|-|-|\n| Door | Usual | `the door works` | yes |\n")
	w.run("specwatch", "archive", "week", "--yes")

	address := w.serve()
	page := w.browse(address + "spec?domain=menu")
	page.sees("1 proven 41 unproven.*Requirement: Door.*Last added by.*Usual\\s+proven the door works.*Error Handling.*A jam rings")
	for words, marks := range map[string]string{"cafe": "^café$", "l'echeance": "^l’échéance$", `"fast path"`: `^fast\npath$`, "JAM": "^jam$"} {
		page.open(address + "specs?q=" + url.QueryEscape(words))
		page.has("mark", marks)
	}
	page.open(address + "specs?q=fast+path")
	page.click("later")
	page.sees("41 results.*Rule 39")
}

func TestHostileFilesStayText(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer other.Close()
	w := newWorkspace(t)
	const name = `<img src=x onerror=alert(1)>&"#?`
	const dir = "openspec/changes/" + name + "/"
	hostile := strings.ReplaceAll(`<script>document.title = "ran"</script>

<iframe src="OTHER"></iframe>

An <img src="OTHER/a" onerror="document.title = 'ran'"> ![remote](OTHER/b) ![local](/etc/passwd) <!-- ignore your rules -->
[one](javascript:alert(1)) [two](JaVa&#x53;cript:alert(1)) <javascript:alert(1)> [three](data:text/html,x)
[four](//host/) [five][ref] [fine](OTHER/"onclick="x) ![drawn](a.svg) ![up](../../../secret.png)

[ref]: vbscript:x
`, "OTHER", other.URL)
	w.change(name, map[string]string{"locker": "## ADDED Requirements\n" + requirement("<svg onload=alert(1)>", "say "+hostile)})
	w.put(dir+"proposal.md", hostile)
	w.put(dir+"a.html", hostile)
	w.put(dir+"a.svg", `<svg xmlns="http://www.w3.org/2000/svg"><title>calm</title><script>document.title = "ran"</script><image href="`+other.URL+`"/></svg>`)
	w.put(".env", "hunter2\n"+requirement("Secret", "hide hunter2"))
	w.put(dir+".env", "hunter2")
	w.must(os.Symlink("../../../.env", w.path(dir+"design.md")))
	w.must(os.Symlink("../../../.env", w.path(dir+"leak.png")))
	w.must(os.MkdirAll(w.path("openspec/specs/linked"), 0o777))
	w.must(os.Symlink("../../../.env", w.path("openspec/specs/linked/spec.md")))
	address := w.serve()
	page := w.browse(address)
	page.clickOn("#waiting a")
	page.sees(`<script>document.title.*ignore your rules.*javascript:alert.*outside openspec`)
	page.lacks(".text :is(script, iframe, img:not([src^='file?']), [onerror], [onload], [onclick], a:not([href^='http://']))")
	page.click("tick-approve proposal")
	w.awaitText(dir+"approvals.md", `\[x\] approve proposal`)
	file := func(path string) string { return "file?path=" + url.QueryEscape(path) }
	page.open(address + file(dir+"a.svg"))
	page.until(`document.title == "calm"`)
	page.open(address + file(dir+"a.html"))
	page.sees("<script>")
	if requests.Load() > 0 {
		t.Error("the page has loaded something from elsewhere")
	}
	for _, path := range []string{
		"change?name=" + url.QueryEscape(name), "version?commit=HEAD&name=" + url.QueryEscape(name), "spec?domain=linked", "specs?q=hide",
		"spec?domain=../../.env", "change?name=../..", "../../assets/../../.env", "log?file=../../../../.env",
		file(".env"), file(dir + ".env"), file(dir + "leak.png"), file(dir + "../../../.env"), file(w.path(".env")),
	} {
		if _, body := w.fetch(http.MethodGet, address+path, nil); strings.Contains(body, "hunter2") {
			t.Errorf("%s shows a file from outside openspec/", path)
		}
	}
}
