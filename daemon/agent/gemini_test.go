package agent_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"specwatch/daemon/agent"
	"specwatch/daemon/state"
)

const trustVariable = "GEMINI_CLI_TRUST_WORKSPACE"

// projectWithRules is ~/code/app, for a user with that trustedFolders.json. A ~ in it stands for their home.
func projectWithRules(t *testing.T, rules string) state.Project {
	t.Helper()
	for _, variable := range []string{trustVariable, "GEMINI_CLI_HOME", "GEMINI_CLI_TRUSTED_FOLDERS_PATH"} {
		t.Setenv(variable, "")
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{".gemini", "code/app/inner", "code/ap"} {
		if err := os.MkdirAll(filepath.Join(home, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	rules = strings.ReplaceAll(rules, "~", filepath.ToSlash(home))
	if err := os.WriteFile(filepath.Join(home, ".gemini", "trustedFolders.json"), []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	return state.Project{Root: filepath.Join(home, "code", "app"), User: state.User{Home: home}}
}

func wantTrust(t *testing.T, name state.Preset, project state.Project, want string) {
	t.Helper()
	added := strings.Join(prepared(t, agent.Job{Program: state.Program{Name: name}, Project: project, InWorkspace: true}).Env, " ")
	if got := strings.TrimPrefix(added, trustVariable+"="); got != want {
		t.Errorf("the environment gets %q, want the trust %q", added, want)
	}
}

func TestGeminiTrustsAWorkspaceAsItTrustsTheProject(t *testing.T) {
	for name, c := range map[string]struct{ rules, want string }{
		"the project":      {`{"~/code/app": "TRUST_FOLDER"}`, "true"},
		"a folder above":   {`{"~/code": "TRUST_FOLDER"}`, "true"},
		"a sibling parent": {`{"~/code/ap": "TRUST_PARENT"}`, "true"},
		"a nearer no":      {`{"~/code": "TRUST_FOLDER", "~/code/app": "DO_NOT_TRUST"}`, "false"},
		"a nearer yes":     {`{"~/code": "DO_NOT_TRUST", "~/code/app": "TRUST_FOLDER"}`, "true"},
		"an unknown level": {`{"~/code/app": "MAYBE"}`, "false"},
		"comments":         {`{/* mine */ "~/code/app": "TRUST_FOLDER",}`, "true"},
		"other folders":    {`{"~/code/ap": "TRUST_FOLDER", "~/code/app/inner": "TRUST_FOLDER", "~/gone": "TRUST_FOLDER"}`, ""},
		"a damaged file":   {`{"~/code/app": "TRUST_FOLDER"`, ""},
	} {
		t.Run(name, func(t *testing.T) { wantTrust(t, state.Gemini, projectWithRules(t, c.rules), c.want) })
	}
}

func TestGeminisOwnVariablesComeFirst(t *testing.T) {
	for _, variable := range []string{trustVariable, "GEMINI_CLI_HOME", "GEMINI_CLI_TRUSTED_FOLDERS_PATH"} {
		project := projectWithRules(t, `{"~": "TRUST_FOLDER"}`)
		t.Setenv(variable, t.TempDir())
		wantTrust(t, state.Gemini, project, "")
	}
}

func TestOtherProgramsAreToldNothingOfTrust(t *testing.T) {
	wantTrust(t, "claude", projectWithRules(t, `{"~": "TRUST_FOLDER"}`), "")
}
