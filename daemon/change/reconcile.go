package change

import (
	"context"
	"slices"
	"time"

	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// Input is why a change is being reconciled. The zero value only brings it in line with its files.
type Input struct {
	// Request is a person's command. Even an empty one makes the change live.
	Request *phases.Request
	// MustArchive has the request refused, with nothing written, unless the change ends up
	// archived or only waits for the build and test commands.
	MustArchive bool
	// Ended is a run that has just ended, and Reported what a chat agent's sub-agent has said.
	Ended    *phases.Ending
	Reported *phases.SubAgentResult
	// Requested is what a run's agent asks leave to do.
	Requested *phases.PermissionRequest
	// TakesOver has a change of a shared store move to this project, if no code of it is in another.
	TakesOver bool
	// Unattended is set where a save set this off, so that git may still be at work on the files.
	Unattended bool
	// FromInbox is set for a request that only stands for a drop in the inbox.
	FromInbox bool
	// LookAtCode has the change's code read even where no save calls for that.
	LookAtCode bool
	// SettleTime puts the step off if a file was saved more recently than that.
	SettleTime time.Duration
}

// AfterSave is the input for a change whose files may have been saved, and that has been put off so many times.
// An editor may be between emptying a file and filling it, so the files have to be quiet; but not for ever.
func AfterSave(timesPutOff int) Input {
	const settleTime, maxTimesPutOff = 20 * time.Millisecond, 50
	if timesPutOff >= maxTimesPutOff {
		return Input{Unattended: true}
	}
	return Input{Unattended: true, SettleTime: settleTime}
}

// Reconcile brings one change up to date: it takes in saves and ticks, writes approvals.md, commits
// to the history, and archives the change once that is approved. The result's effects are the
// caller's to carry out, also after an error.
func (e *Engine) Reconcile(ctx context.Context, name openspec.Name, in Input) (Result, error) {
	first, err := e.takeStep(ctx, name, in)
	if err != nil || !first.goesOn {
		return first.Result, err
	}
	// The first step has saved the ticks.
	next := Input{Request: withoutTicks(in.Request), MustArchive: in.MustArchive, Unattended: in.Unattended}
	second, err := e.takeStep(ctx, name, next)
	second.Events = slices.Concat(first.Events, second.Events)
	second.Warnings = slices.Concat(first.Warnings, second.Warnings)
	second.Landed = append(first.Landed, second.Landed...)
	second.Effects = slices.Concat(first.Effects, second.Effects)
	second.HookEvents = slices.Concat(first.HookEvents, second.HookEvents)
	return second.Result, err
}

// withoutTicks is what remains of a request once its ticks and answers are in approvals.md.
func withoutTicks(request *phases.Request) *phases.Request {
	if request == nil {
		return nil
	}
	return &phases.Request{Yes: request.Yes, Force: request.Force, SkipSpecs: request.SkipSpecs}
}

type stepResult struct {
	Result
	// goesOn is set where a second step has to follow: the code has landed, or a result of the commands has turned out to be stale.
	goesOn bool
}

func (e *Engine) takeStep(ctx context.Context, name openspec.Name, in Input) (stepResult, error) {
	step, err := transact(ctx, e, func(r *Reader) (stepResult, error) { return r.step(ctx, name, in) })
	step.Change = name
	return step, err
}

// step reads a change, decides, and saves the decision.
func (r *Reader) step(ctx context.Context, name openspec.Name, in Input) (stepResult, error) {
	done := func(result Result, err error) (stepResult, error) { return stepResult{Result: result}, err }
	if in.Unattended && r.isStashedByAgent(name) {
		return done(Result{RequeueAfter: 200 * time.Millisecond}, nil)
	}
	if !r.Tree.Has(name) && in.Request != nil {
		return stepResult{}, r.noSuchChange(name)
	}
	if !r.Tree.Has(name) {
		return done(r.forget(ctx, name))
	}
	ask := r.askGit
	if in.Unattended {
		ask = r.askGitWarily
	}
	began := time.Now()
	v := r.observeForStep(ctx, name, ask)
	if owner, isOthers := r.otherOwner(v); isOthers && in.Unattended {
		return stepResult{}, nil
	} else if isOthers && in.TakesOver && r.mayTakeOver(v, owner) {
		v.State.Checks = nil
		r.own(v)
	}
	news := phases.News{Ended: in.Ended, Reported: in.Reported, Requested: in.Requested}
	isPersonsCommand := in.Request != nil && !in.FromInbox
	v.State.MayBeAgents = r.mayBeAgents(v, in) || v.State.MayBeAgents && !isPersonsCommand
	v.State.HasPulledGoAhead = v.State.HasPulledGoAhead && !isPersonsCommand
	if in.Ended != nil && !v.edits.exist {
		v.edits.agent = v.workerOf(in.Ended.Phase)
	}
	switch {
	case v.hasReturnedFromShelf():
		return stepResult{}, r.unshelve(ctx, v)
	case in.Request != nil:
		news.Request = *in.Request
		v.State.Live, v.edits.author = true, local
	case in.SettleTime > 0 && r.isBeingSaved(v, began.Add(-in.SettleTime)):
		return done(Result{RequeueAfter: in.SettleTime}, nil)
	case v.edits.leftOnlyGenerated:
		return done(r.shelve(ctx, v))
	case r.isStaleSave(v):
		return done(r.removeStaleSave(ctx, v))
	}

	r.decideStep(ctx, v, news)
	if in.Request == nil && r.isSetOffByGit(ctx, v, ask) {
		v.State.Live = false
		r.decideStep(ctx, v, news)
	}
	if r.refreshCode(ctx, v, in) {
		r.decideStep(ctx, v, news)
	}
	if r.wasReadMidSave(v) {
		return stepResult{}, disk.ErrChanged
	}
	if _, isOthers := r.otherOwner(v); !isOthers && (isPersonsCommand || len(v.Decision.Jobs) > 0) {
		r.own(v)
	}

	switch {
	case len(v.Decision.Refusals) > 0:
		return stepResult{}, r.refuse(ctx, v, v.Decision.Refusals)
	case v.dependsOnFreshTests(in) && r.hasCodeChangedSinceTests(ctx, v):
		v.Decision.Local.Checks = nil
		result, err := r.persist(ctx, v)
		result.Events = append(result.Events, "the code has changed since it was tested")
		return stepResult{Result: result, goesOn: true}, err
	case v.Decision.Archive || v.Decision.Land:
		return r.conclude(ctx, v)
	case in.MustArchive && in.Ended == nil && r.hasFailedOnOlderCheckout(ctx, v):
		return r.landAgain(ctx, v)
	case in.MustArchive:
		return done(r.holdBackArchive(ctx, v, in))
	}
	return done(r.persist(ctx, v))
}

// workerOf is who is doing a phase's run, if one is under way.
func (v *View) workerOf(phase phases.ID) phases.Worker {
	if active := v.State.Runs[phase].Active; active != nil {
		return active.Worker
	}
	return phases.Commands
}

// isBeingSaved reports whether a file has been saved since a moment ago.
func (r *Reader) isBeingSaved(v *View, momentAgo time.Time) bool {
	return v.edits.exist && (v.hasEmptiedFile() || r.Tree.TouchedSince(v.Change.Name, momentAgo))
}

// hasEmptiedFile reports whether a file has lost all its text since the last look.
// A truncation shows in the size before it shows in the time.
func (v *View) hasEmptiedFile() bool {
	for name, file := range v.Change.Files {
		before, wasSeen := v.State.Seen[name]
		if wasSeen && len(file.Data) == 0 && before != spec.DigestOf("") {
			return true
		}
	}
	return false
}

// wasReadMidSave reports whether approvals.md or a main spec was read while an editor had it emptied.
func (r *Reader) wasReadMidSave(v *View) bool {
	files := r.specsOf(v)
	files[v.Change.Name.Path(openspec.ApprovalsFile)] = v.Change.Files[openspec.ApprovalsFile].Data
	for name, data := range files {
		if data != nil && len(data) == 0 && r.Tree.AwaitFilled(name) {
			return true
		}
	}
	return false
}

// specsOf gives the main specs that a decision rests on, as they were read. nil stands for no file.
func (r *Reader) specsOf(v *View) map[string][]byte {
	files := map[string][]byte{}
	for _, domain := range v.Decision.Merge.Domains {
		main := r.Specs.Load(domain)
		files[main.File] = main.Saved.Data
	}
	return files
}

// isSetOffByGit reports whether a checkout or pull, though it left the change's
// own files alone, is why there is now something to write or to archive.
func (r *Reader) isSetOffByGit(ctx context.Context, v *View, ask gitQuestion) bool {
	if r.Clone == nil || !v.State.Live || v.edits.exist {
		return false
	}
	hasWork := v.Decision.Archive || v.Decision.Land || len(v.generatedWrites()) > 0
	if !hasWork || r.Clone.MovesSince(v.State.ReflogPosition) != clone.Replaced {
		return false
	}
	if v.Decision.Archive || v.Decision.Land {
		return true
	}
	// Writing an approvals.md that is uncommitted anyway dirties nothing.
	answers, err := ask(ctx, v, nil)
	return err == nil && !answers.uncommitted[v.Change.Name.Path(openspec.ApprovalsFile)]
}

// refuse gives the reasons as an error, once it is sure that they do not come from reading amid another's write.
func (r *Reader) refuse(ctx context.Context, v *View, reasons diag.Problems) error {
	w, err := r.beginWriteOn(ctx, v)
	if err != nil {
		return err
	}
	w.end()
	return reasons
}

// Find finds the active change that a person means, by its name or its path.
func (e *Engine) Find(ctx context.Context, text string) (openspec.Name, error) {
	return transact(ctx, e, func(r *Reader) (openspec.Name, error) { return r.Find(text) })
}

// Act ticks boxes for a person. With an empty request it only makes the change live.
func (e *Engine) Act(ctx context.Context, change string, request phases.Request) (Result, error) {
	if err := e.User.RequirePerson("tick a box"); err != nil {
		return Result{}, err
	}
	name, err := e.Find(ctx, change)
	if err != nil {
		return Result{}, err
	}
	return e.Reconcile(ctx, name, Input{Request: &request, TakesOver: len(request.Ticks) == 0})
}
