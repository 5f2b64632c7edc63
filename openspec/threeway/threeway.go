// Package threeway joins what two sides have made of one original, for values and for lists whose items have keys.
package threeway

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Sides are an original, and what has become of it here and elsewhere.
type Sides[T any] struct{ Base, Ours, Theirs T }

// Map applies a function to each side.
func Map[T, U any](s Sides[T], apply func(T) U) Sides[U] {
	return Sides[U]{apply(s.Base), apply(s.Ours), apply(s.Theirs)}
}

// Side says who has the last word in a conflict. A merge is clean if it comes out the same for both.
type Side string

const (
	Ours   Side = "ours"
	Theirs Side = "theirs"
)

// Of is one side's value.
func (s Sides[T]) Of(side Side) T {
	if side == Ours {
		return s.Ours
	}
	return s.Theirs
}

// Changed is the value of the side that has changed it. It is false where both have, in different ways.
func (s Sides[T]) Changed(equal func(a, b T) bool) (T, bool) {
	if equal(s.Ours, s.Base) {
		return s.Theirs, true
	}
	return s.Ours, equal(s.Theirs, s.Base) || equal(s.Theirs, s.Ours)
}

// Pick is the value of the side that has changed it or, where both have, the winner's.
func Pick[T comparable](s Sides[T], winner Side) T {
	if value, isClean := s.Changed(func(a, b T) bool { return a == b }); isClean {
		return value
	}
	return s.Of(winner)
}

// Keyed merges lists item by item. join gets nil for a side that lacks the item, and gives nil to leave it out.
func Keyed[T any, K comparable](lists Sides[[]T], keyOf func(T) K, join func(Sides[*T]) *T) (merged []T) {
	byKey := Map(lists, func(items []T) map[K]*T {
		index := make(map[K]*T, len(items))
		for i, item := range items {
			index[keyOf(item)] = &items[i]
		}
		return index
	})
	keys := Map(lists, func(items []T) (keys []K) {
		for _, item := range items {
			keys = append(keys, keyOf(item))
		}
		return keys
	})
	for _, key := range Order(keys) {
		if item := join(Map(byKey, func(index map[K]*T) *T { return index[key] })); item != nil {
			merged = append(merged, *item)
		}
	}
	return merged
}

// Set keeps the items that both sides have, and those that either has added.
func Set[T comparable](lists Sides[[]T]) []T {
	return Keyed(lists, func(item T) T { return item }, func(item Sides[*T]) *T {
		present, _ := item.Changed(func(a, b *T) bool { return (a == nil) == (b == nil) })
		return present
	})
}

// Order lists once each key that either side has. It is in our order, unless they have rearranged
// the keys. One that only the other side has goes before the key that follows it there.
func Order[K comparable](keys Sides[[]K]) (all []K) {
	has := Map(keys, func(keys []K) map[K]bool {
		set := make(map[K]bool, len(keys))
		for _, key := range keys {
			set[key] = true
		}
		return set
	})
	shared := func(keys []K, with map[K]bool) []K {
		return slices.DeleteFunc(slices.Clone(keys), func(key K) bool { return !with[key] })
	}
	first, second, inFirst := keys.Ours, keys.Theirs, has.Ours
	if !slices.Equal(shared(keys.Base, has.Theirs), shared(keys.Theirs, has.Base)) {
		first, second, inFirst = keys.Theirs, keys.Ours, has.Theirs
	}
	before := map[K][]K{}
	var waiting []K
	for _, key := range second {
		if inFirst[key] {
			before[key], waiting = append(before[key], waiting...), nil
		} else {
			waiting = append(waiting, key)
		}
	}
	isListed := map[K]bool{}
	list := func(keys ...K) {
		for _, key := range keys {
			if !isListed[key] {
				all, isListed[key] = append(all, key), true
			}
		}
	}
	for _, key := range first {
		list(append(before[key], key)...)
	}
	list(waiting...)
	return all
}

// Union merges lines so that none is lost that either side has added, and none is a conflict.
func Union(texts Sides[[]string]) []string {
	type numbered struct {
		line    string
		repeats int
	}
	var lines []string
	for _, item := range Set(Map(texts, func(lines []string) (items []numbered) {
		seen := map[string]int{}
		for _, line := range lines {
			items = append(items, numbered{line, seen[line]})
			seen[line]++
		}
		return items
	})) {
		lines = append(lines, item.line)
	}
	return lines
}

// Marked merges twice, once with each side as the winner, and puts git's conflict markers where the results differ.
func Marked(merge func(winner Side) string) (text string, isClean bool) {
	oursText, theirsText := merge(Ours), merge(Theirs)
	if oursText == theirsText {
		return oursText, true
	}
	linesOf := func(text string) []string {
		return slices.Collect(strings.Lines(strings.TrimSuffix(text, "\n") + "\n"))
	}
	ours, theirs := linesOf(oursText), linesOf(theirsText)
	var marked []string
	done := 0
	for _, d := range lcs.DiffLines(ours, theirs) {
		if strings.TrimSpace(strings.Join(slices.Concat(ours[d.Start:d.End], theirs[d.ReplStart:d.ReplEnd]), "")) == "" {
			continue // blank lines are nothing to settle
		}
		marked = slices.Concat(marked, ours[done:d.Start],
			[]string{"<<<<<<< ours\n"}, ours[d.Start:d.End], []string{"=======\n"}, theirs[d.ReplStart:d.ReplEnd], []string{">>>>>>> theirs\n"})
		done = d.End
	}
	return strings.Join(append(marked, ours[done:]...), ""), len(marked) == 0
}
