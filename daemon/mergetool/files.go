// Package mergetool resolves git's conflicts in specwatch's files by their structure. It knows nothing of a project's state.
package mergetool

import (
	"context"
	"path"
	"slices"
	"strings"

	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/openspec/threeway"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// joiner merges the texts of one kind of file, whose lines end in \n. It is false where one of them cannot be read as such.
type joiner func(texts threeway.Sides[string], winner threeway.Side) (string, bool)

// joinerFor is nil for a file that is none of ours. Its path may start anywhere above openspec/.
func joinerFor(file string) joiner {
	file = "/" + file
	inChange := strings.Contains(file, "/"+openspec.ChangesDir+"/")
	if !inChange && strings.Contains(file, "/"+openspec.SpecsDir+"/") && path.Base(file) == "spec.md" {
		return joinSpec
	}
	if !inChange {
		return nil
	}
	return map[string]joiner{
		openspec.ApprovalsFile: joinApprovals, openspec.BaseFile: joinBase, openspec.EvidenceFile: joinEvidence,
		openspec.TasksFile: joinTasks, openspec.FixFile: joinTasks,
	}[path.Base(file)]
}

// Merge joins three versions of a file, and marks what conflicts. A file that has no structure it can use is merged by lines, by git.
func Merge(ctx context.Context, file string, versions threeway.Sides[[]byte]) (merged []byte, isClean bool, err error) {
	join := joinerFor(file)
	texts := threeway.Map(versions, func(data []byte) string { return strings.ReplaceAll(disk.Decode(data), "\r\n", "\n") })
	isReadable := join != nil && !slices.ContainsFunc([]string{texts.Base, texts.Ours, texts.Theirs}, isUnfit)
	var text string
	if isReadable {
		text, isClean = threeway.Marked(func(winner threeway.Side) string {
			joined, canJoin := join(texts, winner)
			isReadable = isReadable && canJoin
			return joined
		})
	}
	if !isReadable {
		return clone.MergeLines(ctx, versions.Base, versions.Ours, versions.Theirs)
	}
	text = strings.ReplaceAll(text, "\n", spec.LineEnding(disk.Decode(versions.Ours)))
	return disk.Encode(text, versions.Ours), isClean, nil
}

// isUnfit is true for a text that is too large, is not UTF-8, or has an earlier conflict in it.
func isUnfit(text string) bool {
	return len(text) > disk.MaxParsed || spec.Misencoded(text) != nil || spec.ConflictMarkers(text) != nil
}

func joinSpec(texts threeway.Sides[string], winner threeway.Side) (string, bool) {
	isSound := func(text string) bool { return !spec.Parse(text).Problems.Block() }
	return merge.JoinBranches(texts, winner), isSound(texts.Base) && isSound(texts.Ours) && isSound(texts.Theirs)
}

func joinApprovals(texts threeway.Sides[string], _ threeway.Side) (string, bool) {
	return approvals.Join(threeway.Map(texts, approvals.Parse)).String(), true
}

func joinBase(texts threeway.Sides[string], winner threeway.Side) (string, bool) {
	isReadable := true
	bases := threeway.Map(texts, func(text string) merge.Base {
		base, problems := openspec.DecodeBase(text)
		isReadable = isReadable && (problems == nil || text == "")
		return base
	})
	return string(openspec.EncodeBase(merge.JoinBases(bases, winner))), isReadable
}

func joinEvidence(texts threeway.Sides[string], winner threeway.Side) (string, bool) {
	isReadable := true
	records := threeway.Map(texts, func(text string) evidence.Record {
		record, problems := evidence.Parse(text)
		isReadable = isReadable && problems == nil
		return record
	})
	return string(evidence.Join(records, winner).Encode()), isReadable
}
