package main

import (
	"context"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
)

func (a *app) check() *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Fail on invalid deltas, voided approvals and conflicting changes, for CI",
		Long:    "Fail on invalid deltas, voided approvals and conflicts between active changes.\nIt needs no daemon or history, and writes nothing.",
		Example: "  specwatch check",
		Args:    cobra.NoArgs,
		RunE: inProject(a, func(ctx context.Context, p *project.Project, _ []string) (*query.Validation, error) {
			return judged(p.Check(ctx))
		}, a.out.validation),
	}
}
