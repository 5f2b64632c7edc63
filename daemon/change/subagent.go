package change

import (
	"context"
	"strings"

	"specwatch/daemon/agent"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

// Report records what a chat agent's sub-agent has said of a phase, for the person at its gate.
func (e *Engine) Report(ctx context.Context, change, phase, message string) (Result, error) {
	v, err := transact(ctx, e, func(r *Reader) (*View, error) {
		name, err := r.Find(change)
		if err != nil {
			return nil, err
		}
		return r.Load(name), nil
	})
	if err != nil {
		return Result{}, err
	}
	node, isKnown := v.Graph.Node(phase)
	if !isKnown {
		fix := "The phases are " + strings.Join(v.Graph.Names(), ", ") + "."
		return Result{}, diag.Error(diag.UnknownPhase, 0, "there is no phase "+diag.Quote(phase), fix)
	}
	said := agent.ParseResult(message)
	reported := phases.SubAgentResult{Phase: node.ID, Summary: string(said.Summary), Risks: string(said.Risks)}
	reported.Questions, reported.IsBlocked = said.Asked(), said.IsBlocked()
	result, err := e.Reconcile(ctx, v.Change.Name, Input{Reported: &reported})
	if err == nil {
		result.Warnings = append(result.Warnings, e.RefreshSkillsIfMissed(ctx, node.ID, said)...)
	}
	return result, err
}
