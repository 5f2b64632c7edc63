package main

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
)

// app is what the commands share.
type app struct {
	dir  string
	json bool
	// store is the shared one to work in, where a command has been told of one.
	store   treeRoot
	command string
	started bool // the command line was right, and the command has begun
	out     *printer
	errs    *printer
	in      *bufio.Reader
	working *progress
	hearing sync.Mutex
}

func newApp() *app {
	working := new(progress)
	return &app{working: working, out: printerFor(os.Stdout, working), errs: printerFor(os.Stderr, working), in: bufio.NewReader(os.Stdin)}
}

type runner = func(*cobra.Command, []string) error

// run makes a command from an operation and the way to print its result for
// people. An operation that gives errReported has a result too.
func run[T any](a *app, operation func(ctx context.Context, args []string) (T, error), show func(T)) runner {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		ctx, stop := a.working.during(cmd.Context(), cmd.Name())
		result, err := operation(ctx, args)
		stop()
		switch {
		case err != nil && err != errReported: //nolint:errorlint // it is never wrapped
		case a.json:
			encode(a, result)
		default:
			show(result)
		}
		return err
	}
}

// inProject is run for an operation on the project that -C picks.
func inProject[T any](a *app, operation func(ctx context.Context, p *project.Project, args []string) (T, error), show func(T)) runner {
	return run(a, func(ctx context.Context, args []string) (result T, err error) {
		p, err := a.project()
		if err != nil {
			return result, err
		}
		// In the project's own folder, a command that only reads must not bring files in.
		if !p.StoreLocation().Current.IsInProject() {
			p.CatchUp(ctx)
		}
		return operation(ctx, p, args)
	}, show)
}

// acting is inProject for an operation that takes a step on a change.
func (a *app) acting(operation func(ctx context.Context, p *project.Project, args []string) (change.Result, error)) runner {
	return run(a, func(ctx context.Context, args []string) (change.Result, error) {
		p, err := a.project()
		if err != nil {
			return change.Result{}, err
		}
		return operation(ctx, p, args)
	}, a.out.outcome)
}

// project is the nearest one at or above the folder that -C picks.
func (a *app) project() (*project.Project, error) {
	user := state.CurrentUser()
	if a.store.StoreID != "" {
		found, err := user.ProjectIn(a.store.StoreID, a.dir)
		return project.New(found, a.hear), err
	}
	found, err := user.FindProject(a.dir)
	return project.New(found, a.hear), err
}

// projectAt is the project whose root is dir, whether or not it has been set up.
func (a *app) projectAt(dir string) (*project.Project, error) {
	found, err := state.CurrentUser().ProjectAt(dir)
	return project.New(found, a.hear), err
}

// hear tells on stderr what an operation does on the way.
func (a *app) hear(notice project.Notice) {
	a.hearing.Lock()
	defer a.hearing.Unlock()
	for _, event := range notice.Events {
		a.errs.line(plain, "specwatch: ", event)
	}
	a.errs.problems("", notice.Warnings)
	a.errs.Flush()
}

// place is the project for a command that can set one up: in the folder that
// is named, or else the one that -C picks, or else in that folder itself.
func (a *app) place(args []string) (*project.Project, error) {
	if len(args) == 0 {
		if p, err := a.project(); err == nil {
			return p, nil
		}
		// A new tree here would hide that store from the OpenSpec CLI.
		if id := state.CurrentUser().DefaultStore(); id != "" {
			fix := `To work on its changes here, write "store: ` + string(id) + `" in ` + openspec.ConfigFile + ". For a tree of this project's own, run specwatch init."
			return nil, diag.Error(diag.NoProject, 0, "this folder has no openspec/, and your default store is "+string(id), fix)
		}
		return a.projectAt(a.dir)
	}
	dir := a.from(args[0])
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return a.projectAt(dir)
}

// from reads a path as if the command had been started in -C's folder.
func (a *app) from(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.dir, path)
}

func encode[T any](a *app, document T) {
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(document) // a closed pipe is the reader's choice
}

func (a *app) fail(problems diag.Problems) {
	if a.json {
		encode(a, failureOf(a.command, problems))
		return
	}
	a.out.Flush()
	a.errs.problems("", problems)
	a.errs.Flush()
}

// interactive reports whether there is a person to ask.
func (a *app) interactive() bool {
	return !a.json && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

func (a *app) ask(prompt string) string {
	a.out.text(strong, prompt)
	a.out.Flush()
	answer, _ := a.in.ReadString('\n') // the end of input is no answer
	a.working.restart()
	return strings.TrimSpace(answer)
}

var errDeclined = diag.Error(diag.Declined, 0, "nothing was changed", "")

func (a *app) confirm(question string) error {
	if answer := strings.ToLower(a.ask(question + " [y/N] ")); answer != "y" && answer != "yes" {
		return errDeclined
	}
	return nil
}

// changeNames completes a change, and then its phases where the command takes them.
func (a *app) changeNames(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	ctx := cmd.Context()
	p, err := a.project()
	if err == nil && len(args) == 0 {
		entries, _ := p.List(ctx) // there is nobody to tell while completing
		for _, e := range entries {
			names = append(names, string(e.Name))
		}
	} else if err == nil && strings.Contains(cmd.Use, "PHASE") {
		if status, err := p.Status(ctx, args[0]); err == nil {
			for _, phase := range status.Phases {
				names = append(names, string(phase.ID))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// arg is an optional argument.
func arg(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
