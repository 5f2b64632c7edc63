package snapshot

import (
	"bytes"
	"crypto/sha1"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"specwatch/gitstore"
)

// A git folder is written here, and not by git init, since one that an agent has used may be
// locked, damaged or set up to run a program, and has to be put right without running git in it.

// skeleton is what a git folder needs beside its objects and refs.
type skeleton struct {
	// format is the kind of hash. With none, the config stays as it is.
	format string
	isBare bool
	user   gitstore.Identity
	// borrows are the folders of other repositories' objects.
	borrows           []string
	shallow, excludes []byte
}

const ownBranch = "refs/heads/specwatch"

func writeSkeleton(dir string, s skeleton) error {
	for _, sub := range []string{"objects/pack", "refs/heads", "info"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return err
		}
	}
	err := errors.Join(
		writeAlternates(filepath.Join(dir, "objects"), s.borrows),
		replaceFile(filepath.Join(dir, "shallow"), s.shallow),
		replaceFile(filepath.Join(dir, "info", "exclude"), s.excludes),
		replaceFile(filepath.Join(dir, "HEAD"), []byte("ref: "+ownBranch+"\n")),
	)
	if err != nil || s.format == "" {
		return err
	}
	return replaceFile(filepath.Join(dir, "config"), s.config())
}

func (s skeleton) config() []byte {
	config := fmt.Sprintf("[core]\n\trepositoryformatversion = 1\n\tbare = %t\n[gc]\n\tauto = 0\n", s.isBare)
	if s.format != "sha1" {
		config += "[extensions]\n\tobjectformat = " + s.format + "\n"
	}
	if s.user.Name != "" {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
		user := s.user.Safe()
		config += "[user]\n\tname = \"" + quoted.Replace(user.Name) + "\"\n\temail = \"" + quoted.Replace(user.Email) + "\"\n"
	}
	return []byte(config)
}

func writeAlternates(objects string, borrows []string) error {
	if err := os.MkdirAll(filepath.Join(objects, "info"), 0o700); err != nil {
		return err
	}
	var lines []byte
	for _, dir := range borrows {
		lines = append(lines, filepath.ToSlash(dir)+"\n"...)
	}
	return replaceFile(filepath.Join(objects, "info", "alternates"), lines)
}

// replaceFile gives a file some content in one step, unless it has that already. With no content, it removes the file.
func replaceFile(name string, data []byte) error {
	if old, _ := os.ReadFile(name); bytes.Equal(old, data) {
		return nil
	}
	if len(data) == 0 {
		return os.Remove(name)
	}
	staged, err := os.CreateTemp(filepath.Dir(name), "new-*.lock")
	if err != nil {
		return err
	}
	defer os.Remove(staged.Name())
	_, err = staged.Write(data)
	if err := errors.Join(err, staged.Close()); err != nil {
		return err
	}
	return os.Rename(staged.Name(), name)
}

// unfinished are the files and folders by which git knows that it is locked, or in the middle of something.
var unfinished = []string{
	"index.lock", "HEAD.lock", ownBranch + ".lock", "MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG",
	"CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "sequencer", "commondir",
}

// GiveGit makes a folder a clean checkout of a commit, for whoever works in it. specwatch never
// reads that git folder back, so they may commit, stash or switch there. What they have committed stays.
func (r *Repo) GiveGit(f Folder, head Commit, user gitstore.Identity) error {
	dir := f.GitDir()
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		if err := os.Remove(dir); err != nil {
			return err
		}
	}
	layout := skeleton{format: "sha1", user: user, borrows: r.allObjects()}
	if len(head) > 2*sha1.Size {
		layout.format = "sha256"
	}
	if r.Clone != nil {
		layout.shallow, layout.excludes = r.usersFile("shallow"), r.usersFile("info/exclude")
	}
	err := writeSkeleton(dir, layout)
	for _, name := range unfinished {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
	}
	return errors.Join(err, replaceFile(filepath.Join(dir, ownBranch), []byte(head+"\n")), copyIndex(f.Index, filepath.Join(dir, "index")))
}

// GitDir is the git folder that GiveGit makes.
func (f Folder) GitDir() string { return filepath.Join(f.Dir, ".git") }

// HasOwnObjects reports whether someone has added, committed or stashed anything in that git folder.
func (f Folder) HasOwnObjects() bool {
	loose, _ := fs.Glob(os.DirFS(f.GitDir()), "objects/[0-9a-f][0-9a-f]/*")
	packs, _ := fs.Glob(os.DirFS(f.GitDir()), "objects/pack/*")
	return len(loose)+len(packs) > 0
}

// WorkOutOfSight names the stash and the branches of that git folder whose content the files need not show.
func (f Folder) WorkOutOfSight() (names []string) {
	gitDir := os.DirFS(f.GitDir())
	if _, err := fs.Stat(gitDir, "refs/stash"); err == nil {
		names = append(names, "a stash")
	}
	head, _ := fs.ReadFile(gitDir, "HEAD") // without one, no branch is checked out
	inSight := []string{ownBranch, strings.TrimPrefix(strings.TrimSpace(string(head)), "ref: ")}
	_ = fs.WalkDir(gitDir, "refs/heads", func(ref string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !slices.Contains(inSight, ref) {
			names = append(names, "the branch "+strconv.Quote(strings.TrimPrefix(ref, "refs/heads/")))
		}
		return nil
	})
	return names
}

// copyIndex keeps the index's time, by which git knows the files that were saved too soon before it to trust theirs.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // nothing has been added yet
	}
	data, readErr := os.ReadFile(from)
	if err := errors.Join(err, readErr); err != nil {
		return err
	}
	if err := replaceFile(to, data); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
