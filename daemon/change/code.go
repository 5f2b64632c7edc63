package change

import (
	"context"
	"slices"
	"time"

	"specwatch/daemon/workspace"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// A view's code comes from .evidence.json, and from this clone's record where it has one. Reading the
// code itself takes git some time, so a step does that only where its outcome depends on it.

// codeInEvidence is the code as a clone that has no record knows it.
func codeInEvidence(recorded evidence.Code) phases.Code {
	return phases.Code{Code: recorded, Listed: recorded.Files, IsMissing: recorded.Place == evidence.InWorkspace}
}

// loadRecord adds this clone's record to a view.
func (r *Reader) loadRecord(v *View) {
	record, err := r.Keeper().Load(v.Change.Name)
	if err != nil {
		v.ProjectProblems = append(v.ProjectProblems, r.Tree.Describe(r.CodeDir(), err))
	}
	r.useRecord(v, record)
}

func (r *Reader) useRecord(v *View, record workspace.Record) {
	v.Record = record
	// A list that is only advice gives way to code that an agent has written elsewhere.
	if record.Place == "" || v.evidence.Code.ByAgent && !record.ByAgent {
		return
	}
	v.Code = phases.Code{Code: record.Code, Trouble: record.Trouble, Neighbours: record.Neighbours, Edited: r.Keeper().LastEdit(record)}
	if v.evidence.Code.Place == evidence.InPlace {
		v.Code.Listed = v.evidence.Code.Files
	}
	if len(record.Files) == 0 && !record.HasHadFiles() {
		v.Code.Files = v.Code.Listed
	}
	v.Code.HasVanished = record.HasVanished()
	if record.HasWorkspace() {
		chain := record.Chain
		v.Code.Workspace = r.Keeper().Own(record).Root()
		v.Code.HasAgentSeenConflicts, v.Code.KeptAt, v.Code.Unused = chain.HasAgentSeenConflicts, chain.KeptAt, chain.Unused
		v.Code.Conflicts, v.Code.Markers, v.Code.LeftOut = chain.Conflicts, chain.Markers, chain.LeftOut
	}
}

// LookAtCode decides again, on the code as it is now, if the change has got as far as having any. It saves nothing.
func (r *Reader) LookAtCode(ctx context.Context, v *View) *View {
	if v.mayHaveCode() {
		r.lookAtCode(ctx, v, false)
		r.decide(ctx, v, v.news, v.depth)
	}
	return v
}

func (v *View) mayHaveCode() bool { return v.Decision.HasReachedCode && !v.Graph.OnlyDescribes }

// HasKnownCode reports whether this clone has seen the work on a change's code begin, or .evidence.json names some.
func (v *View) HasKnownCode() bool { return v.Record.Exists() || len(v.evidence.Code.Files) > 0 }

// CheckCode is LookAtCode for a view without local state: it only compares the code with what the approvals cover.
func (r *Reader) CheckCode(ctx context.Context, v *View) *View {
	if len(v.evidence.Code.Files) == 0 {
		return v
	}
	r.loadRecord(v)
	return r.LookAtCode(ctx, v)
}

// lookAtCode reads the code. With save set, it also commits what has been edited in the workspace, and saves the record.
func (r *Reader) lookAtCode(ctx context.Context, v *View, save bool) {
	began := time.Now()
	record, err := r.readCode(ctx, v, save)
	if err == nil {
		r.useRecord(v, record)
		err = r.compareWithEvidence(ctx, v)
	}
	if err != nil {
		v.Code.Trouble = diag.Shorten(err.Error(), 500)
	}
	v.lookTook = time.Since(began)
}

func (r *Reader) readCode(ctx context.Context, v *View, save bool) (workspace.Record, error) {
	if save && v.Record.Exists() {
		return r.Keeper().Refresh(ctx, v.Change.Name, r.engine.identity(ctx))
	}
	if v.evidence.Code.ByAgent && !v.Record.ByAgent {
		return v.Record, nil
	}
	looker, err := r.Looker(ctx)
	if err != nil {
		return v.Record, err
	}
	return looker.Look(ctx, v.Record)
}

// compareWithEvidence finds what has become of the files that .evidence.json lists as being in the user's folder.
func (r *Reader) compareWithEvidence(ctx context.Context, v *View) error {
	recorded := v.evidence.Code
	canLook := r.Keeper().Clone() != nil || v.Record.Exists()
	if recorded.Place != evidence.InPlace || v.Code.Place != evidence.InPlace || !canLook {
		return nil
	}
	looker, err := r.Looker(ctx)
	if err != nil {
		return err
	}
	now, err := looker.InCheckout(ctx, recorded.Files)
	if err != nil {
		return err
	}
	hasArrived := slices.ContainsFunc(now, func(file evidence.File) bool { return file.After != file.Before })
	if !hasArrived && !v.Record.HasHadFiles() {
		v.Code = codeInEvidence(recorded)
		v.Code.IsMissing = true
		return nil
	}
	if slices.Equal(v.Code.Files, v.Code.Listed) && !v.Record.HasHadFiles() {
		v.Code.Files = now
	}
	v.Code.Listed = now
	return nil
}

// Looker is the operation's one look at the code.
func (r *Reader) Looker(ctx context.Context) (*workspace.Looker, error) {
	r.lookerMutex.Lock()
	defer r.lookerMutex.Unlock()
	var err error
	if r.looker == nil {
		r.looker, err = r.Keeper().Looker(ctx)
	}
	return r.looker, err
}

// refreshCode is a step's look at the code. It reports whether it took one, and so whether to decide again.
func (r *Reader) refreshCode(ctx context.Context, v *View, in Input) bool {
	if !v.State.Live || !v.mayHaveCode() || len(v.Decision.Refusals) > 0 && !v.HasKnownCode() {
		return false
	}
	if r.beginsInPlace(v, in) {
		// Where git fails here, there is only no list.
		if record, err := r.Keeper().MarkStart(ctx, v.Change.Name, false); err == nil {
			r.useRecord(v, record)
			return true
		}
	}
	if !v.dependsOnCode(in) {
		return false
	}
	r.lookAtCode(ctx, v, true)
	return true
}

// beginsInPlace reports whether the plan has just been approved, for work in the user's own folder.
func (r *Reader) beginsInPlace(v *View, in Input) bool {
	isForWorkspace := r.isolates() && r.Agents().For(phases.Apply).Exists()
	if v.HasKnownCode() || isForWorkspace || v.Decision.Archive || in.MustArchive {
		return false
	}
	completesPlan := slices.ContainsFunc(v.Decision.Events, func(event phases.Event) bool {
		node, isPhase := v.Graph.Node(string(event.Phase))
		return isTick(event) && isPhase && node.IsPartOfPlan() && !node.FollowsCode && !slices.Contains(v.State.ApprovedOnce, node.ID)
	})
	return completesPlan || v.Decision.Tasks.Done() == 0 && len(v.Decision.Tasks) > 0
}

// dependsOnCode reports whether a decision could be wrong for want of a look at the code.
func (v *View) dependsOnCode(in Input) bool {
	decision := v.Decision
	isCovered := v.Code.ByAgent || len(v.evidence.Code.Files) > 0
	isOnlyAdvice := !isCovered && (!decision.ShowsCode || decision.Archive && !v.Record.Exists())
	if isOnlyAdvice {
		return false
	}
	hasOutcome := decision.Archive || decision.Land || len(decision.Jobs)+len(decision.Events) > 0 || len(v.generatedWrites()) > 0
	return hasOutcome || in.LookAtCode || !in.Unattended
}

// nextLook is how soon a daemon should look at the code again, since it watches only openspec/. It is 0 for never.
func (v *View) nextLook() time.Duration {
	const soonest, latest = 2 * time.Second, time.Minute
	isCovered := v.Record.HasWorkspace() || v.Decision.ShowsCode && len(v.Decision.Evidence.Code.Files) > 0
	if !isCovered || !v.State.Live || !v.Decision.HasReachedCode {
		return 0
	}
	// However large the repository, looking takes a small share of the time.
	return min(max(soonest, 100*v.lookTook), latest)
}

// isParked reports whether a name belongs to a change whose folder is gone while its code is still in a workspace.
func (r *Reader) isParked(name openspec.Name) bool {
	record, _ := r.Keeper().Load(name) // a step reports one that cannot be read
	return record.HasWorkspace() && !r.Tree.Has(name)
}

// ParkedChanges warns of each change whose folder is gone while its code is still in a workspace.
func (r *Reader) ParkedChanges() (problems diag.Problems) {
	for _, record := range r.Keeper().All() {
		if record.HasWorkspace() && !r.Tree.Has(record.Change) {
			problems = append(problems, parked(record.Change))
		}
	}
	return problems
}

func parked(name openspec.Name) diag.Problem {
	fix := "Switch back to its branch, or run specwatch restore " + string(name) + " or specwatch drop " + string(name) + "."
	return diag.Warning(diag.Parked, 0, string(name)+" is parked: its folder is gone, and its code is still in its workspace", fix)
}
