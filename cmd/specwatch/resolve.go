package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/resolver"
)

func (a *app) resolve() *cobra.Command {
	var files []string
	var task string
	var explain bool
	cmd := &cobra.Command{
		Use: "resolve", Short: "Print the project's rules for some files and a task, ready to paste",
		Example: "  specwatch resolve --file app/Button.tsx\n  specwatch resolve --task \"Create a PR\" --explain",
		Args:    cobra.NoArgs,
		RunE: a.anywhere(func(p *project.Project) runner {
			return run(a, func(_ context.Context, _ []string) (resolver.Resolution, error) {
				here, err := p.User.ProjectAt(a.dir)
				if len(files) == 0 && task == "" {
					err = usageError{errors.New("give --file, --task or both")}
				}
				if err != nil {
					return resolver.Resolution{}, err
				}
				resolution, problems := p.Resolve(here.Root, files, task)
				if a.errs.problems("", problems); !explain {
					resolution.Reasons = nil
				}
				a.errs.Flush()
				return resolution, nil
			}, func(r resolver.Resolution) {
				a.out.text(plain, r.String())
				if explain && len(r.Reasons) == 0 {
					a.out.line(faint, noSkills)
				}
				for i, reason := range r.Reasons {
					if i == 0 && r.String() != "" {
						a.out.line(plain)
					}
					if reason.Taken {
						a.out.text(good, "taken ")
					} else {
						a.out.text(faint, "left  ")
					}
					a.out.line(plain, reason.Name, ": ", reason.Why)
				}
			})
		}),
	}
	cmd.Flags().StringArrayVar(&files, "file", nil, "a `FILE` that the work touches; can be repeated")
	cmd.Flags().StringVar(&task, "task", "", "what is to be done, as `TEXT`")
	cmd.Flags().BoolVar(&explain, "explain", false, "say why each skill was taken or left")
	return cmd
}
