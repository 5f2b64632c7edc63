package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"specwatch/daemon/change"
	"specwatch/daemon/query"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

type oneChange struct {
	Change string `json:"change" jsonschema:"the change's name"`
}

type anyChange struct {
	Change string `json:"change,omitempty" jsonschema:"the change's name; leave out for all"`
}

func status(ctx context.Context, p call, in anyChange) (string, error) {
	if in.Change != "" {
		s, err := p.Status(ctx, in.Change)
		if err != nil {
			return "", err
		}
		return describe(s), nil
	}
	overview, err := p.Overview(ctx)
	var lines []string
	for _, s := range overview.Changes {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", s.Name, s.Current(), s.Next))
	}
	return strings.TrimSpace(cmp.Or(few(lines, 30), "No active changes.") + "\n" + findings(overview.Problems)), err
}

func startChange(ctx context.Context, p call, in struct {
	Name string `json:"name" jsonschema:"a few words, such as add-csv-export"`
	Idea string `json:"idea" jsonschema:"what the person wants, in their words"`
	Fix  bool   `json:"fix,omitempty" jsonschema:"take the short path, for a small fix: one artifact and two approvals"`
},
) (string, error) {
	outcome, err := p.New(ctx, change.Beginning{Title: in.Name, Idea: in.Idea, IsFix: in.Fix})
	if err != nil {
		return "", err
	}
	return describe(outcome.Status), nil
}

func nextPhases(ctx context.Context, p call, in oneChange) (string, error) {
	outcome, err := p.advance(ctx, in.Change, time.Now().Add(usualWait))
	if err != nil || outcome.Status == nil {
		return told(outcome), err
	}
	if outcome.Status.CommandsRunning || outcome.Status.CommandsDue {
		return commandsPending + told(outcome), nil
	}
	prompts, err := p.Prompts(ctx, in.Change, "")
	if problem, _ := errors.AsType[diag.Problem](err); problem.Code == diag.NothingReady {
		return "No phase is ready for a sub-agent.\n" + told(outcome), nil
	}
	var parts []string
	for _, prompt := range prompts {
		parts = append(parts, fmt.Sprintf("===== %s: give a fresh sub-agent this prompt, unchanged =====\n%s", prompt.Phase, prompt.Text))
	}
	return strings.Join(parts, "\n"), err
}

func resolveSkills(_ context.Context, p call, in struct {
	Files []string `json:"files,omitempty" jsonschema:"the paths that the work touches, from the project's root"`
	Task  string   `json:"task,omitempty" jsonschema:"what the sub-agent will do"`
},
) (string, error) {
	resolution, _ := p.Resolve(p.Root, in.Files, in.Task)
	return cmp.Or(resolution.String(), "No standards apply."), nil
}

func readSpec(ctx context.Context, p call, in struct {
	Domain      string `json:"domain,omitempty"`
	Requirement string `json:"requirement,omitempty" jsonschema:"a requirement's name, to read only that"`
},
) (string, error) {
	if in.Domain == "" {
		domains, err := p.Domains(ctx)
		var lines []string
		for _, domain := range domains {
			lines = append(lines, string(domain))
		}
		return cmp.Or(strings.Join(lines, "\n"), "There are no specs yet."), err
	}
	shown, err := p.Show(ctx, in.Domain, query.SpecItem)
	if err != nil {
		return "", err
	}
	var names, alike []string
	for _, r := range shown.Requirements {
		if r.Name == in.Requirement {
			return r.Whole, nil
		}
		if names = append(names, r.Name); in.Requirement != "" && spec.SplitName(r.Name).Resembles(spec.SplitName(in.Requirement)) {
			alike = append(alike, r.Whole)
		}
	}
	if alike != nil {
		return strings.Join(alike, "\n\n"), nil
	}
	const longest = 12 << 10
	switch text := shown.Files[0].Text; {
	case in.Requirement != "":
		return "", diag.Error(diag.UnknownItem, 0, "there is no such requirement", "There are:\n"+few(names, 100))
	case len(text) > longest && names != nil:
		return "This spec is long. Ask for one of its requirements:\n" + few(names, 300), nil
	default:
		return diag.Shorten(text, longest), nil
	}
}

func validate(ctx context.Context, p call, in anyChange) (string, error) {
	result, err := p.Validate(ctx, query.Scope{Name: in.Change, Changes: in.Change == "", Specs: in.Change == ""})
	if err != nil {
		return "", err
	}
	var all diag.Problems
	for _, item := range result.Items {
		all = append(all, item.Problems...)
	}
	slices.SortStableFunc(all, func(a, b diag.Problem) int { return cmp.Compare(a.Level, b.Level) })
	return strings.TrimSpace(fmt.Sprintf("%d valid, %d invalid.\n%s", result.Summary.Totals.Passed, result.Summary.Totals.Failed, findings(all))), nil
}

func previewMerge(ctx context.Context, p call, in struct {
	oneChange
	Diff bool `json:"diff,omitempty" jsonschema:"add the exact diff"`
},
) (string, error) {
	preview, err := p.Preview(ctx, in.Change, phases.Request{})
	var lines []string
	for _, e := range preview.Effects {
		lines = append(lines, e.String())
	}
	parts := []string{cmp.Or(few(lines, 50), "No spec changes."), findings(preview.Problems)}
	for _, d := range preview.Specs {
		if in.Diff {
			parts = append(parts, d.Unified)
		}
	}
	return diag.Shorten(strings.TrimSpace(strings.Join(parts, "\n")), 16<<10), err
}

func reportResult(ctx context.Context, p call, in struct {
	oneChange
	Phase  string `json:"phase"`
	Result string `json:"result" jsonschema:"the result lines that the sub-agent ended with"`
},
) (string, error) {
	outcome, err := p.Report(ctx, in.Change, in.Phase, in.Result)
	if err != nil {
		return "", err
	}
	return told(outcome), nil
}

func waitForGate(ctx context.Context, p call, in struct {
	oneChange
	Seconds int `json:"seconds,omitempty" jsonschema:"how long to wait; 50 by default, 600 at most"`
},
) (string, error) {
	wait := usualWait
	if in.Seconds > 0 {
		wait = time.Duration(min(in.Seconds, 600)) * time.Second
	}
	deadline := time.Now().Add(wait)
	var first *change.Status
	for {
		outcome, err := p.advance(ctx, in.Change, deadline)
		now := outcome.Status
		if err != nil || now == nil {
			return told(outcome), err
		}
		first = cmp.Or(first, now)
		areCommandsPending := now.CommandsRunning || now.CommandsDue
		hasWork := !now.Waiting() && !now.Has(phases.Review) && !areCommandsPending
		switch {
		case hasWork || ticks(now) != ticks(first):
			return told(outcome), nil
		case time.Now().After(deadline) && areCommandsPending:
			return commandsPending + told(outcome), nil
		case time.Now().After(deadline):
			return "Still waiting for the person. Tell them what for, and call this again or end your turn.\n" + told(outcome), nil
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// ticks changes with each decision of the person.
func ticks(s *change.Status) (all string) {
	for _, box := range s.Boxes {
		if box.Ticked {
			all += box.Label.String() + box.Note() + "\n"
		}
	}
	return all
}
