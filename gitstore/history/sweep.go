package history

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
)

// stagedPrefix marks a file on its way in or out. git fsck passes over names
// that start with tmp_obj_, and the rest tells ours from those of a running git.
const stagedPrefix = "tmp_obj_specwatch_"

// stagedPath hides the extension, by which readers would take it for an index.
func stagedPath(path string) string {
	return filepath.Join(filepath.Dir(path), stagedPrefix+strings.ReplaceAll(filepath.Base(path), ".", "_"))
}

// sweep removes what a killed writer left. Writers take turns, so no staged
// file is in use.
func (d disk) sweep(dir string, looseFolders []string) error {
	failures := []error{d.sweepPacks(dir)}
	for _, folder := range looseFolders {
		failures = append(failures, d.sweepStaged(folder))
	}
	return errors.Join(failures...)
}

// sweepPacks removes each pack whose index is staged: it either never came into
// use or has been merged. A pack that merely lacks its index is kept, since it
// may be the only copy and git index-pack can mend it.
func (d disk) sweepPacks(dir string) error {
	folder := filepath.Join(dir, packFolder)
	names, err := folderNames(folder)
	if err != nil {
		return err
	}
	var redundant []string
	for _, name := range names {
		if base, ok := strings.CutSuffix(name, ".idx"); ok && absent(filepath.Join(folder, base+".pack")) {
			redundant = append(redundant, name)
		}
		index, staged := strings.CutPrefix(name, stagedPrefix)
		if base, ok := strings.CutSuffix(index, "_idx"); staged && ok && absent(filepath.Join(folder, base+".idx")) {
			redundant = append(redundant, base+".pack")
		}
	}
	for _, name := range redundant {
		err = errors.Join(err, d.discard(filepath.Join(folder, name)))
	}
	if err == nil && len(redundant) > 0 {
		// A staged index must outlast the pack that it marks.
		err = d.syncFolder(folder)
	}
	if err != nil {
		return err
	}
	return d.sweepStaged(folder)
}

func (d disk) sweepStaged(folder string) error {
	names, err := folderNames(folder)
	for _, name := range names {
		if strings.HasPrefix(name, stagedPrefix) {
			err = errors.Join(err, d.discard(filepath.Join(folder, name)))
		}
	}
	return err
}

// discard removes a file, unless git gc already has.
func (d disk) discard(path string) error {
	if err := d.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
