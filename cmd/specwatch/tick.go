package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// tick makes a command that ticks a verb's box for each phase named.
func (a *app) tick(verb approvals.Verb, short, example string) *cobra.Command {
	use, fewest := " NAME PHASE...", 2
	if verb == approvals.Retry || verb == approvals.Stop {
		use, fewest = " NAME [PHASE...]", 1
	}
	return &cobra.Command{
		Use: string(verb) + use, Short: short, Example: example,
		Args: cobra.MinimumNArgs(fewest), ValidArgsFunction: a.changeNames,
		RunE: a.acting(func(ctx context.Context, p *project.Project, args []string) (change.Result, error) {
			var request phases.Request
			names := args[1:]
			if len(names) == 0 {
				var err error
				if names, err = offered(ctx, p, args[0], verb); err != nil {
					return change.Result{}, err
				}
			}
			for _, phase := range names {
				label := phases.ID(phase).Box(verb)
				if verb == approvals.Approve && phase == string(approvals.FastForward) {
					label = approvals.Label{Verb: approvals.FastForward}
				}
				request.Ticks = append(request.Ticks, phases.Ask{Label: label})
			}
			return p.Act(ctx, args[0], request)
		}),
	}
}

// offered lists the phases that have a box with the verb.
func offered(ctx context.Context, p *project.Project, name string, verb approvals.Verb) (names []string, err error) {
	status, err := p.Status(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, box := range status.Boxes {
		if box.Verb == verb {
			names = append(names, box.Subject)
		}
	}
	if names == nil {
		err = diag.Error(diag.NotOffered, 0, "there is nothing to "+string(verb), "Next: "+status.Next)
	}
	return names, err
}

func (a *app) approve() *cobra.Command {
	return a.tick(approvals.Approve, "Approve phases as they stand now",
		"  specwatch approve add-csv-export proposal\n  specwatch approve add-csv-export specs design tasks\n  specwatch approve add-csv-export fast-forward")
}

func (a *app) skip() *cobra.Command {
	return a.tick(approvals.Skip, "Skip planning phases that have no text", "  specwatch skip add-csv-export design")
}

func (a *app) revise() *cobra.Command {
	return &cobra.Command{
		Use: "revise NAME PHASE NOTE", Short: "Ask for another attempt at an artifact, or send the code back to apply",
		Example: "  specwatch revise add-csv-export design \"Stream the rows; do not buffer them\"\n" +
			"  specwatch revise add-csv-export apply \"export.go:42 Close the file\"",
		Args: cobra.MinimumNArgs(3), ValidArgsFunction: a.changeNames,
		RunE: a.acting(func(ctx context.Context, p *project.Project, args []string) (change.Result, error) {
			tick := phases.Ask{Label: phases.ID(args[1]).Box(approvals.Revise), Note: strings.Join(args[2:], " ")}
			return p.Act(ctx, args[0], phases.Request{Ticks: []phases.Ask{tick}})
		}),
	}
}

func (a *app) retry() *cobra.Command {
	return a.tick(approvals.Retry, "Run a failed phase again", "  specwatch retry add-csv-export apply")
}

func (a *app) stop() *cobra.Command {
	return a.tick(approvals.Stop, "End a running phase", "  specwatch stop add-csv-export apply")
}
