package merge_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

func TestMain(m *testing.M) {
	// Seeded, so that a failure repeats; -rapid.seed and -rapid.checks override these.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// requirement is the model that the properties are stated in. Each of its
// lines is unique in a spec, so a search for one tells where it went.
type requirement struct {
	name      string
	statement string
	scenarios []string
}

func (r requirement) text(level int, gap string) string {
	text := spec.Headline(level, "Requirement: "+r.name) + "\n" + r.statement + "\n"
	for _, s := range r.scenarios {
		text += gap + spec.Headline(level+1, "Scenario: "+s) + "\n- WHEN " + s + " happens\n"
	}
	return text
}

// document is a spec as its requirements and the untidy text around them.
type document struct {
	requirements []requirement
	texts        []string // one before each requirement, and one at the end
	eol          string
}

func (d document) String() string { return strings.Join(d.texts, "") }

func drawDocument(t *rapid.T) document {
	d := document{eol: rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol")}
	level := rapid.IntRange(2, 4).Draw(t, "level")
	between := rapid.SampledFrom([]string{"", "\n", "\n\n  \n", "\n---\n\n", "\n<!--\n### Requirement: Old\n-->\n", "\n## Aside\nProse.  \n```\n### Requirement: Sample\n```\n"})
	d.texts = []string{rapid.SampledFrom([]string{"", "# T\n\n## Requirements\n", "---\na: b\n---\n# T\nIntro.\n"}).Draw(t, "head")}
	for i := range rapid.IntRange(1, 6).Draw(t, "requirements") {
		r := requirement{name: []string{"Alpha", "Bravo one", "Charlie (x)", "Délta", "回声", "F#"}[i], statement: fmt.Sprintf("It SHALL do %d.", i)}
		for j := range rapid.IntRange(0, 3).Draw(t, "scenarios") {
			r.scenarios = append(r.scenarios, fmt.Sprintf("case %d.%d", i, j))
		}
		d.requirements = append(d.requirements, r)
		d.texts = append(d.texts, r.text(level, rapid.SampledFrom([]string{"", "\n"}).Draw(t, "gap")), between.Draw(t, "between"))
	}
	for i, text := range d.texts {
		d.texts[i] = strings.ReplaceAll(text, "\n", d.eol)
	}
	return d
}

// plan is a delta, with the requirements that it should leave in the spec.
type plan struct {
	sections map[string]string
	want     map[int]*requirement // by index; nil for a removal
	added    []requirement
}

func (p plan) String() string {
	text := ""
	for _, section := range []string{added, modified, removed, renamed} {
		text += strings.TrimSuffix(section, "|") + "\n" + p.sections[section]
	}
	return text
}

// drawPlan alters the requirements at those indexes. Its answer to "omitted" is drop.
func drawPlan(t *rapid.T, d document, tag string, indexes []int) plan {
	p := plan{sections: map[string]string{}, want: map[int]*requirement{}}
	for _, i := range indexes {
		r := d.requirements[i]
		switch rapid.IntRange(0, 4).Draw(t, "op") {
		case 1:
			p.sections[removed] += "- " + r.name + "\n"
			p.want[i] = nil
			continue
		case 2:
			p.sections[renamed] += fmt.Sprintf("- %s -> New name %s%d\n", r.name, tag, i)
			r.name = fmt.Sprintf("New name %s%d", tag, i)
		case 3:
			r.statement = fmt.Sprintf("It SHALL now do %s%d.", tag, i)
			p.sections[modified] += requirement{r.name, r.statement + "\n(Previously: other)", nil}.text(3, "")
		case 4:
			r.scenarios = append(slices.Clone(r.scenarios[min(len(r.scenarios), rapid.IntRange(0, 1).Draw(t, "drop")):]), fmt.Sprintf("fresh %s%d", tag, i))
			p.sections[modified] += r.text(3, "\n")
		default:
			continue
		}
		p.want[i] = &r
	}
	for i := range rapid.IntRange(1, 2).Draw(t, "added") {
		r := requirement{fmt.Sprintf("Extra thing %s%d", tag, i), fmt.Sprintf("It SHALL add %s%d.", tag, i), []string{fmt.Sprintf("extra %s%d", tag, i)}}
		p.added, p.sections[added] = append(p.added, r), p.sections[added]+r.text(3, "")
	}
	return p
}

func apply(t *rapid.T, main, delta string, known merge.Base) (string, merge.Result) {
	result := merge.Merge(input(main, delta, known, "omitted=drop"))
	if !result.Ready() {
		t.Fatalf("refused: %v\n%s\n%s", result.Findings(), main, delta)
	}
	return outcome(main, result), result
}

// contents are a spec's requirements, whatever their order, level and spacing.
func contents(text string) []string {
	var all []string
	for _, r := range spec.Parse(text).Requirements {
		all = append(all, strings.Join(strings.Fields(strings.ReplaceAll(text[r.Start:r.Last()], "#", "")), " "))
	}
	slices.Sort(all)
	return all
}

func indexes(d document) []int {
	all := make([]int, len(d.requirements))
	for i := range all {
		all[i] = i
	}
	return all
}

func TestBytesThatNoDeltaNamesStay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawDocument(t)
		p := drawPlan(t, d, "a", indexes(d))
		merged, _ := apply(t, d.String(), p.String(), nil)
		rest := merged
		for i, text := range d.texts {
			if _, named := p.want[i/2]; named && i%2 == 1 {
				continue
			}
			// A removal takes the blank lines above it along.
			if r, named := p.want[i/2]; named && r == nil {
				text = strings.TrimRight(text, " \r\n")
			}
			var found bool
			if _, rest, found = strings.Cut(rest, text); !found {
				t.Fatalf("%q is gone from:\n%s", text, merged)
			}
		}
		if strings.Count(merged, "\n") != strings.Count(merged, d.eol) {
			t.Fatalf("mixed line endings: %q", merged)
		}
	})
}

func TestEveryRequirementIsMerged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawDocument(t)
		p := drawPlan(t, d, "a", indexes(d))
		want := ""
		for i, r := range append(d.requirements, p.added...) {
			if changed, named := p.want[i]; !named {
				want += r.text(3, "")
			} else if changed != nil {
				want += changed.text(3, "")
			}
		}
		if merged, _ := apply(t, d.String(), p.String(), nil); !slices.Equal(contents(merged), contents(want)) {
			t.Fatalf("got:\n%s\nwant:\n%s", merged, want)
		}
	})
}

func TestTwiceEqualsOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawDocument(t)
		delta := drawPlan(t, d, "a", indexes(d)).String()
		once, result := apply(t, d.String(), delta, nil)
		for _, known := range []merge.Base{nil, result.Base} {
			if twice, _ := apply(t, once, delta, known); twice != once {
				t.Fatalf("once:\n%s\ntwice:\n%s", once, twice)
			}
		}
	})
}

func TestSeparateChangesCommute(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawDocument(t)
		order := rapid.Permutation(indexes(d)).Draw(t, "order")
		cut := rapid.IntRange(1, len(order)).Draw(t, "cut")
		a, b := drawPlan(t, d, "a", order[1:cut]), drawPlan(t, d, "b", order[cut:])
		// They share one requirement, and edit different parts of it.
		shared := d.requirements[order[0]]
		a.sections[modified] += requirement{shared.name, "It SHALL be shared.", shared.scenarios}.text(3, "")
		b.sections[modified] += requirement{shared.name, shared.statement, append(slices.Clone(shared.scenarios), "shared")}.text(3, "")
		both := func(first, second plan) []string {
			_, alone := apply(t, d.String(), second.String(), nil)
			merged, result := apply(t, d.String(), first.String(), nil)
			merged, _ = apply(t, merged, second.String(), alone.Base.Following(result.Effects))
			return contents(merged)
		}
		ab, ba := both(a, b), both(b, a)
		if !slices.Equal(ab, ba) || !slices.ContainsFunc(ab, func(r string) bool {
			return strings.Contains(r, "be shared") && strings.Contains(r, "Scenario: shared")
		}) {
			t.Fatalf("one order gives:\n%q\nthe other:\n%q", ab, ba)
		}
	})
}
