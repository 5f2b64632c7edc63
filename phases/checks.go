package phases

import (
	"specwatch/openspec/spec"
	"specwatch/phases/evidence"
)

// Checks is a run of the build and test commands.
type Checks struct {
	// Subject identifies the commands and the artifacts.
	Subject spec.Digest `json:"for"`
	// Tree is the code that they ran on, where that was in a workspace. Code is the content
	// of the user's folder where they ran there, and Saw an agent's code in it.
	Tree string        `json:"tree,omitempty"`
	Code spec.Digest   `json:"code"`
	Saw  evidence.Seen `json:"saw,omitzero"`
	// Written are the files of the user's folder that changed meanwhile.
	Written []string `json:"written,omitempty"`

	// Failure is "" where they passed.
	Failure  string            `json:"failure,omitempty"`
	Symptoms evidence.Symptoms `json:"symptoms,omitempty"`
	// AreFailuresNamed is set where the symptoms are the tests that failed, and not just lines of output.
	AreFailuresNamed bool   `json:"named,omitempty"`
	Output           string `json:"evidence"`

	// Results is the ID of the tests that ran, and Notes say what could not be read of them.
	Results  spec.Digest        `json:"results,omitempty"`
	Notes    []string           `json:"notes,omitempty"`
	Failures []evidence.Failure `json:"failures,omitempty"`
	// LostTests ran at the baseline, and are now gone or skipped.
	LostTests []string `json:"lost,omitempty"`
}

// failsOnlyAs reports whether a run has failed, and shows nothing that an earlier one did not.
func (c Checks) failsOnlyAs(earlier Checks) bool {
	return c.Failure != "" && c.Failure == earlier.Failure && c.Symptoms.AreAmong(earlier.Symptoms)
}

// describeFailure names the command that failed, and the tests.
func (c Checks) describeFailure() string {
	if len(c.Failures) == 0 {
		return c.Failure
	}
	return c.Failure + ", with " + SomeOf(c.FailingTests()) + " failing"
}

// remarks are what a person should know of a run that has not held the change up.
func (c Checks) remarks(failsAsBefore bool) (lines []string) {
	add := func(text string, items []string) {
		if len(items) > 0 {
			lines = append(lines, text+": "+SomeOf(items)+".")
		}
	}
	if failsAsBefore {
		add("These tests failed before the change, and still do", c.FailingTests())
	} else {
		add("These tests fail", c.FailingTests())
	}
	add("These tests ran before the change, and are now gone or skipped", c.LostTests)
	add("These files were written while the commands ran, and are taken for their output", c.Written)
	for _, note := range c.Notes {
		lines = append(lines, "Test results: "+note+".")
	}
	return lines
}

// FailingTests names the first that have failed.
func (c Checks) FailingTests() (names []string) {
	for _, failure := range c.Failures {
		names = append(names, failure.Name)
	}
	return names
}
