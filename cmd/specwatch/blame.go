package main

import (
	"context"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
)

type origins struct {
	Requirements []query.Origin `json:"requirements"`
}

func (a *app) blame() *cobra.Command {
	return &cobra.Command{
		Use: "blame DOMAIN", Short: "Show the archived change that last touched each requirement",
		Example: "  specwatch blame reports",
		Args:    cobra.ExactArgs(1),
		RunE: inProject(a, func(ctx context.Context, p *project.Project, args []string) (origins, error) {
			found, err := p.Blame(ctx, args[0])
			return origins{found}, err
		}, func(o origins) {
			var rows [][]string
			for _, r := range o.Requirements {
				if r.Last == nil {
					rows = append(rows, []string{r.Name, "no archived change names it"})
				} else {
					rows = append(rows, []string{r.Name, string(r.Last.Op) + " by " + r.Last.Folder})
				}
			}
			a.out.table(rows)
		}),
	}
}
