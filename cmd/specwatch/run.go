package main

import (
	"context"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"specwatch/daemon"
	"specwatch/daemon/review"
	"specwatch/daemon/service"
	"specwatch/daemon/state"
	"specwatch/openspec"
)

func (a *app) serve() *cobra.Command {
	var d daemon.Daemon
	var managed bool
	cmd := &cobra.Command{
		Use: "run", Short: "Run the daemon for all registered projects, in the foreground",
		Long:    "Run the daemon for all registered projects, in the foreground. This is what the\nservice runs. It serves the review page too, and logs JSON unless it is in a terminal.",
		Example: "  specwatch add ~/src/shop && specwatch run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := d.Agent.Check(); err != nil {
				return err
			}
			a.started = true
			user := state.CurrentUser()
			if managed {
				d.Log = daemon.Logger(io.MultiWriter(service.Log{User: user}, os.Stdout))
				return service.Run(func(ctx context.Context) error { return serveWithPage(ctx, &d, user) }, func(err error) { d.Log.Fatal().Msg(err.Error()) })
			}
			if d.Log = daemon.Logger(os.Stdout); !a.json && term.IsTerminal(int(os.Stdout.Fd())) {
				d.Log = daemon.Logger(daemon.Readable(os.Stdout, a.out.styles != nil, true))
			}
			ctx, stop := untilInterrupted(cmd.Context())
			defer stop()
			return serveWithPage(ctx, &d, user)
		},
	}
	daemonFlags(cmd, &d)
	cmd.Flags().BoolVar(&managed, "service", false, "answer to the service manager, and keep the service's log")
	cmd.Flags().Lookup("service").Hidden = true
	return cmd
}

// serveWithPage runs the daemon, and beside it the review page. The daemon goes on if the page cannot be served.
func serveWithPage(ctx context.Context, d *daemon.Daemon, user state.User) error {
	ctx, stop := context.WithCancel(ctx)
	var page sync.WaitGroup
	defer page.Wait()
	defer stop()
	d.OpenChange = func(root string, name openspec.Name) {
		if err := openInBrowser(ctx, user, review.Place{Root: root, Change: name}); err != nil {
			d.Log.Warn().Msg("cannot open a browser: " + err.Error())
		}
	}
	page.Go(func() {
		server, err := review.NewServer(ctx, user)
		if err == nil {
			err = server.Serve(ctx)
		}
		if err != nil && ctx.Err() == nil {
			d.Log.Warn().Msg("the review page is not served: " + err.Error())
		}
	})
	return d.Serve(ctx, user)
}
