package main

import (
	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"specwatch/daemon/review"
	"specwatch/daemon/state"
)

func (a *app) ui() *cobra.Command {
	var all, noOpen bool
	cmd := &cobra.Command{
		Use: "ui", Short: "Review and approve changes in a browser",
		Long:    "Review and approve changes in a browser. Outside a project, it shows all the\nregistered ones. Whoever has the printed address can approve.",
		Example: "  specwatch ui\n  specwatch ui --all --no-open",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.started = true
			roots, err := a.reviewed(all)
			if err != nil {
				return err
			}
			server, err := review.Listen(state.CurrentUser(), roots)
			if err != nil {
				return err
			}
			ctx, stop := untilInterrupted(cmd.Context())
			defer stop()
			if a.json {
				encode(a, map[string]string{"url": server.Address()})
			} else {
				a.out.line(plain, "The review page is at ", server.Address(), "\nPress Ctrl+C to stop.")
			}
			if a.out.Flush(); !noOpen {
				browser.Stdout = nil
				go browser.OpenURL(server.Ticket()) //nolint:errcheck // the address is on the screen
			}
			return server.Serve(ctx)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "show every registered project")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the address")
	return cmd
}

// reviewed is the project that -C picks, or else the registered ones.
func (a *app) reviewed(all bool) ([]string, error) {
	p, missing := a.project()
	if missing == nil && !all {
		return []string{p.Root}, nil
	}
	roots, err := state.CurrentUser().RegisteredRoots()
	if len(roots) > 0 || err != nil {
		return roots, err
	} else if missing != nil {
		return nil, missing
	}
	return []string{p.Root}, nil
}
