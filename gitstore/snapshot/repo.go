// Package snapshot keeps versions of a project's code in a private repository, which borrows the
// user's objects. It reads and fills folders with the user's own git and config, so their filters,
// line endings and ignore rules hold, but with its own index and objects, so theirs stay untouched.
package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"specwatch/gitstore"
	"specwatch/gitstore/clone"
	"specwatch/gitstore/gitcmd"
)

// Tree is the hash of a folder's whole content.
type Tree string

// Commit is the hash of a commit, the user's or ours.
type Commit = clone.Commit

// Version is a commit with its tree.
type Version struct {
	Commit Commit `json:"commit"`
	Tree   Tree   `json:"tree"`
}

// Repo is the private repository of one project.
type Repo struct {
	// Clone is the user's, or nil outside git.
	Clone *clone.Clone
	// Top is the top of the user's work tree, and Project the project's root as a path from there.
	Top, Project string

	dir string
	// objects is where new objects go.
	objects string
}

// Open finds the clone around a project's root. The repository in dir need not exist yet.
func Open(dir, root string) *Repo {
	r := &Repo{Clone: clone.Find(root), Top: root, Project: ".", dir: dir, objects: filepath.Join(dir, "objects")}
	if r.Clone != nil {
		r.Top, r.Project = r.Clone.Top(), r.Clone.Project()
	}
	return r
}

// Dir is the repository's folder, for plain git.
func (r *Repo) Dir() string { return r.dir }

// UsuallyIgnored are the names that stand in for the .gitignore which a project outside git seldom has.
var UsuallyIgnored = []string{"node_modules", ".venv", "venv", "__pycache__", ".pytest_cache", "target", ".DS_Store"}

// Prepare makes the repository if it is missing, and points it at where the user's objects are now.
func (r *Repo) Prepare(ctx context.Context) error {
	if r.Clone == nil {
		return writeSkeleton(r.dir, skeleton{format: "sha1", isBare: true, excludes: []byte(strings.Join(UsuallyIgnored, "\n") + "\n")})
	}
	layout := skeleton{isBare: true, borrows: []string{r.usersObjects()}, shallow: r.usersFile("shallow")}
	if config, err := os.Stat(filepath.Join(r.dir, "config")); err != nil || config.Size() == 0 {
		layout.format, err = gitcmd.New(ctx, r.Top, "rev-parse", "--show-object-format").Line()
		if err != nil {
			return err
		}
	}
	return writeSkeleton(r.dir, layout)
}

func (r *Repo) usersObjects() string { return filepath.Join(r.Clone.CommonDir(), "objects") }

// usersFile reads a file of the user's git folder that most clones lack.
func (r *Repo) usersFile(name string) []byte {
	data, _ := os.ReadFile(filepath.Join(r.Clone.CommonDir(), name))
	return data
}

// allObjects lists the folders that have our objects and the user's.
func (r *Repo) allObjects() (dirs []string) {
	if _, err := os.Stat(r.objects); err == nil {
		dirs = append(dirs, r.objects)
	}
	if r.Clone != nil {
		dirs = append(dirs, r.usersObjects())
	}
	return dirs
}

// Scratch is the repository for a caller that only looks: the objects that it makes are gone once it calls discard.
func (r *Repo) Scratch() (scratch *Repo, discard func(), err error) {
	dir, err := os.MkdirTemp("", "specwatch-objects-")
	if err != nil {
		return nil, nil, err
	}
	discard = func() { _ = os.RemoveAll(dir) }
	if err := writeAlternates(dir, r.allObjects()); err != nil {
		discard()
		return nil, nil, err
	}
	copied := *r
	copied.objects = dir
	return &copied, discard, nil
}

func (r *Repo) isScratch() bool { return filepath.Dir(r.objects) != r.dir }

// git prepares a command that has the user's config, and works on a folder with its index.
func (r *Repo) git(ctx context.Context, f Folder, verb string, args ...string) gitcmd.Command {
	gitDir := r.dir
	if r.Clone != nil {
		gitDir = r.Clone.GitDir()
	}
	cmd := gitcmd.New(ctx, f.Dir, verb, args...).With(
		"GIT_DIR="+gitDir, "GIT_WORK_TREE="+f.Dir, "GIT_INDEX_FILE="+f.Index, "GIT_OBJECT_DIRECTORY="+r.objects,
	).Setting(
		// Each of these would write in the user's git folder, or leave a part of our index there.
		"core.hooksPath="+os.DevNull, "core.splitIndex=false", "submodule.recurse=false",
		"core.ignoreStat=false", "core.safecrlf=false", "core.untrackedCache=false", "index.sparse=false",
	)
	if f.Dir != r.Top && runtime.GOOS != "windows" {
		cmd = cmd.Setting("core.fileMode=true") // the user may have turned it off for a disk that a workspace is not on
	}
	if r.isScratch() {
		return cmd.Setting("core.fsync=none")
	}
	return cmd.Setting("core.fsync=objects", "core.fsyncMethod=batch")
}

// onObjects prepares a command that needs no index.
func (r *Repo) onObjects(ctx context.Context, verb string, args ...string) gitcmd.Command {
	return r.git(ctx, Folder{Dir: r.Top, Index: filepath.Join(r.objects, "no-index")}, verb, args...)
}

// Commit makes a commit. It is safe from being lost only once Keep has it.
func (r *Repo) Commit(ctx context.Context, tree Tree, by gitstore.Identity, message gitstore.Message, parents ...Commit) (Version, error) {
	args := []string{"--no-gpg-sign", string(tree)}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", string(parent))
		}
	}
	by = by.Safe()
	commit := r.onObjects(ctx, "commit-tree", args...).With(
		"GIT_AUTHOR_NAME="+by.Name, "GIT_AUTHOR_EMAIL="+by.Email, "GIT_COMMITTER_NAME=specwatch", "GIT_COMMITTER_EMAIL=",
	)
	commit.Stdin = strings.NewReader(message.String())
	hash, err := commit.Line()
	return Version{Commit(hash), tree}, err
}

// Keep points a ref at a commit. It first copies what that has borrowed, unless the user's commit base
// has it, since git gc may take anything else from the user's repository: a file that was only staged, say.
func (r *Repo) Keep(ctx context.Context, ref string, commit, base Commit) error {
	args := []string{"--objects", "--no-object-names", string(commit)}
	if base != "" {
		args = append(args, "^"+string(base))
	}
	listed, err := r.onObjects(ctx, "rev-list", args...).Line()
	if err != nil {
		return err
	}
	var borrowed strings.Builder
	for hash := range strings.FieldsSeq(listed) {
		if _, err := os.Stat(filepath.Join(r.objects, hash[:2], hash[2:])); err != nil {
			borrowed.WriteString(hash + "\n")
		}
	}
	if borrowed.Len() > 0 {
		pack := r.onObjects(ctx, "pack-objects", "--quiet", filepath.Join(r.objects, "pack", "pack"))
		pack.Stdin = strings.NewReader(borrowed.String())
		if err := pack.Run(); err != nil {
			return err
		}
	}
	return r.updateRef(ctx, ref, ref, string(commit))
}

// Forget removes a ref.
func (r *Repo) Forget(ctx context.Context, ref string) error { return r.updateRef(ctx, ref, "-d", ref) }

// updateRef relies on each ref having one writer at a time, so a lock on it is a dead git's.
func (r *Repo) updateRef(ctx context.Context, ref string, args ...string) error {
	_ = os.Remove(filepath.Join(r.dir, ref+".lock"))
	update := gitcmd.New(ctx, r.dir, "update-ref", args...).With("GIT_DIR=" + r.dir)
	return update.Setting("core.hooksPath="+os.DevNull, "core.fsync=reference").Run()
}
