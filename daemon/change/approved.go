package change

import (
	"context"
	"iter"
	"slices"

	"specwatch/gitstore/clone"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// mostVersions is how far back an approved text is looked for, in the history and again in git.
const mostVersions = 50

// ApprovedVersion finds the change as it was when a phase was last approved, here or in another
// clone. It goes by the digest in the tick, and gives nil if no commit has that text.
func (r *Reader) ApprovedVersion(ctx context.Context, v *View, n phases.Node) *openspec.Change {
	wanted := approvalIn(v.Approvals, n.ID)
	for _, versions := range []iter.Seq[history.Files]{r.versionsInHistory(v), r.versionsInGit(ctx, v)} {
		for files := range versions {
			old := v.WithFiles(files)
			if wanted == "" {
				wanted = approvalIn(approvals.Parse(old.Files[openspec.ApprovalsFile].Text()), n.ID)
			}
			if wanted != "" && v.Graph.ApprovalDigest(n, old) == wanted {
				return old
			}
		}
	}
	return nil
}

func approvalIn(file approvals.File, phase phases.ID) spec.Digest {
	for _, tick := range file.Ticks() {
		if tick.Label == phase.Box(approvals.Approve) {
			return tick.Digest
		}
	}
	return ""
}

// WithFiles is the change as it would be with the contents that a commit has for its folder.
func (v *View) WithFiles(contents history.Files) *openspec.Change {
	files := map[string]disk.File{}
	for file, data := range contents {
		if !slices.Contains(v.Change.Attachments, file) {
			files[file] = disk.File{Data: data}
		}
	}
	return openspec.ChangeOf(v.Change.Name, files)
}

// versionsInHistory yields the change's folder, newest first, as far as the history can be read.
func (r *Reader) versionsInHistory(v *View) iter.Seq[history.Files] {
	return func(yield func(history.Files) bool) {
		commits, _ := r.CommitsOf(v.Change.Name, "", mostVersions)
		for _, commit := range commits {
			files, err := r.History.Read(commit.Hash, v.Change.Name.Dir())
			if err != nil || !yield(files) {
				return
			}
		}
	}
}

// versionsInGit is the same for the commits of the user's branch.
func (r *Reader) versionsInGit(ctx context.Context, v *View) iter.Seq[history.Files] {
	return func(yield func(history.Files) bool) {
		if r.Clone == nil {
			return
		}
		dir := v.Change.Name.Dir()
		commits, _ := r.Clone.CommitsTouching(ctx, dir, mostVersions) // a clone with no commit has none
		for _, commit := range commits {
			paths, _ := r.Clone.FilesAt(ctx, commit, dir) // git has just named that commit
			var wanted []clone.Version
			for _, path := range paths {
				wanted = append(wanted, clone.Version{Revision: string(commit), Path: path})
			}
			found, err := r.Clone.Versions(ctx, wanted)
			files := history.Files{}
			for version, data := range found {
				files[v.Change.Local(version.Path)] = data
			}
			if err != nil || !yield(files) {
				return
			}
		}
	}
}
