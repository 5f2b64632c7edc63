package change

import (
	"context"
	"slices"
	"sync"
	"time"

	"specwatch/daemon/state"
	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// gitPosition is where git stands, as far as that can be told without starting it.
type gitPosition struct {
	mark  clone.Mark
	stamp string
}

// gitAnswers is what git says of a change's files, by their path from the project's root.
type gitAnswers struct {
	uncommitted     map[string]bool
	fromOtherBranch map[string]bool
}

// gitQuestion asks git about a change, given those of its files that have been added, edited or removed.
type gitQuestion func(ctx context.Context, v *View, edited []string) (gitAnswers, error)

// Observe reads a change with its local state, and works out who has edited it since the last step.
func (r *Reader) Observe(ctx context.Context, name openspec.Name) *View {
	return r.observe(ctx, name, r.askGit)
}

// ObserveAll observes and decides on all of some changes, with one round of questions to git.
func (r *Reader) ObserveAll(ctx context.Context, names []openspec.Name) []*View {
	uncommitted := sync.OnceValues(func() (map[string]bool, error) {
		return r.Clone.Dirty(ctx, []string{openspec.ChangesDir}, openspec.ArchiveDir)
	})
	listAll := sync.OnceFunc(func() { _ = r.listWithSpecs(ctx, names) }) // where it fails, git status is asked
	ask := func(ctx context.Context, v *View, edited []string) (gitAnswers, error) {
		if !v.State.Live {
			listAll()
		}
		if r.isAsCommitted(ctx, v, edited) {
			return gitAnswers{}, nil
		}
		files, err := uncommitted()
		return gitAnswers{uncommitted: files}, err
	}
	return r.DecideAll(ctx, names, func(name openspec.Name) *View { return r.observe(ctx, name, ask) })
}

// observeForStep is observe for a view that will be saved.
func (r *Reader) observeForStep(ctx context.Context, name openspec.Name, ask gitQuestion) *View {
	var before gitPosition
	if r.Clone != nil {
		before = gitPosition{r.Clone.Mark(), r.Clone.Stamp()}
	}
	v := r.observe(ctx, name, ask)
	v.gitBefore = before
	return v
}

func (r *Reader) observe(ctx context.Context, name openspec.Name, ask gitQuestion) *View {
	// The state is read before the files and written after them, so an unchanged state vouches for the whole reading.
	saved, err := state.LoadChange(r.State, name)
	v := r.Load(name)
	v.State = saved
	if err != nil {
		v.ProjectProblems = append(v.ProjectProblems, disk.Unreadable(state.ChangeFile(name), err))
	}
	for _, run := range saved.Runs {
		if run.Active != nil && run.Active.IsAgentInPlace() {
			v.edits.agent = run.Active.Worker
		}
	}
	r.loadRecord(v)
	r.forgetUndoneEdits(v)
	now := state.FingerprintOf(v.Change)
	edited := saved.Seen.Differences(now)
	v.edits.exist, v.edits.author = len(edited) > 0, nobodyNew
	switch {
	case r.Clone == nil:
		v.State.Live = saved.Live || v.edits.exist || !saved.Parked
	case !v.edits.exist:
	case saved.Live && saved.GitActivity == r.Clone.Stamp():
		v.edits.author = local // git has done nothing since the last look
	default:
		r.attributeWithGit(ctx, v, edited, now, ask)
	}
	return v
}

// isAsCommitted reports whether a change is seen to be just as HEAD has it, which spares asking git status.
// A live change usually has edits, so it is not looked at.
func (r *Reader) isAsCommitted(ctx context.Context, v *View, edited []string) bool {
	name := v.Change.Name
	if v.State.Live || r.memo().past.List(ctx, name.Dir()) != nil {
		return false
	}
	for file, content := range v.Change.Files {
		if !r.memo().past.HasExactly(name.Path(file), content.Data) {
			return false
		}
	}
	return !slices.ContainsFunc(edited, func(file string) bool { return !v.Change.Has(file) && r.memo().past.Has(name.Path(file)) })
}

// attributeWithGit gathers the evidence on who has edited some files, and updates the view's state to suit.
func (r *Reader) attributeWithGit(ctx context.Context, v *View, edited []string, now state.Fingerprint, ask gitQuestion) {
	name := v.Change.Name
	answers, err := ask(ctx, v, edited)
	if err != nil {
		message := "git cannot tell whether this change has local edits: " + err.Error()
		fix := "Mend git, or run specwatch continue " + string(name) + "."
		v.ProjectProblems = append(v.ProjectProblems, diag.Warning(diag.GitFailed, 0, message, fix))
		return
	}
	committedTicks := sync.OnceValue(func() []approvals.Tick { return r.committedTicks(ctx, v) })
	evidence := editEvidence{wasLive: v.State.Live, headMoves: r.Clone.MovesSince(v.State.ReflogPosition)}
	for _, file := range edited {
		found := editedFile{
			exists:            now[file] != "",
			isUncommitted:     answers.uncommitted[name.Path(file)],
			isFromOtherBranch: answers.fromOtherBranch[name.Path(file)],
		}
		if file == openspec.ApprovalsFile && found.isUncommitted {
			found.hasOnlyCommittedTicks = slices.Equal(committedTicks(), v.Approvals.Ticks())
		}
		evidence.files = append(evidence.files, found)
	}
	v.edits.author = attributeEdits(evidence)
	v.edits.leftOnlyGenerated = v.edits.author == git && v.hasOnlyGenerated(answers.uncommitted)
	v.State.Live = v.edits.author.staysLive(v.State.Live)

	if slices.Contains(edited, openspec.ApprovalsFile) {
		v.committedTicks = v.Approvals.Ticks()
		if answers.uncommitted[name.Path(openspec.ApprovalsFile)] {
			v.committedTicks = committedTicks()
		}
	}
	// An agent in the user's folder can commit a tick too.
	if v.edits.author == git || !r.presences().Cover(v.Change.Files[openspec.ApprovalsFile].Modified) {
		v.adoptPulledTicks(evidence.wasLive && evidence.headMoves == clone.Committed)
	}
}

// adoptPulledTicks takes the ticks that came through git as known, so that nobody here is credited with them.
// After a commit here, those are the ticks that have a name already, as after a squash.
func (v *View) adoptPulledTicks(wasCommittedHere bool) {
	known := v.State.Ticks
	if v.edits.author == git {
		v.State.Ticks = nil
	}
	for _, box := range v.Approvals.Boxes {
		tick := approvals.Tick{Label: box.Label, Digest: box.Digest}
		i := slices.IndexFunc(known, func(other approvals.Tick) bool { return other.Label == tick.Label && other.Digest == tick.Digest })
		isPulled := v.edits.author == git || slices.Contains(v.committedTicks, tick) && (box.By != "" || !wasCommittedHere)
		switch {
		case !box.Ticked || !isPulled:
		case i < 0:
			v.State.Ticks = append(v.State.Ticks, tick)
			isGoAhead := box.Verb == approvals.Land || box.Label == phases.Archive.Box(approvals.Approve)
			v.State.HasPulledGoAhead = v.State.HasPulledGoAhead || isGoAhead
		case v.edits.author == git:
			v.State.Ticks = append(v.State.Ticks, known[i])
		}
	}
}

// hasOnlyGenerated reports whether all that the folder holds is generated files that git does not have.
func (v *View) hasOnlyGenerated(uncommitted map[string]bool) bool {
	for file := range v.Change.Files {
		if !openspec.IsGenerated(file) || !uncommitted[v.Change.Name.Path(file)] {
			return false
		}
	}
	return len(v.Change.Attachments) == 0
}

// committedTicks are the ticks of approvals.md as HEAD has it.
func (r *Reader) committedTicks(ctx context.Context, v *View) []approvals.Tick {
	if r.Clone == nil {
		return nil
	}
	committed, _, err := r.Clone.Committed(ctx, v.Change.Name.Path(openspec.ApprovalsFile))
	if err != nil {
		return v.Approvals.Ticks() // where git cannot say, no tick is known to be local
	}
	return approvals.Parse(disk.Decode(committed)).Ticks()
}

// askGit is the plain gitQuestion.
func (r *Reader) askGit(ctx context.Context, v *View, edited []string) (gitAnswers, error) {
	if r.isAsCommitted(ctx, v, edited) {
		return gitAnswers{}, nil
	}
	uncommitted, err := r.Clone.Dirty(ctx, []string{v.Change.Name.Dir()})
	return gitAnswers{uncommitted: uncommitted}, err
}

// askGitWarily is the gitQuestion for a step that no person has asked for, and that may meet git at work.
func (r *Reader) askGitWarily(ctx context.Context, v *View, edited []string) (gitAnswers, error) {
	name := v.Change.Name
	uncommitted, err := r.Clone.Dirty(ctx, []string{name.Dir()})
	if wait := r.Clone.Unsettled(); len(uncommitted) > 0 && wait > 0 {
		time.Sleep(wait)
		uncommitted, err = r.Clone.Dirty(ctx, []string{name.Dir()})
	}
	var candidates []string
	for _, file := range edited {
		if v.Change.Has(file) && uncommitted[name.Path(file)] {
			candidates = append(candidates, name.Path(file))
		}
	}
	fromOtherBranch, _ := r.Clone.FromElsewhere(ctx, name.Dir(), candidates) // without an answer, they count as local
	return gitAnswers{uncommitted: uncommitted, fromOtherBranch: fromOtherBranch}, err
}
