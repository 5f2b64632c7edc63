package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"specwatch/openspec/disk"
)

// capped runs specwatch with 5 seconds of CPU and 400 MB, and needs it to end by itself.
func (w *workspace) capped(args ...string) (output string, succeeded bool) {
	w.Helper()
	caps := "ulimit -t 5 && ulimit -d 400000"
	if slices.Contains(buildFlags, "-race") {
		caps = "ulimit -t 100" // the detector maps terabytes
	}
	cmd := w.command("sh", append([]string{"-c", caps + ` && GOMAXPROCS=2 exec specwatch "$@"`, "sh"}, args...)...)
	out, err := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code != 0 && code != 1 {
		w.Fatalf("specwatch %v: %v\n%.600s", args, err, out)
	}
	return string(out), err == nil
}

// refuses needs a command to name a problem, and leave change x where it is.
func (w *workspace) refuses(pattern string, args ...string) {
	w.Helper()
	if out, _ := w.capped(args...); !matches(pattern, out) || len(out) > 10000 {
		w.Errorf("specwatch %v: want %s in a short message, got %d bytes:\n%.600s", args, pattern, len(out), out)
	}
	if w.read("openspec/changes/x/tasks.md") == "" {
		w.Error("the change was archived")
	}
}

// sparse makes a file that takes no room on the disk.
func (w *workspace) sparse(file string, size int64) {
	w.put(file, "")
	w.must(os.Truncate(w.path(file), size))
}

const (
	limited    = "openspec/changes/x/"
	schemaFile = "openspec/schemas/spec-driven/schema.yaml"
	skillFile  = ".claude/skills/odd/SKILL.md"
)

func newLimited(t *testing.T) *workspace {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("there are no rlimits")
	}
	w := newWorkspace(t)
	w.change("x", map[string]string{"locker": "## ADDED Requirements\n" + requirement("New", "arrive")})
	return w
}

// reader is a command that has to read a file.
func reader(file string) []string {
	if file == skillFile {
		return []string{"skills"}
	}
	return []string{"archive", "x", "--yes"}
}

func TestFilesPastALimitAreRefused(t *testing.T) {
	slow(t)
	t.Parallel()
	const vast = 8 << 30
	kinds := map[string]struct {
		make    func(w *workspace, file string)
		problem string
	}{
		"a byte over": {func(w *workspace, file string) { w.sparse(file, disk.MaxParsed+1) }, "limit of 4 MiB"},
		"vast":        {func(w *workspace, file string) { w.sparse(file, vast) }, `limit of \d+ MiB`},
		"pipe":        {func(w *workspace, file string) { w.run("mkfifo", file) }, "pipe"},
		"link to a device": {func(w *workspace, file string) {
			w.must(os.Symlink("/dev/zero", w.path(file)))
		}, "link|device"},
	}
	for _, file := range []string{
		limited + "proposal.md", limited + "specs/locker/spec.md", limited + "approvals.md", limited + ".base.json", limited + ".openspec.yaml",
		"openspec/specs/locker/spec.md", "openspec/config.yaml", schemaFile, skillFile,
	} {
		for name, kind := range kinds {
			t.Run(file+" "+name, func(t *testing.T) {
				w := newLimited(t)
				w.put(file, "")
				w.must(os.Remove(w.path(file)))
				kind.make(w, file)
				before, err := os.Lstat(w.path(file))
				w.must(err)
				w.refuses(kind.problem, reader(file)...)
				if after, err := os.Lstat(w.path(file)); err != nil || !os.SameFile(before, after) || before.Size() != after.Size() {
					t.Error("the file was not left alone", err)
				}
			})
		}
	}
}

func TestChangesPastALimitAreRefused(t *testing.T) {
	slow(t)
	t.Parallel()
	for name, c := range map[string]struct {
		make    func(*workspace)
		problem string
	}{
		"attachment": {func(w *workspace) { w.sparse(limited+"film.mp4", disk.MaxAttachment+1) }, "film.mp4.*limit of 32 MiB"},
		"folders":    {func(w *workspace) { w.put(limited+strings.Repeat("d/", disk.MaxDepth+1)+"x.md", "Deep.") }, "more than 16 deep"},
		"link out": {func(w *workspace) {
			w.put("../secret.md", "Secret.")
			w.must(os.Symlink("../../../../secret.md", w.path(limited+"design.md")))
		}, "design.md.*link"},
		"absolute link":  {func(w *workspace) { w.must(os.Symlink(w.path(limited+"proposal.md"), w.path(limited+"design.md"))) }, "design.md.*link"},
		"link to itself": {func(w *workspace) { w.must(os.Symlink("design.md", w.path(limited+"design.md"))) }, "design.md"},
		"encoding": {func(w *workspace) {
			w.put(limited+"specs/locker/spec.md", "## ADDED Requirements\n"+requirement("Caf\xe9", strings.Repeat("\xe9\n", 1<<19)))
		}, "encoding"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newLimited(t)
			c.make(w)
			if name == "attachment" { // it only warns
				w.refuses(c.problem, "status", "x")
			} else {
				w.refuses(c.problem, "archive", "x", "--yes")
			}
			w.change("good", nil)
			if out, ok := w.capped("approve", "good", "proposal"); !ok {
				t.Error("another change is held up:", out)
			}
		})
	}
}

// numberedLines repeats a format, in which %[1]d counts from 1 and %[2]d from 0.
func numberedLines(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

func TestCostlyYAMLIsRefused(t *testing.T) {
	t.Parallel()
	// Each value goes under the keys that one of the files is read for.
	used := func(alias string) string {
		return fmt.Sprintf("schema: %[1]s\ncontext: %[1]s\nartifacts: %[1]s\nrules:\n  specs: %[1]s\nmetadata:\n  globs: %[1]s\n", alias)
	}
	var stairs strings.Builder
	for i := range 2000 {
		stairs.WriteString(strings.Repeat(" ", i) + "a:\n")
	}
	for name, c := range map[string]struct{ text, problem string }{
		"aliases of aliases": {"a0: &a0 [x, x]\n" + numberedLines("a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d, *a%[2]d]\n", 80) + used("*a80"), "aliases"},
		"merges of merges":   {"a0: &a0 {x: x}\n" + numberedLines("a%[1]d: &a%[1]d\n  <<: [*a%[2]d, *a%[2]d, *a%[2]d]\n", 80) + "<<: *a80\n", "aliases"},
		"aliases of a text":  {"a: &a " + strings.Repeat("x ", 1<<17) + "\nb: &b [" + strings.Repeat("*a, ", 4000) + "]\n" + used("*b"), "aliases"},
		"alias of itself":    {"a: &a\n" + numberedLines("  k%[1]d: *a\n", 1000) + used("*a"), "aliases"},
		"brackets":           {"a: " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000) + "\n", "nests"},
		"a file of brackets": {"a: " + strings.Repeat("[", 4e6) + "\n", "too many"},
		"dashes":             {"a:\n" + strings.Repeat("- ", 15000) + "x\n", "nests"},
		"indents":            {stairs.String(), "nests"},
		"keys":               {numberedLines("k%[1]d:\n", 40000), "too many"},
		"a long key":         {strings.Repeat("k", 1<<18) + ":\n" + strings.Repeat("- x\n", 9000), "key"},
	} {
		for _, file := range []string{"openspec/config.yaml", limited + ".openspec.yaml", schemaFile, skillFile} {
			t.Run(name+" in "+file, func(t *testing.T) {
				w, text := newLimited(t), c.text
				if file == skillFile {
					text = "---\n" + text + "---\nRules.\n"
				}
				w.put(file, text)
				w.refuses(`(yaml|SKILL.md):\d+: .*`+c.problem, reader(file)...)
			})
		}
	}
}

// The limit is that of a user namespace made for the daemon, so nothing else feels it.
func TestTheDaemonPollsOnceItsWatchesRunOut(t *testing.T) {
	w := newLimited(t)
	const limit = "echo 30 >/proc/sys/user/max_inotify_watches"
	if out, err := w.command("unshare", "--user", "--map-root-user", "sh", "-c", limit).CombinedOutput(); err != nil {
		t.Skipf("there are no user namespaces: %v %s", err, out)
	}
	daemon := w.command("unshare", "--user", "--map-root-user", "sh", "-c", limit+" && exec specwatch watch >../log 2>&1")
	w.must(daemon.Start())
	defer func() {
		w.must(daemon.Process.Signal(os.Interrupt))
		w.must(daemon.Wait())
	}()
	w.awaitText("../log", "x: next")
	for i := range 30 {
		w.put(fmt.Sprintf("%snotes/%d/note.md", limited, i), "A note.\n")
	}
	w.awaitText("../log", "polling for edits.*max_user_watches")
	w.change("late", nil)
	w.tick("late", "approve proposal")
	w.awaitText("../log", "late: approve proposal")
}

func TestAChangeAtEachLimitIsArchived(t *testing.T) {
	slow(t)
	w := newLimited(t)
	w.put(limited+"design.md", strings.Repeat(strings.Repeat("word ", 12)+"end\n", disk.MaxParsed/64))
	w.put("openspec/config.yaml", "context: |\n"+strings.Repeat("  "+strings.Repeat("word ", 100)+"\n", 8000))
	w.sparse(limited+"film.mp4", disk.MaxAttachment)
	w.put(limited+strings.Repeat("d/", disk.MaxDepth)+"x.md", "Deep.")
	if out, ok := w.capped("archive", "x", "--yes"); !ok {
		t.Error(out)
	}
}
