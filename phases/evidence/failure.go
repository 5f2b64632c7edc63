package evidence

import (
	"maps"
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// Symptoms are how a command has failed: a count for each line of its output that tells of a failure, by its digest.
type Symptoms map[spec.Digest]int

var (
	tellsOfFailure = spec.Pattern(`(?i)fail|error|panic|not ok|✗|✖|✕|×|●`)
	// Times, counts, addresses and line numbers differ from run to run.
	number = spec.Pattern(`0x[0-9a-f]+|\d+(\.\d+)? ?(ms|s)?`)
)

// SymptomsOf reads the output of a command that has failed. Where no line tells of a failure, all of them count.
func SymptomsOf(output string) Symptoms {
	telling, all := Symptoms{}, Symptoms{}
	for line := range strings.Lines(output) {
		digest := spec.DigestOf(strings.Join(strings.Fields(number().ReplaceAllString(line, "0")), " "))
		all[digest]++
		if tellsOfFailure().MatchString(line) {
			telling[digest]++
		}
	}
	if len(telling) == 0 {
		telling = all
	}
	if len(telling) > maxSymptoms {
		return Symptoms{spec.DigestOf(output): 1}
	}
	return telling
}

// symptomsNamed are those of a run whose failed tests are known by name.
func symptomsNamed(names []string) Symptoms {
	symptoms := Symptoms{}
	for _, name := range names {
		symptoms[spec.DigestOf(name)] = 1
	}
	if len(symptoms) > maxSymptoms {
		return Symptoms{symptoms.Digest(): 1}
	}
	return symptoms
}

const maxSymptoms = 2000

// AreAmong reports whether nothing fails now that did not fail earlier, as far as the output can tell.
func (s Symptoms) AreAmong(earlier Symptoms) bool {
	for line, count := range s {
		if count > earlier[line] {
			return false
		}
	}
	return true
}

// Digest changes when something else fails.
func (s Symptoms) Digest() spec.Digest { return spec.DigestOf(slices.Sorted(maps.Keys(s))...) }
