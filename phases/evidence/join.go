package evidence

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"specwatch/openspec/threeway"
	"specwatch/phases/notes"
)

// Join merges two branches' records of one change. winner has the last word on what only a person can settle.
func Join(records threeway.Sides[Record], winner threeway.Side) Record {
	return Record{
		Code:    joinCode(threeway.Map(records, func(r Record) Code { return r.Code })),
		Report:  joinWhole(threeway.Map(records, func(r Record) *Report { return r.Report }), winner),
		Links:   joinLinks(threeway.Map(records, func(r Record) *Links { return r.Links })),
		Waivers: threeway.Set(threeway.Map(records, func(r Record) []Waiver { return r.Waivers })),
		Questions: threeway.Keyed(threeway.Map(records, func(r Record) []Question { return r.Questions }),
			func(q Question) string { return q.ID },
			func(q threeway.Sides[*Question]) *Question { return joinQuestion(q, winner) }),
		Rounds: threeway.Keyed(threeway.Map(records, func(r Record) []Round { return r.Rounds }),
			func(r Round) string { return fmt.Sprint(r.Phase, " ", r.Number) }, joinRound),
	}
}

func isSame[T any](a, b T) bool { return reflect.DeepEqual(a, b) }

func joinWhole[T any](sides threeway.Sides[*T], winner threeway.Side) *T {
	if changed, isClean := sides.Changed(isSame); isClean {
		return changed
	}
	return sides.Of(winner)
}

// joinCode may take either entry of a file that both sides have edited: git's merge of that file matches neither, which voids the approval.
func joinCode(code threeway.Sides[Code]) Code {
	if changed, isClean := code.Changed(isSame); isClean {
		return changed
	}
	joined := Code{Place: cmp.Or(code.Ours.Place, code.Theirs.Place), ByAgent: code.Ours.ByAgent || code.Theirs.ByAgent}
	if code.Theirs.Place == InPlace {
		joined.Place = InPlace // it has landed
	}
	if joined.Place == InWorkspace {
		joined.Branch = cmp.Or(code.Ours.Branch, code.Theirs.Branch)
	}
	files := threeway.Map(code, func(c Code) []File { return c.Files })
	joined.Files = threeway.Keyed(files, func(f File) string { return f.Path }, func(f threeway.Sides[*File]) *File {
		if changed, isClean := f.Changed(isSame); isClean {
			return changed
		}
		return cmp.Or(f.Ours, f.Theirs)
	})
	slices.SortFunc(joined.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return joined
}

// joinLinks takes the worse of two runs' results. The next run replaces them.
func joinLinks(links threeway.Sides[*Links]) *Links {
	if changed, isClean := links.Changed(isSame); isClean {
		return changed
	}
	if links.Theirs != nil && slices.ContainsFunc(links.Theirs.Scenarios, func(s Scenario) bool { return s.State.Blocks() }) {
		return links.Theirs
	}
	return cmp.Or(links.Ours, links.Theirs)
}

// joinQuestion may take either answer, since approvals.md has them both.
func joinQuestion(q threeway.Sides[*Question], winner threeway.Side) *Question {
	if q.Ours != nil && q.Theirs != nil && q.Ours.Text == q.Theirs.Text {
		winner = threeway.Ours
	}
	return joinWhole(q, winner)
}

func joinRound(round threeway.Sides[*Round]) *Round {
	if changed, isClean := round.Changed(isSame); isClean {
		return changed
	}
	if round.Ours == nil || round.Theirs == nil {
		return cmp.Or(round.Ours, round.Theirs)
	}
	joined := *round.Ours
	joined.IsAnswered = round.Ours.IsAnswered && round.Theirs.IsAnswered
	lists := threeway.Map(round, func(r *Round) []notes.Note { return cmp.Or(r, &Round{}).Notes })
	joined.Notes = threeway.Keyed(lists, func(n notes.Note) string { return n.Place() + n.Text }, func(n threeway.Sides[*notes.Note]) *notes.Note {
		return cmp.Or(n.Ours, n.Theirs)
	})
	return &joined
}
