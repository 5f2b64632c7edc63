package merge

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// mostNamed is how many other changes are named for one requirement.
const mostNamed = 5

// Overlap is a requirement that other active changes name too.
type Overlap struct {
	Effect
	// With are the first of those changes, and More counts the rest.
	With []string
	More int
}

// Problem is the overlap as a warning.
func (o Overlap) Problem() diag.Problem {
	others := strings.Join(o.With, ", ")
	if o.More > 0 {
		others += fmt.Sprintf(" and %d more", o.More)
	}
	return diag.Warning(diag.Overlap, o.Line, fmt.Sprintf("%s in %s is also touched by %s", diag.Quote(o.Subject()), o.Domain, others),
		"Edits to different lines are joined at the archive; for the same lines, the later change is asked.").In(o.File)
}

// Parallel is what all the active changes do, by their name.
type Parallel struct {
	Effects map[string][]Effect
	// AreInOrder reports whether one of two changes builds on the other. Those never overlap.
	AreInOrder func(a, b string) bool
}

// Overlaps finds, for each change, the requirements that it shares with others.
func (p Parallel) Overlaps() map[string][]Overlap {
	touching := map[baseKey][]string{}
	for _, change := range slices.Sorted(maps.Keys(p.Effects)) {
		for _, e := range p.Effects[change] {
			key := keyOf(e.Domain, e.Subject())
			touching[key] = appendIfNew(touching[key], change)
		}
	}
	overlaps := map[string][]Overlap{}
	for change, own := range p.Effects {
		for _, e := range own {
			overlap, all := Overlap{Effect: e}, touching[keyOf(e.Domain, e.Subject())]
			for _, other := range all {
				if len(overlap.With) == mostNamed {
					overlap.More = len(all) - 1 - mostNamed
					break
				}
				if other != change && !p.AreInOrder(change, other) {
					overlap.With = append(overlap.With, other)
				}
			}
			if len(overlap.With) > 0 {
				overlaps[change] = append(overlaps[change], overlap)
			}
		}
	}
	return overlaps
}

// appendIfNew is for names that come in order.
func appendIfNew(names []string, name string) []string {
	if len(names) > 0 && names[len(names)-1] == name {
		return names
	}
	return append(names, name)
}

// wholeRequirement stands for all of a requirement's pieces.
const wholeRequirement = "\n"

// pieceKey is a requirement's statement, one of its scenarios, or the wholeRequirement.
type pieceKey struct {
	baseKey
	piece string
}

// Rivals gives a function that yields, for a change, the others that it may clash with: those that alter a piece
// which it alters too. Of those that leave a piece with the same text, it yields one, so few pairs have to be merged.
func (p Parallel) Rivals() func(change string) iter.Seq[string] {
	type edit struct {
		pieceKey
		text string
	}
	editors := map[pieceKey][]edit{}
	firstTo, ownEdits := map[edit]string{}, map[string][]edit{}
	for _, change := range slices.Sorted(maps.Keys(p.Effects)) {
		for _, e := range p.Effects[change] {
			for piece, text := range e.alteredPieces() {
				own := edit{pieceKey{keyOf(e.Domain, e.Subject()), piece}, text}
				ownEdits[change] = append(ownEdits[change], own)
				if firstTo[own] == "" {
					firstTo[own], editors[own.pieceKey] = change, append(editors[own.pieceKey], own)
					editors[pieceKey{baseKey: own.baseKey, piece: anyPiece}] = append(editors[pieceKey{baseKey: own.baseKey, piece: anyPiece}], own)
				}
			}
		}
	}
	return func(change string) iter.Seq[string] {
		return func(yield func(string) bool) {
			isSeen := map[string]bool{change: true}
			for _, own := range ownEdits[change] {
				pieces := []string{own.piece, wholeRequirement}
				if own.piece == wholeRequirement {
					pieces = []string{anyPiece}
				}
				for _, piece := range pieces {
					for _, other := range editors[pieceKey{own.baseKey, piece}] {
						rival := firstTo[other]
						if other == own || isSeen[rival] || p.AreInOrder(change, rival) {
							continue
						}
						if isSeen[rival] = true; !yield(rival) {
							return
						}
					}
				}
			}
		}
	}
}

// anyPiece lists the edits of all of a requirement's pieces.
const anyPiece = "\n\n"

// alteredPieces yields each piece that the effect alters, with the text that it leaves there. The statement has no key.
func (e Effect) alteredPieces() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		before, _ := parseVersion(e.Before)
		after, _ := parseVersion(e.After)
		after = after.alignedTo(before)
		switch {
		case e.Idle:
			return
		case e.Op != spec.Modified:
			yield(wholeRequirement, string(e.Op)+e.After)
			return
		case before.statement != after.statement && !yield("", after.statement):
			return
		}
		old, now := before.byKey(), after.byKey()
		for _, key := range order(before, before, after) {
			if !old[key].says(now[key]) && !yield(key, now[key].String()) {
				return
			}
		}
	}
}

// Clash gives the conflicts that a change would meet once another is archived. alone is its merge as things stand.
func Clash(other, alone Result, input Input) diag.Problems {
	input.Base, input.Specs = alone.Base.Following(other.Effects), After(input.Specs, other.Rewrites)
	later := Merge(input)
	problems := later.Problems.Errors()
	for _, q := range later.Open() {
		if q.Kind == Conflict || q.Kind == Existing {
			problems = append(problems, q.Problem())
		}
	}
	known := alone.Findings()
	return slices.DeleteFunc(problems, func(p diag.Problem) bool { return slices.Contains(known, p) })
}
