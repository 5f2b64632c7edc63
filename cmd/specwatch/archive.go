package main

import (
	"context"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/phases"
)

func (a *app) archive() *cobra.Command {
	var request phases.Request
	var dryRun bool
	cmd := &cobra.Command{
		Use: "archive NAME", Short: "Merge a change's deltas into the main specs and move it to the archive",
		Long: "Merge a change's deltas into the main specs and move it to the archive.\n\n" +
			"--yes approves the open gates and skips the planning phases that have no file.\n" +
			"It never accepts an empty or invalid artifact, answers a question, or waives open\n" +
			"tasks, findings or a failed verification; --force waives those three, after running the\n" +
			"trusted build and test commands if they are due. Both go on the record.",
		Example: "  specwatch archive add-csv-export --dry-run\n  specwatch archive add-csv-export --yes --answer omitted=keep",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.changeNames,
	}
	cmd.Flags().BoolVarP(&request.Yes, "yes", "y", false, "approve the open gates without asking")
	cmd.Flags().BoolVar(&request.Force, "force", false, "waive open tasks, findings and a failed verification")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the exact effect and change nothing")
	given := answerFlag(cmd)
	request.Answer = given.For

	preview := inProject(a, func(ctx context.Context, p *project.Project, args []string) (query.Preview, error) {
		preview, err := p.Preview(ctx, args[0], request)
		if err == nil && (!preview.Mergeable || request.Yes && !phases.OnlyWaiting(preview.Obstacles)) {
			err = errReported
		}
		return preview, err
	}, func(preview query.Preview) {
		a.out.preview(preview)
		a.out.obstacles(preview)
	})
	archive := a.acting(func(ctx context.Context, p *project.Project, args []string) (_ change.Result, err error) {
		if err = a.interview(ctx, p, args[0], given); err != nil {
			return change.Result{}, err
		}
		// Where the commands have to run first, the last gate opens only after them, and is confirmed then.
		for again := true; ; again = false {
			waits := false
			if !request.Yes && a.interactive() {
				if request.Ticks, waits, err = a.confirmArchive(ctx, p, args[0], request); err != nil {
					return change.Result{}, err
				}
			}
			ctx, stop := untilInterrupted(ctx)
			outcome, err := p.Archive(ctx, args[0], request)
			interrupted := ctx.Err() != nil
			if stop(); err == nil || !waits || !again || interrupted {
				return outcome, err
			}
		}
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if dryRun {
			return preview(cmd, args)
		}
		return archive(cmd, args)
	}
	return cmd
}

// confirmArchive shows what --yes would do, and gives those ticks, for exactly what was shown.
func (a *app) confirmArchive(ctx context.Context, p *project.Project, name string, request phases.Request) (ticks []phases.Ask, waits bool, err error) {
	request.Yes, request.Ticks = true, nil
	preview, err := p.Preview(ctx, name, request)
	if waits = len(preview.Obstacles) > 0; err == nil && !phases.OnlyWaiting(preview.Obstacles) {
		err = preview.Obstacles
	}
	if err != nil || len(preview.Ticks) == 0 {
		return nil, waits, err
	}
	a.out.preview(preview)
	a.out.line(plain, "\nThis ticks:")
	for _, tick := range preview.Ticks {
		a.out.line(plain, "  ", tick.String())
	}
	return preview.Ticks, waits, a.confirm("Archive " + string(preview.Change) + "?")
}
