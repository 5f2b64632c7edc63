package merge_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// specs are main specs in memory.
type specs map[merge.Domain]string

func (s specs) Domains() []merge.Domain { return slices.Sorted(maps.Keys(s)) }

func (s specs) Main(domain merge.Domain) merge.Main {
	main := merge.Main{Domain: domain, File: string(domain) + ".md"}
	if text, ok := s[domain]; ok {
		main.Document = spec.Parse(text)
	}
	return main
}

// lines joins a text that is written with | for line breaks.
func lines(text string) string { return strings.ReplaceAll(text, "|", "\n") + "\n" }

const (
	head     = "# Locker||## Requirements||"
	holdTime = "### Requirement: Hold time|The locker SHALL hold a parcel for 3 days."
	expiry   = "#### Scenario: Expiry|- WHEN it is time|- THEN it goes back"
	reminder = "#### Scenario: Reminder|- WHEN a day is left|- THEN it tells"
	doorCode = "### Requirement: Door code|It SHALL open.||#### Scenario: Good code|- WHEN typed"
	light    = "### Requirement: Light|It SHALL shine."
	base     = head + holdTime + "||" + expiry + "||" + doorCode
	modified = "## MODIFIED Requirements|"
	added    = "## ADDED Requirements|"
	removed  = "## REMOVED Requirements|"
	renamed  = "## RENAMED Requirements|"
)

func with(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func input(main, delta string, known merge.Base, answers ...string) merge.Input {
	in := merge.Input{Change: "c", Sources: []merge.Source{{File: "d.md", Domain: "locker", Text: delta}}, Specs: specs{}, Base: known, Purpose: "Why."}
	if main != "" {
		in.Specs = specs{"locker": main}
	}
	given := merge.Answers{}
	for _, answer := range answers {
		if err := given.Set(answer); err != nil {
			panic(err)
		}
	}
	in.Answer = given.For
	return in
}

// outcome is the merged spec, or else what stopped the merge.
func outcome(main string, r merge.Result) string {
	var stops []string
	for _, p := range r.Problems.Errors() {
		stops = append(stops, fmt.Sprintf("%s@%d", p.Code, p.Line))
	}
	for _, q := range r.Open() {
		stops = append(stops, fmt.Sprintf("%s?%v", q.Kind, q.Choices))
	}
	if stops != nil {
		return strings.Join(stops, " ") + "\n"
	}
	if len(r.Rewrites) == 0 {
		return main
	}
	return r.Rewrites[0].After
}

func TestOperations(t *testing.T) {
	week := with(holdTime, "3 days", "7 days")
	alarmed := with(base, "||### Requirement: Door", "||### LK-9 Alarm|It rings.||### Requirement: Door")
	shallow := with(base, "### ", "## ", "#### ", "### ")
	for name, c := range map[string]struct{ main, delta, answer, want string }{
		"a sentence and a note":   {base, modified + week + "|(Previously: 3 days)", "", with(base, "3 days", "7 days")},
		"a retitled scenario":     {base, modified + holdTime + "||" + with(expiry, "Expiry", "Timeout"), "", with(base, "Expiry", "Timeout")},
		"scenarios alone":         {base, modified + "### Requirement: Hold time|" + expiry + "|" + reminder, "", with(base, expiry, expiry+"||"+reminder)},
		"an unknown heading":      {alarmed, modified + week, "", with(alarmed, "3 days", "7 days")},
		"a subsection stays":      {base + "||#### Notes|Mine.", modified + doorCode + " twice", "", base + " twice||#### Notes|Mine."},
		"a footer stays":          {base + "||---|Owner: depot||[a]: b.md", modified + doorCode + " twice", "", base + " twice||---|Owner: depot||[a]: b.md"},
		"link definitions stay":   {base + "||[a]: b.md", removed + "- Door code", "", head + holdTime + "||" + expiry + "||[a]: b.md"},
		"steps with no heading":   {head + holdTime + "||- **WHEN** x", modified + week, "", head + week + "||- **WHEN** x"},
		"placeholders":            {base, modified + "### Requirement: Hold time|(unchanged)|#### Scenario: Expiry|...|" + reminder, "", with(base, expiry, expiry+"||"+reminder)},
		"a loose match":           {base, modified + with(week, "Hold time", "LK-1: hold  time (updated)"), "", with(base, "3 days", "7 days")},
		"unmatched":               {base, modified + light, "", "unmatched?[add skip]"},
		"unmatched, added":        {base, modified + light, "unmatched=add", base + "||" + light},
		"unmatched, skipped":      {base, modified + light, "unmatched=skip", base},
		"unmatched, near":         {base, modified + with(week, "Hold time", "Holding time"), "", "unmatched?[add skip Hold time]"},
		"unmatched, redirected":   {base, modified + with(week, "Hold time", "Holding time"), "unmatched=hold time", with(base, "3 days", "7 days")},
		"omitted":                 {base, modified + holdTime + "|" + reminder, "", "omitted?[keep drop]"},
		"omitted, kept":           {base, modified + holdTime + "|" + reminder, "omitted=keep", with(base, expiry, expiry+"||"+reminder)},
		"omitted, dropped":        {base, modified + holdTime + "|" + reminder, "omitted=drop", with(base, expiry, reminder)},
		"groups":                  {base, added + "### Comfort|#" + light + "|### Safety|#" + with(light, "Light", "Alarm"), "", base + "||" + light + "||" + with(light, "Light", "Alarm")},
		"the spec's level":        {shallow, added + light + "|" + reminder, "", shallow + "||" + light[1:] + "||" + reminder[1:]},
		"before a later section":  {base + "||---||## Notes|### Q1: Why?", added + light, "", base + "||" + light + "||---||## Notes|### Q1: Why?"},
		"a spec with none":        {"# Locker||Text.", added + light, "", "# Locker||Text.||## Requirements||" + light},
		"a stray fence in a spec": {base + "|```", added + light, "", base + "||" + light + "||```"},
		"a stray fence":           {base, added + light + "|```", "", base + "||" + light},
		"an unfinished sample":    {base, added + light + "|```go|x()", "", base + "||" + light + "|```go|x()|```"},
		"a comment":               {base, added + light + "||<!--|### Requirement: Later|-->", "", base + "||" + light},
		"already there":           {base, added + doorCode, "", base},
		"existing":                {base, added + week, "", "existing?[keep replace]"},
		"existing, replaced":      {base, added + week, "existing=replace", head + week + "||" + doorCode},
		"a full spec":             {base, "# Other||## Requirements|" + doorCode + "|" + light, "", base + "||" + light},
		"nothing recognised":      {base, "# Locker|Hold parcels longer.", "", "nothing_recognised@1"},
		"outside the sections":    {base, added + light + "|## Ideas|### Requirement: Camera", "", "outside_section@5"},
		"an unclosed fence":       {base, added + light + "|```|" + removed + "- Door code", "", "unclosed_fence@4"},
		"a bullet":                {base, removed + "- Door code", "", head + holdTime + "||" + expiry},
		"a bullet with a reason":  {base, removed + "- **Hold time** — unused", "", head + doorCode},
		"a misspelt removal":      {base, removed + "- Door cod", "", "unknown_requirement@2"},
		"already gone":            {base, removed + "- Camera", "", base},
		"the last one":            {base, removed + "- Door code|- Hold time", "", "retire?[no yes]"},
		"the last one, kept":      {base, removed + "- Door code|- Hold time", "retire=no", "# Locker||## Requirements"},
		"an arrow":                {base, renamed + "### Requirement: Door code -> Pickup code|" + added + light, "", with(base, "Door code", "Pickup code") + "||" + light},
		"renamed and modified":    {base, renamed + "Hold time -> Stay|" + modified + with(week, "Hold time", "Stay"), "", with(base, "Hold time", "Stay", "3 days", "7 days")},
		"modified by an old name": {base, renamed + "Hold time -> Stay|" + modified + week, "", with(base, "Hold time", "Stay", "3 days", "7 days")},
		"already renamed":         {base, renamed + "Stay -> Hold time", "", base},
		"both names":              {base, renamed + "Door code -> Hold time", "", "name_taken@2"},
		"neither name":            {base, renamed + "A -> B", "", "unknown_requirement@2"},
		"a name held twice":       {base + "||" + holdTime, modified + week, "", "which?[first second]"},
		"a new full spec":         {"", base + "||## Notes|Mine.", "", base + "||## Notes|Mine."},
		"a new delta":             {"", "# Delta|" + added + light + "|## Limits|None.", "", "# locker Specification||## Purpose|Why.||## Requirements||" + light + "||## Limits|None."},
	} {
		t.Run(name, func(t *testing.T) {
			main, answers := strings.TrimPrefix(lines(c.main), "\n"), strings.FieldsFunc(c.answer, func(r rune) bool { return r == ',' })
			if got := outcome(main, merge.Merge(input(main, lines(c.delta), nil, answers...))); got != lines(c.want) {
				t.Errorf("got:\n%s\nwant:\n%s", got, lines(c.want))
			}
		})
	}
}

func TestAMisspeltRemovalSuggestsTheName(t *testing.T) {
	if got := merge.Merge(input(lines(base), lines(removed+"- Door cod"), nil)).Problems.Error(); !strings.Contains(got, `Did you mean "Door code"?`) {
		t.Error(got)
	}
}

func TestThreeWay(t *testing.T) {
	whole := modified + holdTime + "||" + expiry
	for name, c := range map[string]struct{ since, delta, answer, want string }{
		"statement and scenario": {with(base, "3 days", "7 days"), whole + "||" + reminder, "", with(base, "3 days", "7 days", expiry, expiry+"||"+reminder)},
		"a scenario added since": {with(base, expiry, expiry+"||"+reminder), with(whole, "3 days", "7 days"), "", with(base, "3 days", "7 days", expiry, expiry+"||"+reminder)},
		"neighbouring lines":     {with(base, "it is time", "late"), with(whole, "goes back", "returns"), "", with(base, "it is time", "late", "goes back", "returns")},
		"retitled since":         {with(base, "Expiry", "Timeout"), with(whole, "goes back", "returns"), "", with(base, "Expiry", "Timeout", "goes back", "returns")},
		"dropped since":          {head + holdTime + "||" + doorCode, with(whole, "3 days", "7 days"), "", head + with(holdTime, "3 days", "7 days") + "||" + doorCode},
		"renamed since":          {with(base, "Hold time", "Stay"), with(whole, "3 days", "7 days"), "", with(base, "Hold time", "Stay", "3 days", "7 days")},
		"one line":               {with(base, "3 days", "5 days"), with(whole, "3 days", "7 days"), "", "conflict?[spec change]"},
		"the spec wins":          {with(base, "3 days", "5 days"), with(whole, "3 days", "7 days", "goes back", "returns"), "conflict=spec", with(base, "3 days", "5 days", "goes back", "returns")},
		"the change wins":        {with(base, "3 days", "5 days", "goes back", "returns"), with(whole, "3 days", "7 days"), "conflict=change", with(base, "3 days", "7 days", "goes back", "returns")},
		"editing what went":      {head + holdTime + "||" + doorCode, with(whole, "goes back", "returns"), "", "conflict?[spec change]"},
		"dropping an edit":       {with(base, "goes back", "returns"), modified + holdTime + "|" + reminder, "omitted=drop", "conflict?[spec change]"},
		"removing an edit":       {with(base, "3 days", "5 days"), removed + "- Hold time", "", "conflict?[spec change]"},
		"modifying a removal":    {head + doorCode, with(whole, "3 days", "7 days"), "", "conflict?[spec change]"},
		"bringing it back":       {head + doorCode, modified + holdTime, "conflict=change", head + doorCode + "||" + holdTime + "||" + expiry},
		"two renames":            {with(base, "Hold time", "Stay"), renamed + "Hold time -> Wait", "", "conflict?[spec change]"},
	} {
		t.Run(name, func(t *testing.T) {
			answers := strings.Fields(c.answer)
			in := input(lines(c.since), lines(c.delta), merge.Merge(input(lines(base), lines(c.delta), nil, answers...)).Base, answers...)
			result := merge.Merge(in)
			if got := outcome(lines(c.since), result); got != lines(c.want) {
				t.Fatalf("got:\n%s\nwant:\n%s", got, lines(c.want))
			}
			for _, source := range result.Restated(in.Sources) {
				if got := outcome(lines(c.since), merge.Merge(input(lines(c.since), source.Text, nil))); result.Ready() && got != lines(c.want) {
					t.Errorf("rebased to:\n%s\nit gives:\n%s", source.Text, got)
				}
			}
		})
	}
}

func TestDomainOfALooseDelta(t *testing.T) {
	for delta, want := range map[string]string{
		"# Delta for Locker|" + added + light:    "[locker]",
		"# Gift Card Specification|" + light:     "[gift-card]",
		"# Some title|" + modified + holdTime:    "[locker]",
		"# Delta for c|" + added + light:         "domain?[locker till c]",
		"# Delta for Pay|" + modified + light:    "domain?[locker till pay c]",
		"# Delta: till|" + light + "|# Delta: x": "[till x]",
	} {
		in := merge.Input{Change: "c", Sources: []merge.Source{{File: "spec.md", Text: lines(delta)}}, Specs: specs{"locker": lines(base), "till": lines("# Till")}}
		result := merge.Merge(in)
		got := fmt.Sprint(result.Domains)
		if len(result.Open()) > 0 {
			got = strings.TrimSpace(outcome("", result))
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", delta, got, want)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	encoded := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			out, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return out
		}
	}
	main := lines(with(base, "Hold time", "Durée", "Expiry", "Expiré"))
	delta := lines(modified + with(holdTime+"||"+expiry, "Hold time", "Durée", "Expiry", "Expiré", "3 days", "7 journées") + "||" + added + light + "||" + removed + "- Door code")
	clean := outcome(main, merge.Merge(input(main, delta, nil)))
	for name, save := range map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"byte order mark":  func(s string) string { return "\ufeff" + s },
		"UTF-16LE":         encoded(unicode.LittleEndian),
		"UTF-16BE":         encoded(unicode.BigEndian),
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"trailing spaces":  func(s string) string { return strings.ReplaceAll(s, "\n", " \t\n") },
		"front matter":     func(s string) string { return "---\ntitle: x\n---\n" + s },
		"decomposed":       norm.NFD.String,
	} {
		t.Run(name, func(t *testing.T) {
			if got := outcome(main, merge.Merge(input(main, disk.Decode([]byte(save(delta))), nil))); got != clean {
				t.Errorf("the delta gives:\n%q\nwant:\n%q", got, clean)
			}
			saved := []byte(save(main))
			got := outcome("", merge.Merge(input(disk.Decode(saved), delta, nil)))
			if _, body := spec.CutFrontMatter(got); spec.Normalize(body) != spec.Normalize(clean) {
				t.Errorf("the spec gives:\n%q\nwant:\n%q", got, clean)
			}
			if keepsForm := !slices.Contains([]string{"no final newline", "trailing spaces", "decomposed"}, name); keepsForm && string(disk.Encode(got, saved)) != save(clean) {
				t.Errorf("the spec is not saved as it was: %q", disk.Encode(got, saved))
			}
		})
	}
}

func TestCarryKeepsLaterEdits(t *testing.T) {
	to := lines(with(base, "3 days", "7 days", "Door code", "Pickup code") + "||" + light)
	edited := specs{"locker": lines(with(base, "goes back", "returns") + "||" + with(light, "Light", "Mine"))}
	got, problems := merge.Transfer(edited.Main("locker"), lines(base), to)
	if want := lines(with(base, "3 days", "7 days", "Door code", "Pickup code", "goes back", "returns") + "||" + with(light, "Light", "Mine") + "||" + light); got != want || problems != nil {
		t.Errorf("got %v:\n%s", problems, got)
	}
	edited = specs{"locker": lines(with(base, "3 days", "5 days"))}
	if got, problems = merge.Transfer(edited.Main("locker"), lines(base), to); !strings.Contains(got, "5 days") || len(problems) != 1 {
		t.Errorf("got %v:\n%s", problems, got)
	}
}
