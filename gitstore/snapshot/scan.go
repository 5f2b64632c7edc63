package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"specwatch/gitstore/gitcmd"
)

// Limits on what a scan takes in.
const (
	MaxFileSize = 32 << 20
	maxNewFiles = 100_000
)

// Folder is a work tree, with an index of ours that says how its files were last seen.
type Folder struct{ Dir, Index string }

// Checkout is the user's folder, with a copy of their index until discard is called.
func (r *Repo) Checkout() (f Folder, discard func(), err error) {
	usersIndex := ""
	if r.Clone != nil {
		usersIndex = filepath.Join(r.Clone.GitDir(), "index")
	}
	return Folder{r.Top, usersIndex}.WithIndexCopy()
}

// WithIndexCopy is the folder with an index that can be altered, and is gone once discard is called.
func (f Folder) WithIndexCopy() (copied Folder, discard func(), err error) {
	dir, err := os.MkdirTemp("", "specwatch-index-")
	if err != nil {
		return copied, nil, err
	}
	copied = Folder{f.Dir, filepath.Join(dir, "index")}
	discard = func() { _ = os.RemoveAll(dir) }
	if err := copyIndex(f.Index, copied.Index); err != nil {
		discard()
		return copied, nil, err
	}
	return copied, discard, nil
}

// Rules say which files a scan takes, beside the ignore rules. Paths are from the top.
type Rules struct {
	// Except is a folder that is not looked into, and Unignore one that is taken whatever the ignore rules say.
	Except, Unignore string
	// Ignore, if set, picks more new files to leave out.
	Ignore func(file string) bool
	// Pinned are paths that stay as the index has them.
	Pinned []string
}

func (rules Rules) ignores(file string) bool { return rules.Ignore != nil && rules.Ignore(file) }

// Scan is a folder's content at one moment.
type Scan struct {
	Tree Tree
	// LeftOut are the files that are too large or cannot be read, and the repositories within.
	LeftOut []string
}

// Scan brings a folder's index up to date with its files, and gives their tree.
func (r *Repo) Scan(ctx context.Context, f Folder, rules Rules) (Scan, error) {
	var scan Scan
	var edited, gone, added []string
	var listing errgroup.Group
	listing.Go(func() (err error) {
		edited, gone, err = r.editedAndGone(ctx, f, rules)
		return err
	})
	listing.Go(func() (err error) {
		added, err = r.Unknown(ctx, f, rules)
		return err
	})
	if err := listing.Wait(); err != nil {
		return scan, err
	}
	if len(added) > maxNewFiles {
		return scan, fmt.Errorf("there are over %d new files that git does not ignore", maxNewFiles)
	}
	var taken []string
	for _, file := range slices.Concat(edited, added) {
		if canTake(f.Dir, file) {
			taken = append(taken, file)
		} else {
			scan.LeftOut = append(scan.LeftOut, file)
		}
	}
	if err := r.updateIndex(ctx, f, gone, "--force-remove"); err != nil {
		return scan, err
	}
	if err := r.updateIndex(ctx, f, taken, "--add", "--remove", "--replace"); err != nil {
		return scan, err
	}
	tree, err := r.git(ctx, f, "write-tree").Line()
	if err != nil && rules.Except != "" && r.removeFromIndex(ctx, f, rules.Except) == nil {
		tree, err = r.git(ctx, f, "write-tree").Line() // a merge may have left a conflict in the folder that was not looked into
	}
	scan.Tree = Tree(tree)
	return scan, err
}

func (r *Repo) removeFromIndex(ctx context.Context, f Folder, dir string) error {
	files, err := r.git(ctx, f, "ls-files", "-z", "--", gitcmd.Pathspecs("literal", []string{dir})[0]).Records()
	return cmp.Or(err, r.updateIndex(ctx, f, files, "--force-remove"))
}

// TreeLess is the tree of a folder's index, without some files.
func (r *Repo) TreeLess(ctx context.Context, f Folder, files []string) (Tree, error) {
	copied, discard, err := f.WithIndexCopy()
	if err != nil {
		return "", err
	}
	defer discard()
	if err := r.updateIndex(ctx, copied, files, "--force-remove"); err != nil {
		return "", err
	}
	tree, err := r.git(ctx, copied, "write-tree").Line()
	return Tree(tree), err
}

func (r *Repo) editedAndGone(ctx context.Context, f Folder, rules Rules) (edited, gone []string, err error) {
	args := []string{"-z", "--name-status", "--no-renames", "--ignore-submodules=dirty", "--"}
	if rules.Except != "" {
		args = append(args, gitcmd.Pathspecs("literal,exclude", []string{rules.Except})...)
	}
	records, err := r.git(ctx, f, "diff-files", args...).Records()
	for pair := range slices.Chunk(records, 2) {
		switch status, file := pair[0], pair[len(pair)-1]; {
		case slices.Contains(rules.Pinned, file):
		case status == "D":
			gone = append(gone, file)
		default:
			edited = append(edited, file)
		}
	}
	return edited, gone, err
}

// Unknown lists the files that are neither in the index nor ignored.
func (r *Repo) Unknown(ctx context.Context, f Folder, rules Rules) ([]string, error) {
	args := []string{"-z", "--others", "--exclude-standard"}
	if rules.Unignore != "" {
		pattern := "--exclude=!/" + gitcmd.LiteralPattern(rules.Unignore)
		args = append(args, pattern, pattern+"/**")
	}
	if rules.Except != "" {
		args = append(args, "--exclude=/"+gitcmd.LiteralPattern(rules.Except)) // unlike a pathspec, this saves the walk
	}
	files, err := r.git(ctx, f, "ls-files", args...).Records()
	return slices.DeleteFunc(files, rules.ignores), err
}

func canTake(dir, file string) bool {
	if strings.HasSuffix(file, "/") || !utf8.ValidString(file) {
		return false // a repository within, or a name that no record can hold
	}
	name := filepath.Join(dir, file)
	info, err := os.Lstat(name)
	if err != nil {
		return !errors.Is(err, os.ErrPermission)
	}
	if !info.Mode().IsRegular() {
		return info.IsDir() || info.Mode()&os.ModeSymlink != 0
	}
	opened, err := os.Open(name)
	if err != nil {
		return !errors.Is(err, os.ErrPermission)
	}
	defer opened.Close()
	return info.Size() <= MaxFileSize
}

func (r *Repo) updateIndex(ctx context.Context, f Folder, records []string, flags ...string) error {
	if len(records) == 0 {
		return nil
	}
	return r.git(ctx, f, "update-index", slices.Concat(flags, []string{"-z", "--stdin"})...).Reading(records).Run()
}
