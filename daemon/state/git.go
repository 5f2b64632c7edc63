package state

import (
	"context"

	"specwatch/gitstore/clone"
	"specwatch/openspec"
)

// GitOperation is what git is in the middle of, or "". Its files may be half replaced meanwhile, so no
// step is taken unless a person asks for it. specwatch's own commit on the branch does not count.
func (p Paths) GitOperation(ctx context.Context) clone.Operation {
	if p.Clone == nil {
		return ""
	}
	operation := p.Clone.Busy(ctx, openspec.Dir)
	if operation == clone.IndexUpdate && !p.IsGitUpdatingIndex() {
		return ""
	}
	return operation
}

// IsGitUpdatingIndex reports whether GitOperation is a checkout or the like. It starts no process.
func (p Paths) IsGitUpdatingIndex() bool {
	return p.Clone != nil && p.Clone.IsUpdatingIndex() && !p.BranchLock().IsHeld()
}
