package project

import (
	"maps"
	"path"
	"slices"

	"specwatch/gitstore/history"
	"specwatch/openspec"
)

// ignoredIn says which of some files of a folder git ignores. Those are private, and stay out of the history.
// Where the folder is ignored as a whole, a file is private if it would be ignored in the project's root.
func (s *session) ignoredIn(dir string, files []string) map[string]bool {
	private := map[string]bool{}
	if s.clone == nil || len(files) == 0 {
		return private
	}
	const anyFile = "specwatch-probe"
	var err error
	for _, place := range []string{dir, "."} {
		paths := []string{path.Join(place, anyFile)}
		for _, file := range files {
			paths = append(paths, path.Join(place, file))
		}
		var ignored map[string]bool
		ignored, err = s.clone.Ignored(paths)
		if err != nil || ignored[paths[0]] {
			continue
		}
		for _, file := range files {
			private[file] = ignored[path.Join(place, file)]
		}
		return private
	}
	for _, file := range files {
		private[file] = err != nil // where git cannot say, none may leak
	}
	return private
}

// dropIgnored takes the private files out of a folder's contents. The workflow's own files always stay.
func (s *session) dropIgnored(dir string, contents history.Files, own func(file string) bool) {
	for file, private := range s.ignoredIn(dir, slices.DeleteFunc(slices.Collect(maps.Keys(contents)), own)) {
		if private {
			delete(contents, file)
		}
	}
}

// owns reports whether a file of the change is one that the workflow reads or writes.
func (v *view) owns(file string) bool {
	for _, n := range v.graph.Nodes {
		if slices.Contains(n.Files(v.change), file) {
			return true
		}
	}
	return openspec.IsStandard(file)
}

// changedPublicly compares an edit with the history, after dropping the private files from its
// folders. Git is asked only where a file that is not the workflow's own would be written.
func (s *session) changedPublicly(edit history.Edit, own func(file string) bool) ([]history.Difference, error) {
	differences, err := s.commits.Changed(edit)
	if err != nil {
		return nil, err
	}
	written := map[string]bool{}
	for _, d := range differences {
		written[d.Path] = d.Kind != history.Deleted
	}
	dropped := false
	for dir, contents := range edit.Folders {
		before := len(contents)
		s.dropIgnored(dir, contents, func(file string) bool { return !written[path.Join(dir, file)] || own(file) })
		dropped = dropped || len(contents) < before
	}
	if !dropped {
		return differences, nil
	}
	return s.commits.Changed(edit)
}
