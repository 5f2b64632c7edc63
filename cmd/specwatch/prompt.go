package main

import (
	"context"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/phases"
)

func (a *app) prompt() *cobra.Command {
	return &cobra.Command{
		Use: "prompt NAME [PHASE]", Short: "Print the prompt for a change's next phase, with the project's rules",
		Example: "  specwatch prompt add-csv-export\n  specwatch prompt add-csv-export design | pbcopy",
		Args:    cobra.RangeArgs(1, 2), ValidArgsFunction: a.changeNames,
		RunE: inProject(a, func(ctx context.Context, p *project.Project, args []string) (change.Prompt, error) {
			prompts, err := p.Prompts(ctx, args[0], arg(args, 1))
			if err != nil {
				return change.Prompt{}, err
			}
			return prompts[0], nil
		}, func(prompt change.Prompt) {
			if prompt.State == phases.Blocked {
				a.errs.line(attention, string(prompt.Phase), " is blocked: what comes before it is not finished or not approved.")
				a.errs.Flush()
			}
			a.out.text(plain, prompt.Text)
		}),
	}
}
