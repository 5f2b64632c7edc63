package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

func (a *app) new() *cobra.Command {
	var beginning change.Beginning
	var cmd *cobra.Command
	begin := a.acting(func(ctx context.Context, p *project.Project, args []string) (_ change.Result, err error) {
		beginning.Title, beginning.Idea = args[0], strings.Join(args[1:], " ")
		if cmd.Flags().Changed("describe") && beginning.Describe == "" {
			return change.Result{}, usageError{errors.New("--describe needs the path of some code")}
		}
		if beginning.Describe != "" {
			beginning.Describe, err = filepath.Abs(a.from(beginning.Describe))
		}
		if err != nil {
			return change.Result{}, err
		}
		return p.New(ctx, beginning)
	})
	beginEmpty := a.newEmpty(&beginning)
	cmd = &cobra.Command{
		Use: "new NAME [IDEA]", Short: "Start a change or a fix, or specs for code that exists",
		Long: "Start a change from an idea or, with none, with a proposal to fill in.\n" +
			"\"new change NAME\" starts one with no artifact, as the OpenSpec CLI does.",
		Example: "  specwatch new add-csv-export\n  specwatch new dark-mode \"Follow the system's dark setting\"\n" +
			"  specwatch new empty-cart --fix \"An empty cart shows a total of NaN\"\n  specwatch new billing --describe src/billing",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case args[0] != "change":
				return begin(cmd, args)
			case len(args) != 2 || beginning.IsFix || beginning.Describe != "":
				return errors.New(`"new change" takes one name, and no idea; for an idea, leave out "change"`)
			}
			return beginEmpty(cmd, args[1:])
		},
	}
	cmd.Flags().BoolVar(&beginning.IsFix, "fix", false, "take the short path, with one artifact and two approvals; IDEA says what is wrong")
	cmd.Flags().StringVar(&beginning.Describe, "describe", "", "write specs for the code at `PATH`, and change none of it")
	cmd.Flags().StringVar(&beginning.Schema, "schema", "", "follow the workflow of this `NAME`, and not the project's")
	cmd.Flags().StringVar(&beginning.Goal, "goal", "", "a `TEXT` that every agent's prompt has")
	cmd.Flags().StringVar(&beginning.Description, "description", "", "")
	hide(cmd, "description")
	cmd.MarkFlagsMutuallyExclusive("fix", "describe", "schema")
	return a.takeStore(cmd)
}

// emptyChange is what "new change" has made.
type emptyChange struct {
	Change struct {
		ID           openspec.Name `json:"id"`
		Path         string        `json:"path"`
		MetadataPath string        `json:"metadataPath"`
		Schema       string        `json:"schema"`
	} `json:"change"`
	Root    treeRoot `json:"root"`
	outcome change.Result
}

func (a *app) newEmpty(beginning *change.Beginning) runner {
	return inProject(a, func(ctx context.Context, p *project.Project, args []string) (made emptyChange, err error) {
		if slug := spec.Slug(args[0]); slug != args[0] && slug != "" {
			return made, diag.Error(diag.BadName, 0, diag.Quote(args[0])+" is not in lower case with hyphens", "Use "+slug+".")
		}
		beginning.Title, beginning.IsEmpty = args[0], true
		made.outcome, err = p.New(ctx, *beginning)
		if err != nil {
			return made, err
		}
		made.Root = a.rootOf(p)
		dir := filepath.Join(made.Root.Path, made.outcome.Change.Dir())
		made.Change.ID, made.Change.Path, made.Change.MetadataPath = made.outcome.Change, dir, filepath.Join(dir, openspec.MetadataFile)
		made.Change.Schema = made.outcome.Status.Schema
		return made, nil
	}, func(made emptyChange) { a.out.outcome(made.outcome) })
}
