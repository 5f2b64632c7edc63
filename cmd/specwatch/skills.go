package main

import (
	"context"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/openspec/diag"
	"specwatch/resolver"
)

const noSkills = "No skills yet. To give agents your rules, add .agents/skills/NAME/SKILL.md."

func (a *app) skills() *cobra.Command {
	return &cobra.Command{
		Use: "skills", Short: "List the skills and conventions, and refresh " + resolver.RegistryFile,
		Example: "  specwatch skills\n  specwatch skills --json   # with each skill's compact rules",
		Args:    cobra.NoArgs,
		RunE: a.anywhere(func(p *project.Project) runner {
			return run(a, func(ctx context.Context, _ []string) (*resolver.Registry, error) {
				registry, _, err := p.RefreshSkills(ctx)
				return registry, err
			}, a.out.registry)
		}),
	}
}

// anywhere is for a command that needs no openspec/ tree.
func (a *app) anywhere(command func(*project.Project) runner) runner {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		p, err := a.place(nil)
		if err != nil {
			return err
		}
		return command(p)(cmd, args)
	}
}

func (p *printer) registry(r *resolver.Registry) {
	var rows [][]string
	for _, s := range r.Skills {
		rows = append(rows, []string{s.Name, count(len(s.Rules()), "rule"), count(resolver.Tokens(s.Rules()...), "token"), s.Path, diag.Shorten(s.Trigger, 50)})
	}
	if p.table(rows); len(rows) == 0 {
		p.line(plain, noSkills)
	}
	for _, c := range r.Conventions {
		p.line(plain, "convention: ", c.Path)
	}
	p.problems("", r.Problems)
}
