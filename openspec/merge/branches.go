package merge

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"specwatch/openspec/spec"
	"specwatch/openspec/threeway"
)

// Two branches' texts of a main spec are joined section by section, so that bytes stay as they are unless both
// have edited one requirement. That one is merged as an archive would merge it, with the same account of its lines.

// section is a requirement, or a stretch of other text.
type section struct {
	key string
	// text has no line break at its end. gap is the blank lines and rules that follow it.
	text, gap     string
	isRequirement bool
}

// JoinBranches merges two texts of a main spec, whose lines end in \n. winner has the last word where both have edited the same lines.
func JoinBranches(texts threeway.Sides[string], winner threeway.Side) string {
	sections := threeway.Map(texts, sectionsOf)
	followRenames(sections.Base, sections.Ours)
	followRenames(sections.Base, sections.Theirs)
	merged := threeway.Keyed(sections, func(s section) string { return s.key }, func(s threeway.Sides[*section]) *section {
		return joinSection(s, winner)
	})
	merged = withoutNamesakes(underOwnHeadings(merged, sections, winner), sections, winner)
	var text strings.Builder
	for i, s := range merged {
		nextKey := endKey
		if i+1 < len(merged) {
			nextKey = merged[i+1].key
		}
		text.WriteString(s.text + gapBetween(s, nextKey, sections))
	}
	return text.String()
}

var trailingGap = spec.Pattern(`(?:\n[ \t]*\n[ \t]*(?:---+|\*\*\*+|___+))?\s*$`)

func sectionsOf(text string) (sections []section) {
	doc := spec.Parse(text)
	keys := map[int]string{0: ""}
	for _, b := range doc.Prose {
		keys[b.Start] = "heading " + spec.Fold(b.Name)
	}
	for _, d := range doc.Definitions {
		if !slices.ContainsFunc(doc.Requirements, func(r spec.Requirement) bool { return r.Start <= d.Start && d.Start < r.Last() }) {
			keys[d.Start] = "definition " + string(d.Label)
		}
	}
	for _, r := range doc.Requirements {
		keys[r.Start] = requirementKey(r.Name)
	}
	starts := slices.Sorted(maps.Keys(keys))
	seen := map[string]int{}
	for i, start := range starts {
		whole := text[start:]
		if i+1 < len(starts) {
			whole = text[start:starts[i+1]]
		}
		cut := trailingGap().FindStringIndex(whole)[0]
		key := keys[start]
		if seen[key]++; seen[key] > 1 {
			key += "\n" + strconv.Itoa(seen[key])
		}
		if cut > 0 {
			sections = append(sections, section{key, whole[:cut], whole[cut:], strings.HasPrefix(key, requirementKey(""))})
		}
	}
	return sections
}

func requirementKey(name string) string { return "requirement " + spec.Fold(name) }

func (s section) heading() string {
	heading, _, _ := strings.Cut(s.text, "\n")
	return heading
}

func (s section) body() string { return strings.TrimPrefix(s.text, s.heading()) }

// followRenames gives a requirement its old key, where a side has given it another name and kept its statement.
func followRenames(base, side []section) {
	statementOf := func(s section) string {
		v, _ := parseVersion(s.text)
		return cmp.Or(v.statement, v.content())
	}
	gone := map[string]string{}
	for _, s := range base {
		if s.isRequirement && !hasKey(side, s.key) {
			gone[statementOf(s)] = s.key
		}
	}
	for i, s := range side {
		if !s.isRequirement || len(gone) == 0 || hasKey(base, s.key) {
			continue
		}
		if statement := statementOf(s); gone[statement] != "" && statement != "" {
			side[i].key = gone[statement]
			delete(gone, statement)
		}
	}
}

func indexOf(sections []section, key string) int {
	return slices.IndexFunc(sections, func(s section) bool { return s.key == key })
}

func hasKey(sections []section, key string) bool { return indexOf(sections, key) >= 0 }

// underOwnHeadings moves each new requirement to the heading that it was added under, as the other side may
// have put another above its place. Where that side has deleted the heading, there is a conflict.
func underOwnHeadings(merged []section, sides threeway.Sides[[]section], winner threeway.Side) []section {
	for _, side := range []threeway.Side{threeway.Ours, threeway.Theirs} {
		for _, added := range sides.Of(side) {
			at := indexOf(merged, added.key)
			if !added.isRequirement || at < 0 || hasKey(sides.Base, added.key) {
				continue
			}
			heading := headingAbove(sides.Of(side), added.key)
			isBoths := hasKey(sides.Ours, added.key) && hasKey(sides.Theirs, added.key)
			switch {
			case isBoths, heading.key == "", headingAbove(merged, added.key).key == heading.key:
			case hasKey(merged, heading.key):
				moved := merged[at]
				merged = slices.Delete(merged, at, at+1)
				end := indexOf(merged, heading.key) + 1
				for end < len(merged) && merged[end].isRequirement {
					end++
				}
				merged = slices.Insert(merged, end, moved)
			case isRetitled(heading, merged, sides):
			case side == winner:
				merged = slices.Insert(merged, at, heading)
			default:
				merged = slices.Delete(merged, at, at+1)
			}
		}
	}
	return merged
}

// isRetitled reports whether any requirement that was under a heading is still there, so that the heading has only got another name.
func isRetitled(heading section, merged []section, sides threeway.Sides[[]section]) bool {
	return slices.ContainsFunc(sides.Base, func(s section) bool {
		return s.isRequirement && hasKey(merged, s.key) && headingAbove(sides.Base, s.key).key == heading.key
	})
}

func headingAbove(sections []section, key string) section {
	for _, s := range slices.Backward(sections[:indexOf(sections, key)]) {
		if strings.HasPrefix(s.key, "heading ") && strings.HasPrefix(s.text, "#") {
			return s
		}
	}
	return section{}
}

// withoutNamesakes makes a conflict of a name that one side has given by a rename, and the other to another requirement.
func withoutNamesakes(merged []section, sides threeway.Sides[[]section], winner threeway.Side) []section {
	count := func(sections []section, heading string) (n int) {
		for _, s := range sections {
			if s.isRequirement && s.heading() == heading {
				n++
			}
		}
		return n
	}
	return slices.DeleteFunc(slices.Clone(merged), func(s section) bool {
		isNamesake := count(merged, s.heading()) > max(1, count(sides.Ours, s.heading()), count(sides.Theirs, s.heading()))
		isWinners := slices.ContainsFunc(sides.Of(winner), func(own section) bool { return own.key == s.key && own.heading() == s.heading() })
		return isNamesake && !isWinners
	})
}

// endKey stands for what follows the last section.
const endKey = "end"

// gapBetween is what a side has between two sections. Where neither has them next to each other, that is a blank line and any rule.
func gapBetween(first section, nextKey string, sides threeway.Sides[[]section]) string {
	gaps := threeway.Map(sides, func(sections []section) string {
		i := indexOf(sections, first.key)
		if i >= 0 && (i+1 < len(sections) && sections[i+1].key == nextKey || i+1 == len(sections) && nextKey == endKey) {
			return sections[i].gap
		}
		return ""
	})
	usual := strings.TrimRight(first.gap, "\n") + "\n\n"
	if nextKey == endKey {
		usual = strings.TrimSuffix(usual, "\n")
	}
	return cmp.Or(threeway.Pick(gaps, threeway.Ours), gaps.Ours, gaps.Theirs, usual)
}

func joinSection(s threeway.Sides[*section], winner threeway.Side) *section {
	changed, isClean := s.Changed(func(a, b *section) bool { return (a == nil) == (b == nil) && (a == nil || a.text == b.text) })
	switch {
	case isClean:
		return changed
	case s.Ours == nil || s.Theirs == nil, s.Base == nil && s.Ours.isRequirement:
		return s.Of(winner)
	}
	joined := *s.Ours
	switch {
	case s.Base == nil && strings.HasPrefix(s.Ours.key, "heading purpose"):
		joined.text += "\n" + s.Theirs.body() // each side has started the spec, for a reason of its own
	case s.Base == nil:
		joined.text = s.Of(winner).text
	case s.Ours.isRequirement:
		heading := threeway.Pick(threeway.Map(s, (*section).heading), winner)
		joined.text = joinRequirement(threeway.Map(s, func(s *section) string { return heading + s.body() }), winner)
	default:
		joined.text = JoinLines(threeway.Map(s, func(s *section) string { return s.text }), winner)
	}
	return &joined
}

func choiceOf(winner threeway.Side) Choice {
	if winner == threeway.Ours {
		return SpecWins
	}
	return ChangeWins
}

// JoinLines merges any text line by line, and lets edits of neighbouring lines both stand.
func JoinLines(texts threeway.Sides[string], winner threeway.Side) string {
	lines := threeWay{winner: choiceOf(winner)}
	return lines.text("", texts.Base, texts.Ours, texts.Theirs)
}

// joinRequirement makes their edit in our text. Where that would pass over a line of theirs, such as a comment, it goes by lines.
func joinRequirement(texts threeway.Sides[string], winner threeway.Side) string {
	join := func(answer Choice) string {
		ours := Main{Domain: "spec", Document: spec.Parse(texts.Ours + "\n")}
		m := transfer(ours, texts.Base+"\n", texts.Theirs+"\n", func(Question) Choice { return answer })
		if m.Problems.Block() || len(m.Rewrites) == 0 {
			return texts.Ours
		}
		return strings.TrimRight(m.Rewrites[0].After, "\n")
	}
	if !hasEditsOf(join(ChangeWins), texts.Base, texts.Theirs) || !hasEditsOf(join(SpecWins), texts.Base, texts.Ours) {
		return JoinLines(texts, winner)
	}
	return join(choiceOf(winner))
}

// hasEditsOf reports whether a text has each line that a side has added, and none that it has done away with.
func hasEditsOf(text, base, side string) bool {
	inText, inBase, inSide := lineSet(text), lineSet(base), lineSet(side)
	for line := range inSide {
		if line != "" && !inBase[line] && !inText[line] {
			return false
		}
	}
	for line := range inBase {
		if line != "" && !inSide[line] && inText[line] {
			return false
		}
	}
	return true
}

// Difference is a requirement that two texts of a spec do not share. Its Name is "" for any other text.
type Difference struct {
	Name string
	// IsNew and IsGone are set where only the later or the earlier text has it.
	IsNew, IsGone bool
}

// Differences compares two texts of a spec, and passes over their layout.
func Differences(from, to string) (all []Difference) {
	textsOf := func(text string) (names []string, byName map[string]string) {
		byName = map[string]string{}
		for _, s := range sectionsOf(spec.Normalize(text)) {
			name := ""
			if v, isRequirement := parseVersion(s.text); isRequirement && s.isRequirement {
				name = v.name
			}
			names = append(names, name)
			byName[name] += strings.Join(strings.Fields(s.text), " ") + " "
		}
		return names, byName
	}
	oldNames, before := textsOf(from)
	newNames, after := textsOf(to)
	for _, name := range threeway.Order(threeway.Sides[[]string]{Ours: newNames, Theirs: oldNames}) {
		if before[name] != after[name] {
			all = append(all, Difference{name, before[name] == "", after[name] == ""})
		}
	}
	return all
}

// JoinBases merges two branches' records of what a change was written against.
func JoinBases(bases threeway.Sides[Base], winner threeway.Side) Base {
	lists := threeway.Map(bases, func(b Base) []Original { return b })
	return threeway.Keyed(lists, Original.key, func(o threeway.Sides[*Original]) *Original {
		if o.Ours == nil || o.Theirs == nil {
			return cmp.Or(o.Ours, o.Theirs) // entries are only ever added
		}
		o.Base = cmp.Or(o.Base, &Original{})
		joined := *o.Ours
		joined.Text = threeway.Pick(threeway.Map(o, func(o *Original) string { return o.Text }), winner)
		joined.RenamedTo = threeway.Pick(threeway.Map(o, func(o *Original) string { return o.RenamedTo }), winner)
		joined.Earlier = threeway.Pick(threeway.Map(o, func(o *Original) Earlier { return o.Earlier }), winner)
		joined.Replaced = threeway.Pick(threeway.Map(o, func(o *Original) Replaced { return o.Replaced }), winner)
		return &joined
	})
}
