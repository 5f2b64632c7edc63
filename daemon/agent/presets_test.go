package agent_test

import (
	"regexp"
	"strings"
	"testing"

	"specwatch/daemon/agent"
	"specwatch/daemon/state"
)

func prepared(t *testing.T, job agent.Job) agent.Process {
	t.Helper()
	job.Scratch = t.TempDir()
	process, err := job.Prepared()
	if err != nil {
		t.Fatal(err)
	}
	return process
}

func TestCommandLines(t *testing.T) {
	for name, want := range map[state.Preset]string{
		"claude": `^claude -p --permission-mode acceptEdits --output-format json --settings {"permissions":{"allow":\["Bash\(specwatch validate \*\)",` +
			`"Bash\(make test\)"\]}} --model m --add-dir /plans --more$`,
		"codex":    `^codex exec --sandbox workspace-write --json --model m --add-dir /plans --more -$`,
		"gemini":   `^gemini --approval-mode auto_edit --output-format json --policy \S+policies --policy \S+ --model m --include-directories /plans --more$`,
		"opencode": `^opencode run --format json --model m --more$`,
	} {
		program := state.Program{Name: name, Model: "m", Args: []string{"--more"}}
		job := agent.Job{Program: program, FilesElsewhere: "/plans", Permits: agent.PermitsFor([]string{"make test"}, nil)}
		if got := strings.Join(prepared(t, job).Args, " "); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestOpenCodeIsDeniedAllButItsPermits(t *testing.T) {
	t.Setenv("OPENCODE_PERMISSION", "")
	job := agent.Job{Program: state.Program{Name: state.OpenCode}, Permits: agent.PermitsFor([]string{"jest src/*.js"}, nil)}
	const want = `{"*":"deny","specwatch validate *":"allow","jest src/?.js":"allow"}`
	if got := strings.Join(prepared(t, job).Env, " "); !strings.Contains(got, want) {
		t.Errorf("the environment gets %s", got)
	}
}

func TestPermitsCoverOnlyWhatTheyName(t *testing.T) {
	permits := agent.PermitsFor([]string{"(cd web && npm test) && go test ./... >out.txt", "rm -f *"}, []string{"git diff *"})
	for command, want := range map[string]bool{
		"(cd web && npm test) && go test ./... >out.txt": true,
		"cd web && npm test 2>&1":                        true,
		"specwatch validate":                             true,
		"specwatch validate x --strict":                  true,
		"git diff 'a;b'":                                 true,
		"":                                               false,
		"npm test -- --watch":                            false,
		"npm test; rm -r x":                              false,
		"npm test\nrm -r x":                              false,
		"rm -f -r /home":                                 false,
		"npm test &":                                     false,
		"X=1 npm test":                                   false,
		"specwatch validated":                            false,
		"specwatch validate $(id)":                       false,
		"specwatch validate \"`id`\"":                    false,
		"specwatch validate >main.go":                    false,
		"git diff <(id)":                                 false,
	} {
		if got := permits.Cover(command); got != want {
			t.Errorf("%q is covered: %v", command, got)
		}
	}
}

func TestEveryKnownAgentHasAPreset(t *testing.T) {
	for _, name := range state.Presets {
		t.Run(string(name), func(t *testing.T) {
			program := state.Program{Name: name}
			if args := prepared(t, agent.Job{Program: program}).Args; len(args) < 2 {
				t.Errorf("it would run as %q, with no arguments", args)
			}
			// Only a preset knows that an event is no message.
			if reply := agent.ReadReply(program, agent.Exit{Stdout: []byte(`{"type":"start"}`)}); reply.Text != "" {
				t.Errorf("its output is read as plain text: %q", reply.Text)
			}
		})
	}
}

// reading is a run's output, cut down to the fields that matter, and what it says.
type reading struct {
	stdout, stderr string
	failed         bool
	want           agent.Reply
}

func checkReadings(t *testing.T, name state.Preset, readings map[string]reading) {
	for label, r := range readings {
		t.Run(label, func(t *testing.T) {
			exit := agent.Exit{Stdout: []byte(r.stdout), Stderr: []byte(r.stderr)}
			if r.failed {
				exit.Failure = "ended with exit status 1"
			}
			if got := agent.ReadReply(state.Program{Name: name}, exit); got != r.want {
				t.Errorf("got  %+v\nwant %+v", got, r.want)
			}
		})
	}
}

func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }

func TestReadingClaude(t *testing.T) {
	checkReadings(t, "claude", map[string]reading{
		"success with a sub-agent": {
			stdout: `{"type":"result","subtype":"success","result":"Done.","total_cost_usd":0.5,"usage":{"input_tokens":1},"modelUsage":{` +
				`"large":{"inputTokens":1,"outputTokens":20,"cacheReadInputTokens":300,"cacheCreationInputTokens":4000},"small":{"inputTokens":50000}}}`,
			want: agent.Reply{Text: "Done.", Tokens: 54321, Cost: 0.5},
		},
		"verbose": {stdout: `[{"type":"system","subtype":"init"},{"type":"result","result":"Done."}]`, want: agent.Reply{Text: "Done."}},
		"logged out": {
			stdout: `{"type":"result","subtype":"success","is_error":true,"result":"Not logged in"}`, failed: true,
			want: agent.Reply{Error: "Not logged in"},
		},
		"out of turns": {
			stdout: `{"type":"result","subtype":"error_max_turns","is_error":true,"errors":["Too many turns"],"total_cost_usd":0.25}`, failed: true,
			want: agent.Reply{Error: "Too many turns", Cost: 0.25},
		},
		"another format": {stdout: "\x1b[1mDone.", want: agent.Reply{Text: "Done."}},
	})
}

func TestReadingCodex(t *testing.T) {
	const started, retry = `{"type":"turn.started"}`, `{"type":"error","message":"Reconnecting"}`
	checkReadings(t, "codex", map[string]reading{
		"success after a warning and a retry": {
			stdout: lines(`{"type":"item.completed","item":{"type":"error","message":"Unknown model"}}`, started, retry,
				`{"type":"item.completed","item":{"type":"agent_message","text":"Looking."}}`,
				`{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}`,
				`{"type":"turn.completed","usage":{"input_tokens":300,"cached_input_tokens":200,"output_tokens":21,"reasoning_output_tokens":10}}`),
			want: agent.Reply{Text: "Done.", Tokens: 321},
		},
		"logged out": {stdout: lines(started, retry, `{"type":"turn.failed","error":{"message":"401"}}`), failed: true, want: agent.Reply{Error: "401"}},
		"no network": {stdout: lines(started, retry, retry), failed: true, want: agent.Reply{Error: "Reconnecting"}},
		"cut short":  {stdout: lines(started) + `{"type":"item.sta`, failed: true},
	})
}

func TestReadingGemini(t *testing.T) {
	const apiError = "Error: refused\n    at send (cli.js:1:1) {\n  status: 400\n}\n{\n" + `  "error": {"message": "{\"error\":{\"message\":\"Bad key\"}}", "code": 400}` + "\n}\n"
	checkReadings(t, "gemini", map[string]reading{
		"success with two models": {
			stdout: lines(`{`, `  "response": "Done.",`, `  "stats": {"models": {"large": {"tokens": {"total": 300, "cached": 200}}, "small": {"tokens": {"total": 21}}}}`, `}`),
			want:   agent.Reply{Text: "Done.", Tokens: 321},
		},
		"success after an error": {stdout: `{"response": "Done."}`, stderr: apiError, want: agent.Reply{Text: "Done."}},
		"logged out":             {stderr: lines(`{`, `  "error": {"message": "Choose a login", "code": 41}`, `}`), failed: true, want: agent.Reply{Error: "Choose a login"}},
		"API error":              {stderr: apiError, failed: true, want: agent.Reply{Error: "Bad key"}},
	})
}

func TestReadingOpenCode(t *testing.T) {
	const (
		start   = `{"type":"step_start","part":{}}`
		refused = `{"type":"tool_use","part":{"tool":"write","state":{"status":"error","error":"Not allowed"}}}`
		finish  = `{"type":"step_finish","part":{"cost":0.25,"tokens":{"input":1,"output":20,"reasoning":300,"cache":{"read":4000,"write":50000}}}}`
	)
	checkReadings(t, "opencode", map[string]reading{
		"success after a tool's error": {
			stdout: lines(start, refused, finish, start, `{"type":"text","part":{"text":"Done."}}`, finish),
			want:   agent.Reply{Text: "Done.", Tokens: 2 * 54321, Cost: 0.5},
		},
		"permission refused": {stdout: lines(start, refused, finish), want: agent.Reply{Error: "write: Not allowed", Tokens: 54321, Cost: 0.25}},
		"cut short":          {stdout: lines(start, refused), failed: true},
		"logged out": {
			stdout: `{"type":"error","error":{"name":"ProviderAuthError","data":{"message":"No key"}}}`, failed: true,
			want: agent.Reply{Error: "No key"},
		},
		"error without a message": {stdout: `{"type":"error","error":{"name":"TooLong","data":{}}}`, failed: true, want: agent.Reply{Error: "TooLong"}},
	})
}
