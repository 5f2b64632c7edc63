package evidence

import (
	"bufio"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

func collect(text string) *Collector {
	c := &Collector{Root: "/shop"}
	c.ReadFile("results", strings.NewReader(text))
	return c
}

func listed(results Results) string {
	var lines []string
	for _, test := range results.Tests {
		lines = append(lines, test.String()+": "+string(test.Outcome))
	}
	return strings.Join(lines, "\n")
}

var resultCases = []struct {
	name, text, want string
	// output is part of the first failure's.
	output    string
	isPartial bool
}{
	{
		name: "go -json, where a parent's subtests are all skipped",
		text: `{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"run","Package":"p","Test":"TestA/x"}
{"Action":"skip","Package":"p","Test":"TestA/x"}
{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"run","Package":"p","Test":"TestB"}
{"Action":"output","Package":"p","Test":"TestB","Output":"wanted 7\n"}
{"Action":"fail","Package":"p","Test":"TestB"}
{"Action":"fail","Package":"p"}`,
		want: "p > TestA: skipped\np > TestA/x: skipped\np > TestB: failed", output: "wanted 7",
	},
	{
		name: "go -json, cut off by a panic",
		text: `{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestA","Output":"panic: oh\n"}
{"Action":"fail","Package":"p"}`,
		want: "p > TestA: failed", output: "panic: oh",
	},
	{
		name: "go -v with CRLF and colours, where a test fails once in two",
		text: "=== RUN   TestA\r\n    a_test.go:3: no\r\n\x1b[31m--- FAIL: TestA (0.00s)\x1b[0m\r\n=== RUN   TestA\r\n--- PASS: TestA (0.00s)\r\nFAIL\tp\t0.1s\r\n",
		want: "p > TestA: failed", output: "a_test.go:3: no",
	},
	{
		name: "go without -v lists only its failures",
		text: "--- FAIL: TestA (0.00s)\n    a_test.go:3: no\nFAIL\nFAIL\tp\t0.1s\n",
		want: "p > TestA: failed", output: "a_test.go:3: no", isPartial: true,
	},
	{
		name: "cargo",
		text: "running 4 tests\ntest a::b - should panic ... ok\ntest c ... ignored, slow\ntest d ... FAILED\ntest src/lib.rs - f (line 3) ... ok\n\n" +
			"failures:\n\n---- d stdout ----\ntest x ... ok\nboom\n\nfailures:\n    d\n",
		want: "a::b: passed\nc: skipped\nd: failed\nsrc/lib.rs - f (line 3): passed", output: "boom",
	},
	{name: "cargo --quiet", text: "running 2 tests\n..\ntest result: ok.\n", isPartial: true},
	{
		name: "TAP",
		text: "TAP version 13\n# Subtest: a\n    # Subtest: b \\# c\n    not ok 1 - b \\# c\n      ---\n      error: boom\n    1..1\nnot ok 1 - a\nok 2 - d # SKIP\n1..2\n",
		want: "a > b # c: failed\na: failed\nd: skipped", output: "error: boom",
	},
	{name: "an empty describe", text: "TAP version 13\n# Subtest: a\nok 1 - a\n  ---\n  type: 'suite'\n", want: "a: skipped"},
	{name: "lines that only look like TAP", text: "ok 1 thing was done\n", isPartial: true},
	{
		name: "node:test's JUnit",
		text: `<testsuites><testcase name="say &amp;quot;hi&amp;quot;" classname="test"/>` +
			`<testsuite name="a"><testcase name="b" classname="test"><skipped/></testcase></testsuite></testsuites>`,
		want: "say \"hi\": passed\na > b: skipped",
	},
	{
		name: "Surefire, with a mark, colours and a test that passed on its second try",
		text: "\ufeff<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><testsuite name=\"a.BTest\"><testcase name=\"c\" classname=\"a.BTest\"><flakyFailure/></testcase>" +
			"<testcase name=\"d(int)[1]\" classname=\"a.BTest\"><error message=\"no\"><![CDATA[\x1b[1m<boom>]]></error></testcase></testsuite>",
		want: "a.BTest > c: passed\na.BTest > d(int)[1]: failed", output: "<boom>",
	},
	{name: "JUnit that is cut short", text: `<testsuite><testcase name="a"/><testcase name="b"><fail`, want: "a: passed", isPartial: true},
	{
		name: "jest",
		text: `{"numTotalTests":2,"testResults":[{"assertionResults":[{"ancestorTitles":["a"],"title":"b","status":"pending"},` +
			`{"ancestorTitles":[],"title":"c","status":"failed","failureMessages":["boom"]}],"name":"/shop/x.test.js","status":"failed"}]}`,
		want: "x.test.js > a > b: skipped\nx.test.js > c: failed", output: "boom",
	},
	{name: "other JSON", text: `{"testResults": 3}`, isPartial: true},
}

func TestResultsAreRead(t *testing.T) {
	for _, tt := range resultCases {
		t.Run(tt.name, func(t *testing.T) {
			c := collect(tt.text)
			if got := listed(c.Results()); got != tt.want || c.Results().IsPartial != tt.isPartial {
				t.Errorf("partial: %v, with the notes %q and:\n%s", c.Results().IsPartial, c.Notes, got)
			}
			if tt.output != "" && !strings.Contains(c.Failures()[0].Output, tt.output) {
				t.Errorf("the failures are %q", c.Failures())
			}
		})
	}
}

func TestAPackageThatDoesNotBuildIsAFailureWithNoTest(t *testing.T) {
	c := collect(`{"ImportPath":"p [p.test]","Action":"build-output","Output":"a.go:3: undefined: x\n"}
{"Action":"fail","Package":"p","FailedBuild":"p [p.test]"}`)
	if failures := c.Failures(); len(failures) != 1 || failures[0] != (Failure{"p", "a.go:3: undefined: x"}) || len(c.Results().Tests) > 0 {
		t.Errorf("the failures are %q", failures)
	}
}

func TestARunWithNoTestsIsAResult(t *testing.T) {
	for text, want := range map[string]State{`{"Action":"skip","Package":"p"}`: Missing, `{"Action":"fail","Package":"p"}`: Failed, "Done.": Manual} {
		if got := IndexOf(collect(text).Results()).Recheck([]string{"TestA"}); got.State != want {
			t.Errorf("%s gives %+v", text, got)
		}
	}
}

func TestTestsThatAreGoneOrSkippedAreLost(t *testing.T) {
	before := collect("1..4\nok 1 a\nok 2 b\nok 3 c\nok 4 d # skip\n").Results()
	if lost := collect("1..2\nnot ok 1 a\nok 2 b # skip\n").Results().LostSince(before); fmt.Sprint(lost) != "[b c]" {
		t.Errorf("lost: %v", lost)
	}
}

func FuzzResults(f *testing.F) {
	for _, tt := range resultCases {
		f.Add(tt.text, uint8(7))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		for _, test := range collect(text).Results().Tests {
			if test.Name == "" || !utf8.ValidString(test.String()) || test.Outcome == "" || strings.Contains(test.String(), "\n") {
				t.Errorf("read %+v", test)
			}
		}
		// How the output is cut into writes makes no difference.
		inPieces := func(size int) string {
			var c Collector
			output := c.Output()
			for rest := text; rest != ""; rest = rest[min(size, len(rest)):] {
				_, _ = io.WriteString(output, rest[:min(size, len(rest))])
			}
			output.Close()
			return listed(c.Results())
		}
		if whole, cut := inPieces(len(text)), inPieces(int(size)+1); whole != cut {
			t.Errorf("whole:\n%s\nin pieces:\n%s", whole, cut)
		}
	})
}

func TestALargeRunIsReadInLittleMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	// A tenth of the 100,000 tests and 200 MB that have to fit in 100 MB. Each prints 2 KB, and fails.
	const tests, limit = 10_000, 10 << 20
	for name, form := range largeRuns {
		t.Run(name, func(t *testing.T) {
			if held := heldWhileReading(t, form, tests); held > limit {
				t.Errorf("%d MB were held", held>>20)
			}
		})
	}
}

func BenchmarkLargeRun(b *testing.B) {
	for name, form := range largeRuns {
		b.Run(name, func(b *testing.B) {
			var held int64
			for b.Loop() {
				held = heldWhileReading(b, form, 100_000)
			}
			b.ReportMetric(float64(held>>20), "MB-held")
		})
	}
}

// largeRuns are the start of a run, each test with its number and output, and the end.
var largeRuns = map[string][3]string{
	"go": {"", `{"Action":"run","Package":"p","Test":"TestN%[1]d"}` + "\n" + `{"Action":"output","Package":"p","Test":"TestN%[1]d","Output":"%[2]s"}` + "\n" +
		`{"Action":"fail","Package":"p","Test":"TestN%[1]d"}` + "\n"},
	"cargo": {"running 1 test\n", "test n%d ... %s\nFAILED\n"},
	"tap":   {"TAP version 13\n", "not ok - n%d\n  %s\n"},
	"junit": {"<testsuite>", `<testcase name="n%d"><failure>%s</failure></testcase>`, "</testsuite>"},
	"jest":  {`{"testResults":[{"assertionResults":[`, `{"title":"n%d","status":"failed","failureMessages":["%s"]},`, `{}]}]}`},
}

// heldWhileReading is the most memory that is in use at ten points of a run.
func heldWhileReading(tb testing.TB, form [3]string, tests int) (most int64) {
	inUse := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, output := inUse(), strings.Repeat("x", 2000)
	reader, writer := io.Pipe()
	go func() {
		buffered := bufio.NewWriter(writer)
		fmt.Fprint(buffered, form[0])
		for i := range tests {
			fmt.Fprintf(buffered, form[1], i, output)
			if (i+1)%(tests/10) == 0 {
				most = max(most, inUse()-before)
			}
		}
		fmt.Fprint(buffered, form[2])
		writer.CloseWithError(buffered.Flush())
	}()
	var c Collector
	c.ReadFile("results", reader)
	if _, err := io.Copy(io.Discard, reader); err != nil || len(c.Results().Tests) != tests {
		tb.Errorf("%d tests were read: %q, %v", len(c.Results().Tests), c.Notes, err)
	}
	return most
}
