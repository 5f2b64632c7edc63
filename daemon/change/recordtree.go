package change

import (
	"context"
	"io/fs"
	"maps"
	"strings"

	"specwatch/gitstore"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/disk"
)

// Record commits files and folders of the tree that are no change: the config,
// the schemas, or main specs. It says what differed.
func (e *Engine) Record(ctx context.Context, paths ...string) (events []string, err error) {
	return transact(ctx, e, func(r *Reader) ([]string, error) {
		isUnignored := map[string]func(file string) bool{}
		for _, path := range paths {
			isUnignored[path] = r.unignoredIn(ctx, path, path)
		}
		w, err := r.beginWrite(ctx)
		if err != nil {
			return nil, err
		}
		defer w.end()
		// The files are read under the lock, or a spec from before an archive could be committed after it.
		edit := history.Edit{Folders: map[string]history.Files{}, Files: history.Files{}}
		for _, path := range paths {
			if file, _ := w.Tree.Read(path, disk.MaxParsed); file.Data != nil {
				edit.Files[path] = file.Data
			} else {
				edit.Folders[path] = w.contentsOf(path, isUnignored[path])
			}
		}
		differences, err := w.History.Changed(edit)
		if err != nil || len(differences) == 0 {
			return nil, ExplainHistoryError(err)
		}
		events := describeDifferences(differences, openspec.Dir)
		_, err = w.commit(w.treeMessage(strings.Join(events, ", ")), edit)
		return events, err
	})
}

// unignoredIn asks git about the files of dir, as if they lay in each of some places. It gives a test that
// passes the workflow's own files, and those that are there now and that git would ignore in no such place.
func (r *Reader) unignoredIn(ctx context.Context, dir string, places ...string) func(file string) bool {
	var extras []string
	isUnignored := map[string]bool{}
	r.Tree.Visit(dir, func(file string, _ fs.DirEntry) {
		if !openspec.IsStandard(file) {
			extras = append(extras, file)
			isUnignored[file] = true
		}
	})
	for _, place := range places {
		for file, isPrivate := range r.PrivateFiles(ctx, place, extras) {
			isUnignored[file] = isUnignored[file] && !isPrivate
		}
	}
	return func(file string) bool { return openspec.IsStandard(file) || isUnignored[file] }
}

func (w *writer) contentsOf(dir string, isUnignored func(file string) bool) history.Files {
	contents := w.Tree.Contents(dir)
	maps.DeleteFunc(contents, func(file string, _ []byte) bool { return !isUnignored(file) })
	return contents
}

// treeMessage is for a commit that is about no change.
func (w *writer) treeMessage(subject string) gitstore.Message {
	actor := gitstore.Trailer{Key: ActorTrailer, Value: w.identity.Name}
	return gitstore.Message{Subject: openspec.Dir + ": " + subject, Trailers: []gitstore.Trailer{actor}}
}
