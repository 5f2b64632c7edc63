package phases

import (
	"maps"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// FindingID names a finding. Those of scenarios are made from their titles.
type FindingID string

const (
	// BrokenBaseline is a set-up or build that fails before any agent has touched the code.
	BrokenBaseline FindingID = "baseline"
	// OldFailure is a test command that failed then already.
	OldFailure FindingID = "old-failure"
	// FailedLanding is a command that fails once the code is merged with the checkout.
	FailedLanding  FindingID = "landing"
	FailedCommands FindingID = "commands"
	FailedReport   FindingID = "report"
	OldReport      FindingID = "old-report"
	MoreScenarios  FindingID = "more-scenarios"
	MergeConflict  FindingID = "conflict"
	NotRecorded    FindingID = "not-recorded"
	MissingCode    FindingID = "missing-code"
	OutsideEdit    FindingID = "outside-edit"
)

// Finding is something that specwatch has seen for itself. It blocks until it is mended, or waived with a note.
type Finding struct {
	ID     FindingID `json:"id"`
	Text   string    `json:"text"`
	Waived bool      `json:"waived"`
	// Note is the reason that was given for the waiver.
	Note string `json:"-"`
	// Fix is how to mend it.
	Fix string `json:"-"`
}

// Box is the label of the finding's box.
func (id FindingID) Box() approvals.Label {
	return approvals.Label{Verb: approvals.Waive, Subject: string(id)}
}

// addFinding offers a finding's box, and reads it. A waiver holds only while the finding's text, and any other evidence, stay the same.
// Each phase adds its findings whether or not it is reached, since a box that is not offered loses its tick.
func (d *decider) addFinding(id FindingID, text, fix string, evidence ...spec.Digest) Finding {
	digest := spec.DigestOf(append(evidence, spec.DigestOf(string(id), text))...)
	waive := d.readBox(id.Box(), digest, anyTime)
	if len(waive.stale) > 0 && !waive.Ticked {
		d.addNotice(notice{diag.Quote(id.Box().String()) + " was ticked for other evidence", "Read the finding, and tick again."})
	}
	finding := Finding{ID: id, Text: text, Waived: waive.Ticked && waive.Note() != "", Note: waive.Note(), Fix: fix}
	waive.Asks = "Finding: " + text + "."
	if !finding.Waived {
		waive.Details = []string{strings.TrimSpace(fix + " To let it pass, tick this and say why on an indented line here.")}
	}
	d.findingBoxes = append(d.findingBoxes, waive.Box)
	d.out.Findings = append(d.out.Findings, finding)
	return finding
}

func (f Finding) problem() diag.Problem {
	return diag.Error(diag.Finding, 0, f.Text, f.Fix+f.ID.howToWaive())
}

func (id FindingID) howToWaive() string {
	return " To let it pass, tick " + diag.Quote(id.Box().String()) + " with a note."
}

// blocks reports whether a finding stands in the way, and if so makes it an obstacle. --force waives it.
func (d *decider) blocks(f Finding, reached bool) bool {
	switch {
	case f.ID == "" || f.Waived:
		return false
	case d.force:
		d.out.Waived = append(d.out.Waived, string(f.ID)+": "+f.Text)
		return false
	}
	d.waitOnceReached(reached, "mend or waive the finding "+string(f.ID), f.problem())
	if reached {
		d.out.Problems = append(d.out.Problems, f.problem())
	}
	return true
}

// findMissingCode and the functions after it give the zero Finding where there is nothing to find.
func (d *decider) findMissingCode() Finding {
	if !d.in.Code.IsMissing {
		return Finding{}
	}
	fix := "Go on in the clone that has it, or run specwatch land there, and pull. If it landed here and git has undone that, " +
		"run specwatch restore " + string(d.in.Change.Name) + ". If the change has been renamed, give it its old name."
	return d.addFinding(MissingCode, "this clone does not have the change's code yet", fix, d.covered.Digest())
}

func (d *decider) findVanishedCode() Finding {
	if !d.in.Code.HasVanished {
		return Finding{}
	}
	fix := "Switch to the branch that has it, or pull it. If it had landed, specwatch restore " + string(d.in.Change.Name) + " brings it back."
	return d.addFinding(MissingCode, "the change's code is no longer in your folder", fix)
}

func (d *decider) findLeftOut() Finding {
	code := d.in.Code
	if len(code.LeftOut) == 0 && code.KeptAt != "" {
		return d.addFinding(NotRecorded, "an earlier workspace had work that cannot land", "It is kept in "+code.KeptAt+".")
	}
	if len(code.LeftOut) == 0 {
		return Finding{}
	}
	text := "the workspace has work that cannot land, since it is in a submodule or another repository, or is a file over 32 MiB: "
	return d.addFinding(NotRecorded, text+SomeOf(code.LeftOut), "Move it out of "+code.Workspace+", or have git ignore it.")
}

func (d *decider) findOutsideEdits() Finding {
	edits := d.out.Local.OutsideEdits
	if len(edits) == 0 {
		return Finding{}
	}
	files := slices.Sorted(maps.Keys(edits))
	text := "files that are not this change's were edited while its agent was working in your folder: " + SomeOf(files)
	count := spec.DigestOf(append(files, string(d.out.Local.LastOutsideEdit))...)
	return d.addFinding(OutsideEdit, text, "specwatch log shows the edits. Undo those that are the agent's.", count)
}
