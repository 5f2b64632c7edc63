package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/openspec/merge"
	"specwatch/phases"
)

// answers is the --answer flag.
type answers struct{ merge.Answers }

func (answers) String() string { return "" }
func (answers) Type() string   { return "KIND=CHOICE" }

func answerFlag(cmd *cobra.Command) merge.Answers {
	given := merge.Answers{}
	cmd.Flags().Var(answers{given}, "answer", "answer all merge questions of a kind, or one by ID=CHOICE; can be repeated")
	return given
}

// interview asks, in a terminal, the open questions: all, or those of some kinds.
func (a *app) interview(ctx context.Context, p *project.Project, name string, given merge.Answers, kinds ...merge.Kind) error {
	for a.interactive() {
		preview, err := p.Preview(ctx, name, phases.Request{Answer: given.For})
		i := slices.IndexFunc(preview.Questions, func(q merge.Question) bool {
			return q.Answer == "" && (kinds == nil || slices.Contains(kinds, q.Kind))
		})
		if err != nil || i < 0 {
			return err
		}
		q := preview.Questions[i]
		a.out.line(attention, fmt.Sprintf("%s:%d: %s.", q.File, q.Line, q.Text))
		for n, choice := range q.Choices {
			a.out.line(plain, fmt.Sprintf("  %d) %s", n+1, choice))
		}
		typed := a.ask("Your answer (empty to stop): ")
		if n, err := strconv.Atoi(typed); err == nil && n >= 1 && n <= len(q.Choices) {
			typed = string(q.Choices[n-1])
		} else if typed == "" {
			return errDeclined
		}
		given[string(q.ID)] = merge.Choice(typed)
	}
	return nil
}
