package phases

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases/evidence"
	"specwatch/phases/notes"
)

// The notes under a ticked revise box are a round. .evidence.json keeps them once they have been
// answered, so that the next gate can show each beside what has changed.

const howToRevise = "Say what to change on indented lines here. Open a note with FILE:LINE to have it follow that line."

// maxRounds is how many of a phase's rounds are kept, and maxNotes how many notes of one. A prompt has the whole text regardless.
const maxRounds, maxNotes = 5, 100

// Note is a reviewer's, with what has become of its line.
type Note struct {
	notes.Placed
	Phase      ID
	IsAnswered bool
}

func (d *decider) openRound(id ID) int {
	return slices.IndexFunc(d.out.Evidence.Rounds, func(r evidence.Round) bool { return r.Phase == string(id) && !r.IsAnswered })
}

// LastAnsweredRound is the zero Round if the phase has had none.
func (d Decision) LastAnsweredRound(id ID) (last evidence.Round) {
	for _, round := range d.Evidence.Rounds {
		if round.Phase == string(id) && round.IsAnswered {
			last = round
		}
	}
	return last
}

// recordRound brings a phase's open round in line with its revise box, and places the notes of all its rounds.
func (d *decider) recordRound(n Node, revise reading) {
	round := evidence.Round{Phase: string(n.ID), Number: d.out.LastAnsweredRound(n.ID).Number + 1}
	if n.Kind == Applying {
		round.Files = d.in.Code.Files
	}
	var earlier []notes.Note
	if i := d.openRound(n.ID); i >= 0 {
		round = d.out.Evidence.Rounds[i]
		earlier = round.Notes
		d.out.Evidence.Rounds = slices.Delete(d.out.Evidence.Rounds, i, i+1)
	}
	if revise.Ticked {
		round.Notes = keepingExcerpts(notes.Parse(revise.Note(), d.finderFor(n)), earlier)
		round.Notes = round.Notes[:min(len(round.Notes), maxNotes)]
		d.out.Evidence.Rounds = append(d.out.Evidence.Rounds, round)
		slices.SortStableFunc(d.out.Evidence.Rounds, func(a, b evidence.Round) int { return strings.Compare(a.Phase, b.Phase) })
		d.warnOfLostNotes(round.Notes)
	}
	d.placeNotes(n)
}

// keepingExcerpts gives a note that has been seen before the lines that it had then, since a run may have edited the file.
func keepingExcerpts(now, earlier []notes.Note) []notes.Note {
	for i, note := range now {
		for _, other := range earlier {
			isSameFile := other.File == note.File || strings.HasSuffix(other.File, "/"+note.File)
			if other.IsOnLine() && isSameFile && other.Line == note.Line {
				now[i].File, now[i].Excerpt, now[i].From = other.File, other.Excerpt, other.From
			}
		}
	}
	return now
}

func (d *decider) warnOfLostNotes(all []notes.Note) {
	for _, note := range all {
		if note.File != "" && !note.IsOnLine() && !d.in.Code.IsMissing {
			text := "a note opens with " + diag.Quote(note.Place()) + ", which cannot be quoted, so it is passed on as it is"
			const fix = "The file has to have that line, be the only one with such a name, and not be ignored by git."
			d.warnInApprovals(diag.NoSuchLine, 0, notice{text, fix})
		}
	}
}

// keepUnrecordedNotes is for a revision that no decision has seen open, as when it was merged with the edit of another branch.
func (d *decider) keepUnrecordedNotes(id ID, text string) {
	if d.openRound(id) < 0 && text != "" {
		unanchored := notes.Parse(text, func(string) (string, string, bool) { return "", "", false })
		round := evidence.Round{Phase: string(id), Number: d.out.LastAnsweredRound(id).Number + 1, Notes: unanchored}
		d.out.Evidence.Rounds = append(d.out.Evidence.Rounds, round)
	}
}

// closeRound marks a phase's open round as answered, and forgets what the gates no longer need of earlier ones.
func (d *decider) closeRound(id ID) {
	open := d.openRound(id)
	if open < 0 {
		return
	}
	rounds := d.out.Evidence.Rounds
	for i, round := range rounds {
		if round.Phase == string(id) && i != open {
			rounds[i].Files = nil
		}
	}
	rounds[open].IsAnswered = true
	oldest := rounds[open].Number - maxRounds
	d.out.Evidence.Rounds = slices.DeleteFunc(rounds, func(r evidence.Round) bool { return r.Phase == string(id) && r.Number <= oldest })
}

func (d *decider) forgetAnsweredRounds(id ID) {
	d.out.Evidence.Rounds = slices.DeleteFunc(d.out.Evidence.Rounds, func(r evidence.Round) bool { return r.Phase == string(id) && r.IsAnswered })
	d.out.Notes = slices.DeleteFunc(d.out.Notes, func(note Note) bool { return note.Phase == id && note.IsAnswered })
}

// finderFor looks among the change's own files and in the code, first where the phase writes.
func (d *decider) finderFor(n Node) notes.Finder {
	finders := []notes.Finder{d.findInChange}
	if d.in.FindCode != nil && !d.in.Code.IsMissing {
		finders = append(finders, d.in.FindCode)
	}
	if n.Kind == Applying {
		slices.Reverse(finders)
	}
	return func(name string) (file, text string, isFound bool) {
		for _, find := range finders {
			if file, text, isFound = find(path.Clean(strings.ReplaceAll(name, `\`, "/"))); isFound {
				break
			}
		}
		return file, text, isFound
	}
}

// findInChange takes the end of a path too, if only one file has it.
func (d *decider) findInChange(name string) (file, text string, isFound bool) {
	name = d.in.Change.Local(name)
	var matches []string
	for file := range d.in.Change.Files {
		if file == name && !openspec.IsGenerated(file) {
			return file, d.in.Change.Files[file].Text(), true
		}
		if strings.HasSuffix(file, "/"+name) {
			matches = append(matches, file)
		}
	}
	if len(matches) != 1 {
		return "", "", false
	}
	return matches[0], d.in.Change.Files[matches[0]].Text(), true
}

func (d *decider) placeNotes(n Node) {
	find := d.finderFor(n)
	for _, round := range d.out.Evidence.Rounds {
		if round.Phase != string(n.ID) {
			continue
		}
		for _, note := range round.Notes {
			placed := notes.Placed{Note: note, Now: note.Line}
			if note.IsOnLine() && (n.Kind != Applying || !d.in.Code.IsMissing) {
				placed = d.follow(note, find)
			}
			d.out.Notes = append(d.out.Notes, Note{placed, n.ID, round.IsAnswered})
		}
	}
}

// follow looks among the change's new files too, where a note's own is gone.
func (d *decider) follow(note notes.Note, find notes.Finder) notes.Placed {
	const mostTried = 50
	if _, text, isFound := find(note.File); isFound {
		return notes.Follow(note, text)
	}
	newFiles := slices.DeleteFunc(slices.Clone(d.in.Code.Files), func(file evidence.File) bool { return file.Before != "" })
	for _, file := range newFiles[:min(len(newFiles), mostTried)] {
		_, text, _ := find(file.Path)
		if placed := notes.Follow(note, text); !placed.IsOutdated && note.IsMostlyIn(text) {
			placed.File = file.Path
			return placed
		}
	}
	return notes.Placed{Note: note, IsOutdated: true, Change: []string{" (the file is gone)"}}
}

func (d Decision) openNotesOnLines(id ID) (placed []notes.Placed) {
	for _, note := range d.Notes {
		if note.Phase == id && !note.IsAnswered && note.IsOnLine() {
			placed = append(placed, note.Placed)
		}
	}
	return placed
}

// showNotes are the lines in which a gate shows a phase's answered notes, each beside what has changed.
func (d *decider) showNotes(n Node) (lines []string) {
	for _, note := range d.out.Notes {
		if note.Phase == n.ID && note.IsAnswered {
			lines = append(lines, note.Lines()...)
		}
	}
	round := d.out.LastAnsweredRound(n.ID)
	if len(round.Notes) == 0 {
		return lines
	}
	if n.Kind == Applying && len(FilesChangedSince(round, d.in.Code.Files)) == 0 {
		return append(lines, "The code has not changed since the last notes.")
	}
	return append(lines, HowToCompareWithNotes(d.in.Change.Name))
}

// HowToCompareWithNotes is the last of a gate's lines about its notes.
func HowToCompareWithNotes(name openspec.Name) string {
	return fmt.Sprintf("specwatch diff %s --notes shows all that has changed since the last notes.", name)
}

// Lines shows the note, and under it the start of the edit at its line.
func (n Note) Lines() []string {
	const longestText, mostChanged = 300, 12
	text := diag.Shorten(strings.Join(strings.Fields(n.Text), " "), longestText)
	switch {
	case n.File == "":
		return []string{"Note: " + text}
	case !n.IsOnLine():
		return []string{"Note on " + n.Place() + ": " + text}
	}
	place, shown := fmt.Sprintf("%s:%d", n.File, n.Now), n.Change
	if n.IsOutdated {
		place = n.Place() + " (outdated)"
	}
	lines := []string{"Note on " + place + ": " + text}
	for _, line := range shown[:min(len(shown), mostChanged)] {
		lines = append(lines, "  "+line)
	}
	if more := len(shown) - mostChanged; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more lines", more))
	}
	return lines
}

// FilesChangedSince compares the code with what was sent back in a round. Each file's Before is its content then.
func FilesChangedSince(round evidence.Round, now []evidence.File) (changed []evidence.File) {
	byPath := map[string]evidence.File{}
	for _, file := range round.Files {
		byPath[file.Path] = evidence.File{Path: file.Path, Before: file.After, After: file.Before}
	}
	for _, file := range now {
		if then, wasListed := byPath[file.Path]; wasListed {
			file.Before = then.Before
		}
		byPath[file.Path] = file
	}
	for _, file := range byPath {
		if file.Before != file.After {
			changed = append(changed, file)
		}
	}
	slices.SortFunc(changed, func(a, b evidence.File) int { return strings.Compare(a.Path, b.Path) })
	return changed
}
