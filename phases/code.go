package phases

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// Code is a change's code as this clone finds it.
type Code struct {
	evidence.Code
	// Listed are the files that .evidence.json names, with the content that they have now.
	Listed []evidence.File
	// IsMissing is set where .evidence.json names code that this clone does not have.
	IsMissing bool
	// HasVanished is set where an agent's code was in the user's folder, and none of it is now.
	HasVanished bool
	// Trouble says why the files could not be listed.
	Trouble string
	// Edited is when one of the files was last saved, if that is known.
	Edited time.Time

	// Workspace is the project's root in the change's own workspace, while its code is there.
	Workspace string
	// Conflicts are the files that did not merge with the checkout, and Markers those that have conflict markers.
	Conflicts, Markers []string
	// LeftOut is what the workspace has that no commit can: files that are too large, and edits in other repositories.
	LeftOut               []string
	HasAgentSeenConflicts bool
	// KeptAt is where an earlier workspace with such work has been moved.
	KeptAt string
	// Unused are the files of the workspace's own openspec/ that a person has edited, to no effect.
	Unused []string

	// Neighbours are the other changes that have code in the user's folder.
	Neighbours []openspec.Name
}

// IsApart reports whether there is code in a workspace, which has yet to land.
func (c Code) IsApart() bool { return c.Workspace != "" && len(c.Files) > 0 }

// readCode decides which files an approval covers. In the user's folder, those are the ones that were listed when it
// was given, so that other work there does not void it. An agent's run is never other work.
func (d *decider) readCode(ended *Ending) {
	d.covered = d.in.Code.Code
	hasAgentWorked := ended != nil && ended.Phase == d.in.Graph.NodeOfKind(Applying).ID
	if d.in.Code.Place == evidence.InPlace && !hasAgentWorked {
		d.covered.Files = d.in.Code.Listed
		if !d.isCodeApproved() {
			d.covered.Files = d.in.Code.Files
		}
	}
}

// recordEvidence completes the new .evidence.json. The files are in it if an approval or the report rests on them.
func (d *decider) recordEvidence() {
	record := &d.out.Evidence
	isReportBound := record.Report != nil && record.Report.Code.Digest != ""
	if d.covered.ByAgent || isReportBound || slices.ContainsFunc(d.in.Graph.Nodes, d.hasSignOff) {
		record.Code = d.covered
	}
	for _, finding := range d.out.Findings {
		if finding.Waived {
			record.Waivers = append(record.Waivers, evidence.Waiver{ID: string(finding.ID), Text: finding.Text, Note: finding.Note})
		}
	}
}

func (d *decider) isCodeApproved() bool {
	for _, n := range d.in.Graph.Nodes {
		if n.WorksOnCode() && d.isApproved(n.ID, d.workContent(n)) {
			return true
		}
	}
	archive := d.in.Graph.NodeOfKind(Archiving)
	return d.covered.ByAgent && d.isApproved(archive.ID, d.archiveContent(archive))
}

// hasSignOff reports whether a person approves the result of a phase that works on the code.
func (d *decider) hasSignOff(n Node) bool {
	return n.WorksOnCode() && d.isGated(n.ID) || n.Kind == Applying && d.hasNoTasksToGoBy(n)
}

// workContent is what an approval of apply or verify is for.
func (d *decider) workContent(n Node) content { return d.withCode(d.upTo(n)) }

// withCode adds the change's code to some content. With no code, the digest stays as it is.
func (d *decider) withCode(c content) content {
	if len(d.covered.Files) == 0 {
		return c
	}
	c.digest = spec.DigestOf(c.digest, d.covered.Digest())
	c.edited = later(c.edited, d.in.Code.Edited)
	c.change = "the code or " + c.change
	return c
}

// withBranch adds where the code will land.
func (d *decider) withBranch(c content) content {
	if d.covered.Place == evidence.InWorkspace && len(d.covered.Files) > 0 {
		c.digest = spec.DigestOf(string(c.digest), d.covered.Branch)
		c.change = "the branch, " + c.change
	}
	return c
}

// codeDetails are the lines in which a gate shows the code.
func (d *decider) codeDetails() (lines []string) {
	const most = 50
	code := d.in.Code
	if len(code.Files) == 0 {
		if code.Workspace != "" {
			return []string{"No code changes."}
		}
		return nil
	}
	where := "in your folder"
	switch {
	case code.IsMissing:
		where = "which this clone does not have yet"
	case code.Workspace != "" && code.Branch != "":
		where = "to land on the branch " + diag.Quote(code.Branch)
	case code.Workspace != "":
		where = "to land on a detached HEAD"
	}
	lines = append(lines, fmt.Sprintf("Code, %s; specwatch diff %s --code shows it:", where, d.in.Change.Name))
	for _, file := range code.Files[:min(len(code.Files), most)] {
		lines = append(lines, "  "+file.String())
	}
	if len(code.Files) > most {
		lines = append(lines, "  "+andMore(len(code.Files)-most))
	}
	if len(code.Neighbours) > 0 {
		lines = append(lines, "These changes are under way in the same folder, and their code may be listed here too: "+SomeOf(code.Neighbours)+".")
	}
	return lines
}

// SomeOf names the first few of some files or changes.
func SomeOf[T ~string](items []T) string {
	const most = 8
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, string(item))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(names, ", ")
}

// warnOfEditsAfterReport says so where a person has gone on coding after the verification.
func (d *decider) warnOfEditsAfterReport(verify Node) {
	report := d.artifacts[verify.ID]
	isBound := d.out.Evidence.Report != nil && d.out.Evidence.Report.Code.Digest != ""
	if report.hasText && !isBound && d.in.Code.Place == evidence.InPlace && d.in.Code.Edited.After(report.modified) {
		warning := diag.Warning(diag.OldReport, 0, "the code has been edited since this was written", "Verify again if that matters.")
		d.out.Problems = append(d.out.Problems, warning.In(d.in.Change.Name.Path(openspec.VerifyReportFile)))
	}
}

func (d *decider) codeRevisionDigest(apply Node) spec.Digest {
	// The number of the round makes it the same in every clone.
	parts := []string{string(approvals.Revise), string(apply.ID)}
	if last := d.out.LastAnsweredRound(apply.ID); last.Number > 0 {
		parts = append(parts, strconv.Itoa(last.Number))
	}
	return d.out.Local.unusedDigest(spec.DigestOf(parts...))
}

// readCodeRevision reads the box that sends the code back. It stays ticked, with its
// notes, until a run has answered it.
func (d *decider) readCodeRevision(apply Node) reading {
	revise := d.readBox(apply.ID.Box(approvals.Revise), d.codeRevisionDigest(apply), anyTime)
	if len(revise.stale) > 0 && !revise.Ticked {
		revise.Remark, revise.Notes = "", nil
	}
	if !revise.Ticked && d.hasAgent(apply) && d.in.Isolation && !d.isolates(apply, false) {
		revise.Details = []string{"The code is in your folder, so the agent will work there."}
	}
	if revise.Ticked && revise.Note() == "" {
		revise.Details = []string{howToRevise}
	}
	return revise
}

// closeCodeRevision uses that box up, if it is ticked.
func (d *decider) closeCodeRevision(apply Node) {
	digest := d.codeRevisionDigest(apply)
	if _, isOpen := d.in.Local.findTick(apply.ID.Box(approvals.Revise), digest); isOpen {
		d.useUp(digest)
		d.closeRound(apply.ID)
		d.addEvent(Event{Phase: apply.ID, Text: "close the revision of " + string(apply.ID)})
	}
}
