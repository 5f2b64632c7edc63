package merge

import (
	"slices"

	"specwatch/openspec/spec"
)

// Other tools can copy a delta into the main spec while its change is still active. When the
// delta is edited after that, the spec's text is no rival: it is what the edit was written from.

// MayHaveBeenSynced reports whether an open question could come from that.
func (r Result) MayHaveBeenSynced() bool {
	return slices.ContainsFunc(r.Open(), func(q Question) bool { return q.Kind == Conflict || q.Kind == Existing })
}

// WithSynced is the input's base, in which each requirement that the spec has just as
// the input's deltas wrote it has that text. Those deltas are an earlier version of the change's.
func WithSynced(earlier Input) Base {
	m := newMerger(earlier)
	base := slices.Clone(earlier.Base)
	for _, source := range earlier.Sources {
		for _, delta := range source.Deltas() {
			domain := m.domainOf(source, delta)
			if domain == "" {
				continue
			}
			j := m.newJob(m.current(domain), delta, source.File)
			for _, o := range delta.Operations {
				base = j.withSynced(base, o)
			}
		}
	}
	return base
}

func (j *job) withSynced(base Base, o spec.Operation) Base {
	found := j.find(o.Name, false)
	if o.Op != spec.Added && o.Op != spec.Modified || len(found) != 1 || !j.version(found[0]).says(j.written(o)) {
		return base
	}
	synced := Original{Domain: j.main.Domain, Name: found[0].name, Text: j.version(found[0]).String(), IsSynced: true}
	if i := slices.IndexFunc(base, func(known Original) bool { return known.key() == synced.key() }); i >= 0 {
		base[i] = synced
		return base
	}
	return append(base, synced)
}

// isOwnText reports whether the spec has a requirement just as an earlier version of this delta put it there.
func (j *job) isOwnText(e *entry) bool {
	original := j.given[keyOf(j.main.Domain, e.name)]
	synced, isWhole := original.version()
	return original.IsSynced && isWhole && synced.says(j.version(e))
}
