package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
)

func (a *app) trace() *cobra.Command {
	var runsFirst bool
	cmd := &cobra.Command{
		Use: "trace [DOMAIN]", Short: "Show which test proves each scenario of the main specs",
		Long: "Show, for each scenario of the main specs, the tests that proved it when its change was\n" +
			"archived, and whether that still holds. With --run, the exit status is 1 if a test\n" +
			"that proved a scenario fails or is gone.",
		Example: "  specwatch trace\n  specwatch trace reports --run",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&runsFirst, "run", false, "run the build and test commands first")
	cmd.RunE = inProject(a, func(ctx context.Context, p *project.Project, args []string) (query.Trace, error) {
		if !runsFirst {
			return p.Trace(ctx, arg(args, 0))
		}
		ctx, stop := untilInterrupted(ctx)
		defer stop()
		trace, err := p.RunAndTrace(ctx, arg(args, 0))
		if err == nil && trace.HasLostProof() {
			err = errReported
		}
		return trace, err
	}, a.out.trace)
	return cmd
}

var standingLooks = map[query.Standing]struct {
	sign, words string
	style       style
}{
	query.Proven:   {"✓", "proven", good},
	query.Read:     {"~", "checked by reading", accent},
	query.Edited:   {"!", "edited since its proof", attention},
	query.Gone:     {"✗", "its test is gone", bad},
	query.Failing:  {"✗", "its test is failing", bad},
	query.Unproven: {"·", "never proven", faint},
}

func (p *printer) trace(trace query.Trace) {
	var all query.TracedDomain
	for _, domain := range trace.Domains {
		all.Scenarios = append(all.Scenarios, domain.Scenarios...)
		p.text(strong, string(domain.Domain), "  ")
		p.coverageBar(domain)
		p.line(plain, fmt.Sprintf("%d of %d proven", domain.Count(query.Proven), len(domain.Scenarios)))
		for i, s := range domain.Scenarios {
			if i == 0 || s.Requirement != domain.Scenarios[i-1].Requirement {
				p.line(plain, "  ", s.Requirement)
			}
			p.tracedScenario(s)
		}
	}
	var counts []string
	for _, standing := range query.Standings {
		if n := all.Count(standing); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", standing))
		}
	}
	p.line(plain, "\n", strings.Join(append([]string{count(len(all.Scenarios), "scenario")}, counts...), ", "), ".")
	p.traceRun(trace.Run)
}

// coverageBar is drawn only in a terminal.
func (p *printer) coverageBar(domain query.TracedDomain) {
	const width = 20
	if !p.isTerminal || len(domain.Scenarios) == 0 {
		return
	}
	drawn := 0
	for i, standing := range query.Standings {
		upTo := width * domain.Count(query.Standings[:i+1]...) / len(domain.Scenarios)
		block := "▒"
		switch standing {
		case query.Proven:
			block = "█"
		case query.Unproven:
			block = "░"
		default:
		}
		p.text(standingLooks[standing].style, strings.Repeat(block, upTo-drawn))
		drawn = upTo
	}
	p.text(plain, " ")
}

func (p *printer) tracedScenario(s query.TracedScenario) {
	look := standingLooks[s.State]
	says := look.words
	switch {
	case s.Why != "":
		says += ": " + s.Why
	case s.State == query.Proven && !s.IsChecked:
		says += ", says its report, by " + strings.Join(s.Tests, ", ")
	case slices.Contains([]query.Standing{query.Proven, query.Edited}, s.State):
		says += " by " + strings.Join(s.Tests, ", ")
	}
	p.text(look.style, "    ", look.sign, " ")
	p.text(plain, s.Scenario, "  ")
	p.line(faint, says)
}

func (p *printer) traceRun(run *query.TraceRun) {
	if run == nil {
		p.line(faint, "This is as of each change's archive. specwatch trace --run runs the tests.")
		return
	}
	p.line(faint, "The commands ran at ", run.At.Local().Format(time.DateTime), ", with ", count(run.Tests, "test"), "; log: ", run.Log)
	if run.Failure != "" {
		p.line(bad, run.Failure)
	}
	for _, note := range run.Notes {
		p.line(attention, "Test results: ", note, ".")
	}
}
