package history

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
)

const bareConfig = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n"

// create builds the repository with its first commit beside dir and renames it
// into place. Nobody sees it before that, so its syncs need no order.
func (d disk) create(dir string, objects []plumbing.EncodedObject, commit plumbing.Hash) error {
	// A pack spares a new folder for each object.
	files, err := encodePack(objects)
	if err != nil {
		return err
	}
	files = append(files,
		repoFile{"HEAD", []byte("ref: " + branch + "\n")},
		repoFile{"config", []byte(bareConfig)},
		repoFile{branch, refContent(commit)})

	dir = filepath.Clean(dir)
	unfinished := filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+".new")
	if err := d.RemoveAll(unfinished); err != nil {
		return err
	}
	var syncs syncBatch
	for above := filepath.Dir(dir); !exists(above) && above != filepath.Dir(above); above = filepath.Dir(above) {
		syncs.folder(filepath.Dir(above))
	}
	for _, f := range files {
		path := filepath.Join(unfinished, f.path)
		if err := d.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		syncs.file(path, f.content)
	}
	for _, inside := range []string{".", "objects", packFolder, "refs", "refs/heads"} {
		syncs.folder(filepath.Join(unfinished, inside))
	}
	if err := d.run(syncs); err != nil {
		return errors.Join(err, d.RemoveAll(unfinished))
	}
	// This succeeds only on an empty folder, which a rename would not replace.
	if err := d.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := d.Rename(unfinished, dir); err != nil {
		return err
	}
	return d.syncFolder(filepath.Dir(dir))
}

// extend adds a commit with three waits for the disk, each needed before the
// next: the content of the files, the names of the objects, and the branch.
func (d disk) extend(dir string, objects []plumbing.EncodedObject, parent, commit plumbing.Hash) error {
	files, err := encodeObjects(objects)
	if err != nil {
		return err
	}
	var ref syncBatch
	ref.file(filepath.Join(dir, nextBranch), refContent(commit))
	if err := d.placeObjects(dir, files, ref); err != nil {
		return err
	}
	return d.advanceBranch(dir, parent)
}

// placeObjects syncs the files under staged names, along with what contents has
// already, and then gives them their real names and syncs those.
func (d disk) placeObjects(dir string, files []repoFile, contents syncBatch) error {
	var names syncBatch
	for _, f := range files {
		path := filepath.Join(dir, f.path)
		contents.file(stagedPath(path), f.content)
		names.folder(filepath.Dir(path))
		if filepath.Ext(path) == ".idx" {
			// Only the staged index tells a sweep that a pack without one may go.
			contents.folder(filepath.Dir(path))
		}
	}
	names.folder(filepath.Join(dir, "objects"))

	err := d.run(contents)
	for _, f := range files {
		if path := filepath.Join(dir, f.path); err == nil {
			err = d.placeObject(stagedPath(path), path)
		}
	}
	if err != nil {
		// The disk may be full.
		folders, _ := looseFolders(dir)
		_ = d.sweep(dir, folders)
		return err
	}
	return d.run(names)
}

func (d disk) placeObject(staged, path string) error {
	err := d.Rename(staged, path)
	if err != nil && exists(path) {
		// Windows keeps a file that is open or read-only, and this one is the same.
		return d.Remove(staged)
	}
	return err
}
