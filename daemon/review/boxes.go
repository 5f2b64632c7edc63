package review

import (
	"cmp"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/openspec/merge"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// box is one of approvals.md, as a form.
type box struct {
	approvals.Box
	// Wording is what its button says.
	Wording string
	// Warning is asked in a dialog of its own first, if the tick cannot simply be taken back.
	Warning string
	// Unseen is what has changed under the reader, which keeps the button from working.
	Unseen *unseen
	// CanWithdraw is set for a tick that can be taken back now.
	CanWithdraw bool
}

// IsGiven is false for a box that is ticked but still needs its words.
func (b box) IsGiven() bool {
	return b.Ticked && (b.Verb == approvals.Revise || !b.TakesNote() || b.Note() != "")
}

// TakesAllNotes reports whether the box is for the whole change, so that every unsent note is kept under it.
func (b box) TakesAllNotes() bool {
	return b.Verb == approvals.FastForward || b.Label == phases.Archive.Box(approvals.Approve)
}

// offeredBoxes leaves out the boxes that would be refused while an agent works in the user's folder.
func (c changePage) offeredBoxes(changed map[partName]unseen) (boxes []box) {
	for _, found := range c.Boxes {
		isVerdict := found.Choice() == string(phases.Allow)
		if c.IsFrozen && !found.Ticked && !isVerdict && !phases.OnlyHoldsBack(found.Label) {
			continue
		}
		b := box{Box: found, Wording: found.Label.String(), CanWithdraw: !c.IsFrozen}
		b.Details = slices.DeleteFunc(slices.Clone(b.Details), c.isShownElsewhere)
		switch {
		case b.Label == phases.Archive.Box(approvals.Approve):
			b.Warning = "This merges the change into the main specs, lands any code of it, and moves it to the archive."
		case b.Verb == approvals.Land:
			b.Wording, b.Warning = "land the code now", "This writes the change's code into your folder, before the archive."
		}
		if !b.Ticked {
			b.Unseen = unseenAmong(changed, c.partsCoveredBy(b.Label))
		}
		boxes = append(boxes, b)
	}
	return boxes
}

// isShownElsewhere reports whether a line under a box is of a note or a run's report, which have places of their own.
func (c changePage) isShownElsewhere(detail string) bool {
	isOfNote := slices.ContainsFunc(c.Notes, func(note change.Note) bool { return slices.Contains(note.Lines, detail) })
	return isOfNote || detail == phases.HowToCompareWithNotes(c.Name) || slices.ContainsFunc(c.Runs, func(run change.RunStatus) bool {
		return run.Summary != "" && strings.HasSuffix(detail, run.Summary) || run.Risks != "" && strings.HasSuffix(detail, run.Risks)
	})
}

// boxesOf picks a phase's boxes. The one that takes notes comes first, so that they are written before a button is reached.
func boxesOf(node phases.Node, all []box) (own []box) {
	for _, b := range all {
		switch {
		case b.Label == node.ID.Box(approvals.Revise):
			own = slices.Insert(own, 0, b)
		case b.Subject == string(node.ID) && b.Verb != approvals.Waive && b.Verb != approvals.Answer:
			own = append(own, b)
		case b.Verb == approvals.Land && node.Kind == phases.Applying:
			own = append(own, b)
		}
	}
	return own
}

func fastForwardIn(all []box) []box {
	return slices.DeleteFunc(slices.Clone(all), func(b box) bool { return b.Verb != approvals.FastForward })
}

// finding is one with the box that waives it.
type finding struct {
	phases.Finding
	Boxes []box
}

func (c changePage) findingsWith(all []box) (found []finding) {
	for _, f := range c.Findings {
		found = append(found, finding{f, slices.DeleteFunc(slices.Clone(all), func(b box) bool { return b.Label != f.ID.Box() })})
	}
	return found
}

// question is an agent's or the merge's, with the boxes that answer it.
type question struct {
	change.Question
	Boxes []box
	// LastEditor is the archived change that last touched the requirement of a conflict.
	LastEditor string
}

// Compares reports whether the question has two whole texts that are worth showing.
func (q question) Compares() bool {
	return q.Kind != merge.Unmatched && q.Kind != merge.WhichDomain && q.Disputes == nil && q.Stakes != merge.Stakes{}
}

// wordings say what the merge's fixed choices do.
var wordings = map[merge.Kind]map[merge.Choice]string{
	merge.Conflict:  {merge.SpecWins: "keep what the spec has now", merge.ChangeWins: "use what this change has"},
	merge.Existing:  {merge.Keep: "keep what the spec has now", merge.Replace: "replace it with this change's"},
	merge.Omitted:   {merge.Keep: "keep it", merge.Drop: "drop it"},
	merge.Unmatched: {merge.Add: "add it as new", merge.Skip: "leave it out"},
	merge.Retire:    {merge.No: "keep the spec", merge.Yes: "delete the spec"},
}

func (c changePage) questionsWith(all []box) (asked []question) {
	questions := slices.Concat(c.AgentsQuestions(), c.Answers)
	for _, q := range c.Preview.Questions {
		questions = append(questions, change.Question{Question: q})
	}
	for _, q := range questions {
		one := question{Question: q, LastEditor: c.LastEditors[q.ID]}
		for _, b := range all {
			if b.QuestionID() == string(q.ID) {
				b.Wording = cmp.Or(wordings[q.Kind][merge.Choice(b.Choice())], b.Choice(), "answer")
				one.Boxes = append(one.Boxes, b)
			}
		}
		asked = append(asked, one)
	}
	return asked
}
