package spec

import (
	"slices"
	"strings"
)

// A heading's title can mislead. These rules correct its meaning by the headings around it.

func reconsider(text string, blocks []Block) {
	isFullSpec := readsAsFullSpec(blocks)
	parents := make([]Block, 0, 6)
	requirementLevel := 0
	for i := range blocks {
		b := &blocks[i]
		var next, parent Block
		if i+1 < len(blocks) {
			next = blocks[i+1]
		}
		for b.Level > 0 && len(parents) > 0 && parents[len(parents)-1].Level >= b.Level {
			parents = parents[:len(parents)-1]
		}
		if len(parents) > 0 {
			parent = parents[len(parents)-1]
		}
		switch {
		case headsSection(*b, next):
			b.Meaning = Meaning{Kind: IsSection, Name: plain(b.Title), Op: b.Op}
		case onlySoundsLikeOperation(*b, next, parent, isFullSpec):
			b.Meaning = Meaning{Name: plain(b.Title)}
		case onlySoundsLikeScenario(*b, text[b.Body:b.End], requirementLevel):
			b.Kind = IsRequirement
		}
		if b.Kind == IsRequirement {
			requirementLevel = b.Level
		}
		if b.Level > 0 {
			parents = append(parents, *b)
		}
	}
}

// readsAsFullSpec reports whether a requirement comes before any heading that
// names an operation, and none of those is unmistakable.
func readsAsFullSpec(blocks []Block) bool {
	first := slices.IndexFunc(blocks, func(b Block) bool { return b.Op != "" || b.Kind == IsRequirement })
	hasCertainOperation := slices.ContainsFunc(blocks, func(b Block) bool { return b.Op != "" && !b.Doubtful })
	return first >= 0 && !hasCertainOperation && (blocks[first].Op == "" || hasPlainList(blocks))
}

func hasPlainList(blocks []Block) bool {
	return slices.ContainsFunc(blocks, func(b Block) bool { return b.Kind == IsRequirements && kwRequirements.is(b.Name) })
}

// headsSection reports whether "## ADDED Requirement: Comfort" is the title of the requirements under it.
func headsSection(b, next Block) bool {
	if b.Kind != IsRequirement || b.Op == "" || b.Level > 2 || next.Level <= b.Level {
		return false
	}
	return next.Kind == IsRequirement || next.Kind == Other && !b.HasText()
}

// onlySoundsLikeOperation is true of "### Modified: Budget" under "## Data model", and of
// "## Removed (historical)" or a changelog's "### Added" in a full spec.
func onlySoundsLikeOperation(b, next, parent Block, isFullSpec bool) bool {
	if !b.Doubtful || next.Kind == IsScenario {
		return false
	}
	if b.Kind == IsSection {
		return isFullSpec && (next.Kind != IsRequirement || next.Level <= b.Level)
	}
	inOtherSection := parent.Level > 1 && parent.Kind == Other && !namesDomain(parent)
	return inOtherSection || isFullSpec && parent.Kind != IsRequirements
}

// onlySoundsLikeScenario is true of "### S3: Storage" with a SHALL and no steps, beside requirements.
func onlySoundsLikeScenario(b Block, text string, requirementLevel int) bool {
	if b.Kind != IsScenario || b.Form != Numbered || b.Level > requirementLevel || !Normative(text) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(text, "\n"), IsStep)
}

// SetsAside reports whether a heading is over requirements that are not in force: "Removed
// (historical)", "Deprecated requirements", "Future".
func (b Block) SetsAside() bool {
	if b.Level < 2 || b.Kind == IsRequirement || b.Kind == IsScenario {
		return false
	}
	rest, ok := kwRemoved.cut(b.Name)
	if !ok {
		rest, ok = kwNotInForce.cut(b.Name)
	}
	rest, _ = kwRequirements.cut(rest)
	return ok && (rest == "" || words(rest) != rest) || b.Op == Removed
}

// MayHoldRequirements is a quick look, which rules out most texts that are no spec and no delta.
func MayHoldRequirements(text string) bool {
	for line := range Split(text) {
		mayBeHeading := strings.HasPrefix(line.Text, "#") || strings.HasPrefix(line.Text, "**") || len(line.Text) < 60
		if !mayBeHeading || strings.HasPrefix(line.Text, "-") {
			continue
		}
		title := words(strings.TrimLeft(line.Text, "#. 0123456789"))
		for _, k := range []keyword{kwRequirement, kwRequirements, kwScenario, kwAdded, kwModified, kwRemoved, kwRenamed} {
			if k.opens(title) {
				return true
			}
		}
	}
	return false
}

// IsMarker reports whether a file only says that there is no delta: it is
// empty, or has nothing but comments and a line such as "No spec changes".
func IsMarker(text string) bool {
	saysSo, hasHeading := false, false
	for line := range Lines(text) {
		level, title := line.Heading()
		switch {
		case line.Text == "" || line.Zone == Comment:
		case Normative(line.Text) || level > 0 && classify(level, title).Kind != Other:
			return false
		case kwNone.opens(words(line.Text)):
			saysSo = true
		case level > 0:
			hasHeading = true
		case !saysSo:
			return false
		}
	}
	return saysSo || !hasHeading
}

// HasCertainSection reports whether a heading such as "ADDED Requirements" leaves no doubt that a text is a delta.
func (d *Delta) HasCertainSection() bool {
	return slices.ContainsFunc(d.Prose, func(b Block) bool { return b.Kind == IsSection && !b.Doubtful })
}
