package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
)

func (a *app) restore() *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use: "restore NAME [FILE] [--to COMMIT]", Short: "Bring back a change, or one of its files, from the history",
		Long: "Bring back a change, or one of its files, from the history.\n" +
			"Without --to, a change that was dropped or deleted comes back as it last was, with its code.",
		Example: "  specwatch restore add-csv-export\n  specwatch restore add-csv-export design.md --to 3f9a1c2\n  specwatch restore add-csv-export --to HEAD~1",
		Args:    cobra.RangeArgs(1, 2), ValidArgsFunction: a.changeNames,
		RunE: a.acting(func(ctx context.Context, p *project.Project, args []string) (change.Result, error) {
			if to == "" && len(args) > 1 {
				return change.Result{}, usageError{errors.New("--to is missing; specwatch log lists the commits")}
			}
			return p.Restore(ctx, args[0], arg(args, 1), to)
		}),
	}
	cmd.Flags().StringVar(&to, "to", "", "the `COMMIT` of the history to go back to")
	return cmd
}
