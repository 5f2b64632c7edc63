package snapshot

import (
	"context"
	"strings"
)

// Without is a tree less one of its folders.
func (r *Repo) Without(ctx context.Context, tree Tree, dir string) (Tree, error) {
	smaller, _, err := r.replace(ctx, tree, dir, "")
	return smaller, err
}

// WithFolderOf is a tree in which one folder is as another tree has it.
func (r *Repo) WithFolderOf(ctx context.Context, tree, other Tree, dir string) (Tree, error) {
	folder, err := r.onObjects(ctx, "rev-parse", "--verify", string(other)+":"+dir).Line()
	if err != nil {
		return "", err
	}
	larger, _, err := r.replace(ctx, tree, dir, Tree(folder))
	return larger, err
}

const folderPrefix = "040000 tree "

// replace gives a folder of a tree other content. "" stands for an empty tree, and for no folder.
func (r *Repo) replace(ctx context.Context, tree Tree, dir string, content Tree) (result Tree, isEmpty bool, err error) {
	var entries, kept []string
	if tree != "" {
		entries, err = r.onObjects(ctx, "ls-tree", "-z", string(tree)).Records()
		if err != nil {
			return "", false, err
		}
	}
	first, rest, goesDeeper := strings.Cut(dir, "/")
	var inner Tree
	for _, entry := range entries {
		description, name, _ := strings.Cut(entry, "\t")
		hash, isFolder := strings.CutPrefix(description, folderPrefix)
		switch {
		case name == first && isFolder:
			inner = Tree(hash)
		case name != first || goesDeeper && content == "":
			kept = append(kept, entry)
		}
	}
	if goesDeeper && inner+content != "" {
		var isGone bool
		content, isGone, err = r.replace(ctx, inner, rest, content)
		if err != nil {
			return "", false, err
		}
		if isGone {
			content = ""
		}
	}
	if content != "" {
		kept = append(kept, folderPrefix+string(content)+"\t"+first)
	}
	hash, err := r.onObjects(ctx, "mktree", "-z", "--missing").Reading(kept).Line()
	return Tree(hash), len(kept) == 0, err
}

// TreeOf is the tree of one of the user's commits, less a folder. With no commit, it is empty.
func (r *Repo) TreeOf(ctx context.Context, commit Commit, except string) (Tree, error) {
	return r.Without(ctx, Tree(commit), except)
}
