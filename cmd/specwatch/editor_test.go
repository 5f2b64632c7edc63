package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// keepTyping adds a line to a file again and again until done, and needs each save to
// stay. It saves by a rename, or by emptying the file a moment before it fills it.
func (w *workspace) keepTyping(file string, line func(n int) string, done *atomic.Bool) {
	random := rand.New(rand.NewPCG(3, 4))
	pause := func(most time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(most)))) }
	for n, last := 0, ""; ; n++ {
		var text string
		w.await("the save of "+last, func() bool { text = w.read(file); return strings.Contains(text, last) })
		if done.Load() {
			w.Logf("%d saves", n)
			return
		}
		last = line(n)
		if text += "\n" + last; random.IntN(3) == 0 {
			w.replaceFile(file, text)
		} else {
			f, err := os.Create(w.path(file))
			w.must(err)
			pause(20 * time.Millisecond)
			_, err = f.WriteString(text)
			w.must(err)
			w.must(f.Close())
		}
		pause(60 * time.Millisecond)
		// Whoever saves meanwhile wins, so on a busy machine specwatch needs a longer gap now and then.
		if n%25 == 24 {
			pause(2 * time.Second)
		}
	}
}

func TestAnEditorKeepsItsSavesOfApprovals(t *testing.T) {
	slow(t)
	t.Parallel()
	w := newWorkspace(t)
	w.change("x", adding("New"))
	w.start("watch")
	w.awaitText("../log", "x: next")
	var done atomic.Bool
	w.atOnce(map[string]func(*workspace){
		"editor": func(w *workspace) {
			w.keepTyping("openspec/changes/x/approvals.md", func(n int) string { return fmt.Sprintf("Note %d.\n", n) }, &done)
		},
		"writer": func(w *workspace) {
			defer done.Store(true)
			for i := range lengthOf(15, 400) {
				w.replaceFile("openspec/changes/x/proposal.md", fmt.Sprintf("%sEdit %d.\n", finishedProposal, i))
				if i%2 == 0 {
					w.await("a commit", func() bool {
						return matches(fmt.Sprintf("Edit %d", i), w.inHistory("show", "main:openspec/changes/x/proposal.md"))
					})
				} else {
					w.run("specwatch", "continue", "x")
				}
			}
		},
	})
	w.endsWell()
}

func TestAnEditorKeepsItsSavesOfAMainSpec(t *testing.T) {
	slow(t)
	t.Parallel()
	const file = "openspec/specs/locker/spec.md"
	w, rounds := newWorkspace(t), lengthOf(10, 200)
	w.start("watch")
	var done atomic.Bool
	w.atOnce(map[string]func(*workspace){
		"editor": func(w *workspace) {
			w.keepTyping(file, func(n int) string { return fmt.Sprintf("### Requirement: Typed %d\nIt SHALL.\n", n) }, &done)
		},
		"archives": func(w *workspace) {
			defer done.Store(true)
			for i := range rounds {
				name := fmt.Sprint("c", i)
				w.change(name, adding(name))
				w.run("specwatch", "approve", name, "proposal", "specs", "tasks")
				w.run("specwatch", "skip", name, "design")
				w.tick(name, "approve archive")
				w.awaitText("../log", name+": archived as")
			}
		},
	})
	// A stale buffer may have overwritten a merge, which is then in the history.
	patches := w.inHistory("log", "-p", "--", file)
	for i := range rounds {
		if !strings.Contains(patches, fmt.Sprintf("+### Requirement: c%d\n", i)) {
			t.Errorf("the merge of c%d is not in the history", i)
		}
	}
	if !strings.Contains(w.read(file), "Requirement: Hold time") {
		t.Error("the spec has lost its first requirements")
	}
	w.endsWell()
}
