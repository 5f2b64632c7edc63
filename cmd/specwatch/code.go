package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/phases"
)

type workspacePath struct {
	Workspace string `json:"workspace"`
}

func (a *app) workspace() *cobra.Command {
	return &cobra.Command{
		Use: "workspace NAME", Short: "Print the folder that has a change's code",
		Long:    "Print the folder that has a change's code until it lands. What you edit there is the change's code too.",
		Example: "  cd \"$(specwatch workspace add-csv-export)\"",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.changeNames,
		RunE: inProject(a, func(ctx context.Context, p *project.Project, args []string) (workspacePath, error) {
			path, err := p.Workspace(ctx, args[0])
			return workspacePath{path}, err
		}, func(w workspacePath) { a.out.line(plain, w.Workspace) }),
	}
}

func (a *app) land() *cobra.Command {
	return &cobra.Command{
		Use: "land NAME", Short: "Put a change's code into your folder, without the archive",
		Long: "Merge a change's code with your folder, test the result, and write it there, as for a pull request.\n" +
			"The change stays active, and further work on it happens in your folder.",
		Example: "  specwatch diff add-csv-export --code\n  specwatch land add-csv-export",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.changeNames,
		RunE: a.acting(func(ctx context.Context, p *project.Project, args []string) (change.Result, error) {
			ctx, stop := untilInterrupted(ctx)
			defer stop()
			return p.Land(ctx, args[0])
		}),
	}
}

func (a *app) drop() *cobra.Command {
	return &cobra.Command{
		Use: "drop NAME", Short: "Give up a change, and remove its folder and its workspace",
		Long: "Give up a change. Its runs are stopped, and its folder and its workspace are committed and removed.\n" +
			"Code that is in your own folder stays there.",
		Example: "  specwatch drop add-csv-export\n  specwatch restore add-csv-export",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.changeNames,
		RunE: a.acting(func(ctx context.Context, p *project.Project, args []string) (change.Result, error) {
			return p.Drop(ctx, args[0])
		}),
	}
}

func (a *app) waive() *cobra.Command {
	return &cobra.Command{
		Use: "waive NAME ID NOTE", Short: "Let a finding pass, with the reason on the record",
		Example: "  specwatch waive add-csv-export old-failure \"TestUpload needs the network\"",
		Args:    cobra.MinimumNArgs(3), ValidArgsFunction: a.changeNames,
		RunE: a.acting(func(ctx context.Context, p *project.Project, args []string) (change.Result, error) {
			ask := phases.Ask{Label: phases.FindingID(args[1]).Box(), Note: strings.Join(args[2:], " ")}
			if strings.TrimSpace(ask.Note) == "" {
				return change.Result{}, usageError{errors.New("a waiver needs a note that says why")}
			}
			return p.Act(ctx, args[0], phases.Request{Ticks: []phases.Ask{ask}})
		}),
	}
}

// code lists the first files of a change's code.
func (p *printer) code(code change.CodeStatus, most int) {
	switch {
	case code.IsMissing:
		p.line(plain, "  Code, which this clone does not have yet:")
	case code.Workspace != "":
		p.line(plain, "  Code, in ", code.Workspace, ":")
	case len(code.Files) > 0:
		p.line(plain, "  Code, in your folder:")
	}
	for _, file := range code.Files[:min(len(code.Files), most)] {
		p.line(faint, "    ", file.Line)
	}
	if more := len(code.Files) - most; more > 0 {
		p.line(faint, fmt.Sprintf("    and %d more", more))
	}
	if code.Workspace != "" && len(code.Files) == 0 {
		p.line(faint, "    none yet")
	}
}

func (p *printer) patch(patch query.Patch) {
	// A patch that goes to a file or a program has to stay exact.
	if !p.isTerminal {
		_, _ = p.WriteString(patch.Diff) // Flush would report it
		return
	}
	for line := range strings.Lines(patch.Diff) {
		p.line(diffStyle(line), strings.TrimSuffix(line, "\n"))
	}
}
