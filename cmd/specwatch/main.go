// Command specwatch takes changes from proposal to archive. This package is
// only flags and printing; the operations are in daemon/project.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"specwatch/openspec/diag"
)

// Exit statuses.
const (
	exitDone = iota
	exitRefused
	exitUsage
)

func main() {
	os.Exit(execute(os.Args[1:]))
}

// paceCollector is the one place that tunes the garbage collector.
func paceCollector(command string) {
	limit := int64(160 << 20) // past this, it collects sooner
	switch command {
	case "archive", "land", "trace":
		debug.SetGCPercent(800)
		limit = 72 << 20 // they may read a test run of any size
	case "watch", "run":
		debug.SetGCPercent(50) // the daemon runs for months, so memory counts for more than time
	case "ui", "mcp":
		debug.SetGCPercent(800) // little outlives a request
		limit = 96 << 20
	default:
		debug.SetGCPercent(800) // most commands are over before a collection would pay
	}
	debug.SetMemoryLimit(limit)
}

// errReported ends a command that has printed its own result, with exit status 1.
var errReported = errors.New("reported")

// usageError is a mistake in the command line that only the command can see.
type usageError struct{ error }

func execute(args []string) int {
	a := newApp()
	defer a.out.Flush()
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if err == nil {
		return exitDone
	}
	a.command = cmd.Name()
	if errors.Is(err, errReported) {
		return exitRefused
	}
	if _, wrong := errors.AsType[usageError](err); wrong || !a.started {
		a.json = a.json || slices.Contains(args, "--json")
		a.fail(diag.Problems{diag.Error(diag.Usage, 0, usageMessage(cmd, err), fmt.Sprintf("Run %s --help.", cmd.CommandPath()))})
		return exitUsage
	}
	a.fail(diag.ProblemsOf(err))
	return exitRefused
}

// usageMessage says in place of cobra's count of arguments which ones a command takes.
func usageMessage(cmd *cobra.Command, err error) string {
	if strings.Contains(err.Error(), "arg(s)") {
		return "the form of this command is: " + strings.TrimSuffix(cmd.UseLine(), " [flags]")
	}
	return err.Error()
}

func (a *app) root() *cobra.Command {
	var isPlain bool
	root := &cobra.Command{
		Use:   "specwatch",
		Short: "Have coding agents take changes from an idea to code, as you tick boxes",
		Long: "Drop an idea or a proposal into openspec/inbox/, and tick the boxes in its approvals.md.\n" +
			"You or a coding agent write the plan and the code. specwatch runs your tests, keeps\n" +
			"every version as a git commit, and at the end lands the code and updates your specs.",
		Example: "  specwatch watch\n  specwatch status\n  specwatch approve add-csv-export proposal",
		Version: version(),

		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			paceCollector(cmd.Name())
			if isPlain {
				a.out.styles, a.errs.styles = nil, nil
			}
		},
	}
	root.PersistentFlags().BoolVar(&isPlain, "no-color", false, "print no colours")
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "work on the project at or above `DIR`")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON document")
	root.SetUsageFunc(withPlainSwitches(root.UsageFunc()))
	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Start:", []*cobra.Command{a.watch(), a.init(), a.new(), a.resume()}},
		{"Look:", []*cobra.Command{a.status(), a.ui(), a.workspace(), a.list(), a.show(), a.validate(), a.audit(), a.trace()}},
		{"Decide:", []*cobra.Command{
			a.approve(), a.revise(), a.answer(), a.withdraw(), a.skip(), a.retry(), a.stop(), a.waive(),
			a.land(), a.archive(), a.drop(), a.rebase(), a.trust(),
		}},
		{"Agents:", []*cobra.Command{a.skills(), a.resolve(), a.prompt(), a.mcp()}},
		{"History:", []*cobra.Command{a.log(), a.diff(), a.restore(), a.unarchive(), a.reapply(), a.blame()}},
		{"Teams:", []*cobra.Command{a.check(), a.mergetool()}},
		{"Many projects:", []*cobra.Command{a.add(), a.remove(), a.projects(), a.serve(), a.service()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(a.doctor(), a.version(), a.man())
	return root
}

// withPlainSwitches has the help list a switch as --json. pflag writes --json[=true|false] for a value that it knows as one.
func withPlainSwitches(usage func(*cobra.Command) error) func(*cobra.Command) error {
	return func(cmd *cobra.Command) error {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { flag.Value = struct{ pflag.Value }{flag.Value} })
		return usage(cmd)
	}
}
