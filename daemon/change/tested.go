package change

import (
	"context"

	"specwatch/daemon/workspace"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// CodeDigest changes with the content of any file that the commands could depend on. It is "" where that cannot be read.
func (e *Engine) CodeDigest(ctx context.Context) spec.Digest {
	content, err := workspace.KeeperAt(e.Paths()).Content(ctx)
	if err != nil {
		return ""
	}
	return content.Digest()
}

// indexOf gives a run's results to a decision. Each is read once.
func (r *Reader) indexOf(id spec.Digest) (*evidence.Index, bool) {
	r.indexesMutex.Lock()
	defer r.indexesMutex.Unlock()
	if _, isRead := r.indexes[id]; !isRead {
		r.indexes[id] = nil
		if results, isKept := r.Results(id); isKept {
			r.indexes[id] = evidence.IndexOf(results)
		}
	}
	return r.indexes[id], r.indexes[id] != nil
}

// WarnOfUntestedEdits adds a warning to a view whose commands have run on other code than today's.
func (r *Reader) WarnOfUntestedEdits(ctx context.Context, v *View) {
	if v.Decision.Checked != nil && r.hasCodeChangedSinceTests(ctx, v) {
		const message = "the code has changed since the build and test commands ran"
		v.Decision.Problems = append(v.Decision.Problems, diag.Warning(diag.NotTested, 0, message, "They run again before the archive."))
	}
}

// PrepareTrace gives a run of the trusted commands that is for no change, and the archives that there are before it.
func (e *Engine) PrepareTrace(ctx context.Context) (*Run, []openspec.Name, error) {
	r, err := e.Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	switch {
	case r.Config.Problems.Block():
		return nil, nil, r.Config.Problems.Errors()
	case r.Policy().CommandsAwaitTrust():
		return nil, nil, diag.Error(diag.Untrusted, 0, "the build and test commands have not been trusted on this machine", "Run specwatch trust.")
	case r.Config.Test == "":
		return nil, nil, diag.Error(diag.NoCommands, 0, "there is no test command", "Set specwatch.verify.test_command.").In(r.Config.File)
	}
	run := &Run{
		Paths: r.Paths, Log: r.NewLogPath("trace", "run"), TimeLimit: r.Settings().Agent.TimeLimit(),
		Build: r.Config.Build, Test: r.Config.Test, ResultFiles: r.Config.Results,
	}
	archives, err := r.Tree.Archives()
	return run, archives, err
}

// hasCodeChangedSinceTests reports whether the last result of the build and test commands is for other code than today's.
func (r *Reader) hasCodeChangedSinceTests(ctx context.Context, v *View) bool {
	checks := v.Decision.Local.Checks
	// The result for code that is apart is tied to its content, and the landing tests the rest.
	return checks != nil && !v.Code.IsApart() && r.Policy().CommandsDigest() != "" && checks.Code != r.codeDigest(ctx)
}

// dependsOnFreshTests reports whether a step is about to archive, or is a person's who may have mended what failed.
func (v *View) dependsOnFreshTests(in Input) bool {
	verification := v.Decision.State(v.Graph.NodeOfKind(phases.Verifying).ID)
	isAsked := !in.Unattended && in.Ended == nil
	return v.Decision.Archive || in.MustArchive && verification != phases.Blocked || isAsked && verification == phases.Failed
}

// codeDigest is CodeDigest, once for an operation.
func (r *Reader) codeDigest(ctx context.Context) spec.Digest {
	r.digestOnce.Do(func() { r.digest = r.engine.CodeDigest(ctx) })
	return r.digest
}
