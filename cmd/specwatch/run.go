package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"specwatch/daemon"
	"specwatch/daemon/service"
	"specwatch/daemon/state"
)

func (a *app) serve() *cobra.Command {
	var d daemon.Daemon
	var managed bool
	cmd := &cobra.Command{
		Use: "run", Short: "Run the daemon for all registered projects, in the foreground",
		Long:    "Run the daemon for all registered projects, in the foreground. This is what the\nservice runs. It logs JSON unless it is in a terminal.",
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
				return service.Run(func(ctx context.Context) error { return d.Serve(ctx, user) }, func(err error) { d.Log.Fatal().Msg(err.Error()) })
			}
			if d.Log = daemon.Logger(os.Stdout); !a.json && term.IsTerminal(int(os.Stdout.Fd())) {
				d.Log = daemon.Logger(daemon.Readable(os.Stdout, a.out.styles != nil, true))
			}
			ctx, stop := untilInterrupted(cmd.Context())
			defer stop()
			return d.Serve(ctx, user)
		},
	}
	daemonFlags(cmd, &d)
	cmd.Flags().BoolVar(&managed, "service", false, "answer to the service manager, and keep the service's log")
	cmd.Flags().Lookup("service").Hidden = true
	return cmd
}
