package history

import (
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"specwatch/gitstore"
)

// powerCuts is how many random subsets of the unsynced writes are tried after each fault.
func powerCuts() uint64 {
	if os.Getenv("SPECWATCH_TEST_LONG") != "" {
		return 20
	}
	return 1
}

// TestEveryFault fails each operation of a commit in turn, alone and with all
// that follow, and then loses all, some or none of the unsynced writes.
func TestEveryFault(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	if runtime.GOOS == "windows" {
		t.Skip("folders are not synced on Windows")
	}
	many := Files{}
	for i := range packFrom {
		many[fmt.Sprint(i)] = fmt.Append(nil, i)
	}
	for name, c := range map[string]faultCase{
		"first commit":     {earlier: 0, edit: revision(9), crowded: crowded},
		"commit":           {earlier: 1, edit: revision(9), crowded: crowded},
		"commit as a pack": {earlier: 1, edit: many, crowded: crowded},
		"repack":           {earlier: 2, edit: revision(9), crowded: 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.run(t)
		})
	}
}

type faultCase struct {
	earlier int // commits
	edit    Files
	crowded int
}

func historyIn(dir string) *History { return Open(filepath.Join(dir, "state", "history.git")) }

func (c faultCase) run(t *testing.T) {
	start, scratch := t.TempDir(), t.TempDir()
	acknowledged := map[Hash]Files{}
	var parent Hash
	for i := range c.earlier {
		parent = commit(t, historyIn(start), Edit{Files: revision(i)})
		acknowledged[parent] = revision(i)
	}
	image := scan(t, start)
	live, after := filepath.Join(scratch, "live"), filepath.Join(scratch, "after")
	seen := map[string]bool{}
	for failAt, struck := 1, true; struck; failAt++ {
		for _, cut := range []bool{false, true} {
			check(t, os.RemoveAll(live))
			image.restore(t, live, func() bool { return true })
			d, h := newFaultDisk(t, live, failAt, cut), historyIn(live)
			h.disk, h.crowded = disk{d}, c.crowded
			made, err := h.Commit(ada, noon, gitstore.Message{}, Edit{Folders: map[string]Files{"": c.edit}})
			if struck = d.struck(); !struck {
				check(t, err)
			}
			losses := []func() bool{func() bool { return false }, func() bool { return true }}
			for seed := range powerCuts() {
				random := rand.New(rand.NewPCG(seed, uint64(failAt)))
				losses = append(losses, func() bool { return random.IntN(2) == 0 })
			}
			for loss, survives := range losses {
				check(t, os.RemoveAll(after))
				d.root.restore(t, after, survives)
				if state := string(made) + strings.Join(contents(t, after), "\n"); !seen[state] {
					seen[state] = true
					t.Run(fmt.Sprintf("operation %d cut %t loss %d", failAt, cut, loss), func(t *testing.T) {
						c.recovers(t, after, acknowledged, parent, made)
					})
				}
			}
		}
	}
}

func (c faultCase) recovers(t *testing.T, dir string, acknowledged map[Hash]Files, parent, made Hash) {
	h := historyIn(dir)
	head, err := h.Head()
	check(t, err)
	if made != "" {
		equal(t, head, made)
	}
	want := maps.Clone(acknowledged)
	if head != parent {
		want[head] = c.edit
	}
	intact := func() {
		equal(t, len(logOf(t, h)), len(want))
		for hash, content := range want {
			equal(t, read(t, h, hash, ""), content)
		}
		if len(want) > 0 {
			fsck(t, h)
		}
	}
	intact()

	h.disk, h.crowded = disk{newFaultDisk(t, dir, math.MaxInt, false)}, 0
	want[commit(t, h, Edit{Folders: map[string]Files{"": revision(10)}})] = revision(10)
	intact()
	// All that is left is HEAD, config, the branch, and one pack with its index.
	if left := contents(t, dir); len(left) != 5 {
		t.Errorf("left behind: %.100q", left)
	}
}

// contents gives the path and the content of each file under dir.
func contents(t testing.TB, dir string) (all []string) {
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		all = append(all, path+" "+string(content))
		return err
	}))
	return all
}
