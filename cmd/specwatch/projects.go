package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"specwatch/daemon/query"
	"specwatch/daemon/state"
	"specwatch/openspec/diag"
)

type projectList struct {
	Running  bool               `json:"running"`
	Projects []query.Registered `json:"projects"`
}

func registered(ctx context.Context) (projectList, error) {
	user := state.CurrentUser()
	all, err := query.RegisteredProjects(ctx, user)
	return projectList{user.IsServed(), all}, err
}

const notServed = "Nothing is looking after them yet. Run specwatch service install, or specwatch run."

func (a *app) projects() *cobra.Command {
	return &cobra.Command{
		Use: "projects", Short: "List the registered projects",
		Example: "  specwatch projects",
		Args:    cobra.NoArgs,
		RunE: run(a, func(ctx context.Context, _ []string) (projectList, error) { return registered(ctx) }, func(l projectList) {
			var rows [][]string
			for _, p := range l.Projects {
				watching := "not watched"
				if p.Watching {
					watching = "watching"
				}
				rows = append(rows, []string{p.Root, watching, count(p.Changes, "change"), p.Problem})
			}
			if a.out.table(rows); len(rows) == 0 {
				a.out.line(plain, "No projects are registered. Run specwatch add DIR.")
			} else if !l.Running {
				a.out.line(attention, notServed)
			}
		}),
	}
}

type registration struct {
	Root    string `json:"root"`
	Changed bool   `json:"changed"`
}

func (a *app) add() *cobra.Command {
	var mode storeFlag
	cmd := &cobra.Command{
		Use: "add [DIR]", Short: "Register a project with the service, setting up openspec/ if it is missing",
		Example: "  specwatch add ~/src/shop",
		Args:    cobra.MaximumNArgs(1),
		RunE: run(a, func(ctx context.Context, args []string) (r registration, err error) {
			p, err := a.projectAt(a.from(arg(args, 0)))
			if len(args) == 0 {
				p, err = a.place(nil)
			}
			if err == nil {
				err = p.Adopt(ctx, state.StoreMode(mode))
			}
			if err == nil {
				r.Root = p.Root
				r.Changed, err = p.User.Register(ctx, p.Root)
			}
			return r, err
		}, func(r registration) {
			if a.out.line(plain, r.Root, " is registered."); !state.CurrentUser().IsServed() {
				a.out.line(attention, notServed)
			}
		}),
	}
	mode.addTo(cmd)
	return cmd
}

func (a *app) remove() *cobra.Command {
	return &cobra.Command{
		Use: "remove [DIR]", Short: "Take a project off the service's list; its files and history stay",
		Example: "  specwatch remove ~/src/shop",
		Args:    cobra.MaximumNArgs(1),
		RunE: run(a, func(ctx context.Context, args []string) (r registration, err error) {
			user := state.CurrentUser()
			// The folder may be gone, which is the usual reason for removing it.
			if r.Root, err = filepath.Abs(a.from(arg(args, 0))); err != nil {
				return r, err
			}
			if p, err := a.project(); err == nil && len(args) == 0 {
				r.Root = p.Root
			} else if p, err := user.ProjectAt(r.Root); err == nil {
				r.Root = p.Root
			}
			if r.Changed, err = user.Unregister(ctx, r.Root); err == nil && !r.Changed {
				err = diag.Error(diag.UnknownItem, 0, r.Root+" is not registered", "specwatch projects lists those that are.")
			}
			return r, err
		}, func(r registration) { a.out.line(plain, r.Root, " is no longer registered.") }),
	}
}
