package history

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"specwatch/gitstore"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"
)

const commitLoopVariable = "GITSTORE_COMMIT_LOOP"

func commitForever(dir string) {
	fmt.Println("ready")
	h := Open(dir)
	h.crowded = 1 // so that kills strike repacks too
	for {
		hash, err := h.Commit(ada, noon, gitstore.Message{}, Edit{Files: files("a/b/c", fmt.Sprint(rand.Int64()))})
		if err != nil {
			panic(err)
		}
		fmt.Println(hash)
	}
}

func TestKillLosesNoAcknowledgedCommit(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	var acknowledged []string
	for round := range 36 {
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), commitLoopVariable+"="+h.Dir())
		var stderr strings.Builder
		child.Stderr = &stderr
		out, err := child.StdoutPipe()
		check(t, err)
		check(t, child.Start())
		// The first rounds strike during creation, the rest at any point of a later commit.
		lines := bufio.NewScanner(out)
		for n := 0; lines.Scan(); n++ {
			if n > 0 {
				acknowledged = append(acknowledged, lines.Text())
			}
			if n == min(round/6, 1) {
				time.AfterFunc(rand.N(8*time.Millisecond), func() { _ = child.Process.Kill() })
			}
		}
		_ = child.Wait()
		equal(t, stderr.String(), "")
		// Ageing a lock that was left behind spares the next child the wait.
		_ = os.Chtimes(filepath.Join(h.Dir(), branchLock), time.Time{}, time.Unix(1, 0))
	}
	fsck(t, h)
	reachable := runGit(t, h.Dir(), "rev-list", "main")
	for _, hash := range acknowledged {
		if !strings.Contains(reachable, hash) {
			t.Errorf("commit %s is lost", hash)
		}
	}
}

func TestAbandonedLockIsBroken(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	commit(t, h, Edit{Files: files("a", "1")})
	write(t, h.Dir(), branchLock, "", nextBranch, "half")
	check(t, os.Chtimes(filepath.Join(h.Dir(), branchLock), time.Time{}, time.Now().Add(-lockGrace*9/10)))
	commit(t, h, Edit{Files: files("a", "2")})
	equal(t, exists(filepath.Join(h.Dir(), branchLock)), false)
	fsck(t, h)
}

func TestPlainGitWorksOnIt(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	versions := map[Hash]Files{}
	for _, size := range []int{3, 4, 150, 5, 6} {
		versions[commit(t, h, Edit{Folders: map[string]Files{"": manyFiles(size)}})] = manyFiles(size)
	}
	for _, repack := range [][]string{
		{"count-objects"},
		{"gc", "--aggressive", "--prune=now"},
		{"-c", "repack.useDeltaBaseOffset=false", "repack", "-adf"},
	} {
		runGit(t, h.Dir(), repack[0], repack[1:]...)
		for hash, want := range versions {
			equal(t, read(t, h, hash, ""), want)
		}
		commit(t, Open(h.Dir()), Edit{Files: files("after", repack[0])})
		fsck(t, h)
	}
	remote := t.TempDir()
	runGit(t, remote, "init", "--bare")
	runGit(t, remote, "config", "receive.fsckObjects", "true")
	runGit(t, h.Dir(), "push", remote, "main")
	equal(t, runGit(t, remote, "rev-list", "--count", "main"), "8")
}

func TestGoroutinesAndGitGCAtOnce(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	commit(t, h, Edit{Files: files("first", "")})
	var group errgroup.Group
	for worker := range 3 {
		group.Go(func() error {
			for i := range 20 {
				hash, err := h.Commit(ada, noon, gitstore.Message{}, Edit{Files: files(fmt.Sprint(worker, "/", i), fmt.Sprint(worker, i))})
				if err == nil {
					_, err = h.Read(hash, "")
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	for range 5 {
		_ = git(h.Dir(), "gc").Run() // it may lose a race for a lock, and that is its business
	}
	check(t, group.Wait())
	commits := logOf(t, h)
	equal(t, len(commits), 61)
	equal(t, len(read(t, h, commits[0].Hash, "")), 61)
	fsck(t, h)
}

func TestDamageIsNamed(t *testing.T) {
	loose := func(h *History, rev string) string {
		return loosePath(plumbing.NewHash(runGit(t, h.Dir(), "rev-parse", rev)))
	}
	for name, harm := range map[string]func(h *History){
		"empty branch":   func(h *History) { runGit(t, h.Dir(), "pack-refs", "--all"); write(t, h.Dir(), branch, "") },
		"no branch":      func(h *History) { _ = os.Remove(filepath.Join(h.Dir(), branch)) },
		"no HEAD":        func(h *History) { _ = os.Remove(filepath.Join(h.Dir(), "HEAD")) },
		"missing commit": func(h *History) { _ = os.Remove(filepath.Join(h.Dir(), loose(h, "main"))) },
		"empty tree":     func(h *History) { write(t, h.Dir(), loose(h, "main^{tree}"), "") },
		"garbled file":   func(h *History) { write(t, h.Dir(), loose(h, "main:b"), "garbage") },
		"short pack":     func(h *History) { truncate(t, h, "*.pack") },
		"short index":    func(h *History) { truncate(t, h, "*.idx") },
	} {
		h := newHistory(t)
		commit(t, h, Edit{Files: files("a", "1")})
		commit(t, h, Edit{Files: files("b", "2")})
		harm(h)
		head, err := h.Head()
		if err == nil {
			_, err = h.Read(head, "")
		}
		if !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func truncate(t *testing.T, h *History, pattern string) {
	paths, err := filepath.Glob(filepath.Join(h.Dir(), "objects", "pack", pattern))
	check(t, err)
	check(t, os.Truncate(paths[0], 14))
}

func TestUnknownCommitIsNotDamage(t *testing.T) {
	h := newHistory(t)
	commit(t, h, Edit{Files: files("a", "1")})
	if _, err := h.Read(Hash(strings.Repeat("a", 40)), ""); err == nil || errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
