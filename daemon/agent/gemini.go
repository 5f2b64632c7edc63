package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"specwatch/daemon/state"
)

// geminiTrustIn is what a run in a workspace adds to the environment. Gemini CLI trusts
// by folder, so it is told to trust the workspace exactly as it trusts the project.
func geminiTrustIn(project state.Project) []string {
	const variable = "GEMINI_CLI_TRUST_WORKSPACE"
	isTrusted, hasRule := geminiTrust(project)
	if !hasRule || os.Getenv(variable) != "" {
		return nil
	}
	return []string{variable + "=" + strconv.FormatBool(isTrusted)}
}

func geminiDir(user state.User) string {
	return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), user.Home), ".gemini")
}

// permitGemini writes a policy of the lowest priority. Naming one displaces the user's own, so those are named too.
func permitGemini(job Job, process *Process) error {
	type rule struct {
		ToolName         string `toml:"toolName"`
		CommandRegex     string `toml:"commandRegex"`
		Decision         string `toml:"decision"`
		Priority         int    `toml:"priority"`
		AllowRedirection bool   `toml:"allowRedirection"`
	}
	var rules []rule
	for _, permit := range job.Permits {
		// The pattern is matched against the command as JSON has it, from after its opening quote.
		pattern := regexp.QuoteMeta(strings.TrimSuffix(compact(permit.Command)[1:], `"`)) + `"`
		if permit.TakesMore {
			pattern = strings.TrimSuffix(pattern, `"`) + `[ "]`
		}
		rules = append(rules, rule{ToolName: "run_shell_command", CommandRegex: pattern, Decision: "allow", AllowRedirection: !permit.TakesMore})
	}
	policy, err := toml.Marshal(map[string][]rule{"rule": rules})
	if err != nil {
		return err
	}
	file := filepath.Join(job.Scratch, "specwatch.toml")
	for _, path := range append(geminiPolicies(job), file) {
		process.Args = append(process.Args, "--policy", path)
	}
	return os.WriteFile(file, policy, 0o600)
}

// geminiPolicies are the paths that the program would have read by itself.
func geminiPolicies(job Job) []string {
	home := geminiDir(job.Project.User)
	for _, dir := range []string{filepath.Join(job.Dir, ".gemini"), home} {
		var settings struct{ PolicyPaths []string }
		readLoosely(filepath.Join(dir, "settings.json"), &settings)
		if len(settings.PolicyPaths) > 0 {
			return settings.PolicyPaths
		}
	}
	return []string{filepath.Join(home, "policies")}
}

// readLoosely reads JSON that may have comments. Of a file that cannot be read, the program itself complains.
func readLoosely[T any](file string, into *T) {
	text, _ := os.ReadFile(file)
	text, _ = hujson.Standardize(text)
	_ = json.Unmarshal(text, into)
}

// geminiTrust reads the user's trustedFolders.json, in which the longest rule that covers a folder decides.
func geminiTrust(project state.Project) (isTrusted, hasRule bool) {
	var levels map[string]string
	readLoosely(cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(geminiDir(project.User), "trustedFolders.json")), &levels)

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
