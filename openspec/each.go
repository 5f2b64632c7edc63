package openspec

import "github.com/sourcegraph/conc/iter"

// Each maps items side by side, keeping their order. Reading a large tree is
// many small jobs of this kind. A panic in one of them reaches the caller.
func Each[T, R any](items []T, one func(T) R) []R {
	const few = 16 // these do not pay for a goroutine
	if len(items) >= few {
		return iter.Map(items, func(item *T) R { return one(*item) })
	}
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = one(item)
	}
	return results
}
