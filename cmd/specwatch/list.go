package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
)

type changeList struct {
	Changes []query.Entry `json:"changes"`
}

type specList struct {
	Specs []query.SpecEntry `json:"specs"`
}

func (a *app) list() *cobra.Command {
	changes := inProject(a, func(ctx context.Context, p *project.Project, _ []string) (changeList, error) {
		entries, err := p.List(ctx)
		return changeList{entries}, err
	}, func(l changeList) {
		var rows [][]string
		for _, e := range l.Changes {
			tasks := fmt.Sprintf("%d/%d tasks", e.CompletedTasks, e.TotalTasks)
			if e.TotalTasks == 0 {
				tasks = "no tasks"
			}
			rows = append(rows, []string{string(e.Name), tasks, e.LastModified.Local().Format(minute)})
		}
		if a.out.table(rows); len(rows) == 0 {
			a.out.line(plain, "No active changes.")
		}
	})
	specs := inProject(a, func(ctx context.Context, p *project.Project, _ []string) (specList, error) {
		entries, err := p.ListSpecs(ctx)
		return specList{entries}, err
	}, func(l specList) {
		var rows [][]string
		for _, e := range l.Specs {
			rows = append(rows, []string{string(e.ID), count(e.RequirementCount, "requirement")})
		}
		if a.out.table(rows); len(rows) == 0 {
			a.out.line(plain, "No specs yet. The first archive makes them.")
		}
	})
	var listSpecs bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the active changes, or the main specs",
		Example: "  specwatch list\n  specwatch list --specs --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if listSpecs {
				return specs(cmd, args)
			}
			return changes(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&listSpecs, "specs", false, "list the main specs")
	return cmd
}

// minute is how times are shown.
const minute = "2006-01-02 15:04"

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
