package evidence

import (
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// tapReader reads the Test Anything Protocol. A subtest is indented, and its parent is announced before it and reported after it.
type tapReader struct {
	*Collector
	// isTAP is set by a version line or a plan. Until then the tests are only candidates, since "ok 1" could be anything.
	isTAP      bool
	candidates []Test
	outputs    map[int]*excerpt
	parents    []tapParent
	// failed is the position of the failed test whose diagnostics may follow, plus one.
	failed int
	// isLastEmpty is set where the last test has passed, and has no subtests.
	isLastEmpty bool
}

type tapParent struct {
	indent int
	name   string
	// hasSubtest and hasRunSubtest tell one that passes only because all its subtests are skipped.
	hasSubtest, hasRunSubtest bool
}

var (
	tapStart     = spec.Pattern(`^(?:TAP version \d+|1\.\.\d+(?:\s*#.*)?)$`)
	tapPoint     = spec.Pattern(`^(not )?ok(?: +\d+)?(?: +-)?(?: +(.*))?$`)
	tapDirective = spec.Pattern(`(?i)(?:^|\s)#\s*(skip|todo|time=).*$`)
	tapEscapes   = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

const maxTAPDepth = 32

func (r *tapReader) read(line string) {
	text := strings.TrimLeft(line, " \t")
	indent := len(line) - len(text)
	if name, isSubtest := strings.CutPrefix(text, "# Subtest: "); isSubtest {
		r.leave(indent)
		if len(r.parents) < maxTAPDepth {
			r.parents = append(r.parents, tapParent{indent: indent, name: shortName(tapEscapes.Replace(name))})
		}
		r.failed = 0
		return
	}
	if (strings.HasPrefix(line, "TAP ") || strings.HasPrefix(line, "1..")) && tapStart().MatchString(line) {
		r.isTAP, r.failed = true, 0
		return
	}
	if strings.HasPrefix(text, "ok") || strings.HasPrefix(text, "not ok") {
		if match := tapPoint().FindStringSubmatch(text); match != nil {
			r.readPoint(indent, match[1] == "", match[2])
			return
		}
	}
	if text == "type: 'suite'" && r.isLastEmpty {
		r.candidates[len(r.candidates)-1].Outcome = TestSkipped // node:test passes a describe that has no test
	}
	if r.failed > 0 && (indent > 0 || strings.HasPrefix(text, "#")) {
		r.outputs[r.failed-1].add(line + "\n")
	}
}

// leave ends the parents that are indented at least so far, and gives the one that was indented just so.
func (r *tapReader) leave(indent int) (own tapParent) {
	for len(r.parents) > 0 && r.parents[len(r.parents)-1].indent >= indent {
		own, r.parents = r.parents[len(r.parents)-1], r.parents[:len(r.parents)-1]
	}
	return own
}

func (r *tapReader) readPoint(indent int, isOK bool, description string) {
	own := r.leave(indent)
	directive := tapDirective().FindStringSubmatch(description)
	outcome := TestFailed
	switch {
	case directive != nil && !strings.EqualFold(directive[1], "time="), isOK && own.hasSubtest && !own.hasRunSubtest:
		outcome = TestSkipped
	case isOK:
		outcome = TestPassed
	}
	var names []string
	for i, parent := range r.parents {
		names = append(names, parent.name)
		r.parents[i].hasSubtest, r.parents[i].hasRunSubtest = true, parent.hasRunSubtest || outcome != TestSkipped
	}
	names = append(names, tapEscapes.Replace(tapDirective().ReplaceAllString(description, "")))
	r.failed, r.isLastEmpty = 0, false
	if len(r.candidates) >= 2*maxTests {
		return
	}
	r.isLastEmpty = isOK && !own.hasSubtest
	r.candidates = append(r.candidates, Test{Name: shortName(strings.Join(slices.DeleteFunc(names, isEmpty), nesting)), Outcome: outcome})
	if r.isTAP {
		r.tellCount(len(r.candidates))
	}
	if outcome == TestFailed && len(r.outputs) < maxFailures {
		if r.outputs == nil {
			r.outputs = map[int]*excerpt{}
		}
		r.failed = len(r.candidates)
		r.outputs[r.failed-1] = new(excerpt)
	}
}

func isEmpty(text string) bool { return text == "" }

func (r *tapReader) close() {
	if !r.isTAP {
		return
	}
	for i, test := range r.candidates {
		r.add(test, r.outputs[i].String())
	}
}
