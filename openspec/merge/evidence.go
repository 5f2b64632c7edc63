package merge

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// A delta with no recorded base may have been written from any earlier text of
// its requirement, and git cannot always say which. The archive still holds those texts.

// unproven is a requirement that a merge has met with no recorded base, and what the delta makes of it.
type unproven struct {
	// original is today's text; it has none for a requirement that a full spec would add.
	original Original
	change   version
}

// Unproven lists the domains whose archives WithEvidence needs.
func (r Result) Unproven() []Domain {
	var domains []Domain
	for _, u := range r.unproven {
		domains = append(domains, u.original.Domain)
	}
	slices.Sort(domains)
	return slices.Compact(domains)
}

// WithEvidence marks, in a base, the requirements for which the delta would put back
// text that an archived change replaced. A merge from that base asks about them.
// archives gives the archived changes that concern a domain, oldest first.
func (r Result) WithEvidence(base Base, archives func(Domain) []*Archived) Base {
	base = slices.Clone(base)
	for _, u := range r.unproven {
		i := slices.IndexFunc(base, func(o Original) bool { return o.key() == u.original.key() })
		if i >= 0 {
			u.original = base[i]
		}
		u.original.Replaced = u.replaced(archives(u.original.Domain))
		switch {
		case u.original.Replaced.Text == "":
		case i >= 0:
			base[i] = u.original
		case u.original.Text == "":
			u.original.Text = u.original.Replaced.Text
			base = append(base, u.original)
		default:
			base = append(base, u.original)
		}
	}
	return base
}

// replaced looks through the archives, newest first, for the text that the delta would put back.
func (u unproven) replaced(archives []*Archived) (found Replaced) {
	base, exists := u.original.version()
	older, book := base, phraseBook{}
	names := []spec.Name{spec.SplitName(u.original.Name)}
	latest := "" // the next archive to alter the requirement after the one that is being read
	removed := false
	for _, a := range slices.Backward(archives) {
		past := a.pastOf(u.original.Domain, names)
		names = append(names, past.formerNames...)
		removed = removed || past.removes
		for _, text := range past.texts {
			by := a.Folder
			if !text.isBefore && latest != "" {
				by = latest
			}
			if !exists && removed && text.says(u.change) {
				return Replaced{Text: text.String(), By: by}
			}
			if rolled, putsBack := book.rolledBack(older, base, u.change, text.version); exists && putsBack {
				older, found = rolled, Replaced{Text: rolled.String(), By: by}
			}
		}
		if past.removes || len(past.texts) > 0 {
			latest = a.Folder
		}
	}
	return found
}

// rolledBack puts the statement or a scenario of former into older, wherever the change has text of
// former that base has lost. A piece that has been rolled back already gives way only to a closer one.
func (b phraseBook) rolledBack(older, base, change, former version) (rolled version, putsBack bool) {
	inBase := lineSet(base.content())
	isCloser := func(written, old, now, best piece) bool {
		if written.body == "" || old.body == "" || written.reads(now) || written.reads(best) {
			return false
		}
		if written.reads(old) {
			return true
		}
		if revived(written, old, inBase) == 0 && !b.predates(written.body, old.body, now.body) {
			return false
		}
		return best.reads(now) || b.of(written.body).overlap(b.of(old.body)) > b.of(written.body).overlap(b.of(best.body))
	}
	statement := func(v version) piece { return piece{body: v.statement} }
	if isCloser(statement(change), statement(former), statement(base), statement(older)) {
		older.statement, putsBack = former.statement, true
	}
	older.parts = slices.Clone(older.parts)
	now, best, old := base.byKey(), older.byKey(), former.alignedTo(base).byKey()
	for _, p := range change.alignedTo(base).parts {
		if !isCloser(p, old[p.key], now[p.key], best[p.key]) {
			continue
		}
		putsBack = true
		if i := slices.IndexFunc(older.parts, func(own piece) bool { return own.key == p.key }); i >= 0 {
			older.parts[i] = old[p.key]
		} else {
			older.parts = append(older.parts, old[p.key])
		}
	}
	return older, putsBack
}

// reads reports whether two pieces have the same name and text, however their headings are written.
func (p piece) reads(other piece) bool {
	return p.body == other.body && spec.Fold(p.name) == spec.Fold(other.name)
}

// revived counts the lines of written that old has and the spec has not.
func revived(written, old piece, inSpec map[string]bool) int {
	inOld, count := lineSet(old.body), 0
	for line := range strings.SplitSeq(written.body, "\n") {
		if inOld[line] && !inSpec[line] && strings.ContainsFunc(line, unicode.IsLetter) {
			count++
		}
	}
	return count
}

// askAboutReplaced asks whether a delta means to put back the text that an archived
// change replaced. If not, the delta was written from that text, which is then its base.
func (j *job) askAboutReplaced(ed *edit, replaced Replaced) {
	former, known := parseVersion(replaced.Text)
	if !known {
		return
	}
	// The spec may have gone back to that text, or the delta may have been put right.
	book := phraseBook{}
	if _, putsBack := book.rolledBack(ed.current, ed.current, ed.change, former); !putsBack {
		return
	}
	text := fmt.Sprintf("%s would put back text that %s replaced, so it may have been written before that",
		diag.Quote(ed.Name), replaced.By)
	if j.question(Conflict, ed.Operation, text, Stakes{ed.current.String(), ed.change.String()}) == ChangeWins {
		return
	}
	older, _ := book.rolledBack(ed.base, ed.base, ed.change, former)
	ed.base, _ = parseVersion(older.String()) // which gives its parts their own keys
	ed.current, ed.change = ed.current.alignedTo(ed.base), ed.change.alignedTo(ed.base)
}

// past is what one archive says of a requirement.
type past struct {
	texts       []pastText
	formerNames []spec.Name
	removes     bool
}

// pastText is a requirement as an archived change found it, or as it left it.
type pastText struct {
	version
	isBefore bool
}

func (a *Archived) pastOf(domain Domain, names []spec.Name) (p past) {
	isNamed := func(d Domain, name string) bool {
		m := Mention{Domain: d, parts: spec.SplitName(name)}
		return slices.ContainsFunc(names, func(own spec.Name) bool { return m.is(domain, own) })
	}
	addBefore := func(text string) {
		if v, ok := parseVersion(text); ok {
			p.texts = append(p.texts, pastText{v, true})
		}
	}
	for _, w := range a.operations {
		if w.Op == spec.Renamed && isNamed(w.domain, w.To) {
			p.formerNames = append(p.formerNames, spec.SplitName(w.Name))
		}
	}
	names = slices.Concat(names, p.formerNames)
	for _, w := range a.operations {
		if !isNamed(w.domain, w.Name) && (w.Short == "" || !isNamed(w.domain, w.Short)) {
			continue
		}
		if w.Op == spec.Added || w.Op == spec.Modified {
			p.texts = append(p.texts, pastText{version: versionOf(w.delta.Document, w.Requirement)})
		} else {
			p.removes = true
		}
	}
	for _, original := range a.Base {
		if isNamed(original.Domain, original.Name) {
			addBefore(original.Text)
		}
	}
	for _, merged := range a.Receipt {
		for _, step := range merged.Steps {
			if isNamed(merged.Domain, step.Name) {
				addBefore(step.Before)
			}
		}
	}
	return p
}
