package main

import (
	"context"
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"specwatch/daemon"
	"specwatch/daemon/service"
	"specwatch/daemon/state"
)

type serviceState struct {
	State    service.State `json:"state"`
	Projects int           `json:"projects"`
	// ThisCopy is set where the service runs the program that was asked.
	ThisCopy bool `json:"thisCopy"`
}

func (a *app) service() *cobra.Command {
	var options service.Options
	cmd := &cobra.Command{
		Use: "service", Short: "Install and control the background service",
		Example: "  specwatch service install\n  sudo specwatch service install --system --user ana",
		Args:    cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().BoolVar(&options.System, "system", false, "the system service, which starts at boot; needs --user")
	cmd.PersistentFlags().StringVar(&options.Account, "user", "", "the `NAME` of the user that the system service runs as")
	for _, action := range []struct {
		name, short string
		do          func(*service.Service) error
	}{
		{"install", "Install the service and start it, now and at each login", a.install},
		{"uninstall", "Stop the service and remove it", (*service.Service).Uninstall},
		{"start", "Start the service", (*service.Service).Start},
		{"stop", "Stop the service until it is started, or until the next login", (*service.Service).Stop},
		{"restart", "Stop the service and start it", (*service.Service).Restart},
		{"status", "Say whether the service is installed and running", func(*service.Service) error { return nil }},
	} {
		cmd.AddCommand(&cobra.Command{
			Use: action.name, Short: action.short, Example: "  specwatch service " + action.name, Args: cobra.NoArgs,
			RunE: run(a, func(context.Context, []string) (serviceState, error) {
				s, err := service.For(state.CurrentUser(), options)
				if err == nil {
					err = action.do(s)
				}
				if err != nil {
					return serviceState{}, err
				}
				state, err := s.State()
				roots, _ := s.Owner.RegisteredRoots() // the service's log says why it cannot be read
				return serviceState{state, len(roots), s.RunsThisCopy()}, err
			}, func(s serviceState) {
				a.out.line(plain, "The service is ", string(s.State), ", with ", count(s.Projects, "registered project"), ".")
				if s.State == service.Running && s.Projects == 0 {
					a.out.line(plain, "Register one with specwatch add DIR.")
				}
			}),
		})
	}
	cmd.AddCommand(a.serviceLogs(&options))
	return cmd
}

func (a *app) install(s *service.Service) error {
	if runtime.GOOS == "windows" && a.interactive() {
		a.out.text(strong, "Password of ", s.Account, ": ")
		a.out.Flush()
		password, err := term.ReadPassword(int(os.Stdin.Fd()))
		if a.out.line(plain); err != nil {
			return err
		}
		s.Password = string(password)
	}
	return s.Install()
}

func (a *app) serviceLogs(options *service.Options) *cobra.Command {
	var newest int
	var follow bool
	cmd := &cobra.Command{
		Use: "logs", Short: "Print the service's log", Example: "  specwatch service logs -f", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.started = true
			s, err := service.For(state.CurrentUser(), *options)
			if err != nil {
				return err
			}
			var out io.Writer = os.Stdout
			if !a.json {
				out = daemon.Readable(out, a.out.styles != nil, true)
			}
			return s.Logs(cmd.Context(), out, newest, follow)
		},
	}
	cmd.Flags().IntVarP(&newest, "lines", "n", 100, "show this many entries; 0 for all")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing new entries")
	return cmd
}
