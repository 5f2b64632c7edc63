package history

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"specwatch/gitstore"
)

// An author makes small edits to the Markdown files of 40 changes. It skips
// between them at random, which leaves a repack the fewest versions to compare.
type author struct {
	random *rand.Rand
	words  []string
	lines  map[string][]string
}

func newAuthor() *author {
	a := &author{random: rand.New(rand.NewPCG(1, 2)), lines: map[string][]string{}}
	for range 2000 {
		word := make([]byte, 2+a.random.IntN(8))
		for i := range word {
			word[i] = "eeettaaooiinnsshrdlcumwfgypb"[a.random.IntN(28)]
		}
		a.words = append(a.words, string(word))
	}
	return a
}

func (a *author) line() string {
	line := "- The system SHALL"
	for range 6 + a.random.IntN(8) {
		line += " " + a.words[a.random.IntN(1+a.random.IntN(len(a.words)))]
	}
	return line + ".\n"
}

// save changes or adds a line, and one time in four touches approvals.md too.
func (a *author) save() (gitstore.Message, Edit) {
	change := fmt.Sprint("change-", a.random.IntN(40))
	name := []string{"proposal.md", "design.md", "tasks.md", "specs/billing/spec.md"}[a.random.IntN(4)]
	path := "changes/" + change + "/" + name
	lines := a.lines[path]
	for len(lines) < 40 {
		lines = append(lines, a.line())
	}
	if at := a.random.IntN(len(lines)); a.random.IntN(4) == 0 {
		lines = slices.Insert(lines, at, a.line())
	} else {
		lines[at] = a.line()
	}
	a.lines[path] = lines
	e := Edit{Files: files(path, strings.Join(lines, ""))}
	if a.random.IntN(4) == 0 {
		e.Files["changes/"+change+"/approvals.md"] = fmt.Appendf(nil, "# Approvals for %s\n%s<!-- %x -->\n", change, strings.Repeat("- [ ] Approve\n", 20), a.random.Uint64())
	}
	return gitstore.Message{Subject: change + ": edit " + name, Trailers: []gitstore.Trailer{{Key: "Change", Value: change}}}, e
}

// diskUse counts whole blocks, and one at least for each file and folder.
func diskUse(t testing.TB, dir string) (bytes float64) {
	check(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += float64(max(1, (info.Size()+blockSize-1)/blockSize) * blockSize)
		}
		return err
	}))
	return bytes
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(times []time.Duration) float64 {
	return milliseconds(slices.Sorted(slices.Values(times))[len(times)/2])
}

// BenchmarkHistory also gives the size at its peak, just before a repack. Beside
// each of the last saves it times one to a new history, since the speed of a
// disk drifts during the run.
func BenchmarkHistory(b *testing.B) {
	const saves, sample = 10_000, 500
	timeSave := func(h *History, a *author, i int) time.Duration {
		m, e := a.save()
		began := time.Now()
		_, err := h.Commit(ada, noon.Add(time.Duration(i)*time.Minute), m, e)
		check(b, err)
		return time.Since(began)
	}
	for b.Loop() {
		h, a := newHistory(b), newAuthor()
		fresh, newcomer := newHistory(b), newAuthor()
		var times, freshTimes []time.Duration
		var peak float64
		for i := range saves {
			times = append(times, timeSave(h, a, i))
			if i >= saves-sample {
				freshTimes = append(freshTimes, timeSave(fresh, newcomer, i))
			} else if i >= saves-2*sample {
				peak = max(peak, diskUse(b, h.Dir()))
			}
		}
		began := time.Now()
		equal(b, len(logOf(b, h)), saves)
		b.ReportMetric(milliseconds(time.Since(began)), "log-ms")
		fsck(b, h)

		collected := filepath.Join(b.TempDir(), "history.git")
		check(b, os.CopyFS(collected, os.DirFS(h.Dir())))
		// Without -f, git gc would keep the deltas that it is being compared with.
		runGit(b, collected, "repack", "-adfq")
		runGit(b, collected, "gc", "--quiet")
		size, best := diskUse(b, h.Dir()), diskUse(b, collected)
		b.ReportMetric(size/1e6, "MB")
		b.ReportMetric(size/best, "x-gc")
		b.ReportMetric(peak/best, "peak-x-gc")
		b.ReportMetric(float64(len(packsOf(b, h))), "packs")
		b.ReportMetric(median(times[:sample]), "first-ms")
		b.ReportMetric(median(times[saves-sample:]), "last-ms")
		b.ReportMetric(median(freshTimes), "fresh-ms")
		b.ReportMetric(milliseconds(slices.Max(times)), "slowest-ms")
	}
}

func packsOf(t testing.TB, h *History) []string {
	paths, err := filepath.Glob(filepath.Join(h.Dir(), packFolder, "*.pack"))
	check(t, err)
	return paths
}
