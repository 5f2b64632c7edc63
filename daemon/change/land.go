package change

import (
	"context"
	"slices"
	"strings"

	"specwatch/daemon/workspace"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// conclude carries out a decision to archive a change, to land its code, or both.
func (r *Reader) conclude(ctx context.Context, v *View) (stepResult, error) {
	if v.Record.Exists() {
		held, err := r.Keeper().Lock(ctx, v.Change.Name)
		if err != nil {
			return stepResult{}, err
		}
		defer held.Release()
		if now, err := r.Keeper().Load(v.Change.Name); err != nil || !isSameCode(now, v.Record) {
			return stepResult{}, disk.ErrChanged
		}
	}
	var plan *workspace.Plan
	if v.Decision.Land {
		plan = r.planLanding(ctx, v)
		if plan == nil {
			return r.landAgain(ctx, v)
		}
	}
	if v.Decision.Archive {
		result, err := r.archive(ctx, v, plan)
		return stepResult{Result: result}, err
	}
	result, err := r.land(ctx, v, *plan)
	return stepResult{Result: result, goesOn: true}, err
}

func isSameCode(a, b workspace.Record) bool {
	return a.ID == b.ID && a.Place == b.Place && (!a.HasWorkspace() || a.Chain.Head == b.Chain.Head)
}

// planLanding gives nil where the landing's run no longer holds. The next run then says why, if it is not just out of date.
func (r *Reader) planLanding(ctx context.Context, v *View) *workspace.Plan {
	landing := v.Decision.Local.Landing
	looker, err := r.Looker(ctx)
	// Two changes that were each tested without the other must not both land.
	if err != nil || landing.Landings != looker.Landings().Count {
		return nil
	}
	plan, err := looker.Plan(ctx, snapshot.Tree(landing.Onto), snapshot.Tree(landing.Tree))
	if err != nil {
		return nil
	}
	return &plan
}

// landAgain saves a step without its landing's result, so that the next asks for another run.
func (r *Reader) landAgain(ctx context.Context, v *View) (stepResult, error) {
	v.Decision.Local.Landing = nil
	result, err := r.persist(ctx, v)
	result.Events = append(result.Events, "your folder has changed since the code was merged with it")
	return stepResult{Result: result, goesOn: true}, err
}

// hasFailedOnOlderCheckout reports whether a landing has failed, and the user has changed their folder since.
func (r *Reader) hasFailedOnOlderCheckout(ctx context.Context, v *View) bool {
	landing := v.Decision.Local.Landing
	if landing == nil || v.Decision.State(phases.Archive) != phases.Failed {
		return false
	}
	looker, err := r.Looker(ctx)
	return err == nil && looker.HasChangedSince(snapshot.Tree(landing.Onto))
}

// land writes a change's code into the user's folder, and leaves the change active.
func (r *Reader) land(ctx context.Context, v *View, plan workspace.Plan) (Result, error) {
	name := v.Change.Name
	if _, err := r.persist(ctx, v); err != nil {
		return Result{}, err
	}
	landed := v.Decision.Evidence
	landed.Code = plan.Code
	tx := openspec.Transaction{Change: name, From: name.Dir(), Landing: &plan.Landing}
	tx.Writes = []openspec.Write{{
		Path:   name.Path(openspec.EvidenceFile),
		Before: v.Change.Files[openspec.EvidenceFile].Data,
		After:  landed.Encode(),
	}}
	tx.Summary = strings.Join(fileLines(plan.Code), "\n")
	isUnignored := r.unignoredIn(ctx, tx.From, tx.From)

	w, err := r.beginWrite(ctx)
	if err != nil {
		return Result{}, err
	}
	defer w.end()
	if err := w.runTransaction(tx, isUnignored, v.Decision.Local.Landing); err != nil {
		return Result{}, err
	}
	return Result{
		Events:   append(v.eventTexts(), "the code has landed in your folder"),
		Landed:   plan.Code.Paths(),
		Warnings: r.landingWarnings(&plan),
		Effects:  w.moveEffects(tx),
	}, nil
}

func fileLines(code evidence.Code) (lines []string) {
	for _, file := range code.Files {
		lines = append(lines, file.String())
	}
	return lines
}

// untested says in what the user's folder, and their branch, differ from what the commands ran on.
func (r *Reader) untested(plan *workspace.Plan) (later, uncommitted string) {
	if plan == nil || r.Policy().CommandsDigest() == "" {
		return "", ""
	}
	if len(plan.LaterEdits) > 0 {
		later = "these were edited in your folder after the commands began, and were not tested with the change: " + phases.SomeOf(plan.LaterEdits)
	}
	if len(plan.Uncommitted) > 0 {
		uncommitted = "the code was tested with these uncommitted files of your folder: " + phases.SomeOf(plan.Uncommitted)
	}
	return later, uncommitted
}

func (r *Reader) landingWarnings(plan *workspace.Plan) (warnings diag.Problems) {
	later, uncommitted := r.untested(plan)
	if later != "" {
		warnings = append(warnings, diag.Warning(diag.NotTested, 0, later, ""))
	}
	if uncommitted != "" && r.Config.CommitBranch {
		warnings = append(warnings, diag.Warning(diag.NotTested, 0, uncommitted, "The commit does not have them."))
	}
	return warnings
}

func (v *View) awaitsLanding() bool {
	return slices.ContainsFunc(v.Decision.Jobs, func(job phases.Job) bool { return job.Purpose == phases.ForLanding })
}
