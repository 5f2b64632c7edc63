package history

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	branch     = "refs/heads/main"
	branchLock = branch + ".lock"
	// nextBranch holds the branch's next value while that is synced, so that the
	// real lock is held only for two renames. Git ignores names that end this way.
	nextBranch = branch + ".next.lock"
	// lockGrace is how long a lock is taken to be a running git's. Breaking the
	// lock of a git gc would let it delete the branch's new value.
	lockGrace = 2 * time.Second
	lockPoll  = 2 * time.Millisecond
)

func refContent(commit plumbing.Hash) []byte { return []byte(commit.String() + "\n") }

// readBranch returns the newest commit, or zero if there is no repository. One
// is born with its first commit, so a repository without the branch is damaged.
func readBranch(dir string) (plumbing.Hash, error) {
	names, err := folderNames(dir)
	if err != nil || len(names) == 0 {
		return plumbing.ZeroHash, err
	}
	if !slices.Contains(names, "HEAD") {
		return plumbing.ZeroHash, damaged(dir, errors.New("HEAD is missing"))
	}
	value, err := branchValue(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return plumbing.ZeroHash, damaged(dir, errors.New(branch+" is missing"))
	}
	if err != nil {
		return plumbing.ZeroHash, err
	}
	if !plumbing.IsHash(value) || plumbing.NewHash(value).IsZero() {
		return plumbing.ZeroHash, damaged(dir, fmt.Errorf("%s holds %.50q, not a hash", branch, value))
	}
	return plumbing.NewHash(value), nil
}

// branchValue reads the loose ref first, since git packs it before removing it.
// go-git would fall back on an old packed value when the loose one is empty.
func branchValue(dir string) (string, error) {
	loose, err := os.ReadFile(filepath.Join(dir, branch))
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(loose)), err
	}
	packed, err := os.ReadFile(filepath.Join(dir, "packed-refs"))
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(packed)) {
		if value, ok := strings.CutSuffix(strings.TrimSpace(line), " "+branch); ok {
			return value, nil
		}
	}
	return "", fs.ErrNotExist
}

// advanceBranch gives the branch the value in nextBranch, if it is still at parent.
func (d disk) advanceBranch(dir string, parent plumbing.Hash) error {
	lock := filepath.Join(dir, branchLock)
	if err := d.takeLock(lock); err != nil {
		return err
	}
	current, err := readBranch(dir)
	if err == nil && current != parent {
		err = errors.New("another program moved the branch meanwhile; try again")
	}
	if err == nil {
		err = d.Rename(filepath.Join(dir, nextBranch), lock)
	}
	if err == nil {
		err = d.renamePatiently(lock, filepath.Join(dir, branch))
	}
	if err != nil {
		return errors.Join(err, d.Remove(lock))
	}
	return d.syncFolder(filepath.Dir(lock))
}

func (d disk) takeLock(path string) error {
	for began := time.Now(); ; time.Sleep(lockPoll) {
		f, err := d.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			return f.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		// The time waited counts too, since the disk's clock may be ahead of ours.
		info, err := os.Lstat(path)
		if err == nil && max(time.Since(info.ModTime()), time.Since(began)) > lockGrace {
			err = d.Remove(path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
}

// renamePatiently waits out readers on Windows, where an open file cannot be replaced.
func (d disk) renamePatiently(from, to string) error {
	for began := time.Now(); ; time.Sleep(lockPoll) {
		err := d.Rename(from, to)
		if err == nil || runtime.GOOS != "windows" || time.Since(began) > lockGrace {
			return err
		}
	}
}
