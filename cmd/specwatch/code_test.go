package main

import (
	"os"
	"strings"
	"testing"
)

func TestAWorkspaceHasTheLFSContentThatTheUserHasAndPointersForTheRest(t *testing.T) {
	tool(t, "git-lfs")
	t.Parallel()
	w := newWorkspace(t)
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:" +
		"0000000000000000000000000000000000000000000000000000000000000001\nsize 12345\n"
	w.run("git", "init", "-q")
	w.run("git", "lfs", "install", "--local")
	w.put(".gitattributes", "*.bin filter=lfs -text\n")
	w.put("here.bin", "Content.\n")
	w.put("absent.bin", pointer)
	w.commitAll()
	w.applied("x", "cat here.bin absent.bin >seen.txt; echo New. >new.bin")
	w.run("specwatch", "archive", "x", "--yes")
	if seen := w.read("seen.txt"); seen != "Content.\n"+pointer || w.read("new.bin") != "New.\n" || w.read("absent.bin") != pointer {
		t.Errorf("the agent saw %q, and new.bin has %q", seen, w.read("new.bin"))
	}
	if status := w.run("git", "status", "--porcelain", "--", "*.bin"); status != "?? new.bin\n" {
		t.Errorf("git says:\n%s", status)
	}
}

// An editable install is a .pth file that names the folder in which it was made.
func TestAnEditablePythonInstallTestsTheWorkspacesCode(t *testing.T) {
	tool(t, "python3")
	t.Parallel()
	w := newWorkspace(t)
	const install = `python3 -m venv --without-pip .venv && echo "$PWD/src" >"$(echo .venv/lib/*/site-packages)/locker.pth"`
	w.put("src/locker.py", "DAYS = 3\n")
	w.put(".gitignore", ".venv\n__pycache__\n")
	w.put("install.sh", install)
	w.put("openspec/config.yaml", `specwatch:
  verify: {setup_command: sh install.sh, test_command: "python -c 'import locker; assert locker.DAYS == 3'"}`)
	w.run("sh", "install.sh")
	w.env = append(w.env, "VIRTUAL_ENV="+w.path(".venv"), "PYTHONPATH="+w.path("src"), "PATH="+w.path(".venv/bin")+":"+os.Getenv("PATH"))
	w.commitAll()
	w.run("specwatch", "trust", "--yes")
	w.start(append([]string{"watch"}, applyAgent("echo 'DAYS = 40' >src/locker.py")...)...)
	w.awaitText("../log", "watching")
	w.plan("x")
	w.awaitText("openspec/changes/x/approvals.md", `\[ \] retry verify`)
	if log := w.read("../log"); !strings.Contains(log, "the baseline passed") || w.read("src/locker.py") != "DAYS = 3\n" {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestASetUpThatLinksToTheUsersPythonEnvironmentIsAFinding(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.put(".gitignore", ".venv\n")
	w.put(".venv/lib/python3/site-packages/locker.pth", w.path("src")+"\n")
	w.put("openspec/config.yaml", `specwatch: {verify: {setup_command: 'ln -s "$SPECWATCH_CHECKOUT/.venv" .'}}`)
	w.commitAll()
	w.run("specwatch", "trust", "--yes")
	w.start(append([]string{"watch"}, applyAgent("true")...)...)
	w.awaitText("../log", "watching")
	w.plan("x")
	w.awaitText("openspec/changes/x/approvals.md", "Finding: .*imports the code in your folder")
}

func TestCodeLandsFromEveryStore(t *testing.T) {
	slow(t)
	for _, mode := range []string{"hybrid", "engram", "none"} {
		t.Run(mode, func(t *testing.T) {
			w, _ := inStore(t, mode)
			w.put("../home/.config/specwatch/config.yaml", w.read("../home/.config/specwatch/config.yaml")+"\nartifact_store: {mode: "+mode+"}\n")
			w.start(append([]string{"watch"}, applyAgent("specwatch validate x >code.txt 2>&1")...)...)
			w.awaitText("../log", "watching")
			files := w.editor()
			files.write("x")
			w.run("specwatch", "approve", "x", "proposal", "specs", "design", "tasks")
			files.awaitText("openspec/changes/x/approvals.md", `(?s)approve archive.*code.txt \+`)
			if w.read("code.txt") != "" {
				t.Fatal("the code has landed before its approval")
			}
			files.tick("x", "approve archive")
			w.awaitText("../log", "archived as")
			if said := w.read("code.txt"); !strings.Contains(said, "valid") || strings.Contains(said, "store") {
				t.Errorf("in the workspace, validate said %q", said)
			}
		})
	}
}

func TestAChangesCodeFollowsItToAnotherStore(t *testing.T) {
	slow(t)
	w, _ := inStore(t, "openspec")
	w.applied("x", "echo New. >code.txt")
	w.run("specwatch", "init", "--store", "none")
	w.run("specwatch", "archive", "x", "--yes")
	if w.read("code.txt") != "New.\n" {
		t.Error("the code has not landed")
	}
}
