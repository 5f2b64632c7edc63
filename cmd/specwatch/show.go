package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/query"
	"specwatch/openspec/diag"
)

type shown struct {
	query.Shown
	Root treeRoot `json:"root"`
}

// specFilter narrows the JSON of a spec.
type specFilter struct {
	// only counts from 1, and is 0 for all.
	only             int
	withoutScenarios bool
}

func (f specFilter) apply(spec *query.ShownSpec) error {
	if f.only < 0 || f.only > len(spec.Requirements) {
		return diag.Error(diag.UnknownItem, 0, fmt.Sprintf("there is no requirement %d; the spec has %d", f.only, len(spec.Requirements)), "")
	}
	if f.only > 0 {
		spec.Requirements, spec.RequirementCount = spec.Requirements[f.only-1:f.only], 1
	}
	for i := range spec.Requirements {
		if f.withoutScenarios {
			spec.Requirements[i].Scenarios = []query.Scenario{}
		}
	}
	return nil
}

func (a *app) show() *cobra.Command {
	var kind query.ItemType
	var filter specFilter
	var withDiff bool
	cmd := &cobra.Command{
		Use: "show NAME", Short: "Print a change, a main spec or an archived change",
		Example: "  specwatch show add-csv-export\n  specwatch show reports --type spec",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.changeNames,
		RunE: inProject(a, func(ctx context.Context, p *project.Project, args []string) (shown, error) {
			found, err := p.Show(ctx, args[0], kind)
			if err == nil && found.ShownSpec != nil {
				err = filter.apply(found.ShownSpec)
			}
			return shown{found, a.rootOf(p)}, err
		}, func(s shown) { a.out.shown(s.Shown, withDiff) }),
	}
	cmd.Flags().Var(oneOf(&kind, query.ChangeItem, query.SpecItem), "type", "which is meant, where both have the name")
	cmd.Flags().BoolVar(&withDiff, "diff", false, "also show what the merge does to each requirement that is modified")
	cmd.Flags().IntVarP(&filter.only, "requirement", "r", 0, "")
	cmd.Flags().BoolVar(&filter.withoutScenarios, "requirements", false, "")
	cmd.Flags().BoolVar(&filter.withoutScenarios, "no-scenarios", false, "")
	hide(cmd, "requirement", "requirements", "no-scenarios")
	accept(cmd, "no-interactive", "deltas-only", "requirements-only")
	return a.takeStore(cmd)
}

func (p *printer) shown(s query.Shown, withDiff bool) {
	for _, file := range s.Files {
		if s.Type != query.SpecItem {
			p.line(accent, "==> ", file.Path)
		}
		p.line(plain, strings.TrimRight(file.Text, "\r\n"), "\n")
	}
	if !withDiff || s.ShownChange == nil {
		return
	}
	for _, operation := range s.Deltas {
		if operation.Diff != "" {
			p.line(accent, "==> ", string(operation.Spec), ": ", operation.Requirement.Name)
			p.line(plain, operation.Diff, "\n")
		}
	}
}
