package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"specwatch/daemon"
	"specwatch/daemon/state"
)

func (a *app) watch() *cobra.Command {
	var d daemon.Daemon
	var mode storeFlag
	cmd := &cobra.Command{
		Use: "watch [DIR]", Short: "Run the daemon for one project, in the foreground",
		Long:    "Run the daemon for one project, in the foreground. It sets up openspec/ if that is\nmissing. With --json, it logs one JSON object a line.",
		Example: "  specwatch watch\n  specwatch watch ~/src/shop --agent claude",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := d.Agent.Check(); err != nil {
				return err
			}
			a.started = true
			p, err := a.place(args)
			if err == nil {
				err = p.Adopt(cmd.Context(), state.StoreMode(mode))
			}
			if err != nil {
				return err
			}
			if d.Log = daemon.Logger(daemon.Readable(os.Stdout, a.out.styles != nil, false)); a.json {
				d.Log = daemon.Logger(os.Stdout)
			}
			ctx, stop := untilInterrupted(cmd.Context())
			defer stop()
			return d.Watch(ctx, p.Project)
		},
	}
	daemonFlags(cmd, &d)
	mode.addTo(cmd)
	return cmd
}

func daemonFlags(cmd *cobra.Command, d *daemon.Daemon) {
	cmd.Flags().StringVar((*string)(&d.Agent.Name), "agent", "", "hand each phase to this `AGENT`: "+state.PresetNames()+" or none")
	cmd.Flags().StringVar(&d.Agent.Command, "agent-command", "", "hand each phase to this shell `COMMAND`, with the prompt on stdin")
	cmd.Flags().StringVar(&d.Agent.ACP, "agent-acp", "", "hand each phase to this shell `COMMAND`, which speaks the Agent Client Protocol")
	cmd.Flags().StringVar(&d.Agent.Model, "model", "", "the agent's `MODEL`")
	cmd.Flags().BoolVar(&d.Poll, "poll", false, "look for edits twice a second, where notifications do not work")
}

// storeFlag is --store.
type storeFlag state.StoreMode

func (f *storeFlag) String() string { return string(*f) }
func (f *storeFlag) Type() string   { return "MODE" }

func (f *storeFlag) Set(text string) error {
	*f = storeFlag(text)
	return state.StoreMode(text).Check()
}

func (f *storeFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(f, "store", "keep the artifacts in openspec, hybrid, engram or none, from now on")
}

// untilInterrupted ends at the first signal, and lets a second one kill the process.
func untilInterrupted(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
