package review

import (
	"context"
	"slices"

	"specwatch/daemon/change"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

// codePage is a change's code, with the boxes of the phase that wrote it.
type codePage struct {
	changePage
	Apply   section
	Diff    []codeFile
	Trouble diag.Problems
	// IsSinceNotes is set where the diff is only what has changed since the last notes, and HasRound where there is such a diff.
	IsSinceNotes, HasRound bool
}

func (s *Server) codeOf(ctx context.Context, v visit) (codePage, error) {
	isSinceNotes := v.params.Has("since")
	review, err := v.CodeReview(ctx, v.params.Get("name"), isSinceNotes)
	if err != nil {
		return codePage{}, err
	}
	c := codePage{changePage: s.layOut(ctx, v, review.Review), Trouble: review.Trouble, IsSinceNotes: isSinceNotes}
	c.Apply = section{Node: c.Graph.NodeOfKind(phases.Applying)}
	if i := slices.IndexFunc(c.Sections, section.IsCode); i >= 0 {
		c.Apply = c.Sections[i]
	}
	c.HasRound = slices.ContainsFunc(c.Apply.Notes, func(note change.Note) bool { return note.IsAnswered })
	c.Diff, err = codeFilesOf(review.Patch, v.params.Get("whole"))
	for i, file := range c.Diff {
		c.Diff[i].TakesNotes = true
		c.Diff[i].Notes = slices.DeleteFunc(slices.Clone(c.Apply.Notes), func(note change.Note) bool { return note.File != file.Path })
	}
	return c, err
}
