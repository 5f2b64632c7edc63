package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

func (a *app) answer() *cobra.Command {
	return &cobra.Command{
		Use: "answer NAME ID TEXT", Short: "Answer an agent's question, or the merge's",
		Long: "Answer a question that specwatch status lists. An agent's phase runs again once all of its questions\n" +
			"have an answer. A request for permission takes allow or deny.",
		Example: "  specwatch answer add-csv-export design-1 \"Use semicolons\"\n  specwatch answer add-csv-export permit-apply-1 deny",
		Args:    cobra.MinimumNArgs(3), ValidArgsFunction: a.changeNames,
		RunE: a.acting(func(ctx context.Context, p *project.Project, args []string) (change.Result, error) {
			text := strings.TrimSpace(strings.Join(args[2:], " "))
			if text == "" {
				return change.Result{}, usageError{errors.New("an answer needs some text")}
			}
			return p.Act(ctx, args[0], phases.AnswerRequest(args[1], text))
		}),
	}
}

func (a *app) withdraw() *cobra.Command {
	return a.tick(approvals.Withdraw, "Untick a phase's boxes, a waiver or an answer",
		"  specwatch withdraw add-csv-export design\n  specwatch withdraw add-csv-export fast-forward")
}

// questions lists the first that agents have open. Those of the merge are among the problems.
func (p *printer) questions(s *change.Status, most int) {
	asked := s.AgentsQuestions()
	for _, q := range asked[:min(len(asked), most)] {
		p.text(attention, "  question ", string(q.ID), ": ")
		p.line(plain, q.Text)
	}
	if more := len(asked) - most; more > 0 {
		p.line(faint, fmt.Sprintf("  and %d more", more))
	}
	if len(asked) > 0 {
		p.line(faint, "  Answer in approvals.md, or with specwatch answer ", string(s.Name), " ID TEXT.")
	}
}

func (p *printer) revisions(revisions query.Revisions) {
	if len(revisions.Notes) == 0 {
		p.line(plain, "There are no notes on ", string(revisions.Change), ".")
	}
	for _, note := range revisions.Notes {
		p.line(attention, note.Lines[0])
		for _, line := range note.Lines[1:] {
			p.line(diffStyle(strings.TrimPrefix(line, "  ")), line)
		}
	}
	if len(revisions.Edits) > 0 || revisions.Code != "" {
		p.line(strong, "\nChanged since the last notes:")
	}
	p.diffs(revisions.Edits)
	for line := range strings.Lines(revisions.Code) {
		p.line(diffStyle(line), strings.TrimSuffix(line, "\n"))
	}
}

// spendingText is "" where nothing has run.
func spendingText(s phases.Spending) string {
	duration := func(seconds float64) string {
		return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
	}
	var parts []string
	if s.Runs > 0 {
		parts = append(parts, count(s.Runs, "run")+" in "+duration(s.Seconds))
	}
	if s.Tokens > 0 {
		parts = append(parts, count(s.Tokens, "token"))
	}
	if s.Cost > 0 {
		parts = append(parts, fmt.Sprintf("$%.2f", s.Cost))
	}
	if s.CommandSeconds > 0 {
		parts = append(parts, duration(s.CommandSeconds)+" of commands")
	}
	return strings.Join(parts, ", ")
}
