package workspace

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"specwatch/daemon/state"
	"specwatch/gitstore/clone"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/spec"
	"specwatch/phases/evidence"
	"specwatch/resolver"
)

// Content is every file of the user's repository that the commands could depend on: all
// that are outside openspec/ and not ignored, with those of submodules. Paths are from the top.
type Content map[string]fileContent

type fileContent struct {
	// entry is the mode and the hash, as git would have them.
	entry     string
	isTracked bool
	// saved is known only for a file that had to be read.
	saved time.Time
}

// Content reads that.
func (k *Keeper) Content(ctx context.Context) (Content, error) {
	content := Content{}
	var err error
	if k.Clone() == nil {
		err = content.addFolder(ctx, k.Top(), k.isNoCode())
	} else {
		err = content.addClone(ctx, k.Clone(), ".", k.treeDir(), k.isNoCode())
	}
	return content, err
}

func (k *Keeper) isNoCode() func(file string) bool {
	isOwn, treeDir, registry := k.ownFiles(), k.treeDir(), k.FromTop(resolver.RegistryFile)
	return func(file string) bool {
		// Another project of a monorepo has a daemon of its own at work in its changes.
		return isWithin(file, treeDir) || file == registry || isOwn(file) || strings.Contains(file, "/"+openspec.ChangesDir+"/")
	}
}

func (c Content) addClone(ctx context.Context, repository *clone.Clone, prefix, except string, skip func(string) bool) error {
	files, err := repository.Files(ctx, except)
	if err != nil {
		return err
	}
	for name, file := range files {
		fromTop := path.Join(prefix, name)
		switch {
		case skip(fromTop):
		case file.IsClean:
			c[fromTop] = fileContent{entry: file.Entry, isTracked: true}
		case state.Exists(filepath.Join(repository.Top(), name, ".git")):
			if inner := clone.Find(filepath.Join(repository.Top(), name)); inner != nil && inner.Top() != repository.Top() {
				err = errors.Join(err, c.addClone(ctx, inner, fromTop, "", skip))
			}
		default:
			c.addFile(fromTop, filepath.Join(repository.Top(), name), file.Entry != "")
		}
	}
	return err
}

func (c Content) addFolder(ctx context.Context, top string, skip func(string) bool) error {
	return fs.WalkDir(os.DirFS(top), ".", func(file string, entry fs.DirEntry, _ error) error { // what cannot be listed is left out each time
		switch {
		case entry == nil:
		case entry.IsDir() && (skip(file) || slices.Contains(snapshot.UsuallyIgnored, entry.Name()) || entry.Name() == ".git"):
			return fs.SkipDir
		case !entry.IsDir() && !skip(file):
			c.addFile(file, filepath.Join(top, file), false)
		}
		return ctx.Err()
	})
}

// addFile hashes a file as git does, so that committing it changes nothing. One that is very large, or cannot be read, goes by its size and time.
func (c Content) addFile(file, name string, isTracked bool) {
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return
	}
	entry, err := entryOf(name, info)
	if err != nil {
		entry = fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano())
	}
	c[file] = fileContent{entry: entry, isTracked: isTracked, saved: info.ModTime()}
}

func entryOf(name string, info fs.FileInfo) (string, error) {
	hash := sha1.New()
	if target, err := os.Readlink(name); err == nil {
		fmt.Fprintf(hash, "blob %d\x00%s", len(target), target)
		return fmt.Sprintf("120000 %x", hash.Sum(nil)), nil
	}
	if info.Size() > snapshot.MaxFileSize {
		return "", errors.ErrUnsupported
	}
	opened, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	fmt.Fprintf(hash, "blob %d\x00", info.Size())
	_, err = io.Copy(hash, opened)
	mode := "100644"
	if info.Mode()&0o100 != 0 {
		mode = "100755"
	}
	return fmt.Sprintf("%s %x", mode, hash.Sum(nil)), err
}

// Digest changes with the content or the mode of any file.
func (c Content) Digest() spec.Digest {
	parts := make([]string, 0, 2*len(c))
	for _, file := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, file, c[file].entry)
	}
	return spec.DigestOf(parts...)
}

// touchesSince lists the files that have been saved, added or removed.
func (c Content) touchesSince(before Content) (touches []evidence.Touch) {
	for file, now := range c {
		if was, existed := before[file]; !existed || was.entry != now.entry || !was.saved.IsZero() && !now.saved.IsZero() && !was.saved.Equal(now.saved) {
			touches = append(touches, evidence.Touch{Path: file, HasChanged: was.entry != now.entry, IsNew: !existed, IsTracked: now.isTracked})
		}
	}
	for file, was := range before {
		if _, exists := c[file]; !exists {
			touches = append(touches, evidence.Touch{Path: file, HasChanged: true, IsTracked: was.isTracked})
		}
	}
	return touches
}

const writesFile = "writes.json"

// commandsOutput are the files in the user's folder that the commands write, and that are no change's code.
func (k *Keeper) commandsOutput() []string {
	writes, _ := state.Load[evidence.Writes](k.records, writesFile) // then they are listed as code
	return writes.Output
}

// NoteRun takes in what has changed in the user's folder during a run of the commands. It reports whether the result holds for the
// folder as it is now, and names the files that have changed all the same. results are the files that the run is known to write.
func (k *Keeper) NoteRun(before, after Content, results []string) (holds bool, written []string, err error) {
	writes, _ := state.Load[evidence.Writes](k.records, writesFile) // then the commands run once more
	touches := slices.DeleteFunc(after.touchesSince(before), func(t evidence.Touch) bool { return slices.Contains(results, t.Path) })
	if len(touches)+len(writes.Streaks)+len(results) == 0 {
		return true, nil, nil
	}
	holds = writes.Note(touches)
	for _, touch := range touches {
		if touch.HasChanged {
			written = append(written, touch.Path)
		}
	}
	slices.Sort(written)
	writes.Output = union(writes.Output, results)
	if err := os.MkdirAll(k.paths.CodeDir(), 0o700); err != nil {
		return false, nil, err
	}
	return holds, written, state.Save(k.records, writesFile, writes)
}
