package history

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	// sampled is how many of the 256 folders of loose objects each commit looks
	// in, and crowded is how many objects there start a repack: some 400 in all.
	sampled = 16
	crowded = 25
	// looseBudget and mergeBudget bound the bytes that one repack takes on, and so
	// its time and memory. A loose object counts as a disk block at least.
	looseBudget = 8 << 20
	mergeBudget = 8 << 20
	blockSize   = 4 << 10
	// smallPack is the size up to which a pack joins every repack.
	smallPack = 128 << 10
	// staleGC is the age at which gc.pid is taken for a dead git's.
	staleGC = time.Hour
)

// repack moves the loose objects and the smaller packs into one new pack, once
// that is due. The pack's content and then its name are synced before anything
// is removed, and it has every object of what is removed, reachable or not.
func (h *History) repack(head plumbing.Hash) error {
	if sampleLoose(h.dir) < h.crowded || collecting(h.dir) {
		return nil
	}
	folders, err := looseFolders(h.dir)
	if err != nil {
		return err
	}
	// This goes first because the leftovers may be what fills the disk.
	swept := h.disk.sweep(h.dir, folders)
	r, err := planRepack(h.dir, folders, head)
	if err != nil || len(r.files) == 0 {
		return errors.Join(swept, err)
	}
	if err := h.disk.placeObjects(h.dir, r.files, syncBatch{}); err != nil || collecting(h.dir) {
		return errors.Join(swept, err)
	}
	failures := []error{swept}
	for _, base := range r.packs {
		if index := base + ".idx"; filepath.Base(index) != filepath.Base(r.files[1].path) {
			failures = append(failures, h.disk.Rename(index, stagedPath(index)))
		}
	}
	failures = append(failures, h.disk.sweepPacks(h.dir))
	// The folders stay, since making them again would slow the commits to come.
	for _, path := range r.loose {
		failures = append(failures, h.disk.discard(path))
	}
	return errors.Join(failures...)
}

// collecting reports whether git gc is running. It copes with an object that
// moves, but may give up if a pack goes that it has chosen to copy from.
func collecting(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, "gc.pid"))
	return err == nil && time.Since(info.ModTime()).Abs() < staleGC
}

func sampleLoose(dir string) (count int) {
	for first := range sampled {
		names, _ := folderNames(filepath.Join(dir, "objects", fmt.Sprintf("%02x", first)))
		for _, name := range names {
			if plumbing.IsHash("00" + name) {
				count++
			}
		}
	}
	return count
}

// looseFolders lists the sampled ones last, so that a repack stays due until a
// backlog is cleared.
func looseFolders(dir string) ([]string, error) {
	objects := filepath.Join(dir, "objects")
	names, err := folderNames(objects)
	slices.Sort(names)
	var folders []string
	for _, name := range slices.Backward(names) {
		if len(name) == 2 {
			folders = append(folders, filepath.Join(objects, name))
		}
	}
	return folders, err
}

// A repackPlan is a new pack and what it makes redundant. An object or a pack
// that cannot be read is no part of it, so damage neither spreads nor stops the
// rest from being packed.
type repackPlan struct {
	files []repoFile // the pack and its index
	loose []string
	packs []string // without their extensions
}

func planRepack(dir string, folders []string, head plumbing.Hash) (r repackPlan, err error) {
	s := &store{dir: dir}
	defer s.close()
	if r.loose, err = s.preload(folders); err != nil || len(r.loose) == 0 {
		return r, err
	}
	var p packer
	var commits []plumbing.Hash
	for id := head; s.unsaved[id] != nil; {
		c, err := s.describe(hashOf(id))
		if err := errors.Join(err, p.addWhole(s.unsaved[id])); err != nil {
			return r, err
		}
		commits, id = append(commits, id), plumbing.NewHash(string(c.Parent))
	}
	for _, o := range s.unsaved {
		if err := p.addWhole(o); err != nil {
			return r, err
		}
	}
	packs, err := plainPacks(dir)
	if err != nil {
		return r, err
	}
	for _, old := range toMerge(packs) {
		if newest, err := p.addPack(old.base); err == nil {
			commits, r.packs = append(commits, newest), append(r.packs, old.base)
		}
	}
	p.deltify(s, commits)
	r.files, err = p.encode()
	return r, err
}

// preload adds sound loose objects to the store, up to looseBudget, and returns
// their paths.
func (s *store) preload(folders []string) (paths []string, err error) {
	var spent int64
	for _, folder := range folders {
		names, err := folderNames(folder)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			path := filepath.Join(folder, name)
			if o, err := readLoose(path); err == nil && o.Hash().String() == filepath.Base(folder)+name {
				s.add(o)
				paths = append(paths, path)
				if spent += max(o.Size(), blockSize); spent >= looseBudget {
					return paths, nil
				}
			}
		}
	}
	return paths, nil
}

type packInfo struct {
	base    string
	size    int64 // with its index
	written time.Time
}

// plainPacks lists the packs that nothing else refers to. One with a bitmap, a
// .keep file or the like is git's to manage.
func plainPacks(dir string) ([]packInfo, error) {
	folder := filepath.Join(dir, packFolder)
	names, err := folderNames(folder)
	parts := map[string]int{}
	for _, name := range names {
		if strings.HasPrefix(name, "multi-pack-index") {
			return nil, nil
		}
		base, _, _ := strings.Cut(name, ".")
		parts[filepath.Join(folder, base)]++
	}
	var packs []packInfo
	for base, count := range parts {
		pack, noPack := os.Stat(base + ".pack")
		index, noIndex := os.Stat(base + ".idx")
		if count == 2 && noPack == nil && noIndex == nil {
			packs = append(packs, packInfo{base, pack.Size() + index.Size(), pack.ModTime()})
		}
	}
	return packs, err
}

// toMerge picks the smallest packs, so that each one left outweighs all those
// below it. Their number then grows with the logarithm of the history, as do
// the times an object is copied. It returns them newest first.
func toMerge(packs []packInfo) []packInfo {
	slices.SortFunc(packs, func(a, b packInfo) int { return cmp.Compare(a.size, b.size) })
	count, below := 0, int64(smallPack)
	for i, p := range packs {
		if below+p.size > mergeBudget {
			break
		}
		if p.size <= below {
			count = i + 1
		}
		below += p.size
	}
	packs = packs[:count]
	slices.SortFunc(packs, func(a, b packInfo) int { return b.written.Compare(a.written) })
	return packs
}
