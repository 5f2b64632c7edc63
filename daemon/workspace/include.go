package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"specwatch/daemon/state"
)

// includeFile has the patterns of the ignored files that a workspace needs, such as .env.
const includeFile = ".worktreeinclude"

// copyIncluded copies those files from the user's folder.
func (w *Workspace) copyIncluded(ctx context.Context) error {
	k := w.keeper
	scope := "."
	if !state.Exists(filepath.Join(k.Top(), includeFile)) {
		scope = k.repo.Project
	}
	if !state.Exists(filepath.Join(k.Top(), scope, includeFile)) {
		return nil
	}
	files, err := k.repo.IgnoredMatching(ctx, scope, includeFile)
	if err != nil {
		return err
	}
	top, err := os.OpenRoot(w.Top())
	if err != nil {
		return err
	}
	defer top.Close()
	files = withoutEnvironments(k.Top(), files)
	files = slices.DeleteFunc(files, func(file string) bool { return isWithin(file, k.treeDir()) })
	for _, file := range files {
		err = errors.Join(err, copyFile(filepath.Join(k.Top(), file), top, filepath.FromSlash(file)))
	}
	// They may hold secrets, and must not become code if an agent rewrites .gitignore.
	w.addLeftovers(files, true)
	return err
}

// keepEditedIncludes moves out of a workspace those files that have been edited or added there, since no commit has them.
// It gives where to, or "". Very many are what a tool has installed.
func (w *Workspace) keepEditedIncludes(ctx context.Context) (keptAt string, err error) {
	const most = 100
	if !state.Exists(filepath.Join(w.Top(), includeFile)) && !state.Exists(filepath.Join(w.Top(), w.keeper.repo.Project, includeFile)) {
		return "", nil
	}
	files, err := w.keeper.repo.UnindexedMatching(ctx, w.folder(), includeFile)
	files = slices.DeleteFunc(withoutEnvironments(w.Top(), files), w.isUntouchedLeftover)
	if err != nil || len(files) == 0 || len(files) > most {
		return "", err
	}
	keptAt = w.newKeptPath("")
	for _, file := range files {
		to := filepath.Join(keptAt, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(filepath.Join(w.Top(), file), to)); err != nil {
			return keptAt, err
		}
	}
	return keptAt, nil
}

// withoutEnvironments leaves out Python's virtual environments. A copy of one imports from the user's folder, and its pip installs there.
func withoutEnvironments(top string, files []string) []string {
	isInEnvironment := map[string]bool{".": false}
	var check func(dir string) bool
	check = func(dir string) bool {
		if _, isKnown := isInEnvironment[dir]; !isKnown {
			isInEnvironment[dir] = check(path.Dir(dir)) || state.Exists(filepath.Join(top, dir, "pyvenv.cfg"))
		}
		return isInEnvironment[dir]
	}
	return slices.DeleteFunc(files, func(file string) bool { return check(path.Dir(file)) })
}

// copyFile keeps a link a link, and leaves out anything else that is no plain file.
func copyFile(source string, top *os.Root, name string) error {
	info, err := os.Lstat(source)
	if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return err
	}
	if err := errors.Join(top.MkdirAll(filepath.Dir(name), 0o777), top.RemoveAll(name)); err != nil {
		return err
	}
	if target, err := os.Readlink(source); err == nil {
		return top.Symlink(target, name)
	}
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := top.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
