package main

import (
	"context"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/openspec/merge"
)

func (a *app) rebase() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rebase NAME", Short: "Restate a change's deltas against today's specs",
		Example: "  specwatch rebase add-reminder\n  specwatch rebase add-reminder --answer conflict=change",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.changeNames,
	}
	given := answerFlag(cmd)
	cmd.RunE = a.acting(func(ctx context.Context, p *project.Project, args []string) (change.Result, error) {
		if err := a.interview(ctx, p, args[0], given, merge.Conflict, merge.WhichDomain); err != nil {
			return change.Result{}, err
		}
		return p.Rebase(ctx, args[0], given.For)
	})
	return cmd
}
