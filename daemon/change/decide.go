package change

import (
	"context"
	"slices"

	"specwatch/openspec"
	"specwatch/phases"
)

// lookBack is how much of the archive is read for what a delta with no recorded base was written against.
type lookBack int

const (
	// noArchives is for a step that saves no base, and shows nothing.
	noArchives lookBack = iota
	// recentArchives is enough for what is only shown.
	recentArchives
	// allArchives is for what is saved, and for the preview of it.
	allArchives
)

// Decide fills in where a change stands.
func (r *Reader) Decide(ctx context.Context, v *View) *View {
	r.decide(ctx, v, phases.News{}, recentArchives)
	return v
}

// DecideAsIf fills in what a request would lead to, exactly as a step would decide.
func (r *Reader) DecideAsIf(ctx context.Context, v *View, request phases.Request) *View {
	v.State.Live, v.State.HasPulledGoAhead = true, false
	r.decide(ctx, v, phases.News{Request: request}, allArchives)
	return v
}

// DecideAll reads and decides on many changes side by side, with one round of questions to git.
func (r *Reader) DecideAll(ctx context.Context, names []openspec.Name, read func(openspec.Name) *View) []*View {
	if r.Clone != nil {
		r.ahead.Go(func() { r.askGitAhead(ctx, names) })
	}
	return r.decideAll(ctx, names, read, recentArchives)
}

// Neighbours are the other changes with a delta for one of this change's specs, decided on.
func (r *Reader) Neighbours(ctx context.Context, v *View) []*View {
	return r.neighbours(ctx, v, recentArchives)
}

// decideStep is the decision that a step saves.
func (r *Reader) decideStep(ctx context.Context, v *View, news phases.News) {
	news.Actor = r.engine.identity(ctx).Name
	depth := allArchives
	if !v.State.Live {
		depth = noArchives
	}
	r.decide(ctx, v, news, depth)
}

func (r *Reader) decide(ctx context.Context, v *View, news phases.News, depth lookBack) {
	v.news, v.depth = news, depth
	r.decideOnKnownBase(ctx, v, news)
	if len(r.recoverBases(ctx, []*View{v}, depth)) > 0 {
		r.decideOnKnownBase(ctx, v, news)
	}
	r.decideAgainIfSynced(ctx, v, news)
}

// decideAgainIfSynced keeps the change's own earlier text from being taken for an edit by someone else.
func (r *Reader) decideAgainIfSynced(ctx context.Context, v *View, news phases.News) {
	if !v.Decision.Merge.MayHaveBeenSynced() {
		return
	}
	if base := r.baseWithSynced(ctx, v); !slices.Equal(base, v.Change.Base) {
		v.Change.Base = base
		r.decideOnKnownBase(ctx, v, news)
	}
}

// decideAll leaves out the names for which read gives nil.
func (r *Reader) decideAll(ctx context.Context, names []openspec.Name, read func(openspec.Name) *View, depth lookBack) []*View {
	decide := func(v *View) *View {
		if v != nil {
			r.decideOnKnownBase(ctx, v, phases.News{})
		}
		return v
	}
	views := openspec.Each(names, func(name openspec.Name) *View { return decide(read(name)) })
	views = slices.DeleteFunc(views, func(v *View) bool { return v == nil })
	openspec.Each(r.recoverBases(ctx, views, depth), decide)
	openspec.Each(views, func(v *View) *View {
		r.decideAgainIfSynced(ctx, v, phases.News{})
		return v
	})
	return views
}

func (r *Reader) neighbours(ctx context.Context, v *View, depth lookBack) []*View {
	if len(v.Decision.Merge.Domains) == 0 {
		return nil
	}
	names, _ := r.Tree.Changes() // the folder has just been read
	domains := openspec.AmongDomains(v.Decision.Merge.Domains...)
	readIfNeighbour := func(name openspec.Name) *View {
		if name == v.Change.Name || len(r.Tree.Deltas(name.Dir(), domains)) == 0 {
			return nil
		}
		return r.Load(name)
	}
	return r.decideAll(ctx, names, readIfNeighbour, depth)
}

// decideOnKnownBase finds out, the first time, whether the change builds on others.
func (r *Reader) decideOnKnownBase(ctx context.Context, v *View, news phases.News) {
	r.decideOnFoundation(ctx, v, news)
	if v.foundation.isKnown {
		return
	}
	v.foundation = r.findFoundation(ctx, v)
	v.foundation.isKnown = true
	if len(v.foundation.direct)+len(v.foundation.problems) > 0 {
		r.decideOnFoundation(ctx, v, news)
	}
}

// decideOnFoundation gathers the snapshot that package phases decides from.
func (r *Reader) decideOnFoundation(ctx context.Context, v *View, news phases.News) {
	policy := r.Policy()
	gates, gateProblems := policy.Gates(v.Graph)
	snapshot := phases.Snapshot{
		Change:      v.Change,
		Graph:       v.Graph,
		Gates:       gates,
		Specs:       r.specsFor(v),
		Merges:      &r.memo().merges,
		WaitsFor:    v.foundation.direct,
		Local:       v.State.Local,
		Problems:    slices.Concat(v.ProjectProblems, gateProblems, v.foundation.problems),
		Commands:    policy.CommandsDigest(),
		Untrusted:   policy.CommandsAwaitTrust(),
		Agents:      r.phasesWithAgent(v.Graph),
		Edited:      v.edits.exist,
		Code:        v.Code,
		Presences:   r.presences(),
		Recorded:    v.evidence,
		ResultFiles: r.Config.Results,
		Results:     r.indexOf,
	}
	snapshot.FindCode = func(name string) (string, string, bool) { return r.findCode(ctx, v, name) }
	snapshot.UntrustedSettings = func(phase phases.ID) []string { return r.untrustedSettings(ctx, v, phase) }
	if len(snapshot.Agents) > 0 || v.Record.HasWorkspace() {
		snapshot.Isolation = r.isolates()
	}
	if snapshot.Isolation || v.Record.HasWorkspace() {
		snapshot.SetUp, snapshot.SetUpUntrusted = policy.SetUp()
		needsSetUp := v.Record.HasWorkspace() && snapshot.Commands != ""
		snapshot.Untrusted = snapshot.Untrusted || needsSetUp && snapshot.SetUpUntrusted
	}
	snapshot.CommittedTicks = v.committedTicks
	if v.committedTicks == nil && v.Approvals.HasTypedTick() {
		snapshot.CommittedTicks = r.committedTicks(ctx, v)
	}
	if phase, isDead := r.findDeadRun(v); isDead && news.Ended == nil {
		news.Ended = &phases.Ending{Phase: phase, Interrupted: true}
		v.deadRun = v.State.Runs[phase].Active.ID
	}
	v.Decision = phases.Decide(snapshot, news)
}

func (r *Reader) phasesWithAgent(graph phases.Graph) (ids []phases.ID) {
	for _, node := range graph.Nodes {
		if r.areAgentsUnknown() || r.Agents().For(node.ID).Exists() {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

// areAgentsUnknown is true while a daemon's user has a faulty config. Every phase then waits
// for an agent and none is started, so that a typing mistake skips no verification.
func (r *Reader) areAgentsUnknown() bool { return r.isWatched() && r.Settings().Problems != nil }

// findDeadRun finds a run whose owner has died, and so has let go of its lock.
func (r *Reader) findDeadRun(v *View) (phases.ID, bool) {
	for phase, run := range v.State.Runs {
		if run.Active != nil && !r.RunLock(v.Change.Name, phase).IsHeld() {
			return phase, true
		}
	}
	return "", false
}
