package merge

import (
	"cmp"
	"slices"

	"specwatch/openspec/spec"
)

// entry is a requirement of the spec that is being merged into.
type entry struct {
	name    string
	parts   spec.Name
	origin  string            // its name in the base
	source  *spec.Requirement // nil for one that is added
	now     *version          // nil until a delta names it
	removed bool
	// leavesTail is set where the text after a removed requirement stays.
	leavesTail bool
	renamed    bool
	based      bool // it is in the renewed base
	// namesake counts the requirements of the same name before it.
	namesake int
}

func (e *entry) isSetAside() bool { return e.source != nil && e.source.SetAside }

// draft is a main spec with operations applied to its requirements.
type draft struct {
	doc     *spec.Document
	entries []*entry
	breaks  spec.Breaks
	// byName has each entry under its name, and under that name with anyPart
	// for its ID, its aside or both, so that no search needs a scan.
	byName map[spec.Name][]*entry
}

const anyPart = " " // folding leaves no space

func draftOf(doc *spec.Document, breaks spec.Breaks) *draft {
	d := &draft{doc: doc, breaks: breaks, byName: make(map[spec.Name][]*entry, 4*len(doc.Requirements))}
	for i, r := range doc.Requirements {
		e := &entry{name: r.Name, origin: r.Name, source: &doc.Requirements[i]}
		d.add(e)
		e.namesake = len(d.byName[e.parts]) - 1
	}
	return d
}

func (d *draft) add(e *entry) {
	d.entries = append(d.entries, e)
	d.index(e)
}

func (d *draft) index(e *entry) {
	e.parts = spec.SplitName(e.name)
	for _, id := range []string{e.parts.ID, anyPart} {
		for _, aside := range []string{e.parts.Aside, anyPart} {
			key := spec.Name{ID: id, Core: e.parts.Core, Aside: aside}
			d.byName[key] = append(d.byName[key], e)
		}
	}
}

func (d *draft) version(e *entry) version {
	if e.now == nil {
		v := versionOf(d.doc, *e.source)
		e.now = &v
	}
	return *e.now
}

func (d *draft) rename(e *entry, name string) {
	renamed := d.version(e).renamed(name)
	e.now, e.name, e.renamed = &renamed, name, true
	d.index(e)
}

// find gives the best matches for a name: exact, else folded, else, if loose,
// the one that differs by an ID or a closing parenthesis on one side.
func (d *draft) find(name string, loose bool) []*entry {
	parts := spec.SplitName(name)
	matching := func(match func(*entry) bool, keys ...spec.Name) (found []*entry) {
		for _, key := range keys {
			for _, e := range d.byName[key] {
				// A renamed entry is still listed under its old name.
				if !e.removed && match(e) && !slices.Contains(found, e) {
					found = append(found, e)
				}
				if len(found) == len(ordinals) {
					return found
				}
			}
		}
		return found
	}
	if exact := matching(func(e *entry) bool { return e.name == name }, parts); exact != nil {
		return exact
	}
	if folded := matching(func(e *entry) bool { return e.parts == parts }, parts); folded != nil || !loose {
		return folded
	}
	var keys []spec.Name
	for _, id := range []string{cmp.Or(parts.ID, anyPart), ""} {
		for _, aside := range []string{cmp.Or(parts.Aside, anyPart), ""} {
			keys = append(keys, spec.Name{ID: id, Core: parts.Core, Aside: aside})
		}
	}
	if resembling := matching(func(e *entry) bool { return e.parts.Resembles(parts) }, keys...); len(resembling) == 1 {
		return resembling
	}
	return nil
}

func (d *draft) remaining() []*entry {
	return slices.DeleteFunc(slices.Clone(d.entries), func(e *entry) bool { return e.removed })
}
