package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/openspec/diag"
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
	p.missing(found.Missing)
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

// missing gives a line to each requirement or, where there are many, to each spec.
func (p *printer) missing(mentions []merge.Mention) {
	const many = 12
	if len(mentions) <= many {
		for _, m := range mentions {
			p.text(strong, m.Name)
			p.line(plain, fmt.Sprintf("  %s in %s:%d", m.Op, m.File, m.Line))
		}
		return
	}
	byDomain := map[merge.Domain][]merge.Mention{}
	for _, m := range mentions {
		byDomain[m.Domain] = append(byDomain[m.Domain], m)
	}
	var rows [][]string
	for _, domain := range slices.Sorted(maps.Keys(byDomain)) {
		lacking := byDomain[domain]
		latest := lacking[len(lacking)-1]
		example := fmt.Sprintf("such as %s, from %s", diag.Quote(diag.Shorten(latest.Name, 50)), latest.Folder)
		rows = append(rows, []string{cmp.Or(string(domain), "(no domain)"), "lacks " + strconv.Itoa(len(lacking)), example})
	}
	p.table(rows)
	p.line(faint, "specwatch audit --json lists each, with its file and line.")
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
