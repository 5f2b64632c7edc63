package merge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"specwatch/openspec/spec"
)

// Archived is what an archived change's deltas say.
type Archived struct {
	Folder   string    // YYYY-MM-DD-name
	Date     string    // "" where the folder has none
	Time     time.Time // zero unless specwatch archived it
	Mentions []Mention
	// Base is what its deltas were written against, and Receipt what merging them did. Only specwatch leaves these.
	Base    Base
	Receipt Receipt
	// Accepted are the requirements whose merge a person has agreed to leave undone.
	Accepted []Subject

	operations []archivedOperation
}

type archivedOperation struct {
	spec.Operation
	domain Domain
	delta  *spec.Delta
}

// Read adds the operations of some deltas. A rename is the removal of one
// name and a mention of the other.
func (a *Archived) Read(sources []Source) {
	for _, source := range sources {
		for _, delta := range source.Deltas() {
			add := func(op spec.Op, name string, line int) {
				if name != "" {
					a.Mentions = append(a.Mentions, Mention{a.Folder, a.Date, op, source.Domain, name, source.File, line, spec.SplitName(name)})
				}
			}
			for _, o := range delta.Operations {
				a.operations = append(a.operations, archivedOperation{o, source.Domain, delta})
				if o.Op == spec.Removed || o.Op == spec.Renamed {
					add(spec.Removed, o.Name, o.Line)
					add(spec.Removed, o.Short, o.Line)
					add(spec.Renamed, o.To, o.Line)
				} else {
					add(o.Op, o.Name, o.Line)
				}
			}
			for _, r := range delta.Requirements {
				if r.Op == "" && !delta.Full && !r.Listed {
					add(spec.Added, r.Name, r.Line)
				}
			}
		}
	}
}

// SubjectsOf lists the requirements that some deltas name.
func SubjectsOf(sources []Source) (subjects []Subject) {
	var deltas Archived
	deltas.Read(sources)
	for _, m := range deltas.Mentions {
		subjects = append(subjects, Subject{Domain: m.Domain, Name: m.Name})
	}
	return subjects
}

// Names reports whether any of its operations is on a requirement.
func (a *Archived) Names(domain Domain, name string) bool {
	parts := spec.SplitName(name)
	inReceipt, _ := a.Receipt.For(domain)
	return slices.ContainsFunc(a.Mentions, func(m Mention) bool { return m.is(domain, parts) }) ||
		slices.ContainsFunc(inReceipt.Steps, func(step Step) bool { return name != "" && (step.Name == name || step.From == name) })
}

// Compare orders archives, oldest first.
func (a *Archived) Compare(b *Archived) int {
	return cmp.Or(cmp.Compare(a.Date, b.Date), a.Time.Compare(b.Time))
}

// Mention is an archived change's operation on a requirement.
type Mention struct {
	Folder string  `json:"change"`
	Date   string  `json:"date"`
	Op     spec.Op `json:"op"`
	Domain Domain  `json:"domain"`
	Name   string  `json:"name"` // the new one, for a rename
	File   string  `json:"file"`
	Line   int     `json:"line"`

	parts spec.Name
}

// Ledger is what the archived changes say of each requirement, oldest first.
type Ledger struct {
	mentions []Mention
	byCore   map[string][]Mention
	// left holds the removals, and the renames under their old names.
	left map[string][]Mention
	// accepted are the mentions that a person has agreed to let go.
	accepted map[Mention]bool
	byFolder map[string]*Archived
}

// LedgerOf indexes archives, which are in order.
func LedgerOf(archives []*Archived) *Ledger {
	l := &Ledger{byCore: map[string][]Mention{}, left: map[string][]Mention{}, accepted: map[Mention]bool{}, byFolder: map[string]*Archived{}}
	for _, a := range archives {
		l.byFolder[a.Folder] = a
		for _, m := range a.Mentions {
			if slices.ContainsFunc(a.Accepted, func(s Subject) bool { return m.is(s.Domain, spec.SplitName(s.Name)) }) {
				l.accepted[m] = true
			}
			if core := m.parts.Core; m.Op == spec.Removed {
				l.left[core] = append(l.left[core], m)
			} else {
				l.mentions, l.byCore[core] = append(l.mentions, m), append(l.byCore[core], m)
			}
		}
	}
	return l
}

// is compares with a requirement; an unknown domain, on either side, fits any.
func (m Mention) is(domain Domain, name spec.Name) bool {
	return (m.Domain == "" || domain == "" || strings.EqualFold(string(m.Domain), string(domain))) && m.parts.Resembles(name)
}

// Adders lists the folders that add a requirement, or rename another to its name.
func (l *Ledger) Adders(subject Subject) (folders []string) {
	name := spec.SplitName(subject.Name)
	for _, m := range l.byCore[name.Core] {
		if m.Op != spec.Modified && m.is(subject.Domain, name) {
			folders = append(folders, m.Folder)
		}
	}
	return folders
}

// Last is the latest mention of a requirement.
func (l *Ledger) Last(domain Domain, name string) (Mention, bool) {
	return l.last(domain, spec.SplitName(name))
}

func (l *Ledger) last(domain Domain, name spec.Name) (Mention, bool) {
	for _, m := range slices.Backward(l.byCore[name.Core]) {
		if m.is(domain, name) {
			return m, true
		}
	}
	return Mention{}, false
}

// Lost lists the requirements that are in no main spec, though no archived
// change removed or renamed them afterwards. One that was moved to another
// domain, or given another title, is not lost.
func (l *Ledger) Lost(specs Specs) []Mention {
	present := map[string][]Mention{}
	for _, domain := range specs.Domains() {
		if doc := specs.Main(domain).Document; doc != nil {
			for _, r := range doc.Requirements {
				parts := spec.SplitName(r.Name)
				present[parts.Core] = append(present[parts.Core], Mention{Domain: domain, parts: parts})
			}
		}
	}
	var lost []Mention
	for _, m := range l.mentions {
		here := present[m.parts.Core]
		if slices.ContainsFunc(here, func(p Mention) bool { return m.is(p.Domain, p.parts) }) {
			continue
		}
		// A namesake in another domain counts only if no change put it there.
		moved := slices.ContainsFunc(here, func(p Mention) bool {
			_, itsOwn := l.last(p.Domain, p.parts)
			return m.is("", p.parts) && !itsOwn
		})
		// Folders give only the day, so a removal on the same day counts as later.
		went := slices.ContainsFunc(l.left[m.parts.Core], func(gone Mention) bool {
			return gone.is(m.Domain, m.parts) && gone.Date >= m.Date && (gone.Folder != m.Folder || m.Op == spec.Modified)
		})
		if last, _ := l.last(m.Domain, m.parts); last == m && !moved && !went && !l.accepted[m] {
			lost = append(lost, m)
		}
	}
	return l.withoutRetitled(lost, specs)
}

// IsAbout reports whether the mention is of the requirement whose merge has been undone.
func (m Mention) IsAbout(u Undone) bool { return m.is(u.Domain, spec.SplitName(u.Name)) }
