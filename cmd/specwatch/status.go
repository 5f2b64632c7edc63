package main

import (
	"context"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/query"
)

func (a *app) status() *cobra.Command {
	all := inProject(a, func(ctx context.Context, p *project.Project, _ []string) (query.Overview, error) {
		return p.Overview(ctx)
	}, a.out.overview)
	one := inProject(a, func(ctx context.Context, p *project.Project, args []string) (*change.Status, error) {
		return p.Status(ctx, args[0])
	}, a.out.details)
	var name, schema string
	var isForAll bool
	onePlanning := inProject(a, func(ctx context.Context, p *project.Project, _ []string) (planning, error) {
		found, err := p.Plannings(ctx, name, schema)
		if err != nil {
			return planning{}, err
		}
		return planning{found[0], a.rootOf(p)}, nil
	}, nil)
	allPlannings := inProject(a, func(ctx context.Context, p *project.Project, _ []string) (plannings, error) {
		found, err := p.Plannings(ctx, "", schema)
		return plannings{found, a.rootOf(p)}, err
	}, nil)
	cmd := &cobra.Command{
		Use: "status [NAME]", Short: "Show where each change stands and what it waits for",
		Long:    "Show where each change stands and what it waits for.\n\n" + legend(),
		Example: "  specwatch status\n  specwatch status add-csv-export --json",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: a.changeNames,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 0:
				return one(cmd, args)
			case name != "" && a.json:
				return onePlanning(cmd, args)
			case name != "":
				return one(cmd, []string{name})
			case isForAll && a.json:
				return allPlannings(cmd, args)
			}
			return all(cmd, args)
		},
	}
	cmd.Flags().StringVar(&name, "change", "", "")
	cmd.Flags().StringVar(&schema, "schema", "", "")
	cmd.Flags().BoolVar(&isForAll, "all", false, "")
	cmd.MarkFlagsMutuallyExclusive("change", "all")
	hide(cmd, "change", "schema", "all")
	return a.takeStore(cmd)
}

// planning and plannings are the JSON for the OpenSpec CLI's flags.
type planning struct {
	query.Planning
	Root treeRoot `json:"root"`
}

type plannings struct {
	Changes []query.Planning `json:"changes"`
	Root    treeRoot         `json:"root"`
}
