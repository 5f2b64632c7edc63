package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/openspec/merge"
)

func (a *app) audit() *cobra.Command {
	var accept bool
	cmd := &cobra.Command{
		Use: "audit", Short: "List archived requirements that the main specs lack, or have an older text of",
		Long: "List the requirements in changes/archive/ that are in no main spec, though no later\n" +
			"change removed or renamed them, and those that are back to how they were before an\n" +
			"archive. The exit status is 1 if there are any.",
		Example: "  specwatch audit\n  specwatch audit --accept",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&accept, "accept", false, "record that all of it is meant, so that it is not listed again")
	cmd.RunE = inProject(a, func(ctx context.Context, p *project.Project, _ []string) (change.Findings, error) {
		if accept {
			return p.Accept(ctx)
		}
		found, err := p.Audit(ctx)
		if err == nil && found.Count() > 0 {
			err = errReported
		}
		return found, err
	}, func(found change.Findings) { a.out.findings(found, accept) })
	return cmd
}

func (p *printer) findings(found change.Findings, accepted bool) {
	if found.Count() == 0 {
		p.line(good, "Every archived requirement is in a main spec, or was removed or renamed later.")
		return
	}
	// A requirement that reapply can bring back is listed once, as undone.
	found.Missing = slices.DeleteFunc(found.Missing, func(m merge.Mention) bool { return slices.ContainsFunc(found.Undone, m.IsAbout) })
	for _, m := range found.Missing {
		p.text(strong, m.Name)
		p.line(plain, fmt.Sprintf("  %s in %s:%d", m.Op, m.File, m.Line))
	}
	for _, u := range found.Undone {
		p.text(strong, u.Name)
		p.line(plain, fmt.Sprintf("  %s by %s, and undone in %s", u.Op, u.Folder, u.Problem().Where()))
	}
	for _, folder := range found.Bypassed {
		p.text(strong, string(folder))
		p.line(plain, "  archived by something other than specwatch, without its gates")
	}
	if accepted {
		p.line(good, "Accepted. The record is in each archived change's .merge.json.")
		return
	}
	if len(found.Missing) > 0 {
		p.line(attention, count(len(found.Missing), "requirement"), " missing. To bring one back, put it under ADDED in a new change.")
	}
	if len(found.Undone) > 0 {
		p.line(attention, count(len(found.Undone), "merge"), " undone. Run specwatch reapply to put that right.")
	}
	p.line(plain, "If all of this is meant, run specwatch audit --accept.")
}

type reapplied struct {
	Reapplied []merge.Undone `json:"reapplied"`
}

func (a *app) reapply() *cobra.Command {
	return &cobra.Command{
		Use: "reapply [DOMAIN]", Short: "Put back the merges that a main spec has lost, keeping its other edits",
		Long: "Put back the merges that a main spec has lost, as it does when an editor saves\n" +
			"an old copy of it after an archive. Other edits of the spec stay.",
		Example: "  specwatch reapply\n  specwatch reapply reports",
		Args:    cobra.MaximumNArgs(1),
		RunE: inProject(a, func(ctx context.Context, p *project.Project, args []string) (reapplied, error) {
			restored, err := p.Reapply(ctx, arg(args, 0))
			return reapplied{restored}, err
		}, func(r reapplied) {
			for _, u := range r.Reapplied {
				a.out.line(plain, fmt.Sprintf("%s: %s %q again, as %s did", u.Domain, u.Op, u.Name, u.Folder))
			}
			if len(r.Reapplied) == 0 {
				a.out.line(good, "No merge has been undone.")
			}
		}),
	}
}
