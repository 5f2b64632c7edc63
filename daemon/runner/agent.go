package runner

import (
	"cmp"
	"context"
	"time"

	"specwatch/daemon/agent"
	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// runAgent runs the agent in a folder whose work tree begins at top, and reads its result.
func (c child) runAgent(ctx context.Context, process agent.Process, top string) (phases.Ending, diag.Problems) {
	job := agent.Job{
		Process: process, Program: c.Agent, Prompt: c.Prompt, Permits: c.Permits,
		Project: c.engine.Project, Top: top, InWorkspace: c.InWorkspace, Ask: c.asker(),
	}
	if !c.InWorkspace {
		job.FilesElsewhere = c.Paths.FilesElsewhere()
	}
	exit, reply := job.Run(ctx)
	ending := phases.Ending{Trouble: troubleOf(exit, reply)}
	ending.Report.Spending = phases.Spending{Tokens: reply.Tokens, Cost: reply.Cost}
	said := agent.ParseResult(reply.Text)
	lastWords := cmp.Or(reply.Error, exit.LastWords())
	// What a program that fails has printed may hold a key, and a result is committed.
	if ending.Trouble == "" {
		ending.HasResult, ending.IsBlocked, ending.Questions = said.Status != "", said.IsBlocked(), said.Asked()
		ending.Report.Summary, ending.Report.Risks = string(said.Summary), string(said.Risks)
		lastWords = cmp.Or(string(said.Summary), lastWords)
	}
	ending.Report.LastWords = diag.Shorten(approvals.OneLine(lastWords), 200)
	return ending, c.engine.RefreshSkillsIfMissed(ctx, c.Phase, said)
}

// troubleOf says what went wrong with an agent's process, as the rest of a sentence that begins with its name.
// That is committed, so it has nothing of what a failing program prints.
func troubleOf(exit agent.Exit, reply agent.Reply) string {
	switch {
	case reply.Error != "" && exit.Stopped:
		return exit.Failure + ", having reported an error"
	case reply.Error != "":
		return "reported an error"
	}
	return exit.Failure
}

// asker gives the function that puts the run's requests for permission to a person, one at a time.
func (c child) asker() func(context.Context, string) bool {
	asked := 0
	return func(ctx context.Context, action string) bool {
		asked++
		request := phases.PermissionRequest{Run: c.ID, Number: asked, Action: action}
		if err := c.tell(change.Input{Requested: &request}); err != nil {
			return false // nobody has been asked
		}
		verdict := c.awaitVerdict(ctx, asked)
		if verdict == "" {
			_ = c.tell(change.Input{Requested: &phases.PermissionRequest{Run: c.ID}}) // else it goes with the run
		}
		return verdict == phases.Allow
	}
}

// awaitVerdict reads the local state, since any process may take the step that has the answer. It gives "" if ctx ends first.
func (c child) awaitVerdict(ctx context.Context, number int) phases.Verdict {
	for ticks := time.Tick(stopPollInterval); ; {
		select {
		case <-ctx.Done():
			return ""
		case <-ticks:
		}
		saved, _ := state.LoadChange(c.Paths.StateDisk(), c.Change) // it is read again in a moment
		if active := saved.Runs[c.Phase].Active; active != nil && active.Permission.Number == number && !active.Permission.IsOpen() {
			return active.Permission.Verdict
		}
	}
}

// tellerFor gives the function by which a run has a step saved while it is under way. ctx is the work's, and not the run's own.
func (w *Work) tellerFor(ctx context.Context, run *change.Run) func(change.Input) error {
	return func(in change.Input) error {
		stepCtx, cancel := Linger(ctx, StepGrace)
		defer cancel()
		step, err := w.engine.Reconcile(stepCtx, run.Change, in)
		if err == nil {
			w.listener.Asked(step)
		}
		w.Start(ctx, step)
		return err
	}
}
