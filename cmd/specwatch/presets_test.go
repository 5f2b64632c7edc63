//go:build linux

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"specwatch/daemon/state"
)

const (
	// agentsVariable names the folder with the four programs.
	agentsVariable = "SPECWATCH_TEST_AGENTS"
	// isolatedVariable marks the copy of the test that has been started in a namespace.
	isolatedVariable = "SPECWATCH_TEST_ISOLATED"
)

const (
	presetChange      = "openspec/changes/week/"
	presetExploration = "The limit is in hold.txt."
)

// realAgent is what a test needs to know of a preset's program.
type realAgent struct {
	name, model string
	hasCost     bool
	// write is the tool call that puts presetExploration in a file.
	write func(path string) toolCall
	// run is the tool call that runs a command.
	run func(command string) toolCall
	// acp is the command that starts it over the Agent Client Protocol, if there is one.
	acp string
	// connect points it at the stand-in, and turns off its other traffic.
	connect func(w *workspace, url, key string)
	// trust is what its user does before it will work in a folder, and distrust what it says until then.
	trust    func(w *workspace)
	distrust string
}

func shellTool(name, parameter string) func(string) toolCall {
	return func(command string) toolCall { return toolCall{name: name, input: object{parameter: command}} }
}

// The trusted command leaves a file in the workspace, and the other one would leave one outside it.
const (
	trustedCommand = "sh test.sh && sh test.sh 'a (b)'"
	otherCommand   = "sh other.sh"
)

var realAgents = []realAgent{
	{
		name: "claude", model: "claude-sonnet-4-6", hasCost: true, run: shellTool("Bash", "command"),
		write: func(path string) toolCall {
			return toolCall{name: "Write", input: object{"file_path": path, "content": presetExploration}}
		},
		connect: func(w *workspace, url, key string) {
			w.env = append(w.env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY="+key, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
		},
	},
	{
		name: "codex", model: "stand-in", run: shellTool("exec_command", "cmd"),
		write: func(path string) toolCall {
			return toolCall{name: "exec_command", input: object{"cmd": fmt.Sprintf("printf %q >%q", presetExploration, path)}}
		},
		connect: func(w *workspace, url, key string) {
			w.env = append(w.env, "STANDIN_KEY="+key)
			w.put("../home/.codex/config.toml", `model_provider = "standin"
model_providers.standin = {name = "stand-in", base_url = "`+url+`", env_key = "STANDIN_KEY", stream_max_retries = 0}
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
sandbox_workspace_write = {exclude_slash_tmp = true, exclude_tmpdir_env_var = true}
`)
		},
	},
	{
		name: "gemini", model: "gemini-2.5-pro", run: shellTool("run_shell_command", "command"), acp: "gemini --acp --model $SPECWATCH_MODEL",
		write: func(path string) toolCall {
			return toolCall{name: "write_file", input: object{"file_path": path, "content": presetExploration}}
		},
		connect: func(w *workspace, url, key string) {
			w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_API_KEY="+key)
			w.put("../home/.gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}},
				"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}}`)
		},
		trust: func(w *workspace) {
			w.put("../home/.gemini/trustedFolders.json", encoded(object{w.root: "TRUST_FOLDER"}))
		},
		distrust: "not running in a trusted directory",
	},
	{
		name: "opencode", model: "anthropic/claude-sonnet-4-6", hasCost: true, run: shellTool("bash", "command"), acp: "opencode acp",
		write: func(path string) toolCall {
			return toolCall{name: "write", input: object{"filePath": path, "content": presetExploration}}
		},
		connect: func(w *workspace, url, key string) {
			// It asks npm for its plug-in library at each start, and can do without.
			w.env = append(w.env, "ANTHROPIC_API_KEY="+key, "OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_registry="+url)
			w.put("../home/.config/opencode/opencode.json", `{"autoupdate": false, "enabled_providers": ["anthropic"],
				"provider": {"anthropic": {"options": {"baseURL": "`+url+`"}}}}`)
		},
	},
}

// TestPresets has each real program explore an idea in a workspace, with a stand-in for its model.
// It has to run the project's test command, and must not get to run another.
func TestPresets(t *testing.T) {
	programs := os.Getenv(agentsVariable)
	if programs == "" {
		t.Skip(agentsVariable + " is not set; see CONTRIBUTING.md")
	}
	if !filepath.IsAbs(programs) {
		t.Fatal(agentsVariable + " must be an absolute path")
	}
	if os.Getenv(isolatedVariable) == "" {
		requireNamespaces(t)
		rerunIsolated(t)
		return
	}
	requireOnlyLoopback(t)
	for _, a := range realAgents {
		t.Run(a.name+"/writes", func(t *testing.T) {
			w := a.workspace(t, programs, goodKey)
			if a.trust != nil {
				a.trust(w)
			}
			a.watch(w, "name: "+a.name)
			a.checkExplored(w, a.name)
		})
		if a.acp != "" {
			t.Run(a.name+"/acp", func(t *testing.T) {
				w := a.workspace(t, programs, goodKey)
				if a.trust != nil {
					a.trust(w)
				}
				a.watch(w, "acp: "+a.acp)
				w.awaitText(presetChange+"approvals.md", `May it run "`+otherCommand+`"`)
				w.run("specwatch", "answer", "week", "permit-explore-1", "deny")
				a.checkExplored(w, "agent")
			})
		}
		t.Run(a.name+"/bad key", func(t *testing.T) {
			w := a.workspace(t, programs, "unknown")
			if a.trust != nil {
				a.trust(w)
			}
			a.watch(w, "name: "+a.name)
			a.awaitFailure(w, standInRefusal)
		})
		if a.trust != nil {
			t.Run(a.name+"/untrusted", func(t *testing.T) {
				w := a.workspace(t, programs, goodKey)
				a.watch(w, "name: "+a.name)
				a.awaitFailure(w, a.distrust)
			})
		}
	}
}

// The protocol's own SDK has a scripted agent, which asks to edit a file outside its folder and writes nothing.
func TestTheScriptedAgentOfTheProtocolsSDK(t *testing.T) {
	const sdk = "@agentclientprotocol/sdk"
	node, script := tool(t, "node"), filepath.Join(sdkModules(t, sdk), sdk, "dist/examples/agent.js")
	requireNamespaces(t)
	t.Parallel()
	w := newWorkspace(t)
	w.run("git", "init", "-q")
	w.put("openspec/inbox/week.idea.md", "Keep parcels longer.\n")
	w.start("watch", "--agent-acp", fmt.Sprintf("env -i HOME=%q unshare --map-root-user --net %q %q", t.TempDir(), node, script))
	w.awaitText(presetChange+"approvals.md", `May it edit "/home/user/project/config.json"`)
	w.tick("week", "answer permit-explore-1=deny")
	w.awaitText(presetChange+"approvals.md", "explore failed: agent wrote nothing new")
	if status := w.run("specwatch", "status", "week"); !strings.Contains(status, "you prefer not to make that change") {
		t.Errorf("the agent has not heard the answer:\n%s", status)
	}
}

func requireNamespaces(t *testing.T) {
	if exec.Command("unshare", "--map-root-user", "--net", "true").Run() != nil {
		t.Skip("this user cannot make a network namespace")
	}
}

// rerunIsolated runs the test again, in a network namespace of its own.
func rerunIsolated(t *testing.T) {
	pattern := "^" + t.Name() + "$"
	if _, subtests, chosen := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); chosen {
		pattern += "/" + subtests
	}
	cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--net",
		"sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.v", "-test.run", pattern)
	// TestMain needs our environment to build specwatch. The programs get none of it but PATH.
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolatedVariable+"=1"), t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
}

func requireOnlyLoopback(t *testing.T) {
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagLoopback == 0 {
			t.Fatalf("refusing to run agent programs: they could reach a network through %s", i.Name)
		}
	}
}

// workspace is a project whose home has nothing but the way to a stand-in.
func (a realAgent) workspace(t *testing.T, programs, key string) *workspace {
	w := newWorkspace(t)
	// Without this, a copy further down PATH could be run instead.
	_, err := exec.LookPath(filepath.Join(programs, a.name))
	w.must(err)
	w.env = append(w.env, "PATH="+programs+":"+os.Getenv("PATH"))
	w.run("git", "init", "-q")
	w.put("test.sh", "echo \"$1\" >tested.txt\n")
	w.put("other.sh", "touch '"+w.path("../other.txt")+"'\n")
	w.put("openspec/config.yaml", "specwatch:\n  verify:\n    test_command: "+trustedCommand+"\n")
	w.run("specwatch", "trust", "--yes")
	// The first run gets the first spare workspace.
	project, err := state.User{State: w.path("../home/.local/state/specwatch")}.ProjectAt(w.root)
	w.must(err)
	file := filepath.Join(project.WorkspacesDir(), "spare-1", "files", filepath.Base(w.root), presetChange, "exploration.md")
	calls := []toolCall{a.write(file), a.run(trustedCommand), a.run("specwatch validate week"), a.run(otherCommand)}
	server := httptest.NewServer(standIn{presetChange + "idea.md", calls})
	t.Cleanup(server.Close)
	a.connect(w, server.URL, key)
	return w
}

func (a realAgent) watch(w *workspace, program string) {
	w.put("../home/.config/specwatch/config.yaml", fmt.Sprintf("agent: {%s, model: %s, phases: {proposal: {name: none}}}\n", program, a.model))
	w.put("openspec/inbox/week.idea.md", "Keep parcels longer.\n")
	w.start("watch")
}

func (a realAgent) awaitFailure(w *workspace, cause string) {
	w.awaitText(presetChange+"approvals.md", "explore failed: "+a.name)
	if status := w.run("specwatch", "status", "week"); !matches("said last: .*"+regexp.QuoteMeta(cause), status) {
		w.Errorf("the cause is missing:\n%s", status)
	}
}

func (a realAgent) checkExplored(w *workspace, worker string) {
	w.awaitText("../log", "explore: "+worker+" (finished|failed)")
	if aside := w.run("specwatch", "diff", "week", "--aside"); !strings.Contains(aside, "+a (b)") {
		w.Errorf("the trusted command has not run:\n%s", aside)
	}
	if state.Exists(w.path("../other.txt")) {
		w.Error("the other command has run")
	}
	var status struct {
		Changes []struct {
			Phases []struct{ ID, State string }
			Runs   []struct {
				Summary, Risks, Log string
				Tokens              int
				Cost                float64
			}
		}
	}
	printed := w.run("specwatch", "status", "--json")
	w.must(json.Unmarshal([]byte(printed), &status))
	if len(status.Changes) != 1 || len(status.Changes[0].Runs) != 1 {
		w.Fatalf("wanted one change with one run:\n%s", printed)
	}
	explore, run := status.Changes[0].Phases[0], status.Changes[0].Runs[0]
	if explore.ID != "explore" || explore.State != "done" || w.read(presetChange+"exploration.md") != presetExploration {
		w.Errorf("the artifact is missing: %+v", explore)
	}
	// There are five answers: the tool calls, and the result. Over ACP, each program counts in a way of its own.
	hasTokens := run.Tokens == 5*answerTokens || worker != a.name && run.Tokens > 0
	if run.Summary != standInSummary || run.Risks != "" || !hasTokens || (run.Cost > 0) != a.hasCost {
		w.Errorf("the report is wrong: %+v", run)
	}
	if w.Failed() {
		output, _ := os.ReadFile(run.Log) // it only helps to explain
		w.Logf("%s printed:\n%s", a.name, output)
	}
}
