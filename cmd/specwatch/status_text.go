package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"specwatch/daemon"
	"specwatch/daemon/change"
	"specwatch/daemon/query"
	"specwatch/daemon/state"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

var looks = map[phases.State]struct {
	sign  string
	style style
}{
	phases.Done: {"✓", good}, phases.Skipped: {"-", faint}, phases.Review: {"?", attention}, phases.Ready: {"○", accent},
	phases.Running: {"▶", accent}, phases.Failed: {"✗", bad}, phases.Blocked: {"·", faint},
}

func legend() string {
	var parts []string
	for _, state := range []phases.State{phases.Done, phases.Skipped, phases.Review, phases.Ready, phases.Running, phases.Failed, phases.Blocked} {
		parts = append(parts, looks[state].sign+" "+string(state))
	}
	return strings.Join(parts, "  ")
}

func (p *printer) overview(o query.Overview) {
	p.text(strong, o.Root)
	if o.Watching {
		p.line(good, "  watching")
	} else {
		p.line(faint, "  no daemon is running")
	}
	if o.Store != state.OpenSpecStore {
		p.line(plain, "Store: ", string(o.Store), ". Files: ", o.Files)
	}
	if o.SharedStore != "" {
		p.line(plain, "Store: ", string(o.SharedStore), ". Files: ", o.Files)
	}
	p.problems("", o.Problems)
	for i, file := range o.Unsaved {
		if i == 10 {
			p.line(faint, fmt.Sprintf("  and %d more", len(o.Unsaved)-i))
			break
		}
		p.line(faint, "  not saved yet: ", file)
	}
	var untouched [][]string
	for _, c := range o.Changes {
		if c.IsUntouched {
			untouched = append(untouched, untouchedRow(c))
			continue
		}
		p.line(plain)
		own := *c
		own.Problems = slices.DeleteFunc(slices.Clone(c.Problems), func(problem diag.Problem) bool { return slices.Contains(o.Problems, problem) })
		p.summary(&own, 3)
	}
	if len(o.Changes) > len(untouched) {
		p.line(plain)
		p.line(faint, legend())
	}
	if len(untouched) > 0 {
		p.line(strong, "\n", count(len(untouched), "change"), " that specwatch has not worked on:")
		p.table(untouched)
		p.line(faint, "specwatch status NAME says more of one, and specwatch continue NAME takes it up.")
	}
	if len(o.Changes) == 0 {
		p.line(plain, "\nNo active changes. Save a proposal in ", filepath.Join(o.Files, "inbox"), ", or run specwatch new NAME.")
	}
	if !o.HasSkills {
		p.line(faint, noSkills)
	}
	p.line(faint, "History: git --git-dir ", daemon.ShellWord(o.History), " log")
}

func untouchedRow(s *change.Status) []string {
	next := s.Next
	if len(s.WaitsFor) > 0 {
		next = "after " + phases.SomeOf(s.WaitsFor) + ": " + next
	}
	return []string{string(s.Name), tasksText(s.Tasks.Done, s.Tasks.Total), next}
}

func (p *printer) change(s *change.Status) { p.summary(s, 20) }

func (p *printer) summary(s *change.Status, mostProblems int) {
	p.text(strong, string(s.Name))
	if s.Tasks.Total > 0 {
		const width = 10
		done := width * s.Tasks.Done / s.Tasks.Total
		p.text(good, "  ", strings.Repeat("█", done))
		p.text(faint, strings.Repeat("░", width-done))
		p.text(plain, fmt.Sprintf(" %d/%d tasks", s.Tasks.Done, s.Tasks.Total))
	}
	if len(s.WaitsFor) > 0 {
		p.text(accent, "  after ", phases.SomeOf(s.WaitsFor))
	}
	if !s.Live {
		p.text(faint, "  (not live in this clone)")
	}
	p.line(plain)
	for _, phase := range s.Phases {
		if phase.ID != phases.Explore || phase.State != phases.Skipped {
			p.text(looks[phase.State].style, "  ", looks[phase.State].sign, " ", string(phase.ID))
		}
	}
	p.line(plain, "\n  Next: ", s.Next)
	for _, run := range s.Runs {
		if run.Running {
			p.line(accent, fmt.Sprintf("  %s: %s, running for %s; log: %s", run.Phase, run.By, time.Since(run.Started).Round(time.Second), run.Log))
		} else if run.Phase == s.Current() || mostProblems == math.MaxInt {
			p.run(run)
		}
	}
	if total := spendingText(phases.Spending(s.Totals)); total != "" {
		p.line(faint, "  In all: ", total)
	}
	p.questions(s, mostProblems)
	p.code(s.Code, mostProblems)
	p.evidence(s, mostProblems)
	p.problems("  ", s.Problems[:min(len(s.Problems), mostProblems)])
	if more := len(s.Problems) - mostProblems; more > 0 {
		p.line(faint, fmt.Sprintf("  and %d more; see specwatch validate %s", more, daemon.ShellWord(string(s.Name))))
	}
}

func (p *printer) run(run change.RunStatus) {
	if run.Summary != "" {
		p.line(plain, "  ", string(run.Phase), ": ", run.Summary)
	}
	if run.Risks != "" {
		p.line(attention, "  ", string(run.Phase), " risks: ", run.Risks)
	}
	if run.LastWords != "" {
		p.line(attention, "  ", string(run.Phase), " said last: ", run.LastWords)
	}
	if run.Log != "" {
		p.line(faint, "  ", string(run.Phase), " log: ", run.Log, "  ", spendingText(run.Spending))
	}
}

func (p *printer) details(s *change.Status) {
	p.summary(s, math.MaxInt)
	if len(s.Boxes) > 0 {
		p.line(faint, "\n  Boxes in ", s.Approvals, ":")
	}
	for _, box := range s.Boxes {
		mark := "  [ ] "
		if box.Ticked {
			mark = "  [x] "
		}
		if box.Verb == approvals.Waive || box.Verb == approvals.Answer && box.Ticked && box.TakesNote() {
			p.line(attention, "  ", box.Asks)
		}
		p.line(plain, mark, box.Label.String())
		for line := range strings.Lines(box.Note()) {
			p.line(plain, "      ", strings.TrimSuffix(line, "\n"))
		}
		for _, detail := range box.Details {
			p.line(faint, "      ", detail)
		}
	}
}

// evidence sums up the scenarios once the work is done. Only a change's own status lists them.
func (p *printer) evidence(s *change.Status, most int) {
	if len(s.Scenarios) == 0 || s.Tasks.Done < s.Tasks.Total {
		return
	}
	p.line(plain, "  ", s.Evidence(), ".")
	if most < math.MaxInt {
		return
	}
	for _, scenario := range s.Scenarios {
		look := faint
		if scenario.State.Blocks() {
			look = bad
		}
		p.line(look, strings.TrimRight(fmt.Sprintf("    %-7s  %s  %s", scenario.State, scenario.Name, strings.Join(scenario.Tests, ", ")), " "))
	}
}
