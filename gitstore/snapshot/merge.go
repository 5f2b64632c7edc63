package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"specwatch/gitstore"
	"specwatch/gitstore/gitcmd"
)

// LeastGit is the first version of git that can merge without a work tree.
const LeastGit = "2.38"

// CanMerge reports whether the user's git is that new.
func CanMerge(ctx context.Context) bool {
	said, _ := gitcmd.New(ctx, "", "version").Line() // then there is no version in it
	var major, minor int
	_, _ = fmt.Sscanf(said, "git version %d.%d", &major, &minor)
	return major > 2 || major == 2 && minor >= 38
}

// Merge carries the edits from base to change over to checkout. The files that conflict have markers in the result.
func (r *Repo) Merge(ctx context.Context, base, checkout, change Tree) (merged Tree, conflicts []string, err error) {
	switch base {
	case checkout:
		return change, nil, nil
	case change:
		return checkout, nil, nil
	}
	// merge-tree finds the base itself, so each side becomes a child of it.
	ancestor, err := r.Commit(ctx, base, specwatch, gitstore.Message{Subject: "base"})
	if err != nil {
		return "", nil, err
	}
	ours, ourErr := r.side(ctx, checkout, "your checkout", ancestor.Commit)
	theirs, theirErr := r.side(ctx, change, "this change", ancestor.Commit)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return "", nil, err
	}
	merge := r.onObjects(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	// A conflict is exit status 1, and the output is wanted then too.
	var out, said bytes.Buffer
	merge.Stdout, merge.Stderr = &out, &said
	err = merge.Cmd.Run()
	records := gitcmd.Records(out.Bytes())
	if exit, _ := errors.AsType[*exec.ExitError](err); exit != nil && exit.ExitCode() == usageStatus {
		return "", nil, errors.New("merging a change's code takes git " + LeastGit + " or later")
	}
	if len(records) == 0 || err != nil && !gitcmd.SaidNo(err) {
		return "", nil, fmt.Errorf("git merge-tree: %w: %s", err, bytes.TrimSpace(said.Bytes()))
	}
	conflicts = slices.Compact(records[1:])
	if err != nil && len(conflicts) == 0 {
		conflicts = []string{"."} // one of folders, which git ties to no file
	}
	return Tree(records[0]), conflicts, nil
}

// IsMadeUp reports whether a merge has invented a file's name, to move the file out of a folder's way.
func IsMadeUp(file string) bool { return strings.Contains(file, "~") && strings.Contains(file, "^{_") }

// usageStatus is how git exits when it does not know an option.
const usageStatus = 129

var specwatch = gitstore.Identity{Name: "specwatch"}

// side commits a tree, and names the commit by its subject too, since that name goes on the conflict markers.
func (r *Repo) side(ctx context.Context, tree Tree, subject string, ancestor Commit) (string, error) {
	version, err := r.Commit(ctx, tree, specwatch, gitstore.Message{Subject: subject}, ancestor)
	return fmt.Sprintf("%.12s^{/%s}", version.Commit, subject), err
}
