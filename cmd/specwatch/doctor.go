package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
)

type examination struct {
	Checks []query.Examination `json:"checks"`
}

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check the config, the agent, trust, git, the history and the watch limits",
		Example: "  specwatch doctor",
		Args:    cobra.NoArgs,
		RunE: inProject(a, func(ctx context.Context, p *project.Project, _ []string) (examination, error) {
			findings, err := p.Doctor(ctx)
			if err == nil && slices.ContainsFunc(findings, func(f query.Examination) bool { return f.Problems.Block() }) {
				err = errReported
			}
			return examination{findings}, err
		}, func(e examination) {
			for _, f := range e.Checks {
				switch {
				case f.Problems.Block():
					a.out.text(bad, "✗ ")
				case len(f.Problems) > 0:
					a.out.text(attention, "! ")
				default:
					a.out.text(good, "✓ ")
				}
				a.out.line(plain, f.Name, ": ", f.Detail)
				a.out.problems("  ", f.Problems)
			}
		}),
	}
}
