package main

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"specwatch/daemon/state"
)

// releasedFixture has a home and a clone in mid-flow, and a project's rows in Engram, all as the released version left them.
const releasedFixture = "testdata/released.zip"

var releasedProgram = flag.String("released", "", "write "+releasedFixture+" with this program")

func TestWriteTheReleasedFixture(t *testing.T) {
	if *releasedProgram == "" {
		t.Skip("it is written only once for each release")
	}
	old, w := *releasedProgram, newWorkspace(t)
	w.put("../root.txt", w.root)
	w.put("openspec/config.yaml", "specwatch:\n  verify:\n    test_command: touch ../tested\n")
	w.run("git", "init", "-q", "--template=") // git's sample hooks are not ours to hand on
	w.run("git", "add", "-A")
	w.run("git", "commit", "-qm", "first")
	w.change("week", map[string]string{"locker": holding("7")})
	w.put(weekDir+"design.md", "The first design.\n")
	w.run(old, "trust", "--yes")
	w.run(old, "add")
	w.run(old, "approve", "week", "proposal", "specs")
	w.put(weekDir+"design.md", "The second design.\n")
	w.run(old, "revise", "week", "design", "Say who pays.")
	w.change("month", map[string]string{"locker": holding("30")})
	w.run(old, "archive", "month", "--yes", "--answer", "omitted=keep")
	w.must(os.Remove(w.path("../tested")))
	w.put("../rows.json", rowsSavedBy(t, old))

	file, err := os.Create(releasedFixture)
	w.must(err)
	archive := zip.NewWriter(file)
	w.must(archive.AddFS(os.DirFS(w.path(".."))))
	w.must(archive.Close())
	w.must(file.Close())
}

// rowsSavedBy is for a program that knows only an Engram which takes any project.
func rowsSavedBy(t *testing.T, program string) string {
	strict := fakeEngram()
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		r.URL.RawQuery += "&expected_project=shop"
		strict.ServeHTTP(out, r)
	}))
	defer server.Close()
	w := newWorkspace(t)
	e := &engram{workspace: w, url: server.URL, project: "shop"}
	e.save("sdd-init/shop", "We sell lockers.")
	w.put("../home/.config/specwatch/config.yaml", "engram:\n  url: "+server.URL+"\n")
	w.change("week", map[string]string{"locker": holding("7")})
	w.put(weekDir+"design.md", strings.Repeat("A design that takes several rows.\n", 200))
	w.put(weekDir+"sketch.bin", "\x00\xff")
	w.run(program, "init", "--store", "engram")
	w.run(program, "approve", "week", "proposal")
	rows, err := json.MarshalIndent(append(e.rowsIn("project"), e.rowsIn("personal")...), "", " ")
	w.must(err)
	return string(rows)
}

// releasedWorkspace unpacks the fixture in another folder than it was written in.
func releasedWorkspace(t *testing.T) *workspace {
	w := newWorkspace(t)
	archive, err := zip.OpenReader(releasedFixture)
	w.must(err)
	defer archive.Close()
	w.must(os.RemoveAll(w.root))
	w.must(os.CopyFS(w.path(".."), archive))
	oldRoot := w.read("../root.txt")
	moved := strings.NewReplacer(oldRoot, w.root, state.Project{Root: oldRoot}.Key(), state.Project{Root: w.root}.Key())
	w.must(filepath.WalkDir(w.path("../home"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		w.must(err)
		w.must(os.Remove(path))
		return os.WriteFile(moved.Replace(path), []byte(moved.Replace(string(text))), 0o600)
	}))
	return w
}

func TestAProjectThatTheReleasedVersionLeftOpensWhole(t *testing.T) {
	t.Parallel()
	w := releasedWorkspace(t)
	for command, want := range map[string]string{
		"status week": `(?s)^week +\S+ 1/1 tasks\n.*✓ proposal  ✓ specs.*\[x\] revise design\s+Say who pays`,
		"diff week":   `both the spec and this change have edited "Hold time"`,
		"log week":    `(?s)revise design.*approve proposal`,
		"projects":    `shop`,
		"audit":       `Every archived requirement`,
	} {
		if out, _ := w.command("specwatch", strings.Fields(command)...).CombinedOutput(); !matches(want, string(out)) {
			t.Errorf("%s:\n%s", command, out)
		}
	}
	first := w.run("git", "--git-dir", w.history(), "log", "--format=%H", "--diff-filter=A", "--", weekDir+"design.md")
	w.run("specwatch", "restore", "week", "design.md", "--to", strings.TrimSpace(first))
	w.run("specwatch", "unarchive", "month")
	if w.read(weekDir+"design.md") != "The first design.\n" || !strings.Contains(w.read("openspec/specs/locker/spec.md"), "3 days") {
		t.Error("the history or the archive's receipt has not been read")
	}
	w.run("specwatch", "archive", "week", "--yes", "--answer", "omitted=keep")
	if _, err := os.Stat(w.path("../tested")); err != nil {
		t.Error("the trusted command has not run:", err)
	}
}

func TestRowsThatTheReleasedVersionSavedOpenWhole(t *testing.T) {
	t.Parallel()
	var rows []row
	released := releasedWorkspace(t)
	released.must(json.Unmarshal([]byte(released.read("../rows.json")), &rows))
	w := newWorkspace(t)
	e := w.withEngram()
	ask[struct{}](e, http.MethodPost, "/sessions", map[string]string{"id": e.project, "project": e.project})
	for _, r := range rows {
		r.Session, r.Project = e.project, e.project
		ask[struct{}](e, http.MethodPost, "/observations", r)
	}
	w.must(os.RemoveAll(w.path("openspec")))
	w.run("specwatch", "init", "--store", "engram")
	status, files := w.run("specwatch", "status", "week"), w.editor()
	isWhole := strings.Count(files.read(weekDir+"design.md"), "\n") == 200 && files.read(weekDir+"sketch.bin") == "\x00\xff"
	if !isWhole || !strings.Contains(status, "✓ proposal") || !strings.Contains(files.read("openspec/specs/locker/spec.md"), "Door code") {
		t.Error(status)
	}
}
