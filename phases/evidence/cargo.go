package evidence

import (
	"strconv"
	"strings"

	"specwatch/openspec/spec"
)

// cargoReader reads cargo test, which prints a line for each test and then the output of those that failed.
type cargoReader struct {
	*Collector
	// expected counts the tests that have been announced, and seen those with a line of their own.
	expected, seen int
	// open is a test whose outcome is still to come, after its own output, as with --nocapture.
	open string
	// explained is the failed test whose output is being read.
	explained string
	output    excerpt
}

var (
	cargoCount  = spec.Pattern(`^running (\d{1,9}) tests?$`)
	cargoTest   = spec.Pattern(`^test (\S.*?)(?: - (?:should panic|compile fail|compile))? \.\.\. ?(.*)$`)
	cargoOutput = spec.Pattern(`^---- (.+) std(?:out|err) ----$`)
)

func (r *cargoReader) read(line string) {
	switch {
	case strings.HasPrefix(line, "running "):
		if match := cargoCount().FindStringSubmatch(line); match != nil {
			count, _ := strconv.Atoi(match[1]) // the pattern has only digits
			r.expected += count
			r.addRunner(Rust)
			return
		}
	case r.expected == 0:
		return
	case strings.HasPrefix(line, "---- "), line == "failures:", strings.HasPrefix(line, "test result: "):
		r.endOutput()
		if match := cargoOutput().FindStringSubmatch(line); match != nil {
			r.explained = shortName(match[1])
		}
		return
	case strings.HasPrefix(line, "test ") && r.explained == "":
		if match := cargoTest().FindStringSubmatch(line); match != nil {
			r.open, line = match[1], match[2]
		}
	}
	if r.explained != "" {
		r.output.add(line + "\n")
	} else if r.open != "" {
		r.readOutcome(line)
	}
}

func (r *cargoReader) readOutcome(text string) {
	word, _, _ := strings.Cut(strings.Replace(text, ",", " ", 1), " ")
	outcome := map[string]Outcome{"ok": TestPassed, "FAILED": TestFailed, "ignored": TestSkipped, "bench:": TestPassed}[word]
	if outcome != "" {
		r.add(Test{Name: r.open, Outcome: outcome, Language: Rust}, "")
		r.open = ""
		r.seen++
	}
}

func (r *cargoReader) endOutput() {
	if r.explained != "" {
		r.explain(r.explained, r.output.String())
	}
	r.explained, r.output = "", excerpt{}
}

func (r *cargoReader) close() {
	r.endOutput()
	// With --quiet, or where tests print at the same time, not every test has a line.
	if r.seen < r.expected {
		r.results.IsPartial = true
	}
}
