package clone

import (
	"context"
	"fmt"
	"hash/fnv"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"specwatch/gitstore/gitcmd"
)

// staleIndexLock is the age at which index.lock is taken for a dead git's.
const staleIndexLock = time.Minute

// Operation is something that git can be in the middle of.
type Operation string

// IndexUpdate is the operation while a checkout, a commit or the like holds the index.
const IndexUpdate Operation = "index update"

// operations lists the file that git keeps during each. A rebase comes first
// because it leaves the marks of the others as it goes.
var operations = []struct {
	mark string
	name Operation
}{
	{"rebase-merge", "rebase"},
	{"rebase-apply/applying", "am"},
	{"rebase-apply", "rebase"},
	{"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"},
	{"REVERT_HEAD", "revert"},
	{"sequencer", "cherry-pick or revert"},
}

// Busy names the operation that git is in the middle of, or returns "". A squash merge counts
// only while it has a conflict, or something staged in dir. Only for that is a process started.
func (c *Clone) Busy(ctx context.Context, dir string) Operation {
	return c.busyWithin(ctx, path.Join(c.project, dir))
}

func (c *Clone) busyWithin(ctx context.Context, dirFromTop string) Operation {
	for _, op := range operations {
		if exists(filepath.Join(c.gitDir, op.mark)) {
			return op.name
		}
	}
	if c.IsUpdatingIndex() {
		return IndexUpdate
	}
	if c.isSquashing(ctx, dirFromTop) {
		return "squash merge"
	}
	return ""
}

// IsUpdatingIndex reports whether a git process holds the index. It starts no process.
func (c *Clone) IsUpdatingIndex() bool {
	lock, err := os.Stat(filepath.Join(c.gitDir, "index.lock"))
	return err == nil && time.Since(lock.ModTime()).Abs() < staleIndexLock
}

// isSquashing looks at the index too, since git keeps the message of a squash merge that has been undone.
func (c *Clone) isSquashing(ctx context.Context, dirFromTop string) bool {
	if !exists(filepath.Join(c.gitDir, "SQUASH_MSG")) {
		return false
	}
	out, err := gitcmd.New(ctx, c.top, "diff-index", "--cached", "--name-status", "-z", "HEAD", "--").Output()
	for staged := range slices.Chunk(gitcmd.Records(out), 2) {
		if staged[0] == "U" || within(staged[len(staged)-1], dirFromTop) {
			return true
		}
	}
	return err != nil
}

// Stamp changes whenever git may have replaced files in the work tree or moved
// HEAD, and sometimes when it has not. It starts no process.
func (c *Clone) Stamp() string {
	sum := fnv.New64a()
	// The folder itself counts because some commands, such as restore --source,
	// leave no trace but the coming and going of a lock file in it.
	for _, name := range []string{".", "index", "index.lock", "HEAD", "logs/HEAD", "reftable/tables.list"} {
		if info, err := os.Stat(filepath.Join(c.gitDir, name)); err == nil {
			_, _ = fmt.Fprintln(sum, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%016x", sum.Sum64())
}
