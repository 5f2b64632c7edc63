package main

import (
	"context"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"specwatch/daemon/review"
	"specwatch/daemon/state"
)

func (a *app) ui() *cobra.Command {
	var all, noOpen, newToken bool
	cmd := &cobra.Command{
		Use: "ui", Short: "Review and approve changes in a browser",
		Long: "Review and approve changes in a browser. The page shows this project and the registered\n" +
			"ones. Its address stays the same, and whoever has it can approve.",
		Example: "  specwatch ui\n  specwatch ui --all --no-open\n  specwatch ui --new-token",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.started = true
			ctx, stop := untilInterrupted(cmd.Context())
			defer stop()
			user := state.CurrentUser()
			if newToken {
				if err := review.ChangeToken(ctx, user); err != nil {
					return err
				}
			}
			roots, place, err := a.reviewed(ctx, user)
			if err != nil {
				return err
			}
			server, err := review.NewServer(ctx, user)
			if err != nil {
				return err
			}
			address, err := review.Address(ctx, user, place)
			if all && err == nil {
				place = review.Place{}
				address, err = review.Address(ctx, user, place)
			}
			if err != nil {
				return err
			}
			a.printAddress(address)
			if !noOpen {
				go openInBrowser(ctx, user, place) //nolint:errcheck // the address is on the screen
			}
			return server.Serve(ctx, roots...)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "open the board of all projects")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the address")
	cmd.Flags().BoolVar(&newToken, "new-token", false, "change the address, so that the old one stops working")
	return cmd
}

func (a *app) printAddress(address string) {
	if a.json {
		encode(a, map[string]string{"url": address})
	} else {
		a.out.line(plain, "The review page is at ", address, "\nPress Ctrl+C to stop.")
	}
	a.out.Flush()
}

// reviewed is the project that -C picks, which the page then shows until ctx ends, or else the registered ones.
func (a *app) reviewed(ctx context.Context, user state.User) (roots []string, place review.Place, err error) {
	p, missing := a.project()
	if missing == nil {
		return []string{p.Root}, review.Place{Root: p.Root}, user.ShowOnPage(ctx, p.Root)
	}
	roots, err = user.RegisteredRoots()
	if len(roots) == 0 && err == nil {
		err = missing
	}
	return roots, place, err
}

func openInBrowser(ctx context.Context, user state.User, place review.Place) error {
	ticket, err := review.Ticket(ctx, user, place)
	if err != nil {
		return err
	}
	browser.Stdout = nil
	return browser.OpenURL(ticket)
}
