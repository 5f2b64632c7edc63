package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/gitstore/snapshot"
)

// leftover is a file that is there because of the set-up or the commands. As long as it stays as they left it, it is not seen at all.
type leftover struct {
	// Stamp is its size and time then, or "" if it was not made in this workspace.
	Stamp string `json:"stamp,omitempty"`
	// IsOutput is set for one that is never code, since an agent's own run of the tests may write it again.
	// Any other, such as a lockfile, is code once someone has edited it.
	IsOutput bool `json:"output,omitempty"`
}

func (w *Workspace) stampOf(file string) string {
	info, err := os.Lstat(filepath.Join(w.Top(), file))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}

// noteLeftovers takes the files that are new in the workspace for leftovers.
func (w *Workspace) noteLeftovers(ctx context.Context, areOutput bool) error {
	rules := snapshot.Rules{Unignore: w.keeper.treeDir(), Ignore: w.isUntouchedLeftover}
	unknown, err := w.keeper.repo.Unknown(ctx, w.folder(), rules)
	w.addLeftovers(unknown, areOutput)
	return err
}

func (w *Workspace) addLeftovers(files []string, areOutput bool) {
	if w.status.Leftovers == nil {
		w.status.Leftovers = map[string]leftover{}
	}
	for _, file := range files {
		w.status.Leftovers[file] = leftover{Stamp: w.stampOf(file), IsOutput: areOutput}
	}
}

func (w *Workspace) isUntouchedLeftover(file string) bool {
	left, isLeftover := w.status.Leftovers[file]
	return isLeftover && left.Stamp == w.stampOf(file)
}

// Outputs are the files that the commands make, and git does not ignore.
func (w *Workspace) Outputs() (files []string) {
	for file, left := range w.status.Leftovers {
		if left.IsOutput {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// AddOutputs names such files, as another workspace has seen them.
func (w *Workspace) AddOutputs(files []string) error {
	w.addLeftovers(files, true)
	return w.save()
}

// IsCode reports whether a file of the workspace can be the change's code.
func (w *Workspace) IsCode(file string) bool {
	return !isWithin(file, w.keeper.treeDir()) && !w.status.Leftovers[file].IsOutput
}

// codeIn is the code among all the files that a scan has just found.
func (w *Workspace) codeIn(ctx context.Context, folder snapshot.Folder, all snapshot.Tree) (code snapshot.Tree, err error) {
	if outputs := w.Outputs(); len(outputs) > 0 {
		all, err = w.keeper.repo.TreeLess(ctx, folder, outputs)
		if err != nil {
			return "", err
		}
	}
	return w.keeper.repo.Without(ctx, all, w.keeper.treeDir())
}

// IgnoredFiles lists the files that git ignores, outside the folders that it ignores as a whole.
func (w *Workspace) IgnoredFiles(ctx context.Context) []string {
	entries, _ := w.keeper.repo.Ignored(ctx, w.folder()) // they are only for a remark
	isNoLooseFile := func(entry string) bool { return strings.HasSuffix(entry, "/") || !w.IsCode(entry) }
	return slices.DeleteFunc(entries, isNoLooseFile)
}
