package history

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"specwatch/gitstore"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"
)

func revision(n int) Files {
	return files("spec.md", fmt.Sprint(strings.Repeat("The system SHALL work.\n", 20), n))
}

// eager returns a history that repacks after every commit.
func eager(t testing.TB) *History {
	h := newHistory(t)
	h.crowded = 0
	return h
}

func looseCount(t testing.TB, h *History) string {
	return strings.Fields(runGit(t, h.Dir(), "count-objects"))[0]
}

func TestHistoryPacksItself(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	t.Parallel()
	h, a := newHistory(t), newAuthor()
	saved := map[Hash]Files{}
	for range 200 {
		_, e := a.save()
		saved[commit(t, h, e)] = e.Files
		equal(t, sampleLoose(h.Dir()) < crowded, true)
	}
	for hash, written := range saved {
		for path, want := range written {
			got, _, err := h.File(hash, path)
			check(t, err)
			equal(t, got, want)
		}
	}
	equal(t, len(packsOf(t, h)) <= 3, true)
	fsck(t, h)
}

func TestOlderVersionsBecomeDeltas(t *testing.T) {
	t.Parallel()
	for name, crowded := range map[string]int{"loose": crowded, "packed": 0} {
		h := newHistory(t)
		h.crowded = crowded
		saved := map[Hash]Files{}
		for i, n := range []int{0, 1, 2, 1, 2, 3} {
			if i == 5 {
				h.crowded = 0
			}
			saved[commit(t, h, Edit{Files: revision(n)})] = revision(n)
		}
		for hash, want := range saved {
			equal(t, read(t, h, hash, ""), want)
		}
		fsck(t, h)
		items, err := readItems(strings.TrimSuffix(packsOf(t, h)[0], ".pack"))
		check(t, err)
		var whole []string
		for _, it := range items {
			if it.kind == plumbing.BlobObject {
				whole = append(whole, it.id.String())
			}
		}
		if !slices.Equal(whole, []string{runGit(t, h.Dir(), "rev-parse", "main:spec.md")}) {
			t.Errorf("%s: the whole files are %v", name, whole)
		}
	}
}

func TestToMerge(t *testing.T) {
	const small = smallPack
	for _, c := range []struct {
		sizes []int64
		want  int
	}{
		{nil, 0},
		{[]int64{small}, 1},
		{[]int64{2 * small, 4 * small, 8 * small}, 0},
		{[]int64{5 * small, 30 * small, 5 * small}, 2},
		{[]int64{2 * small, 4 * small, 7 * small}, 3},
		{[]int64{small, mergeBudget / 2, mergeBudget / 2}, 1},
	} {
		var packs []packInfo
		for _, size := range c.sizes {
			packs = append(packs, packInfo{size: size})
		}
		equal(t, len(toMerge(packs)), c.want)
	}
}

func TestLargeBacklogIsPackedInSteps(t *testing.T) {
	t.Parallel()
	h, want := eager(t), files("a", "")
	commit(t, h, Edit{Files: want})
	for i := range 3 {
		want[fmt.Sprint(i)] = fmt.Append(make([]byte, looseBudget/2), i)
	}
	commit(t, h, Edit{Files: want})
	equal(t, looseCount(t, h) == "0", false)
	maps.Copy(want, revision(0))
	equal(t, read(t, h, commit(t, h, Edit{Files: revision(0)}), ""), want)
	equal(t, looseCount(t, h), "0")
}

func TestRepackLeavesAloneWhatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(h *History, base string){
		"kept":             func(_ *History, base string) { check(t, os.WriteFile(base+".keep", nil, 0o666)) },
		"multi-pack index": func(h *History, _ string) { runGit(t, h.Dir(), "multi-pack-index", "write") },
		"running gc":       func(h *History, _ string) { write(t, h.Dir(), "gc.pid", "1 host") },
		"lost index":       func(_ *History, base string) { check(t, os.Remove(base+".idx")) },
		"damaged": func(_ *History, base string) {
			packed, err := os.ReadFile(base + ".pack")
			check(t, err)
			packed[20] ^= 1
			check(t, os.WriteFile(base+".pack", packed, 0o666))
		},
	} {
		h := newHistory(t)
		commit(t, h, Edit{Files: revision(0)})
		commit(t, h, Edit{Files: revision(1)})
		first, garbled := packsOf(t, h)[0], "objects/00/"+strings.Repeat("0", 38)
		prepare(h, strings.TrimSuffix(first, ".pack"))
		write(t, h.Dir(), garbled, "garbage", "objects/00/tmp_obj_Ab12Cd", "", "objects/pack/tmp_pack_Ab12Cd", "")
		h.crowded = 0
		equal(t, read(t, h, commit(t, h, Edit{Files: revision(2)}), ""), revision(2))
		for _, path := range []string{"objects/pack/" + filepath.Base(first), garbled, "objects/00/tmp_obj_Ab12Cd", "objects/pack/tmp_pack_Ab12Cd"} {
			if !exists(filepath.Join(h.Dir(), path)) {
				t.Errorf("%s: %s is gone", name, path)
			}
		}
		equal(t, len(packsOf(t, h)) == 1, name == "running gc")
	}
}

func TestRepackMergesWhatGitPacked(t *testing.T) {
	t.Parallel()
	for _, offsets := range []string{"true", "false"} {
		h := newHistory(t)
		first := commit(t, h, Edit{Files: revision(0)})
		commit(t, h, Edit{Files: revision(1)})
		runGit(t, h.Dir(), "-c", "repack.useDeltaBaseOffset="+offsets, "-c", "pack.writeReverseIndex=false", "repack", "-adf", "--no-write-bitmap-index")
		h.crowded = 0
		commit(t, h, Edit{Files: revision(2)})
		equal(t, len(packsOf(t, h)) == 1, offsets == "true")
		equal(t, read(t, h, first, ""), revision(0))
		fsck(t, h)
	}
}

func TestReadersMissNothingAtAnyStepOfARepack(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	h := historyIn(dir)
	first := commit(t, h, Edit{Files: revision(0)})
	second := commit(t, h, Edit{Files: revision(1)})
	d := newFaultDisk(t, dir, math.MaxInt, false)
	d.before = func() {
		_, packed := historyIn(dir).Read(first, "")
		_, loose := historyIn(dir).Read(second, "")
		if out, err := git(h.Dir(), "rev-list", "--objects", "main").CombinedOutput(); packed != nil || loose != nil || err != nil {
			t.Errorf("before operation %d: %v, %v, %s", d.count+1, packed, loose, out)
		}
	}
	h.disk, h.crowded = disk{d}, 0
	commit(t, h, Edit{Files: revision(2)})
	equal(t, looseCount(t, h), "0")
}

func TestReadersAndGitGCDuringRepacks(t *testing.T) {
	t.Parallel()
	h := eager(t)
	first := commit(t, h, Edit{Files: revision(0)})
	writing, ctx := errgroup.WithContext(t.Context())
	var others errgroup.Group
	others.Go(func() (err error) {
		for err == nil && ctx.Err() == nil {
			if _, err = Open(h.Dir()).Resolve(string(first[:10])); err == nil {
				_, err = Open(h.Dir()).Read(first, "")
			}
		}
		return err
	})
	others.Go(func() error {
		for range 5 {
			// Packing refs could lose a race for the branch's lock, which is not at issue.
			if err := git(h.Dir(), "-c", "gc.packRefs=false", "gc").Run(); err != nil {
				return err
			}
		}
		return nil
	})
	writing.Go(func() (err error) {
		for i := 1; err == nil && i < 60; i++ {
			_, err = h.Commit(ada, noon, gitstore.Message{}, Edit{Files: revision(i)})
		}
		return err
	})
	written, alongside := writing.Wait(), others.Wait()
	check(t, written)
	check(t, alongside)
	equal(t, len(logOf(t, h)), 60)
	fsck(t, h)
}
