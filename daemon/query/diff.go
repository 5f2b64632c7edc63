package query

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"specwatch/daemon/change"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// FileDiff is one file before and after.
type FileDiff struct {
	Path          string `json:"path"`
	Unified       string `json:"diff"`
	Before, After string `json:"-"`
}

func diffOf(path, before, after string) FileDiff {
	from, to := "a/"+path, "b/"+path
	if before == "" {
		from = "/dev/null"
	} else if after == "" {
		to = "/dev/null"
	}
	return FileDiff{Path: path, Unified: udiff.Unified(from, to, before, after), Before: before, After: after}
}

// Preview is what archiving a change would do.
type Preview struct {
	Change    openspec.Name    `json:"change"`
	Effects   []merge.Effect   `json:"effects"`
	Specs     []FileDiff       `json:"specs"`
	Questions []merge.Question `json:"questions"`
	Problems  diag.Problems    `json:"problems"`
	// Mergeable is false while the deltas have an error or an open question.
	Mergeable bool `json:"mergeable"`
	// Obstacles are all that keeps the change from the archive.
	Obstacles diag.Problems `json:"obstacles"`
	// Edits are the artifacts that differ from when they were last approved.
	Edits []FileDiff        `json:"editsSinceApproval"`
	Code  change.CodeStatus `json:"code"`
	// Ticks are the boxes that the request would tick.
	Ticks []phases.Ask `json:"-"`
}

// Preview runs the archive's own decision, and writes nothing.
func (q *Queries) Preview(ctx context.Context, text string, request phases.Request) (Preview, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (Preview, error) {
		name, err := r.Find(text)
		if err != nil {
			return Preview{}, err
		}
		v := r.DecideAsIf(ctx, r.Observe(ctx, name), request)
		if v.HasKnownCode() {
			r.LookAtCode(ctx, v)
		}
		return previewOf(ctx, r, v), nil
	})
}

func previewOf(ctx context.Context, r *change.Reader, v *change.View) Preview {
	merged := v.Decision.Merge
	preview := Preview{
		Change:    v.Change.Name,
		Effects:   change.NotNil(merged.Effects),
		Specs:     []FileDiff{},
		Code:      r.StatusOf(v).Code,
		Questions: change.NotNil(merged.Questions),
		Problems:  change.NotNil(v.Decision.Invalid),
		Mergeable: merged.Ready() && !v.Change.Problems.Block(),
		Obstacles: change.NotNil(v.Decision.Obstacles),
		Edits:     change.NotNil(editsSinceApproval(ctx, r, v)),
	}
	for _, rewrite := range merged.MovedTo(r.Tree.ArchiveFolder(v.Change.Name, time.Now())).Rewrites {
		preview.Specs = append(preview.Specs, diffOf(rewrite.File, rewrite.Before, rewrite.After))
	}
	inFile := v.Approvals.Ticks()
	for _, tick := range v.Decision.Approvals.Ticks() {
		if !slices.Contains(inFile, tick) && tick.Verb != approvals.Answer {
			preview.Ticks = append(preview.Ticks, phases.Ask{Label: tick.Label, Digest: tick.Digest})
		}
	}
	return preview
}

// editsSinceApproval compares each artifact of the plan whose approval no longer holds with the text that was approved.
func editsSinceApproval(ctx context.Context, r *change.Reader, v *change.View) (edits []FileDiff) {
	holding := slices.DeleteFunc(v.Approvals.Ticks(), func(tick approvals.Tick) bool {
		return !slices.Contains(v.Decision.Approvals.Ticks(), tick)
	})
	for _, node := range v.Graph.Nodes {
		approvedAt := v.State.ApprovedAt[node.ID]
		stillHolds := slices.ContainsFunc(holding, func(tick approvals.Tick) bool { return tick.Label == node.ID.Box(approvals.Approve) })
		if stillHolds || !node.IsPartOfPlan() {
			continue
		}
		if slices.Contains(v.Decision.Voided, node.ID) {
			if approved := r.ApprovedVersion(ctx, v, node); approved != nil {
				edits = append(edits, editsBetween(approved, v.Change, node.Files)...)
				continue
			}
		}
		if approvedAt == "" {
			continue
		}
		// A history that has been deleted has no approved text to compare with.
		if found, err := editsSince(r, v, approvedAt, node.Files); err == nil {
			edits = append(edits, found...)
		}
	}
	return edits
}

// editsSince compares the files that pick chooses with a commit.
func editsSince(r *change.Reader, v *change.View, commit history.Hash, pick func(*openspec.Change) []string) ([]FileDiff, error) {
	contents, err := r.History.Read(commit, v.Change.Name.Dir())
	return editsBetween(v.WithFiles(contents), v.Change, pick), change.ExplainHistoryError(err)
}

func editsBetween(old, now *openspec.Change, pick func(*openspec.Change) []string) []FileDiff {
	picked := append(pick(old), pick(now)...)
	slices.Sort(picked)
	edits := []FileDiff{}
	for _, file := range slices.Compact(picked) {
		before, after := normalized(old.Files[file]), normalized(now.Files[file])
		if before != after {
			edits = append(edits, diffOf(now.Name.Path(file), before, after))
		}
	}
	return edits
}

// ownFiles are those that people and agents write.
func ownFiles(c *openspec.Change) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(c.Files)), openspec.IsGenerated)
}

func normalized(file disk.File) string {
	if file.Data == nil {
		return ""
	}
	return spec.Normalize(file.Text()) + "\n"
}

// EditsSince compares a change's files with an earlier commit of the history.
func (q *Queries) EditsSince(ctx context.Context, text, revision string) ([]FileDiff, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]FileDiff, error) {
		name, err := r.Find(text)
		if err != nil {
			return nil, err
		}
		commit, err := r.FindCommit(revision)
		if err != nil {
			return nil, err
		}
		return editsSince(r, r.Load(name), commit, ownFiles)
	})
}
