package main

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/mcp"
	"specwatch/daemon/mergetool"
	"specwatch/daemon/state"
	"specwatch/openspec"
)

type setUp struct {
	Root      string        `json:"root"`
	Files     string        `json:"files"`
	Written   []string      `json:"written"`
	Untrusted []state.Grant `json:"untrusted"`
}

func (a *app) init() *cobra.Command {
	var mode storeFlag
	var tools toolsFlag
	var forGit bool
	cmd := &cobra.Command{
		Use: "init [DIR]", Short: "Set up openspec/ in a project, overwriting nothing",
		Example: "  specwatch init\n  specwatch init --tool claude --git",
		Args:    cobra.MaximumNArgs(1),
		RunE: run(a, func(ctx context.Context, args []string) (setUp, error) {
			p, err := a.projectAt(a.dir)
			if len(args) > 0 {
				p, err = a.place(args)
			}
			if err == nil {
				err = p.ChooseStore(state.StoreMode(mode))
			}
			var forTools []string
			if err == nil {
				forTools, err = mcp.SetUp(p.Root, tools...)
			}
			var attributes []string
			if err == nil && forGit {
				attributes, err = mergetool.Register(ctx, p.Root)
			}
			if err != nil {
				return setUp{}, err
			}
			written, err := p.Init(ctx)
			written = slices.Concat(written, forTools, attributes)
			policy, _ := p.Policy(ctx) // status reports a faulty config
			files := filepath.Join(p.Paths().Files, openspec.Dir)
			// Settings for an agent matter only once specwatch is to start that agent, and it says so then.
			pending := slices.DeleteFunc(policy.Pending, func(g state.Grant) bool { return g.IsForAgent })
			return setUp{p.Root, files, change.NotNil(written), change.NotNil(pending)}, err
		}, func(s setUp) {
			for _, file := range s.Written {
				a.out.line(plain, "Wrote ", file)
			}
			for _, g := range s.Untrusted {
				a.out.line(attention, string(g.Setting), " (", g.Value, ") takes effect once you run specwatch trust.")
			}
			a.out.line(plain, s.Root, " is set up. Run specwatch watch, and save a proposal in ", filepath.Join(s.Files, "inbox"), ".")
		}),
	}
	mode.addTo(cmd)
	cmd.Flags().BoolVar(&forGit, "git", false, "have git merge approvals and specs by their structure, in this clone")
	return tools.on(cmd)
}
