package main

import (
	"strings"
	"testing"
)

func TestLongWorkShowsProgressOnlyInATerminal(t *testing.T) {
	slow(t)
	t.Parallel()
	w := newWorkspace(t)
	w.put("openspec/config.yaml", "specwatch:\n  verify:\n    test_command: echo TAP version 13; echo ok - a; echo ok - b; for i in $(seq 600); do grep -q 'tests run' ../screen || sleep 0.05; done\n")
	w.run("specwatch", "trust", "--yes")
	w.change("x", nil)
	w.change("y", nil)
	if screen := w.run(tool(t, "script"), "-qefc", "specwatch archive x --yes", "../screen"); !matches(`(?s)archive: \d+ s, tests run: 2.*\r +\r.*Archived as`, screen) {
		t.Errorf("%q", screen)
	}
	w.put("openspec/config.yaml", "specwatch:\n  verify:\n    test_command: sleep 1.2\n")
	w.run("specwatch", "trust", "--yes")
	if out, err := w.command("specwatch", "archive", "y", "--yes").CombinedOutput(); err != nil || strings.Contains(string(out), "\r") {
		t.Errorf("%q: %v", out, err)
	}
}
