package evidence

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// goReader reads go test. With -json each line names its package. In text, a package is named only after its tests.
type goReader struct {
	*Collector
	packages map[string]*goPackage
	// current is the test that text output belongs to.
	current string
	// kept counts the bytes of output that are held for tests which have not ended.
	kept int
}

// goPackage is one whose tests are being read.
type goPackage struct {
	order    []string
	outcomes map[string]Outcome
	outputs  map[string]*excerpt
	// isVerbose is set once a test is seen to begin. Without -v, only failures are printed.
	isVerbose bool
}

// maxKept bounds the output of all the tests that are running or have failed.
const maxKept = 4 << 20

func (r *goReader) pkg(name string) *goPackage {
	if r.packages == nil {
		r.packages = map[string]*goPackage{}
	}
	if r.packages[name] == nil {
		r.packages[name] = &goPackage{outcomes: map[string]Outcome{}, outputs: map[string]*excerpt{}}
	}
	return r.packages[name]
}

type goEvent struct{ Action, Package, ImportPath, FailedBuild, Test, Output string }

func parseGoEvent(line string) (event goEvent, isEvent bool) {
	if !strings.HasPrefix(line, `{"`) || !strings.Contains(line, `"Action":`) {
		return event, false
	}
	return event, json.Unmarshal([]byte(line), &event) == nil
}

// readEvent reports whether a line is one of go test -json.
func (r *goReader) readEvent(line string) bool {
	event, isEvent := parseGoEvent(line)
	if !isEvent || len(r.packages) > maxTests {
		return isEvent
	}
	outcome := goOutcomes[strings.ToUpper(event.Action)]
	switch {
	case event.Action == "build-output":
		r.keep(r.pkg(event.ImportPath), "", event.Output)
	case event.Action == "output":
		r.keep(r.pkg(event.Package), event.Test, event.Output)
	case event.Action == "run":
		r.begin(r.pkg(event.Package), event.Test)
	case outcome != "" && event.Test != "":
		r.end(r.pkg(event.Package), event.Test, outcome)
	case outcome != "":
		if event.FailedBuild != "" {
			r.keep(r.pkg(event.Package), "", r.pkg(event.FailedBuild).outputs[""].String())
		}
		r.addRunner(Go)
		r.endPackage(event.Package, event.Package, outcome == TestFailed)
	}
	return true
}

var goOutcomes = map[string]Outcome{"PASS": TestPassed, "FAIL": TestFailed, "SKIP": TestSkipped}

var (
	goResultLine  = spec.Pattern(`--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)`)
	goPackageLine = spec.Pattern(`^(ok  |FAIL)\t(\S+)(?:\s|$)`)
)

// unnamed holds the tests of the package that text output is in the middle of.
const unnamed = ""

func (r *goReader) readText(line string) {
	if marker, isMarker := strings.CutPrefix(line, "=== "); isMarker {
		if fields := strings.Fields(marker); len(fields) == 2 {
			r.current = fields[1]
			if fields[0] == "RUN" {
				r.begin(r.pkg(unnamed), r.current)
			}
			return
		}
	}
	if strings.Contains(line, "--- ") {
		if match := goResultLine().FindStringSubmatch(line); match != nil {
			r.end(r.pkg(unnamed), match[2], goOutcomes[match[1]])
			r.current = match[2] // without -v, its output follows
			return
		}
	}
	if strings.HasPrefix(line, "ok  \t") || strings.HasPrefix(line, "FAIL\t") {
		if match := goPackageLine().FindStringSubmatch(line); match != nil {
			r.endPackage(unnamed, match[2], match[1] == "FAIL")
			r.current = ""
			return
		}
	}
	if p := r.packages[unnamed]; p != nil && r.current != "" && p.outcomes[r.current] != TestPassed {
		r.keep(p, r.current, line+"\n")
	}
}

func (r *goReader) begin(p *goPackage, test string) {
	p.isVerbose = true
	r.note(p, test, "")
}

func (r *goReader) note(p *goPackage, test string, outcome Outcome) {
	earlier, isKnown := p.outcomes[test]
	if !isKnown && len(p.order) >= 2*maxTests {
		r.results.IsPartial = true
		return
	}
	if !isKnown {
		test = strings.Clone(test)
		p.order = append(p.order, test)
	}
	if earlier != TestFailed { // with -count, a test runs more than once
		p.outcomes[test] = outcome
	}
}

func (r *goReader) end(p *goPackage, test string, outcome Outcome) {
	r.note(p, test, outcome)
	if p.outcomes[test] != TestFailed {
		r.drop(p, test)
	}
}

func (r *goReader) keep(p *goPackage, test, output string) {
	if strings.HasPrefix(output, "=== ") {
		return
	}
	if p.outputs[test] == nil {
		if r.kept >= maxKept {
			return
		}
		p.outputs[test] = new(excerpt)
		r.kept += maxOutputShown
	}
	p.outputs[test].add(output)
}

func (r *goReader) drop(p *goPackage, test string) {
	if p.outputs[test] != nil {
		delete(p.outputs, test)
		r.kept -= maxOutputShown
	}
}

// endPackage lists a package's tests. One that has begun and not ended was cut off by a panic or the time limit.
func (r *goReader) endPackage(key, name string, hasFailed bool) {
	p := r.pkg(key)
	delete(r.packages, key)
	r.kept -= len(p.outputs) * maxOutputShown
	if len(p.order) > 0 && !p.isVerbose {
		r.results.IsPartial = true
	}
	hasSubtest, hasRunSubtest := map[string]bool{}, map[string]bool{}
	hasFailedTest := false
	// A parent comes before its subtests, and passes even if all of them are skipped.
	for _, test := range slices.Backward(p.order) {
		if p.outcomes[test] == "" {
			p.outcomes[test] = TestFailed
		}
		if p.outcomes[test] == TestPassed && hasSubtest[test] && !hasRunSubtest[test] {
			p.outcomes[test] = TestSkipped
		}
		hasFailedTest = hasFailedTest || p.outcomes[test] == TestFailed
		for end := strings.LastIndexByte(test, '/'); end > 0; end = strings.LastIndexByte(test[:end], '/') {
			hasSubtest[test[:end]] = true
			hasRunSubtest[test[:end]] = hasRunSubtest[test[:end]] || p.outcomes[test] != TestSkipped
		}
	}
	for _, test := range p.order {
		r.add(Test{name, test, p.outcomes[test], Go}, p.outputs[test].String())
	}
	if hasFailed && !hasFailedTest {
		r.addBroken(name, p.outputs[""].String())
	}
}

func (r *goReader) close() {
	for _, name := range slices.Sorted(maps.Keys(r.packages)) {
		r.endPackage(name, name, false)
	}
}

// Readable is some output with each line of go test -json replaced by the text that it carries.
func Readable(output string) string {
	var text strings.Builder
	for line := range strings.Lines(output) {
		if event, isEvent := parseGoEvent(line); isEvent {
			line = event.Output
		}
		text.WriteString(line)
	}
	return text.String()
}
