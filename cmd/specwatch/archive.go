package main

import (
	"context"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/openspec"
	"specwatch/openspec/spec"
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
			"tasks, findings or a failed verification; --force waives those three and an agent's\n" +
			"open questions, after running the trusted build and test commands if they are due.\n" +
			"Both go on the record, as --skip-specs does.",
		Example: "  specwatch archive add-csv-export --dry-run\n  specwatch archive add-csv-export --yes --answer omitted=keep",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.changeNames,
	}
	cmd.Flags().BoolVarP(&request.Yes, "yes", "y", false, "approve the open gates without asking")
	cmd.Flags().BoolVar(&request.Force, "force", false, "waive open tasks, findings and a failed verification")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the exact effect and change nothing")
	cmd.Flags().BoolVar(&request.SkipSpecs, "skip-specs", false, "waive the merge, and leave the main specs as they are")
	accept(cmd, "no-validate") // the checks are made all the same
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
	archive := run(a, func(ctx context.Context, args []string) (archiveResult, error) {
		p, err := a.project()
		if err == nil && !request.SkipSpecs {
			err = a.interview(ctx, p, args[0], given)
		}
		if err != nil {
			return archiveResult{}, err
		}
		outcome, err := a.confirmAndArchive(ctx, p, args[0], request)
		return archivedAs(outcome, a.rootOf(p)), err
	}, func(result archiveResult) { a.out.outcome(result.Result) })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if dryRun {
			return preview(cmd, args)
		}
		return archive(cmd, args)
	}
	return a.takeStore(cmd)
}

// confirmAndArchive goes round twice where the commands have to run first, since the last gate opens only after them.
func (a *app) confirmAndArchive(ctx context.Context, p *project.Project, name string, request phases.Request) (_ change.Result, err error) {
	for isFirst := true; ; isFirst = false {
		waits := false
		if !request.Yes && a.interactive() {
			request.Ticks, waits, err = a.confirmArchive(ctx, p, name, request)
			if err != nil {
				return change.Result{}, err
			}
		}
		ctx, stop := untilInterrupted(ctx)
		outcome, err := p.Archive(ctx, name, request)
		isInterrupted := ctx.Err() != nil
		stop()
		if err == nil || !waits || !isFirst || isInterrupted {
			return outcome, err
		}
	}
}

// archiveResult is the result, with the fields that the OpenSpec CLI gives it.
type archiveResult struct {
	change.Result
	Archive struct {
		Change       openspec.Name   `json:"change"`
		ArchivedAs   string          `json:"archivedAs"`
		Path         string          `json:"path"`
		SpecsUpdated bool            `json:"specsUpdated"`
		Totals       map[spec.Op]int `json:"totals"`
	} `json:"archive"`
	Root treeRoot `json:"root"`
}

func archivedAs(outcome change.Result, root treeRoot) archiveResult {
	result := archiveResult{Result: outcome, Root: root}
	summary := &result.Archive
	summary.Change, summary.ArchivedAs, summary.Path = outcome.Change, path.Base(outcome.ArchivedTo), filepath.Join(root.Path, outcome.ArchivedTo)
	summary.Totals = map[spec.Op]int{spec.Added: 0, spec.Modified: 0, spec.Removed: 0, spec.Renamed: 0}
	for _, effect := range outcome.Merged {
		if !effect.Idle {
			summary.Totals[effect.Op]++
			summary.SpecsUpdated = true
		}
	}
	return result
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
