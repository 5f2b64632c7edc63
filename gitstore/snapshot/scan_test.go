package snapshot_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"specwatch/gitstore"
	"specwatch/gitstore/snapshot"
)

func TestAScanTakesTheFilesAsTheyAreSaved(t *testing.T) {
	repo := newRepo(t, "edited", "old", "gone", "old", "same", "old", "to folder", "old", "to file/a", "old")
	write(t, repo.Top, "edited", "staged")
	git(t, repo.Top, "add", "edited")
	remove(t, repo.Top, "gone", "to folder", "to file")
	write(t, repo.Top, "edited", "saved", "new/file", "", "to folder/a", "", "to file", "")

	tree := scan(t, repo, snapshot.Rules{}).Tree
	equal(t, namesIn(t, repo, tree), []string{"edited", "new/file", "same", "to file", "to folder/a"})
	equal(t, textIn(t, repo, tree, "edited"), "saved")
}

func TestAScanTakesOddNames(t *testing.T) {
	needsUnix(t)
	repo := newRepo(t)
	names := []string{" space ", "*", "--flag", ":(top)x", "[a]", `back\slash`, "line\nbreak", `q"uote`, "tab\there", "日本語"}
	for _, name := range names {
		write(t, repo.Top, name, "text\n")
	}
	tree := scan(t, repo, snapshot.Rules{}).Tree
	differences, err := repo.Diff(t.Context(), treeOf(t, repo), tree)
	check(t, err)
	equal(t, snapshot.PathsOf(differences), names)
	for _, d := range differences {
		equal(t, d.Added, 1)
	}
}

func TestAScanKeepsLinksAndPrograms(t *testing.T) {
	needsUnix(t)
	repo := newRepo(t, "run", "", "folder/a", "old")
	elsewhere := t.TempDir()
	write(t, elsewhere, "a", "old")
	remove(t, repo.Top, "folder")
	check(t, os.Symlink(elsewhere, filepath.Join(repo.Top, "folder")))
	check(t, os.Symlink("nowhere", filepath.Join(repo.Top, "dangling")))
	check(t, os.Chmod(filepath.Join(repo.Top, "run"), 0o755))

	tree := scan(t, repo, snapshot.Rules{}).Tree
	listed := git(t, repo.Dir(), "ls-tree", "-r", "--format=%(objectmode) %(path)", string(tree))
	equal(t, listed, "120000 dangling\n120000 folder\n100755 run")
	equal(t, textIn(t, repo, tree, "folder"), elsewhere)
}

func TestAScanLeavesOutLargeFilesAndRepositories(t *testing.T) {
	repo := newRepo(t, "grown", "small")
	write(t, repo.Top, "large", "", "inner/file", "")
	git(t, filepath.Join(repo.Top, "inner"), "init")
	for _, name := range []string{"grown", "large"} {
		check(t, os.Truncate(filepath.Join(repo.Top, name), snapshot.MaxFileSize+1))
	}
	scanned := scan(t, repo, snapshot.Rules{})
	equal(t, scanned.LeftOut, []string{"grown", "inner/", "large"})
	equal(t, namesIn(t, repo, scanned.Tree), []string{"grown"})
	equal(t, textIn(t, repo, scanned.Tree, "grown"), "small")
}

func TestWhichFilesTheRulesTake(t *testing.T) {
	repo := newRepo(t, ".gitignore", "*.log\nout*/\n", "tracked.log", "", "pinned", "")
	remove(t, repo.Top, "pinned")
	write(t, repo.Top, "a.log", "", "out[1]/deep/a.log", "", "out1/a", "", "src/a", "")
	for name, c := range map[string]struct {
		rules snapshot.Rules
		want  []string
	}{
		"none":     {snapshot.Rules{}, []string{"src/a"}},
		"except":   {snapshot.Rules{Except: "src"}, nil},
		"unignore": {snapshot.Rules{Unignore: "out[1]"}, []string{"out[1]/deep/a.log", "src/a"}},
		"ignore":   {snapshot.Rules{Ignore: func(file string) bool { return file == "src/a" }}, nil},
		"pinned":   {snapshot.Rules{Pinned: []string{"pinned"}}, []string{"pinned", "src/a"}},
	} {
		t.Run(name, func(t *testing.T) {
			want := slices.Concat([]string{".gitignore"}, c.want, []string{"tracked.log"})
			equal(t, namesIn(t, repo, scan(t, repo, c.rules).Tree), want)
		})
	}
}

func TestOutsideGitTheUsualFoldersAreIgnored(t *testing.T) {
	repo := open(t, t.TempDir())
	write(t, repo.Top, "main.py", "", ".venv/python", "", "web/node_modules/a", "")
	equal(t, namesIn(t, repo, scan(t, repo, snapshot.Rules{}).Tree), []string{"main.py"})
}

func TestTheUsersGitFolderStaysUntouched(t *testing.T) {
	repo := newRepo(t, "a", "1\n")
	git(t, repo.Top, "config", "core.splitIndex", "true")
	write(t, repo.Top, "staged", "1\n")
	git(t, repo.Top, "add", "staged")
	write(t, repo.Top, "a", "2\n", "new", "1\n")
	before := contents(t, repo.Clone.GitDir())

	tree := scan(t, repo, snapshot.Rules{}).Tree
	merged, _, err := repo.Merge(t.Context(), treeOf(t, repo, "a", "1\n"), tree, treeOf(t, repo, "a", "1\n", "b", "b\n"))
	check(t, err)
	check(t, repo.Fill(t.Context(), newFolder(t), merged))
	version, err := repo.Commit(t.Context(), merged, ada, gitstore.Message{Subject: "Merged"})
	check(t, err)
	check(t, repo.Keep(t.Context(), "refs/changes/x", version.Commit, ""))
	equal(t, contents(t, repo.Clone.GitDir()), before)
}

func TestAScratchRepositoryLeavesNoObjects(t *testing.T) {
	repo := newRepo(t, "a", "1")
	write(t, repo.Top, "b", "2")
	before := contents(t, repo.Dir())
	scratch, discard, err := repo.Scratch()
	check(t, err)
	tree := scan(t, scratch, snapshot.Rules{}).Tree
	discard()
	equal(t, contents(t, repo.Dir()), before)
	equal(t, scan(t, repo, snapshot.Rules{}).Tree, tree)
}

func TestWhatIsKeptSurvivesTheUsersGC(t *testing.T) {
	repo := newRepo(t, "committed", "1")
	head, err := repo.Clone.Head(t.Context())
	check(t, err)
	write(t, repo.Top, "staged", "only ever staged")
	git(t, repo.Top, "add", "staged")
	version, err := repo.Commit(t.Context(), scan(t, repo, snapshot.Rules{}).Tree, ada, gitstore.Message{Subject: "Kept"}, head)
	check(t, err)
	write(t, repo.Dir(), "refs/changes/x.lock", "") // as a killed git leaves it
	check(t, repo.Keep(t.Context(), "refs/changes/x", version.Commit, head))

	git(t, repo.Top, "rm", "--force", "staged")
	git(t, repo.Top, "gc", "--prune=now")
	git(t, repo.Dir(), "fsck", "--full")
	equal(t, textIn(t, repo, "refs/changes/x", "staged"), "only ever staged")

	check(t, repo.Forget(t.Context(), "refs/changes/x"))
	equal(t, git(t, repo.Dir(), "for-each-ref"), "")
}

func TestFillUndoesEditsAndLeavesOtherFiles(t *testing.T) {
	repo, folder := newRepo(t), newFolder(t)
	check(t, repo.Fill(t.Context(), folder, treeOf(t, repo, "edited", "1", "deleted", "1", "old", "1")))
	write(t, folder.Dir, "edited", "by someone", "other/file", "stays")
	remove(t, folder.Dir, "deleted")
	check(t, repo.Fill(t.Context(), folder, treeOf(t, repo, "edited", "1", "deleted", "1", "old/now a folder", "2")))
	equal(t, contents(t, folder.Dir), map[string]string{"edited": "1", "deleted": "1", "old/now a folder": "2", "other/file": "stays"})
}

func TestAFolderThatIsGivenGitIsACleanCheckout(t *testing.T) {
	repo, folder := newRepo(t), newFolder(t)
	version, err := repo.Commit(t.Context(), treeOf(t, repo, "a", "1"), ada, gitstore.Message{Subject: "Start"})
	check(t, err)
	check(t, repo.Fill(t.Context(), folder, version.Tree))
	write(t, folder.GitDir(), "index.lock", "", "config", "[damaged")
	check(t, repo.GiveGit(folder, version.Commit, ada))
	equal(t, git(t, folder.Dir, "status", "--porcelain"), "")
	equal(t, folder.HasOwnObjects(), false)

	write(t, folder.Dir, "a", "edited")
	git(t, folder.Dir, "stash")
	git(t, folder.Dir, "branch", "try/it")
	equal(t, folder.HasOwnObjects(), true)
	equal(t, folder.WorkOutOfSight(), []string{"a stash", `the branch "try/it"`})
}

func TestPackingKeepsWhatNoRefNames(t *testing.T) {
	repo := newRepo(t)
	for i := range 2500 {
		write(t, repo.Top, strconv.Itoa(i), "text "+strconv.Itoa(i))
	}
	tree := scan(t, repo, snapshot.Rules{}).Tree
	check(t, repo.PackIfDue(t.Context()))
	equal(t, strings.Fields(git(t, repo.Dir(), "count-objects"))[0], "0")
	equal(t, textIn(t, repo, tree, "7"), "text 7")
}
