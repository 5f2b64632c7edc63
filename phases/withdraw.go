package phases

import (
	"slices"

	"specwatch/phases/approvals"
)

// withdraw unticks the boxes that the request takes back, as an editor would. A subject is
// a phase, a finding or a question; a box that has none is named by its verb.
func (s *sheet) withdraw() {
	for _, ask := range s.asks {
		if ask.Verb != approvals.Withdraw {
			continue
		}
		for i, box := range s.found.Boxes {
			names := []string{box.Subject, box.String(), box.QuestionID()}
			if box.Ticked && ask.Subject != "" && slices.Contains(names, ask.Subject) {
				s.found.Boxes[i].Ticked = false
				s.served[ask.Label] = true
				if ask.TakesBackNotes && box.Verb == approvals.Revise {
					s.found.Boxes[i].ReplaceNote("")
				}
			}
		}
	}
}
