//go:build unix

package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// awaitingTests is a project whose change x has an approved plan and one open task. Its
// tests add a line to ../began, and pass once there is a file ../go.
func awaitingTests(t *testing.T) *workspace {
	w := newWorkspace(t)
	const command = "echo >>../began; until test -e ../go; do sleep 0.02; done"
	w.put("openspec/config.yaml", "specwatch:\n  verify:\n    test_command: "+command+"\n")
	w.run("specwatch", "trust", "--yes")
	w.change("x", nil)
	w.put("openspec/changes/x/tasks.md", "- [ ] 1.1 Build it\n")
	w.run("specwatch", "approve", "x", "proposal", "tasks")
	w.run("specwatch", "skip", "x", "specs", "design")
	return w
}

func TestTestsOutliveAnMCPCall(t *testing.T) {
	slow(t)
	t.Parallel()
	w := awaitingTests(t)
	w.put("openspec/changes/x/tasks.md", "- [x] 1.1 Build it\n")
	progress := make(chan struct{}, 100)
	options := &sdk.ClientOptions{ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) {
		progress <- struct{}{}
	}}
	client := sdk.NewClient(&sdk.Implementation{Name: "impatient", Version: "1"}, options)
	session, err := client.Connect(t.Context(), &sdk.CommandTransport{Command: w.command("specwatch", "mcp")}, nil)
	w.must(err)
	defer session.Close()
	call := &sdk.CallToolParams{Name: "next_phases", Arguments: map[string]string{"change": "x"}}
	call.SetProgressToken("tests")

	// The client gives up more often than a run may be interrupted, each time after hearing of progress.
	for range 3 {
		ctx, giveUp := context.WithTimeout(t.Context(), patience)
		go func() {
			select {
			case <-progress:
				giveUp()
			case <-ctx.Done():
			}
		}()
		if _, err := session.CallTool(ctx, call); !errors.Is(err, context.Canceled) {
			t.Fatalf("the call has ended with %v, and not after progress", err)
		}
	}

	w.put("../go", "")
	result, err := session.CallTool(t.Context(), call)
	w.must(err)
	if reply := result.Content[0].(*sdk.TextContent).Text; result.IsError || strings.Contains(reply, "have not finished") {
		t.Error(reply)
	}
	w.awaitText("openspec/changes/x/approvals.md", `\[ \] approve archive`)
	if runs := strings.Count(w.read("../began"), "\n"); runs != 1 {
		t.Errorf("the tests began %d times", runs)
	}
}

func TestThePageRunsTheTestsOnceTheLastTaskIsTicked(t *testing.T) {
	t.Parallel()
	t.Run("while it is served", func(t *testing.T) {
		t.Parallel()
		w := awaitingTests(t)
		w.put("../go", "")
		w.fetch(http.MethodGet, w.serve()+"change?name=x", nil)
		w.put("openspec/changes/x/tasks.md", "- [x] 1.1 Build it\n")
		w.awaitText("openspec/changes/x/approvals.md", `\[ \] approve archive`)
	})
	t.Run("before it is opened", func(t *testing.T) {
		t.Parallel()
		w := awaitingTests(t)
		w.put("../go", "")
		w.put("openspec/changes/x/tasks.md", "- [x] 1.1 Build it\n")
		w.fetch(http.MethodGet, w.serve()+"change?name=x", nil)
		w.awaitText("openspec/changes/x/approvals.md", `\[ \] approve archive`)
	})
}

func TestASlowGitCallHoldsUpNoOtherChange(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.commitAll()
	script := "#!/bin/sh\ncase $* in *changes/slow*)\n  touch " + w.path("../asked") +
		"\n  until test -e " + w.path("../go") + "; do sleep 0.02; done\nesac\nexec " + tool(t, "git") + " \"$@\"\n"
	w.put("../bin/git", script)
	w.must(os.Chmod(w.path("../bin/git"), 0o755))
	w.env = append(w.env, "PATH="+w.path("../bin")+":"+os.Getenv("PATH"))
	w.start("watch")
	w.change("slow", nil)
	w.await("git to be asked", func() bool {
		_, err := os.Stat(w.path("../asked"))
		return err == nil
	})

	w.change("quick", nil)
	w.tick("quick", "approve proposal")
	w.awaitText("../log", "quick: approve proposal")
	w.run("specwatch", "archive", "quick", "--yes")

	w.put("../go", "")
	w.awaitText("openspec/changes/slow/approvals.md", "approve proposal")
}
