package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
)

func (a *app) new() *cobra.Command {
	return &cobra.Command{
		Use: "new NAME [IDEA]", Short: "Start a change, from an idea or with a proposal to fill in",
		Example: "  specwatch new add-csv-export\n  specwatch new dark-mode \"Follow the system's dark setting\"",
		Args:    cobra.MinimumNArgs(1),
		RunE: a.acting(func(ctx context.Context, p *project.Project, args []string) (change.Result, error) {
			return p.New(ctx, args[0], strings.Join(args[1:], " "))
		}),
	}
}
