package clone

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Mark is a place in the log of HEAD's moves.
type Mark int64

// Moves is what has happened to HEAD since a Mark.
type Moves int

const (
	Unmoved   Moves = iota
	Committed       // it moved only by commits made here
	Replaced        // a checkout, pull, reset or the like, or the log has been cut
)

func (c *Clone) reflog() string { return filepath.Join(c.gitDir, "logs", "HEAD") }

// Mark is the present end of the log.
func (c *Clone) Mark() Mark {
	info, err := os.Stat(c.reflog())
	if err != nil {
		return 0
	}
	return Mark(info.Size())
}

// MovesSince reads the log from a mark on. It starts no process.
func (c *Clone) MovesSince(mark Mark) Moves {
	f, err := os.Open(c.reflog())
	if err != nil {
		return Unmoved // there is no commit yet, or the clone keeps no log
	}
	defer f.Close()
	if c.Mark() < mark {
		return Replaced
	}
	moves := Unmoved
	entries := bufio.NewScanner(io.NewSectionReader(f, int64(mark), 1<<62))
	for entries.Scan() {
		_, action, _ := strings.Cut(entries.Text(), "\t")
		if action, _, _ = strings.Cut(action, ":"); action != "commit" && action != "commit (amend)" && action != "commit (initial)" {
			return Replaced
		}
		moves = Committed
	}
	return moves
}

// Unsettled is how much longer HEAD may be about to follow the index. A
// checkout unlocks the index a moment before it moves HEAD, and in that moment
// the files that it wrote look like local edits.
func (c *Clone) Unsettled() time.Duration {
	const moment = 250 * time.Millisecond
	index, err := os.Stat(filepath.Join(c.gitDir, "index"))
	if err != nil {
		return 0
	}
	if log, err := os.Stat(c.reflog()); err == nil && log.ModTime().After(index.ModTime()) {
		return 0
	}
	return max(moment-time.Since(index.ModTime()).Abs(), 0)
}

// LastStash is when the newest entry of git stash was made, to the second. It is zero with none, and starts no process.
func (c *Clone) LastStash() time.Time {
	log, _ := os.ReadFile(filepath.Join(c.commonDir, "logs", "refs", "stash")) // most clones have none
	entries := strings.Split(strings.TrimSpace(string(log)), "\n")
	stamp, _, _ := strings.Cut(entries[len(entries)-1], "\t")
	fields := strings.Fields(stamp) // they end with the time and its zone
	if len(fields) < 2 {
		return time.Time{}
	}
	seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64) // git writes a number
	return time.Unix(seconds, 0)
}
