package clone

import (
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"time"
)

// staleIndexLock is the age at which index.lock is taken for a dead git's.
const staleIndexLock = time.Minute

// IndexUpdate is what Busy says while a checkout or the like holds the index.
const IndexUpdate = "index update"

// operations lists the file that git keeps during each. A rebase comes first
// because it leaves the marks of the others as it goes.
var operations = []struct{ mark, name string }{
	{"rebase-merge", "rebase"},
	{"rebase-apply/applying", "am"},
	{"rebase-apply", "rebase"},
	{"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"},
	{"REVERT_HEAD", "revert"},
	{"sequencer", "cherry-pick or revert"},
	{"SQUASH_MSG", "squash merge"},
}

// Busy names the operation that git is in the middle of, or returns "". It
// starts no process.
func (c *Clone) Busy() string {
	for _, op := range operations {
		if exists(filepath.Join(c.gitDir, op.mark)) {
			return op.name
		}
	}
	lock, err := os.Stat(filepath.Join(c.gitDir, "index.lock"))
	if err == nil && time.Since(lock.ModTime()).Abs() < staleIndexLock {
		return IndexUpdate
	}
	return ""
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
