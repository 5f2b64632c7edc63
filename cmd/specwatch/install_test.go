package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// installer is a workspace whose Go has this machine's caches, and the checkout's path.
func installer(t *testing.T) (*workspace, string) {
	w := newWorkspace(t)
	checkout, err := filepath.Abs("../..")
	w.must(err)
	for _, key := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOFLAGS", "GOTOOLCHAIN"} {
		value, err := exec.Command("go", "env", key).Output()
		w.must(err)
		w.env = append(w.env, key+"="+strings.TrimSpace(string(value)))
	}
	w.env = append(w.env, "GOTELEMETRY=off")
	return w, checkout
}

func (w *workspace) archivesWith(program string) {
	w.Helper()
	w.change("x", map[string]string{"locker": "## ADDED Requirements\n" + requirement("By "+filepath.Base(filepath.Dir(filepath.Dir(program))), "work")})
	if out := w.run(program, "archive", "x", "--yes"); !strings.Contains(out, `locker: added "By`) || strings.Contains(out, "already") {
		w.Fatal(out)
	}
}

func TestInstallingFromGit(t *testing.T) {
	slow(t)
	t.Parallel()
	w, checkout := installer(t)
	// A repository of the work tree as it is now, committed or not.
	w.run("git", "init", "-q", "--bare", "../source.git")
	for _, args := range [][]string{{"add", "-A"}, {"commit", "-qm", "source"}} {
		w.run("git", append([]string{"--git-dir", "../source.git", "--work-tree", checkout}, args...)...)
	}
	w.run("cp", filepath.Join(checkout, "install.sh"), "..")
	prefix := w.path("../my tools")
	if out := w.run("sh", "../install.sh", "--from", "file://"+w.path("../source.git"), "--prefix", prefix); !strings.Contains(out, "is not on your PATH") {
		t.Error(out)
	}
	program := filepath.Join(prefix, "bin/specwatch")
	w.archivesWith(program)
	if page := w.read("../my tools/share/man/man1/specwatch.1"); !strings.Contains(page, `.SS "specwatch service install"`) || w.read("../my tools/share/zsh/site-functions/_specwatch") == "" {
		t.Error(page)
	}

	// A copy that is running is replaced, from the checkout, and goes on working.
	daemon := w.command(program, "watch")
	w.must(daemon.Start())
	w.run("sh", filepath.Join(checkout, "install.sh"), "--prefix="+prefix)
	w.put("openspec/inbox/y.md", "Why.")
	w.awaitText("openspec/changes/y/approvals.md", "approve")
	w.must(daemon.Process.Signal(os.Interrupt))
	w.must(daemon.Wait())

	w.run("sh", "../install.sh", "--prefix", prefix, "--uninstall")
	if left := w.run("find", prefix, "-type", "f"); left != "" {
		t.Error(left)
	}
}

func TestInstallingWithoutGo(t *testing.T) {
	w, checkout := installer(t)
	w.must(os.Mkdir(w.path("../bin"), 0o777))
	for _, program := range []string{"mktemp", "dirname", "rm"} {
		w.must(os.Symlink(tool(t, program), w.path("../bin/"+program)))
	}
	w.env = append(w.env, "PATH="+w.path("../bin"))
	if out, err := w.command("sh", filepath.Join(checkout, "install.sh")).CombinedOutput(); err == nil || !strings.Contains(string(out), "Go is not installed") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestInstallingARelease(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the .deb is for Linux")
	}
	dpkg := tool(t, "dpkg")
	w, checkout := installer(t)
	// The release is built for this machine alone, and outside the checkout.
	config, err := os.ReadFile(filepath.Join(checkout, ".goreleaser.yaml"))
	w.must(err)
	config = regexp.MustCompile(`targets: .*`).ReplaceAll(config, []byte("targets: [linux_"+runtime.GOARCH+"]"))
	w.put("../release.yaml", strings.ReplaceAll(string(config), ".packaging", w.path("../extras"))+"dist: "+w.path("../dist")+"\n")
	w.env = append(w.env, "VERSION=1.2.3")
	w.run("sh", "-c", `cd "$1" && "$2" release --snapshot --config "$3"`, "sh", checkout, tool(t, "goreleaser"), w.path("../release.yaml"))
	w.run("sh", "-c", "cd ../dist && sha256sum -c SHA256SUMS")

	w.run("sh", filepath.Join(checkout, "install.sh"), "--from", "../dist/specwatch_1.2.3_linux_"+runtime.GOARCH+".tar.gz", "--prefix", "../archive")
	w.archivesWith(w.path("../archive/bin/specwatch"))

	w.put("../deb/var/lib/dpkg/status", "")
	w.run(dpkg, "--root", w.path("../deb"), "--log", os.DevNull, "--force-not-root,bad-path", "-i", "../dist/specwatch_1.2.3_"+runtime.GOARCH+".deb")
	w.archivesWith(w.path("../deb/usr/bin/specwatch"))
	if out := w.run(w.path("../deb/usr/bin/specwatch"), "version"); !strings.Contains(out, "specwatch 1.2.3") {
		t.Error(out)
	}
}
