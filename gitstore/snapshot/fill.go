package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/gitstore/gitcmd"
)

// Fill gives a folder the files of a tree, whatever has been done to those in its index. Other files stay.
func (r *Repo) Fill(ctx context.Context, f Folder, tree Tree) error {
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return err
	}
	fill := r.git(ctx, f, "read-tree", "--reset", "-u", string(tree))
	return offline(fill, r.dir).Setting("checkout.workers=0").Run()
}

// offline has Git LFS leave a pointer where the user does not have the content, and not download it.
func offline(cmd gitcmd.Command, emptyRepository string) gitcmd.Command {
	return cmd.Setting("lfs.skipdownloaderrors=true", "lfs.url=file://"+filepath.ToSlash(emptyRepository))
}

// Untracked lists all that a folder has beside its index, ignored or not. A folder of such files is one entry, which ends in a slash.
func (r *Repo) Untracked(ctx context.Context, f Folder) ([]string, error) {
	return r.git(ctx, f, "ls-files", "-z", "--others", "--directory").Records()
}

// Ignored is Untracked, as far as the ignore rules cover it.
func (r *Repo) Ignored(ctx context.Context, f Folder) ([]string, error) {
	return r.git(ctx, f, "ls-files", "-z", "--others", "--directory", "--ignored", "--exclude-standard").Records()
}

// IgnoredMatching lists the user's ignored files below dir that the patterns in one of its files match. The paths are from the top.
func (r *Repo) IgnoredMatching(ctx context.Context, dir, patternFile string) ([]string, error) {
	args := []string{"-z", "--others", "--ignored", "--exclude-per-directory=" + patternFile, "--"}
	matching, err := gitcmd.New(ctx, r.Top, "ls-files", append(args, gitcmd.Pathspecs("literal", []string{dir})...)...).Records()
	if err != nil || len(matching) == 0 {
		return nil, err
	}
	for i, file := range matching {
		matching[i] = "./" + file // or a name that opens with a colon is read as a pattern
	}
	ignored, err := gitcmd.New(ctx, r.Top, "check-ignore", "-z", "--stdin").Reading(matching).Records()
	if gitcmd.SaidNo(err) {
		return nil, nil
	}
	for i, file := range ignored {
		ignored[i] = strings.TrimPrefix(file, "./")
	}
	return ignored, err
}

// UnindexedMatching lists the files of a folder that its index lacks, and that match the patterns in the files of some name.
func (r *Repo) UnindexedMatching(ctx context.Context, f Folder, patternFile string) ([]string, error) {
	return r.git(ctx, f, "ls-files", "-z", "--others", "--ignored", "--exclude-per-directory="+patternFile).Records()
}

// Indexed describes the files of a folder's index that have one of some names, at any depth.
func (r *Repo) Indexed(ctx context.Context, f Folder, names []string) ([]string, error) {
	return r.git(ctx, f, "ls-files", slices.Concat([]string{"-z", "--stage", "--"}, gitcmd.Pathspecs("glob", anywhere(names)))...).Records()
}

func anywhere(names []string) (patterns []string) {
	for _, name := range names {
		patterns = append(patterns, "**/"+name)
	}
	return patterns
}
