// Package project is the entry point for the front ends: the commands, the daemon, the MCP
// server and the page. It only delegates: questions to package query, steps to package
// change, and their effects to package runner. Each works the same with or without a daemon.
package project

import (
	"context"

	"specwatch/daemon/change"
	"specwatch/daemon/query"
	"specwatch/daemon/runner"
	"specwatch/daemon/state"
	"specwatch/openspec/diag"
)

// Project is a folder with an openspec/ tree. It is safe to share between goroutines.
type Project struct {
	state.Project
	*query.Queries
	// Engine and Runner are for the daemon, which starts a step's effects and does not wait for them.
	Engine *change.Engine
	Runner *runner.Runner

	hear Hearer
}

// Notice is what an operation has to say on the way, beside its result: that it
// has finished an interrupted archive or moved the files, or is running the tests.
type Notice struct {
	Events   []string
	Warnings diag.Problems
}

// Hearer takes notices. It may be called from any goroutine.
type Hearer func(Notice)

// New joins the parts for a project. It does not touch the disk.
func New(at state.Project, hear Hearer) *Project {
	p := &Project{Project: at, hear: hear}
	p.Engine = change.NewEngine(at, p.notify)
	p.Runner = runner.New(p.Engine)
	p.Queries = query.New(p.Engine)
	return p
}

func (p *Project) notify(ctx context.Context, result change.Result) {
	result, err := p.Runner.Finish(ctx, result, runner.NoRuns, p.progress)
	if err != nil {
		result.Warnings = append(result.Warnings, diag.ProblemsOf(err)...)
	}
	p.hear(Notice{Events: result.Events, Warnings: result.Warnings})
}

func (p *Project) progress(text string) { p.hear(Notice{Events: []string{text}}) }
