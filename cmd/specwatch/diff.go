package main

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

type edits struct {
	Edits []query.FileDiff `json:"edits"`
}

func (a *app) diff() *cobra.Command {
	var since string
	var showsCode, showsAsides, showsNotes bool
	cmd := &cobra.Command{
		Use: "diff NAME", Short: "Show what a change will do to the main specs, and its edits since an approval",
		Example: "  specwatch diff add-csv-export\n  specwatch diff add-csv-export --code\n  specwatch diff add-csv-export --since 3f9a1c2",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.changeNames,
	}
	cmd.Flags().StringVar(&since, "since", "", "show the edits to the change's files since `COMMIT` of the history")
	cmd.Flags().BoolVar(&showsCode, "code", false, "show the change's code as a patch")
	cmd.Flags().BoolVar(&showsAsides, "aside", false, "show what agents wrote outside their phase, to no effect")
	cmd.Flags().BoolVar(&showsNotes, "notes", false, "show the notes that were sent with revise, and what has changed since")
	cmd.MarkFlagsMutuallyExclusive("since", "code", "aside", "notes")
	given := answerFlag(cmd)
	patch := inProject(a, func(ctx context.Context, p *project.Project, args []string) (query.Patch, error) {
		if showsAsides {
			return p.Asides(ctx, args[0])
		}
		return p.Code(ctx, args[0])
	}, a.out.patch)
	effect := inProject(a, func(ctx context.Context, p *project.Project, args []string) (query.Preview, error) {
		return p.Preview(ctx, args[0], phases.Request{Answer: given.For})
	}, func(preview query.Preview) {
		if len(preview.Edits) > 0 {
			a.out.line(attention, "Edited since the last approval:")
			a.out.diffs(preview.Edits)
			a.out.line(plain)
		}
		a.out.preview(preview)
	})
	history := inProject(a, func(ctx context.Context, p *project.Project, args []string) (edits, error) {
		found, err := p.EditsSince(ctx, args[0], since)
		return edits{found}, err
	}, func(e edits) { a.out.diffs(e.Edits) })
	revisions := inProject(a, func(ctx context.Context, p *project.Project, args []string) (query.Revisions, error) {
		return p.Revisions(ctx, args[0])
	}, a.out.revisions)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if showsNotes {
			return revisions(cmd, args)
		}
		if showsCode || showsAsides {
			return patch(cmd, args)
		}
		if since != "" {
			return history(cmd, args)
		}
		return effect(cmd, args)
	}
	return cmd
}

func (p *printer) preview(preview query.Preview) {
	p.line(strong, "Archiving ", string(preview.Change), ":")
	for _, e := range preview.Effects {
		p.line(plain, "  ", e.String())
		for _, line := range e.LeftOut {
			p.line(faint, "    left out: ", strings.TrimSpace(line.Text))
		}
	}
	p.code(preview.Code, math.MaxInt)
	if len(preview.Specs) == 0 {
		p.line(plain, "  no spec changes")
	} else {
		p.line(plain)
	}
	p.diffs(preview.Specs)
	p.problems("", preview.Problems)
	if !preview.Mergeable && len(preview.Specs) > 0 {
		p.line(attention, "This is provisional: it assumes the first choice of each open question.")
	}
}

func (p *printer) obstacles(preview query.Preview) {
	for _, obstacle := range preview.Obstacles {
		if !slices.ContainsFunc(preview.Problems, func(shown diag.Problem) bool { return shown.Error() == obstacle.Error() }) {
			p.text(attention, "waits for: ")
			p.line(plain, obstacle.Error())
		}
	}
}
