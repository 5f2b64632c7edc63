package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
)

func (a *app) new() *cobra.Command {
	var beginning change.Beginning
	var cmd *cobra.Command
	cmd = &cobra.Command{
		Use: "new NAME [IDEA]", Short: "Start a change or a fix, or specs for code that exists",
		Long: "Start a change from an idea or, with none, with a proposal to fill in.",
		Example: "  specwatch new add-csv-export\n  specwatch new dark-mode \"Follow the system's dark setting\"\n" +
			"  specwatch new empty-cart --fix \"An empty cart shows a total of NaN\"\n  specwatch new billing --describe src/billing",
		Args: cobra.MinimumNArgs(1),
		RunE: a.acting(func(ctx context.Context, p *project.Project, args []string) (_ change.Result, err error) {
			beginning.Title, beginning.Idea = args[0], strings.Join(args[1:], " ")
			if cmd.Flags().Changed("describe") && beginning.Describe == "" {
				return change.Result{}, usageError{errors.New("--describe needs the path of some code")}
			}
			if beginning.Describe != "" {
				beginning.Describe, err = filepath.Abs(a.from(beginning.Describe))
			}
			if err != nil {
				return change.Result{}, err
			}
			return p.New(ctx, beginning)
		}),
	}
	cmd.Flags().BoolVar(&beginning.IsFix, "fix", false, "take the short path, with one artifact and two approvals; IDEA says what is wrong")
	cmd.Flags().StringVar(&beginning.Describe, "describe", "", "write specs for the code at `PATH`, and change none of it")
	cmd.MarkFlagsMutuallyExclusive("fix", "describe")
	return cmd
}
