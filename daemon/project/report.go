package project

import (
	"fmt"
	"strings"
	"time"

	"specwatch/openspec"
	"specwatch/phases"
)

// report is archive-report.md.
func (s *session) report(v *view, now time.Time) string {
	var out strings.Builder
	fmt.Fprintf(&out, "# Archive report: %s\n\nArchived at %s by %s.", phases.OneLine(string(v.change.Name)), now.Format(openspec.ReportTime), phases.OneLine(s.identity().Name))
	if len(v.Tasks) > 0 {
		fmt.Fprintf(&out, " %d of %d tasks were done.", v.Tasks.Done(), len(v.Tasks))
	}
	out.WriteString("\n")
	section := func(title string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&out, "\n## %s\n\n", title)
		}
		for _, item := range items {
			out.WriteString("- " + phases.OneLine(item) + "\n")
		}
	}
	var effects, answers, passed, warnings []string
	for _, e := range v.Merge.Effects {
		effects = append(effects, strings.Join(append([]string{e.String()}, e.Notes...), " "))
	}
	for _, r := range v.Merge.Rewrites {
		if r.Before == "" {
			effects = append(effects, "created "+r.File)
		} else if r.After == "" {
			effects = append(effects, "deleted "+r.File)
		}
	}
	if len(effects) == 0 {
		effects = []string{"No spec changed."}
	}
	for _, q := range v.Merge.Questions {
		answers = append(answers, fmt.Sprintf("%s=%s: %s", q.ID, q.Answer, q.Text))
	}
	for _, p := range v.Invalid {
		warnings = append(warnings, v.change.Local(p.Where())+": "+p.Message)
	}
	section("Specs", effects)
	section("Answers", answers)
	if v.Local.Checks != nil && v.Local.Checks.Failure == "" && s.policy().commands() != "" && len(v.Waived) == 0 {
		for _, command := range []openspec.Command{s.config.Build, s.config.Test} {
			if command != "" {
				passed = append(passed, string(command))
			}
		}
	}
	section("Commands that passed on the final code", passed)
	section("Approvals", s.approvals(v))
	section("Waived with --force", v.Waived)
	section("Warnings", warnings)
	return out.String()
}

// approvals says who ticked what. Git knows for the ticks that came through it.
func (s *session) approvals(v *view) []string {
	var lines []string
	var authors map[string]string
	for _, t := range v.Local.Ticks {
		if t.By == "" && s.clone != nil && authors == nil {
			authors, _ = s.clone.Authors(v.change.Name.Path(openspec.ApprovalsFile)) // then the name is unknown
		}
		for line, author := range authors {
			if t.By == "" && strings.Contains(line, string(t.Digest)) {
				t.By = author + ", through git"
			}
		}
		if t.By == "" {
			t.By = "unknown"
		}
		lines = append(lines, fmt.Sprintf("%s (%s): %s", t.Label, t.Digest, t.By))
	}
	return lines
}
