package main

import (
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/openspec/diag"
)

type trusted struct {
	Trusted []project.Grant `json:"trusted"`
}

func (a *app) trust() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "trust", Short: "Allow the commands and gate settings in this project's config",
		Long:    "Allow the settings in openspec/config.yaml that run a command or remove a gate.\nThey take effect only on this machine, and need trust again when they change.",
		Example: "  specwatch trust\n  specwatch trust --yes",
		Args:    cobra.NoArgs,
		RunE: inProject(a, func(p *project.Project, _ []string) (trusted, error) {
			all, pending, err := p.Grants()
			if err != nil {
				return trusted{}, err
			}
			for _, g := range all {
				if !a.json {
					// Quoting shows any character that a terminal would hide.
					a.out.line(map[bool]style{true: attention}[slices.Contains(pending, g)], g.Setting, ": ", strconv.Quote(g.Value))
				}
			}
			switch {
			case yes || len(pending) == 0:
			case a.interactive():
				err = a.confirm("Allow these, with your rights, in " + p.Root + "?")
			default:
				err = diag.Error(diag.NotConfirmed, 0, "there is no terminal to ask in", "Read the settings, then run specwatch trust --yes.")
			}
			if err == nil {
				err = p.Trust(all)
			}
			return trusted{all}, err
		}, func(t trusted) {
			if len(t.Trusted) == 0 {
				a.out.line(plain, "The config has nothing that needs trust.")
			} else {
				a.out.line(good, "Trusted, until one of them changes.")
			}
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}
