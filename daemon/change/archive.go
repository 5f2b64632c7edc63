package change

import (
	"context"
	"slices"
	"strings"
	"time"

	"specwatch/daemon/workspace"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// archive writes the merge that the decision has worked out, and moves the change's folder,
// in one transaction. The code lands in the same one, if there is a plan for that.
func (r *Reader) archive(ctx context.Context, v *View, plan *workspace.Plan) (Result, error) {
	if r.Tree.Exists(openspec.ArchiveClaimFile) {
		const message, fix = "the OpenSpec CLI is archiving a change, or was cut off while it did", "Wait for it. If it has ended, check the specs and delete this file."
		return Result{}, diag.Error(diag.AlreadyRunning, 0, message, fix).In(openspec.ArchiveClaimFile)
	}
	tx, err := r.planArchive(ctx, v, plan, time.Now())
	if err != nil {
		return Result{}, err
	}
	contents := r.unignoredContents(ctx, v)
	isUnignored := r.unignoredIn(ctx, tx.From, tx.From, tx.To)

	w, err := r.beginWriteOn(ctx, v)
	if err != nil {
		return Result{}, err
	}
	defer w.end()
	if err := w.expectSameFiles(v); err != nil {
		return Result{}, err
	}
	// The history first gets the change and the specs as they are, which is what unarchive goes back to.
	before, err := w.recordChange(v, contents, v.eventsInFile(), specWrites(tx)...)
	if err != nil {
		return Result{}, err
	}
	if err := w.runTransaction(tx, isUnignored, v.Decision.Local.Landing); err != nil {
		return Result{}, err
	}

	result := Result{
		Events:     v.eventTexts(),
		ArchivedTo: tx.To,
		Merged:     v.Decision.Merge.Effects,
		Warnings:   slices.Concat(v.Decision.Invalid, r.landingWarnings(plan)),
		HookEvents: []HookEvent{{Hook: openspec.OnArchive, Phase: phases.Archive}},
	}
	if plan != nil {
		result.Landed = plan.Code.Paths()
	}
	if len(result.Events) == 0 {
		result.Events = before.events
	}
	for _, waiver := range v.Decision.Waived {
		result.Warnings = append(result.Warnings, diag.Warning(diag.Waived, 0, "waived: "+strings.TrimSuffix(waiver, "."), ""))
	}
	result.Effects = slices.Concat(w.moveEffects(tx), r.hookEffects(result.HookEvents, tx.To))
	if v.Record.Exists() {
		result.Effects = append(result.Effects, SweepWorkspaces{})
	}
	return result, nil
}

// planArchive lists the archive's writes, in the order in which they are safe to make.
func (r *Reader) planArchive(ctx context.Context, v *View, plan *workspace.Plan, now time.Time) (openspec.Transaction, error) {
	name := v.Change.Name
	tx := openspec.Transaction{Change: name, From: name.Dir(), To: r.Tree.ArchiveFolder(name, now), Summary: v.archiveSummary()}
	merged := v.Decision.Merge.MovedTo(tx.To)
	if plan != nil {
		tx.Landing, v.Decision.Evidence.Code = &plan.Landing, plan.Code
	}

	// The other changes' bases must be on disk before the texts that they hold are gone.
	tx.Writes = r.neighboursBases(ctx, v)
	for _, rewrite := range merged.Rewrites {
		tx.Writes = append(tx.Writes, r.Specs.Load(rewrite.Domain).Becomes(rewrite.After))
	}

	v.Decision.Approvals.Next, v.Decision.Approvals.Messages = "nothing; this change is archived.", nil
	tx.Writes = append(tx.Writes, v.generatedWrites()...)

	// Another tool's report of that name stays above ours.
	theirs := v.Change.Files[openspec.ArchiveReportFile]
	report := strings.TrimLeft(spec.Normalize(theirs.Text())+"\n\n", "\n") + r.archiveReport(ctx, v, plan, now)
	tx.Writes = append(tx.Writes, openspec.Write{
		Path: name.Path(openspec.ArchiveReportFile), Before: theirs.Data, After: encodeLike(report, theirs),
	})

	oldReceipt, err := r.Tree.Read(name.Path(openspec.ReceiptFile), disk.MaxAttachment)
	if err != nil {
		return tx, err
	}
	receipt := openspec.Receipt{Change: name, ArchivedAt: now.Truncate(time.Millisecond), Specs: merged.Receipt()}
	if v.Decision.IsMergeWaived {
		receipt.Accepted = merge.SubjectsOf(v.Change.Deltas)
	}
	tx.Writes = append(tx.Writes, openspec.Write{
		Path: name.Path(openspec.ReceiptFile), Before: oldReceipt.Data, After: receipt.Encode(),
	})

	ignoreRules, err := r.KeepIgnored(ctx, tx.From, tx.To)
	tx.Writes = append(tx.Writes, ignoreRules...)
	return tx, err
}

// neighboursBases records, for each other change that names the same requirements,
// what it was written against. That is how parallel changes work with no daemon.
func (r *Reader) neighboursBases(ctx context.Context, v *View) (writes []openspec.Write) {
	effects := v.Decision.Merge.Effects
	for _, other := range r.neighbours(ctx, v, allArchives) {
		file := other.Change.Name.Path(openspec.BaseFile)
		base := other.Decision.Merge.Base.Following(effects)
		if slices.Equal(base, other.recordedBase) || !base.Concerns(effects) || other.hasProblemIn(file) {
			continue
		}
		before := other.Change.Files[openspec.BaseFile].Data
		writes = append(writes, openspec.Write{Path: file, Before: before, After: openspec.EncodeBase(base)})
	}
	return writes
}

func (v *View) eventTexts() (texts []string) {
	for _, event := range v.Decision.Events {
		texts = append(texts, event.Text)
	}
	return texts
}

// archiveSummary is the body of the archive's commit.
func (v *View) archiveSummary() string {
	lines := v.eventTexts()
	for _, effect := range v.Decision.Merge.Effects {
		lines = append(lines, effect.String())
	}
	for _, waiver := range v.Decision.Waived {
		lines = append(lines, "waived: "+waiver)
	}
	return strings.Join(lines, "\n")
}

// eventsInFile are the new ticks that approvals.md has already, as opposed to those that a request adds.
func (v *View) eventsInFile() []phases.Event {
	ticks := v.Approvals.Ticks()
	return slices.DeleteFunc(slices.Clone(v.Decision.Events), func(event phases.Event) bool {
		return !slices.ContainsFunc(ticks, func(tick approvals.Tick) bool { return tick.Label == event.Box })
	})
}

// holdBackArchive is for a change that has to be archived, and cannot be. Where only the build
// and test commands are in the way, the result asks for their run or for a wait. Else it is refused.
func (r *Reader) holdBackArchive(ctx context.Context, v *View, in Input) (Result, error) {
	const pollInterval = 50 * time.Millisecond
	obstacles := v.Decision.Obstacles
	onlyWaits := phases.OnlyWaiting(obstacles)
	switch {
	case onlyWaits && v.areCommandsDue():
		// The request's ticks are on the record from here on.
		result, err := r.persist(ctx, v)
		result.Obstacles, result.RequeueAfter = obstacles, pollInterval
		for i, effect := range result.Effects {
			if start, isStart := effect.(StartRun); isStart && start.RunsCommands {
				start.ForArchive = withoutTicks(in.Request)
				result.Effects[i] = start
			}
		}
		return result, err
	case in.Ended != nil:
		// How the commands ended is saved, and its hooks run, whatever comes of the archive.
		result, err := r.persist(ctx, v)
		result.Obstacles = obstacles
		return result, err
	case onlyWaits && v.areCommandsRunning():
		return Result{Obstacles: obstacles, RequeueAfter: pollInterval}, nil
	}
	return Result{}, r.refuse(ctx, v, obstacles)
}

func (v *View) areCommandsDue() bool {
	return slices.ContainsFunc(v.Decision.Jobs, func(job phases.Job) bool { return job.RunsCommands && job.Purpose != phases.ForBaseline })
}

func (v *View) areCommandsRunning() bool {
	for _, run := range v.Decision.Local.Runs {
		if run.Active != nil && run.Active.Worker.IsCommands() && run.Active.Purpose != phases.ForBaseline {
			return true
		}
	}
	return false
}
