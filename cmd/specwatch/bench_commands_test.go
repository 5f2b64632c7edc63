package main

import (
	"os"
	"strings"
	"testing"
)

// BenchmarkCommands times each command as a whole process, beside the OpenSpec CLI where that has one like it.
func BenchmarkCommands(b *testing.B) {
	for _, s := range sizes {
		b.Run(s.name, func(b *testing.B) {
			w, change := grown(b, s), changeName(0)
			timed := func(name, ours, theirs string, reset func()) {
				var other []string
				if theirs != "" {
					other = strings.Fields(theirs)
				}
				b.Run(name, func(b *testing.B) { w.beside(b, strings.Fields(ours), other, reset) })
			}
			restore := func() {
				w.run("git", "checkout", "-q", "--", "openspec/specs/"+domainName(0), "openspec/changes/"+change)
				w.run("git", "clean", "-fdq", "openspec/changes/archive/*"+change+"*")
			}
			// A tree that only OpenSpec has worked on has no .base.json, so git has to say what each delta was written against.
			timed("untouched/status-all", "status", "status --all", nil)
			timed("untouched/validate-all", "validate --all", "validate --all", nil)
			timed("untouched/check", "check", "validate --all", nil)
			timed("untouched/archive", "archive "+change+" --yes", "archive "+change+" --yes", func() {
				restore()
				w.must(os.RemoveAll(w.path(".git/specwatch")))
				w.run("sync", "-f", ".")
			})
			restore()

			// From here on, each change has its approvals.md and .base.json.
			for i := range s.active {
				w.run("specwatch", "continue", changeName(i))
			}
			w.commitAll()
			for _, c := range [][3]string{
				{"list", "list", "list"},
				{"list-specs", "list --specs", "list --specs"},
				{"status", "status " + change, "status --change " + change},
				{"status-all", "status", "status --all"},
				{"validate-all", "validate --all", "validate --all"},
				{"validate", "validate " + change, "validate " + change},
				{"show", "show " + change, "show " + change},
				{"prompt", "prompt " + change + " design", "instructions design --change " + change},
				{"check", "check", "validate --all"},
				{"audit", "audit"}, {"blame", "blame " + domainName(0)}, {"diff", "diff " + change},
				{"log", "log " + change}, {"rebase", "rebase " + change}, {"continue", "continue " + change},
			} {
				timed(c[0], c[1], c[2], nil)
			}
			edits := 0
			timed("approve", "approve "+change+" design", "", func() {
				edits++
				w.put("openspec/changes/"+change+"/design.md", strings.Repeat("More. ", edits))
			})
			timed("check-since", "check --since HEAD~1", "", nil)
			timed("show-json", "show "+change+" --json", "show "+change+" --json", nil)
			tryTo := func(args ...string) { _ = w.command("specwatch", args...).Run() } // the first time, there is nothing to undo
			timed("new", "new scratch --fix Broken", "", func() { tryTo("drop", "scratch") })
			timed("drop", "drop scratch", "", func() { tryTo("restore", "scratch") })
			timed("restore", "restore scratch", "", func() { tryTo("drop", "scratch") })
			timed("withdraw", "withdraw "+change+" proposal", "", func() { tryTo("approve", change, "proposal") })
			timed("revise", "revise "+change+" proposal Shorter", "", func() { tryTo("withdraw", change, "proposal") })
			w.run("specwatch", "withdraw", change, "proposal")
			timed("unarchive", "unarchive "+change, "", func() { w.run("specwatch", "archive", change, "--yes") })
			timed("archive", "archive "+change+" --yes", "archive "+change+" --yes", func() {
				restore()
				w.run("specwatch", "continue", change)
				w.run("sync", "-f", ".")
			})
		})
	}
}
