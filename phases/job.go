package phases

import (
	"fmt"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Job is the work that a phase needs now.
type Job struct {
	Node Node
	// Notes are a person's, from a revise box.
	Notes string
	// Problems are what is wrong with the last attempt.
	Problems diag.Problems
	// Tasks are the batch that apply is to do.
	Tasks spec.Tasks
	// Evidence is what the build and test commands gave.
	Evidence string
	// Commands is set where the job is to run those, not an agent; Checks is then what they are run for.
	Commands bool
	Checks   Digest

	start Start
}

// TaskLines lists the batch for a prompt.
func (j Job) TaskLines() []string {
	var lines []string
	for _, t := range j.Tasks {
		lines = append(lines, fmt.Sprintf("%s (line %d)", t.Text, t.Line))
	}
	return lines
}

// batch is how many tasks one run of apply is given, so that its context stays small.
const batch = 8

// JobFor is what a run of the phase would be given, as things stand.
func (d Decision) JobFor(n Node) Job {
	job := Job{Node: n, Problems: d.faults[n.ID]}
	for _, box := range d.Sheet.Boxes {
		if box.Ticked && box.Label == Revise.On(n.ID) {
			job.Notes = box.Note()
		}
	}
	if n.Kind >= Applying {
		job.Evidence = d.evidence
	}
	if n.Kind == Applying {
		open := d.Tasks.Open()
		job.Tasks = open[:min(len(open), batch)]
	}
	return job
}
