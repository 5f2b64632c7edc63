package main

import (
	"context"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
)

func (a *app) unarchive() *cobra.Command {
	return &cobra.Command{
		Use: "unarchive NAME", Short: "Undo one archive, keeping later edits of the specs",
		Example: "  specwatch unarchive add-csv-export",
		Args:    cobra.ExactArgs(1),
		RunE: a.acting(func(ctx context.Context, p *project.Project, args []string) (change.Result, error) {
			return p.Unarchive(ctx, args[0])
		}),
	}
}
