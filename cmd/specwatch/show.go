package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
)

func (a *app) show() *cobra.Command {
	var kind string
	cmd := &cobra.Command{
		Use: "show NAME", Short: "Print a change, a main spec or an archived change",
		Example: "  specwatch show add-csv-export\n  specwatch show reports --type spec",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.changeNames,
		RunE: inProject(a, func(ctx context.Context, p *project.Project, args []string) (query.Shown, error) {
			if t := query.ItemType(kind); t != "" && t != query.ChangeItem && t != query.SpecItem {
				return query.Shown{}, usageError{fmt.Errorf("--type takes change or spec, not %q", kind)}
			}
			return p.Show(ctx, args[0], query.ItemType(kind))
		}, func(s query.Shown) {
			for _, file := range s.Files {
				if s.Type != query.SpecItem {
					a.out.line(accent, "==> ", file.Path)
				}
				a.out.line(plain, strings.TrimRight(file.Text, "\r\n"), "\n")
			}
		}),
	}
	cmd.Flags().StringVar(&kind, "type", "", "change or spec, where both have the name")
	return cmd
}
