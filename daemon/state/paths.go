package state

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"specwatch/gitstore/clone"
	"specwatch/openspec/disk"
)

// Paths are where a project's files, history and local state lie at one moment.
// They change when the store does, and after git init.
type Paths struct {
	Project
	Store StoreLocation
	// Files is the folder that holds the openspec/ tree which is worked in.
	Files string
	// Clone has those files. It is nil outside git, and in the modes engram and none.
	Clone *clone.Clone
	// Shared is the store that has them, if the project's config points to one. Unreachable says why that is not to be found.
	Shared      SharedStore
	Unreachable error

	// dir holds the history and the local state.
	dir string
	// codeDir, if set, is the project's own, while dir is shared with all that point to the same store.
	codeDir string
	// dirInGit is where dir is yet to move, if it was made before git init.
	dirInGit string
}

// Paths finds where things lie now.
func (p Project) Paths() Paths { return p.PathsFor(p.StoreLocation()) }

// PathsFor finds where things lie in a store.
func (p Project) PathsFor(store StoreLocation) Paths {
	paths := Paths{Project: p, Store: store}
	if !store.Current.IsInProject() {
		paths.dir = filepath.Join(p.User.State, string(store.Current), p.Key())
		paths.Files = store.Temporary
		if store.Current == EngramStore {
			paths.Files = filepath.Join(paths.dir, "files")
		}
		return paths
	}
	shared, err := p.pointedTo()
	paths = paths.withTreeAt(p)
	paths.Unreachable = err
	if shared.ID == "" {
		return paths
	}
	paths.Shared, paths.codeDir = shared, paths.CodeDir()
	return paths.withTreeAt(Project{Root: shared.Root, User: p.User})
}

// withTreeAt has the files, their history and their local state of a project that keeps them in its own folder.
func (p Paths) withTreeAt(holder Project) Paths {
	p.Files, p.Clone = holder.Root, clone.Find(holder.Root)
	p.dir, p.dirInGit = filepath.Join(p.User.State, "projects", holder.Key()), ""
	if p.Clone == nil {
		return p
	}
	inGit := filepath.Join(p.Clone.CommonDir(), "specwatch", p.Clone.Key())
	if Exists(p.dir) && !Exists(inGit) {
		p.dirInGit = inGit
	} else {
		p.dir = inGit
	}
	return p
}

// Equal reports whether nothing has moved between two looks.
func (p Paths) Equal(other Paths) bool { return p.Store == other.Store && p.dir == other.dir }

// HistoryDir is the project's bare repository. Where nothing is to be kept, it lies with the temporary files.
func (p Paths) HistoryDir() string {
	if p.Store.Current == NoStore {
		return filepath.Join(p.Files, "history.git")
	}
	return filepath.Join(p.dir, "history.git")
}

// StateDir is the folder of the project's local state.
func (p Paths) StateDir() string { return filepath.Join(p.dir, "state") }

// StateDisk is that folder, which need not exist yet.
func (p Paths) StateDisk() disk.Disk { return disk.At(p.StateDir()) }

// CodeDir has the repository of the changes' code, and a record for each change. It is apart from the history, which people may push.
func (p Paths) CodeDir() string { return cmp.Or(p.codeDir, filepath.Join(p.dir, "code")) }

// MoveCodeTo takes that folder along to another store.
func (p Paths) MoveCodeTo(to Paths) error {
	if p.CodeDir() == to.CodeDir() || !Exists(p.CodeDir()) {
		return nil
	}
	if err := copyDurably(p.CodeDir(), to.CodeDir()); err != nil {
		return err
	}
	return os.RemoveAll(p.CodeDir())
}

// MakeStateDir makes the folder of the local state, for the user's eyes only.
func (p Paths) MakeStateDir() error { return os.MkdirAll(p.StateDir(), 0o700) }

// FilesElsewhere is the folder with the files where that is not the project's own, and else "".
func (p Paths) FilesElsewhere() string {
	if p.Files == p.Root {
		return ""
	}
	return p.Files
}

// copyIntoGit copies the history and the local state, and does not rename them, since git may be on another disk.
func (p Paths) copyIntoGit() error {
	staging := p.dirInGit + ".new"
	err := os.RemoveAll(staging)
	if err == nil {
		err = copyDurably(p.dir, staging)
	}
	if err == nil {
		err = disk.At(filepath.Dir(staging)).Move(filepath.Base(staging), filepath.Base(p.dirInGit))
	}
	if err != nil {
		return fmt.Errorf("cannot move the history into %s: %w", p.dirInGit, err)
	}
	return nil
}

// copyDurably copies a folder, apart from its lock files.
func copyDurably(from, to string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	source, target := os.DirFS(from), disk.At(to)
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || strings.HasSuffix(name, "lock") {
			return err
		}
		if entry.IsDir() {
			return target.MakeDir(name)
		}
		data, err := fs.ReadFile(source, name)
		if err != nil {
			return err
		}
		return target.Write(name, data)
	})
}
