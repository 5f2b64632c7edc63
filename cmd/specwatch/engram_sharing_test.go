package main

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
)

// everything is all that Engram has of the project, with the copies unpacked. Each of those has to fit in one row.
func (e *engram) everything() string {
	var all strings.Builder
	for _, scope := range []string{"project", "personal"} {
		for _, r := range e.rowsIn(scope) {
			all.WriteString(r.Content)
			if unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(r.Content))); err == nil {
				_, err = io.Copy(&all, unpacked)
				e.must(err)
			}
		}
	}
	return all.String()
}

func TestNothingPrivateReachesEngram(t *testing.T) {
	w, e := inStore(t, "engram")
	files := w.editor()
	const main = "openspec/specs/locker/spec.md"
	files.put(main, strings.Replace(files.read(main), "3 days.\n", "3 days.\n<private>\nThe master code is 1111.\n</private>\n", 1))
	files.change("week", map[string]string{"locker": holding("7")})
	files.put(weekDir+"design.md", "Plain.\n<private>\nThe vault code is 2222.\n</private>\n")
	w.run("specwatch", "revise", "week", "design", "design.md:3 Change it")
	check := func() {
		t.Helper()
		if sent := e.everything(); matches("master|vault", sent) || !strings.Contains(sent, "Plain.\n[REDACTED]") {
			t.Fatal(regexp.MustCompile(`.*(master|vault).*`).FindAllString(sent, -1))
		}
	}
	check()
	w.run("specwatch", "withdraw", "week", "design")
	w.run("specwatch", "archive", "week", "--yes", "--answer", "omitted=drop")
	check()
}

// otherClone is another person's empty folder, with the same project in Engram.
func (w *workspace) otherClone(e *engram) *workspace {
	other := newWorkspace(w.TB)
	other.put("../home/.config/specwatch/config.yaml", w.read("../home/.config/specwatch/config.yaml"))
	other.must(os.RemoveAll(other.path("openspec")))
	other.put(".engram/config.json", `{"project_name": "`+e.project+`"}`)
	other.run("specwatch", "init", "--store", "engram")
	return other
}

func TestAFileDeletedInOneCloneStaysDeleted(t *testing.T) {
	w, e := inStore(t, "engram")
	w.editor().change("week", map[string]string{"locker": holding("7"), "till": "## ADDED Requirements\n" + requirement("Fee", "charge")})
	w.run("specwatch", "continue", "week")
	other := w.otherClone(e)
	const delta = weekDir + "specs/till/spec.md"
	if other.editor().read(delta) == "" {
		t.Fatal("the other clone lacks the delta")
	}
	w.must(os.Remove(w.editor().path(delta)))
	for _, clone := range []*workspace{w, other, w} {
		if clone.run("specwatch", "continue", "week"); clone.editor().read(delta) != "" {
			t.Fatal("the delta is back in", clone.root)
		}
	}
}

func TestTheNameInEngramIsThatOfTheRemote(t *testing.T) {
	w, e := inStore(t, "engram")
	w.editor().change("week", nil)
	w.run("specwatch", "continue", "week")

	// A clone in a folder of the same name finds the old rows, and saves under the new name.
	other := newWorkspace(t)
	other.root = other.path("../" + e.project)
	other.put("../home/.config/specwatch/config.yaml", w.read("../home/.config/specwatch/config.yaml"))
	other.put("README.md", "")
	other.run("git", "init", "-q")
	other.run("git", "remote", "add", "origin", "git@example.com:team/Remote-"+e.project+".git")
	other.run("specwatch", "init", "--store", "engram")
	other.run("specwatch", "continue", "week")
	e.project = "remote-" + e.project
	if !strings.Contains(e.topics()["sdd/week/proposal"], "Recipients") {
		t.Error(e.topics())
	}
}

func TestAnotherClonesDeletionLosesNothingPrivate(t *testing.T) {
	w, e := inStore(t, "engram")
	const notes, design = weekDir + "notes.md", weekDir + "design.md"
	w.editor().change("week", nil)
	w.editor().put(notes, "Plain.\n<private>1111</private>\n")
	w.editor().put(design, "Plain.\n<private>2222</private>\n")
	w.run("specwatch", "continue", "week")
	other := w.otherClone(e)
	other.must(os.Remove(other.editor().path(notes)))
	other.run("specwatch", "continue", "week")
	w.run("specwatch", "continue", "week")
	other.run("specwatch", "archive", "week", "--yes")
	w.run("specwatch", "list")
	if kept := w.editor().run("grep", "-rh", "private", "openspec/changes"); !strings.Contains(kept, "1111") || !strings.Contains(kept, "2222") {
		t.Error(kept)
	}
}

func TestASessionThatHasBeenEndedInEngramHoldsUpNoSave(t *testing.T) {
	w, e := inStore(t, "hybrid")
	w.change("week", nil)
	w.run("specwatch", "continue", "week")
	ask[struct{}](e, http.MethodPost, "/sessions/"+e.rowsIn("project")[0].Session+"/end", struct{}{})
	w.put(weekDir+"design.md", "Plain.\n")
	w.run("specwatch", "continue", "week")
	if e.topics()["sdd/week/design"] != "Plain." {
		t.Error(w.run("specwatch", "status"))
	}
}
