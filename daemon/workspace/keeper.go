// Package workspace looks after the changes' code: the folders in which runs work apart from the
// user's, the commits that record what they did, and the merge with which the code lands.
//
// A change gets a workspace of its own for apply, and keeps it (own.go). Every other run borrows a
// spare one (spare.go). Code that is written in the user's folder is only listed (inplace.go).
package workspace

import (
	"context"
	"path"
	"path/filepath"

	"specwatch/daemon/state"
	"specwatch/gitstore"
	"specwatch/gitstore/clone"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/disk"
)

// Keeper has one project's code. It keeps nothing in memory, so any number of them can be at work.
type Keeper struct {
	paths state.Paths
	repo  *snapshot.Repo
	// records is the folder with what is known of each change's code.
	records disk.Disk
}

// KeeperAt does not touch the disk, apart from finding the user's clone.
func KeeperAt(paths state.Paths) *Keeper {
	repo := snapshot.Open(filepath.Join(paths.CodeDir(), "code.git"), paths.Root)
	return &Keeper{paths: paths, repo: repo, records: disk.At(paths.CodeDir())}
}

// Clone is the user's, in whatever store the artifacts are. It is nil outside git, where there are no workspaces.
func (k *Keeper) Clone() *clone.Clone { return k.repo.Clone }

// Top is the top of the user's work tree, from which the paths of code start.
func (k *Keeper) Top() string { return k.repo.Top }

// RepoDir is the repository that has the code's commits.
func (k *Keeper) RepoDir() string { return k.repo.Dir() }

// FromTop gives a path of the project as a path of code.
func (k *Keeper) FromTop(file string) string { return path.Join(k.repo.Project, file) }

// treeDir is the project's openspec/, which never counts as code.
func (k *Keeper) treeDir() string { return k.FromTop(openspec.Dir) }

// Checkout is the user's folder at one moment, with its uncommitted files and without openspec/.
type Checkout struct {
	Tree snapshot.Tree
	// Head is the commit that they have checked out, if there is one.
	Head snapshot.Commit
}

func (k *Keeper) checkout(ctx context.Context) (Checkout, error) {
	var now Checkout
	folder, discard, err := k.repo.Checkout()
	if err != nil {
		return now, err
	}
	defer discard()
	if k.Clone() != nil {
		now.Head, err = k.Clone().Head(ctx)
		if err != nil {
			return now, err
		}
	}
	scan, err := k.repo.Scan(ctx, folder, snapshot.Rules{Except: k.treeDir(), Ignore: k.ownFiles()})
	if err != nil {
		return now, err
	}
	now.Tree, err = k.repo.Without(ctx, scan.Tree, k.treeDir())
	return now, err
}

// ownFiles says which files are specwatch's own, where the user's state folder lies in their project.
func (k *Keeper) ownFiles() func(file string) bool {
	stateDir, err := filepath.Rel(k.Top(), k.paths.User.State)
	return func(file string) bool { return err == nil && isWithin(file, filepath.ToSlash(stateDir)) }
}

var specwatch = gitstore.Identity{Name: "specwatch"}

// Snapshot commits the user's folder as it is now.
func (k *Keeper) Snapshot(ctx context.Context) (snapshot.Version, Checkout, error) {
	if err := k.repo.Prepare(ctx); err != nil {
		return snapshot.Version{}, Checkout{}, err
	}
	now, err := k.checkout(ctx)
	if err != nil {
		return snapshot.Version{}, now, err
	}
	version, err := k.commitCheckout(ctx, now)
	return version, now, err
}

func (k *Keeper) commitCheckout(ctx context.Context, checkout Checkout) (snapshot.Version, error) {
	message := gitstore.Message{Subject: "The checkout as it was, without " + openspec.Dir + "/"}
	return k.repo.Commit(ctx, checkout.Tree, specwatch, message, checkout.Head)
}

// isWithin reports whether a path is dir, or lies below it. dir may end in a slash.
func isWithin(file, dir string) bool {
	file, dir = path.Clean(file), path.Clean(dir)
	return file == dir || len(file) > len(dir) && file[:len(dir)+1] == dir+"/"
}
