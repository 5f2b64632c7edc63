package change

import (
	"context"
	"slices"

	"github.com/spf13/afero"

	"specwatch/daemon/state"
	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// TreeAt is a tree in memory that has some of the project's files as a commit of the clone has them.
func (r *Reader) TreeAt(ctx context.Context, commit clone.Commit, files []string) (*openspec.Tree, error) {
	var wanted []clone.Version
	for _, file := range files {
		wanted = append(wanted, clone.Version{Revision: string(commit), Path: file})
	}
	found, err := r.Clone.Versions(ctx, wanted)
	memory := afero.NewMemMapFs()
	for version, data := range found {
		_ = afero.WriteFile(memory, version.Path, data, 0o600) // memory takes any file
	}
	return &openspec.Tree{Fs: memory}, err
}

// JudgeBy has the reader go by a commit's config and schemas, so that a branch cannot loosen its own gates. They need
// no trust, since a reader runs nothing. What is wrong with the work tree's config is still reported.
func (r *Reader) JudgeBy(ctx context.Context, commit clone.Commit) (openspec.Config, error) {
	schemas, err := r.Clone.FilesAt(ctx, commit, openspec.SchemasDir)
	if err != nil {
		return openspec.Config{}, err
	}
	r.rules, err = r.TreeAt(ctx, commit, append(schemas, openspec.ConfigFile, openspec.OtherConfigFile))
	if err != nil {
		return openspec.Config{}, err
	}
	config, ownProblems := r.rules.Config(), r.Config.Problems
	r.Config, r.Policy = config, func() state.Policy { return state.AsIfTrusted(config) }
	r.Config.Problems = ownProblems
	return config, nil
}

// readSchema prefers the rules' schema of a name, unless only the work tree knows that name.
func (r *Reader) readSchema(name string) (openspec.Schema, diag.Problems) {
	if r.rules != nil {
		if schema, problems := r.rules.Schema(name, r.User.SchemasDir()); problems == nil {
			return schema, nil
		}
	}
	return r.Tree.Schema(name, r.User.SchemasDir())
}

// LoadArchived reads an archived change as if it were active, and decides on it against today's specs.
func (r *Reader) LoadArchived(ctx context.Context, folder openspec.Name) *View {
	v := r.Load("archive/" + folder)
	r.decideOnFoundation(ctx, v, phases.News{})
	return v
}

// UnpassedGates lists the gates of an archived change that have no approval. Those of the plan must be for its
// text. What the later ones were for has gone with the archive, so any tick of theirs counts.
func (r *Reader) UnpassedGates(v *View) (unpassed []phases.ID) {
	gates, _ := r.Policy().Gates(v.Graph) // an active change shows the problems
	for _, n := range v.Graph.Nodes {
		ticks := v.Approvals.Ticks()
		if n.IsPartOfPlan() {
			ticks = v.Decision.Approvals.Ticks()
		}
		isApproved := slices.ContainsFunc(ticks, func(tick approvals.Tick) bool { return tick.Label == n.ID.Box(approvals.Approve) && tick.Digest != "" })
		hasNoWork := v.Decision.State(n.ID) == phases.Skipped
		if slices.Contains(gates, n.ID) && !isApproved && !hasNoWork {
			unpassed = append(unpassed, n.ID)
		}
	}
	return unpassed
}

// Bypassed lists those of some archived folders that specwatch had been looking after, and that something else has moved there.
func (r *Reader) Bypassed(folders []openspec.Name) []openspec.Name {
	areBypassed := openspec.Each(folders, func(folder openspec.Name) bool {
		return r.Tree.Exists(folder.Archived(openspec.ApprovalsFile)) && !r.Tree.HasReceipt(folder)
	})
	bypassed := []openspec.Name{}
	for i, folder := range folders {
		if areBypassed[i] {
			bypassed = append(bypassed, folder)
		}
	}
	return bypassed
}

// BypassWarning names one of those.
func BypassWarning(folder openspec.Name) diag.Problem {
	_, name := openspec.SplitDate(folder)
	message := string(name) + " was archived by something other than specwatch, without its gates or a check of its merge"
	fix := "Move it back to " + name.Dir() + ", or run specwatch audit --accept if this is meant."
	return diag.Warning(diag.Bypassed, 0, message, fix).In(folder.ArchivedDir())
}
