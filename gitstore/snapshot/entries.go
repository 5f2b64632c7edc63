package snapshot

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Entries are some files, by their path from the top.
type Entries map[string]Entry

// InCheckout says how the user's folder has some files now, whether git ignores them or not. Each entry
// that is given stands for what an index would know: the mode on a disk that keeps none, say.
func (r *Repo) InCheckout(ctx context.Context, expected Entries) (Entries, error) {
	f, discard, err := r.indexOf(ctx, expected)
	if err != nil {
		return nil, err
	}
	defer discard()
	var present []string
	for _, file := range slices.Sorted(maps.Keys(expected)) {
		if r.hasFile(file, expected[file]) {
			present = append(present, file)
		}
	}
	if err := r.updateIndex(ctx, f, present, "--add", "--remove", "--replace", "--info-only"); err != nil {
		return nil, err
	}
	records, err := r.git(ctx, f, "ls-files", "-z", "--stage").Records()
	found := Entries{}
	for _, record := range records {
		description, file, _ := strings.Cut(record, "\t")
		if _, isPresent := slices.BinarySearch(present, file); isPresent {
			fields := strings.Fields(description)
			found[file] = entryOf(fields[0], fields[1])
		}
	}
	return found, err
}

// hasFile is false for a folder that is no submodule, and for a path that leads out of the work tree or through a link.
func (r *Repo) hasFile(file string, expected Entry) bool {
	name := filepath.Join(r.Top, file)
	info, err := os.Lstat(name)
	if err != nil || !filepath.IsLocal(file) || info.IsDir() && expected.Mode() != submoduleMode {
		return false
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(name))
	return err == nil && dir == filepath.Dir(name)
}

// Export writes some files into dir as a checkout would, with the user's line endings and filters.
func (r *Repo) Export(ctx context.Context, entries Entries, dir string) error {
	f, discard, err := r.indexOf(ctx, entries)
	if err != nil {
		return err
	}
	defer discard()
	export := r.git(ctx, f, "checkout-index", "--all", "--ignore-skip-worktree-bits", "--prefix="+filepath.ToSlash(dir)+"/")
	return offline(export, r.dir).Run()
}

// TreeWith is a tree of only some files. It fails where this clone lacks their content.
func (r *Repo) TreeWith(ctx context.Context, entries Entries) (Tree, error) {
	f, discard, err := r.indexOf(ctx, entries)
	if err != nil {
		return "", err
	}
	defer discard()
	tree, err := r.git(ctx, f, "write-tree").Line()
	return Tree(tree), err
}

// indexOf is the user's folder with an index of only some files.
func (r *Repo) indexOf(ctx context.Context, entries Entries) (f Folder, discard func(), err error) {
	f, discard, err = Folder{Dir: r.Top}.WithIndexCopy()
	if err != nil {
		return f, nil, err
	}
	var records []string
	for file, entry := range entries {
		if entry != "" {
			records = append(records, string(entry)+"\t"+file)
		}
	}
	if err := r.git(ctx, f, "update-index", "-z", "--index-info").Reading(records).Run(); err != nil {
		discard()
		return f, nil, err
	}
	return f, discard, nil
}
