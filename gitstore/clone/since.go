package clone

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"specwatch/gitstore/gitcmd"
)

// The reasons for which a branch cannot be compared with a revision.
var (
	ErrUnknownRevision = errors.New("git does not know that revision")
	ErrNoCommonCommit  = errors.New("it has no commit in common with HEAD")
)

// IsShallow reports whether the clone lacks the older commits.
func (c *Clone) IsShallow() bool { return exists(filepath.Join(c.commonDir, "shallow")) }

// Fork gives the commit that a revision names, and the one at which HEAD has left it.
func (c *Clone) Fork(ctx context.Context, revision string) (tip, base Commit, err error) {
	hash, err := gitcmd.New(ctx, c.top, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}").Line()
	if gitcmd.SaidNo(err) {
		return "", "", ErrUnknownRevision
	}
	if err != nil {
		return "", "", err
	}
	common, err := gitcmd.New(ctx, c.top, "merge-base", hash, "HEAD").Line()
	if gitcmd.SaidNo(err) {
		return "", "", ErrNoCommonCommit
	}
	return Commit(hash), Commit(common), err
}

// ChangedSince lists the project's tracked files that differ between a commit and the work tree, from the project's root.
func (c *Clone) ChangedSince(ctx context.Context, base Commit) ([]string, error) {
	options := []string{"-z", "--name-only", "--no-renames", "--no-ext-diff", "--no-textconv", "--relative", "--ignore-submodules=dirty", string(base), "--"}
	return gitcmd.New(ctx, filepath.Join(c.top, c.project), "diff", options...).Records()
}

// FilesAt lists the files that a commit has in a folder of the project, from the project's root.
func (c *Clone) FilesAt(ctx context.Context, commit Commit, dir string) ([]string, error) {
	return gitcmd.New(ctx, filepath.Join(c.top, c.project), "ls-tree", "-z", "-r", "--name-only", string(commit), "--", dir).Records()
}

// CommitsTouching lists the newest commits of HEAD that have changed something in a folder of the project.
func (c *Clone) CommitsTouching(ctx context.Context, dir string, most int) (commits []Commit, err error) {
	options := slices.Concat([]string{"--max-count=" + strconv.Itoa(most), "HEAD", "--"}, gitcmd.Pathspecs("literal", []string{dir}))
	out, err := gitcmd.New(ctx, filepath.Join(c.top, c.project), "rev-list", options...).Output()
	for hash := range strings.FieldsSeq(string(out)) {
		commits = append(commits, Commit(hash))
	}
	return commits, err
}

// FoldersAt lists the names of what a commit has directly in a folder of the project.
func (c *Clone) FoldersAt(ctx context.Context, commit Commit, dir string) ([]string, error) {
	paths, err := gitcmd.New(ctx, filepath.Join(c.top, c.project), "ls-tree", "-z", "--name-only", string(commit), "--", dir+"/").Records()
	for i, full := range paths {
		paths[i] = strings.TrimPrefix(full, dir+"/")
	}
	return paths, err
}

// HasCommitTouching reports whether any commit since base, other than a merge, has added or removed some text in a file of the project.
func (c *Clone) HasCommitTouching(ctx context.Context, base Commit, file, text string) (bool, error) {
	args := []string{"--no-merges", "--no-textconv", "--no-show-signature", "--full-history", "-1", "--format=%H"}
	args = append(args, "-S"+text, string(base)+"..HEAD", "--")
	args = append(args, gitcmd.Pathspecs("literal", []string{file})...)
	found, err := gitcmd.New(ctx, filepath.Join(c.top, c.project), "log", args...).Line()
	return strings.TrimSpace(found) != "", err
}
