package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// sdkModules finds the node_modules that has a package: where the
// environment says, or around the OpenSpec CLI. As for tool, CI must have it.
func sdkModules(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("SPECWATCH_TEST_NODE_MODULES")
	if dir == "" {
		dir, _ = filepath.EvalSymlinks(tool(t, "openspec")) // a broken link finds nothing
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return dir
		}
	}
	missing := name + " is not in SPECWATCH_TEST_NODE_MODULES or beside openspec"
	if os.Getenv("CI") != "" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

// A client that we did not write takes a change to the archive, with no daemon.
func TestTheTypeScriptSDKDrivesAChange(t *testing.T) {
	t.Parallel()
	node, modules := tool(t, "node"), sdkModules(t, "@modelcontextprotocol/sdk")
	script, err := filepath.Abs("testdata/mcp-client.mjs")
	w := newWorkspace(t)
	w.must(err)
	w.put("openspec/config.yaml", "specwatch:\n  verify:\n    test_command: touch ../tested; test -f mended\n")
	w.put(".agents/skills/go-style/SKILL.md", goSkill)
	w.run("specwatch", "init", "--tool", "claude")
	w.commitAll()

	t.Log(w.run(node, script, modules))
	if merged := w.read("openspec/specs/locker/spec.md"); !matches(`(?s)7 days.*Expiry`, merged) || !matches("Holiday", merged) {
		t.Errorf("the spec is:\n%s", merged)
	}
}

func TestMCPPassesOnAQuestionAndCannotAnswerIt(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run("specwatch", "init")
	transport := &sdk.CommandTransport{Command: w.command("specwatch", "mcp")}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	w.must(err)
	defer session.Close()
	expect := func(pattern, name string, arguments map[string]any) {
		t.Helper()
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: arguments})
		w.must(err)
		if text := result.Content[0].(*sdk.TextContent).Text; !matches(pattern, text) {
			t.Fatalf("%s gave:\n%s", name, text)
		}
	}
	change := map[string]any{"change": "nan"}
	expect("fix ready", "start_change", map[string]any{"name": "nan", "idea": "The total is NaN.", "fix": true})
	blocked := map[string]any{"change": "nan", "phase": "fix", "result": "status: blocked\nquestions: Zero, or blank?"}
	expect(`(?s)fix review.*"answer fix-1": Zero, or blank`, "report_result", blocked)
	expect("No phase is ready", "next_phases", change)
	w.run("specwatch", "answer", "nan", "fix-1", "Zero.")
	expect("Answer: Zero", "next_phases", change)
	for tool, err := range session.Tools(t.Context(), nil) {
		w.must(err)
		if matches("answer|approve|waive|trust|withdraw", tool.Name) {
			t.Errorf("there is a tool %s", tool.Name)
		}
	}
}

const goSkill = "---\nname: go-style\ndescription: Go code.\n---\n- Wrap every error.\n"

// BenchmarkMCP gives the median time of each tool's call to a running server.
func BenchmarkMCP(b *testing.B) {
	type input = map[string]any
	for _, s := range sizes {
		b.Run(s.name, func(b *testing.B) {
			w := grown(b, s)
			w.put(".agents/skills/go-style/SKILL.md", goSkill)
			// A sub-agent's turn is next in one change, and the person's in the other.
			w.run("specwatch", "new", "fresh", "Light the boxes at night.")
			w.run("specwatch", "continue", changeName(0))
			finished := input{"change": changeName(0)}

			client := sdk.NewClient(&sdk.Implementation{Name: "benchmark", Version: "1"}, nil)
			session, err := client.Connect(b.Context(), &sdk.CommandTransport{Command: w.command("specwatch", "mcp")}, nil)
			w.must(err)
			defer session.Close()
			timed := func(name, tool string, next func() input) {
				b.Run(name, func(b *testing.B) {
					var times []time.Duration
					for b.Loop() {
						call, began := &sdk.CallToolParams{Name: tool, Arguments: next()}, time.Now()
						result, err := session.CallTool(b.Context(), call)
						if times = append(times, time.Since(began)); err != nil {
							b.Fatal(err)
						} else if result.IsError {
							b.Fatal(result.Content[0].(*sdk.TextContent).Text)
						}
					}
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(median(times), "ms")
				})
			}
			for _, c := range []struct {
				tool, scope string
				in          input
			}{
				{"status", "", finished},
				{"status", "-all", input{}},
				{"validate", "", finished},
				{"validate", "-all", input{}},
				{"next_phases", "", input{"change": "fresh"}},
				{"resolve_skills", "", input{"files": []string{"door/open.go"}, "task": "Edit the timer"}},
				{"read_spec", "", input{"domain": domainName(0), "requirement": "Behaviour 3"}},
				{"read_spec", "-all", input{}},
				{"preview_merge", "", input{"change": changeName(0), "diff": true}},
				{"wait_for_gate", "", input{"change": "fresh"}}, // there is work, so this is one look
			} {
				timed(c.tool+c.scope, c.tool, func() input { return c.in })
			}
			// These differ each time, so that each has something to write. start_change grows the tree, so it is last.
			n := 0
			unique := func() string { n++; return fmt.Sprint("call-", n) }
			timed("report_result", "report_result", func() input {
				return input{"change": changeName(0), "phase": "proposal", "result": "status: success\nskill_resolution: injected\nexecutive_summary: " + unique()}
			})
			timed("start_change", "start_change", func() input { return input{"name": unique(), "idea": "Light the boxes."} })
		})
	}
}
