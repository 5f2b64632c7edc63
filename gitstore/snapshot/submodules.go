package snapshot

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"specwatch/gitstore/gitcmd"
)

// Submodule is a repository within a folder, and the commit that the folder's index names for it.
type Submodule struct {
	Path   string
	Commit Commit
}

// Submodules lists those of a folder. For one with no .gitmodules, it starts no process.
func (r *Repo) Submodules(ctx context.Context, f Folder) ([]Submodule, error) {
	return submodulesIn(f.Dir, r.git(ctx, f, "ls-files", "-z", "--stage"))
}

func submodulesIn(dir string, list gitcmd.Command) (submodules []Submodule, err error) {
	if !exists(filepath.Join(dir, ".gitmodules")) {
		return nil, nil
	}
	entries, err := list.Records()
	for _, entry := range entries {
		description, file, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(description); fields[0] == submoduleMode {
			submodules = append(submodules, Submodule{file, Commit(fields[1])})
		}
	}
	return submodules, err
}

// FillSubmodules checks out each submodule that the user has, from their copy and with no network. Edits in them are lost.
func (r *Repo) FillSubmodules(ctx context.Context, f Folder, submodules []Submodule) error {
	for _, submodule := range submodules {
		source, target := filepath.Join(r.Top, submodule.Path), filepath.Join(f.Dir, submodule.Path)
		if !exists(filepath.Join(source, ".git")) {
			continue
		}
		if !exists(filepath.Join(target, ".git")) {
			clone := gitcmd.New(ctx, f.Dir, "clone", "--quiet", "--shared", "--no-checkout", "--template=", "--", source, target)
			if err := clone.Setting("protocol.file.allow=always", "core.hooksPath="+os.DevNull).Run(); err != nil {
				return err
			}
		}
		checkOut := inSubmodule(ctx, target, "checkout", "--quiet", "--force", "--detach", string(submodule.Commit))
		if err := offline(checkOut, r.dir).Run(); err != nil {
			return err
		}
		if err := inSubmodule(ctx, target, "clean", "-fdq").Run(); err != nil {
			return err
		}
		inner, err := submodulesIn(target, inSubmodule(ctx, target, "ls-files", "-z", "--stage"))
		if err != nil {
			return err
		}
		for i := range inner {
			inner[i].Path = path.Join(submodule.Path, inner[i].Path)
		}
		if err := r.FillSubmodules(ctx, f, inner); err != nil {
			return err
		}
	}
	return nil
}

// EditedSubmodules lists the submodules that have edits or commits of their own. A scan sees neither.
func EditedSubmodules(ctx context.Context, f Folder, submodules []Submodule) (edited []string) {
	for _, submodule := range submodules {
		if submodule.isEdited(ctx, filepath.Join(f.Dir, submodule.Path)) {
			edited = append(edited, submodule.Path)
		}
	}
	return edited
}

func (s Submodule) isEdited(ctx context.Context, dir string) bool {
	if !exists(filepath.Join(dir, ".git")) {
		entries, _ := os.ReadDir(dir) // one that is gone has no edits to lose
		return len(entries) > 0
	}
	head, headErr := inSubmodule(ctx, dir, "rev-parse", "HEAD").Line()
	status, statusErr := inSubmodule(ctx, dir, "status", "--porcelain", "--untracked-files=normal").Line()
	return headErr != nil || statusErr != nil || Commit(head) != s.Commit || status != ""
}

func inSubmodule(ctx context.Context, dir, verb string, args ...string) gitcmd.Command {
	return gitcmd.New(ctx, dir, verb, args...).Setting("core.hooksPath="+os.DevNull, "submodule.recurse=false")
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
