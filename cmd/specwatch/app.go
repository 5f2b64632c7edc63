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

	"specwatch/daemon/project"
	"specwatch/openspec/diag"
)

// app is what the commands share.
type app struct {
	dir     string
	json    bool
	started bool // the command line was right, and the command has begun
	out     *printer
	errs    *printer
	in      *bufio.Reader
	working *progress
}

func newApp() *app {
	working := new(progress)
	return &app{working: working, out: printerFor(os.Stdout, working), errs: printerFor(os.Stderr, working), in: bufio.NewReader(os.Stdin)}
}

type runner = func(*cobra.Command, []string) error

// run makes a command from an operation and the way to print its result for
// people. An operation that gives errReported has a result too.
func run[T any](a *app, operation func(args []string) (T, error), show func(T)) runner {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		stop := a.working.during(cmd.Name())
		result, err := operation(args)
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
func inProject[T any](a *app, operation func(p *project.Project, args []string) (T, error), show func(T)) runner {
	return run(a, func(args []string) (result T, err error) {
		p, err := a.project()
		if err != nil {
			return result, err
		}
		// In the project's own folder, a command that only reads must not bring files in.
		if !p.Store().InProject() {
			p.CatchUp(context.Background())
		}
		return operation(p, args)
	}, show)
}

// acting is inProject for an operation on a change. It runs the hooks that the operation calls for.
func (a *app) acting(operation func(p *project.Project, args []string) (project.Outcome, error)) runner {
	return run(a, func(args []string) (project.Outcome, error) {
		p, err := a.project()
		if err != nil {
			return project.Outcome{}, err
		}
		return p.Perform(context.Background(), func() (project.Outcome, error) { return operation(p, args) })
	}, a.out.outcome)
}

func (a *app) project() (*project.Project, error) {
	return a.heard(project.Find(a.dir, project.CurrentUser()))
}

// heard has a project tell what it does on the way, on stderr.
func (a *app) heard(p *project.Project, err error) (*project.Project, error) {
	if err != nil {
		return nil, err
	}
	var telling sync.Mutex
	p.OnNotice = func(o project.Outcome) {
		telling.Lock()
		defer telling.Unlock()
		for _, event := range o.Events {
			a.errs.line(plain, "specwatch: ", event)
		}
		a.errs.problems("", o.Warnings)
		a.errs.Flush()
	}
	p.OnRun = func(r *project.Run) {
		p.OnNotice(project.Outcome{Events: []string{"running the build and test commands; their output is in " + r.Log()}})
	}
	return p, nil
}

// place is the project for a command that can set one up: in the folder that
// is named, or else the one that -C picks, or else in that folder itself.
func (a *app) place(args []string) (*project.Project, error) {
	if len(args) == 0 {
		if p, err := a.project(); err == nil {
			return p, nil
		}
		return a.heard(project.At(a.dir, project.CurrentUser()))
	}
	dir := a.from(args[0])
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return a.heard(project.At(dir, project.CurrentUser()))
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
		encode(a, map[string]diag.Problems{"status": problems})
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
	p, err := a.project()
	if err == nil && len(args) == 0 {
		entries, _ := p.List() // there is nobody to tell while completing
		for _, e := range entries {
			names = append(names, string(e.Name))
		}
	} else if err == nil && strings.Contains(cmd.Use, "PHASE") {
		if status, err := p.Status(args[0]); err == nil {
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
