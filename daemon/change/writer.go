package change

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"specwatch/gitstore"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// writer is a reader that holds the project's lock. Every other change waits while
// one exists, so none of its methods starts git or any other process.
type writer struct {
	*Reader
	identity gitstore.Identity
	// end releases the lock.
	end func()
	// warn tells of something that has gone wrong beside the write.
	warn func(diag.Problem)
}

// takeLock takes the project's lock. It fails with disk.ErrChanged if the project has moved since it was opened.
func (r *Reader) takeLock(ctx context.Context) (*writer, error) {
	w := &writer{Reader: r, identity: r.engine.identity(ctx)}
	w.warn = func(problem diag.Problem) { r.engine.notify(ctx, Result{Warnings: diag.Problems{problem}}) }
	r.engine.writeTurn <- struct{}{}
	paths, held, err := r.Lock()
	if err != nil {
		<-r.engine.writeTurn
		return nil, err
	}
	w.end = func() {
		held.Release()
		<-r.engine.writeTurn
	}
	// Once ctx has ended, git gives no answers, and a decision made without them must not be saved.
	err = context.Cause(ctx)
	if err == nil && !paths.Equal(r.Paths) {
		err = disk.ErrChanged
	}
	return w.endOnError(err)
}

func (w *writer) endOnError(err error) (*writer, error) {
	if err != nil {
		w.end()
		return nil, err
	}
	return w, nil
}

// beginWrite is takeLock, and also fails if a process has died amid an archive, which has to be finished first.
func (r *Reader) beginWrite(ctx context.Context) (*writer, error) {
	w, err := r.takeLock(ctx)
	if err == nil && openspec.Pending(r.State) {
		return w.endOnError(disk.ErrChanged)
	}
	return w, err
}

// beginWriteOn is beginWrite for saving what was decided on an observed view.
func (r *Reader) beginWriteOn(ctx context.Context, v *View) (*writer, error) {
	if err := r.refuseIfOthers(v); err != nil {
		return nil, err
	}
	w, err := r.beginWrite(ctx)
	if err != nil {
		return nil, err
	}
	return w.endOnError(w.expectNoOtherStep(v))
}

// expectNoOtherStep fails with disk.ErrChanged if what another step writes has changed since the view was read:
// the local state, the generated files and the main specs. A save of an artifact only calls for the next step.
func (w *writer) expectNoOtherStep(v *View) error {
	name := v.Change.Name
	if !w.Tree.Has(name) {
		return disk.ErrChanged
	}
	files := w.specsOf(v)
	for _, file := range openspec.GeneratedFiles {
		files[name.Path(file)] = v.Change.Files[file].Data
	}
	// A file that cannot be read is a problem of the decision, and is not written.
	for file, data := range files {
		if now, err := w.Tree.Read(file, disk.MaxParsed); err == nil && !isSame(now.Data, data) && !v.hasProblemIn(file) {
			return disk.ErrChanged
		}
	}
	w.Tree.Sweep(name.Dir())
	return v.State.ExpectUnchanged(w.State, name)
}

// expectSameFiles fails with disk.ErrChanged if any file of the change has been saved, added or removed since the view was read.
func (w *writer) expectSameFiles(v *View) error {
	now := w.Tree.Load(v.Change.Name)
	w.Tree.Complete(now, v.Schema)
	haveSameText := maps.EqualFunc(now.Files, v.Change.Files, func(a, b disk.File) bool { return isSame(a.Data, b.Data) })
	if !haveSameText || !slices.Equal(now.Attachments, v.Change.Attachments) {
		return disk.ErrChanged
	}
	return nil
}

// isSame compares two files' contents, of which nil stands for no file.
func isSame(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

func (v *View) hasProblemIn(file string) bool {
	return slices.ContainsFunc(v.Change.Problems, func(p diag.Problem) bool { return p.File == file })
}
