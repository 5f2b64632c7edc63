package account

import (
	"strings"
	"sync"

	"specwatch/openspec/spec"
)

// checkDelta finds the lines of the delta's requirements that do not arrive, and whether each may stay out.
func (a *Account) checkDelta(m Merge, delta []spec.Line, written bag) {
	// A definition may be in the spec already, or may have been put at its end.
	elsewhere := lazyBag{texts: append([]string{m.New}, m.Unwanted...)}
	for i, claim := range m.Claims {
		first, end := within(delta, claim.Delta)
		if first == end {
			continue
		}
		source := written
		if claim.Declined {
			source = bagOf(claim.After)
		}
		lines := markRoles(delta[first:end])
		a.judgeArriving(&a.Entries[i], claim, lines, source, &elsewhere)
	}
}

func (a *Account) judgeArriving(entry *Entry, claim Claim, lines []marked, written bag, elsewhere *lazyBag) {
	end := endOf(lines)
	superseded := lazyBag{texts: []string{claim.Superseded}}
	var aside asides
	headings := sync.OnceValue(func() rewrites { return rewritesOf(linesOf(claim.After)) })
	for i := 1; i < len(lines); i++ {
		line := lines[i]
		if i >= end && line.role == heading {
			return
		}
		aside.read(line)
		switch {
		case line.role == rule || line.role == underline:
		case i < end && written.take(line.Text):
		case line.role == heading && headings().covers(lines, i): // the spec's way of writing it stays
		case (aside.defining || line.role == comment || i >= end) && elsewhere.has(line.Text):
		case i >= end, claim.Declined, aside.isNote(line, written), superseded.has(line.Text):
			entry.LeftOut = append(entry.LeftOut, lineOf(line.Line))
		default:
			a.Missing = append(a.Missing, lineOf(line.Line))
		}
	}
}

// asides follows the notes, reasons and definitions in a requirement, which may run over several lines.
type asides struct {
	// opens is set where the line opens a note, and depth counts the note's open parentheses before the line.
	opens        bool
	depth, after int
	reason       bool
	defining     bool
}

func (s *asides) read(line marked) {
	s.depth = s.after
	if line.Text == "" || line.role == heading || spec.IsStep(line.Text) {
		s.depth, s.reason = 0, false
	}
	_, note, opens := spec.SplitAtNote(line.Text)
	s.opens = opens && line.role != code
	switch {
	case s.opens:
		s.after = nesting(note)
	case s.depth > 0:
		s.after = s.depth + nesting(line.Text)
	default:
		s.after = 0
	}
	s.reason = s.reason || line.role == plain && spec.IsReason(line.Text)
	s.defining = spec.DefinedBy(line.Text) != "" || s.defining && line.role != heading
}

func nesting(text string) int {
	return strings.Count(text, "(") + strings.Count(text, "（") - strings.Count(text, ")") - strings.Count(text, "）")
}

// isNote reports whether a line is about the change, and so is no part of the requirement.
func (s *asides) isNote(line marked, written bag) bool {
	if s.opens {
		sentence, _, _ := spec.SplitAtNote(line.Text)
		return written.take(sentence)
	}
	return s.depth > 0 || s.reason || line.role == comment || line.role == plain && spec.IsPlaceholder(line.Text)
}

// lazyBag holds the lines of texts that are seldom needed.
type lazyBag struct {
	texts []string
	lines bag
}

func (b *lazyBag) has(line string) bool {
	if b.lines == nil {
		b.lines = bagOf(strings.Join(b.texts, "\n"))
	}
	return line == "" || b.lines[keyOf(line)] > 0
}
