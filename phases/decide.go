// Package phases decides where a change stands and what happens next. It is a
// pure function from a snapshot of the change to a decision, which includes
// the new text of approvals.md. It does no I/O and has no clock.
//
// Decide goes through the phases in order. planning.go, apply.go, verify.go and
// archive.go have the rule for each kind, boxes.go reads the ticks, and
// delegate.go hands a phase that is ready to a child process. code.go, baseline.go,
// land.go and findings.go have what concerns the change's code, and verification.go,
// report.go and scenarios.go its evidence. questions.go, permission.go and
// rounds.go have what agents and people say to each other.
package phases

import (
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// Decide works out a change's state from its files, its local state and what has just happened.
func Decide(snapshot Snapshot, news News) Decision {
	d := newDecider(snapshot)
	news = d.openApprovals(news)
	d.out.IsFrozen = d.sheet.asksFrozen
	d.readTasks()
	if news.Request.SkipSpecs {
		d.waiveMerge()
	} else {
		d.mergeDeltas(news.Request.Answer)
	}
	d.readArtifacts()
	d.validate()
	d.readQuestions()
	d.out.Evidence.Rounds = slices.Clone(d.in.Recorded.Rounds)
	if news.Requested != nil {
		d.takePermissionRequest(*news.Requested)
	}
	if news.Ended != nil {
		d.concludeRun(*news.Ended)
	}
	if news.Reported != nil {
		d.takeSubAgentResult(*news.Reported)
	}
	d.readCode(news.Ended)
	d.bindReport(d.in.Graph.NodeOfKind(Verifying), news)
	d.decidePhases()
	d.recordQuestions()
	d.noteReportFailure()
	for _, box := range slices.Concat(d.findingBoxes, d.answerBoxes) {
		d.offer(box)
	}
	d.explainUnusedTicks()
	d.refuseUnservedAsks()
	d.recordTicks()
	d.showAsides()
	d.recordEvidence()
	d.writeMessages()
	return d.out
}

// decider is a decision in the making.
type decider struct {
	in  Snapshot
	out Decision
	// sheet is approvals.md as it was found, with the ticks that the request adds.
	sheet sheet
	// force is set where open tasks and a failed verification are waived.
	force bool

	artifacts    map[ID]artifact
	taskProblems diag.Problems
	// covered is the code that an approval is for.
	covered evidence.Code
	found   verificationFindings
	// shownToAgent has, for an artifact that has just come from a workspace, the digests of the earlier ones as they were there.
	shownToAgent map[ID]map[ID]spec.Digest
	// These are set by one phase's rule, for the later ones.
	awaitsPersonsTasks, hasConflict, hasShownCode, isTableDue, isLandingDue, hasNewApproval bool
	// hasVerifierWritten is set where the run that has just ended has written the report.
	hasVerifierWritten bool
	// passed has the phases that are over, as is everything before them.
	passed map[ID]bool

	// These become the lines of approvals.md that are no box.
	nextActions []string
	holds       map[ID]hold
	notices     []notice
	// findingBoxes and answerBoxes are shown after all the others.
	findingBoxes, answerBoxes []approvals.Box
}

func newDecider(snapshot Snapshot) *decider {
	d := &decider{in: snapshot, artifacts: map[ID]artifact{}, passed: map[ID]bool{}, holds: map[ID]hold{}}
	d.out = Decision{Local: snapshot.Local.forNextDecision(), gates: snapshot.Gates, ownStates: map[ID]State{}, toFix: map[ID]diag.Problems{}}
	return d
}

// openApprovals reads approvals.md. It gives the news without the request, if that cannot be met.
func (d *decider) openApprovals(news News) News {
	text := d.in.Change.Files[openspec.ApprovalsFile].Text()
	if faults := d.approvalsFaults(); len(faults) > 0 {
		// In a file that is in conflict or cannot be read, no tick counts and none can be added.
		// A run can still be stopped, since that needs no line in the file.
		stops := slices.DeleteFunc(slices.Clone(news.Request.Ticks), func(ask Ask) bool { return ask.Verb != approvals.Stop })
		if len(stops) < len(news.Request.Ticks) {
			d.out.Refusals = faults
		}
		text, news.Request, d.in.Local.Ticks = "", Request{Ticks: stops}, nil
		d.addNextAction("mend " + openspec.ApprovalsFile)
	}
	d.force = news.Request.Force
	d.sheet = newSheet(approvals.Parse(text), d.in, news)
	found := d.sheet.found
	d.out.Approvals = approvals.File{Title: string(d.in.Change.Name), Above: found.Above, Below: slices.Clone(found.Below)}
	d.readMessages()
	return news
}

// approvalsFaults are the errors of approvals.md itself.
func (d *decider) approvalsFaults() diag.Problems {
	file := d.in.Change.Name.Path(openspec.ApprovalsFile)
	return slices.DeleteFunc(d.in.Change.Problems.Errors(), func(p diag.Problem) bool { return p.File != file })
}

// validate gathers what is wrong with the files themselves, the errors first.
func (d *decider) validate() {
	all := slices.Concat(d.in.Problems, d.in.Change.Problems, d.out.Merge.Findings())
	_, hasIdea := d.in.Change.Files[openspec.IdeaFile]
	for _, n := range d.in.Graph.Nodes {
		problems := d.artifacts[n.ID].problems
		if n.Kind != Planning {
			problems = slices.DeleteFunc(slices.Clone(problems), func(p diag.Problem) bool { return p.Code != diag.ConflictMarker })
		}
		all = append(all, problems...)
		if n.Essential && !hasIdea && !d.artifacts[n.ID].exists() {
			missing := diag.Warning(diag.Empty, 0, "the file is missing", "Write it.")
			all = append(all, missing.In(d.in.Change.Name.Path(n.Output())))
		}
	}
	seen := make(map[diag.Problem]bool, len(all))
	for _, p := range all {
		if !seen[p] {
			seen[p] = true
			d.out.Invalid = append(d.out.Invalid, p)
		}
	}
	slices.SortStableFunc(d.out.Invalid, func(a, b diag.Problem) int { return strings.Compare(string(a.Level), string(b.Level)) })
	d.out.Problems = slices.Concat(d.out.Invalid, d.out.Problems)
}

func (d *decider) decidePhases() {
	fastForward := d.readBox(approvals.Label{Verb: approvals.FastForward}, spec.DigestOf(approvals.FastForward), anyTime)
	for _, n := range d.in.Graph.Nodes {
		if n.Kind == Applying {
			// The box stands after those of the plan, for as long as there is something for it to approve.
			hasOpenPlan := slices.ContainsFunc(d.out.Phases, func(p Phase) bool { return !p.State.IsOver() })
			d.offerIf(fastForward.Ticked || hasOpenPlan, fastForward.Box)
		}
		// A phase is reached once all that it needs is over.
		reached := !slices.ContainsFunc(n.Needs, func(id ID) bool { return !d.passed[id] })
		earlierActions := len(d.nextActions)
		state := d.stateByFiles(n, reached, fastForward.Ticked)
		reached = reached || d.isLandingDue || d.out.Land // the code can land without the archive
		state = d.awaitAnswers(n, state, reached, earlierActions)
		state = d.delegate(n, state, reached, earlierActions)
		d.passed[n.ID], d.out.ownStates[n.ID] = reached && state.IsOver(), state
		if !reached && state != Skipped && state != Running {
			state = Blocked
		}
		d.out.Phases = append(d.out.Phases, Phase{n.ID, state})
	}
}

// stateByFiles applies the rule for a phase's kind, which knows nothing of runs.
func (d *decider) stateByFiles(n Node, reached, fastForward bool) State {
	switch n.Kind {
	case Exploring:
		return d.explore(n)
	case Planning:
		return d.plan(n, reached, fastForward)
	case Applying:
		return d.apply(n, reached)
	case Verifying:
		return d.verify(n, reached)
	default:
		return d.archive(n, reached)
	}
}

func (d *decider) isGated(id ID) bool { return slices.Contains(d.in.Gates, id) }

// addNextAction adds to the Next line of approvals.md.
func (d *decider) addNextAction(action string) {
	if !slices.Contains(d.nextActions, action) {
		d.nextActions = append(d.nextActions, action)
	}
}

// addObstacles notes what keeps the change from the archive.
func (d *decider) addObstacles(obstacles ...diag.Problem) {
	for _, p := range obstacles {
		p.Level = diag.ErrorLevel
		if !slices.Contains(d.out.Obstacles, p) {
			d.out.Obstacles = append(d.out.Obstacles, p)
		}
	}
}

// waitFor notes an action that has to be taken, and the obstacles that stand until it is.
func (d *decider) waitFor(action string, obstacles ...diag.Problem) {
	d.waitOnceReached(true, action, obstacles...)
}

// waitOnceReached is waitFor for an action that is not worth naming before its phase is reached.
func (d *decider) waitOnceReached(reached bool, action string, obstacles ...diag.Problem) {
	if reached {
		d.addNextAction(action)
	}
	d.addObstacles(obstacles...)
}

func (d *decider) addEvent(event Event) { d.out.Events = append(d.out.Events, event) }

// errorIn is an error in a file of the change.
func (d *decider) errorIn(file string, line int, code diag.Code, message, fix string) diag.Problem {
	return diag.Error(code, line, message, fix).In(d.in.Change.Name.Path(file))
}

// errorAtBox is an error at a box of approvals.md.
func (d *decider) errorAtBox(label approvals.Label, code diag.Code, message, fix string) diag.Problem {
	return d.errorIn(openspec.ApprovalsFile, d.sheet.found.LineOf(label), code, message, fix)
}
