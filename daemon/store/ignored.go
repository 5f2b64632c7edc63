package store

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/disk"
)

// probeFile is a name that no rule has, so git ignores it only where it ignores the whole folder.
const probeFile = "specwatch-probe"

// PrivateFiles says which of some files of a folder git ignores. Those stay out of the history and the other
// stores. Where the folder is ignored as a whole, a file is private if it would be ignored in the project's root.
func (f *Folder) PrivateFiles(ctx context.Context, dir string, files []string) map[string]bool {
	private := map[string]bool{}
	if f.Clone == nil || len(files) == 0 {
		return private
	}
	for _, place := range []string{dir, "."} {
		probe := path.Join(place, probeFile)
		paths := []string{probe}
		for _, file := range files {
			paths = append(paths, path.Join(place, file))
		}
		ignored, err := f.Clone.Ignored(ctx, paths)
		if ignored[probe] != "" {
			continue
		}
		for _, file := range files {
			// Where git cannot say, none may leak.
			private[file] = err != nil || ignored[path.Join(place, file)] != ""
		}
		break
	}
	return private
}

// KeepIgnored is what keeps the ignored files of a folder ignored once it has moved, where a rule names them
// by their old path: lines added to a .gitignore in the folder itself. Mostly there is nothing to write.
func (f *Folder) KeepIgnored(ctx context.Context, from, to string) ([]openspec.Write, error) {
	files := f.extraFiles(from)
	if f.Clone == nil || len(files) == 0 {
		return nil, nil
	}
	paths := []string{path.Join(from, probeFile)}
	for _, file := range files {
		paths = append(paths, path.Join(from, file), path.Join(to, file))
	}
	ruleFor, _ := f.Clone.Ignored(ctx, paths) // a git that fails here commits nothing either
	if ruleFor[paths[0]] != "" {
		return nil, nil // whoever ignores active changes as a whole, and not archived ones, means to commit those
	}
	var rules string
	for _, file := range files {
		before, after := ruleFor[path.Join(from, file)], ruleFor[path.Join(to, file)]
		ruleMovesAlong := strings.HasPrefix(before, from+"/")
		if before != "" && after == "" && !ruleMovesAlong {
			rules += "/" + literalPattern.Replace(file) + "\n"
		}
	}
	if rules == "" {
		return nil, nil
	}
	name := path.Join(from, ".gitignore")
	old, err := f.Tree.Read(name, disk.MaxParsed)
	if len(old.Data) > 0 {
		rules = strings.TrimSuffix(string(old.Data), "\n") + "\n" + rules
	}
	return []openspec.Write{{Path: name, Before: old.Data, After: []byte(rules)}}, err
}

// literalPattern makes a file's name stand for itself in a .gitignore.
var literalPattern = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")

// extraFiles lists the files of a folder that are not the workflow's own, with the hidden ones.
func (f *Folder) extraFiles(dir string) (files []string) {
	folder := os.DirFS(filepath.Join(f.Files, dir))
	_ = fs.WalkDir(folder, ".", func(file string, entry fs.DirEntry, err error) error { // what cannot be listed cannot be committed
		if err == nil && !entry.IsDir() && !openspec.IsStandard(file) {
			files = append(files, file)
		}
		return nil
	})
	return files
}
