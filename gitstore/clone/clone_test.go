package clone

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"specwatch/gitstore"
	"specwatch/gitstore/gitcmd"
)

func newRepo(t *testing.T, options ...string) string {
	top := filepath.Join(realPath(t.TempDir()), "my clone")
	runGit(t, filepath.Dir(top), "init", append(options, "--template=", "-b", "main", top)...)
	runGit(t, top, "config", "user.name", ada.Name)
	runGit(t, top, "config", "user.email", ada.Email)
	return top
}

func commitAll(t *testing.T, dir string, pairs ...string) string {
	write(t, dir, pairs...)
	runGit(t, dir, "add", "--all", "--sparse")
	runGit(t, dir, "commit", "-m", "work")
	return dir
}

// inEveryLayout runs a test in a project root of each kind of clone.
func inEveryLayout(t *testing.T, test func(t *testing.T, root string)) {
	for name, makeRoot := range map[string]func(t *testing.T) string{
		"plain":    func(t *testing.T) string { return newRepo(t) },
		"sha256":   func(t *testing.T) string { return newRepo(t, "--object-format=sha256") },
		"monorepo": func(t *testing.T) string { return filepath.Join(newRepo(t), "apps", "[wé] b") },
		"worktree": func(t *testing.T) string {
			top := commitAll(t, newRepo(t), "readme", "")
			runGit(t, top, "worktree", "add", "../linked")
			return filepath.Join(top, "..", "linked")
		},
		"sparse": func(t *testing.T) string {
			top := commitAll(t, newRepo(t), "in/readme", "", "out/readme", "")
			runGit(t, top, "sparse-checkout", "set", "--sparse-index", "in")
			return filepath.Join(top, "in")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, makeRoot(t))
		})
	}
}

func dirty(t *testing.T, c *Clone, paths []string, except ...string) []string {
	t.Helper()
	found, err := c.Dirty(t.Context(), paths, except...)
	check(t, err)
	return slices.Sorted(maps.Keys(found))
}

func TestFindAndKey(t *testing.T) {
	equal(t, Find(t.TempDir()), nil)
	top := commitAll(t, newRepo(t), "a/b/x", "", "a-b/x", "", "設計/x", "", "a/.git/not a repository", "")
	base := filepath.Dir(top)
	runGit(t, top, "worktree", "add", "../a")
	keys := func(top, linked string) (keys []string) {
		for _, root := range []string{top, top + "/a", top + "/a/b", top + "/a-b", top + "/設計", linked, linked + "/a/b"} {
			equal(t, Find(root).CommonDir(), filepath.Join(top, ".git"))
			key := Find(root).Key()
			equal(t, strings.Trim(key, "abcdefghijklmnopqrstuvwxyz0123456789-"), "")
			equal(t, slices.Contains(keys, key), false)
			keys = append(keys, key)
		}
		return keys
	}
	before := keys(top, base+"/a")
	runGit(t, top, "worktree", "move", "../a", "../elsewhere")
	check(t, os.Rename(top, base+"/moved"))
	equal(t, Find(base+"/elsewhere"), nil)
	runGit(t, base+"/moved", "worktree", "repair")
	equal(t, keys(base+"/moved", base+"/elsewhere"), before)

	check(t, os.Symlink(base+"/moved/a/b", base+"/link"))
	equal(t, Find(base+"/link").Key(), before[2])
}

func TestFindInSubmodule(t *testing.T) {
	top := newRepo(t)
	runGit(t, top, "-c", "protocol.file.allow=always", "submodule", "add", commitAll(t, newRepo(t), "x", ""), "sub")
	equal(t, Find(filepath.Join(top, "sub")).CommonDir(), filepath.Join(top, ".git", "modules", "sub"))
}

func TestBusy(t *testing.T) {
	t.Parallel()
	top := commitAll(t, newRepo(t), "f", "base")
	runGit(t, top, "switch", "-c", "other")
	commitAll(t, top, "f", "theirs")
	patch := runGit(t, top, "format-patch", "-1", "-o", t.TempDir())
	runGit(t, top, "switch", "main")
	commitAll(t, top, "f", "ours")
	c := Find(top)
	for _, op := range []struct {
		name       Operation
		start, end string
	}{
		{"merge", "merge other", "merge --abort"},
		{"squash merge", "merge --squash other", "reset --hard"},
		{"rebase", "rebase other", "rebase --abort"},
		{"rebase", "rebase --apply other", "rebase --abort"},
		{"am", "am " + patch, "am --abort"},
		{"cherry-pick", "cherry-pick other", "cherry-pick --abort"},
		{"revert", "revert other", "revert --abort"},
	} {
		start, end := strings.Fields(op.start), strings.Fields(op.end)
		_ = gitcmd.New(t.Context(), top, start[0], start[1:]...).Run() // it stops at the conflict
		equal(t, c.Busy(t.Context(), "."), op.name)
		runGit(t, top, end[0], end[1:]...)
		equal(t, c.Busy(t.Context(), "."), "")
	}
	write(t, top, ".git/index.lock", "")
	equal(t, c.Busy(t.Context(), "."), "index update")
	check(t, os.Chtimes(filepath.Join(top, ".git/index.lock"), time.Time{}, time.Now().Add(-time.Hour)))
	equal(t, c.Busy(t.Context(), "."), "")
}

func TestASquashMergeThatWasUndoneIsOver(t *testing.T) {
	t.Parallel()
	top := commitAll(t, newRepo(t), "specs/f", "base")
	runGit(t, top, "switch", "-c", "other")
	commitAll(t, top, "specs/f", "theirs")
	runGit(t, top, "switch", "main")
	runGit(t, top, "merge", "--squash", "other")
	c := Find(top)
	equal(t, c.Busy(t.Context(), "specs"), "squash merge")
	equal(t, c.Busy(t.Context(), "docs"), "")
	runGit(t, top, "restore", "--staged", "--worktree", ".")
	equal(t, c.Busy(t.Context(), "specs"), "")
}

func TestStamp(t *testing.T) {
	inEveryLayout(t, func(t *testing.T, root string) {
		commitAll(t, commitAll(t, root, "f", "1"), "f", "2")
		c := Find(root)
		for _, line := range []string{"restore f", "restore --source=HEAD^ f", "stash", "commit -am more", "reset --soft HEAD^", "checkout -f HEAD^"} {
			// Two commands can fall within one tick of the file system's clock.
			check(t, os.Chtimes(c.gitDir, time.Time{}, time.Unix(1, 0)))
			before := c.Stamp()
			write(t, root, "f", line)
			dirty(t, c, []string{"."})
			equal(t, c.Stamp(), before)
			args := strings.Fields(line)
			runGit(t, root, args[0], args[1:]...)
			if c.Stamp() == before {
				t.Errorf("git %s went unnoticed", line)
			}
		}
	})
}

func TestDirtyAndCommitted(t *testing.T) {
	inEveryLayout(t, func(t *testing.T, root string) {
		write(t, root, "c/[a]*/same", "1", "c/[a]*/edited", "1\n", "c/[a]*/gone", "1", "c/[a]*/moved", "2", "c/new\nline", "", ".gitignore", "*.log\nhidden/\n")
		c := Find(root)
		equal(t, dirty(t, c, []string{"c/[a]*/same"}), []string{"c/[a]*/same"})
		_, found, err := c.Committed(t.Context(), "c/[a]*/same")
		check(t, err)
		equal(t, found, false)

		commitAll(t, root)
		write(t, root, "c/[a]*/edited", "2", "c/[a]*/新 しい/x", "", "c/[a]*/x.log", "", "c/[a]*/hidden/deep/x", "", "c/ab/x", "",
			"c/old/x", "", "c/old/x.log", "", "c/old/hidden/x", "", "hidden/a/x", "", "hidden/b/x", "", "hidden/b/old/x", "")
		check(t, os.Remove(filepath.Join(root, "c/[a]*/gone")))
		runGit(t, filepath.Join(root, "c/[a]*"), "mv", "moved", "staged")
		want := []string{"c/[a]*/edited", "c/[a]*/gone", "c/[a]*/hidden/deep/x", "c/[a]*/moved", "c/[a]*/staged", "c/[a]*/x.log", "c/[a]*/新 しい/x"}
		equal(t, dirty(t, c, []string{"c/[a]*", "absent"}), want)
		equal(t, dirty(t, c, []string{"c"}, "c/old"), append(want, "c/ab/x"))
		equal(t, dirty(t, c, []string{"hidden/b"}, "hidden/b/old"), []string{"hidden/b/x"})
		equal(t, dirty(t, c, nil), nil)

		for path, want := range map[string][]byte{"c/[a]*/edited": []byte("1\n"), "c/new\nline": {}, "c/ab/x": nil, "c": nil, "no\nsuch": nil} {
			content, found, err := c.Committed(t.Context(), path)
			check(t, err)
			equal(t, found, want != nil)
			equal(t, content, want)
		}
	})
}

func TestHookEnvironmentDoesNotMislead(t *testing.T) {
	other, top := commitAll(t, newRepo(t), "f", "other"), commitAll(t, newRepo(t), "f", "mine")
	t.Setenv("GIT_DIR", filepath.Join(other, ".git"))
	t.Setenv("GIT_WORK_TREE", other)
	t.Setenv("GIT_INDEX_FILE", filepath.Join(other, ".git", "index"))
	t.Setenv("GIT_LITERAL_PATHSPECS", "1")
	write(t, top, "new", "")
	equal(t, dirty(t, Find(top), []string{"f", "new"}), []string{"new"})
}

func TestWhoami(t *testing.T) {
	top := newRepo(t)
	equal(t, Whoami(t.Context(), top), ada)
	write(t, top, ".git/work", "[user]\nemail = ada@work.example\n")
	runGit(t, top, "config", "includeIf.onbranch:main.path", "work")
	equal(t, Whoami(t.Context(), top), gitstore.Identity{Name: "Ada", Email: "ada@work.example"})
	equal(t, Whoami(t.Context(), t.TempDir()), gitstore.Identity{Name: systemName()})
	t.Setenv("PATH", "")
	equal(t, Whoami(t.Context(), top), gitstore.Identity{Name: systemName()})
}
