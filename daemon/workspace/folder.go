package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/state"
	"specwatch/gitstore"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// Workspace is a folder with a version of the code, and a copy of what a run needs from openspec/.
type Workspace struct {
	keeper *Keeper
	// dir holds the files' folder, our index of them, and the status.
	dir string
	// name is that of the files' folder: the same as the user's, since some tools name things after it.
	name   string
	status status
	// lease is held while a spare is in use.
	lease *state.Held
	// setUpAtAdmission is how the files of its set-up stood when the agent began.
	setUpAtAdmission spec.Digest
}

// status is what a workspace remembers.
type status struct {
	Change openspec.Name `json:"change,omitempty"`
	// Base is the snapshot that a change's own workspace has its files from. It is "" while
	// they are being replaced, or the commands are running, since they are then nobody's work.
	Base snapshot.Commit `json:"base,omitempty"`
	// Agent is at work in it, or was when its run was cut off.
	Agent phases.Worker `json:"agent,omitempty"`
	// Seen is all its files, openspec/ included, as they were last recorded.
	Seen snapshot.Version `json:"seen,omitzero"`
	// SetUp identifies the set-up that has run in it.
	SetUp     spec.Digest         `json:"setUp,omitempty"`
	Leftovers map[string]leftover `json:"leftovers,omitempty"`
	// SetUpFiles and BuildFiles are what a spare keeps between runs. The latter are kept only for the same change.
	SetUpFiles []string `json:"setUpFiles,omitempty"`
	BuildFiles []string `json:"buildFiles,omitempty"`
}

const statusFile = "workspace.json"

func (k *Keeper) open(name string) *Workspace {
	return k.openAt(filepath.Join(k.paths.WorkspacesDir(), name), filepath.Base(k.Top()))
}

func (k *Keeper) openAt(dir, name string) *Workspace {
	w := &Workspace{keeper: k, dir: dir, name: name}
	w.status, _ = state.Load[status](disk.At(w.dir), statusFile) // with none, the files are kept and then replaced
	return w
}

func (w *Workspace) save() error { return state.Save(disk.At(w.dir), statusFile, w.status) }

// Top is the folder with the files.
func (w *Workspace) Top() string { return filepath.Join(w.dir, "files", w.name) }

// Root is the project's root in the workspace.
func (w *Workspace) Root() string { return filepath.Join(w.Top(), w.keeper.repo.Project) }

func (w *Workspace) folder() snapshot.Folder {
	return snapshot.Folder{Dir: w.Top(), Index: filepath.Join(w.dir, "index")}
}

// WorkOutOfSight names a stash, and branches, that its users have left in the workspace's own git.
func (w *Workspace) WorkOutOfSight() []string { return w.folder().WorkOutOfSight() }

// IsGone reports whether someone has deleted the files, or a power cut has emptied their index.
func (w *Workspace) IsGone() bool {
	index, err := os.Stat(w.folder().Index)
	return err != nil || index.Size() == 0 || !state.Exists(w.Root())
}

// unlockIndex is for the holder of the workspace's lock, to whom a lock on the index can only be a dead git's.
func (w *Workspace) unlockIndex() { _ = os.Remove(w.folder().Index + ".lock") }

// fill gives the workspace the files of a tree. What git does not track there stays.
func (w *Workspace) fill(ctx context.Context, tree snapshot.Tree) error {
	repo := w.keeper.repo
	w.unlockIndex()
	// The last copy of openspec/ stays, if there is one, so that only what differs has to be written.
	if w.status.Seen.Tree != "" {
		withCopy, _ := repo.WithFolderOf(ctx, tree, w.status.Seen.Tree, w.keeper.treeDir())
		tree = cmp.Or(withCopy, tree)
	}
	if err := repo.Fill(ctx, w.folder(), tree); err != nil {
		return err
	}
	if err := os.MkdirAll(w.Root(), 0o777); err != nil {
		return err
	}
	submodules, err := repo.Submodules(ctx, w.folder())
	if err != nil {
		return err
	}
	return repo.FillSubmodules(ctx, w.folder(), submodules)
}

// scan reads all the files. The index is the workspace's own, or a copy for a caller that only looks.
func (w *Workspace) scan(ctx context.Context, folder snapshot.Folder) (snapshot.Scan, error) {
	repo := w.keeper.repo
	submodules, err := repo.Submodules(ctx, folder)
	if err != nil {
		return snapshot.Scan{}, err
	}
	rules := snapshot.Rules{Unignore: w.keeper.treeDir(), Ignore: w.isUntouchedLeftover}
	for _, submodule := range submodules {
		rules.Pinned = append(rules.Pinned, submodule.Path)
	}
	scan, err := repo.Scan(ctx, folder, rules)
	scan.LeftOut = append(scan.LeftOut, snapshot.EditedSubmodules(ctx, folder, submodules)...)
	return scan, err
}

// Writes are what has been done in a workspace since its files were last seen.
type Writes struct {
	// Version has all the files. It is safe from being lost only once it has been set aside.
	Version snapshot.Version
	// Files are those that differ, from the top.
	Files []string
	// LeftOut is what no commit can have.
	LeftOut []string
}

// writes commits the files on top of how they were last seen.
func (w *Workspace) writes(ctx context.Context, by gitstore.Identity, message gitstore.Message) (Writes, error) {
	w.unlockIndex()
	scan, err := w.scan(ctx, w.folder())
	writes := Writes{Version: w.status.Seen, LeftOut: scan.LeftOut}
	if err != nil || scan.Tree == w.status.Seen.Tree {
		return writes, err
	}
	writes.Version, err = w.keeper.repo.Commit(ctx, scan.Tree, by, message, w.status.Seen.Commit)
	if err != nil || w.status.Seen.Tree == "" {
		return writes, err
	}
	differences, err := w.keeper.repo.Diff(ctx, w.status.Seen.Tree, scan.Tree)
	writes.Files = snapshot.PathsOf(differences)
	return writes, err
}

// SetAside keeps a version of a change's workspace for good.
func (k *Keeper) SetAside(ctx context.Context, name openspec.Name, version snapshot.Version) error {
	head, err := k.Clone().Head(ctx)
	if err != nil {
		return err
	}
	return k.repo.Keep(ctx, "refs/aside/"+fileName(name)+"/"+string(version.Commit), version.Commit, head)
}

// removeUntracked removes all that git does not track in the workspace, apart from some files and folders.
func (w *Workspace) removeUntracked(ctx context.Context, except []string) error {
	untracked, err := w.keeper.repo.Untracked(ctx, w.folder())
	for _, entry := range untracked {
		overlaps := func(kept string) bool { return isWithin(entry, kept) }
		if !slices.ContainsFunc(except, overlaps) {
			err = errors.Join(err, removeAll(filepath.Join(w.Top(), strings.TrimSuffix(entry, "/"))))
		}
	}
	return errors.Join(err, os.MkdirAll(w.Root(), 0o777))
}
