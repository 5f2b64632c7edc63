package resolver

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"specwatch/openspec"
)

// The skills are ranked for each line of a task by BM25F, which weighs a term by how rare it is among them,
// and by where in a skill it stands. The best is not always good, so a skill also has to be relevant: it
// covers enough of the line, or the line covers its name or one of its occasions.

// ranking is the skills, ready to be ranked for each line of one task.
type ranking struct {
	*vocabulary
	entries []entry
	rarity  []float64
}

func rankingFor(profiles []profile, lines []taskLine) ranking {
	r := ranking{vocabulary: &vocabulary{index: map[term]int{}, asWritten: map[string]int{}}}
	for _, line := range lines {
		for i, t := range line.terms {
			r.add(t, line.words[i])
		}
	}
	if len(r.index) == 0 {
		return r
	}
	const many = 150
	r.entries = openspec.Each(profiles, func(p profile) entry { return entryOf(p, r.vocabulary, len(profiles) > many) })
	r.rarity = make([]float64, len(r.index))
	for i := range r.rarity {
		spread := 0.0
		for _, e := range r.entries {
			spread += e.strength[i]
		}
		r.rarity[i] = math.Log(1 + (float64(len(r.entries))+1)/(spread+1))
	}
	return r
}

// fit is how one skill fits one line.
type fit struct {
	// score ranks it, and relevance, from 0 to 1, says how sure the match is.
	score, relevance float64
	// stated is how much of the line is in the skill's name, actions and trigger, and shared are those words.
	stated float64
	shared []string
	// occasion is the one that the line fits, if that is why the skill is relevant.
	occasion         string
	hasWholeOccasion bool
}

func (f fit) why() string {
	switch {
	case f.occasion != "":
		return "the task fits its trigger " + strconv.Quote(f.occasion)
	case len(f.shared) == 0:
		return "its text has the task's words"
	}
	return "it is about " + strings.Join(f.shared, " and ")
}

func (r ranking) fit(e entry, line taskLine) fit {
	f := r.fitByTerms(e, line)
	if f.relevance == 0 {
		return fit{}
	}
	const forBodyAlone, forActivity = 0.55, 0.6
	namesActivity := slices.ContainsFunc(e.name, func(t term) bool { return t.isActivity() && slices.Contains(line.terms, t) })
	switch {
	case !e.isStandard():
		f.relevance = f.relevanceOfAbility(e, line)
	case line.shareOf(e.name) == 1:
		f.relevance = 1
	case namesActivity:
		f.relevance = max(f.relevance, forActivity)
	case len(f.shared) == 0:
		f.relevance *= forBodyAlone
	}
	return f.withOccasions(e, line)
}

func (r ranking) fitByTerms(e entry, line taskLine) (f fit) {
	// Filler only breaks ties. A term counts in full at the strength that one mention in a trigger gives.
	const fillerWeight, fullStrength = 0.3, 0.55
	total := 0.0
	for n, t := range line.terms {
		i := r.index[t]
		if t.isFiller() {
			f.score += fillerWeight * r.rarity[i] * e.strength[i]
			continue
		}
		total += r.rarity[i]
		f.score += r.rarity[i] * e.strength[i]
		f.relevance += r.rarity[i] * min(1, e.strength[i]/fullStrength)
		if e.isStated[i] {
			f.shared, f.stated = append(f.shared, line.words[n]), f.stated+r.rarity[i]
		}
	}
	f.score, f.relevance, f.stated = f.score/total, f.relevance/total, f.stated/total
	return f
}

// relevanceOfAbility asks for much more than a standard needs, since such a skill describes itself at length in common words.
func (f fit) relevanceOfAbility(e entry, line taskLine) float64 {
	if products := e.products(); len(products) > 0 {
		activities := slices.DeleteFunc(slices.Clone(e.name), func(t term) bool { return !t.isActivity() })
		return math.Floor(line.shareOf(append(products, activities...)))
	}
	isNamed := line.shareOf(e.name) > 0
	isFormat := len(e.name) == 1 && strings.Contains(e.description, "."+string(e.name[0]))
	if isNamed && isFormat {
		return 1
	}
	isOnlyItsName := isNamed && line.subjects == 1 && len(f.shared) == 1 && !termOf(f.shared[0]).isActivity()
	if isOnlyItsName || isNamed && len(f.shared) >= 2 && f.stated > 0.6 || len(f.shared) >= 3 && f.stated > 0.7 {
		return f.stated
	}
	return 0
}

// withOccasions adds the occasion that is most like the line. An action that its author has listed outweighs all the terms.
func (f fit) withOccasions(e entry, line taskLine) fit {
	const phraseWeight, leastShare = 0.1, 0.65
	bonus := 0.0
	for _, o := range e.occasions {
		share := line.shareOf(o.terms)
		likeness := share * share * min(1, float64(len(o.terms))/float64(line.subjects))
		if !o.isAction {
			likeness *= phraseWeight
		}
		bonus = max(bonus, likeness)
		f.hasWholeOccasion = f.hasWholeOccasion || share == 1
		isTelling := o.isAction || e.isStandard() && len(o.terms) > 1
		if isTelling && share > leastShare && share > f.relevance {
			f.relevance, f.occasion = share, o.text
		}
	}
	f.score += bonus
	return f
}

// goesWith reports whether a skill is taken beside the best one: it ranks close to that, or is for another part of the line.
func (f fit) goesWith(best fit) bool {
	isForOtherPart := f.hasWholeOccasion && !slices.ContainsFunc(f.shared, func(word string) bool { return slices.Contains(best.shared, word) })
	return f.score >= 0.65*best.score || f.stated > 0.45 && f.score >= 0.45*best.score || isForOtherPart
}

// leastRelevance grows with a task's lines, since of many, one will resemble some skill by chance.
func leastRelevance(lines int) float64 { return min(0.9, 0.32+0.15*math.Log(float64(lines))) }
