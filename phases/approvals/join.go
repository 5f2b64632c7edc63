package approvals

import (
	"cmp"
	"slices"
	"strings"

	"specwatch/openspec/spec"
	"specwatch/openspec/threeway"
)

// Join merges two branches' approvals.md, and never has a conflict. It keeps each tick that a side has given and the
// other has not taken back. Whether that is still for the merged text is then found out from its digest, as always.
func Join(files threeway.Sides[File]) File {
	joined := File{
		Title:    cmp.Or(files.Ours.Title, files.Theirs.Title),
		Messages: threeway.Set(threeway.Map(files, File.ownMessages)),
		Above:    threeway.Union(threeway.Map(files, func(f File) []string { return f.Above })),
		Below:    threeway.Union(threeway.Map(files, func(f File) []string { return f.Below })),
	}
	next, isClean := threeway.Map(files, func(f File) string { return f.Next }).Changed(func(a, b string) bool { return a == b })
	if joined.Next = next; !isClean {
		joined.Next = "see specwatch status; two branches have been merged here."
	}
	type key struct {
		Label
		spec.Digest
	}
	boxes := threeway.Map(files, func(f File) []Box { return f.Boxes })
	joined.Boxes = threeway.Keyed(boxes, func(b Box) key { return key{b.Label, b.Digest} }, func(box threeway.Sides[*Box]) *Box {
		kept, isShown := joinBox(box)
		if !isShown {
			joined.KeepNotes(kept)
			return nil
		}
		return &kept
	})
	return joined
}

// joinBox takes a box that a side lacks as unticked there, with no notes.
func joinBox(sides threeway.Sides[*Box]) (box Box, isShown bool) {
	all := threeway.Map(sides, func(b *Box) Box { return *cmp.Or(b, &Box{}) })
	box = *cmp.Or(sides.Ours, sides.Theirs)
	box.Ticked = threeway.Pick(threeway.Map(all, func(b Box) bool { return b.Ticked }), threeway.Ours)
	box.Notes = threeway.Union(threeway.Map(all, func(b Box) []string { return b.Notes }))
	box.Remark = strings.Join(threeway.Set(threeway.Map(all, func(b Box) []string { return nonEmpty(b.Remark) })), " ")
	box.By = strings.Join(threeway.Set(threeway.Map(all, func(b Box) []string { return nonEmpty(strings.Split(b.By, " and ")...) })), " and ")
	// Where one side has withdrawn a tick, someone else may have given it anew on the other.
	box.Ticked = box.Ticked || box.By != ""
	if details, isClean := threeway.Map(all, func(b Box) []string { return b.Details }).Changed(slices.Equal); isClean && sides.Theirs != nil {
		box.Details = details
	}
	isTakenAway := sides.Base != nil && (sides.Ours == nil || sides.Theirs == nil)
	return box, box.Ticked || !isTakenAway
}

func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// ownMessages are those that belong to no box.
func (f File) ownMessages() []string {
	return slices.DeleteFunc(slices.Clone(f.Messages), func(message string) bool {
		return slices.ContainsFunc(f.Boxes, func(b Box) bool { return b.Asks == message || slices.Contains(b.Details, message) })
	})
}
