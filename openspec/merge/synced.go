package merge

import (
	"slices"

	"specwatch/openspec/spec"
)

// Other tools can copy a delta into the main spec while its change is still active. When the
// delta is edited after that, the spec's text is no rival: it is what the edit was written from.

// MayHaveBeenSynced reports whether the spec has text other than the base's and the delta's, which could come from that.
func (r Result) MayHaveBeenSynced() bool {
	isRivalled := func(q Question) bool { return q.Kind == Conflict || q.Kind == Existing }
	return r.meetsLaterEdit || slices.ContainsFunc(r.Open(), isRivalled)
}

// WithSynced is the input's base, in which each requirement that the spec has just as
// the input's deltas wrote it has that text. Those deltas are an earlier version of the change's.
// Text that an archived change has written too is that one's, and no sign of a sync.
func WithSynced(earlier Input, archives func() []*Archived) Base {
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
				base = j.withSynced(base, o, archives)
			}
		}
	}
	return base
}

func (j *job) withSynced(base Base, o spec.Operation, archives func() []*Archived) Base {
	found := j.find(o.Name, false)
	if o.Op != spec.Added && o.Op != spec.Modified || len(found) != 1 || !j.version(found[0]).says(j.written(o)) {
		return base
	}
	if slices.ContainsFunc(archives(), func(a *Archived) bool { return a.hasWritten(j.version(found[0])) }) {
		return base
	}
	synced := Original{Domain: j.main.Domain, Name: found[0].name, Text: j.version(found[0]).String(), IsSynced: true}
	if i := slices.IndexFunc(base, func(known Original) bool { return known.key() == synced.key() }); i >= 0 {
		base[i] = synced
		return base
	}
	return append(base, synced)
}

// hasWritten reports whether an archived change has a requirement with just this text.
func (a *Archived) hasWritten(text version) bool {
	isInDelta := func(o archivedOperation) bool {
		return spec.Fold(o.Name) == spec.Fold(text.name) && versionOf(o.delta.Document, o.Requirement).says(text)
	}
	isInReceipt := func(merged Merged) bool {
		return slices.ContainsFunc(merged.Steps, func(step Step) bool {
			after, _ := parseVersion(step.After)
			return step.Name == text.name && after.says(text)
		})
	}
	return slices.ContainsFunc(a.operations, isInDelta) || slices.ContainsFunc(a.Receipt, isInReceipt)
}

// isOwnText reports whether the spec has a requirement just as an earlier version of this delta put it there.
func (j *job) isOwnText(e *entry) bool {
	original := j.given[keyOf(j.main.Domain, e.name)]
	synced, isWhole := original.version()
	return original.IsSynced && isWhole && synced.says(j.version(e))
}
