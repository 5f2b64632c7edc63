package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// locate finds the requirement that an operation names, following renames made since its base.
func (j *job) locate(o spec.Operation, name string) *entry {
	loose := o.Op == spec.Modified
	found := j.find(name, loose)
	if original, known := j.recorded(name, loose && len(found) == 0); known && j.formerly[spec.Fold(name)] == nil {
		if moved := j.follow(original, len(found) == 0); moved != nil {
			moved.origin = original.Name
			return moved
		}
	}
	if len(found) == 0 {
		if j.formerly[spec.Fold(name)] == nil {
			j.Absent = append(j.Absent, Subject{j.main.Domain, name})
		}
		return nil
	}
	return j.choose(o, found)
}

// ordinals are the answers to a question of which one is meant.
var ordinals = []Choice{"first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"}

// choose picks one of the requirements that have a name. It asks where several of them are in force.
func (j *job) choose(o spec.Operation, found []*entry) *entry {
	inForce := slices.DeleteFunc(slices.Clone(found), func(e *entry) bool { return e.source == nil || e.isSetAside() })
	switch len(inForce) {
	case 0:
		return found[0]
	case 1:
		return inForce[0]
	}
	var lines, texts []string
	for _, e := range inForce {
		lines, texts = append(lines, strconv.Itoa(e.source.Line)), append(texts, j.version(e).String())
	}
	text := fmt.Sprintf("%s is %s, but %s has it %d times, on lines %s; which one is meant",
		diag.Quote(o.Name), strings.ToUpper(string(o.Op)), j.main.File, len(inForce), strings.Join(lines, ", "))
	offered := ordinals[:len(inForce)]
	choice := j.question(WhichOne, o, text, Stakes{Spec: strings.Join(texts, "\n\n")}, offered...)
	return inForce[slices.Index(offered, choice)]
}

// recorded finds a name in the base.
func (j *job) recorded(name string, loose bool) (Original, bool) {
	if original, ok := j.originals[keyOf(j.main.Domain, name)]; ok || !loose {
		return original, ok
	}
	parts := spec.SplitName(name)
	for _, original := range j.Input.Base {
		if j.comparisons--; j.comparisons < 0 {
			break
		}
		if original.Domain == j.main.Domain && spec.SplitName(original.Name).Resembles(parts) {
			return original, true
		}
	}
	return Original{}, false
}

// follow finds what an original is called now: by the rename that an archive
// noted or, where its name is gone, by its text.
func (j *job) follow(original Original, gone bool) *entry {
	if original.RenamedTo != "" {
		if found := j.find(original.RenamedTo, false); len(found) == 1 {
			return found[0]
		}
	}
	was, ok := original.version()
	if !gone || !ok || was.content() == "" {
		return nil
	}
	var twins []*entry
	for _, e := range j.entries {
		if j.comparisons--; j.comparisons < 0 {
			return nil
		}
		if _, known := j.originals[keyOf(j.main.Domain, e.origin)]; e.source != nil && !e.removed && !known && j.doc.BodyOf(e.source.Block) == was.statement &&
			versionOf(j.doc, *e.source).says(was) && !j.arrived(e) {
			twins = append(twins, e)
		}
	}
	if len(twins) != 1 {
		return nil
	}
	return twins[0]
}

// original is the text that the delta, whose own is written, was written against. A
// requirement that is named for the first time enters the base as it stands, and isNew says so.
func (j *job) original(e *entry, written string) (original Original, isNew bool) {
	key := baseKey{j.main.Domain, spec.Fold(e.origin), e.namesake}
	original = j.originals[key]
	if e.source != nil && !e.based {
		e.based = true
		today := Original{Domain: j.main.Domain, Name: e.source.Name, Text: j.version(e).String(), Namesake: e.namesake}
		j.renewed = append(j.renewed, today)
		if original.Text == "" {
			original, j.originals[key] = today, today
			j.Result.Base = append(j.Result.Base, today)
		}
	}
	if original.Earlier.Delta != "" && original.Earlier.Delta == fingerprint(written) {
		original.Text = original.Earlier.Text
	}
	_, recorded := j.given[key]
	return original, e.source != nil && !recorded
}

// How far apart two names may be, as a share of the longer one.
const (
	typo    = 0.2
	similar = 0.5
)

// near lists up to three requirements with a name like this one, the nearest
// first. The search is quadratic, so it has a budget; sure is false past that.
func (j *job) near(name string, within float64) (near []*entry, sure bool) {
	parts := spec.SplitName(name)
	distances := map[*entry]float64{}
	for _, e := range j.entries {
		if j.comparisons -= 8; j.comparisons < 0 {
			break
		}
		if _, own := j.arriving[spec.Fold(e.name)]; own || e.removed || e.now != nil {
			continue
		}
		other := e.parts
		distance := apart(parts.Core+parts.Aside, other.Core+other.Aside)
		if other.Resembles(parts) || parts.ID != "" && (parts.ID == other.ID) || parts.Core == other.ID {
			distance = 0
		}
		if distance <= within {
			near, distances[e] = append(near, e), distance
		}
	}
	slices.SortStableFunc(near, func(a, b *entry) int { return cmp.Compare(distances[a], distances[b]) })
	return near[:min(len(near), 3)], j.comparisons >= 0
}

func (j *job) suggest(name string) string {
	if near, _ := j.near(name, similar); len(near) > 0 {
		return "Did you mean " + diag.Quote(near[0].name) + "?"
	}
	return "Use the name that the spec has."
}

func apart(a, b string) float64 {
	return spec.Distance(diag.Shorten(a, 100), diag.Shorten(b, 100))
}
