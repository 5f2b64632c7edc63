package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tailscale/hujson"

	"specwatch/daemon/state"
)

// ProcessInWorkspace is the child that runs a program in a workspace. Gemini CLI trusts
// by folder, so it is told to trust the workspace exactly as it trusts the project.
func ProcessInWorkspace(p state.Program, project state.Project) Process {
	const variable = "GEMINI_CLI_TRUST_WORKSPACE"
	process := ProcessFor(p, "")
	if p.Name != state.Gemini || os.Getenv(variable) != "" {
		return process
	}
	if isTrusted, hasRule := geminiTrust(project); hasRule {
		process.Env = append(process.Env, variable+"="+strconv.FormatBool(isTrusted))
	}
	return process
}

// geminiTrust reads the user's trustedFolders.json, in which the longest rule that covers a folder decides.
func geminiTrust(project state.Project) (isTrusted, hasRule bool) {
	home := cmp.Or(os.Getenv("GEMINI_CLI_HOME"), project.User.Home)
	file := cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(home, ".gemini", "trustedFolders.json"))
	// With no rules to read, the program decides for itself.
	text, _ := os.ReadFile(file)
	text, _ = hujson.Standardize(text)
	var levels map[string]string
	_ = json.Unmarshal(text, &levels)

	longest := ""
	for rule, level := range levels {
		folder := rule
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(rule)
		}
		folder, _ = filepath.EvalSymlinks(folder) // one that is gone covers nothing
		below, err := filepath.Rel(folder, project.Root)
		isStricter := len(rule) == len(longest) && level == "DO_NOT_TRUST"
		if err == nil && filepath.IsLocal(below) && (len(rule) > len(longest) || isStricter) {
			longest = rule
		}
	}
	return levels[longest] == "TRUST_FOLDER" || levels[longest] == "TRUST_PARENT", longest != ""
}
