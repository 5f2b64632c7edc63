package phases

import (
	"slices"

	"specwatch/openspec"
	"specwatch/openspec/spec"
	"specwatch/phases/evidence"
)

// A verify report counts only for the specs and the code that it saw. .evidence.json says which those were.

// specsDigest identifies the change's deltas.
func (d *decider) specsDigest() spec.Digest {
	var digests []spec.Digest
	for _, n := range d.in.Graph.Nodes {
		if n.WritesDeltas() {
			digests = append(digests, d.artifacts[n.ID].digest)
		}
	}
	return spec.DigestOf(digests...)
}

// bindReport notes what a report that is new has seen, and who has written it.
func (d *decider) bindReport(verify Node, news News) {
	report, recorded := d.artifacts[verify.ID], d.in.Recorded.Report
	if len(report.files) == 0 {
		return
	}
	origin := evidence.Report{Text: report.digest, Specs: d.specsDigest(), Author: evidence.ByPerson}
	if d.covered.ByAgent {
		origin.Code = d.covered.Seen()
	}
	run := d.in.Local.Runs[verify.ID].Active
	isAgentsRun := run != nil && run.Worker.IsAgent()
	switch {
	case isAgentsRun && d.hasVerifierWritten:
		origin.Specs, origin.Code, origin.Author = run.Start.Specs, run.Start.Code, evidence.ByVerifier
	case news.Reported != nil && news.Reported.Phase == verify.ID:
	case isAgentsRun, recorded != nil && recorded.Text == report.digest:
		d.out.Evidence.Report = recorded
		return
	case d.in.Local.HasAgentInPlace() || d.in.Presences.Cover(report.modified):
		origin.Author = evidence.ByOtherAgent
	case d.haveSpecsChangedAfter(report):
		origin.Specs = ""
	case news.Reported == nil && recorded != nil:
		d.out.Local.ReportIsOld = false
	}
	d.out.Evidence.Report = &origin
}

// haveSpecsChangedAfter is for a report that no decision has seen: the specs have changed since the last one, and were saved after it.
func (d *decider) haveSpecsChangedAfter(report artifact) bool {
	return slices.ContainsFunc(d.in.Graph.Nodes, func(n Node) bool {
		before, now := d.in.Local.Sources[n.ID][n.ID], d.artifacts[n.ID]
		return n.WritesDeltas() && before != "" && before != now.digest && now.modified.After(report.modified)
	})
}

// whyReportIsStale says what has changed since the report was written, or gives "".
func (d *decider) whyReportIsStale() string {
	origin := d.out.Evidence.Report
	switch {
	case origin == nil:
		return ""
	case origin.Specs != d.specsDigest():
		return "the specs have"
	case d.in.Code.Trouble == "" && !origin.Code.Holds(d.covered):
		return "the code has"
	}
	return ""
}

// isReportsAuthor reports whether the change has a report, and who has written it.
func (d *decider) isReportsAuthor(author evidence.Author) bool {
	return d.out.Evidence.Report != nil && d.out.Evidence.Report.Author == author
}

func (d *decider) reportText() string { return d.in.Change.Files[openspec.VerifyReportFile].Text() }
