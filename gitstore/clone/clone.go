// Package clone is the user's git repository. It may use any extension that git
// has, so it is only ever looked at with stat or asked through the user's own git.
package clone

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// Clone is the user's git repository, seen from one project root in it.
type Clone struct {
	top       string // the top of the work tree
	project   string // the project root below top, slash-separated; "." if they are one
	gitDir    string // this work tree's HEAD and index
	commonDir string // what all work trees share
}

// Find returns the clone that holds the project root, or nil outside git. It
// starts no process.
func Find(root string) *Clone {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil
	}
	root = realPath(root)
	for top, project := root, "."; ; top, project = filepath.Dir(top), path.Join(filepath.Base(top), project) {
		dotGit := filepath.Join(top, ".git")
		linked := pointer(dotGit, "gitdir: ")
		if gitDir := cmp.Or(linked, dotGit); exists(filepath.Join(gitDir, "HEAD")) {
			return &Clone{top, project, gitDir, cmp.Or(pointer(filepath.Join(gitDir, "commondir"), ""), gitDir)}
		}
		// Git too gives up at a link to nowhere, rather than adopt a clone further up.
		if linked != "" || top == filepath.Dir(top) {
			return nil
		}
	}
}

// pointer reads a file that holds the path of a folder, or returns "".
func pointer(file, label string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, err := os.ReadFile(file)
	target, ok := strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), label)
	if err != nil || !ok {
		return ""
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return realPath(target)
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// Top is the top of the work tree.
func (c *Clone) Top() string { return c.top }

// Project is the project's root as a path from Top, with slashes. It is "." if they are one.
func (c *Clone) Project() string { return c.project }

// GitDir is the git folder with this work tree's HEAD and index.
func (c *Clone) GitDir() string { return c.gitDir }

// CommonDir is the git folder that all of the clone's work trees share.
func (c *Clone) CommonDir() string { return c.commonDir }

// Key is a folder name that tells this project root from the others that share
// its CommonDir. It stays the same when the clone or the work tree is moved.
func (c *Clone) Key() string {
	worktree := ""
	if c.gitDir != c.commonDir {
		// Git chooses this name when the work tree is added, and keeps it.
		worktree = filepath.Base(c.gitDir)
	}
	words := strings.FieldsFunc(worktree+"/"+c.project, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	readable := cmp.Or(strings.ToLower(strings.Join(words, "-")), "root")
	sum := sha256.Sum256([]byte(worktree + "\x00" + c.project))
	return fmt.Sprintf("%.40s-%x", readable, sum[:4])
}

// fromTop turns paths relative to the project root into paths as git has them.
func (c *Clone) fromTop(paths ...string) ([]string, error) {
	full := make([]string, len(paths))
	for i, p := range paths {
		clean := path.Clean(filepath.ToSlash(p))
		if p == "" || path.IsAbs(clean) || within(clean, "..") {
			return nil, fmt.Errorf("%q is not a path inside the project", p)
		}
		full[i] = path.Join(c.project, clean)
	}
	return full, nil
}

// within reports whether path is dir or lies under it.
func within(path, dir string) bool {
	return dir == "." || path == dir || strings.HasPrefix(path, dir+"/")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
