package resolver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"specwatch/openspec/spec"
	"specwatch/phases/evidence"
)

// The parts of a prompt that come from specwatch's own runs. Each is bounded, whatever the size of the project.

func (b Brief) failingTests() string {
	const mostExplained = 10
	var text strings.Builder
	for i, failure := range b.Job.Failures {
		text.WriteString("- " + failure.Name + "\n")
		if i < mostExplained && strings.TrimSpace(failure.Output) != "" {
			text.WriteString("\n" + spec.Fence("text", failure.Output) + "\n")
		}
	}
	return text.String()
}

func (b Brief) scenarios() string {
	var lines []string
	for _, s := range b.Job.Scenarios {
		if s.Text != "" { // any other is only a row of the last report
			lines = append(lines, s.Requirement+" | "+s.Name)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "Give each a row, under these titles:\n\n" + bullets(lines)
}

// testsThatRan puts first the tests that are new, and then those that the change's code names.
func (b Brief) testsThatRan() string {
	const most = 400
	isOld := map[evidence.Test]bool{}
	for _, test := range b.EarlierTests.Tests {
		isOld[evidence.Test{Group: test.Group, Name: test.Name}] = true
	}
	words := map[string]bool{}
	for _, word := range wordsOfCode(b.Diff) {
		words[word] = true
	}
	distance := make(map[evidence.Test]int, len(b.Tests.Tests))
	for _, test := range b.Tests.Tests {
		if isOld[evidence.Test{Group: test.Group, Name: test.Name}] {
			distance[test] += 2
		}
		if slices.ContainsFunc(wordsOfCode(ownName(test)), func(word string) bool { return !words[word] }) {
			distance[test]++
		}
	}
	tests := slices.SortedStableFunc(slices.Values(b.Tests.Tests), func(a, b evidence.Test) int { return cmp.Compare(distance[a], distance[b]) })
	var lines []string
	for _, test := range tests[:min(len(tests), most)] {
		line := "`" + test.Name + "`"
		if test.Outcome != evidence.TestPassed {
			line += " (" + string(test.Outcome) + ")"
		}
		lines = append(lines, line)
	}
	if len(tests) > most {
		lines = append(lines, fmt.Sprintf("and %d more, which you may cite by their names in the code", len(tests)-most))
	}
	return bullets(lines)
}

// ownName is the part of a test's name that stands in its source.
func ownName(test evidence.Test) string {
	name, _, _ := strings.Cut(test.Name, "[")
	if test.Language == evidence.Go {
		name, _, _ = strings.Cut(name, "/")
	}
	return name[strings.LastIndexAny(name, ">:")+1:]
}

func wordsOfCode(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// diff gives each file a share, so that a large one does not push out the rest.
func (b Brief) diff() string {
	const budget, leastShare, fileStart = 80 << 10, 400, "\ndiff --git "
	if b.Diff == "" {
		return ""
	}
	files := strings.Split("\n"+b.Diff, fileStart)[1:]
	share := budget
	if len(b.Diff) > budget {
		share = max(leastShare, budget/len(files))
	}
	var text strings.Builder
	for i, file := range files {
		if text.Len() > budget {
			fmt.Fprintf(&text, "\n[and %d more files]", len(files)-i)
			break
		}
		if len(file) > share {
			file = file[:max(0, strings.LastIndexByte(file[:share], '\n'))] + "\n[cut short; read the file]"
		}
		text.WriteString(fileStart + file)
	}
	return spec.Fence("diff", strings.ToValidUTF8(text.String(), "?"))
}
