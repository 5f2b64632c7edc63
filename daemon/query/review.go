package query

import (
	"context"
	"maps"
	"slices"
	"time"

	"specwatch/daemon/change"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// Review is all that a reviewer is shown of a change. It comes from one reading
// of the files, so the digests in its boxes are those of its texts.
type Review struct {
	// Status is nil for an archived change, whose Name is that of its folder.
	*change.Status
	Name      openspec.Name
	Dir       string
	Graph     phases.Graph
	Documents []Document
	// Attachments are the files that are kept with the change, but not read, each with the time of its last save.
	Attachments map[string]time.Time
	// Written is the change's code, and Evidence what has been recorded of its proof.
	Written  []evidence.File
	Evidence evidence.Record
	Preview  Preview
	// Revised are the artifacts that have changed since the last notes on them.
	Revised []FileDiff
	// LastEditors has, for each conflict, the archived change that last touched the requirement.
	LastEditors map[merge.QuestionID]string
	Watching    bool
}

// Review reads an active change, or else an archived one.
func (q *Queries) Review(ctx context.Context, text string) (Review, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Review, error) {
		review, _, err := reviewOf(ctx, r, text)
		return review, err
	})
}

func reviewOf(ctx context.Context, r *change.Reader, text string) (review Review, v *change.View, err error) {
	name, err := r.Find(text)
	if err == nil {
		v = viewInFull(ctx, r, name)
		review = Review{Status: r.StatusOf(v), Name: name, Preview: previewOf(ctx, r, v), Revised: editsSinceNotes(r, v), Watching: r.IsWatched()}
		review.LastEditors = lastEditors(r, v.Decision.Merge)
	} else if folder, isArchived := r.Tree.FindArchived(openspec.Name(text)); isArchived {
		v = r.Load("archive/" + folder)
		review = Review{Name: folder}
	} else {
		return Review{}, nil, err
	}
	review.Dir, review.Graph = v.Change.Name.Dir(), v.Graph
	review.Documents, review.Attachments = documentsOf(v), map[string]time.Time{}
	for _, file := range v.Change.Attachments {
		if info, err := r.Tree.Stat(v.Change.Name.Path(file)); err == nil {
			review.Attachments[file] = info.ModTime()
		}
	}
	review.Written, review.Evidence = v.Code.Files, v.Recorded()
	review.withholdLinkedFiles(r)
	return review, v, nil
}

func lastEditors(r *change.Reader, merged merge.Result) map[merge.QuestionID]string {
	editors := map[merge.QuestionID]string{}
	for _, q := range merged.Questions {
		i := slices.IndexFunc(merged.Effects, func(e merge.Effect) bool { return e.File == q.File && e.Line == q.Line })
		if q.Kind != merge.Conflict || i < 0 {
			continue
		}
		effect := merged.Effects[i]
		archives, _ := r.Archives(effect.Domain) // the question stands without a name
		if last, isKnown := merge.LedgerOf(archives).Last(effect.Domain, effect.Subject()); isKnown {
			editors[q.ID] = last.Folder
		}
	}
	return editors
}

// CodeReview is a review with the change's code as a patch. Trouble says why there is none.
type CodeReview struct {
	Review
	Patch   string
	Trouble diag.Problems
}

// CodeReview has all the code or, with sinceNotes, what has changed since it was last sent back.
func (q *Queries) CodeReview(ctx context.Context, text string, sinceNotes bool) (CodeReview, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (CodeReview, error) {
		review, v, err := reviewOf(ctx, r, text)
		if err != nil || review.Status == nil {
			return CodeReview{Review: review}, err
		}
		if sinceNotes {
			return CodeReview{Review: review, Patch: codeSinceNotes(ctx, r, v)}, nil
		}
		patch, err := patchOf(ctx, r, v)
		if err != nil {
			return CodeReview{Review: review, Trouble: diag.ProblemsOf(err)}, nil
		}
		return CodeReview{Review: review, Patch: patch.Diff}, nil
	})
}

// CodeSince is how a change's code differs from what a review once listed, or "" if that is no longer kept.
func (q *Queries) CodeSince(ctx context.Context, name openspec.Name, earlier []evidence.File) (string, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (string, error) {
		return codeSince(ctx, r, r.LookAtCode(ctx, r.Decide(ctx, r.Observe(ctx, name))), evidence.Round{Files: earlier}), nil
	})
}

// Version is a change as a commit of the history has it.
type Version struct {
	Name      openspec.Name
	Commit    history.Hash
	Documents []Document
	// Edits lead from then to now. There are none for a change that is not active.
	Edits    []FileDiff
	IsActive bool
}

// Version reads an earlier version of a change, by the name that it had then.
func (q *Queries) Version(ctx context.Context, name openspec.Name, revision string) (Version, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Version, error) {
		commit, err := r.FindCommit(revision)
		if err != nil {
			return Version{}, err
		}
		if !name.Valid() {
			return Version{}, diag.Error(diag.BadName, 0, diag.Quote(string(name))+" cannot name a change", "")
		}
		contents, err := r.History.Read(commit, name.Dir())
		version := Version{Name: name, Commit: commit, IsActive: r.Tree.Has(name)}
		v := r.Load(name)
		if version.IsActive {
			version.Edits = withoutLinkedFiles(r, editsBetween(v.WithFiles(contents), v.Change, ownFiles))
		}
		for _, file := range slices.Sorted(maps.Keys(contents)) {
			if openspec.IsMarkdown(file) && !openspec.IsGenerated(file) {
				version.Documents = append(version.Documents, Document{Path: name.Path(file), Text: disk.Decode(contents[file])})
			}
		}
		withholdDocuments(r, version.Documents)
		return version, change.ExplainHistoryError(err)
	})
}
