// Package mcp offers a project's operations to a chat agent that acts as the
// orchestrator, and sets such agents up. No tool approves, answers a question
// or trusts: those are a person's.
package mcp

import (
	"context"
	"errors"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"specwatch/daemon/project"
	"specwatch/openspec/diag"
)

// Opener finds the project. It is asked on each call, so the server can start before there is one.
type Opener func() (*project.Project, error)

const instructions = "Changes move through phases, and a person approves each by ticking a box in the change's approvals.md. " +
	"Get prompts from next_phases, hand each to a sub-agent, pass its reply to report_result, show the person the summary, " +
	"then call wait_for_gate. Never edit approvals.md."

// Serve answers on stdin and stdout until the client leaves or ctx ends. Runs that are under way then end too.
func Serve(ctx context.Context, open Opener, version string) error {
	ctx, cancel := context.WithCancel(ctx)
	runs := &background{life: ctx}
	defer runs.Wait()
	defer cancel()
	err := newServer(open, runs, version).Run(ctx, &sdk.StdioTransport{})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// newServer has all the tools.
func newServer(open Opener, runs *background, version string) *sdk.Server {
	implementation := &sdk.Implementation{Name: "specwatch", Version: version}
	s := server{sdk.NewServer(implementation, &sdk.ServerOptions{Instructions: instructions}), open, runs}
	add(s, "status", reads, "Where one change stands, or a line for each.", status)
	add(s, "start_change", adds, "Start a change from an idea.", startChange)
	add(s, "next_phases", advances, "The phases of a change that are ready, each with the whole prompt for a sub-agent.", nextPhases)
	add(s, "resolve_skills", reads, "The project's rules for some files and a task. Put the block at the top of any sub-agent's prompt.", resolveSkills)
	add(s, "read_spec", reads, "A main spec, or one requirement of it. With no domain, lists the domains.", readSpec)
	add(s, "validate", reads, "What is wrong with a change's files, or with all changes and specs.", validate)
	add(s, "preview_merge", reads, "What archiving a change will do to the main specs.", previewMerge)
	add(s, "report_result", advances, "Record a sub-agent's result. The files decide whether the phase is done; the reply says.", reportResult)
	add(s, "wait_for_gate", advances, "Wait until the person has ticked a box and there is work again, or the change is archived.", waitForGate)
	return s.Server
}

type server struct {
	*sdk.Server
	open Opener
	runs *background
}

// call is what a tool works with during one call.
type call struct {
	*project.Project
	runs    *background
	request *sdk.CallToolRequest
	began   time.Time
}

// access is the most that a tool can do, which a client goes by when it decides whether to ask.
type access uint8

const (
	reads access = iota
	// adds is for a tool that only makes new files. It may run the project's hooks, which can reach anything.
	adds
	// advances is for one that may run the project's commands, and carry out an archive that has been approved.
	advances
)

// add registers a tool. Replies are short text, since each stays in the orchestrator's context.
func add[In any](s server, name string, a access, description string, tool func(context.Context, call, In) (string, error)) {
	hints := &sdk.ToolAnnotations{ReadOnlyHint: a == reads, DestructiveHint: new(a == advances), OpenWorldHint: new(a != reads)}
	answer := func(ctx context.Context, request *sdk.CallToolRequest, in In) (string, error) {
		p, err := s.open()
		if err != nil {
			return "", err
		}
		if a == reads {
			p.CatchUp(ctx) // an operation that writes does so itself
		}
		return tool(ctx, call{p, s.runs, request, time.Now()}, in)
	}
	sdk.AddTool(s.Server, &sdk.Tool{Name: name, Description: description, Annotations: hints},
		func(ctx context.Context, request *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
			text, err := answer(ctx, request, in)
			if err != nil {
				text = findings(diag.ProblemsOf(err))
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, IsError: err != nil}, nil, nil
		})
}
