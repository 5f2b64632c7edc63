package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// watched starts the daemon, and waits until it has recorded the tree.
func (w *workspace) watched(s size, flags ...string) int {
	daemon := w.start(append([]string{"watch"}, flags...)...)
	w.awaitText("../log", changeName(s.active-1)+": add")
	return daemon.Process.Pid
}

// saveAndWait edits a proposal and returns once approvals.md and the history have followed.
func (w *workspace) saveAndWait(history string, n int) {
	head := func() string {
		ref, _ := os.ReadFile(filepath.Join(history, "refs/heads/main"))
		return string(ref)
	}
	dir := "openspec/changes/" + changeName(0)
	commit, sheet := head(), w.read(dir+"/approvals.md")
	w.put(dir+"/proposal.md", fmt.Sprintf("%sEdit %d.\n", finishedProposal, n))
	for deadline := time.Now().Add(patience); head() == commit || w.read(dir+"/approvals.md") == sheet; time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			w.Fatal(w.read("../log"))
		}
	}
}

// BenchmarkSave is the time from a save to its commit and the new approvals.md, settling included.
func BenchmarkSave(b *testing.B) {
	measure := func(b *testing.B, w *workspace, s size) {
		w.watched(s)
		history, n := w.history(), 0
		w.saveAndWait(history, n)
		for b.Loop() {
			// A save that follows the last too closely rides on the look that the daemon's own write causes.
			b.StopTimer()
			time.Sleep(100 * time.Millisecond)
			b.StartTimer()
			n++
			w.saveAndWait(history, n)
		}
	}
	for _, s := range sizes {
		b.Run(s.name, func(b *testing.B) { measure(b, grown(b, s), s) })
	}
	b.Run("usual-in-50000-files", func(b *testing.B) {
		w := grown(b, sizes[0])
		w.addSourceFiles(50000)
		w.commitAll()
		measure(b, w, sizes[0])
	})
}

// BenchmarkEarlySave is that time while a daemon that has just started is still recording the tree.
func BenchmarkEarlySave(b *testing.B) {
	for _, s := range sizes[1:] {
		b.Run(s.name, func(b *testing.B) {
			w := grown(b, s)
			history, n := w.history(), 0
			var times []time.Duration
			for b.Loop() {
				w.must(os.RemoveAll(w.path(".git/specwatch")))
				daemon := w.start("watch")
				w.awaitText("../log", "watching")
				for range 10 {
					n++
					began := time.Now()
					w.saveAndWait(history, n)
					times = append(times, time.Since(began))
					time.Sleep(100 * time.Millisecond)
				}
				w.must(errors.Join(daemon.Process.Signal(syscall.SIGTERM), daemon.Wait()))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times), "ms")
			b.ReportMetric(float64(slices.Max(times).Milliseconds()), "slowest-ms")
		})
	}
}

// BenchmarkAgentStart is the time from saving a tick until the agent is running.
func BenchmarkAgentStart(b *testing.B) {
	for _, s := range sizes {
		b.Run(s.name, func(b *testing.B) {
			w := grown(b, s)
			w.watched(s, "--agent-command", "touch $HOME/../started")
			w.put("openspec/changes/x/idea.md", "An idea.\n")
			for b.Loop() {
				b.StopTimer()
				w.awaitText("openspec/changes/x/approvals.md", `\[ \] retry`)
				w.must(os.Remove(w.path("../started")))
				time.Sleep(100 * time.Millisecond) // for the daemon's look at its own write
				b.StartTimer()
				w.tick("x", "retry")
				for _, err := os.Stat(w.path("../started")); err != nil; _, err = os.Stat(w.path("../started")) {
					time.Sleep(200 * time.Microsecond)
				}
			}
		})
	}
}

// megabytes reads a field of a process's status: VmRSS now, or VmHWM at its peak.
func megabytes(tb testing.TB, pid int, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		tb.Skip("there is no /proc")
	}
	_, rest, _ := strings.Cut(string(status), field+":")
	var kilobytes float64
	if _, err := fmt.Sscan(rest, &kilobytes); err != nil {
		tb.Fatal(err)
	}
	return kilobytes / 1024
}

// BenchmarkFlood is the daemon's peak memory while an agent prints a little, and a lot.
func BenchmarkFlood(b *testing.B) {
	for _, size := range []string{"10M", "1G"} {
		b.Run(size, func(b *testing.B) {
			for b.Loop() {
				w := grown(b, sizes[0])
				pid := w.watched(sizes[0], "--agent-command", "yes | head -c "+size)
				w.put("openspec/changes/x/idea.md", "An idea.\n")
				w.awaitText("openspec/changes/x/approvals.md", "retry")
				b.ReportMetric(megabytes(b, pid, "VmHWM"), "peak-MB")
			}
		})
	}
}

// idles reports what a process that has nothing to do costs, over half a minute.
func idles(b *testing.B, pid int) {
	used := func() (total time.Duration) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		for _, thread := range threads {
			var nanoseconds int64
			if text, err := os.ReadFile(thread); err == nil {
				_, _ = fmt.Sscan(string(text), &nanoseconds)
			}
			total += time.Duration(nanoseconds)
		}
		return total
	}
	time.Sleep(3 * time.Second) // for its looks at its own writes
	before, began := used(), time.Now()
	for b.Loop() {
		time.Sleep(30 * time.Second)
	}
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	instances := 0
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.Contains(target, "inotify") {
			instances++
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(used()-before)/float64(time.Since(began)), "%core")
	b.ReportMetric(megabytes(b, pid, "VmRSS"), "MB")
	b.ReportMetric(float64(instances), "inotify")
}

// BenchmarkIdle is the daemon with nothing to do: on the large tree, and with 100 usual projects.
func BenchmarkIdle(b *testing.B) {
	b.Run("large", func(b *testing.B) { idles(b, grown(b, sizes[1]).watched(sizes[1])) })
	b.Run("100-projects", func(b *testing.B) {
		w := grown(b, sizes[0])
		for i := range 100 {
			w.run("cp", "-a", ".", fmt.Sprint("../p", i))
			w.run("specwatch", "add", fmt.Sprint("../p", i))
		}
		daemon := w.start("run")
		w.await("all projects", func() bool { return strings.Count(w.read("../log"), `"add design.md`) == 100*sizes[0].active })
		idles(b, daemon.Process.Pid)
	})
}
