package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
)

func (a *app) validate() *cobra.Command {
	var scope query.Scope
	var all bool
	cmd := &cobra.Command{
		Use: "validate [NAME]", Short: "Check changes and specs, by the same merge as the archive",
		Example: "  specwatch validate add-csv-export\n  specwatch validate --all --strict",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: a.changeNames,
		RunE: inProject(a, func(ctx context.Context, p *project.Project, args []string) (*query.Validation, error) {
			switch scope.Name = arg(args, 0); {
			case all && scope.Name != "":
				return nil, usageError{errors.New("give a name or --all, not both")}
			case all || scope.Name == "" && !scope.Changes && !scope.Specs:
				scope.Changes, scope.Specs = true, true
			}
			return judged(p.Validate(ctx, scope))
		}, a.out.validation),
	}
	cmd.Flags().BoolVar(&all, "all", false, "every change and spec, which is the default")
	cmd.Flags().BoolVar(&scope.Changes, "changes", false, "only the changes")
	cmd.Flags().BoolVar(&scope.Specs, "specs", false, "only the main specs")
	cmd.Flags().BoolVar(&scope.Strict, "strict", false, "fail on warnings and open questions too")
	return cmd
}

func judged(v *query.Validation, err error) (*query.Validation, error) {
	if err == nil && v.Summary.Totals.Failed > 0 {
		err = errReported
	}
	return v, err
}

func (p *printer) validation(v *query.Validation) {
	for _, item := range v.Items {
		if item.Valid {
			p.text(good, "✓ ")
		} else {
			p.text(bad, "✗ ")
		}
		p.line(plain, string(item.Type), " ", item.ID)
		p.problems("  ", item.Problems)
	}
	p.line(strong, tallyOf(v))
}

func tallyOf(v *query.Validation) string {
	return fmt.Sprintf("%d valid, %d invalid", v.Summary.Totals.Passed, v.Summary.Totals.Failed)
}
