package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"specwatch/daemon/state"
	"specwatch/daemon/store"
	"specwatch/openspec"
	"specwatch/openspec/diag"
)

func TestSetUpUsesOrSuggestsTheCommandsThatItFinds(t *testing.T) {
	for commands, want := range map[store.FoundCommands]openspec.Command{
		store.UseCommands:     "go test -json ./...",
		store.SuggestCommands: "",
	} {
		t.Run(string(commands), func(t *testing.T) {
			project := newProject(t)
			write(t, project.Root, "go.mod", "module shop\n")
			written, err := open(t, project).SetUp(t.Context(), commands)
			must(t, err)
			equal(t, "written", written, []string{filepath.FromSlash(configFile)})
			equal(t, "specs/ is there", state.Exists(filepath.Join(project.Root, openspec.SpecsDir)), true)
			equal(t, "the command is in the text", strings.Contains(read(t, project.Root, configFile), "go test -json ./..."), true)
			folder := open(t, project)
			equal(t, "the problems", codesOf(folder.ConfigProblems()), nil)
			equal(t, "the test command", folder.Config.Test, want)
		})
	}
}

func TestSetUpKeepsAConfig(t *testing.T) {
	project := newProject(t)
	write(t, project.Root, configFile, "context: Ours\n")
	written, err := open(t, project).SetUp(t.Context(), store.UseCommands)
	must(t, err)
	equal(t, "written", written, nil)
	equal(t, "the config", read(t, project.Root, configFile), "context: Ours\n")
}

func TestAFolderElsewhereGoesByTheProjectsOwnConfig(t *testing.T) {
	project, elsewhere := newProject(t), t.TempDir()
	must(t, project.SaveStoreLocation(state.StoreLocation{Current: state.NoStore, Temporary: elsewhere}))
	write(t, elsewhere, configFile, "context: Elsewhere\n")
	equal(t, "without one", open(t, project).Context(), "Elsewhere")
	write(t, project.Root, configFile, "context: Ours\n")
	equal(t, "with one", open(t, project).Context(), "Ours")
}

func TestAChoiceOfStoreGoesBeforeTheConfigAndThatBeforeTheSettings(t *testing.T) {
	const none, inProject = "artifact_store: {mode: none}\n", "artifact_store: {mode: openspec}\n"
	for _, c := range []struct {
		name             string
		chosen           state.StoreMode
		config, settings string
		moves            bool
	}{
		{name: "nothing"},
		{name: "the settings", settings: none, moves: true},
		{name: "the config", config: none, moves: true},
		{name: "the config before the settings", config: inProject, settings: none},
		{name: "a choice before the config", chosen: state.OpenSpecStore, config: none},
		{name: "a faulty config", config: "artifact_store: {mode: cloud}\n", settings: none},
		{name: "a choice and a faulty config", chosen: state.NoStore, config: "[", moves: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			project := newProject(t)
			write(t, project.Root, configFile, c.config)
			write(t, project.User.Config, state.SettingsFile, c.settings)
			must(t, project.ChooseStore(c.chosen))
			equal(t, "needs migration", open(t, project).NeedsMigration(), c.moves)
		})
	}
}

// migrate moves a project whose changes are not live to a store, and gives the folder that its files are in then.
func migrate(t *testing.T, project state.Project, mode state.StoreMode) (string, diag.Problems) {
	t.Helper()
	must(t, project.ChooseStore(mode))
	report, err := open(t, project).Migrate(t.Context(), func(openspec.Name) state.ChangeState { return state.ChangeState{} })
	must(t, err)
	moved := open(t, project)
	equal(t, "the store", moved.Store.Current, mode)
	equal(t, "needs another migration", moved.NeedsMigration(), false)
	return moved.Files, report.Problems
}

func TestMigrateCopiesTheFilesThereAndAnEditBack(t *testing.T) {
	project := newProject(t)
	write(t, project.Root, proposal, "First\n")
	temporary, problems := migrate(t, project, state.NoStore)
	equal(t, "the problems", codesOf(problems), nil)
	equal(t, "the copy", read(t, temporary, proposal), "First\n")
	moved, err := state.LoadChange(project.Paths().StateDisk(), "longer-hold")
	must(t, err)
	equal(t, "the change that was not live is parked", moved.Parked, true)

	write(t, temporary, proposal, "Second\n")
	equal(t, "the original", read(t, project.Root, proposal), "First\n")
	_, problems = migrate(t, project, state.OpenSpecStore)
	equal(t, "the problems on the way back", codesOf(problems), nil)
	equal(t, "the file at home", read(t, project.Root, proposal), "Second\n")
}

func TestMigrateKeepsBothVersionsOfAFileEditedInBothStores(t *testing.T) {
	project := newProject(t)
	write(t, project.Root, proposal, "First\n")
	temporary, _ := migrate(t, project, state.NoStore)
	write(t, temporary, proposal, "There\n")
	write(t, project.Root, proposal, "Here\n")
	_, problems := migrate(t, project, state.OpenSpecStore)
	if len(problems) != 1 || problems[0].Code != diag.OtherVersion {
		t.Fatalf("got %+v, want a warning of the other version", problems)
	}
	equal(t, "the file", read(t, project.Root, proposal), "Here\n")
	equal(t, "the other version", read(t, project.Root, problems[0].File), "There\n")
}

func TestMigrateWarnsOfAChangeDeletedInTheOtherStore(t *testing.T) {
	project := newProject(t)
	write(t, project.Root, proposal, "First\n")
	temporary, _ := migrate(t, project, state.NoStore)
	must(t, os.RemoveAll(filepath.Join(temporary, changeDir)))
	_, problems := migrate(t, project, state.OpenSpecStore)
	equal(t, "the problems", codesOf(problems), []diag.Code{diag.StaleChange})
	equal(t, "the file", read(t, project.Root, proposal), "First\n")
}

func TestATemporaryFolderThatIsGoneIsReplacedByAnEmptyOne(t *testing.T) {
	project := newProject(t)
	write(t, project.Root, proposal, "First\n")
	temporary, _ := migrate(t, project, state.NoStore)
	must(t, os.RemoveAll(temporary))
	equal(t, "needs migration", open(t, project).NeedsMigration(), true)
	temporary, _ = migrate(t, project, state.NoStore)
	entries, err := os.ReadDir(temporary)
	must(t, err)
	equal(t, "the files in the new folder", len(entries), 0)
}

func TestMigrateLeavesIgnoredFilesBehind(t *testing.T) {
	project := newProject(t)
	gitInit(t, project.Root)
	write(t, project.Root, ".gitignore", "*.key\n")
	write(t, project.Root, changeDir+"/door.key", "secret")
	write(t, project.Root, changeDir+"/notes.txt", "notes")
	temporary, _ := migrate(t, project, state.NoStore)
	equal(t, "the other file", read(t, temporary, changeDir+"/notes.txt"), "notes")
	equal(t, "the ignored file is copied", state.Exists(filepath.Join(temporary, changeDir, "door.key")), false)
}

func TestPrivateFilesAreThoseThatGitIgnores(t *testing.T) {
	for _, c := range []struct {
		name, rules string
		private     bool
	}{
		{"no rule", "", false},
		{"a pattern", "*.key\n", true},
		{"its path", changeDir + "/door.key\n", true},
		{"the whole folder", "openspec/\n", false},
		{"the whole folder and a pattern", "openspec/\n*.key\n", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			project := newProject(t)
			gitInit(t, project.Root)
			write(t, project.Root, ".gitignore", c.rules)
			write(t, project.Root, changeDir+"/door.key", "secret")
			private := open(t, project).PrivateFiles(t.Context(), changeDir, []string{"door.key", "notes.txt"})
			equal(t, "door.key", private["door.key"], c.private)
			equal(t, "notes.txt", private["notes.txt"], false)
		})
	}
}

func TestKeepIgnoredAddsARuleOnlyWhereAMoveWouldExposeAFile(t *testing.T) {
	const file, byPath = "door [1].key", "openspec/changes/*/*.key\n"
	for _, c := range []struct{ name, rules, own, want string }{
		{name: "not ignored"},
		{name: "ignored anywhere", rules: "*.key\n"},
		{name: "ignored by the folder itself", own: "*.key\n"},
		{name: "the whole folder ignored", rules: changeDir + "/\n"},
		{name: "ignored by its path", rules: byPath, want: `/door\ \[1].key` + "\n"},
		{name: "beside other rules", rules: byPath, own: "*.tmp", want: "*.tmp\n" + `/door\ \[1].key` + "\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			project := newProject(t)
			gitInit(t, project.Root)
			write(t, project.Root, ".gitignore", c.rules)
			write(t, project.Root, changeDir+"/"+file, "secret")
			if c.own != "" {
				write(t, project.Root, changeDir+"/.gitignore", c.own)
			}
			writes, err := open(t, project).KeepIgnored(t.Context(), changeDir, "openspec/changes/archive/2026-03-04-longer-hold")
			must(t, err)
			var got string
			for _, w := range writes {
				equal(t, "the path", w.Path, changeDir+"/.gitignore")
				equal(t, "the text before", string(w.Before), c.own)
				got += string(w.After)
			}
			equal(t, "the text after", got, c.want)
		})
	}
}
