package query

import (
	"cmp"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// Requirement is one requirement of a main spec or a delta. Text is its statement alone, as in the OpenSpec CLI.
type Requirement struct {
	Name      string     `json:"name"`
	Line      int        `json:"line"`
	Text      string     `json:"text"`
	Scenarios []Scenario `json:"scenarios"`
	// Whole has the heading and the scenarios too.
	Whole string `json:"-"`
}

// Scenario is one of its scenarios, and RawText the steps.
type Scenario struct {
	Name    string `json:"name"`
	RawText string `json:"rawText"`
}

func requirementOf(document *spec.Document, r spec.Requirement) Requirement {
	requirement := Requirement{
		Name: r.Name, Line: r.Line, Text: document.BodyOf(r.Block), Scenarios: []Scenario{},
		Whole: spec.Normalize(document.Text[r.Start:r.Last()]),
	}
	for _, part := range r.Parts {
		if part.Kind == spec.IsScenario {
			requirement.Scenarios = append(requirement.Scenarios, Scenario{part.Name, document.BodyOf(part)})
		}
	}
	return requirement
}

func requirementsOf(document *spec.Document) []Requirement {
	requirements := []Requirement{}
	for _, r := range document.Requirements {
		requirements = append(requirements, requirementOf(document, r))
	}
	return requirements
}

// Operation is one thing that a delta asks for, with the fields that the OpenSpec CLI gives it.
type Operation struct {
	Spec         merge.Domain  `json:"spec"`
	Operation    string        `json:"operation"`
	Description  string        `json:"description"`
	Requirement  *Requirement  `json:"requirement,omitempty"`
	Requirements []Requirement `json:"requirements,omitempty"`
	Rename       *Rename       `json:"rename,omitempty"`
	// Diff is what the merge does to a requirement that is modified.
	Diff string `json:"diff,omitempty"`
}

// Rename is a requirement's old name and its new one.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

var operationVerbs = map[spec.Op]string{spec.Added: "Add", spec.Modified: "Modify", spec.Removed: "Remove"}

func operationsOf(v *change.View) []Operation {
	operations := []Operation{}
	for _, source := range v.Change.Deltas {
		for _, delta := range source.Deltas() {
			for _, o := range delta.Operations {
				operations = append(operations, operationOf(source, delta, o, v.Decision.Merge.Effects))
			}
		}
	}
	return operations
}

func operationOf(source merge.Source, delta *spec.Delta, o spec.Operation, effects []merge.Effect) Operation {
	operation := Operation{Spec: source.Domain, Operation: strings.ToUpper(string(o.Op))}
	if i := slices.IndexFunc(effects, func(e merge.Effect) bool { return e.File == source.File && e.Line == o.Line }); i >= 0 {
		operation.Spec = effects[i].Domain
		if o.Op == spec.Modified {
			_, hunks, _ := strings.Cut(diffOf(source.File, effects[i].Before+"\n", effects[i].After+"\n").Unified, "\n@@")
			operation.Diff = strings.TrimSuffix(strings.TrimSuffix("@@"+hunks, "@@"), "\n")
		}
	}
	if o.Op == spec.Renamed {
		operation.Rename = &Rename{o.Name, o.To}
		operation.Description = `Rename requirement from "` + o.Name + `" to "` + o.To + `"`
		return operation
	}
	requirement := requirementOf(delta.Document, o.Requirement)
	operation.Requirement, operation.Requirements = &requirement, []Requirement{requirement}
	operation.Description = operationVerbs[o.Op] + " requirement: " + cmp.Or(requirement.Text, requirement.Name)
	return operation
}
