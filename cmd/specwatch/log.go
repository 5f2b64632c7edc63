package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
)

type steps struct {
	Commits []query.Step `json:"commits"`
}

func (a *app) log() *cobra.Command {
	var most int
	cmd := &cobra.Command{
		Use: "log [NAME]", Short: "List the history's commits, newest first",
		Example: "  specwatch log\n  specwatch log add-csv-export -n 5",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: a.changeNames,
		RunE: inProject(a, func(ctx context.Context, p *project.Project, args []string) (steps, error) {
			found, err := p.Log(ctx, arg(args, 0), most)
			return steps{found}, err
		}, func(s steps) {
			for _, c := range s.Commits {
				a.out.text(attention, string(c.Commit[:8]))
				a.out.text(faint, "  ", c.Time.Local().Format(minute), "  ")
				a.out.text(plain, c.Subject)
				a.out.line(faint, "  (", c.Actor, ")")
				for line := range strings.Lines(c.Body) {
					a.out.line(plain, "          ", strings.TrimRight(line, "\n"))
				}
			}
			if len(s.Commits) == 0 {
				a.out.line(plain, "Nothing has been recorded yet.")
			} else if len(s.Commits) == most {
				a.out.line(faint, fmt.Sprintf("These are the newest %d; -n 0 shows all.", most))
			}
		}),
	}
	cmd.Flags().IntVarP(&most, "max-count", "n", 100, "show at most this many; 0 for all")
	return cmd
}
