package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// toLastGate times some planned changes from their approval until each waits for that of its archive.
func (w *workspace) toLastGate(prefix string, count int) time.Duration {
	for i := range count {
		w.write(fmt.Sprint(prefix, i))
		w.awaitText(fmt.Sprint("openspec/changes/", prefix, i, "/approvals.md"), `approve tasks`)
	}
	began := time.Now()
	for i := range count {
		w.tick(fmt.Sprint(prefix, i), "fast-forward")
	}
	for i := range count {
		w.awaitText(fmt.Sprint("openspec/changes/", prefix, i, "/approvals.md"), `\[ \] approve archive`)
	}
	return time.Since(began)
}

func (w *workspace) watchWith(agent []string) {
	w.put("openspec/config.yaml", "specwatch: {verify: {test_command: 'true'}}\n")
	w.put("../home/.config/specwatch/config.yaml", "agent: {parallel: 6}\n")
	w.commitAll()
	w.run("specwatch", "trust", "--yes")
	w.start(append([]string{"watch"}, agent...)...)
	w.awaitText("../log", "watching")
}

// BenchmarkSixChanges is the time for six changes whose apply takes 5 s, beside that for one.
func BenchmarkSixChanges(b *testing.B) {
	for b.Loop() {
		w := grown(b, sizes[0])
		w.watchWith(applyAgent("sleep 5; echo code >$SPECWATCH_CHANGE.txt"))
		one, six := w.toLastGate("one-", 1), w.toLastGate("six-", 6)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(one.Seconds(), "one-s")
		b.ReportMetric(six.Seconds(), "six-s")
		b.ReportMetric(six.Seconds()/one.Seconds(), "x")
	}
}

func (w *workspace) addSourceFiles(count int) {
	for i := range count {
		w.put(fmt.Sprintf("src/%d/%d.txt", i/100, i), fmt.Sprint(i, strings.Repeat("x", i%100)))
	}
}

// BenchmarkWorkspace is what specwatch adds to a change whose agent takes no time, from the idea to the landed code.
func BenchmarkWorkspace(b *testing.B) {
	for _, files := range []int{500, 50000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			w := grown(b, sizes[0])
			w.addSourceFiles(files)
			here, err := os.Getwd()
			w.must(err)
			w.env = append(w.env, "WORK="+w.path(".."))
			w.put("../specs.sh", `mkdir -p "$dir/specs/$SPECWATCH_CHANGE"; printf '%s' '`+requirement("New", "work")+`' >"$dir/specs/$SPECWATCH_CHANGE/spec.md"; exit`)
			w.put("../apply.sh", "echo $SPECWATCH_CHANGE >>src/0/0.txt; finish")
			w.watchWith([]string{"--agent-command", "sh " + here + "/testdata/agent.sh"})
			w.run("git", "-c", "gc.autoDetach=false", "gc", "-q")
			w.run("sync", "-f", ".")
			began := time.Now()
			w.run("git", "worktree", "add", "-q", "--detach", "../plain")
			plainCheckout := time.Since(began)
			w.run("sync", "-f", ".")

			first := w.fromIdeaToArchive("first")
			runs := strings.Count(w.read("../log"), " started")
			var later []time.Duration
			for b.Loop() {
				later = append(later, w.fromIdeaToArchive(fmt.Sprint("later-", len(later))))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(plainCheckout.Seconds(), "worktree-add-s")
			b.ReportMetric(float64(runs), "runs")
			b.ReportMetric(first.Seconds(), "first-s")
			b.ReportMetric(median(later)/1000, "later-s")
		})
	}
}

func (w *workspace) fromIdeaToArchive(name string) time.Duration {
	began := time.Now()
	w.run("specwatch", "new", name, "An idea.")
	w.run("specwatch", "approve", name, "fast-forward")
	w.awaitText("../log", name+": verify: agent finished")
	w.tick(name, "approve archive")
	w.awaitText("src/0/0.txt", name+"$")
	return time.Since(began)
}
