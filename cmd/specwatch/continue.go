package main

import (
	"context"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/phases"
)

func (a *app) resume() *cobra.Command {
	return &cobra.Command{
		Use: "continue NAME", Short: "Make a change that came through git live in this clone",
		Long:    "Make a change live in this clone. A change that came through git is only read and\nrecorded until you edit it, tick one of its boxes or run this.",
		Example: "  specwatch continue add-csv-export",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.changeNames,
		RunE: a.acting(func(ctx context.Context, p *project.Project, args []string) (change.Result, error) {
			return p.Act(ctx, args[0], phases.Request{})
		}),
	}
}
