package evidence

import (
	"slices"

	"specwatch/phases/approvals"
	"specwatch/phases/notes"
)

// Question is one that an agent has asked. Its answer is a copy of what approvals.md has.
type Question struct {
	ID     string `json:"id"`
	Phase  string `json:"phase"`
	Text   string `json:"text"`
	Answer string `json:"answer,omitempty"`
}

// Round is the notes that were sent together, with one tick of revise.
type Round struct {
	Phase string `json:"phase"`
	// Number counts the phase's rounds, from 1.
	Number int `json:"number"`
	// IsAnswered is set once the work has been revised.
	IsAnswered bool         `json:"answered,omitempty"`
	Notes      []notes.Note `json:"notes"`
	// Files are the code as it was sent back. Only the latest round has them.
	Files []File `json:"files,omitempty"`
}

func (r Record) isTalkValid() bool {
	hasWrongID := func(q Question) bool { return !approvals.QuestionID().MatchString(q.ID) }
	isWrongRound := func(round Round) bool {
		hasWrongNote := slices.ContainsFunc(round.Notes, func(n notes.Note) bool { return !n.IsValid() })
		return hasWrongNote || !Code{Place: InPlace, Files: round.Files}.isValid()
	}
	return !slices.ContainsFunc(r.Questions, hasWrongID) && !slices.ContainsFunc(r.Rounds, isWrongRound)
}
