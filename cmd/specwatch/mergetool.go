package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"specwatch/daemon/mergetool"
	"specwatch/openspec/threeway"
)

func (a *app) mergetool() *cobra.Command {
	var isDriver bool
	cmd := &cobra.Command{
		Use: "mergetool", Short: "Resolve git's conflicts in approvals, task lists and main specs",
		Long: "Resolve the conflicts that a merge, rebase or cherry-pick has left in approvals.md, .base.json,\n" +
			".evidence.json, task lists and main specs, by their structure, and stage those files. Where both sides\n" +
			"have edited the same lines, only those stay marked. The exit status is 1 while any conflict is left.\n\n" +
			"After specwatch init --git, git does this by itself.",
		Example: "  git merge origin/main || specwatch mergetool",
	}
	cmd.Flags().BoolVar(&isDriver, "driver", false, "be git's merge driver, with the arguments %O %A %B %P")
	resolve := run(a, func(ctx context.Context, _ []string) (mergetool.Outcome, error) {
		outcome, err := mergetool.Resolve(ctx, a.dir)
		if err == nil && len(outcome.Left) > 0 {
			err = errReported
		}
		return outcome, err
	}, a.out.resolution)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !isDriver && len(args) == 0:
			return resolve(cmd, args)
		case !isDriver || len(args) != 4:
			return errors.New("mergetool takes no arguments, or --driver and four")
		}
		// The exit status is 1 for a conflict, and so has to be 2 for an error.
		isClean, err := mergetool.Drive(cmd.Context(), args[3], threeway.Sides[string]{Base: args[0], Ours: args[1], Theirs: args[2]})
		if err == nil && !isClean {
			return errReported
		}
		return err
	}
	return cmd
}

func (p *printer) resolution(outcome mergetool.Outcome) {
	for _, file := range outcome.Resolved {
		p.line(good, "Resolved ", file)
	}
	p.problems("", outcome.Left)
	switch {
	case len(outcome.Left) > 0:
	case len(outcome.Resolved) > 0:
		p.line(plain, "No conflict is left. Go on with git commit, or with --continue.")
	default:
		p.line(plain, "There are no conflicts.")
	}
}
