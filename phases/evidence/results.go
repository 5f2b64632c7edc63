package evidence

import (
	"cmp"
	"slices"
	"strings"

	"specwatch/openspec/diag"
)

// Outcome is how a test ended.
type Outcome string

const (
	TestPassed  Outcome = "passed"
	TestFailed  Outcome = "failed"
	TestSkipped Outcome = "skipped"
)

// Language is that of a test, where its runner tells. JUnit XML and TAP do not.
type Language string

const (
	Go         Language = "go"
	Rust       Language = "rust"
	JavaScript Language = "js"
	Python     Language = "py"
	JVM        Language = "jvm"
)

// Test is one that specwatch has seen run.
type Test struct {
	// Group is its package, file or class.
	Group string `json:"g,omitempty"`
	// Name has those of the tests and suites around it first, joined as its runner joins them, or else by " > ".
	Name     string   `json:"n"`
	Outcome  Outcome  `json:"o"`
	Language Language `json:"l,omitempty"`
}

func (t Test) String() string {
	if t.Group == "" {
		return t.Name
	}
	return t.Group + nesting + t.Name
}

// Compare orders tests by name.
func (t Test) Compare(other Test) int {
	return cmp.Or(cmp.Compare(t.Group, other.Group), cmp.Compare(t.Name, other.Name))
}

const nesting = " > "

// Results are the tests of one run of the commands.
type Results struct {
	Tests []Test `json:"tests"`
	// Runners are the languages whose runners have reported, if only that there is no test.
	Runners []Language `json:"runners,omitempty"`
	// Broken are the packages and files that failed without any test failing, as for a compiler's error.
	Broken []string `json:"broken,omitempty"`
	// IsPartial is set where some tests have run that are not listed, so that no test is known to be missing.
	IsPartial bool `json:"partial,omitempty"`
}

// IsEmpty reports whether nothing could be read.
func (r Results) IsEmpty() bool { return len(r.Tests)+len(r.Runners)+len(r.Broken) == 0 }

// Failure is a test, or a package or file of tests, that has failed, with the start and the end of its own output.
type Failure struct {
	Name   string `json:"name"`
	Output string `json:"output,omitempty"`
}

// Limits that bound the memory, whatever the commands print.
const (
	maxTests       = 250_000
	maxNameLength  = 400
	maxFailures    = 50
	maxOutputShown = 4000
)

// Collector gathers the results of one run, from its output and its files.
type Collector struct {
	// Root is the folder in which the run is made.
	Root string
	// Counted, if set, hears how many tests have been read so far.
	Counted func(tests int)

	results Results
	// position finds a test that is reported twice, as when a run has both output and a file.
	position map[[2]string]int
	// reported counts the tests that have been read, with the repeats.
	reported int
	failures []Failure
	// Notes say what could not be read.
	Notes []string
}

func (c *Collector) add(test Test, output string) {
	test.Group, test.Name = shortName(test.Group), shortName(test.Name)
	if test.Name == "" {
		return
	}
	c.reported++
	c.tellCount(0)
	if c.position == nil {
		c.position = map[[2]string]int{}
	}
	key := [2]string{test.Group, test.Name}
	i, isKnown := c.position[key]
	switch {
	case isKnown && (c.results.Tests[i].Outcome == TestFailed || test.Outcome == TestSkipped):
		return
	case isKnown:
		c.results.Tests[i].Outcome = test.Outcome
	case len(c.results.Tests) >= maxTests && test.Outcome != TestFailed, len(c.results.Tests) >= 2*maxTests:
		c.results.IsPartial = true
		return
	default:
		c.position[key] = len(c.results.Tests)
		c.results.Tests = append(c.results.Tests, test)
	}
	if test.Outcome == TestFailed {
		c.addFailure(test.String(), output)
	}
}

// tellCount adds the tests that a reader has seen and not handed over yet.
func (c *Collector) tellCount(pending int) {
	if c.Counted != nil {
		c.Counted(c.reported + pending)
	}
}

func shortName(name string) string {
	return strings.Clone(diag.Shorten(strings.Join(strings.Fields(strings.ToValidUTF8(name, "?")), " "), maxNameLength))
}

func (c *Collector) addFailure(name, output string) {
	if len(c.failures) < maxFailures {
		c.failures = append(c.failures, Failure{name, excerptOf(output)})
	}
}

func (c *Collector) addBroken(group, output string) {
	if len(c.results.Broken) < maxTests {
		c.results.Broken = append(c.results.Broken, shortName(group))
		c.addFailure(shortName(group), output)
	}
}

func (c *Collector) addRunner(language Language) {
	if !slices.Contains(c.results.Runners, language) {
		c.results.Runners = append(c.results.Runners, language)
	}
}

// explain gives a failure the output that its runner prints only later.
func (c *Collector) explain(name, output string) {
	if i := slices.IndexFunc(c.failures, func(f Failure) bool { return f.Name == name && f.Output == "" }); i >= 0 {
		c.failures[i].Output = output
	}
}

// NoteUnread says that some results could not be read, so that no test is taken for missing.
func (c *Collector) NoteUnread(note string) {
	const most = 5
	c.results.IsPartial = true
	if len(c.Notes) < most {
		c.Notes = append(c.Notes, note)
	}
}

// Results are the tests so far.
func (c *Collector) Results() Results { return c.results }

// Failures are the first of them that failed.
func (c *Collector) Failures() []Failure { return c.failures }

// Symptoms name all that has failed. They are nil where the results cannot tell.
func (c *Collector) Symptoms() Symptoms {
	if c.results.IsPartial || len(c.failures) == 0 {
		return nil
	}
	names := slices.Clone(c.results.Broken)
	for _, test := range c.results.Tests {
		if test.Outcome == TestFailed {
			names = append(names, test.String())
		}
	}
	return symptomsNamed(names)
}

// LostSince lists the tests that ran in some earlier results, and are now gone or skipped.
func (r Results) LostSince(earlier Results) (lost []string) {
	if r.IsPartial || r.IsEmpty() {
		return nil
	}
	hasRun := map[[2]string]bool{}
	for _, test := range r.Tests {
		hasRun[[2]string{test.Group, test.Name}] = test.Outcome != TestSkipped
	}
	for _, test := range earlier.Tests {
		if test.Outcome != TestSkipped && !hasRun[[2]string{test.Group, test.Name}] {
			lost = append(lost, test.String())
		}
	}
	return lost
}

// excerpt keeps the start and the end of some output. The first error is at the one, and a panic at the other.
type excerpt struct {
	start, end []byte
	isCut      bool
}

func (e *excerpt) add(text string) {
	const half = maxOutputShown / 2
	fits := min(len(text), half-len(e.start))
	e.start, text = append(e.start, text[:fits]...), text[fits:]
	e.isCut = e.isCut || len(e.end)+len(text) > half
	e.end = append(e.end, text[max(0, len(text)-half):]...)
	if len(e.end) > 2*half {
		e.end = e.end[:copy(e.end, e.end[len(e.end)-half:])]
	}
}

func (e *excerpt) String() string {
	if e == nil {
		return ""
	}
	gap := ""
	if e.isCut {
		gap = "\n[…]\n"
	}
	end := e.end[max(0, len(e.end)-maxOutputShown/2):]
	return strings.ToValidUTF8(strings.Trim(string(e.start)+gap+string(end), "\r\n"), "")
}

func excerptOf(output string) string {
	var kept excerpt
	kept.add(output)
	return kept.String()
}
