// Package query has the operations that only read: what the commands print, the MCP
// server replies and the page shows. Each opens the project afresh, and takes no lock.
package query

import (
	"context"

	"specwatch/daemon/agent"
	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/openspec/diag"
)

// Queries are the questions that can be asked of one project.
type Queries struct{ engine *change.Engine }

// New reads through an engine.
func New(engine *change.Engine) *Queries { return &Queries{engine} }

// ask opens the project, with Engine.Open or Engine.Peek, for the time of one question.
func ask[T any](
	ctx context.Context, open func(context.Context) (*change.Reader, error), question func(*change.Reader) (T, error),
) (T, error) {
	r, err := open(ctx)
	if err != nil {
		var none T
		return none, err
	}
	defer r.Close()
	return question(r)
}

// ConfigProblems says what is wrong with the project's config and the user's. A missing folder has no config.
func (q *Queries) ConfigProblems(ctx context.Context) diag.Problems {
	problems, _ := ask(ctx, q.engine.Peek, func(r *change.Reader) (diag.Problems, error) { return r.ConfigProblems(), nil })
	return problems
}

// Policy says what the config asks to be trusted with, and which of that is not yet.
func (q *Queries) Policy(ctx context.Context) (state.Policy, error) {
	return ask(ctx, q.engine.Peek, func(r *change.Reader) (state.Policy, error) {
		if r.Config.Problems.Block() {
			return state.Policy{}, r.Config.Problems
		}
		policy := r.Policy().WithAgentSettings(r.AgentSettings(ctx, agent.Unknown))
		if r.Config.InPlace || r.Keeper().Clone() == nil {
			return policy, nil
		}
		return policy.WithProposal(), nil
	})
}
