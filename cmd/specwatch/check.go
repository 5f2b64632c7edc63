package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
)

// ciFormat is --format.
type ciFormat string

const (
	forGitHub ciFormat = "github"
	forGitLab ciFormat = "gitlab"
)

func (f *ciFormat) String() string { return string(*f) }
func (f *ciFormat) Type() string   { return "FORMAT" }

func (f *ciFormat) Set(text string) error {
	*f = ciFormat(text)
	if !slices.Contains([]ciFormat{forGitHub, forGitLab}, *f) {
		return errors.New("it is github or gitlab")
	}
	return nil
}

func (a *app) check() *cobra.Command {
	var since string
	var format ciFormat
	cmd := &cobra.Command{
		Use: "check", Short: "The gate for CI: fail on invalid files, voided approvals and unapproved code",
		Long: "Fail on invalid deltas and main specs, voided approvals and conflicts between active changes.\n\n" +
			"With --since, judge a pull request by the rules of that revision: also fail code whose change is not\n" +
			"approved, an archive that has skipped its gates or its merge, and a merge that has lost a requirement.\n\n" +
			"It needs no daemon, history or trust, runs nothing, and writes nothing in the tree.",
		Example: "  specwatch check\n  specwatch check --since origin/main --format github",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringVar(&since, "since", "", "judge what HEAD has done since it left `REF`")
	cmd.Flags().Var(&format, "format", "github for annotations and a step summary, or gitlab for a code quality report")
	cmd.RunE = inProject(a, func(ctx context.Context, p *project.Project, _ []string) (query.Verdict, error) {
		switch {
		case cmd.Flags().Changed("since") && since == "":
			return query.Verdict{}, usageError{errors.New("--since needs a revision")}
		case format != "" && a.json:
			return query.Verdict{}, usageError{errors.New("give --format or --json, not both")}
		}
		verdict, err := p.Check(ctx, since)
		if err == nil && format == forGitHub {
			err = appendStepSummary(verdict)
		}
		_, err = judged(verdict.Validation, err)
		return verdict, err
	}, func(verdict query.Verdict) {
		switch format {
		case forGitHub:
			a.out.annotations(verdict)
		case forGitLab:
			encode(a, codeQualityOf(verdict))
			a.errs.validation(verdict.Validation)
			a.errs.Flush()
		default:
			a.out.validation(verdict.Validation)
		}
	})
	return cmd
}
