package main

import (
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/state"
	"specwatch/openspec/diag"
)

type trusted struct {
	Trusted []state.Grant `json:"trusted"`
}

func (a *app) trust() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "trust", Short: "Allow this project's commands, gate settings and agent settings",
		Long: "Allow the settings in openspec/config.yaml that run a command or remove a gate,\nand those of its settings for agents that can run commands.\n" +
			"They take effect only on this machine, and need trust again when they change.",
		Example: "  specwatch trust\n  specwatch trust --yes",
		Args:    cobra.NoArgs,
		RunE: inProject(a, func(ctx context.Context, p *project.Project, _ []string) (trusted, error) {
			policy, err := p.Policy(ctx)
			all, pending := policy.Asked, policy.Pending
			if err != nil {
				return trusted{}, err
			}
			for _, g := range all {
				if !a.json {
					a.out.line(attentionIf(slices.Contains(pending, g)), string(g.Setting), ": ", describeGrant(g))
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
				err = p.Trust(ctx, all)
			}
			return trusted{change.NotNil(all)}, err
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

func attentionIf(isPending bool) style {
	if isPending {
		return attention
	}
	return plain
}

func describeGrant(g state.Grant) string {
	if g.Value == "" {
		return "removed"
	}
	return strconv.Quote(g.Value) // quoting shows any character that a terminal would hide
}
