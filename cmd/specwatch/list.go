package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/openspec/diag"
)

type changeList struct {
	Changes  []query.Entry `json:"changes"`
	Warnings diag.Problems `json:"warnings,omitempty"`
	Root     treeRoot      `json:"root"`
}

type specList struct {
	query.SpecList
	Root treeRoot `json:"root"`
}

type listOrder string

const byRecency, byName listOrder = "recent", "name"

func (a *app) list() *cobra.Command {
	order := byRecency
	changes := inProject(a, func(ctx context.Context, p *project.Project, _ []string) (changeList, error) {
		entries, err := p.List(ctx)
		if order == byName {
			slices.SortFunc(entries, func(a, b query.Entry) int { return cmp.Compare(a.Name, b.Name) })
		}
		l := changeList{Changes: entries, Root: a.rootOf(p)}
		for _, e := range entries {
			l.Warnings = append(l.Warnings, e.Problems...)
		}
		return l, err
	}, a.out.changeList)
	specs := inProject(a, func(ctx context.Context, p *project.Project, _ []string) (specList, error) {
		found, err := p.ListSpecs(ctx)
		return specList{found, a.rootOf(p)}, err
	}, a.out.specList)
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
	cmd.Flags().Var(oneOf(&order, byRecency, byName), "sort", "the order of the changes")
	accept(cmd, "changes")
	return a.takeStore(cmd)
}

func (p *printer) changeList(l changeList) {
	var rows [][]string
	for _, e := range l.Changes {
		rows = append(rows, []string{string(e.Name), tasksText(e.CompletedTasks, e.TotalTasks), e.LastModified.Local().Format(minute)})
	}
	p.table(rows)
	if len(rows) == 0 {
		p.line(plain, "No active changes.")
	}
	p.problems("", l.Warnings)
}

func (p *printer) specList(l specList) {
	var rows [][]string
	for _, e := range l.Specs {
		rows = append(rows, []string{string(e.ID), count(e.RequirementCount, "requirement")})
	}
	p.table(rows)
	if len(rows)+len(l.Warnings) == 0 {
		p.line(plain, "No specs yet. The first archive makes them.")
	}
	p.problems("", l.Warnings)
}

func tasksText(done, total int) string {
	if total == 0 {
		return "no tasks"
	}
	return fmt.Sprintf("%d/%d tasks", done, total)
}

// minute is how times are shown.
const minute = "2006-01-02 15:04"

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
