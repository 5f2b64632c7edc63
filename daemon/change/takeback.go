package change

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"specwatch/daemon/state"
	"specwatch/daemon/workspace"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// A run in a workspace gets a copy of its change. Only what its phase owns comes back from there.

// copyFor is what a workspace gets of openspec/: all but the inbox, the archive and the changes that this one does not build on.
func (r *Reader) copyFor(v *View) workspace.Copy {
	files := workspace.Copy{}
	entries, _ := r.Tree.List(openspec.Dir) // the change has just been read from there
	for _, entry := range entries {
		name := openspec.Dir + "/" + entry.Name()
		if name == openspec.ChangesDir || name == openspec.InboxDir || openspec.Litter(entry.Name()) {
			continue
		}
		if file, _ := r.Tree.Read(name, disk.MaxAttachment); file.Data != nil {
			files[name] = file.Data
			continue
		}
		for file, data := range r.Tree.Contents(name) {
			files[name+"/"+file] = data
		}
	}
	// Where the files are in Engram or nowhere, the project may still have a config of its own.
	if config, _ := disk.At(r.Root).Read(r.Config.File, disk.MaxParsed); config.Data != nil && !r.Store.Current.IsInProject() {
		files[r.Config.File] = config.Data
	}
	for file, data := range r.Tree.ChangeContents(v.Change) {
		files[v.Change.Name.Path(file)] = data
	}
	for _, name := range v.foundation.all {
		for file, data := range r.Tree.Contents(name.Dir()) {
			files[name.Path(file)] = data
		}
	}
	return files
}

// Output is the files of its change that a run has written and its phase owns. nil stands for one that it has deleted.
type Output map[string][]byte

// OutputIn reads that from a workspace. A file counts if it has been saved since the run began, even with the same text.
func (run *Run) OutputIn(root string, copiedAt Stamps) (Output, error) {
	tree, err := openspec.Open(root)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	output := Output{}
	now := run.StampsIn(root)
	for file := range copiedAt {
		if _, exists := now[file]; !exists {
			output[file] = nil
		}
	}
	for file, stamp := range now {
		// What cannot be read is not taken, and so is set aside.
		saved, _ := tree.Read(run.Change.Path(file), disk.MaxAttachment)
		if saved.Data != nil && (stamp != copiedAt[file] || !isSame(saved.Data, run.Copy[run.Change.Path(file)])) {
			output[file] = saved.Data
		}
	}
	if len(output) > 0 && run.Job.Node.WritesDeltas() {
		run.addBase(tree, output)
	}
	return output, nil
}

// addBase records what the deltas were written against: the main specs of the copy, which an archive may have overtaken.
func (run *Run) addBase(copied *openspec.Tree, output Output) {
	change := copied.Load(run.Change)
	hasOwnBase := isSame(change.Files[openspec.BaseFile].Data, run.Copy[run.Change.Path(openspec.BaseFile)])
	specs := copied.Specs()
	merged := merge.Merge(change.MergeInput(specs))
	hasOwnSpecs := !slices.ContainsFunc(merged.Domains, func(domain merge.Domain) bool {
		main := specs.Load(domain)
		return !isSame(main.Saved.Data, run.Copy[main.File])
	})
	if hasOwnBase && hasOwnSpecs && len(merged.Base) > len(change.Base) {
		output[openspec.BaseFile] = openspec.EncodeBase(merged.Base)
	}
}

// Stamps say when some files were last saved.
type Stamps map[string]int64

// StampsIn lists the files that the run's phase owns, as a workspace has them.
func (run *Run) StampsIn(root string) Stamps {
	stamps := Stamps{}
	tree, err := openspec.Open(root)
	if err != nil {
		return stamps // a workspace that is gone has no files
	}
	defer tree.Close()
	tree.Visit(run.Change.Dir(), func(file string, entry fs.DirEntry) {
		if info, err := entry.Info(); err == nil && run.Job.Node.Owns(file) {
			stamps[file] = info.ModTime().UnixNano()
		}
	})
	return stamps
}

// TakenBack is what came of a run's output.
type TakenBack struct {
	// Files are safe now, in the change or in the history.
	Files []string
	// Clashes tell of those that a person had edited too.
	Clashes []string
}

// TakeBack writes a run's output into its change, and commits it in the agent's name. Where a person has edited a
// file meanwhile, theirs stays, and the agent's goes only into the history. A change that is gone or not live takes nothing.
func (e *Engine) TakeBack(ctx context.Context, run *Run, output Output) (TakenBack, error) {
	if len(output) == 0 {
		return TakenBack{}, nil
	}
	return transact(ctx, e, func(r *Reader) (taken TakenBack, err error) {
		err = r.writeForAgent(ctx, run, func(w *writer, now history.Files) (writes Output, err error) {
			writes = Output{}
			for _, file := range slices.Sorted(maps.Keys(output)) {
				taken.Files = append(taken.Files, run.Change.Path(file))
				if isSame(now[file], run.Copy[run.Change.Path(file)]) {
					writes[file] = output[file]
					continue
				}
				if isSame(now[file], output[file]) || openspec.IsGenerated(file) {
					continue
				}
				clash, err := w.recordClash(run, file, output[file], now[file])
				if err != nil {
					return nil, err
				}
				taken.Clashes = append(taken.Clashes, clash)
			}
			return writes, nil
		})
		return taken, err
	})
}

// recordClash commits the agent's version of a file, and then the person's again.
func (w *writer) recordClash(run *Run, file string, agents, persons []byte) (remark string, err error) {
	record := func(data []byte, subject, actor string) (history.Hash, error) {
		edit := history.Edit{Files: history.Files{run.Change.Path(file): data}}
		return w.commit(changeMessage(run.Change, subject, "", actor, run.Phase), edit)
	}
	commit, err := record(agents, "set aside the agent's "+file, string(run.Worker))
	if err != nil {
		return "", err
	}
	_, err = record(persons, "keep the edited "+file, w.identity.Name)
	remark = fmt.Sprintf("%s was edited while %s was rewriting it, and both versions are kept. The file has yours", file, run.Worker)
	if agents != nil {
		remark += fmt.Sprintf("; for the agent's, run specwatch restore %s %s --to %.10s", run.Change, file, commit)
	}
	return remark, err
}

// TakeTicks gives some tasks of one list the marks that they have in a workspace. All else in the list stays as people have it.
func (e *Engine) TakeTicks(ctx context.Context, run *Run, file string, marks spec.Marks) error {
	_, err := transact(ctx, e, func(r *Reader) (struct{}, error) {
		return struct{}{}, r.writeForAgent(ctx, run, func(_ *writer, now history.Files) (Output, error) {
			list := disk.File{Data: now[file]}
			marked := spec.Marked(list.Text(), marks)
			if marked == list.Text() {
				return nil, nil
			}
			return Output{file: disk.Encode(marked, list.Data)}, nil
		})
	})
	return err
}

// writeForAgent commits what people have saved in a change, and then writes and commits the files that choose gives.
func (r *Reader) writeForAgent(ctx context.Context, run *Run, choose func(w *writer, now history.Files) (Output, error)) error {
	name := run.Change
	if !r.Tree.Has(name) {
		return nil
	}
	v := r.Observe(ctx, name)
	if !v.State.Live {
		return nil
	}
	now, contents := r.Tree.ChangeContents(v.Change), r.unignoredContents(ctx, v)
	w, err := r.beginWriteOn(ctx, v)
	if err != nil {
		return err
	}
	defer w.end()
	if _, err := w.recordChange(v, contents, nil); err != nil {
		return err
	}
	writes, err := choose(w, now)
	if err != nil || len(writes) == 0 {
		return err
	}
	saved, err := state.LoadChange(w.State, name)
	if err != nil {
		return err
	}
	for _, file := range slices.Sorted(maps.Keys(writes)) {
		if err := w.put(name.Path(file), now[file], writes[file]); err != nil {
			return err
		}
		contents[file] = writes[file]
		if writes[file] == nil {
			delete(contents, file)
		}
	}
	v.edits = edits{agent: run.Worker}
	if _, err := w.recordChange(v, contents, nil); err != nil {
		return err
	}
	// These writes are no news to the next step, which would else ask git who made them.
	written := state.FingerprintOf(w.Load(name).Change)
	for file := range writes {
		delete(saved.Seen, file)
		if digest, isWork := written[file]; isWork && saved.Seen != nil {
			saved.Seen[file] = digest
		}
	}
	return saved.Save(w.State, name)
}

// put replaces a file that holds old, even with the same text, and makes or removes its folder as needed.
func (w *writer) put(file string, old, data []byte) error {
	dir := path.Dir(file)
	if err := w.Tree.MakeDir(dir); err != nil {
		return err
	}
	err := w.Tree.Swap(file, old, data)
	if data == nil && path.Dir(dir) != openspec.ChangesDir {
		w.Tree.Prune(dir)
	}
	return err
}
