package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
)

// validationVersion is that of the OpenSpec CLI's JSON, whose fields this has.
const validationVersion = "1.0"

type validated struct {
	*query.Validation
	Version string   `json:"version"`
	Root    treeRoot `json:"root"`
	// Report and ItemFindings are set for --report findings.
	Report       *findingsReport `json:"report,omitempty"`
	ItemFindings []query.Item    `json:"itemFindings,omitzero"`
}

type findingsReport struct {
	Kind          string `json:"kind"`
	Version       string `json:"version"`
	Scope         string `json:"scope"`
	ReturnedItems int    `json:"returnedItems"`
	TotalItems    int    `json:"totalItems"`
}

type reportKind string

const fullReport, onlyFindings reportKind = "full", "findings"

// keepFindings leaves out the items that have no issue.
func (v *validated) keepFindings(scope query.Scope) {
	v.Items = slices.DeleteFunc(v.Items, func(item query.Item) bool { return len(item.Issues) == 0 })
	v.ItemFindings = v.Items
	v.Report = &findingsReport{"validation-findings", validationVersion, scope.String(), len(v.Items), v.Summary.Totals.Items}
}

func (a *app) validate() *cobra.Command {
	var scope query.Scope
	var all bool
	var kind query.ItemType
	report := fullReport
	cmd := &cobra.Command{
		Use: "validate [NAME]", Short: "Check changes and specs, by the same merge as the archive",
		Example: "  specwatch validate add-csv-export\n  specwatch validate --all --strict",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: a.changeNames,
		RunE: inProject(a, func(ctx context.Context, p *project.Project, args []string) (validated, error) {
			scope.Name = arg(args, 0)
			scope.Changes, scope.Specs = scope.Changes || kind == query.ChangeItem, scope.Specs || kind == query.SpecItem
			switch {
			case (all || scope.Archived) && scope.Name != "":
				return validated{}, usageError{errors.New("give a name, or --all or --archived, not both")}
			case all || scope.Name == "" && !scope.Changes && !scope.Specs:
				scope.Changes, scope.Specs = true, true
			}
			began := time.Now()
			validation, err := judged(p.Validate(ctx, scope))
			result := validated{Validation: validation, Version: validationVersion, Root: a.rootOf(p)}
			if validation == nil {
				return result, err
			}
			for i := range result.Items {
				result.Items[i].DurationMs = time.Since(began).Milliseconds()
			}
			if report == onlyFindings {
				result.keepFindings(scope)
			}
			return result, err
		}, func(v validated) { a.out.validation(v.Validation) }),
	}
	cmd.Flags().BoolVar(&all, "all", false, "every change and spec, which is the default")
	cmd.Flags().BoolVar(&scope.Changes, "changes", false, "only the changes")
	cmd.Flags().BoolVar(&scope.Specs, "specs", false, "only the main specs")
	cmd.Flags().BoolVar(&scope.Archived, "archived", false, "only that the archived changes have no open task")
	cmd.Flags().BoolVar(&scope.Strict, "strict", false, "fail on warnings and open questions too")
	cmd.Flags().Var(oneOf(&report, fullReport, onlyFindings), "report", "with findings, list only what has an issue")
	cmd.Flags().Var(oneOf(&kind, query.ChangeItem, query.SpecItem), "type", "")
	cmd.Flags().Int("concurrency", 0, "")
	hide(cmd, "type", "concurrency")
	accept(cmd, "no-interactive")
	return a.takeStore(cmd)
}

func judged(v *query.Validation, err error) (*query.Validation, error) {
	if err == nil && v.Summary.Totals.Failed > 0 {
		err = errReported
	}
	return v, err
}

func (p *printer) validation(v *query.Validation) {
	for _, item := range v.Items {
		if item.Valid {
			p.text(good, "✓ ")
		} else {
			p.text(bad, "✗ ")
		}
		p.line(plain, string(item.Type), " ", item.ID)
		p.problems("  ", item.Problems)
	}
	p.line(strong, tallyOf(v))
}

func tallyOf(v *query.Validation) string {
	return fmt.Sprintf("%d valid, %d invalid", v.Summary.Totals.Passed, v.Summary.Totals.Failed)
}
