package clone

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"

	"specwatch/gitstore/gitcmd"
)

// Commit is the hash of a commit.
type Commit string

// Head is the commit that is checked out, or "" before the first.
func (c *Clone) Head(ctx context.Context) (Commit, error) {
	hash, err := gitcmd.New(ctx, c.top, "rev-parse", "--quiet", "--verify", "HEAD^{commit}").Line()
	if gitcmd.SaidNo(err) {
		return "", nil
	}
	return Commit(hash), err
}

// Branch is the branch that is checked out, or "" where HEAD is detached.
func (c *Clone) Branch(ctx context.Context) (string, error) {
	ref, err := gitcmd.New(ctx, c.top, "symbolic-ref", "--quiet", "HEAD").Line()
	if gitcmd.SaidNo(err) {
		return "", nil
	}
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// MergeBase is where a commit's branch has left the default branch. Where there is no such branch, it is the commit itself.
func (c *Clone) MergeBase(ctx context.Context, head Commit) Commit {
	defaults := []string{"refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"}
	existing, _ := gitcmd.New(ctx, c.top, "for-each-ref", append([]string{"--format=%(refname)"}, defaults...)...).Line()
	if head == "" || existing == "" {
		return head
	}
	base, err := gitcmd.New(ctx, c.top, "merge-base", append([]string{string(head)}, strings.Fields(existing)...)...).Line()
	if err != nil {
		return head // they share no commit, or the clone is too shallow to tell
	}
	return Commit(base)
}

// EditedHere lists the files, from the top, that commits made in this work tree since a mark have touched.
// Only those commits count that head has and since has not, so pulled ones and other branches' do not.
func (c *Clone) EditedHere(ctx context.Context, mark Mark, since, head Commit) ([]string, error) {
	madeHere := c.commitsMadeSince(mark)
	if len(madeHere) == 0 || head == "" {
		return nil, nil
	}
	args := []string{"-z", "--format=/%H", "--name-only", "--no-renames", "--no-relative", "--no-show-signature", "--root", string(head)}
	if since != "" {
		args = append(args, "^"+string(since))
	}
	records, err := gitcmd.New(ctx, c.top, "log", args...).Records()
	var files []string
	counts := false
	for _, record := range records {
		record = strings.TrimPrefix(record, "\n")
		if hash, isCommit := strings.CutPrefix(record, "/"); isCommit {
			counts = madeHere[Commit(hash)]
		} else if counts {
			files = append(files, record)
		}
	}
	return files, err
}

func (c *Clone) commitsMadeSince(mark Mark) map[Commit]bool {
	f, err := os.Open(c.reflog())
	if err != nil {
		return nil // there is no commit yet, or the clone keeps no log
	}
	defer f.Close()
	if c.Mark() < mark {
		mark = 0 // the log has been cut
	}
	made := map[Commit]bool{}
	for entries := bufio.NewScanner(io.NewSectionReader(f, int64(mark), 1<<62)); entries.Scan(); {
		hashes, message, _ := strings.Cut(entries.Text(), "\t")
		action, _, _ := strings.Cut(message, ":")
		if fields := strings.Fields(hashes); len(fields) > 1 && makesCommit(action) {
			made[Commit(fields[1])] = true
		}
	}
	return made
}

// makesCommit reports whether an action of the reflog is one that writes a commit.
func makesCommit(action string) bool {
	for _, step := range []string{"(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)"} {
		if strings.HasSuffix(action, step) {
			return true
		}
	}
	return strings.HasPrefix(action, "commit") || action == "cherry-pick" || action == "revert" || action == "am"
}

// Pin keeps a commit from git gc, with a ref under refs/specwatch/. With no commit, it removes that ref.
func (c *Clone) Pin(ctx context.Context, name string, commit Commit) error {
	args := []string{"refs/specwatch/" + name, string(commit)}
	if commit == "" {
		args = []string{"-d", args[0]}
	}
	return gitcmd.New(ctx, c.top, "update-ref", args...).Setting("core.hooksPath=" + os.DevNull).Run()
}
